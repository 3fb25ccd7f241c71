"""`read_predictions`: from files or a frame in any supported layout to labels and predictions."""

import os
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from mlesim.errors import InputError
from mlesim.io.columns import find_column, require_complete
from mlesim.io.frames import convert_frame
from mlesim.io.headers import HeaderQuery
from mlesim.io.limits import MAX_COLUMNS
from mlesim.io.names import format_values, has_name, split_names, to_name_list
from mlesim.io.reshaping import Layout, pivot_tables
from mlesim.io.selection import parse_model_options, select_columns
from mlesim.io.validity import reject_repeated_header, validate_rows
lazy from mlesim.io.files import read_file

# The keys in DataFrame.attrs that carry Selection.is_explicit and the name of the groups to load_table.
EXPLICIT_MODELS, GROUPS = "mlesim_explicit_models", "mlesim_groups"
_SUFFIXES = {".csv", ".tsv", ".jsonl", ".ndjson", ".parquet", ".xlsx"}


def read_predictions(
    path: Any,
    *,
    label: str | None,
    models: Sequence[Hashable] | None = (),
    ignore: Sequence[Hashable] | None = (),
    groups: str | None = None,
    sheet: str | None = None,
    item_column: str | Sequence[str] | None = None,
    model_column: str | None = None,
    value_column: str | None = None,
    encoding: str | None = None,
    allow_repeats: bool = False,
) -> tuple[pd.Series | None, pd.DataFrame]:
    """Read the ``labels`` and ``predictions`` that `shortlist`, `plan` and `evaluate` take.

    Args:
        path: A CSV, TSV or JSON Lines file (optionally gzipped), a Parquet file or an .xlsx workbook; a list or a
            directory of such files, one for each model; or a data frame.
        label: The column of true classes or values, or None if each cell is right or wrong, a score or a loss.
        models: The models to use; by default all.
        ignore: Columns or models to exclude, such as an identifier.
        groups: The column of groups, such as patients. It becomes the frame's index, and the default of ``groups=``.
        sheet: The workbook's sheet, if several hold a table.
        item_column: The column that identifies an item, or several columns that do so together.
        model_column: The column of model names, in long format or with one row for each model.
        value_column: The column of predictions, in long format or with one file for each model.
        encoding: The text encoding; by default it is detected.
        allow_repeats: Accept rows that appear to repeat an item.

    Returns:
        The labels, or None, and a frame with one row for each item and one column for each model. A missing answer
        is NaN.
    """
    models, ignore = parse_model_options(models, ignore)
    item_columns, paths = to_name_list(item_column), find_files(path)
    is_wide = model_column is None and value_column is None and len(paths) <= 1
    non_model_count = len(split_names(ignore, [])) + len(item_columns) + (label is not None) + (groups is not None)
    required_name = next(filter(None, (model_column, value_column, label, *map(str, item_columns), groups)), None)
    query = HeaderQuery(required_name, non_model_count if is_wide and not models else MAX_COLUMNS)
    tables = {name: read_file(each, query, sheet, encoding) for name, each in _name_files(paths).items()}
    for name, table in tables.items():
        reject_repeated_header(name, table)
    tables = tables or {str(value_column): convert_frame(path)[0]}
    if is_wide:
        [table] = tables.values()
        items = [require_complete(find_column(table, name, "item_column"), "item").name for name in item_columns]
        selection = select_columns(table, label, models, ignore + items, groups)
        validate_rows(table, selection, items, allow_repeats)
    else:
        source_names = [name for table in tables.values() for name in table]
        ignore = split_names(ignore, source_names)
        table = pivot_tables(tables, Layout(label, item_columns, model_column, value_column, groups), ignore)
        ignore = [name for name in ignore if has_name(name, table) or not has_name(name, source_names)]
        # In a wide table, models= names the column of predictions; here value_column= does.
        selection = select_columns(table, label, [name for name in models if name != value_column], ignore, groups)
    # A repeated index was accepted here, and must not be checked again without the columns that explain it.
    index = table.index if table.index.is_unique else pd.RangeIndex(len(table))
    attributes: dict[Hashable, object] = {EXPLICIT_MODELS: True} if selection.is_explicit else {}
    if selection.groups is not None:
        index, attributes[GROUPS] = pd.CategoricalIndex(selection.groups), selection.groups.name
    predictions = selection.models.set_axis(index).set_axis(list(selection.models), axis="columns")
    predictions.attrs = attributes
    return None if selection.labels is None else selection.labels.set_axis(index), predictions


def find_files(source: Any) -> list[Path]:
    """The files that ``source`` names; none if it is a data frame."""
    sources = [source] if isinstance(source, str | os.PathLike) else source
    if not isinstance(sources, list | tuple):
        return []
    if not sources or not all(isinstance(each, str | os.PathLike) for each in sources):
        raise InputError("path must be a path, a non-empty list of paths, or a data frame.")
    paths = []
    for path in (Path(each).expanduser() for each in sources):
        found = sorted(each for each in path.rglob("*") if _is_table_file(each, path)) if path.is_dir() else [path]
        if not found:
            raise InputError(f"The directory {path} has no file that ends in {format_values(sorted(_SUFFIXES))}.")
        paths += found
    return paths


def _is_table_file(path: Path, directory: Path) -> bool:
    is_hidden = any(part.startswith((".", "~$")) for part in path.relative_to(directory).parts)
    return Path(path.name.lower().removesuffix(".gz")).suffix in _SUFFIXES and path.is_file() and not is_hidden


def _name_files(paths: list[Path]) -> dict[str, Path]:
    """Name each file by its directory if those all differ, else by its stem, else by both."""
    absolute = [path.absolute() for path in paths]
    stems = [Path(path.name.removesuffix(".gz")).stem for path in absolute]
    directories = [path.parent.name for path in absolute]
    combined = [f"{directory}/{stem}" for directory, stem in zip(directories, stems, strict=True)]
    for names in (directories if len(paths) > 1 else [], stems, combined, list(map(str, absolute))):
        if len(set(names)) == len(paths):
            return dict(zip(names, paths, strict=True))
    raise InputError(f"A file is listed twice in {format_values(map(str, paths))}.")
