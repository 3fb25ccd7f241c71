import numpy as np
import pytest
from scipy import stats

import mlesim
from experiments import metric_guarantee, stored
from experiments.metric_guarantee import Cell


@pytest.mark.parametrize(
    ("metric", "level", "expected"), [("roc_auc", 0.9, 0.9), ("sensitivity", 0.7, 0.7), ("mse", 5, -5 / 3)]
)
def test_true_values_match_closed_forms(metric, level, expected):
    truth = metric_guarantee.get_truth(Cell(metric, "benchmark", 1, 15, "none", 0, level, 2, 0))
    assert truth[0, 1] == pytest.approx(expected, rel=0.005)


@pytest.mark.parametrize("metric", ["f1", "log_loss", "rmse"])
def test_large_sample_agrees_with_true_value(metric, rng):
    cell = Cell(metric, "benchmark", 1, 20_000, "unequal", 0.5, 5 if metric == "rmse" else 0.9, 1, 0.5)
    labels, predictions, groups = metric_guarantee.draw_sample(cell, 0.3, rng)
    table = mlesim.evaluate(labels, predictions, metric=metric, groups=groups, alpha=0.001).table
    truth = abs(metric_guarantee.get_truth(cell)[0, [1, 0]])
    assert np.all((table["lower"] < truth) & (truth < table["upper"]))


@pytest.mark.slow
def test_stored_cells_are_reproduced():
    grid = stored.load_table("metric_guarantee", "grid").query("n_models == 1 and size == 60 and against == 'margin'")
    for metric in ("roc_auc", "rmse"):
        rows = grid[grid["metric"] == metric]
        cell = next(each for each in metric_guarantee.generate_cells() if list(each) == rows.iloc[0].tolist()[:9])
        assert list(metric_guarantee.run_cell(cell)) == rows.to_dict("records")


def test_stored_default_bounds_miss_at_most_3_percent():
    populations = stored.load_table("metric_populations", "rows").query("method == 'exact'")
    for table in (stored.load_table("metric_guarantee", "retest"), populations):
        assert table["misses"].max() <= stats.binom.isf(0.05 / len(table), table["trials"].min(), 0.03)
