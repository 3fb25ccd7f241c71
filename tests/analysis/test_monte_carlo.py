import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mlesim.analysis.monte_carlo import (
    Estimate,
    compute_p_values,
    estimate_difference,
    estimate_mean,
    estimate_relative_reduction,
    get_estimate,
    summarise,
    summarise_difference,
)


def test_standard_error_is_stratified_by_cell():
    rows = pd.DataFrame({"instance": range(4), "task": list("ABAB"), "x": [0, 100, 2, 104]})
    estimate = estimate_mean(rows, "x")
    assert (estimate.value, estimate.se) == pytest.approx((51.5, np.sqrt(2 * 2 + 2 * 8) / 4))
    assert estimate_mean(rows[:2], "x").se == pytest.approx(stats.sem([0, 100]))


def test_summarise_treats_instance_as_sampling_unit(rng):
    rows = pd.DataFrame({"instance": range(30), "x": rng.normal(0.3, 1, 30)})
    summary, test = summarise(pd.concat([rows, rows]), "x"), stats.ttest_1samp(rows["x"], 0)
    assert summary[["x_lower", "x_upper"]].iloc[0].tolist() == pytest.approx(test.confidence_interval())
    assert compute_p_values(summary, "x").item() == pytest.approx(test.pvalue)


def test_zero_rate_interval_matches_wilson():
    rate = estimate_mean(pd.DataFrame({"instance": range(24), "x": 0.0}), "x", rates=True)
    assert rate.upper == pytest.approx(100 * stats.binomtest(0, 24).proportion_ci(method="wilson").high, abs=0.01)


def test_paired_difference_and_relative_reduction_match_reference_errors(rng):
    old = rng.exponential(size=500)
    new = 0.6 * old + 0.1 * rng.exponential(size=500)
    rows = (
        pd.DataFrame({"instance": range(500), "old": old, "new": new})
        .melt("instance", var_name="rule")
        .sample(frac=1, random_state=0)
    )
    assert estimate_difference(rows, "value", "rule", "new", "old").se == pytest.approx(stats.sem(new - old))
    reduction = get_estimate(estimate_relative_reduction(rows, "value", "rule", "old"), "reduction")
    draws = rng.integers(500, size=(2000, 500))
    assert reduction.value == pytest.approx(100 * (1 - new.mean() / old.mean()))
    assert reduction.se == pytest.approx(np.std(100 * new[draws].mean(axis=1) / old[draws].mean(axis=1)), rel=0.1)


@pytest.mark.parametrize(
    ("value", "se", "text"), [(1.2345, 0.071, "1.23 ± 0.07"), (-14.2, 2.2, "−14 ± 2"), (0.51, 0.096, "0.5 ± 0.1")]
)
def test_estimate_is_rounded_to_first_digit_of_standard_error(value, se, text):
    assert str(Estimate(value, se, np.nan, np.nan)) == text.replace(" ", "\N{NO-BREAK SPACE}")


def test_zero_rate_is_formatted_as_interval():
    # Wilson's upper limit for 0 of n is z² / (n + z²): 13.8% at n = 24.
    assert str(estimate_mean(pd.DataFrame({"instance": range(24), "hit": 0.0}), "hit", rates=True)) == "0 to 14"


def test_summarise_difference_matches_paired_t_test_in_each_group(rng):
    keys = pd.MultiIndex.from_product(
        [["new", "old", "other"], [100, 200], range(20)], names=["rule", "n_eval", "instance"]
    )
    values = pd.Series(rng.normal(size=len(keys)), keys, name="x")
    summary = summarise_difference(values.reset_index(), "x", "rule", "new", "old", ["n_eval"])
    expected = [stats.ttest_rel(values["new"][size], values["old"][size]).confidence_interval() for size in (100, 200)]
    np.testing.assert_allclose(summary[["x_lower", "x_upper"]], expected)
