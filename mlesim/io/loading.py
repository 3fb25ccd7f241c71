"""Convert the arguments of the public functions to a `PredictionTable`."""

from collections.abc import Hashable, Iterable
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from mlesim.errors import InputError
from mlesim.io.frames import convert_frame
from mlesim.io.names import find_name
from mlesim.io.reading import EXPLICIT_MODELS, GROUPS, read_predictions
from mlesim.io.scoring import MissingPolicy, score_selection
from mlesim.io.selection import Selection, parse_model_options, select_columns
from mlesim.io.table import PredictionTable, TableKind
from mlesim.io.validity import validate_rows

_MIN_DISTINCT_ROWS = 8


def load_table(
    labels: Any,
    predictions: Any,
    *,
    kind: TableKind = TableKind.CLASSES,
    groups: Any = None,
    comparator: Hashable | None = None,
    classes: Iterable[Any] | None = None,
    models: Iterable[Hashable] | None = None,
    ignore: Iterable[Hashable] | None = None,
    missing: MissingPolicy = MissingPolicy.ERROR,
) -> tuple[PredictionTable, Hashable | None]:
    """The table, comparator included, and the comparator's name as the table spells it."""
    included, excluded = parse_model_options(models, ignore)
    if included and comparator is not None:
        included.append(comparator)
    selection = _select(labels, predictions, groups, included, excluded)
    # Integer names sort numerically, before all others.
    names = sorted(selection.models, key=lambda name: (0, name, "") if isinstance(name, int) else (1, 0, str(name)))
    if comparator is not None:
        comparator = find_name(comparator, names, "comparator")
        if len(names) == 1:
            raise InputError(f"{comparator!r} is the comparator, and there is no other model to compare with it.")
    return score_selection(_reorder_models(selection, names), kind, classes, missing, comparator), comparator


def load_validation(
    validation: Any,
    test: PredictionTable,
    *,
    kind: TableKind = TableKind.CLASSES,
    group_column: str | None = None,
    classes: Iterable[Any] | None = None,
    missing: MissingPolicy = MissingPolicy.ERROR,
) -> PredictionTable:
    """The validation results of the models of ``test``, in the same column order. Other columns are not scored."""
    if not isinstance(validation, tuple | list) or len(validation) not in (2, 3):
        raise InputError("validation must be a pair (labels, predictions), or a triple with groups as the last.")
    names, (labels, predictions, groups) = test.model_names, [*validation, group_column][:3]
    # Unnamed columns match by position, which is safe only if both tables have the same columns.
    is_positional = names == list(range(len(names)))
    try:
        selection = _select(labels, predictions, groups, [] if is_positional else names, [])
        if is_positional and set(selection.models) != set(names):
            raise InputError(f"The columns differ from the {len(names):,} unnamed test models. Name both sets.")
        table = score_selection(_reorder_models(selection, names), kind, classes, missing, None)
    except InputError as error:
        raise InputError(f"In the validation data: {error}") from None
    if len(names) > 1 and _have_same_rows(table, test, kind):
        raise InputError(
            "The validation data are the test data. Pass the rows that the shortlist was made on, or omit validation=."
        )
    return table


def _select(labels: Any, predictions: Any, groups: Any, models: list[Hashable], ignore: list[Hashable]) -> Selection:
    if isinstance(predictions, str | PathLike):
        if not all(isinstance(each, str | None) for each in (labels, groups)):
            raise InputError("If predictions is a path, labels and groups must be names of its columns, or None.")
        labels, frame = read_predictions(predictions, label=labels, models=models, ignore=ignore, groups=groups)
        return Selection(labels, frame, bool(models), None if groups is None else frame.index.to_series())
    attributes = predictions.attrs if isinstance(predictions, pd.DataFrame) else {}
    row_data = {"labels": labels, "groups": attributes.get(GROUPS) if groups is None else groups}
    table, columns = convert_frame(predictions, **{k: v for k, v in row_data.items() if not isinstance(v, str | None)})
    row_data |= columns
    selection = select_columns(table, row_data["labels"], models, ignore, row_data["groups"])
    if attributes.get(EXPLICIT_MODELS):
        selection = selection._replace(is_explicit=True)
    validate_rows(table, selection)
    return selection


def _reorder_models(selection: Selection, names: list[Hashable]) -> Selection:
    current = list(selection.models)
    models = selection.models.iloc[:, [current.index(find_name(name, current, "models")) for name in names]]
    return selection._replace(models=models.set_axis(pd.Index(names, object, tupleize_cols=False), axis="columns"))


def _have_same_rows(first: PredictionTable, second: PredictionTable, kind: TableKind) -> bool:
    if len(first.predictions) != len(second.predictions):
        return False
    rows = []
    for table in (first, second):
        results = np.packbits(table.correct, axis=1) if kind == TableKind.CLASSES else table.predictions
        rows.append(
            pd.util.hash_pandas_object(pd.DataFrame(results, copy=False).assign(label=table.labels), index=False)
        )
    # In a different order, a few distinct rows can have equal counts by chance.
    return rows[0].equals(rows[1]) or (rows[0].nunique() >= _MIN_DISTINCT_ROWS and np.array_equal(*map(np.sort, rows)))
