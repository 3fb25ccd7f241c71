import json

import numpy as np
import pandas as pd
import pytest
from arch.bootstrap import MCS

import mlesim


@pytest.fixture
def results(rng):
    accuracies = {"a": 0.9, "b": 0.9, "c": 0.88, "d": 0.7, "e": 0.69, "f": 0.3}
    return pd.DataFrame({name: rng.random(800) < value for name, value in accuracies.items()})


def test_rank_intervals_follow_from_the_pairs(results):
    ranking = mlesim.rank_models(None, results)
    table, shown = ranking.table, ranking.pairs.query("rejected")
    assert table["rank"].to_dict() == results.mean().rank(ascending=False, method="min").to_dict()
    assert table["rank_lower"].to_dict() == {name: 1 + sum(shown["other"] == name) for name in results}
    assert table["rank_upper"].to_dict() == {name: 6 - sum(shown["model"] == name) for name in results}
    assert table.loc[["a", "d", "f"], ["rank_lower", "rank_upper"]].to_numpy().tolist() == [[1, 3], [4, 5], [6, 6]]


def test_best_set_matches_arch(results):
    procedure = MCS(1.0 - results, 0.05, block_size=1, seed=0)
    procedure.compute()
    assert set(mlesim.rank_models(None, results).best_set) == set(procedure.included) >= {"a", "b"}


@pytest.mark.parametrize("has_groups", [False, True])
@pytest.mark.parametrize("metric", [name for name in mlesim.MetricName if name != "sensitivity_specificity"])
def test_every_metric_is_consistent_and_invariant_to_order(metric, has_groups, draw_sample, rng):
    sample = draw_sample(metric)

    def rank(sample):
        groups = sample.groups if has_groups else None
        return mlesim.rank_models(sample.labels, sample.predictions, metric=metric, groups=groups)

    ranking, shuffled = rank(sample), sample.select_rows(rng.permutation(300))
    shuffled = shuffled._replace(predictions=shuffled.predictions[list("cadb")])
    assert json.dumps(ranking.to_dict(), allow_nan=False) == json.dumps(rank(shuffled).to_dict())
    pairs, estimates = ranking.pairs, ranking.table["estimate"]
    np.testing.assert_allclose(pairs["difference"], estimates[pairs["model"]].array - estimates[pairs["other"]].array)
    excludes_zero = (pairs["lower"] > 0) | (pairs["upper"] < 0)
    assert pairs["rejected"].tolist() == excludes_zero.tolist() == (pairs["p_value"] < 0.05).tolist()
    assert ranking.best_set[0] == ranking.table.index[0] == "d"
    assert ranking.table.loc[ranking.best_set, "rank_lower"].eq(1).all()


@pytest.mark.parametrize("metric", ["accuracy", "score", "loss"])
@pytest.mark.parametrize("column", [[1], [0, 0, 0], [1, 0] * 400])
def test_equal_models_share_every_rank(metric, column):
    ranking = mlesim.rank_models(None, dict.fromkeys("abc", column), metric=metric)
    assert ranking.best_set == list("abc")
    assert ranking.table.iloc[:, 1:].to_numpy().tolist() == [[1, 1, 3]] * 3
    assert "as 2 others did" in ranking.statement


def test_plot_shows_at_most_100_models(rng):
    axes = mlesim.rank_models(None, rng.random((50, 120)) < 0.8).plot()
    assert len(axes.get_yticklabels()) == 100


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ("a", {}, "at least 2"),
        ("ab", {"metric": "sensitivity_specificity"}, "two numbers"),
        ("ab", {"alpha": 5}, "0.05"),
    ],
)
def test_invalid_arguments_are_rejected(models, options, message):
    with pytest.raises(mlesim.InputError, match=message):
        mlesim.rank_models([0, 1], dict.fromkeys(models, (0, 0)), **options)
