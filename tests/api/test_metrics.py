"""The wording, the plots and the plans of other metrics than accuracy, and of groups."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mlesim


def test_loss_is_worded_and_bounded_from_above(rng):
    labels = rng.normal(size=400)
    predictions = {"near": labels + rng.normal(0, 0.5, 400), "far": labels + rng.normal(0, 2, 400)}
    result = mlesim.evaluate(labels, predictions, metric="mae", benchmark=0.6)
    final = result.table.loc["near"]
    assert final["estimate"] < final["corrected"] < final["upper"] < 0.6
    assert "near was chosen for the lowest mean absolute error" in result.statement
    assert f"upper confidence bound of {final['upper']:.3f}" in result.statement
    assert "shows that its mean absolute error is below 0.6" in result.statement
    assert "lower is better" in result.plot().get_xlabel()


def test_ratings_as_classes_get_a_note(rng):
    labels = rng.integers(1, 11, 300)
    predictions = {"m": np.clip(labels + rng.integers(-1, 2, 300), 1, 10)}
    assert "only exact matches count" in mlesim.evaluate(labels, predictions).statement
    assert "exact matches" not in mlesim.evaluate(labels, predictions, metric="mae").statement


def test_shortage_of_positives_matches_closed_form():
    labels = (np.arange(500) < 20).astype(int)
    result = mlesim.evaluate(labels, {"m": labels}, metric="sensitivity", benchmark=0.9)
    required = int(np.ceil(np.log(0.025) / np.log(0.9)))
    assert result.shortage == ("positives", 20, required)
    assert f"even if every row were right: that takes at least {required} positives" in result.statement


@pytest.mark.parametrize("metric", ["accuracy", "f1", "roc_auc", "sensitivity_specificity"])
def test_required_number_of_groups_is_sufficient_and_minimal(metric):
    def evaluate(group_count):
        labels, groups = np.tile([0, 1, 1], group_count), np.repeat(np.arange(group_count), 3)
        benchmark = (0.9, 0.8) if metric == "sensitivity_specificity" else 0.9
        return mlesim.evaluate(labels, {"m": labels}, metric=metric, groups=groups, benchmark=benchmark)

    unit, available, required = evaluate(8).shortage
    assert (unit, available) == ("groups", 8)
    assert evaluate(required).claim_holds
    assert not evaluate(required - 1).claim_holds


def test_model_that_fails_on_enough_rows_has_no_shortage():
    assert mlesim.evaluate(None, np.arange(200) < 150, benchmark=0.9).shortage is None


def draw_groups(metric, group_count, rng):
    """Three models, on four rows a group that share a part of their error."""
    groups = np.repeat(np.arange(group_count), 4)
    labels = groups % 2
    noise = 0.7 * rng.normal(size=(group_count, 1))[groups] + 0.7 * rng.normal(size=(len(groups), 3))
    scores = labels[:, None] + noise * [0.4, 0.45, 0.5]
    return labels, (scores > 0.5).astype(int) if metric.startswith(("accuracy", "sens")) else scores, groups


@pytest.mark.slow
@pytest.mark.parametrize(
    ("metric", "claim"),
    [
        ("accuracy", {"benchmark": 0.85}),
        ("sensitivity_specificity", {"benchmark": (0.83, 0.8)}),
        ("roc_auc", {"benchmark": 0.92}),
        ("roc_auc", {"comparator": 2}),
        ("mae", {"benchmark": 0.36}),
        ("mse", {"comparator": 2}),
    ],
)
def test_planned_number_of_groups_gives_the_target_power(metric, claim, rng):
    labels, predictions, groups = draw_groups(metric, 8000, rng)
    plan = mlesim.plan(labels, predictions, metric=metric, groups=groups, **claim)
    assert f"{plan.n_test:,} test groups" in plan.statement
    options = {"metric": metric, "groups": groups, "comparator": claim.get("comparator")}
    models = mlesim.shortlist(labels, predictions, n_test=plan.n_test, **options)
    passes = []
    for _ in range(200):
        labels, predictions, groups = draw_groups(metric, plan.n_test, rng)
        passes.append(
            mlesim.evaluate(labels, predictions, metric=metric, groups=groups, models=models, **claim).claim_holds
        )
    assert np.mean(passes) == pytest.approx(0.8, abs=0.12)


def test_consensus_is_within_one_standard_error_for_other_metrics(rng):
    losses = pd.DataFrame(rng.exponential(size=(100, 30)) * np.linspace(1, 1.5, 30))
    best = losses.mean().idxmin()
    expected = losses.columns[losses.mean() <= losses[best].mean() + stats.sem(losses[best], ddof=1)]
    assert len(expected) > 1
    assert set(mlesim.shortlist(None, losses, metric="loss", n_test=900)) == set(expected)
