"""Parse columns of numbers, with one decimal mark for the whole table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
lazy import polars as pl

from mlesim.arrays import Floats
from mlesim.errors import InputError
from mlesim.io.classes import MISSING_MARKERS
from mlesim.io.columns import describe_first_row, get_categories, is_continuous

_NUMBER = r"^[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:{0}\d{{3}})+)(?:{1}\d*)?|{1}\d+)(?:e[+-]?\d+)?$"
# For each decimal mark, the pattern of the separators of thousands.
_SEPARATORS = {".": "[, '’\u00a0\u202f]", ",": "[. '’\u00a0\u202f]"}


def parse_numbers(columns: Sequence[pd.Series], remedies: Sequence[str]) -> Floats:
    """A matrix with NaN for missing values. ``remedies`` ends the message about text in each column."""
    numbers = np.empty((len(columns[0]), len(columns)), order="F")
    texts = {}
    for position, column in enumerate(columns):
        values = column.to_numpy() if is_continuous(column) else get_categories(column)
        if values.dtype.kind in "biuf":
            numbers[:, position] = values if is_continuous(column) else _expand_categories(column, values)
        else:
            texts[position] = pl.Series(list(map(str, values)), dtype=pl.String).str.to_lowercase()
    has_comma = any(each.str.contains(",", literal=True).any() for each in texts.values())
    readings = [{key: _parse_texts(each, mark) for key, each in texts.items()} for mark in ".,"[: 1 + has_comma]]
    error_counts = [sum(np.isinf(values).sum() for values in reading.values()) for reading in readings]
    for position, values in readings[np.argmin(error_counts)].items():
        column, numbers[:, position] = columns[position], _expand_categories(columns[position], values)
        if error_counts == [0, 0] and (has_mark := texts[position].str.contains(",", literal=True)).any():
            raise InputError(
                f"Column {column.name!r} has {texts[position].filter(has_mark)[0]!r}, and no value shows whether the "
                "comma marks thousands or decimals. Save the numbers with a decimal point and no other separator."
            )
    for column, values, remedy in zip(columns, numbers.T, remedies, strict=True):
        if (is_invalid := np.isinf(values)).any():
            [value], row = column.iloc[[is_invalid.argmax()]].tolist(), describe_first_row(column.index, is_invalid)
            raise InputError(f"Column {column.name!r} has {value!r} in {row}, which is not a finite number. {remedy}")
    return numbers


def _expand_categories(column: pd.Series, values: np.ndarray) -> Floats:
    return np.append(values.astype(float), np.nan).take(column.array.codes)


def _parse_texts(texts: pl.Series, decimal_mark: str) -> Floats:
    """NaN for a marker of a missing value, and infinity for any other text that is not a number."""
    separators = _SEPARATORS[decimal_mark]
    digits = texts.replace({"true": "1", "false": "0"}).str.replace_all("−", "-").str.replace(r"\s*%$", "")
    is_number = digits.str.contains(_NUMBER.format(separators, f"[{decimal_mark}]"))
    values = digits.str.replace_all(separators, "").str.replace(",", ".").cast(pl.Float64, strict=False)
    values = values.fill_null(np.inf).to_numpy() / np.where(texts.str.ends_with("%"), 100, 1)
    return np.where(is_number, values, np.where(texts.is_in(list(MISSING_MARKERS)), np.nan, np.inf))
