"""Match the names that users type, classify column names, and format values for messages."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence

from mlesim.errors import InputError

_ITEM_WORDS = {
    *("item", "doc", "document", "row", "question", "sample", "case", "example"),
    *("problem", "instance", "patient", "qid", "uuid"),
}
_KEY_WORDS = {"id", "idx", "index", "no", "number", "key", "hash", "name"}
_MODEL_WORDS = {
    *("model", "config", "system", "method", "learner", "classifier", "algorithm", "userid", "submission", "wflow"),
}


def normalize_text(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip()


def fold_name(name: object) -> str:
    return normalize_text(str(name)).casefold()


def split_words(name: object) -> set[str]:
    """The lower-case words of a name in snake case, camel case or prose, without digits."""
    return {word.casefold() for word in re.findall(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+(?![a-z])", str(name))}


def is_item_name(name: object) -> bool:
    words = split_words(name)
    return words in ({"id"}, {"task", "id"}) or (bool(words & _ITEM_WORDS) and words <= _ITEM_WORDS | _KEY_WORDS)


def is_model_name(name: object) -> bool:
    words = split_words(name)
    return bool(words & _MODEL_WORDS) and words <= _MODEL_WORDS | _KEY_WORDS


def to_name_list(names: Iterable[Hashable] | None) -> list[Hashable]:
    return [] if names is None else [names] if isinstance(names, str | int) else list(names)


def has_name(name: Hashable, names: Iterable[Hashable]) -> bool:
    return fold_name(name) in map(fold_name, names)


def find_name(name: Hashable, names: Sequence[Hashable], keyword: str, kind: str = "column") -> Hashable:
    """The exact match in ``names``, or else the only one that differs in case and surrounding spaces alone."""
    if name in names:
        return names[names.index(name)]
    matches = [candidate for candidate in names if fold_name(candidate) == fold_name(name)]
    if not matches:
        raise InputError(f"There is no {kind} {name!r} for {keyword}=. The {kind}s are {format_values(names, 20)}.")
    if len(matches) > 1:
        raise InputError(f"The {kind}s {format_values(matches)} all match {name!r}; pass the exact spelling.")
    return matches[0]


def split_names(requested: Iterable[Hashable], names: Sequence[Hashable]) -> list[Hashable]:
    """Expand each ``"a,b"`` to two names, unless ``names`` contains it."""
    known = set(map(fold_name, names))
    return [
        part
        for name in requested
        for part in (name.split(",") if isinstance(name, str) and fold_name(name) not in known else [name])
        if part != ""
    ]


def format_values(values: Iterable[object], max_count: int = 6) -> str:
    quoted = [repr(str(value)[:60]) if isinstance(value, str) else str(value) for value in values]
    return ", ".join(quoted[:max_count]) + (f", … ({len(quoted):,} in all)" if len(quoted) > max_count else "")


def suggest_ignore(name: Hashable) -> str:
    return f"If it is not a model, pass ignore={[name]!r}."
