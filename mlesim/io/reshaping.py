"""Pivot long tables, transposed tables and one table per model to one row an item and one column a model."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.extensions import take

from mlesim.errors import InputError
from mlesim.io.classes import parse_values
from mlesim.io.columns import (
    MISSING,
    create_table,
    find_column,
    is_continuous,
    is_row_names,
    is_unique,
    require_complete,
    to_categorical,
)
from mlesim.io.limits import validate_shape
from mlesim.io.names import format_values, has_name, is_item_name

_COMPOUND_KEY = "if several columns identify an item, pass read_predictions(item_column=[...]) with all of them."


class Layout(NamedTuple):
    label: str | None
    item_columns: Sequence[Hashable]
    model_column: str | None
    value_column: str | None
    groups: str | None


def pivot_tables(tables: Mapping[str, pd.DataFrame], layout: Layout, ignore: Sequence[Hashable]) -> pd.DataFrame:
    """The keys of ``tables`` are the model names if ``layout`` has no model column."""
    parts = []
    for source, table in tables.items():
        try:
            parts.append(_extract_records(source, table, layout, ignore))
        except InputError as error:
            raise InputError(f"In {source!r}: {error}" if len(tables) > 1 else str(error)) from None
    values, *others = zip(*parts, strict=True)
    values = pd.concat(values).to_numpy() if any(map(is_continuous, values)) else _join_categoricals(values)
    models, labels, groups, *keys = map(_join_categoricals, others)
    items, index = (
        (keys[0].codes, keys[0].categories) if len(keys) == 1 else pd.MultiIndex.from_arrays(keys).factorize()
    )
    index = index.to_flat_index().rename(", ".join(str(column.name) for column in parts[0][4:]))
    if layout.model_column and len(tables) > 1 and pd.MultiIndex.from_arrays([items, models]).has_duplicates:
        # The files hold the same variants of different models, as lm-evaluation-harness's filters are.
        models = pd.Categorical(np.repeat(list(tables), [len(part[0]) for part in parts]) + "/" + models.astype(str))
    validate_shape("The reshaped table", len(index), len(models.categories))
    # Each cell's record. DataFrame.pivot is several times slower.
    rows = np.full((len(models.categories), len(index)), MISSING, dtype=np.int32)
    rows[models.codes, items] = np.arange(len(items))
    if np.count_nonzero(rows != MISSING) < len(items):
        row = np.argmax(rows[models.codes, items] != np.arange(len(items)))
        raise InputError(
            f"{index.name} {format_values([index[items[row]]])} is repeated for model {models[row]!r}. Keep one row "
            f"for each. If a column names variants of a model, pass read_predictions(model_column=...); {_COMPOUND_KEY}"
        )
    table = create_table(models.categories, (take(values, each, allow_fill=True) for each in rows), index)
    for role, column, source in (("labels", labels, parts[0][2]), ("groups", groups, parts[0][3])):
        if source.name is not None:
            table.insert(0, source.name, _merge_by_item(role, column, items, index), allow_duplicates=True)
    return table


def _join_categoricals(columns: Sequence[pd.Series]) -> pd.Categorical:
    arrays = [to_categorical(column).array for column in columns]
    if len({array.categories.dtype for array in arrays}) > 1:
        arrays = [array.rename_categories(array.categories.astype(object)) for array in arrays]
    return pd.api.types.union_categoricals(arrays)


def _extract_records(source: str, table: pd.DataFrame, layout: Layout, ignore: Sequence[Hashable]) -> list[pd.Series]:
    """The value, model, label, group and item columns, in long format. An absent column has the name None."""
    models = pd.Series(pd.Categorical.from_codes(np.zeros(len(table), dtype=np.int8), [source]))
    if layout.model_column is not None:
        models = require_complete(to_categorical(find_column(table, layout.model_column, "model_column")), "model")
    others = table.loc[:, [not (has_name(n, ignore) or n == models.name or is_row_names(c)) for n, c in table.items()]]
    if layout.model_column and is_unique(models) and others.size and not (layout.item_columns or layout.value_column):
        # One row a model.
        items, values = np.repeat(others.columns, len(table)), others.to_numpy(object).ravel("F")
        cells = [values, np.tile(models.to_numpy(), others.shape[1]), *np.full((2, others.size), None), items]
        long = create_table(["value", "model", None, None, "item"], cells, pd.RangeIndex(others.size))
        return [column for _, column in long.items()]
    labels = groups = pd.Series(pd.Categorical.from_codes(np.full(len(table), MISSING, np.int8), pd.Index([], object)))
    if layout.groups is not None:
        groups = find_column(table, layout.groups, "groups")
    if layout.label and (has_name(layout.label, table) or not has_name(layout.label, models.cat.categories)):
        labels = find_column(table, layout.label, "label")
    candidates = [name for name in table if is_item_name(name) and name != groups.name]
    item_names = layout.item_columns or [_require_single("item_column", candidates, table)]
    keys = [require_complete(find_column(table, name, "item_column"), "item") for name in item_names]
    remaining = [name for name in others if name not in [column.name for column in (labels, groups, *keys)]]
    value_name = layout.value_column or _require_single("value_column", remaining, table)
    return [find_column(table, value_name, "value_column"), models, labels, groups, *keys]


def _require_single(keyword: str, candidates: list[Hashable], table: pd.DataFrame) -> Hashable:
    if len(candidates) != 1:
        names = format_values(candidates or table, 20)
        raise InputError(f"Pass read_predictions({keyword}=...) with one of the columns {names}.")
    return candidates[0]


def _merge_by_item(role: str, labels: pd.Categorical, items: np.ndarray, index: pd.Index) -> pd.Categorical:
    """Each item's label or group, on which all of its records that have one must agree."""
    merged = pd.Series(labels).groupby(items).first().array
    keys = np.array([*(value.key for value in parse_values(labels.categories)), None], dtype=object)
    classes = pd.factorize(keys)[0]
    if (is_conflict := (classes[labels.codes] != classes[merged.codes][items]) & labels.notna()).any():
        row = is_conflict.argmax()
        item, found = format_values([index[items[row]]]), format_values([merged[items[row]], labels[row]])
        raise InputError(f"{index.name} {item} has the {role} {found}. Correct one, or {_COMPOUND_KEY}")
    return merged.remove_unused_categories()
