import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.pipeline import make_pipeline
from sklearn.tree import ExtraTreeClassifier

import mlesim
from mlesim.analysis.decisions import use_default_bounds

BUILT_IN_RULES = [str(name) for name in mlesim.RuleName]


@pytest.mark.parametrize(("study", "method"), [("main", "wald"), ("rules", "exact")])
def test_rows_match_public_functions(small_results, study, method):
    rows = mlesim.load_results(small_results, study).query(f"n_candidates == 20 and rule in {BUILT_IN_RULES}")
    rows = use_default_bounds(rows) if method == "exact" else rows
    instances, actual = list(mlesim.load_instances(small_results)), []
    for row in rows.itertuples():
        instance = instances[row.instance]
        order, benchmark = instance.tie_order, row.theta_max - 0.05
        validation, test = instance.validation.correct[:, order], instance.tests[row.n_eval].correct[:, order]
        shortlist = np.sort(mlesim.shortlist(None, validation, n_test=row.n_eval, rule=row.rule))
        options = {"method": method, "rule": row.rule, "benchmark": benchmark}
        result = mlesim.evaluate(None, test[:, shortlist], validation=(None, validation[:, shortlist]), **options)
        theta = instance.learn.accuracy[order[shortlist[result.final]]]
        actual.append([len(shortlist), theta, result.table.loc[result.final, "lower"]])
    assert len(actual) >= 24
    np.testing.assert_allclose(rows[["n_selected", "theta_final", "lower"]], actual, atol=1e-4)


def test_oracles_and_pools(small_results):
    rows, instance = (
        mlesim.load_results(small_results).query("instance == 0"),
        next(mlesim.load_instances(small_results)),
    )
    oracle = rows.query("rule == 'oracle[learn]'")
    assert oracle["theta_final"].equals(oracle["theta_max"])
    second_block = instance.learn.accuracy.reshape(4, 5)[:, 2:4].max()
    assert rows.query("n_candidates == 8 and block == 2")["theta_max"].tolist() == pytest.approx(
        8 * [second_block], abs=1e-5
    )
    trained = rows.query("rule == 'oracle[train]' and n_candidates == 20")["theta_final"].iloc[0]
    assert trained in instance.learn.accuracy[instance.train.accuracy == instance.train.accuracy.max()].round(5)


def test_simple_rule_matches_reference_implementation(small_results):
    rows = mlesim.load_results(small_results, "simple").query("rule == 'simple' and n_eval == 100")
    for instance, theta in zip(mlesim.load_instances(small_results), rows["theta_final"], strict=True):
        accuracy = instance.validation.correct[:, :5].mean(axis=0)
        close = np.flatnonzero(accuracy > accuracy.max() - np.sqrt(accuracy.max() * (1 - accuracy.max()) / 30))
        simplest = max(close, key=lambda net: np.prod(list(instance.configurations[net].values())))
        assert theta == pytest.approx(instance.learn.accuracy[simplest], abs=1e-5)


def test_shortlist_of_size_1_equals_default_rule(small_results):
    shared = ["instance", "n_candidates", "block", "n_eval", "theta_final", "lower"]
    one = mlesim.load_results(small_results, "sizes").query("n_selected == 1 and n_eval in [100, 400]")
    default = mlesim.load_results(small_results).query("rule == 'default'")
    assert len(one[shared].merge(default[shared])) == len(one) > 0


@pytest.fixture
def custom_design():
    family = mlesim.estimator_family("NA", make_pipeline(ExtraTreeClassifier()), lambda rng, prevalence: {})
    task = mlesim.Task("<b>1</b>, or 2", lambda x: expit(3 * x[:, 0]), n_active=1, n_features=3)
    sizes = {"n_learn": [40], "n_eval": [30], "n_configurations": 4, "n_population": 300}
    return mlesim.Design(tasks=[task], families=[family], **sizes)


def test_cv_hold_out_rows_equal_main_rows(tmp_path, custom_design):
    mlesim.simulate(4, tmp_path, design=custom_design, studies=["cv"], workers=1)
    mlesim.simulate(4, tmp_path, design=custom_design, studies=["main"], workers=1)
    cv = mlesim.load_results(tmp_path, "cv").query("selection == 'hold-out' and rule in ['default', 'within1SE']")
    assert len(cv.merge(mlesim.load_results(tmp_path).astype({"rule": str}))) == len(cv) == 8


@pytest.mark.slow
def test_custom_functions_give_same_rows_in_workers_and_judge_rules(tmp_path, custom_design, stored_bytes):
    rule = mlesim.Rule("two", lambda validation, n_test: np.arange(validation.shape[1])[:2])
    for workers in (1, 2):
        mlesim.simulate(
            6, tmp_path / str(workers), design=custom_design, rules=[rule], workers=workers, keep_instances=True
        )
    assert stored_bytes(tmp_path / "1") == stored_bytes(tmp_path / "2")
    stored = mlesim.load_results(tmp_path / "2").query("rule == 'two' and n_candidates == 4")
    judged = mlesim.judge_rules(tmp_path / "2", [rule]).query("rule == 'two'")
    pd.testing.assert_frame_equal(*(rows.drop(columns="rule").reset_index(drop=True) for rows in (stored, judged)))
    assert set(stored["task"]) == {"<b>1</b>, or 2"}
    assert set(mlesim.load_results(tmp_path / "2", "families")["family"]) == {"NA"}


def test_judge_rules_reproduces_stored_study_from_shipped_instances(root):
    judged = mlesim.judge_rules(root / "data", ["consensus"], subset_size=24, workers=1)
    stored = mlesim.load_results(root / "data", "rules", subset_size=24).query(
        "n_candidates == 200 and rule != 'merit'"
    )
    columns = ["instance", "n_eval", "n_selected", "theta_final", "correct", "critical_value"]
    assert len(judged) == 24 * 4 * 3
    np.testing.assert_allclose(judged[columns], stored[columns], atol=0.0011)
