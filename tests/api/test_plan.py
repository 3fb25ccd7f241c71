import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import mlesim


def test_power_matches_binomial_with_large_validation_set():
    plan = mlesim.plan(None, np.arange(200_000) < 180_000, benchmark=0.85)
    sizes = plan.curve.index.to_numpy()
    expected = stats.binom.sf(stats.binom.isf(0.025, sizes, 0.85), sizes, 0.9)
    np.testing.assert_allclose(plan.curve["power"][sizes >= 100], expected[sizes >= 100], atol=0.03)
    # One more required correct row changes the power by about 0.05 at this size.
    assert 0.79 < expected[sizes == plan.n_test].item() < 0.84
    assert plan.plot(Figure().subplots()).lines[0].get_ydata().tolist() == plan.curve["power"].tolist()


@pytest.mark.slow
@pytest.mark.parametrize("claim", [{"comparator": "old"}, {"benchmark": 0.84}])
def test_power_matches_simulated_evaluations(claim, rng):
    def draw_table(row_count):
        uniform = rng.random((3, row_count))
        return {"a": uniform[0] > 0.1, "b": uniform[1] > 0.105, "c": uniform[2] > 0.11, "old": uniform[0] < 0.83}

    validation = draw_table(20_000)
    n_test = mlesim.plan(None, validation, **claim).n_test
    models = mlesim.shortlist(None, validation, n_test=n_test, comparator=claim.get("comparator"))
    options = claim | {"models": models, "validation": (None, validation)}
    passes = [mlesim.evaluate(None, draw_table(n_test), **options).claim_holds for _ in range(400)]
    assert np.mean(passes) == pytest.approx(0.8, abs=0.06)


def test_plan_corrects_selection_bias_among_equal_models(rng):
    validation = rng.random((200, 200)) < 0.8
    assert validation.mean(axis=0).max() > 0.86
    plan = mlesim.plan(None, validation, benchmark=0.83)
    assert plan.n_test is None
    curves = (mlesim.plan(None, rng.random((200, 200)) < 0.8, benchmark=0.83).curve for _ in range(4))
    assert np.mean([curve["power"].max() for curve in curves]) < 0.5
    assert "No test size" in plan.statement
    assert plan.to_dict() == mlesim.plan(None, validation[::-1], benchmark=0.83).to_dict()


def test_size_decreases_with_benchmark():
    sizes = [mlesim.plan(None, np.arange(200) < 180, benchmark=value).n_test for value in (0.87, 0.82, 0.78, 0.6)]
    assert sizes == sorted(set(sizes), reverse=True)


def test_perfect_validation_is_not_taken_as_certain():
    # 72 of 72 correct would be enough for a model that never errs.
    assert mlesim.plan(None, np.ones(100, bool), benchmark=0.95).n_test > 120


@pytest.mark.parametrize(("row_count", "options", "message"), [(9, {"benchmark": 0.5}, "9 rows"), (50, {}, "both are")])
def test_invalid_input_raises(row_count, options, message):
    with pytest.raises(mlesim.InputError, match=message):
        mlesim.plan(None, np.arange(row_count) > 2, **options)
