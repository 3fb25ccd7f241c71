"""Read JSON Lines and Parquet with polars, and convert its frames to pandas."""

import io
import json
from pathlib import Path
from typing import Any

import pandas as pd
import polars as pl

from mlesim.io.columns import MISSING, create_table
from mlesim.io.headers import HeaderQuery
from mlesim.io.limits import count_newlines, validate_model_count, validate_shape


def read_json_lines(path: Path, content: bytes, query: HeaderQuery) -> pd.DataFrame:
    # Python's json module writes NaN, which is not JSON.
    content = content.replace(b'": NaN', b'": null').replace(b'":NaN', b'":null')
    # polars' own inference fails on nested fields whose type varies. In a large file, names come from a sample.
    stream, stride = io.BytesIO(content), len(content) // 10_000 if len(content) > 2**22 else 0
    names: dict[str, None] = {}
    for line in stream:
        if not isinstance(record := json.loads(line.strip() or "{}"), dict):
            raise ValueError(f"the line {line[:60]!r} is not a JSON object")
        names |= dict.fromkeys(record)
        if stride:
            stream.readlines(stride)
    validate_shape(path, count_newlines(content), len(names))
    validate_model_count(path, len(names) - query.max_non_model_count)
    frame = pl.read_ndjson(content, schema=dict.fromkeys(names, pl.String))
    return convert_polars(frame.cast({name: create_category_type() for name in names}), list(names))


def read_parquet(path: Path, query: HeaderQuery) -> pd.DataFrame:
    scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
    schema = scan.collect_schema()
    validate_shape(path, scan.select(pl.len()).collect().item(), len(schema))
    validate_model_count(path, len(schema) - query.max_non_model_count)
    columns = []
    for number, dtype in enumerate(schema.dtypes()):
        # Nested and binary values are not classes. A placeholder keeps the column, so that it is not dropped silently.
        is_opaque = dtype.is_nested() or dtype in (pl.Binary, pl.Duration)
        values = pl.repeat(f"<{dtype.base_type()}>", pl.len()) if is_opaque else pl.nth(number)
        values = values if dtype in (pl.Float32, pl.Float64) else values.cast(pl.String).cast(create_category_type())
        columns.append(values.alias(str(number)))
    names = ["" if name == "__index_level_0__" else name for name in schema]
    return convert_polars(scan.select(columns).collect(engine="streaming"), names)


def create_category_type() -> pl.Categorical:
    return pl.Categorical(pl.Categories.random())


def convert_polars(frame: pl.DataFrame, names: list[str], first_row: int = 1) -> pd.DataFrame:
    physical = frame.with_columns(pl.selectors.categorical().to_physical().cast(pl.Int32).fill_null(MISSING))
    columns = map(_convert_column, physical, frame.dtypes, strict=True)
    return create_table(names, columns, pd.RangeIndex(first_row, first_row + frame.height))


def _convert_column(column: pl.Series, dtype: pl.DataType) -> Any:
    if not isinstance(dtype, pl.Categorical):
        return column.to_numpy()
    return pd.Categorical.from_codes(column.to_numpy(), pd.Index(dtype.categories.to_series().to_numpy(), object))
