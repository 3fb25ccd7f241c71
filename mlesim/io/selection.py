"""Assign the roles of label, group and model to a table's columns."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import pandas as pd

from mlesim.checks import validate_unique
from mlesim.errors import InputError
from mlesim.io.columns import find_column, is_row_names, require_complete, to_categorical
from mlesim.io.limits import validate_model_count
from mlesim.io.names import find_name, normalize_text, split_names, to_name_list


class Selection(NamedTuple):
    labels: pd.Series | None  # None if each cell of models is a result.
    models: pd.DataFrame
    is_explicit: bool  # Whether the caller named the models, which confirms that each column is one.
    groups: pd.Series | None = None


def select_columns(
    table: pd.DataFrame,
    labels: pd.Series | str | None,
    models: Sequence[Hashable],
    ignore: Sequence[Hashable],
    groups: pd.Series | str | None = None,
) -> Selection:
    names = list(table)
    included = {find_name(name, names, "models") for name in split_names(models, names)}
    excluded = {find_name(name, names, "ignore") for name in split_names(ignore, names)}
    label_column = find_column(table, labels, "label") if isinstance(labels, str) else labels
    if isinstance(labels, str):
        excluded.add(find_name(labels, names, "label"))
    group_column = find_column(table, groups, "groups") if isinstance(groups, str) else groups
    if group_column is not None:
        group_column = require_complete(to_categorical(group_column), "group")
        # groups=frame["patient"] names the column too.
        if isinstance(groups, str) or (isinstance(group_column.name, str) and group_column.name in names):
            excluded.add(group_column.name)
    if not models:
        included = set(names[1:] if is_row_names(table.iloc[:, 0]) else names)
    selected = table.loc[:, [name in included and name not in excluded for name in names]]
    if selected.columns.empty:
        raise InputError("There are no models: predictions requires one column for each, besides the labels.")
    validate_model_count("predictions", selected.shape[1])
    validate_unique("model names", [normalize_text(str(name)) for name in selected])
    return Selection(label_column, selected, bool(models), group_column)


def parse_model_options(models: Any, ignore: Any) -> tuple[list[Hashable], list[Hashable]]:
    included, excluded = to_name_list(models), to_name_list(ignore)
    if included and excluded:
        raise InputError("Pass either models= or ignore=, not both.")
    return included, excluded
