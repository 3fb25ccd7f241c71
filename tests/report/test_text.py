import pandas as pd
import pytest

from mlesim.analysis.monte_carlo import Estimate
from mlesim.report import text


def make_summary(values, **levels):
    """A summary of ``gain`` whose intervals have a half-width of 1."""
    gain = pd.Series(values, dtype=float)
    return pd.DataFrame(levels).assign(gain=gain, gain_se=0.5, gain_lower=gain - 1, gain_upper=gain + 1)


def normalize_spaces(sentence):
    return " ".join(sentence.split())


@pytest.mark.parametrize(
    ("values", "threshold", "expected"),
    [
        ([-2, 2, 2, 0.5], 0, "positive at 200 and 400 test rows, negative at 100, and unclear at 8,000"),
        ([-2, 2, 2, 0.5], 2.5, "negative at 100 and 8,000 test rows, and unclear at 200 and 400"),
        ([1, -1, 0, None], 0, "unclear at 100, 200, 400 and 8,000 test rows"),
    ],
)
def test_describe_signs_groups_levels_by_interval(values, threshold, expected):
    summary = make_summary(values, n_eval=[100, 200, 400, 8000])
    assert text.describe_signs(summary, "gain", "n_eval", threshold=threshold) == expected


@pytest.mark.parametrize(
    ("values", "expected"),
    [([2, 2], "positive for every task"), ([2, -2], "positive for task ` A `, and negative for `` <b>` ``")],
)
def test_describe_signs_formats_names_as_code(values, expected):
    assert text.describe_signs(make_summary(values, task=["A", "<b>`"]), "gain", "task") == expected


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([2, 2, 2, 2], "positive in all 4 settings"),
        (
            [2, -2, 2, 0],
            "positive in 2 of the 4 settings, negative in 1 (400 learning rows and 200 test rows), and unclear in 1",
        ),
        ([-2, -2, 2, -2], "positive in 1 of the 4 settings (800 learning rows and 100 test rows), and negative in 3"),
    ],
)
def test_describe_signs_names_settings_with_minority_sign(values, expected):
    summary = make_summary(values, n_learn=[400, 400, 800, 800], n_eval=[100, 200, 100, 200])
    assert text.describe_signs(summary, "gain", ["n_learn", "n_eval"]) == expected


def test_describe_estimates_lists_each_level():
    description = text.describe_estimates(make_summary([-1, 3], n_eval=[100, 8000]), "gain", "n_eval", "%")
    assert normalize_spaces(description) == "−1.0 ± 0.5% at 100 test rows and 3.0 ± 0.5% at 8,000"


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (2, "rises by 2.0 ± 0.5 points"),
        (-2, "falls by 2.0 ± 0.5 points"),
        (-0.5, "shows no clear change (−0.5 ± 0.5 points)"),
    ],
)
def test_describe_change_follows_interval(value, expected):
    assert normalize_spaces(text.describe_change(Estimate(value, 0.5, value - 1, value + 1))) == expected


def test_display_markdown_dedents_paragraphs_and_skips_empty_ones(monkeypatch):
    outputs = []
    monkeypatch.setattr(text, "display", outputs.append)
    text.display_markdown("\n        One\n        sentence.\n", "", "Another.")
    assert [output.data for output in outputs] == ["One\nsentence.\n\nAnother."]
