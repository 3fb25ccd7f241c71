"""Convert a table of features and two-class labels to numbers, for a task of the simulation."""

from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mlesim.arrays import Bools, Floats
from mlesim.errors import InputError
from mlesim.io.classes import MISSING_MARKERS, parse_values
from mlesim.io.columns import (
    find_column,
    get_categories,
    is_continuous,
    is_row_names,
    map_categories,
    require_complete,
    to_categorical,
)
from mlesim.io.encoding import LabelEncoding
from mlesim.io.frames import convert_frame
from mlesim.io.headers import HeaderQuery
from mlesim.io.limits import MAX_COLUMNS, validate_size
from mlesim.io.names import find_name, format_values, is_item_name, split_names, split_words, to_name_list
from mlesim.io.numbers import parse_numbers
lazy from mlesim.io.files import read_file

_MAX_ROWS, _MAX_FEATURES = 1_000_000, 1000
# A column with this proportion of numbers among its distinct values is numeric, and its other values are errors.
_MIN_NUMERIC_FRACTION = 0.9


def load_features(source: Any, labels: Any, ignore: Iterable[Hashable] | None) -> tuple[Floats, Bools, Bools]:
    """The values (numbers, or codes of text), whether each column is text, and whether each row is positive."""
    if isinstance(source, Path) and not isinstance(labels, str):
        raise InputError("If features is a path, labels must be the name of its label column.")
    row_data: dict[str, pd.Series]
    if isinstance(source, Path):
        table, row_data = read_file(source, HeaderQuery(labels, MAX_COLUMNS), None, None), {}
    else:
        table, row_data = convert_frame(source, **({} if isinstance(labels, str) else {"labels": labels}))
    label_column = row_data["labels"] if row_data else find_column(table, labels, "label")
    excluded = {find_name(name, list(table), "ignore") for name in split_names(to_name_list(ignore), list(table))}
    excluded |= set() if row_data else {label_column.name}
    columns = [column for name, column in table.items() if name not in excluded and not is_row_names(column)]
    validate_size("features", len(table), "rows", _MAX_ROWS)
    validate_size("features", len(columns), "columns", _MAX_FEATURES)
    is_positive, is_text = _find_positives(label_column), np.array(list(map(_is_text, columns)), dtype=bool)
    values = np.empty((len(table), len(columns)))
    if numeric := [column for column, flag in zip(columns, is_text, strict=True) if not flag]:
        values[:, ~is_text] = parse_numbers(numeric, ["Correct it, or leave the cell empty."] * len(numeric))
    for position, column in enumerate(columns):
        if is_text[position]:
            keys = np.array([str(value.key) for value in parse_values(get_categories(column))], dtype=object)
            values[:, position] = map_categories(column, pd.factorize(keys, sort=True)[0])
        _reject_non_feature(column.name, values[:, position], is_text[position], is_positive)
    if not any(len(pd.unique(column)) > 1 for column in values.T):
        raise InputError("features has no column that varies; at least 1 is required.")
    return values, is_text, is_positive


def _find_positives(labels: pd.Series) -> Bools:
    """The class 1 or true, or else the rarer class."""
    encoding = LabelEncoding(require_complete(to_categorical(labels), "label"), None, is_explicit=False)
    encoding.reject_placeholder_label(has_predictions=False)
    if len(names := encoding.class_names) != 2:
        raise InputError(f"A task requires 2 classes; the labels have {len(names):,}: {format_values(names)}.")
    return encoding.codes == (names.index("1") if names == ["0", "1"] else np.bincount(encoding.codes).argmin())


def _is_text(column: pd.Series) -> bool:
    if is_continuous(column) or get_categories(column).dtype.kind in "biuf":
        return False
    is_number = [value.is_number for value in parse_values(get_categories(column)) if value.key not in MISSING_MARKERS]
    return sum(is_number) < _MIN_NUMERIC_FRACTION * len(is_number)


def _reject_non_feature(name: Hashable, values: Floats, is_text: bool, is_positive: Bools) -> None:
    distinct, remedy = np.unique(values), f"Exclude it with ignore={[name]!r}."
    is_named_key = is_item_name(name) or "id" in split_words(name)
    if 2 * len(distinct) > len(values) and (is_text or is_named_key or (np.diff(distinct) == 1).all()):
        raise InputError(
            f"Column {name!r} has {len(distinct):,} values in {len(values):,} rows, like an identifier. {remedy}"
        )
    if len(distinct) == 2 and np.ptp((values == distinct[0]) ^ is_positive * 1) == 0:
        raise InputError(f"Column {name!r} repeats the labels. {remedy}")
