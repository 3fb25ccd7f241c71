"""Number the classes, and reject columns that do not use the labels' coding."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from mlesim.arrays import Ints
from mlesim.errors import InputError
from mlesim.io.classes import MISSING_MARKERS, OUTCOME_LETTERS, OUTCOME_WORDS, Key, Value, find_collisions, parse_values
from mlesim.io.columns import MISSING, describe_first_row, get_categories, is_unique, map_categories
from mlesim.io.names import format_values, is_item_name, suggest_ignore

# The code of a predicted value that is not a class.
_UNKNOWN = -2
_MANY_CLASSES, _OPEN_ENDED_CLASSES = 5, 10
_OUTCOMES = OUTCOME_WORDS | OUTCOME_LETTERS
_DECLARE_CLASSES = "list all classes in classes=[...]"


def _describe_first_unknown(column: pd.Series, codes: Ints) -> str:
    value = parse_values([column.iloc[np.argmax(codes == _UNKNOWN)]])
    return f"{_format_classes(value)} in {describe_first_row(column.index, codes == _UNKNOWN)}"


def _get_sort_key(value: Value) -> tuple[bool, Key, str]:
    return not value.is_number, value.key, value.spelling


def _format_classes(values: Iterable[Value], max_count: int = 6) -> str:
    """Numbers without quotes, and text with them."""
    ordered = sorted(values, key=_get_sort_key)
    return format_values((Decimal(each.spelling) if each.is_number else each.spelling for each in ordered), max_count)


def encode_outcomes(column: pd.Series) -> Ints:
    """1 for right, 0 for wrong, or `MISSING`."""
    keys = (value.key for value in parse_values(get_categories(column)))
    codes = map_categories(column, (_OUTCOMES.get(key, _get_non_class_code(key)) for key in keys))
    if _UNKNOWN in codes:
        raise InputError(
            f"Column {column.name!r} has {_describe_first_unknown(column, codes)}; without labels each "
            f"cell must be 1 (right) or 0 (wrong). For partial credit, pass metric='score'; for losses, metric='loss'. "
            f"{suggest_ignore(column.name)}"
        )
    return codes


def _get_non_class_code(key: Key) -> int:
    return MISSING if key in MISSING_MARKERS else _UNKNOWN


class LabelEncoding:
    """Numbers the classes in sorted order, so that nothing depends on the order of rows."""

    def __init__(self, labels: pd.Series, classes: Iterable[Any] | None, is_explicit: bool) -> None:
        if isinstance(classes, str):
            raise InputError(f"classes must be a list; got the string {classes!r}.")
        self._labels, self._is_declared = labels, classes is not None
        self._label_values = parse_values(get_categories(labels))
        values = self._label_values if classes is None else parse_values(classes)
        self._collisions = find_collisions(values)
        # Two spellings are two classes if both are declared, or if they are numeric codes such as 2.1 and 2.10.
        self._split_keys = {key for key in self._collisions if self._is_declared or isinstance(key, Decimal)}
        self._classes = {self._get_identity(value): value for value in sorted(values, key=_get_sort_key)}
        self._class_codes = {identity: code for code, identity in enumerate(self._classes)}
        self.class_names = [value.spelling for value in self._classes.values()]
        lookup = (self._class_codes.get(self._get_identity(value), _UNKNOWN) for value in self._label_values)
        self.codes = map_categories(labels, lookup)
        self._reject_undeclared("The label column", labels, self.codes)
        self._counts = np.bincount(self.codes, minlength=len(self._classes))
        self._is_predicted = np.zeros(len(self._classes), dtype=bool)
        self._is_answered = np.zeros(len(self.codes), dtype=bool)
        # Good-Turing: the proportion of classes seen once estimates the probability of an unseen class.
        self._singleton_count = int(np.count_nonzero(self._counts == 1))
        self._is_open_ended = 10 * self._singleton_count >= len(labels) and len(self._classes) >= _OPEN_ENDED_CLASSES
        self._is_confirmed = self._is_declared or (self._is_open_ended and is_explicit)
        self._override = "list the models in models=[...]" if self._is_open_ended else _DECLARE_CLASSES

    def encode_predictions(self, column: pd.Series) -> Ints:
        """Each row's class code, `MISSING`, or `_UNKNOWN`."""
        values = parse_values(get_categories(column))
        lookup = [self._class_codes.get(self._get_identity(value), _get_non_class_code(value.key)) for value in values]
        codes = map_categories(column, lookup)
        self._is_predicted[[code for code in lookup if code >= 0]] = True
        self._is_answered |= codes != MISSING
        unknown = [value for value, code in zip(values, lookup, strict=True) if code == _UNKNOWN]
        self._reject_undeclared(f"Column {column.name!r}", column, codes)
        if self._is_confirmed:
            return codes
        self._reject_ambiguous_spellings(column, values, codes)
        if is_unique(column) and _is_identifier(column, values) and 2 * np.sum(codes == self.codes) < len(codes):
            problem = "has a different value in every row, like an identifier. If these are answers"
        elif not unknown or self._are_wrong_answers(column, values, unknown, codes):
            return codes
        elif any(value.is_fraction for value in unknown):
            metric = "mae" if len(self._classes) > 2 else "roc_auc"
            problem = (
                f"holds scores or measurements ({_format_classes(unknown, 3)}), not classes. Pass metric={metric!r}, "
                "or apply a threshold that was fixed before these labels were seen, or if they are answers"
            )
        else:
            problem = (
                f"has {_describe_first_unknown(column, codes)}, which no label has. It uses {_format_classes(values)}, "
                f"and the labels use {_format_classes(self._classes.values())}. Recode it, or if it is a wrong answer"
            )
        raise InputError(f"Column {column.name!r} {problem}, {self._override}. {suggest_ignore(column.name)}")

    def reject_placeholder_label(self, *, has_predictions: bool) -> None:
        """`NA`, one word among a few numbers, or a footer is a class only if some model predicts it."""
        unanswered = (
            set() if self._is_open_ended or not has_predictions else set(np.unique(self.codes[~self._is_answered]))
        )
        classes = list(self._classes.values())
        has_one_word = sum(not value.is_number for value in classes) == 1 and 2 < len(classes) <= 2 * _MANY_CLASSES + 1
        for code, value in enumerate([] if self._is_confirmed else classes):
            is_placeholder = value.key in MISSING_MARKERS or (has_one_word and not value.is_number)
            is_placeholder |= code in unanswered and self._counts[code] == 1
            is_second_header = has_one_word and self._counts[code] == 1 and self.codes[0] == code
            if is_placeholder and (is_second_header or not self._is_predicted[code]):
                row = describe_first_row(self._labels.index, self.codes == code)
                raise InputError(
                    f"The label column has {value.spelling!r} in {row}, which does not look like a class. "
                    f"Correct or remove the row, or if it is one, {self._override}."
                )

    def _get_identity(self, value: Value) -> tuple[Key, str]:
        return value.key, value.spelling if value.key in self._split_keys else ""

    def _reject_undeclared(self, title: str, column: pd.Series, codes: Ints) -> None:
        if self._is_declared and _UNKNOWN in codes:
            raise InputError(
                f"{title} has {_describe_first_unknown(column, codes)}, which is not in classes= "
                f"({_format_classes(self._classes.values())}). Add it, or recode it. {suggest_ignore(column.name)}"
            )

    def _reject_ambiguous_spellings(self, column: pd.Series, values: list[Value], codes: Ints) -> None:
        """Reject spellings for which one class or two is a guess that changes the result."""
        keys = find_collisions(values).keys() & self._collisions.keys() - self._split_keys
        if keys and not self._is_open_ended:
            raise InputError(
                f"Column {column.name!r} and the labels both use spellings that differ only in case, such as "
                f"{format_values(sorted(self._collisions[min(keys)]))}. To merge or separate them, {_DECLARE_CLASSES}."
            )
        if not (self._split_keys or any(value.is_ambiguous for value in (*values, *self._label_values))):
            return
        is_wrong = (codes != self.codes) & (codes != MISSING)
        pairs = zip(self._labels.array.codes[is_wrong], column.array.codes[is_wrong], strict=True)
        for label_code, code in sorted(set(pairs)):
            label, value = self._label_values[label_code], values[code]
            is_scaled = label.is_number and value.is_number and (label.is_ambiguous or value.is_ambiguous)
            is_scaled = is_scaled and (label.key == 1000 * value.key or value.key == 1000 * label.key)
            if label.key == value.key or is_scaled:
                raise InputError(
                    f"Column {column.name!r} has {str(get_categories(column)[code])!r} where the label is "
                    f"{str(get_categories(self._labels)[label_code])!r}. If they are equal, use one spelling; if they "
                    f"differ, {self._override}."
                )

    def _are_wrong_answers(self, column: pd.Series, values: list[Value], unknown: list[Value], codes: Ints) -> bool:
        """Whether values that no label has are ordinary errors, as opposed to a different coding of the classes."""
        # Under a different coding a model is right no more often than by chance.
        expected, correct_count = self._counts[codes[codes >= 0]].sum() / len(codes), np.sum(codes == self.codes)
        beats_chance = correct_count > expected + 3 * np.sqrt(expected * (1 - expected / len(codes)))
        if not self._is_open_ended:
            is_alike = {value.is_number for value in unknown} <= {value.is_number for value in self._label_values}
            are_rare = np.count_nonzero(codes == _UNKNOWN) <= 3 * self._singleton_count
            # A misspelt class is never predicted; scattered errors leave every frequent class predicted.
            are_scattered = len(unknown) >= 3 and bool(np.isin(np.flatnonzero(self._counts >= 5), codes).all())
            return len(self._classes) >= _MANY_CLASSES and beats_chance and is_alike and bool(are_rare or are_scattered)
        if 2 * sum(value.is_fraction for value in values) > len(values) and 2 * correct_count < len(codes):
            return False
        # A model that is rarely right must not give shifted codes, or only text that no label has.
        offsets = _to_floats(values)[column.array.codes] - _to_floats(self._label_values)[self._labels.array.codes]
        counts = pd.Series(offsets).value_counts()
        is_plausible = 2 * counts.max() <= max(counts.sum(), 2) if len(counts) else (codes >= 0).any()
        return bool(is_plausible or (beats_chance and 10 * correct_count >= len(codes)))


def _is_identifier(column: pd.Series, values: list[Value]) -> bool:
    is_consecutive = np.ptp(_to_floats(values)[:-1]) == len(values) - 1
    return len(values) >= _MANY_CLASSES and bool(is_consecutive or is_item_name(column.name))


def _to_floats(values: list[Value]) -> np.ndarray:
    """NaN for text, and a last NaN for the code `MISSING`."""
    numbers = [float(key) if isinstance(key, Decimal) and key.adjusted() < 300 else np.nan for key, *_ in values]
    return np.array([*numbers, np.nan])
