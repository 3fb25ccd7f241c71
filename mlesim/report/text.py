"""Phrases that are computed from the results, so that a sentence stays true for any subset."""

import re
import zlib
from collections.abc import Iterable, Sequence
from inspect import cleandoc

import pandas as pd
from IPython.display import Markdown, display

from mlesim.analysis.monte_carlo import Estimate, get_estimate
from mlesim.report.style import LEVEL_UNITS, get_label

_UNCLEAR = "The Monte Carlo error is too large to tell the direction."
_MAX_NAMED_SETTING_COUNT = 4


def display_markdown(*paragraphs: str) -> None:
    """Display the non-empty ``paragraphs``, each without the indentation of a triple-quoted string."""
    display(Markdown("\n\n".join(map(cleandoc, filter(None, paragraphs)))))


def unwrap_lines(text: str) -> str:
    """``text`` on one line, for use inside another paragraph."""
    return re.sub(r"[ \n]+", " ", text).strip()


def create_file_name(caption: str) -> str:
    """The caption's first words, and a hash that tells similar captions apart."""
    words = re.findall(r"[a-z0-9]+", caption.casefold())[:6]
    return "-".join([*words, f"{zlib.crc32(caption.encode()):08x}"[:4]])


def format_code(name: object) -> str:
    """``name`` as a Markdown code span, so that markup in it is not interpreted."""
    text = " ".join(str(name).split())
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}"


def format_list(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def format_count(mask: pd.Series) -> str:
    """How many values of ``mask`` are true: "none of the 30", "4 of the 30" or "all 30"."""
    count, total = int(mask.sum()), len(mask)
    if count == 0:
        return f"none of the {total:,}"
    return f"all {total:,}" if count == total > 1 else f"{count:,} of the {total:,}"


def describe_direction(
    estimate: Estimate, above: str, below: str, unclear: str = _UNCLEAR, *, threshold: float = 0
) -> str:
    """``above`` or ``below`` if the 95% interval excludes ``threshold``, and ``unclear`` otherwise."""
    return {1: above, -1: below, 0: unclear}[estimate.compare_to(threshold)]


def describe_change(difference: Estimate, unit: str = " points") -> str:
    """A predicate: "rises by 0.5 ± 0.1 points", "falls by …" or "shows no clear change (…)"."""
    above, below = f"rises by {difference}{unit}", f"falls by {-difference}{unit}"
    return describe_direction(difference, above, below, f"shows no clear change ({difference}{unit})")


def describe_estimates(summary: pd.DataFrame, value: str, by: str, unit: str = "") -> str:
    """``value`` at each level of ``by``: "0.3 ± 0.1 at 100 test rows, 0.5 ± 0.1 at 200 and 0.6 ± 0.1 at 400"."""
    return format_list(
        f"{get_estimate(summary, value, **{by: level})}{unit} {_describe_levels(by, [level], with_unit=index == 0)}"
        for index, level in enumerate(summary[by])
    )


def describe_signs(
    summary: pd.DataFrame,
    value: str,
    by: str | Sequence[str],
    *,
    above: str = "positive",
    below: str = "negative",
    unclear: str = "unclear",
    threshold: float = 0,
) -> str:
    """Where the 95% interval of ``value`` lies above ``threshold``, lies below it, and contains it.

    For one column ``by``: "positive at 200 and 400 test rows, negative at 100, and unclear at 800".
    For a list of columns: "positive in 8 of the 10 settings, negative in 1 (400 learning rows and 100 test rows), and
    unclear in 1". The settings of the less frequent sign are named if there are at most four.
    """
    is_above, is_below = summary[f"{value}_lower"] > threshold, summary[f"{value}_upper"] < threshold
    masks = {above: is_above, below: is_below, unclear: ~(is_above | is_below)}
    rarer_sign = below if is_below.sum() <= is_above.sum() else above
    clauses: list[str] = []
    for sign, mask in masks.items():
        if not mask.any():
            continue
        if isinstance(by, str):
            if mask.all() and by not in LEVEL_UNITS:
                return f"{sign} for every {get_label(by).lower()}"
            clauses.append(f"{sign} {_describe_levels(by, summary.loc[mask, by], with_unit=not clauses)}")
            continue
        clause = f"{sign} in {mask.sum()}" if clauses else f"{sign} in {format_count(mask)} settings"
        if sign == rarer_sign and mask.sum() <= _MAX_NAMED_SETTING_COUNT:
            settings = summary.loc[mask, list(by)].to_dict("records")
            clause += f" ({'; '.join(map(describe_setting, settings))})"
        clauses.append(clause)
    *others, last = clauses
    return f"{', '.join(others)}, and {last}" if others else last


def describe_setting(setting: dict) -> str:
    """Levels by column, such as "400 learning rows and 100 test rows"."""
    return format_list(_describe_levels(column, [level]).partition(" ")[2] for column, level in setting.items())


def _describe_levels(column: str, levels: Iterable[object], *, with_unit: bool = True) -> str:
    """Such as "at 100 and 200 test rows" for a column in `LEVEL_UNITS`, or else "for task `A` and `B`"."""
    if column in LEVEL_UNITS:
        return f"at {format_list(f'{level:,}' for level in levels)}" + f" {LEVEL_UNITS[column]}" * with_unit
    return "for " + f"{get_label(column).lower()} " * with_unit + format_list(map(format_code, levels))
