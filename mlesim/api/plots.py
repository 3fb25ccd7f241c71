"""Plots of the results of `plan`, `evaluate` and `rank_models`."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
lazy from matplotlib import pyplot

from mlesim.palette import BLUE, GREEN, GREY, ORANGE
lazy from mlesim.api.results import Evaluation, Plan, Ranking

MAX_EVALUATED_MODELS, MAX_RANKED_MODELS = 60, 100
_MAX_LABEL_LENGTH = 40


def plot_evaluation(result: Evaluation, ax: Axes) -> Axes:
    table, options = result.ranked_table[:MAX_EVALUATED_MODELS], result.question
    endpoints = [endpoint.name for endpoint in options.scorer.metric.endpoints]
    for index, names in enumerate(options.column_names):
        rows = np.arange(len(table)) + 0.36 * (index - (len(endpoints) - 1) / 2)
        # With one endpoint the colour marks the final model, and with two it marks the endpoint.
        colours = [ORANGE] + [BLUE] * (len(table) - 1) if len(endpoints) == 1 else [BLUE, GREEN][index]
        labels = ["Simultaneous bounds", "Estimate", "Corrected"] if len(endpoints) == 1 else ["", endpoints[index], ""]
        ax.hlines(rows, table[names.lower], table[names.upper], colors=colours, label=labels[0])
        ax.scatter(table[names.estimate], rows, color=colours, marker="oD"[index], zorder=3, label=labels[1])
        ax.scatter(table[names.corrected], rows, color=colours, marker="|", s=70, label=labels[2])
        for null in options.list_nulls()[index : index + 1]:
            ax.axvline(null, color=GREY if len(endpoints) == 1 else colours, linestyle="--", label="To beat")
    ax.set_yticks(
        range(len(table)),
        [f"{_format_label(table.index[0])} (final)", *map(_format_label, table.index[1:])],
        parse_math=False,
    )
    ax.set_ylim(len(table) - 0.4, -0.6)
    label = " and ".join(endpoints) + f" minus that of {_format_label(options.comparator)}" * options.has_comparator
    ax.set_xlabel(label[0].upper() + label[1:] + " (lower is better)" * (options.sign < 0), parse_math=False)
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, frameon=False, columnspacing=1)
    return ax


def plot_plan(result: Plan, ax: Axes) -> Axes:
    power, half_width = result.curve["power"], 1.96 * result.curve["se"]
    ax.plot(power, color=BLUE, marker="o", label="Power")
    ax.fill_between(power.index, power - half_width, power + half_width, color=BLUE, alpha=0.2, linewidth=0)
    ax.axhline(result.power, color=GREY, linestyle="--", label="Target")
    if result.n_test is not None:
        ax.axvline(result.n_test, color=ORANGE, label=f"{result.n_test:,} {result.unit}")
    ax.set(xscale="log", ylim=(0, 1.02), xlabel=f"Test {result.unit}", ylabel="Probability that the claim is shown")
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.legend(frameon=False)
    return ax


def plot_ranking(result: Ranking, ax: Axes) -> Axes:
    table, count = result.table[:MAX_RANKED_MODELS], len(result.table)
    rows, is_best = np.arange(len(table)), table.index.isin(result.best_set)
    for mask, colour, marker, label in (
        (is_best, ORANGE, "D", "May be the best"),
        (~is_best, BLUE, "o", "Not the best"),
    ):
        # Half a rank on each side keeps an interval of one rank visible.
        ax.hlines(rows[mask], table["rank_lower"][mask] - 0.4, table["rank_upper"][mask] + 0.4, colors=colour)
        ax.scatter(
            table["rank"][mask], rows[mask], s=16, color=colour, marker=marker, label=label if mask.any() else ""
        )
    ax.set_yticks(rows, map(_format_label, table.index), parse_math=False, fontsize=8)
    ax.set_ylim(len(table) - 0.3, -0.7)
    ax.set_xlabel(f"Rank among {count:,} models, with simultaneous {100 - 100 * result.alpha:g}% intervals")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    ax.set_xlim(0.4, table["rank_upper"].max() + 0.6)
    ax.tick_params(labeltop=len(table) > 30)
    ax.grid(color="0.92")
    ax.set_axisbelow(True)
    padding = 2 if len(table) > 30 else 0.3
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=padding, ncols=2, frameon=False)
    return ax


def _format_label(name: object) -> str:
    """Printable, and short enough to leave room for the axes."""
    text, half = "".join(each if each.isprintable() else " " for each in str(name)), _MAX_LABEL_LENGTH // 2
    return text if len(text) <= _MAX_LABEL_LENGTH else f"{text[:half]}…{text[-half:]}"


def create_axes(size: tuple[float, float]) -> Axes:
    return pyplot.subplots(figsize=size, layout="constrained")[1]
