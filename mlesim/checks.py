"""Validation of single arguments, shared by the public functions and the notebooks."""

from collections import Counter
from collections.abc import Hashable, Iterable
from enum import StrEnum
from numbers import Integral, Real

from mlesim.errors import InputError

# One limit for tables, designs and the critical-value kernel, whose Sobol points have at most 1,024 dimensions.
MAX_MODELS = 1000


def validate_integer(name: str, value: object, minimum: int = 1, maximum: int | None = None) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"{name} must be an integer of at least {minimum}; got {value!r}.")
    if maximum is not None and int(value) > maximum:
        raise InputError(f"{name} is {value:,}; the limit is {maximum:,}.")
    return int(value)


def validate_proportion(
    name: str, value: object, minimum: float = 0, maximum: float = 1, *, include_minimum: bool = False
) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise InputError(f"{name} must be a number; got {value!r}.")
    number = float(value)
    if not (minimum < number < maximum or (include_minimum and number == minimum)):
        is_percentage = number >= 1 and minimum < number / 100 < maximum
        hint = f" For {number:g}%, write {number / 100:g}." if is_percentage else ""
        raise InputError(f"{name} must lie between {minimum:g} and {maximum:g}; got {number:g}.{hint}")
    return number


def validate_choice[Choice: StrEnum](name: str, value: object, choices: type[Choice]) -> Choice:
    for member in choices:
        if str(value).casefold() == member.casefold():
            return member
    raise InputError(f"{name} must be one of {', '.join(choices)}; got {value!r}.")


def validate_unique(name: str, values: Iterable[Hashable]) -> None:
    counts = Counter(values)
    if not counts:
        raise InputError(f"{name} has 0 entries; at least 1 is required.")
    value, count = counts.most_common(1)[0]
    if count > 1:
        raise InputError(f"{value!r} appears {count} times in {name}; entries must be unique.")
