"""The common form of all input: a pandas frame whose index identifies rows in messages.

Its columns are categoricals, except continuous ones, which stay floats because nearly every value would be a category.
"""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from mlesim.arrays import Bools, Ints
from mlesim.errors import InputError
from mlesim.io.names import find_name, normalize_text

MISSING = -1
# The name of an index that holds a file's row numbers, and the key in attrs that marks the column of row names.
FILE_ROW, _ROW_NAMES = "row of the file", "mlesim_row_names"
_SAMPLE_SIZE, _HEAD_ROW_COUNT = 100, 10_000


def create_table(names: Iterable[Hashable], columns: Iterable[Any], index: pd.Index) -> pd.DataFrame:
    arrays = (np.asarray(values) if has_continuous_values(values) else encode_column(values) for values in columns)
    table = pd.DataFrame(dict(enumerate(arrays)), index, copy=False)
    return table.set_axis(pd.Index(list(names), dtype=object, tupleize_cols=False), axis="columns")


def has_continuous_values(values: Any) -> bool:
    """Whether these are floats, of which most in a sample are distinct fractions."""
    if not (isinstance(dtype := getattr(values, "dtype", None), np.dtype) and dtype.kind == "f"):
        return False
    sample = np.asarray(values)[:: len(values) // _SAMPLE_SIZE + 1]
    return 4 * len(np.unique(sample[sample != sample.round()])) > _SAMPLE_SIZE


def is_continuous(column: pd.Series) -> bool:
    return not isinstance(column.dtype, pd.CategoricalDtype)


def to_categorical(column: pd.Series) -> pd.Series:
    return pd.Series(encode_column(column), column.index, name=column.name) if is_continuous(column) else column


def encode_column(values: Any) -> pd.Categorical:
    """Each category occurs in some row, text is normalized, and blank text is missing."""
    try:
        codes, distinct = _factorize_values(values)
    except TypeError:
        raise InputError("A column holds lists or other containers; each cell must be a scalar.") from None
    distinct = np.asarray(distinct)
    if distinct.dtype.kind in "OSUT":
        normalized = ((normalize_text(value) or None) if isinstance(value, str) else value for value in distinct)
        new_codes, distinct = pd.factorize(np.fromiter(normalized, dtype=object))
        codes = codes if len(distinct) == len(new_codes) else np.append(new_codes, MISSING)[codes]
    return pd.Categorical.from_codes(codes, pd.Index(distinct, distinct.dtype, tupleize_cols=False), validate=False)


def _factorize_values(values: Any) -> tuple[Ints, Any]:
    """`pandas.factorize`, without hashing every row of a categorical whose first rows have all its categories."""
    if isinstance(array := getattr(values, "array", values), pd.Categorical) and len(array) > _HEAD_ROW_COUNT:
        head = array.codes[:_HEAD_ROW_COUNT]
        if len(order := pd.unique(head[head != MISSING])) == len(array.categories):
            new_codes = np.append(order.argsort(), MISSING).astype(head.dtype)
            return new_codes.take(array.codes), array.categories[order]
    return pd.factorize(values)


def get_categories(column: pd.Series) -> np.ndarray:
    return column.array.categories.to_numpy()


def map_categories(column: pd.Series, codes: Iterable[int]) -> Ints:
    """For each row, the code of its category, or `MISSING`."""
    return np.array([*codes, MISSING], dtype=np.int32).take(column.array.codes)


def find_column(table: pd.DataFrame, name: Hashable, keyword: str) -> pd.Series:
    names = list(table)
    found = find_name(name, names, keyword)
    if (count := names.count(found)) > 1:
        raise InputError(f"{found!r} appears {count} times in the header; rename or delete the other columns.")
    return table.iloc[:, names.index(found)]


def insert_row_names(table: pd.DataFrame, values: Any, name: Hashable = None) -> None:
    """Prepend a column that is never a model. Without a name it is called ``index``, as in pandas."""
    name = name or "index"
    while name in table:
        name = f"_{name}"
    table.insert(0, name, encode_column(values))
    table.attrs[_ROW_NAMES] = [name]


def is_row_names(column: pd.Series) -> bool:
    return column.name in column.attrs.get(_ROW_NAMES, [])


def is_unique(column: pd.Series) -> bool:
    return not is_continuous(column) and len(column.array.categories) == len(column)


def describe_first_row(index: pd.Index, mask: Bools | pd.Series) -> str:
    [name] = index[[np.argmax(mask)]].tolist()
    return f"row {name}" if index.name == FILE_ROW else f"the row with {index.name or 'index'} {name!r}"


def require_complete(column: pd.Series, role: str) -> pd.Series:
    if column.hasnans:
        row = describe_first_row(column.index, column.isna())
        raise InputError(f"The {role} column has no value in {row}. Fill it in, or remove the row.")
    return column
