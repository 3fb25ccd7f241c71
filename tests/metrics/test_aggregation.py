"""Properties that every metric has, with and without groups."""

import json

import numpy as np
import pandas as pd
import pytest

import mlesim
from mlesim.metrics import aggregation
from mlesim.metrics.catalogue import METRICS

CLAIMS = [{}, {"comparator": "b"}]


@pytest.fixture(params=list(map(str, mlesim.MetricName)))
def metric(request):
    return request.param


def compute_table(metric, sample, **options):
    options = {"groups": sample.groups} | options
    table = mlesim.evaluate(sample.labels, sample.predictions, metric=metric, **options).table
    return table.drop(columns=["n", "correct"], errors="ignore")


@pytest.mark.parametrize("claim", CLAIMS)
def test_one_row_a_group_equals_no_groups(metric, claim, draw_sample, rng):
    sample = draw_sample(metric)
    tables = (compute_table(metric, sample, groups=groups, **claim) for groups in (None, rng.permutation(300)))
    pd.testing.assert_frame_equal(*tables, rtol=1e-6)


@pytest.mark.parametrize("claim", CLAIMS)
@pytest.mark.parametrize("has_groups", [False, True])
def test_repeating_rows_within_groups_changes_no_bound(metric, claim, has_groups, draw_sample, rng):
    sample = draw_sample(metric)
    sample = sample if has_groups else sample._replace(groups=np.arange(300))
    repeated = sample.select_rows(rng.permutation(np.tile(np.arange(300), 3)))
    pd.testing.assert_frame_equal(*(compute_table(metric, each, **claim) for each in (sample, repeated)), rtol=1e-6)


def test_blocks_of_models_give_the_same_result(metric, draw_sample, monkeypatch):
    sample = draw_sample(metric)
    expected = compute_table(metric, sample, comparator="b")
    monkeypatch.setattr(aggregation, "_BLOCK_VALUES", 1)
    pd.testing.assert_frame_equal(compute_table(metric, sample, comparator="b"), expected, rtol=1e-6)


@pytest.mark.parametrize("method", list(mlesim.Method))
@pytest.mark.parametrize("has_groups", [False, True])
def test_bound_p_value_and_decision_agree(metric, method, has_groups, draw_sample):
    labels, predictions, groups = draw_sample(metric)
    options = {"metric": metric, "method": method, "groups": groups if has_groups else None}
    sign, is_pair = -1 if METRICS[metric].is_loss else 1, metric == "sensitivity_specificity"
    pattern, decisions = "lower$" if sign > 0 else "upper$", set()
    bounds = mlesim.evaluate(labels, predictions, **options).table.filter(regex=pattern).to_numpy()
    benchmarks = (tuple(each) if is_pair else each.item() for each in (bounds[1] * 0.999, bounds[1] * 1.001))
    claims = [{"benchmark": each} for each in benchmarks] + [{"comparator": "b", "margin": m} for m in (0, 0.1, 0.3)]
    for claim in claims:
        result = mlesim.evaluate(labels, predictions, **options, **claim)
        table = result.table
        is_beyond = (sign * (table.filter(regex=pattern) - result.question.list_nulls()) > 0).all(axis="columns")
        assert table["rejected"].tolist() == is_beyond.tolist() == (table["p_value"] < 0.025).tolist()
        assert result.claim_holds == table.loc[result.final, "rejected"] == table["rejected"].any()
        assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["settings"]["metric"] == metric
        decisions |= set(table["rejected"])
    assert decisions == {False, True}


@pytest.mark.parametrize("claim", CLAIMS)
@pytest.mark.parametrize("row_count", [10, 300])
def test_bounds_are_finite_and_ordered_for_perfect_constant_and_equal_models(metric, claim, row_count, draw_sample):
    sample = draw_sample(metric, row_count)
    perfect = int(metric == "score") if sample.labels is None else sample.labels
    predictions = sample.predictions.assign(a=perfect, c=0, d=sample.predictions["b"])
    for groups in (None, np.arange(row_count) // 3):
        result = mlesim.evaluate(sample.labels, predictions, metric=metric, groups=groups, **claim)
        for names in result.question.column_names:
            values = result.table[[names.lower, names.estimate, names.upper]].to_numpy()
            assert np.isfinite(values).all()
            assert (np.diff(values) >= -1e-9).all()
        assert "d" not in result.table.index[result.table["rejected"]]


@pytest.mark.parametrize("name", ["mae", "rmse"])
@pytest.mark.parametrize("factor", [1e-9, 1e9])
def test_bounds_of_a_loss_scale_with_its_unit(name, factor, draw_sample):
    sample = draw_sample(name)
    scaled = sample._replace(labels=factor * sample.labels, predictions=factor * sample.predictions)
    for claim in CLAIMS:
        expected, actual = (compute_table(name, each, **claim)[["lower", "upper"]] for each in (sample, scaled))
        np.testing.assert_allclose(actual / factor, expected, rtol=1e-4)
