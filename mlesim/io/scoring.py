"""Convert a `Selection` to a `PredictionTable` of classes or of numbers."""

from collections.abc import Hashable, Iterable
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd

from mlesim.arrays import Bools, Ints
from mlesim.errors import InputError
from mlesim.io import validity
from mlesim.io.classes import MISSING_MARKERS
from mlesim.io.columns import (
    MISSING,
    describe_first_row,
    get_categories,
    is_continuous,
    map_categories,
    require_complete,
    to_categorical,
)
from mlesim.io.encoding import LabelEncoding, encode_outcomes
from mlesim.io.names import fold_name, suggest_ignore
from mlesim.io.numbers import parse_numbers
from mlesim.io.selection import Selection
from mlesim.io.table import PredictionTable, TableKind


class MissingPolicy(StrEnum):
    ERROR = "error"
    WRONG = "wrong"


def score_selection(
    selection: Selection,
    kind: TableKind,
    classes: Iterable[Any] | None,
    policy: MissingPolicy,
    comparator: Hashable | None,
) -> PredictionTable:
    labels, encoding = selection.labels, None
    if labels is not None and kind != TableKind.NUMBERS:
        encoding = LabelEncoding(require_complete(to_categorical(labels), "label"), classes, selection.is_explicit)
    elif classes is not None:
        raise InputError("classes= requires labels that are classes, and a metric that compares classes or scores.")
    if not selection.is_explicit:
        for _, column in selection.models.items():
            validity.reject_reserved_column(selection, column, is_numeric=kind != TableKind.CLASSES)
    if kind == TableKind.CLASSES:
        table = _score_classes(selection, encoding, policy)
    else:
        table = _score_numbers(selection, encoding, policy)
    if encoding is not None:
        encoding.reject_placeholder_label(has_predictions=kind == TableKind.CLASSES)
    if kind == TableKind.CLASSES and encoding is not None and classes is None and comparator is not None:
        predicted = table.select_models([comparator]).predictions[:, 0].astype(int)
        validity.reject_swapped_classes(comparator, encoding.codes, predicted, encoding.class_names)
    return table


def _score_classes(selection: Selection, encoding: LabelEncoding | None, policy: MissingPolicy) -> PredictionTable:
    labels, class_names = (None, []) if encoding is None else (encoding.codes, encoding.class_names)
    predictions = np.empty(selection.models.shape, dtype=np.min_scalar_type(-len(class_names) - 2), order="F")
    missing_counts = []
    for position, (_, column) in enumerate(selection.models.items()):
        column = to_categorical(column)
        predictions[:, position] = codes = (encode_outcomes if encoding is None else encoding.encode_predictions)(
            column
        )
        missing_counts.append(_count_missing(column, codes == MISSING, policy, selection.is_explicit))
        if not selection.is_explicit and np.all(codes == (1 if labels is None else labels)):
            validity.reject_non_model(selection, column)
    groups = _encode_groups(selection.groups)
    return PredictionTable(list(selection.models), predictions, labels, class_names, np.array(missing_counts), groups)


def _score_numbers(selection: Selection, encoding: LabelEncoding | None, policy: MissingPolicy) -> PredictionTable:
    columns = [column for _, column in selection.models.items()]
    remedy = "For predicted classes, pass metric='accuracy' or metric='f1'."
    remedies = [f"{remedy} {suggest_ignore(column.name)}" for column in columns]
    labels: Any
    labels, class_names = (None, []) if encoding is None else (encoding.codes, encoding.class_names)
    if selection.labels is not None and encoding is None:
        label_column = selection.labels.rename(selection.labels.name or "labels")
        remedy = "For classes, pass metric='accuracy', or with scores metric='roc_auc'."
        numbers = parse_numbers([label_column, *columns], [remedy, *remedies])
        labels, predictions = numbers[:, 0], numbers[:, 1:]
        require_complete(pd.Series(labels, label_column.index), "label")
    else:
        predictions = parse_numbers(columns, remedies)
    validity.reject_summary_values(predictions, selection.models.index)
    missing_counts = []
    for column, values in zip(columns, predictions.T, strict=True):
        missing_counts.append(
            _count_missing(column, is_missing := np.isnan(values), policy, selection.is_explicit, is_numeric=True)
        )
        values[is_missing] = 0
        # A result column of one value, or scores that are a function of the label.
        is_perfect = np.ptp(values) == 0 if labels is None else np.array_equal(values, labels)
        if encoding is not None and not is_continuous(column):
            is_perfect = np.ptp(values) > 0 and not pd.Series(values).groupby(labels).std().any()
        if is_perfect and not selection.is_explicit:
            validity.reject_non_model(selection, to_categorical(column))
    groups = _encode_groups(selection.groups)
    return PredictionTable(list(selection.models), predictions, labels, class_names, np.array(missing_counts), groups)


def _count_missing(
    column: pd.Series, is_missing: Bools, policy: MissingPolicy, is_explicit: bool, *, is_numeric: bool = False
) -> int:
    count = int(np.count_nonzero(is_missing))
    if count == len(column) > 1 and not is_explicit:
        raise InputError(f"Column {column.name!r} has no answer in any row. {suggest_ignore(column.name)}")
    if count and policy == MissingPolicy.ERROR:
        marker = "" if pd.isna(value := column.iloc[is_missing.argmax()]) else f" ({value!r})"
        remedy = "To count no answer as wrong, pass missing='wrong'."
        if is_numeric:
            remedy = "Fill in what the model's user would get. For metric='score', missing='wrong' counts it as 0."
        raise InputError(
            f"Column {column.name!r} has no value{marker} in {describe_first_row(column.index, is_missing)}"
            f"{f' and {count - 1:,} more' if count > 1 else ''}. {remedy}"
        )
    return count


def normalize_group_names(names: Iterable[object]) -> np.ndarray:
    """Names that differ in case or leading zeros are one group: merging groups is safe, and splitting one is not."""
    return np.array([fold_name(name).removesuffix(".0").lstrip("0") or "0" for name in names], dtype=object)


def _encode_groups(column: pd.Series | None) -> Ints | None:
    if column is None:
        return None
    names = get_categories(column)
    if names.dtype == object:
        names = normalize_group_names(names)
        codes = [MISSING if name in MISSING_MARKERS and name != "none" else 0 for name in names]
        require_complete(column.where(map_categories(column, codes) != MISSING), "group")
    groups = pd.factorize(names, sort=True)[0][column.array.codes]
    if not groups.any():
        raise InputError("groups has the same value in every row; a test requires several independent groups.")
    return groups
