import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mlesim
from mlesim.analysis.decisions import add_decisions, convert_level, stack_methods, stack_published_tests
from mlesim.inference import wald


def test_rejection_is_true_positive_only_above_benchmark():
    rows = pd.DataFrame({"theta_max": 0.9, "theta_final": [0.88, 0.84, 0.88], "lower": [0.86, 0.86, 0.84]})
    assert add_decisions(rows, 5)[["true_positive", "false_positive"]].to_numpy().tolist() == [
        [100, 0],
        [0, 100],
        [0, 0],
    ]


def test_published_tests_differ_only_in_critical_value():
    rows = pd.DataFrame({"correct": [89], "n_eval": 98, "n_selected": 5, "critical_value": 2.4})
    expected = 0.9 - np.array([2.4, stats.norm.isf(0.005), stats.norm.isf(0.025), 0]) * np.sqrt(0.09 / 101)
    np.testing.assert_allclose(stack_published_tests(rows)["lower"], expected)


def test_exact_method_matches_clopper_pearson_for_one_model():
    rows = pd.DataFrame(
        {"correct": [89], "n_eval": 100, "n_selected": 1, "critical_value": stats.norm.isf(0.025), "lower": 0.8}
    )
    bounds = stack_methods(rows).set_index("method")["lower"].to_dict()
    expected = stats.binomtest(89, 100).proportion_ci(method="exact").low
    assert bounds == pytest.approx({"wald": 0.8, "exact": expected, "bonferroni": expected})


@pytest.mark.parametrize("alpha", [0.005, 0.05, 0.1])
@pytest.mark.parametrize("n_models", [1, 4, 20])
def test_converted_level_is_near_the_recomputed_critical_value(root, alpha, n_models):
    instance = next(mlesim.load_instances(root / "data"))
    shortlist = np.argsort(-instance.validation.correct.sum(axis=0))[:n_models]
    correlation = wald.estimate_correlation(instance.tests[400].correct[:, shortlist])
    stored, median, expected = (mlesim.critical_value(correlation, level) for level in (0.975, 0.5, 1 - alpha))
    rows = pd.DataFrame({"correct": [89], "n_eval": 98, "critical_value": stored, "median_critical_value": median})
    converted = convert_level(rows, alpha).iloc[0]
    assert converted["critical_value"] == pytest.approx(expected, abs=0.03)
    assert converted["lower"] == pytest.approx(0.9 - converted["critical_value"] * np.sqrt(0.09 / 101))
