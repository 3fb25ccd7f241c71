"""What seaborn lacks: layers from precomputed intervals and quantiles, and figures with a caption and alt text."""

import base64
import html
import io
import re
from collections.abc import Iterator, Mapping
from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd
import seaborn as sns
from IPython.display import HTML, display
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullFormatter

from mlesim.report.style import LEVEL_UNITS, LevelStyle, get_hue_styles, get_label, get_levels
from mlesim.report.text import create_file_name

BOX_NOTE = "Boxes span the quartiles and whiskers the 5th to 95th percentile; markers are means."

_BOX_QUANTILES = {"whislo": 0.05, "q1": 0.25, "med": 0.5, "q3": 0.75, "whishi": 0.95}
_BOX_ROWS: WeakKeyDictionary[sns.FacetGrid, pd.DataFrame] = WeakKeyDictionary()
_MEAN_MARKER: dict[str, Any] = {"markeredgecolor": "white", "markersize": 7, "zorder": 3}
_WIDTH_INCHES, _DPI = 8.0, 150
_MAX_TICK_COUNT, _MAX_MARKER_COUNT, _LEGEND_WIDTH_CHARACTERS = 7, 11, 90


def add_bands(grid: sns.FacetGrid, *, x: str, y: str, hue: str | None = None) -> None:
    """Shade from ``{y}_lower`` to ``{y}_upper`` around each line of a `seaborn.relplot`."""
    for ax, rows, style, _ in _iterate_groups(grid, hue):
        line = rows.sort_values(x)
        ax.fill_between(line[x], line[f"{y}_lower"], line[f"{y}_upper"], color=style.color, alpha=0.18, lw=0)


def add_intervals(grid: sns.FacetGrid, *, x: str, y: str, hue: str | None = None) -> None:
    """Draw a marker at ``x`` on a line from ``{x}_lower`` to ``{x}_upper``, for each level of ``y`` on a y axis."""
    panels = {ax: rows[y] for ax, rows, *_ in _iterate_groups(grid, None)}
    for ax, rows, style, offset in _iterate_groups(grid, hue):
        shared_axes = ax.get_shared_y_axes().get_siblings(ax)
        levels = get_levels(pd.concat(values for other, values in panels.items() if other in shared_axes))
        positions = pd.Index(levels).get_indexer(rows[y]) + 0.6 * offset
        ax.hlines(positions, rows[f"{x}_lower"], rows[f"{x}_upper"], color=style.color)
        ax.plot(rows[x], positions, style.marker, color=style.color)
        ax.set(yticks=range(len(levels)), yticklabels=levels, ylim=(len(levels) - 0.5, -0.5))
    _add_marker_legend(grid.set_axis_labels(x, ""), hue)


def add_boxes(grid: sns.FacetGrid, *, y: str, x: str | None = None, hue: str | None = None) -> None:
    """Draw a box plot of ``y`` for each level of ``x`` and ``hue``. `BOX_NOTE` describes it for a caption."""
    levels = get_levels(grid.data[x]) if x else [""]
    width = 0.64 / len(get_hue_styles(grid.data, hue))
    _BOX_ROWS[grid] = _summarise_boxes(grid, y, [name for name in dict.fromkeys((x, hue)) if name])
    for ax, rows, (color, marker), offset in _iterate_groups(grid, hue):
        samples = dict(iter(rows.groupby(x)[y])) if x else {"": rows[y]}
        positions = [levels.index(level) + 0.8 * offset for level in samples]
        boxes = [{key: sample.quantile(q) for key, q in _BOX_QUANTILES.items()} for sample in samples.values()]
        outline, fill = {"color": color}, {"facecolor": (color, 0.25), "edgecolor": color}
        options: dict[str, Any] = {"patch_artist": True, "showcaps": False, "showfliers": False, "manage_ticks": False}
        ax.bxp(boxes, positions, widths=width, boxprops=fill, whiskerprops=outline, medianprops=outline, **options)
        ax.plot(positions, [sample.mean() for sample in samples.values()], marker, color=color, **_MEAN_MARKER)
        ax.grid(axis="x", visible=False)
    grid.set(xticks=range(len(levels)), xticklabels=levels, xlim=(-0.5, len(levels) - 0.5))
    _add_marker_legend(grid.set_axis_labels(x or "", y), hue, **_MEAN_MARKER)


def _summarise_boxes(grid: sns.FacetGrid, y: str, keys: list[str]) -> pd.DataFrame:
    tables = []
    for (row, column, _), panel in grid.facet_data():
        levels = [*grid.row_names[row : row + 1], *grid.col_names[column : column + 1]]
        groups = panel[[y, *keys]].assign(panel=", ".join(map(str, levels))).groupby(["panel", *keys])[y]
        quantiles = groups.quantile(list(_BOX_QUANTILES.values())).unstack().add_prefix("quantile_")
        tables.append(groups.agg(["count", "mean"]).join(quantiles).reset_index())
    return pd.concat(tables)


def _iterate_groups(grid: sns.FacetGrid, hue: str | None) -> Iterator[tuple[Axes, pd.DataFrame, LevelStyle, float]]:
    """Yield the axes, rows, style and dodge offset (within ±0.5) of each level of ``hue`` in each panel."""
    styles = get_hue_styles(grid.data, hue)
    for ax, (_, panel) in zip(grid.axes.flat, grid.facet_data(), strict=True):
        for index, (level, style) in enumerate(styles.items()):
            if len(rows := panel[panel[hue] == level] if hue else panel):
                yield ax, rows, style, (index + 0.5) / len(styles) - 0.5


def _add_marker_legend(grid: sns.FacetGrid, hue: str | None, **options: Any) -> None:
    if hue:
        styles = get_hue_styles(grid.data, hue).items()
        markers = {str(level): Line2D([], [], linestyle="", **style._asdict(), **options) for level, style in styles}
        _add_legend(grid, markers, hue)


def _add_legend(grid: sns.FacetGrid, handles: Mapping[str, Any], hue: str) -> None:
    """Add a legend above the panels. `FacetGrid.add_legend` would draw the whole figure twice to measure it."""
    column_count = max(1, _LEGEND_WIDTH_CHARACTERS // (max(map(len, handles)) + 7))
    # Names explain themselves; numbers need a title.
    title = get_label(hue) if re.fullmatch(r"[\d.]+", next(iter(handles))) else ""
    grid.figure.legend(handles.values(), handles.keys(), loc="outside upper center", ncols=column_count, title=title)


def render_figure(plot: sns.FacetGrid | Axes, *, caption: str, alt: str, height: float | None = None) -> HTML:
    """Render and close the figure of ``plot``. A grid is first laid out at page width and ``height`` inches."""
    if isinstance(plot, sns.FacetGrid):
        _format_grid(plot, height)
    figure: Any = plot.figure
    figure.savefig(png := io.BytesIO(), format="png", dpi=_DPI, facecolor="white")
    # The inline backend displays every open figure at the end of a cell.
    plt.close(figure)
    source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    image = f'<div tabindex="0"><img src="{source}" alt="{html.escape(alt)}" style="max-width:100%"></div>'
    link = _create_data_link(plot, caption) if isinstance(plot, sns.FacetGrid) else ""
    return HTML(f'<figure class="mlesim-figure">{image}<figcaption>{html.escape(caption)}{link}</figcaption></figure>')


def _create_data_link(grid: sns.FacetGrid, caption: str) -> str:
    """A download of the figure's numbers: its summary table, or for box plots their quantiles and means."""
    table = _BOX_ROWS.get(grid, grid.data)
    # The apostrophe keeps a spreadsheet from evaluating a name as a formula.
    text = table.select_dtypes(exclude=["number", "bool"]).astype(str).replace(r"^(?=\s*[=+\-@])", "'", regex=True)
    content = table.assign(**dict(text.items())).to_csv(index=False, float_format="%.5g").encode("utf-8-sig")
    source = f"data:text/csv;base64,{base64.b64encode(content).decode()}"
    return f' <a href="{source}" download="{create_file_name(caption)}.csv">CSV</a>'


def display_figure(plot: sns.FacetGrid | Axes, *, caption: str, alt: str, height: float | None = None) -> None:
    display(render_figure(plot, caption=caption, alt=alt, height=height))


def _format_grid(grid: sns.FacetGrid, height: float | None) -> None:
    """Replace column names by labels, label each axis once, and move seaborn's legend above the panels."""
    figure, axes = grid.figure, grid.figure.axes
    row_count, column_count = axes[0].get_gridspec().get_geometry()
    figure.set(size_inches=(_WIDTH_INCHES, height or max(3.5, 1.1 + 1.8 * row_count)), layout_engine="constrained")
    figure.supxlabel(get_label(axes[-1].get_xlabel()))
    figure.supylabel(get_label(axes[0].get_ylabel()))
    grid.set(xlabel="", ylabel="")
    x_values = sorted({x for ax in axes for line in ax.lines if line.get_marker() != "None" for x in line.get_xdata()})
    for ax in axes:
        for title in (ax.title, *ax.texts):
            title.set_text(re.sub(r"^(\w+) = ([^|]*)$", _format_title, title.get_text()))
        for line in ax.lines:
            if line.get_linestyle() != "None" and len(line.get_xdata()) > _MAX_MARKER_COUNT:
                line.set_markevery(0.15)
        _format_x_ticks(ax, x_values, is_narrow=column_count > 2)
    if legend := grid.legend:
        handles = {text.get_text(): handle for text, handle in zip(legend.texts, legend.legend_handles, strict=True)}
        _add_legend(grid, handles, legend.get_title().get_text())
        legend.remove()


def _format_title(match: re.Match[str]) -> str:
    """Turn seaborn's "n_eval = 8000" into "8,000 test rows", and "task = A" into "Task A"."""
    column, level = match.groups()
    if column in LEVEL_UNITS:
        return f"{int(level):,} {LEVEL_UNITS[column]}"
    return f"{get_label(column)} {level}" if re.fullmatch(r".|[\d.]+", level) else level


def _format_x_ticks(ax: Axes, x_values: list[float], *, is_narrow: bool) -> None:
    if ax.get_xscale() == "log":
        ax.xaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())
        if len(x_values) <= _MAX_TICK_COUNT:
            ax.set_xticks(x_values)
            ax.tick_params("x", rotation=90 if is_narrow and len(x_values) > 3 else 0)
    elif is_narrow and isinstance(locator := ax.xaxis.get_major_locator(), MaxNLocator):
        locator.set_params(nbins=4, steps=[1, 2, 5, 10])
