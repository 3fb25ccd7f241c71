import pandas as pd
import pytest
from scipy import stats

from mlesim.analysis.performance import compute_paired_gains, estimate_gains


@pytest.fixture
def rows():
    """Two instances with two blocks each, in which within1SE gains 4, 0, −1 and 1 points."""
    keys = pd.MultiIndex.from_product([["default", "within1SE"], [0, 1], [1, 2]], names=["rule", "instance", "block"])
    accuracies = [0.80, 0.82, 0.84, 0.86, 0.84, 0.82, 0.83, 0.87]
    return keys.to_frame(index=False).assign(n_candidates=40, n_eval=100, theta_max=0.9, theta_final=accuracies)


def test_paired_gains_by_block_keep_blocks_separate(rows):
    assert compute_paired_gains(rows, ["block"])["gain"].tolist() == pytest.approx([4, 0, -1, 1])


def test_mean_gain_averages_blocks_before_standard_error(rows):
    summary = estimate_gains(rows).iloc[0]
    assert summary[["gain", "gain_se", "accuracy", "n"]].tolist() == pytest.approx([1, stats.sem([2, 0]), 83, 2])
