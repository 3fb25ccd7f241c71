import base64
import json
import re
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
import seaborn as sns
from bs4 import BeautifulSoup
from matplotlib import pyplot as plt
from matplotlib import rc_context
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import mlesim
from mlesim.palette import BLUE, ORANGE
from mlesim.report import figures
from mlesim.report.figures import add_bands, add_boxes, add_intervals, render_figure
from mlesim.report.style import get_hue_styles, get_line_options, set_theme

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def isolate_matplotlib():
    plt.switch_backend("agg")
    with rc_context():
        set_theme()
        yield
    plt.close("all")


@pytest.fixture
def summary():
    """The panel for 800 learning rows lacks the rule default."""
    rows = pd.DataFrame(
        {
            "rule": ["default", "default", "within1SE", "within1SE", "within1SE", "within1SE"],
            "n_learn": [400, 400, 400, 400, 800, 800],
            "n_eval": [8000, 100] * 3,
            "gain": [1.0, 2, 3, 4, 5, 6],
        }
    )
    return rows.assign(gain_lower=rows["gain"] - 0.25, gain_upper=rows["gain"] + 0.5)


def get_medians(ax):
    """The heights of the solid horizontal lines, which in a box plot without caps are the medians."""
    segments = [line.get_xydata() for line in ax.lines if line.get_linestyle() == "-"]
    return [start[1] for start, end in segments if start[0] != end[0]]


def test_band_has_interval_and_color_of_its_line(summary):
    grid = sns.relplot(summary, x="n_eval", y="gain", col="n_learn", **get_line_options(summary, "rule"))
    add_bands(grid, x="n_eval", y="gain", hue="rule")
    ax = grid.axes_dict[800]
    [band], [line] = ax.collections, [line for line in ax.lines if len(line.get_xdata())]
    assert set(map(tuple, band.get_paths()[0].vertices)) == {(100, 5.75), (100, 6.5), (8000, 4.75), (8000, 5.5)}
    assert to_hex(band.get_facecolor()[0]) == to_hex(line.get_color()) == to_hex(BLUE)


@pytest.mark.parametrize(("sharey", "expected"), [(True, ["default", "within1SE"]), (False, ["within1SE"])])
def test_interval_is_drawn_at_tick_of_its_level(summary, sharey, expected):
    grid = sns.FacetGrid(summary.query("n_eval == 100"), row="n_learn", sharey=sharey)
    add_intervals(grid, x="gain", y="rule")
    ax = grid.axes_dict[800]
    assert [label.get_text() for label in ax.get_yticklabels()] == expected
    position = expected.index("within1SE")
    np.testing.assert_allclose(ax.collections[0].get_segments(), [[[5.75, position], [6.5, position]]])


def test_box_shows_percentiles_and_mean(rng):
    values = rng.exponential(size=200)
    grid = sns.FacetGrid(pd.DataFrame({"gain": values}))
    add_boxes(grid, y="gain")
    heights = np.unique(np.concatenate([line.get_ydata() for line in grid.ax.lines]))
    np.testing.assert_allclose(heights, sorted([*np.percentile(values, [5, 25, 50, 75, 95]), values.mean()]))


def test_render_figure_labels_grid_and_escapes_text(summary):
    name = "<i>$a_$</i>"
    summary = summary.replace({"rule": {"default": name}})
    grid = sns.FacetGrid(summary, row="n_learn", col="n_eval", margin_titles=True)
    add_boxes(grid, y="gain", hue="rule")
    rendered = render_figure(grid, caption=name, alt='"quoted"')
    assert [ax.get_title() for ax in grid.axes[0]] == ["100 test rows", "8,000 test rows"]
    assert [ax.texts[0].get_text() for ax in grid.axes[:, -1]] == ["400 learning rows", "800 learning rows"]
    [legend] = grid.figure.legends
    assert [label.get_text() for label in legend.get_texts()] == [name, "within1SE"]
    assert grid.figure.get_supylabel() == "Gain (points)"
    markup = BeautifulSoup(rendered.data, "html.parser")
    assert (markup.figcaption.text, markup.img["alt"]) == (f"{name} CSV", '"quoted"')
    assert plt.get_fignums() == []


def test_line_grid_is_not_laid_out_or_drawn_before_render_figure(summary):
    with patch.object(Figure, "tight_layout") as tight_layout, patch.object(Figure, "draw") as draw:
        grid = sns.relplot(summary, x="n_eval", y="gain", col="n_learn", **get_line_options(summary, "rule"))
        grid.refline(y=0)
    assert (tight_layout.call_count, draw.call_count) == (0, 0)
    render_figure(grid, caption="", alt="")
    [legend] = grid.figure.legends
    assert [label.get_text() for label in legend.get_texts()] == ["default", "within1SE"]


def test_custom_rule_does_not_take_style_of_built_in_rule():
    styles = get_hue_styles(pd.DataFrame({"rule": ["custom", "within1SE", "default"]}), "rule")
    assert (styles["within1SE"], styles["default"]) == ((BLUE, "o"), (ORANGE, "s"))
    assert styles["custom"].color not in (BLUE, ORANGE)


def test_gain_box_plot_in_notebook_shows_single_selections(monkeypatch):
    grids = []
    monkeypatch.setattr(figures, "display_figure", lambda grid, **_: grids.append(grid))
    monkeypatch.chdir(ROOT)
    cells = json.loads((ROOT / "notebooks" / "model_performance.ipynb").read_bytes())["cells"]
    sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    namespace = {"subset_size": 48}
    for marker in ("load_study_results", "single selections"):
        [source] = [source for source in sources if marker in source]
        exec(source, namespace)

    rows = mlesim.load_results(ROOT / "data", subset_size=48).query("n_learn == 400 and n_eval == 8000")
    accuracy = rows.pivot(index=["n_candidates", "instance", "block"], columns="rule", values="theta_final")
    gains = 100 * (accuracy["within1SE"] - accuracy["default"])
    expected = gains.groupby("n_candidates").median()
    block_averaged = gains.groupby(["n_candidates", "instance"]).mean().groupby("n_candidates").median()
    assert not np.allclose(expected, block_averaged)
    np.testing.assert_allclose(get_medians(grids[0].axes_dict[400, 8000]), expected)


def test_box_plot_links_its_quantiles_with_names_as_text():
    grid = sns.FacetGrid(pd.DataFrame({"rule": "=a", "gain": np.arange(101.0), "n_learn": 400}), col="n_learn")
    figures.add_boxes(grid, y="gain", hue="rule")
    [encoded] = re.findall('text/csv;base64,(.*?)"', figures.render_figure(grid, caption="Gains", alt="Boxes").data)
    assert base64.b64decode(encoded).decode("utf-8-sig").splitlines()[1] == "400,'=a,101,50,5,25,50,75,95"
