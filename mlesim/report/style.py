"""The theme of the book's figures, the colour and marker of each hue level, and the label of each column."""

from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
lazy import seaborn as sns
lazy from matplotlib import colormaps
lazy from matplotlib.colors import to_hex

from mlesim.palette import AMBER, BLACK, BLUE, GREEN, GREY, ORANGE, PURPLE, SKY


class LevelStyle(NamedTuple):
    color: str
    marker: str


_NAMED_STYLES = {
    "default": (ORANGE, "s"),
    "within1SE": (BLUE, "o"),
    "consensus": (GREEN, "D"),
    "merit": (PURPLE, "X"),
    "oracle[train]": (GREY, "v"),
    "oracle[learn]": (BLACK, "^"),
    "simple": (PURPLE, "P"),
    "maxT": (BLUE, "o"),
    "exact": (BLUE, "o"),
    "exact, weighted": (GREEN, "D"),
    "wald": (AMBER, "X"),
    "Bonferroni": (PURPLE, "P"),
    "bonferroni": (PURPLE, "P"),
}
_DEFAULT_STYLES = list(zip((BLUE, ORANGE, GREEN, PURPLE, AMBER, SKY, BLACK, GREY), "osDPX*^v", strict=True))
# For other levels in a figure that has named ones, such as a user's rule beside the built-in rules.
_EXTRA_STYLES = [(AMBER, "X"), (SKY, "*"), ("#882255", "p"), ("#999933", "h")]

_LABELS = {
    "kind": "Estimate",
    "n": "Instances",
    "n_learn": "Learning rows",
    "n_eval": "Test rows",
    "n_candidates": "Candidates",
    "n_selected": "Shortlist size",
    "positives": "Prevalence (%)",
    "optimum": "Bayes accuracy (%)",
    "best": "Best candidate (%)",
    "accuracy": "True accuracy (%)",
    "regret": "Regret (points)",
    "shortfall": "Final model minus best candidate (points)",
    "relative_shortfall": "Final model minus best candidate (% of best)",
    "gain": "Gain (points)",
    "reduction": "Reduction in regret (%)",
    "p_value": "p-value",
    "deviation": "Estimate minus truth (% of truth)",
    "bias": "Relative bias (%)",
    "rmse": "Relative RMSE (%)",
    "mad": "Relative MAD (%)",
    "delta": "δ: best candidate minus benchmark (points)",
    "false_positive": "False positive rate (% of all instances)",
    "true_positive": "True positive rate (% of all instances)",
    "rejection": "Rejection rate (% of all instances)",
}
# The unit that follows a level of these columns, as in "400 test rows".
LEVEL_UNITS = {"n_learn": "learning rows", "n_eval": "test rows", "n_candidates": "candidates", "n_selected": "models"}


def set_theme() -> None:
    """Configure matplotlib and seaborn globally. Call it once, before a notebook's first figure."""
    rc = {
        "font.family": "DejaVu Sans",
        "axes.titlesize": 10,
        "figure.labelsize": 10.5,
        "grid.color": "#E8E8E8",
        "legend.frameon": False,
        "lines.markersize": 5,
        "lines.linewidth": 1.4,
        # A dollar sign in a rule's name is not math.
        "text.parse_math": False,
        "axes.formatter.min_exponent": 6,
    }
    sns.set_theme("paper", "whitegrid", [color for color, _ in _DEFAULT_STYLES], font_scale=1.1, rc=rc)
    # seaborn lays a grid out again after each layer. `render_figure` does it once, at the final size.
    sns.FacetGrid.tight_layout = lambda grid, *args, **kwargs: grid


def get_label(column: str) -> str:
    """The axis label or table header of ``column``. Text that is no identifier is returned unchanged."""
    return _LABELS.get(column, column[:1].upper() + column[1:].replace("_", " ") if column.isidentifier() else column)


def get_levels(values: pd.Series) -> list[Any]:
    """The distinct ``values``: numbers and categories sorted, strings in order of appearance."""
    levels = values.drop_duplicates()
    is_ordered = pd.api.types.is_numeric_dtype(levels) or levels.dtype == "category"
    return list(levels.sort_values() if is_ordered else levels)


def get_hue_styles(data: pd.DataFrame, hue: str | None) -> dict[Any, LevelStyle]:
    """The style of each level of ``hue``: fixed for a rule or method, and from a sequential palette for integers."""
    levels: list[Any] = get_levels(data[hue]) if hue else [None]
    if all(map(pd.api.types.is_integer, levels)):
        colors = map(to_hex, colormaps["magma"](np.linspace(0.72, 0.1, len(levels))))
        return dict(zip(levels, map(LevelStyle, colors, cycle("v<>^")), strict=True))
    unused = cycle(_EXTRA_STYLES if _NAMED_STYLES.keys() & levels else _DEFAULT_STYLES + _EXTRA_STYLES[2:])
    return {level: LevelStyle(*(_NAMED_STYLES.get(level) or next(unused))) for level in levels}


def get_line_options(data: pd.DataFrame, hue: str | None = None, **facet_kws: Any) -> dict[str, Any]:
    """Keywords for `seaborn.relplot` that draw one line for each level of ``hue``, in that level's style."""
    # With legend_out, seaborn draws the figure twice to measure a legend that `render_figure` replaces.
    facet_kws = {"margin_titles": True, "legend_out": False} | facet_kws
    options = {"kind": "line", "estimator": None, "markeredgewidth": 0, "facet_kws": facet_kws}
    styles = get_hue_styles(data, hue)
    if hue is None:
        return options | styles[None]._asdict()
    levels, (palette, markers) = list(styles), map(list, zip(*styles.values(), strict=True))
    colors = {"hue": hue, "hue_order": levels, "palette": palette}
    return options | colors | {"style": hue, "style_order": levels, "markers": markers, "dashes": False}
