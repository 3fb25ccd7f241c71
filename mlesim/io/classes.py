"""Parse cell values, so that equivalent spellings compare equal."""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from mlesim.io.names import normalize_text

type Key = Decimal | str

_NUMBER = re.compile(r"[+-]?(\d+(?:[.,]\d*)?|[.,]\d+)([eE][+-]?[0-9]{1,3})?")
_GROUPED_NUMBER = re.compile(r"[+-]?[1-9][0-9]{0,2}([, '’\u00a0\u202f])[0-9]{3}(\1[0-9]{3})*(\.[0-9]+)?")
_AMBIGUOUS_NUMBER = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_LEADING_ZERO = re.compile(r"[+-]?0\d")
_BOOLEANS = {"true": "1", "false": "0"}

MISSING_MARKERS = {
    *("", "na", "n/a", "<na>", "nan", "none", "null", "?", "no answer", "[invalid]"),
    *("#n/a", "#value!", "#ref!", "#div/0!", "#name?", "#num!"),
}
# Inspect writes C (correct), I (incorrect) and N (no answer).
OUTCOME_LETTERS: dict[Key, bool] = {"c": True, "y": True, "i": False, "n": False}
OUTCOME_WORDS: dict[Key, bool] = {
    **dict.fromkeys([Decimal(1), "right", "correct", "yes", "pass"], True),
    **dict.fromkeys([Decimal(0), "wrong", "incorrect", "no", "fail"], False),
}


class Value(NamedTuple):
    """A parsed cell.

    Attributes:
        key: The number, or the case-folded text.
        spelling: Distinguishes values with one key that may be two classes: ``a`` and ``A``, ``2.1`` and ``2.10``,
            ``7`` and ``07``. It is the same for ``1``, ``1.0``, ``1,0`` and ``TRUE``.
        is_ambiguous: Whether a separator may mark either thousands or decimals, as in ``1,250``.
    """

    key: Key
    spelling: str
    is_ambiguous: bool = False

    @property
    def is_number(self) -> bool:
        return isinstance(self.key, Decimal)

    @property
    def is_fraction(self) -> bool:
        return isinstance(self.key, Decimal) and self.key != self.key.to_integral_value()


def parse_values(values: Iterable[object]) -> list[Value]:
    """Parse one column's values. ``1,250`` is 1250 unless another value has a decimal comma."""
    texts = [value.decode(errors="replace") if isinstance(value, bytes) else str(value) for value in values]
    has_decimal_comma = any(
        "," in text and _NUMBER.fullmatch(text) and not _GROUPED_NUMBER.match(text) for text in texts
    )
    return [parse_text(text, has_decimal_comma) for text in texts]


@lru_cache(maxsize=2**16)
def parse_text(text: str, has_decimal_comma: bool = False) -> Value:
    text = normalize_text(text)
    digits = _BOOLEANS.get(text.casefold(), text).replace("−", "-")
    is_ambiguous = bool(_AMBIGUOUS_NUMBER.fullmatch(digits))
    if (grouped := _GROUPED_NUMBER.fullmatch(digits)) and not (has_decimal_comma and is_ambiguous):
        digits = digits.replace(grouped[1], "")
    if not _NUMBER.fullmatch(digits):
        return Value(text.casefold(), text)
    digits = digits.replace(",", ".")
    number = Decimal(digits)
    is_integer = number == number.to_integral_value() and number.adjusted() < 30 and not _LEADING_ZERO.match(digits)
    return Value(number, str(int(number)) if is_integer else digits, is_ambiguous)


def find_collisions(values: Iterable[Value]) -> dict[Key, set[str]]:
    """The keys that have several spellings, with those spellings."""
    spellings: dict[Key, set[str]] = {}
    for value in values:
        spellings.setdefault(value.key, set()).add(value.spelling)
    return {key: found for key, found in spellings.items() if len(found) > 1}
