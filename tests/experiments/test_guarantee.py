import numpy as np
import pytest
from scipy import stats

import mlesim
from experiments import guarantee, stored
from mlesim.inference.exact import compute_tango_statistic

CELLS = [cell for cell in guarantee.generate_cells() if cell[2:] == (5, 100, 0.9)]


def test_cells_cover_every_pattern():
    assert len(CELLS) == 5 + 6 + 7 + 7


@pytest.mark.parametrize("cell", CELLS, ids=lambda cell: f"{cell.against}-{cell.errors}")
def test_population_has_requested_accuracies(cell, rng):
    accuracy, difference = guarantee.draw_population(cell, rng).mean(axis=0), guarantee.DIFFERENCES[cell.against]
    expected = [0.9] * 5 if difference is None else [0.9] + [0.9 + difference] * 5
    np.testing.assert_allclose(accuracy, expected, atol=0.009)


@pytest.mark.parametrize("against", ["benchmark", "worse comparator"])
@pytest.mark.parametrize(
    ("method", "bound"), [("wald", "lower"), ("bonferroni", "lower"), ("exact", "upper"), (guarantee.WEIGHTED, "lower")]
)
def test_p_values_give_same_misses_as_evaluate(against, method, bound):
    trials, alpha = guarantee.Trials(guarantee.Cell(against, "weak", 5, 100, 0.7), stage=0, trial_count=40), 0.3
    options = {"alpha": alpha, "method": method.partition(",")[0], "comparator": None if against == "benchmark" else 0}
    if method == guarantee.WEIGHTED:
        rule = mlesim.Rule("weighted", None, weights=lambda validation: 1 / np.arange(1, 6) ** 2)
        options |= {"rule": rule, "validation": (None, dict(enumerate(trials.population[:10].T)))}
    tables = [mlesim.evaluate(None, trials.population[rows], **options).table for rows in trials.rows]
    sign = 1 if bound == "lower" else -1
    expected = [(sign * (table[bound] - trials.truth) > 0).any() for table in tables]
    assert 0 < sum(expected) < 40
    assert (trials.compute_p_values(method, bound, (alpha,)) < alpha).tolist() == expected


def test_miss_rate_matches_full_enumeration():
    wins, losses = np.nonzero(np.add.outer(np.arange(31), np.arange(31)) <= 30)
    probabilities = stats.multinomial.pmf(np.column_stack([wins, losses, 30 - wins - losses]), 30, [0.3, 0.1, 0.6])
    expected = probabilities[compute_tango_statistic(wins, losses, 30, 0.2) > stats.norm.isf(0.05)].sum()
    assert guarantee.compute_miss_rate(30, 0.2, np.array([0.1]), 0.05).item() == pytest.approx(expected)


@pytest.mark.parametrize("alpha", guarantee.ALPHAS)
def test_stored_default_bounds_miss_at_most_1_2_alpha(alpha):
    tables = (stored.load_table("guarantee", name) for name in ("retest", "one_model"))
    retest, one_model = (table[table["alpha"] == alpha] for table in tables)
    assert retest["misses"].max() <= stats.binom.isf(0.01 / len(retest), retest["trials"].min(), 1.2 * alpha)
    assert 0.8 * alpha < one_model["rate"].max() <= 1.2 * alpha
