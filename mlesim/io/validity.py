"""Reject tables whose own content shows that a claim would be false. Each message names an override."""

import re
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from mlesim.arrays import Bools, Floats, Ints
from mlesim.errors import InputError
from mlesim.io.classes import parse_values
from mlesim.io.columns import describe_first_row, get_categories, is_continuous, is_row_names, is_unique, to_categorical
from mlesim.io.names import fold_name, is_item_name, is_model_name, split_words, suggest_ignore
from mlesim.io.selection import Selection

_LABEL_NAMES = {"label", "labels", "target", "truth", "y", "y_true"}
_LABEL_WORDS = {
    *("label", "labels", "target", "targets", "truth", "gt", "y", "gold", "answer", "actual", "reference"),
    *("expected", "solution", "class", "outcome", "obs", "observed", "diagnosis", "species", "category", "sentiment"),
}
_COPY_WORDS = {
    *("copy", "of", "x", "y", "left", "right", "true", "ground", "correct", "key", "id", "idx", "index", "name"),
    *("text", "encoded", "test"),
}
_FLAG_WORDS = {"in", "set", "test", "valid", "included", "weight", "count", "n", "epoch", "seed", "version", "fold"}
_INDEX_WORDS, _FOLD_WORDS = {"index", "idx", "level", "unnamed"}, {"fold", "split", "resample"}
_GROUP_WORDS = {"id", "group", "subject", "cluster", "site", "user"}
_SUMMARY_WORDS = {"total", "totals", "grand total", "sum", "mean", "average", "avg", "overall"}
# Repeats that agree by chance with a probability below exp(-_MIN_SURPRISAL) are the same items.
_MIN_SURPRISAL, _MIN_ITEM_COUNT = 20, 5
_MIN_SWAP_Z, _MAX_SWAP_CLASS_COUNT = 3.5, 1000


def reject_reserved_column(selection: Selection, column: pd.Series, *, is_numeric: bool) -> None:
    """Labels where there should be none, and where any number is a valid prediction, identifiers and settings."""
    name, remedy = column.name, f"{suggest_ignore(column.name)} If it is, list it in models=[...]."
    if selection.labels is None and fold_name(name) in _LABEL_NAMES:
        raise InputError(
            f"Column {name!r} looks like the labels. To use it as such, pass label={name!r} in place of label=None. "
            + remedy
        )
    if not is_numeric:
        return
    is_reserved = (
        is_item_name(name) or set() < split_words(name) <= _FLAG_WORDS | _INDEX_WORDS | _FOLD_WORDS | _GROUP_WORDS
    )
    values = pd.to_numeric(get_categories(column), errors="coerce") if is_unique(column) else np.zeros(0)
    is_consecutive = len(values) >= _MIN_ITEM_COUNT and np.all(np.diff(np.sort(values.astype(float))) == 1)
    if (is_reserved and not re.search(r"\d", str(name))) or (is_consecutive and isinstance(name, str)):
        raise InputError(f"Column {name!r} looks like an identifier or a setting, not like predictions. {remedy}")


def reject_non_model(selection: Selection, column: pd.Series) -> None:
    """A column that is correct on every row may be a model, unless its name or its format shows otherwise."""
    words = split_words(column.name)
    if selection.labels is not None:
        label_words = _LABEL_WORDS | split_words(selection.labels.name or "")
        is_named_alike = bool(words & label_words) and words <= label_words | _COPY_WORDS
        is_suspect, problem = is_named_alike or column.name == selection.labels.name, "repeats the labels themselves"
    else:
        others = (other for _, other in selection.models.items() if not is_continuous(other) and other.nunique() > 1)
        spellings = {value for other in others for value in get_categories(other)}
        has_own_spelling = isinstance(column.iloc[0], str) and spellings and spellings.isdisjoint(column.unique())
        is_suspect = bool(has_own_spelling or words & {"is", "has", "flag"}) or set() < words <= _FLAG_WORDS
        problem = "is constant, like a flag, and would count as a perfect model"
    if is_suspect:
        remedy = f"{suggest_ignore(column.name)} If it is, list it in models=[...]."
        raise InputError(f"Column {column.name!r} {problem}. {remedy}")


def reject_swapped_classes(name: object, labels: Ints, predicted: Ints, class_names: Sequence[str]) -> None:
    """Reject a comparator for which some classes, in a cycle, are each strongly associated with the next one."""
    class_count, is_known = len(class_names), predicted >= 0
    if class_count > _MAX_SWAP_CLASS_COUNT or not is_known.any():
        return
    cells = predicted[is_known] * class_count + labels[is_known]
    counts = np.bincount(cells, minlength=class_count**2).reshape(class_count, class_count)
    rows, columns = counts.sum(axis=1, keepdims=True) / len(cells), counts.sum(axis=0) / len(cells)
    expected = len(cells) * rows * columns
    # Adjusted Pearson residuals. The floor keeps sparse cells from being significant.
    residuals = (counts - expected) / np.sqrt(np.maximum(expected * (1 - rows) * (1 - columns), 1))
    matches = residuals.argmax(axis=1)
    moved = set(np.flatnonzero((matches != np.arange(class_count)) & (residuals.max(axis=1) > _MIN_SWAP_Z)))
    while moved != (remaining := moved & set(matches[list(moved)])):
        moved = remaining
    if moved:
        swapped = int(min(moved))
        raise InputError(
            f"The comparator {name!r} is right on {np.trace(counts):,} of {len(labels):,} rows, and its classes look "
            f"swapped: it predicts {class_names[swapped]!r} where the label is {class_names[matches[swapped]]!r}. "
            "Recode it, or confirm its coding by listing all classes in classes=[...]."
        )


def reject_repeated_header(source: str, table: pd.DataFrame) -> None:
    columns = [column for _, column in table.items() if not is_row_names(column)]
    if len(columns) > 1 and all(
        not is_continuous(c) and c.name in c.array.categories and not str(c.name).isdigit() for c in columns
    ):
        is_header = np.logical_and.reduce([column.array == column.name for column in columns])
        if is_header.any():
            row = describe_first_row(table.index, is_header)
            raise InputError(f"The file {source!r} repeats its header in {row}. Delete that row.")


def reject_reversed_scores(name: object, is_positive: Bools, scores: Floats, positive_class: object) -> None:
    """Reject a comparator whose scores are clearly lower in the positive class."""
    centred = [values - values.mean() for values in (is_positive, scores)]
    if centred[0] @ centred[1] * len(scores) ** 0.5 < -_MIN_SWAP_Z * np.prod(np.linalg.norm(centred, axis=1)):
        raise InputError(
            f"The comparator {name!r} has lower scores for the positive class {positive_class!r} than for the other "
            "rows, like the scores of another class. Recode it, or confirm it by listing all classes in classes=[...]."
        )


def reject_summary_values(numbers: Floats, index: pd.Index) -> None:
    """Reject a last row that holds each column's sum or mean, and differs from every other row."""
    rest, last = numbers[:-1], numbers[-1]
    if len(rest) < _MIN_ITEM_COUNT:
        return
    is_summary = any(np.allclose(last, rest.sum(axis=0) / count, 1e-7, 0) for count in (1, len(rest)))
    if is_summary and (rest != last).all():
        raise InputError(_describe_summary_row(index))


def _describe_summary_row(index: pd.Index) -> str:
    return f"The last row ({describe_first_row(index[-1:], np.array([True]))}) is a total or a mean. Delete it."


def validate_rows(
    table: pd.DataFrame, selection: Selection, item_names: Sequence[Hashable] = (), allow_repeats: bool = False
) -> None:
    """Check that each row is one item, which the columns ``item_names`` identify if they are given."""
    columns = [column for _, column in table.items() if not is_continuous(column)]
    for column in columns:
        is_scored = column.name in selection.models or column.name == getattr(selection.labels, "name", None)
        if (
            not is_scored
            and fold_name(last := column.iloc[-1]).rstrip(":") in _SUMMARY_WORDS
            and column.eq(last).sum() == 1
        ):
            raise InputError(_describe_summary_row(table.index))
    if not (item_names or selection.is_explicit) and selection.labels is None and len(table) > 1:
        _reject_models_in_rows(columns, selection.models)
    if allow_repeats or (item_names and not table.duplicated(item_names).any()):
        return
    for column in columns:
        _reject_repeated_items(column, columns, selection)
    if item_names and not _are_nested(table.groupby(list(item_names)).ngroup(), selection.groups):
        raise InputError(
            f"The item in {describe_first_row(table.index, table.duplicated(item_names))} repeats. In long format, "
            "pass read_predictions(model_column=...); for a compound key, pass read_predictions(item_column=[...]). "
            "If the rows of an item belong together, pass read_predictions(groups=...)."
        )


def _are_nested(items: pd.Series, groups: pd.Series | None) -> bool:
    """Whether each item lies within one group."""
    return groups is not None and pd.Series(groups.array.codes).groupby(items.array).nunique().max() == 1


def _reject_models_in_rows(columns: list[pd.Series], models: pd.DataFrame) -> None:
    is_wide, last_names = models.shape[1] > len(models), models.columns[-2:]
    has_item_headers = is_wide and all(is_item_name(n) or re.fullmatch(r"[qQ]_?\d+", str(n)) for n in last_names)
    for column in columns:
        if not is_unique(column) or len(column) < 2 + (column.name in models):
            continue
        is_text = is_wide and not is_row_names(column) and not any(value.is_number for value in parse_values(column))
        if has_item_headers or is_model_name(column.name) or (is_text and not is_item_name(column.name)):
            raise InputError(
                f"Are the rows models? Column {column.name!r} has a different value in each of {len(column):,} rows. "
                f"If they are, pass read_predictions(model_column={column.name!r}); if they are items, pass "
                f"read_predictions(item_column={column.name!r})."
            )


def _reject_repeated_items(items: pd.Series, columns: list[pd.Series], selection: Selection) -> None:
    """Reject ``items`` if it identifies items and repeats, as in a long table or a table that was stacked twice."""
    name, labels = items.name, selection.labels
    is_named_key = is_item_name(name) and not re.search(r"\d", str(name))
    is_positional = is_row_names(items) or set() < split_words(name) <= _INDEX_WORDS
    is_scored = name in selection.models and not (is_named_key or is_positional)
    if is_scored or (labels is not None and name == labels.name) or len(get_categories(items)) < _MIN_ITEM_COUNT:
        return
    counts = items.value_counts()
    if counts.max() == 1 or not (is_named_key or is_positional or counts.min() == counts.max()):
        return
    _, first_rows, inverse = np.unique(items.array.codes, return_index=True, return_inverse=True)
    first_rows = first_rows[inverse]
    label_codes = np.zeros(len(items), dtype=int) if labels is None else to_categorical(labels).array.codes
    if (label_codes != label_codes[first_rows]).any():
        return
    # The column that distinguishes the repeats of each item, such as the model in a long table.
    candidates = (each for each in columns if len(get_categories(each)) == counts.max() and each is not items)
    variant = next((each.name for each in candidates if pd.MultiIndex.from_arrays([items, each]).is_unique), None)
    if not is_model_name(variant) and _are_nested(items, selection.groups):
        return
    has_unique_key = any(is_unique(each) and is_item_name(each.name) for each in columns)
    models = [to_categorical(each).array.codes for key, each in selection.models.items() if key != name]
    if (
        is_model_name(variant)
        or (is_named_key and not split_words(variant) & _FOLD_WORDS and (variant is not None or not has_unique_key))
        or ((is_positional or variant is not None) and _are_labels_informative(label_codes, first_rows))
        or _are_rows_duplicates(label_codes, models, first_rows)
    ):
        raise InputError(_describe_repeats(name, counts, variant, selection.models))


def _compute_surprisal(columns: list[Ints], first_rows: Ints) -> float:
    """The negative log probability that independent rows have these codes in all repeats."""
    sizes = pd.Series(first_rows).groupby(columns).transform("size")
    return float(-np.log(sizes[first_rows != sizes.index] / len(sizes)).sum())


def _are_labels_informative(labels: Ints, first_rows: Ints) -> bool:
    """Stratified folds of sorted or cyclic data have equal labels at equal positions, which is no evidence."""
    sequence = labels[np.unique(first_rows)]
    class_count = len(np.unique(sequence))
    is_sorted = np.count_nonzero(np.diff(sequence)) < class_count
    is_cyclic = np.array_equal(sequence[class_count:], sequence[:-class_count])
    is_ordered = 2 * class_count <= len(sequence) and (is_sorted or is_cyclic)
    return not is_ordered and _compute_surprisal([labels], first_rows) > _MIN_SURPRISAL


def _are_rows_duplicates(labels: Ints, models: list[Ints], first_rows: Ints) -> bool:
    if not all(np.array_equal(codes, codes[first_rows]) for codes in models):
        return False
    return _compute_surprisal([labels, *models], first_rows) - _compute_surprisal([labels], first_rows) > _MIN_SURPRISAL


def _describe_repeats(name: Hashable, counts: pd.Series, variant: Hashable | None, models: pd.DataFrame) -> str:
    frequency = f"each {counts.max():,} times" if counts.min() == counts.max() else f"up to {counts.max():,} times each"
    grouping = f"To treat the rows of an item as one group, pass groups={name!r}."
    remedy = f"{grouping} If the rows are different items, pass read_predictions(allow_repeats=True)."
    if variant is not None:
        values = [each for each in models if each not in (name, variant)]
        remedy = (
            f"If {variant!r} names the models, as in long format, pass read_predictions(item_column={name!r}, "
            f"model_column={variant!r}, value_column={repr(values[0]) if len(values) == 1 else '...'}). If the two "
            f"together identify an item, pass read_predictions(item_column={[name, variant]!r})."
        )
        remedy += "" if is_model_name(variant) else f" {grouping}"
    return (
        f"Column {name!r} repeats: {len(models):,} rows hold {len(counts):,} items, {frequency} (such as "
        f"{counts.index[:1].tolist()[0]!r}), so the rows are not independent. {remedy}"
    )
