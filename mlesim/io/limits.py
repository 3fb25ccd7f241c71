"""Size limits. Readers apply them before parsing."""

import gzip
import io
from zipfile import BadZipFile, ZipFile

import numpy as np

from mlesim.checks import MAX_MODELS
from mlesim.errors import InputError

MAX_ROWS, MAX_HEAD_ROWS = 10_000_000, 200
# Excel's limit. It exceeds MAX_MODELS because a file may have columns that are not selected.
MAX_COLUMNS = 16_384
MAX_CELLS, MAX_SHEET_CELLS = 1_000_000_000, 30_000_000
MAX_UNPACKED_GZIP_BYTES, MAX_UNPACKED_WORKBOOK_BYTES = 2**30, 2**29
_BLOCK_SIZE = 2**18


def validate_size(subject: object, count: int, unit: str, limit: int, remedy: str = "") -> None:
    if count > limit:
        raise InputError(f"{subject} has {count:,} {unit}; the limit is {limit:,}. {remedy}".strip())


def validate_shape(subject: object, row_count: int, column_count: int) -> None:
    validate_size(subject, row_count, "rows", MAX_ROWS)
    validate_size(subject, column_count, "columns", MAX_COLUMNS)
    validate_size(subject, row_count * column_count, "cells", MAX_CELLS)


def validate_model_count(subject: object, model_count: int) -> None:
    remedy = "Select some with models=[...]. If each row is a model, pass read_predictions(model_column=...)."
    validate_size(subject, model_count, "models", MAX_MODELS, remedy)


def validate_sheet(name: str, row_count: int, column_count: int) -> None:
    validate_size(f"Sheet {name!r}", row_count * column_count, "cells in its used range", MAX_SHEET_CELLS)


def validate_archive(archive: ZipFile) -> None:
    size, remedy = sum(member.file_size for member in archive.infolist()), "Save the table as CSV or Parquet."
    validate_size(archive.filename, size, "bytes when unpacked", MAX_UNPACKED_WORKBOOK_BYTES, remedy)
    if damaged := archive.testzip():
        raise BadZipFile(f"the size or checksum of {damaged} is wrong")


def count_newlines(content: bytes) -> int:
    """Several times faster than `bytes.count`."""
    blocks = np.array_split(np.frombuffer(content, np.uint8), len(content) // _BLOCK_SIZE + 1)
    return sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)


def read_within_limits(stream: io.BufferedReader) -> bytes:
    """Read a text file, gzipped or not, and stop as soon as it exceeds a limit."""
    is_gzip, remedy = stream.peek(2).startswith(b"\x1f\x8b"), "Decompress it first."
    if is_gzip and stream.seekable():
        # The trailer holds the last member's size modulo 2^32, a lower bound on the total.
        stream.seek(-4, io.SEEK_END)
        size = int.from_bytes(stream.read(), "little")
        validate_size(stream.name, size, "bytes unpacked, or is truncated", MAX_UNPACKED_GZIP_BYTES, remedy)
        stream.seek(0)
    source, content, line_count = gzip.GzipFile(fileobj=stream) if is_gzip else stream, io.BytesIO(), 0
    while block := source.read(_BLOCK_SIZE):
        content.write(block)
        if (line_count := line_count + count_newlines(block)) > MAX_ROWS + MAX_HEAD_ROWS:
            raise InputError(f"{stream.name} has more than {MAX_ROWS:,} rows, which is the limit.")
        if is_gzip:
            validate_size(stream.name, content.tell(), "or more bytes unpacked", MAX_UNPACKED_GZIP_BYTES, remedy)
    return content.getvalue()
