"""Find the header row of a file, and remove what surrounds the data."""

from pathlib import Path
from statistics import median_low
from typing import NamedTuple

import pandas as pd

from mlesim.errors import InputError
from mlesim.io.classes import MISSING_MARKERS, OUTCOME_LETTERS, OUTCOME_WORDS, parse_text
from mlesim.io.columns import FILE_ROW, describe_first_row, insert_row_names, is_unique
from mlesim.io.limits import validate_model_count, validate_shape
from mlesim.io.names import fold_name, format_values, has_name, normalize_text

type Rows = list[list[str]]


class HeaderQuery(NamedTuple):
    required_name: str | None  # If None, the header is the row above the results.
    max_non_model_count: int

    def find_row(self, rows: Rows) -> int | None:
        return _find_above_outcomes(rows) if self.required_name is None else _find_with_name(self.required_name, rows)

    def require_row(self, path: Path, rows: Rows) -> int:
        if (header_row := self.find_row(rows)) is not None:
            validate_shape(path, 0, len(rows[header_row]))
            validate_model_count(path, sum(map(bool, rows[header_row])) - self.max_non_model_count)
            return header_row
        fullest = format_values(max(filter(any, rows), key=lambda row: sum(map(bool, row)), default=[]), 20) or "empty"
        problem = "no header above cells of 1 (right) and 0 (wrong), scores or losses; for classes, pass label="
        problem = problem if self.required_name is None else f"no column {self.required_name!r}"
        raise InputError(f"{path} has {problem}. Its first full row is {fullest}.")


def _find_with_name(name: str, rows: Rows) -> int | None:
    """A title or a data row may contain ``name`` too, and row names leave the header one cell short."""
    named = ([row[0] or "index", *row[1:]] if any(row) else [] for row in rows)
    counts = {number: sum(map(bool, row)) for number, row in enumerate(named) if has_name(name, row)}
    for number, count in counts.items():
        shortfall = max(counts.values()) - count
        if not shortfall or (shortfall == 1 < count and number + 1 not in counts and any(rows[number + 1])):
            return number
    return None


def _find_above_outcomes(rows: Rows) -> int | None:
    """The row with the most names above the first typical row of outcomes; of equals, the last with the most words."""
    values = [[] if _is_numbered(row) else list(map(parse_text, row)) for row in rows]
    outcomes = max(OUTCOME_WORDS, OUTCOME_LETTERS, key=lambda keys: sum(v.key in keys for row in values for v in row))
    numbers = [value.key in OUTCOME_WORDS for row in values for value in row if value.is_number]
    # Scores and losses are any numbers. Where most are 0 or 1, the others may be identifiers or the models' names.
    is_numeric = 3 * sum(numbers) < len(numbers) and 3 * sum(v.key in outcomes for row in values for v in row) < len(
        numbers
    )
    counts = [sum(value.key in outcomes or (is_numeric and value.is_number) for value in row) for row in values]
    typical_count, ranks = median_low([count for count in counts if count] or [0]), []
    for number, (row, count) in enumerate(zip(rows, counts, strict=True)):
        if count >= typical_count:
            break
        names = [value for value in map(parse_text, row) if not (value.is_fraction or value.key in MISSING_MARKERS)]
        word_count = sum(not value.is_number for value in names)
        ranks += [(len(names) - count, -count, word_count, number)] if len(names) > count else []
    return max(ranks)[-1] if ranks else None


def _is_numbered(row: list[str]) -> bool:
    """Whether the row ends in 0, 1, 2, … or 1, 2, 3, …, as a header of unnamed columns does."""
    cells = list(filter(None, row))
    numbers = list(map(str, range(len(cells) + 1)))
    return "2" in cells[1:] and (cells in (numbers[:-1], numbers[1:]) or cells[1:] == numbers[:-2])


def clean_table(path: Path, table: pd.DataFrame, has_labels: bool) -> pd.DataFrame:
    """Drop empty rows and unnamed empty columns, and recognize row names."""
    table = table.rename(columns=normalize_text).rename_axis(FILE_ROW)
    table = table.loc[:, [bool(name) or column.notna().any() for name, column in table.items()]]
    filled_counts = pd.Series(sum(column.notna().to_numpy() for _, column in table.items()), table.index)
    if not (keep := filled_counts > 0).any():
        raise InputError(f"{path} has a header and no rows below it.")
    # If other rows lack outcomes too, an interior empty row may be an item that no model answered.
    has_gaps = not has_labels and filled_counts[keep].min() < table.shape[1] and table.nunique().max() <= 3
    table = table.loc[keep.cummax() & keep[::-1].cummax()[::-1] if has_gaps or table.shape[1] == 1 else keep]
    first, rest = table.iloc[:, 0], table.iloc[:, 1:]
    # pandas and R's write.csv leave the header of row names empty. They repeat if frames were stacked.
    is_blank = fold_name(first.name) in {"", "unnamed: 0"}
    is_unnamed = is_blank and (is_unique(first) or first.nunique() > max(2, len(table) // 20))
    # R's write.table omits that header, which shifts the other names left.
    is_shifted = rest.size and not rest.columns[-1] and is_unique(first) and len(table) > 2 * rest.iloc[:, 0].nunique()
    if rest.size and (is_unnamed or is_shifted):
        table = rest if is_unnamed else rest.set_axis(table.columns[:-1], axis="columns")
        insert_row_names(table, first)
    if "" in table:
        row = describe_first_row(table.index, table.loc[:, [""]].notna().any(axis="columns"))
        raise InputError(f"A column of {path} has no name, and a value in {row}. Name it, or delete a stray separator.")
    return table
