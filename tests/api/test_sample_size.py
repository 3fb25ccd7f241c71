import numpy as np
import pytest
from scipy import optimize, stats

import mlesim


def compute_exact_power(sizes, expected, benchmark):
    counts = np.arange(sizes.max() + 2)[:, None]
    critical_counts = (stats.binom.sf(counts - 1, sizes, benchmark) < 0.025).argmax(axis=0)
    return stats.binom.sf(critical_counts - 1, sizes, expected)


@pytest.mark.parametrize(("expected", "benchmark"), [(0.95, 0.9), (0.8, 0.7), (0.6, 0.5), (0.995, 0.98), (0.99, 0.5)])
@pytest.mark.parametrize("power", [0.8, 0.9])
def test_one_model_needs_the_size_after_the_last_dip_of_the_exact_power(expected, benchmark, power):
    plan = mlesim.compute_sample_size(expected, benchmark=benchmark, power=power)
    sizes = np.arange(1, 2 * plan.n_test)
    powers = compute_exact_power(sizes, expected, benchmark)
    assert plan.n_test == sizes[powers < power].max() + 1
    assert plan.curve.loc[plan.n_test].tolist() == pytest.approx([1, powers[plan.n_test - 1], 0])


def test_power_for_sensitivity_averages_over_the_number_of_positives():
    plan = mlesim.compute_sample_size(0.9, benchmark=0.8, metric="sensitivity", prevalence=0.2)
    positives = np.arange(1, plan.n_test + 1)
    expected = stats.binom.pmf(positives, plan.n_test, 0.2) @ compute_exact_power(positives, 0.9, 0.8)
    assert expected == pytest.approx(0.8, abs=0.005)
    assert f"about {0.2 * plan.n_test:.0f} positives" in plan.statement


def draw_correct(accuracy, correlation, shape, rng):
    """Thresholded normal scores, which is another kind of dependence than the plan simulates."""
    threshold, joint = stats.norm.ppf(accuracy), accuracy**2 + correlation * accuracy * (1 - accuracy)
    latent = optimize.brentq(
        lambda r: stats.multivariate_normal.cdf([threshold] * 2, cov=[[1, r], [r, 1]]) - joint, 0, 0.999
    )
    shared = rng.standard_normal((*shape[:-1], 1))
    return latent**0.5 * shared + (1 - latent) ** 0.5 * rng.standard_normal(shape) < threshold


@pytest.mark.slow
@pytest.mark.parametrize(("n_models", "correlation"), [(4, 0.3), (12, 0.8)])
def test_several_models_reach_the_power_through_evaluate(n_models, correlation, rng):
    plan = mlesim.compute_sample_size(0.9, benchmark=0.84, n_models=n_models, correlation=correlation)
    tables = draw_correct(0.9, correlation, (500, plan.n_test, n_models), rng)
    power = np.mean([mlesim.evaluate(None, table, benchmark=0.84).claim_holds for table in tables])
    assert power == pytest.approx(plan.curve.loc[plan.n_test, "power"], abs=0.05)


@pytest.mark.slow
def test_both_measures_reach_the_power_through_evaluate(rng):
    plan = mlesim.compute_sample_size((0.9, 0.85), benchmark=(0.78, 0.78), n_models=4, prevalence=0.3)
    shape, options = (400, plan.n_test, 4), {"metric": "sensitivity_specificity", "benchmark": (0.78, 0.78)}
    labels = rng.random(shape[:2]) < 0.3
    tables = np.where(labels[..., None], draw_correct(0.9, 0.5, shape, rng), ~draw_correct(0.85, 0.5, shape, rng))
    power = np.mean([mlesim.evaluate(*each, **options).claim_holds for each in zip(labels, tables, strict=True)])
    assert power == pytest.approx(0.8, abs=0.05)


def test_claim_that_needs_too_many_rows_has_no_size():
    plan = mlesim.compute_sample_size(0.50001, benchmark=0.5)
    assert plan.n_test is None
    assert "No test size up to 10,000,000 rows" in plan.statement


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"benchmark": 0.95}, "must exceed"),
        ({"benchmark": 80}, "write 0.8"),
        ({"metric": "sensitivity"}, "prevalence is required"),
        ({"prevalence": 0.3}, "no effect"),
        ({"metric": "roc_auc"}, "validation data"),
        ({"correlation": -0.5}, "correlation"),
        ({"n_models": 1001}, "limit"),
    ],
)
def test_invalid_assumptions_are_rejected(options, message):
    with pytest.raises(mlesim.InputError, match=message):
        mlesim.compute_sample_size(0.9, **{"benchmark": 0.8} | options)
