import numpy as np
import pytest
from scipy import stats

from experiments import ranks, stored


def test_accuracies_follow_the_shortfalls(rng):
    cell = ranks.Cell("accuracy", "near-copies", 20, 2000)
    accuracies = np.mean([ranks.draw_sample(cell, rng)[1].mean(axis=0) for _ in range(50)], axis=0)
    expected = stats.norm.cdf(stats.norm.ppf(0.85) - ranks.list_shortfalls(cell))
    np.testing.assert_allclose(accuracies, expected, atol=0.004)


@pytest.mark.parametrize("metric", ["accuracy", "mae"])
def test_stored_trials_are_reproduced(metric):
    cell, columns = ranks.Cell(metric, "some tied", 20, 30), ["rank_miss", "set_miss", "set_size"]
    expected = stored.load_table("ranks", "trials").set_index(list(cell._fields)).sort_index().loc[cell].head(5)
    assert [[row[name] for name in columns] for row in ranks.run_cell(cell, 5)] == expected[columns].to_numpy().tolist()


def test_stored_miss_rates_are_at_most_6_percent():
    misses = stored.load_table("ranks", "trials").groupby(list(ranks.Cell._fields))[["rank_miss", "set_miss"]].sum()
    assert misses.max(axis=None) <= stats.binom.isf(0.05, ranks.TRIAL_COUNT, 0.06)
