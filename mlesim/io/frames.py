"""Convert arrays, mappings and data frames to the common frame, whose rows are aligned with the labels."""

from collections.abc import Hashable, Mapping
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from mlesim.errors import InputError
from mlesim.io.columns import create_table, insert_row_names
from mlesim.io.limits import validate_shape
from mlesim.io.names import split_words

_PREDICTION_WORDS = {"pred", "predicted", "prediction", "model", "new", "perfect", "oracle"}


def convert_frame(predictions: Any, **row_data: Any) -> tuple[pd.DataFrame, dict[str, pd.Series]]:
    """The frame, and a column for each sequence in ``row_data``, such as ``labels``."""
    pairs = predictions.items() if isinstance(predictions, Mapping) else _split_columns("predictions", predictions)
    if not pairs:
        raise InputError("predictions has no columns; one column for each model is required.")
    names = [name.item() if isinstance(name, np.generic) else name for name, _ in pairs]
    columns = [(f"model {name!r}", values) for name, (_, values) in zip(names, pairs, strict=True)]
    vectors, index = _align_rows([*row_data.items(), *columns])
    table = create_table(names, vectors[len(row_data) :], index)
    if not index.is_unique or (index.dtype.kind == "O" and index.nlevels == 1):
        insert_row_names(table, index.to_flat_index(), index.name)
    sources = [
        _split_columns(key, data)[0][0] or _find_source_column(data, predictions) for key, data in row_data.items()
    ]
    others = create_table(sources, vectors[: len(row_data)], index)
    return table, {key: column for key, (_, column) in zip(row_data, others.items(), strict=True)}


def _split_columns(title: str, data: Any) -> list[tuple[Hashable, Any]]:
    """Each column's name, and its values as a pandas series or a numpy array."""
    if isinstance(data, pd.Series | pd.DataFrame):
        return [(data.name or 0, data)] if data.ndim == 1 else list(data.items())
    data = nw.from_native(data, allow_series=True, pass_through=True)
    if isinstance(data, nw.Series | nw.DataFrame | nw.LazyFrame):
        columns = [data] if isinstance(data, nw.Series) else data.lazy().collect().iter_columns()
        return [(column.name or 0, column.to_numpy()) for column in columns]
    if hasattr(data, "to_numpy"):
        data = data.to_numpy()
    elif isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(object), np.nan)
    # dtype=object, or numpy would convert a NaN among strings to the string "nan". pandas cannot factorize float16.
    dtype = {"e": np.float32, "U": object}.get(data.dtype.char) if isinstance(data, np.ndarray) else object
    array = np.asarray(data, dtype)
    if array.ndim not in (1, 2):
        raise InputError(f"Expected a sequence or a matrix for {title}; got {array.ndim} dimensions.")
    array = array[:, None] if array.ndim == 1 else array
    validate_shape(title, *array.shape)
    return list(enumerate(array.T))


def _find_source_column(labels: Any, predictions: Any) -> Hashable | None:
    """The name of the column of ``predictions`` of which the array ``labels`` is a view."""
    if not (isinstance(labels, np.ndarray) and isinstance(predictions, pd.DataFrame)):
        return None
    # With copy-on-write, a perfect model that was assigned from the labels shares their memory too.
    columns = ((name, series) for name, series in predictions.items() if not split_words(name) & _PREDICTION_WORDS)
    return next((name for name, series in columns if np.shares_memory(labels, series.to_numpy())), None)


def _align_rows(columns: list[tuple[str, Any]]) -> tuple[list[Any], pd.Index]:
    """``columns`` holds each column's title for messages, and its values."""
    vectors: list[Any] = []
    for title, values in columns:
        if len(parts := _split_columns(title, values)) != 1:
            remedy = " Of predict_proba's columns, pass the positive class's." * title.startswith("model")
            raise InputError(f"Expected one value a row in {title}; got {len(parts):,} columns.{remedy}")
        vectors.append(vector := parts[0][1])
        if len(vector) != len(vectors[0]):
            raise InputError(f"There are {len(vectors[0]):,} rows in {columns[0][0]} and {len(vector):,} in {title}.")
    default = pd.RangeIndex(len(vectors[0]))
    if default.empty:
        raise InputError("predictions has no rows; at least 1 is required.")
    validate_shape("predictions", len(default), len(vectors))
    indexes = {position: vector.index for position, vector in enumerate(vectors) if isinstance(vector, pd.Series)}
    expected = next(iter(indexes.values()), default)
    for position, index in indexes.items():
        if index.equals(expected):
            continue
        # A default index may denote row names or only positions, and so may the order of an array without an index.
        is_ambiguous = len(indexes) < len(vectors) or default.equals(index) or default.equals(expected)
        if is_ambiguous or not (index.is_unique and expected.is_unique and index.isin(expected).all()):
            raise InputError(
                f"The pandas indexes of {columns[min(indexes)][0]} and {columns[position][0]} differ. To pair rows by "
                "position, pass labels.to_numpy(); to pair them by index, pass predictions.loc[labels.index]."
            )
        vectors[position] = vectors[position].reindex(expected)
    return vectors, expected
