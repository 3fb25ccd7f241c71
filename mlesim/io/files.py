"""Read one file of any supported format into the common frame."""

import csv
import io
import re
import shutil
from collections import Counter
from collections.abc import Container
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

import chardet
import pandas as pd
import polars as pl
from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from mlesim.errors import InputError
from mlesim.io import limits
from mlesim.io.columns import create_table
from mlesim.io.headers import HeaderQuery, Rows, clean_table
from mlesim.io.names import find_name, format_values
from mlesim.io.records import convert_polars, create_category_type, read_json_lines, read_parquet

# A cell with a formula and an empty or absent value, which calamine reports as empty. With t="str" the result is "".
_NO_RESULT = rb'<c\b(?![^>]*t="str")(?:[^>]*\br="[A-Z]+(\d+)")?[^>]*><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
_LONG_DECIMAL = re.compile(r"-?\d+\.\d{4}")


def read_file(path: Path, query: HeaderQuery, sheet: str | None, encoding: str | None) -> pd.DataFrame:
    try:
        with path.open("rb") as stream:
            if stream.peek(4).startswith(b"PK\x03\x04"):
                table = _read_workbook(path, query, sheet)
            elif stream.peek(4).startswith(b"PAR1"):
                table = read_parquet(path, query)
            else:
                content = _convert_to_utf8(path, limits.read_within_limits(stream), encoding)
                table = (read_json_lines if re.match(rb'\s*\{\s*"', content) else _read_csv)(path, content, query)
    except InputError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:  # The parsers raise many types for a damaged file.
        reason = (getattr(error, "strerror", None) or str(error) or repr(error)).partition("\n")[0][:200]
        raise InputError(f"Cannot read {path} as a table in CSV, JSON Lines, Parquet or .xlsx: {reason}") from error
    return clean_table(path, table, has_labels=query.required_name is not None)


def _convert_to_utf8(path: Path, content: bytes, encoding: str | None) -> bytes:
    encoding = encoding or chardet.detect(content, max_bytes=len(content) + 1)["encoding"]
    with io.TextIOWrapper(output := io.BytesIO(), "utf-8", newline="\n", write_through=True) as writer:
        try:
            shutil.copyfileobj(io.TextIOWrapper(io.BytesIO(content), encoding), writer)
        except (LookupError, UnicodeError) as error:
            raise InputError(f"Cannot decode {path} as text: {error}. Pass read_predictions(encoding=...).") from None
        return output.getvalue().removeprefix("\ufeff".encode())


def _read_csv(path: Path, content: bytes, query: HeaderQuery) -> pd.DataFrame:
    stream = io.BytesIO(content)
    head = b"".join([*islice(stream, 20), *stream.readlines(2**18)][: limits.MAX_HEAD_ROWS])
    splits = {separator: _split_head(head, separator) for separator in "\t;|, "}
    ranking = sorted(splits, key=lambda each: _measure_regularity(splits[each], each), reverse=True)
    separator = next((each for each in ranking if query.find_row(splits[each]) is not None), ranking[0])
    rows, line_count = splits[separator], limits.count_newlines(content) + (not content.endswith(b"\n"))
    header_row, width = query.require_row(path, rows), max(map(len, rows))
    limits.validate_shape(path, row_count := line_count - header_row - 1, width)

    def parse(data: bytes, column_count: int, floats: Container[int] = ()) -> pd.DataFrame:
        schema = {str(n): pl.Float64() if n in floats else create_category_type() for n in range(column_count)}
        options: dict[str, Any] = {"skip_rows": header_row + 1, "missing_columns": "insert", "raise_if_empty": False}
        frame = pl.read_csv(data, has_header=False, separator=separator, schema=schema, **options)
        names = rows[header_row] + [""] * (column_count - len(rows[header_row]))
        return convert_polars(frame, names, first_row=header_row + 2)

    # polars takes RFC 4180 only. Requoting is slow, so it runs only if some line is not parsed as one row.
    with suppress(pl.exceptions.ComputeError):
        is_padded = separator == " " or f'{separator} "'.encode() in head
        if not is_padded and len(table := parse(content, width, _find_floats(rows[header_row + 1 :]))) == row_count:
            return table
    # The additional column receives the last cell of a row with a stray separator, so that the row can be named.
    return _reject_quoted_rows(path, parse(_requote(content, separator), width + 1), separator)


def _find_floats(rows: Rows) -> set[int]:
    """The columns of mostly distinct, long decimals, which are neither codes (2.10) nor thousands (1.250)."""
    matches = (set(filter(_LONG_DECIMAL.match, cells)) for cells in zip_longest(*rows, fillvalue=""))
    return {number for number, found in enumerate(matches) if 2 * len(found) > max(len(rows), 30)}


def _split_head(head: bytes, separator: str) -> Rows:
    text = _requote(head, separator).decode()
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    return [[cell.strip() for cell in row] for row in csv.reader(io.StringIO(text), delimiter=separator)]


def _measure_regularity(rows: Rows, separator: str) -> tuple[bool, int]:
    """A sort key: the number of rows with the most common width. A space ranks below other separators."""
    [(width, count)] = Counter(map(len, filter(any, rows))).most_common(1) or [(0, 0)]
    return (separator != " ", count) if width > 1 else (False, 0)


def _requote(content: bytes, separator: str) -> bytes:
    """Rewrite as RFC 4180: drop the padding around quoted fields, and escape every other quote as literal text."""
    end, padding = re.escape(separator) + r"\n", " *+"
    if separator == " ":
        content, padding = re.sub(rb"(?m)^ +| +$| +(?= )", b"", content), ""
    field = rf'(?<![^{end}])(?:{padding}("(?:[^"]++|"")*+"){padding}(?![^{end}])|[^{end}"]*+"[^{end}]*+)'
    return re.sub(field.encode(), lambda match: match[1] or b'"%s"' % match[0].replace(b'"', b'""'), content)


def _reject_quoted_rows(path: Path, table: pd.DataFrame, separator: str) -> pd.DataFrame:
    """Two stray quotes can form one valid multi-line field, which then contains cells of the other columns."""
    known = [set(column.cat.categories) for _, column in table.iloc[:, :-1].items()]
    for position, values in enumerate(known):
        others = known[position + 1 :] + known[:position]
        for lines in (value.split("\n") for value in sorted(values) if "\n" in value):
            cells = lines[0].split(separator)[1:] + lines[-1].split(separator)[:-1]
            if len(cells) == len(others) <= 2 * sum(c.strip() in each for c, each in zip(cells, others, strict=True)):
                row = table.iloc[:, position].eq("\n".join(lines)).idxmax()
                raise InputError(f"A quote in row {row} of {path} joins {len(lines):,} rows. Delete or escape it.")
    return table


def _read_workbook(path: Path, query: HeaderQuery, name: str | None) -> pd.DataFrame:
    with ZipFile(path) as archive:
        limits.validate_archive(archive)
        sheet = _select_sheet(path, query, name)
        if numbers := [row.decode() for row in re.findall(_NO_RESULT, _read_sheet_xml(archive, sheet.name))]:
            problem = f"rows {numbers[0]} to {numbers[-1]} hold formulas with no saved value"
            raise InputError(f"In {path}, {problem}. Open the workbook in a spreadsheet program and save it.")
    header_row = query.require_row(path, _read_rows(sheet, limits.MAX_HEAD_ROWS))
    cells = pd.DataFrame(_read_rows(sheet), dtype=object)[header_row:]
    return create_table(cells.iloc[0], cells.to_numpy()[1:].T, cells.index[1:] + 1)


def _select_sheet(path: Path, query: HeaderQuery, name: str | None) -> CalamineSheet:
    book = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
    states = {each.name: each.visible for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet}
    visible = [title for title, state in states.items() if state == SheetVisibleEnum.Visible]
    names = visible if name is None else [str(find_name(name, list(states), "sheet", kind="sheet"))]
    sheets = [book.get_sheet_by_name(title, load_merged_cells=False) for title in names]
    tables = {each.name: each for each in sheets if query.find_row(_read_rows(each, limits.MAX_HEAD_ROWS)) is not None}
    if len(tables) > 1:
        raise InputError(f"The sheets {format_values(tables)} of {path} hold tables. Pass read_predictions(sheet=...).")
    return max(tables.values() or sheets, key=lambda each: each.height)


def _read_rows(sheet: CalamineSheet, row_count: int | None = None) -> Rows:
    limits.validate_sheet(sheet.name, sheet.total_height + 1, sheet.total_width + 1)
    rows = sheet.to_python(skip_empty_area=False, nrows=row_count, preserve_errors=True)
    return [list(map(_format_cell, row)) for row in rows]


def _format_cell(cell: object) -> str:
    text = cell.value if isinstance(cell, CellError) else str(cell).strip()
    return text.removesuffix(".0") if isinstance(cell, float) else text


def _read_sheet_xml(archive: ZipFile, name: str) -> bytes:
    sheets = fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    attributes = next(each.attrib for each in sheets if each.get("name") == name)
    identifier = next(value for key, value in attributes.items() if key.endswith("}id"))
    relationships = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.attrib["Target"] for each in relationships if each.get("Id") == identifier)
    return archive.read(target.removeprefix("/") if target.startswith("/") else f"xl/{target}")
