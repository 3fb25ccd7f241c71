"""Estimates and Wald bounds against independent implementations, and the checks of a metric's input."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn import metrics

import mlesim

REFERENCES = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "sensitivity": metrics.recall_score,
    "specificity": partial(metrics.recall_score, pos_label=0),
    "precision": metrics.precision_score,
    "f1": metrics.f1_score,
    "roc_auc": metrics.roc_auc_score,
    "brier": metrics.brier_score_loss,
    "log_loss": metrics.log_loss,
    "mae": metrics.mean_absolute_error,
    "mse": metrics.mean_squared_error,
    "rmse": metrics.root_mean_squared_error,
    "score": lambda labels, values: values.mean(),
    "loss": lambda labels, values: values.mean(),
}
LOSSES = {"brier", "log_loss", "mae", "mse", "rmse", "loss"}


def get_standard_errors(result):
    return (result.table["upper"] - result.table["lower"]) / (2 * result.critical_value)


@pytest.mark.parametrize("has_groups", [False, True])
@pytest.mark.parametrize("name", REFERENCES)
def test_estimates_match_scikit_learn_and_the_best_model_is_final(name, has_groups, draw_sample):
    labels, predictions, groups = draw_sample(name)
    # Rounding creates ties.
    predictions = predictions.round(2)
    expected = predictions.apply(partial(REFERENCES[name], labels))
    options = {"metric": name, "groups": groups if has_groups else None}
    result = mlesim.evaluate(labels, predictions, **options)
    np.testing.assert_allclose(result.table["estimate"], expected, rtol=1e-9)
    assert result.final == (expected.idxmin() if name in LOSSES else expected.idxmax())
    assert mlesim.shortlist(labels, predictions, n_test=100, **options)[0] == result.final
    differences = mlesim.evaluate(labels, predictions, comparator="a", **options).table["estimate"]
    np.testing.assert_allclose(differences, expected[1:] - expected["a"], atol=1e-9)


def test_metrics_of_several_classes_match_scikit_learn(rng):
    labels = rng.choice(["ant", "bee", "fly"], 200, p=[0.6, 0.3, 0.1])
    predicted = np.where(rng.random(200) < 0.7, labels, rng.permutation(labels))
    balanced = mlesim.evaluate(labels, {"m": predicted}, metric="balanced_accuracy").table["estimate"].item()
    assert balanced == pytest.approx(metrics.balanced_accuracy_score(labels, predicted))
    f1 = mlesim.evaluate(labels, {"m": predicted}, metric="f1", positive_class="Bee").table["estimate"].item()
    assert f1 == pytest.approx(metrics.f1_score(labels == "bee", predicted == "bee"))


def test_wald_matches_delong_variance_of_proc(root):
    path = root / "tests/reference/probabilities.csv"
    expected = pd.read_csv(path.with_name("expected_auc.csv"), index_col="model")
    evaluate = partial(mlesim.evaluate, "label", path, metric="roc_auc", method="wald")
    np.testing.assert_allclose(evaluate().table["estimate"], expected["auc"], atol=1e-8)
    np.testing.assert_allclose(get_standard_errors(evaluate()) ** 2, expected["variance"], rtol=1e-6)
    variance = expected["variance"] + expected["variance"].iloc[0] - 2 * expected["covariance_with_model_1"]
    np.testing.assert_allclose(get_standard_errors(evaluate(comparator="model_1")) ** 2, variance[1:], rtol=1e-5)


def test_wald_matches_coprimary_analysis_of_cases(root):
    table = pd.read_csv(root / "tests/reference/probabilities.csv")
    expected = pd.read_csv(root / "tests/reference/expected_coprimary.csv", index_col="model")
    options = {"metric": "sensitivity_specificity", "benchmark": (0.75, 0.75), "method": "wald"}
    result = mlesim.evaluate(table.pop("label"), (table > 0.5).astype(int), **options)
    assert result.critical_value == pytest.approx(expected.pop("critical_value").iloc[0], abs=0.005)
    np.testing.assert_allclose(result.table[expected.columns], expected, atol=3e-4)
    assert result.table.index[result.table["rejected"]].tolist() == ["model_1", "model_4"]


@pytest.mark.parametrize("name", ["accuracy", "sensitivity", "mae"])
def test_wald_matches_cluster_robust_errors_of_statsmodels(name, draw_sample):
    labels, predictions, groups = draw_sample(name)
    rows = labels == 1 if name == "sensitivity" else slice(None)
    values = abs(predictions["b"] - labels)[rows].astype(float)
    fit = sm.OLS(values, np.ones(len(values))).fit(cov_type="cluster", cov_kwds={"groups": groups[rows]})
    result = mlesim.evaluate(labels, predictions, metric=name, groups=groups, method="wald")
    assert get_standard_errors(result)["b"] == pytest.approx(fit.bse.item(), rel=1e-6)


@pytest.mark.parametrize("name", ["f1", "precision", "rmse", "balanced_accuracy"])
def test_wald_errors_match_jackknife_of_groups(name, draw_sample):
    labels, predictions, groups = draw_sample(name, 500)
    values = [REFERENCES[name](labels[groups != g], predictions["b"][groups != g]) for g in np.unique(groups)]
    result = mlesim.evaluate(labels, predictions, metric=name, groups=groups, method="wald")
    assert get_standard_errors(result)["b"] == pytest.approx(np.std(values) * (len(values) - 1) ** 0.5, rel=0.04)


@pytest.mark.parametrize(
    ("classes", "expected"), [((0, 1), "1"), ((False, True), "1"), (("No", "Yes"), "Yes"), ((-1, 1), "1")]
)
def test_conventional_positive_class_is_found_and_stated(classes, expected):
    labels, predicted = np.take(classes, [[1, 1, 0, 0, 0], [1, 0, 0, 0, 0]])
    result = mlesim.evaluate(labels, {"m": predicted}, metric="sensitivity")
    assert result.table["estimate"].item() == 0.5
    assert f"The positive class is {expected}." in result.statement


def test_missing_answer_is_wrong_in_both_classes():
    predictions = {"m": [1, None, 0, 0, 0, None]}
    result = mlesim.evaluate([1, 1, 0, 0, 0, 0], predictions, metric="sensitivity_specificity", missing="wrong")
    assert result.table.loc["m", ["sensitivity", "specificity"]].tolist() == [0.5, 0.75]
    assert mlesim.evaluate(None, {"m": [0.5, None]}, metric="score", missing="wrong").table["estimate"].item() == 0.25


BINARY, WORDS, FRACTIONS = [0, 1, 1, 0], ["cat", "dog", "dog", "cat"], [0.2, 0.9, 0.6, 0.4]


@pytest.mark.parametrize(
    ("labels", "values", "options", "message"),
    [
        (BINARY, FRACTIONS, {}, "metric='roc_auc'"),
        ([1.5, 2.5, 3.1, 4.2], FRACTIONS, {}, "metric='mae'"),
        (None, FRACTIONS, {}, "metric='score'"),
        (BINARY, FRACTIONS, {"metric": "f1"}, "metric='roc_auc'"),
        (WORDS, WORDS, {"metric": "roc_auc", "positive_class": "dog"}, "metric='accuracy'"),
        (WORDS, FRACTIONS, {"metric": "mae"}, "metric='accuracy'"),
        (FRACTIONS, FRACTIONS, {"metric": "roc_auc"}, "metric='mae'"),
        (BINARY, [-2, 3, 1, 0], {"metric": "brier"}, "metric='roc_auc'"),
        (None, [0, 3, 1, 0], {"metric": "score"}, "metric='loss'"),
        (None, [0, -3, 1, 0], {"metric": "loss"}, "metric='mae'"),
        (None, FRACTIONS, {"metric": "mae"}, "metric='loss'"),
        (BINARY, FRACTIONS, {"metric": "score"}, "label=None"),
        (WORDS, WORDS, {"metric": "f1"}, "requires positive_class=, one of 'cat', 'dog'"),
        ([1, 2, 2, 1], [1, 2, 1, 1], {"metric": "f1"}, "requires positive_class="),
        (WORDS, WORDS, {"metric": "f1", "positive_class": "cow"}, "not one of the classes"),
        (BINARY, BINARY, {"positive_class": 1}, "no meaning"),
        ([0] * 4, FRACTIONS, {"metric": "roc_auc"}, "no positive row"),
        (FRACTIONS, [1, None, 2, 3], {"metric": "mae"}, "no value in the row with index 1"),
        (FRACTIONS, [1, np.inf, 2, 3], {"metric": "mae"}, "not a finite number"),
        (FRACTIONS, [1, None, 2, 3], {"metric": "mae", "missing": "wrong"}, "no meaning"),
        (BINARY, BINARY, {"metric": "sensitivity_specificity", "benchmark": 0.8}, "a pair"),
        (BINARY, FRACTIONS, {"metric": "roc_auc", "benchmark": 80}, "benchmark"),
        (BINARY, BINARY, {"metric": "auc"}, "roc_auc"),
    ],
)
def test_input_that_does_not_fit_the_metric_is_rejected(labels, values, options, message):
    with pytest.raises(mlesim.InputError, match=message):
        mlesim.evaluate(labels, {"m": values}, **options)


def test_comparator_with_scores_of_the_other_class_is_rejected(draw_sample):
    labels, predictions, _ = draw_sample("brier")
    evaluate = partial(mlesim.evaluate, labels, predictions.assign(b=1 - predictions["b"]), metric="brier")
    with pytest.raises(mlesim.InputError, match="scores of another class"):
        evaluate(comparator="b")
    assert evaluate(comparator="b", classes=[0, 1]).claim_holds
