import json
import pickle
import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

import mlesim

MATRICES = arrays(bool, st.tuples(st.integers(1, 40), st.integers(2, 5)), elements=st.booleans(), fill=st.just(True))
CLAIMS = st.sampled_from(
    [{"benchmark": 0.45}, {"benchmark": 0.7}, {"comparator": "a"}, {"comparator": "a", "margin": 0.3}]
)


def create_frame(matrix):
    return pd.DataFrame(matrix, columns=list("abcde")[: matrix.shape[1]])


def create_results(n_correct, n_rows=100):
    return np.arange(n_rows) < n_correct


@given(MATRICES, CLAIMS, st.sampled_from(mlesim.Method), st.booleans())
def test_bound_p_value_and_decision_agree(matrix, claim, method, with_validation):
    validation = (None, create_frame(np.vstack([matrix[::2], ~matrix[::5], matrix]))) if with_validation else None
    result = mlesim.evaluate(None, create_frame(matrix), method=method, validation=validation, **claim)
    table = result.table
    assert result.claim_holds == table.loc[result.final, "rejected"] == table["rejected"].any()
    assert (
        table["rejected"].tolist()
        == (table["lower"] > result.question.null).tolist()
        == (table["p_value"] < 0.025).tolist()
    )
    assert (table["lower"] <= table["corrected"]).all()
    assert (table["corrected"] <= table["estimate"] + 1e-9).all()
    assert (table["estimate"] <= table["upper"] + 1e-9).all()
    json.dumps(result.to_dict(), allow_nan=False)


@given(MATRICES, CLAIMS, st.integers(0, 99))
def test_result_is_invariant_to_row_and_column_order(matrix, claim, seed):
    frame, validation = create_frame(matrix), create_frame(np.vstack([matrix[::2], ~matrix[::5], matrix]))

    def run_steps(shuffle):
        test, shuffled_validation = shuffle(frame), shuffle(validation)
        result = mlesim.evaluate(None, test, validation=(None, shuffled_validation), **claim)
        return result.to_dict(), mlesim.shortlist(None, shuffled_validation, n_test=9)

    assert run_steps(lambda rows: rows) == run_steps(
        lambda rows: rows.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    )


@given(st.integers(0, 59), st.sampled_from([60, 500]))
def test_single_model_bound_is_monotonic_in_correct_rows(n_correct, n_rows):
    original, replaced, appended = (
        mlesim.evaluate(None, create_results(k, n)).table["lower"].item()
        for k, n in [(n_correct, n_rows), (n_correct + 1, n_rows), (n_correct + 1, n_rows + 1)]
    )
    assert original <= appended <= replaced


def test_bounds_at_accuracy_0_and_1():
    labels = np.arange(50) % 2
    result = mlesim.evaluate(labels, {"right": labels, "wrong": 1 - labels}, classes=[0, 1], benchmark=0.8)
    assert result.table["lower"].tolist() == pytest.approx([stats.norm.sf(result.critical_value) ** (1 / 50), 0])
    assert result.table["rejected"].tolist() == [True, False]
    assert result.table.loc["wrong", "p_value"] == 1


def test_duplicate_models_tie_and_are_not_merged():
    one, copies = (mlesim.evaluate(None, dict.fromkeys(names, create_results(90))) for names in ("a", "cba"))
    assert 0 < one.table["lower"].item() - copies.table.loc["a", "lower"] < 0.012
    assert (copies.final, copies.tied) == ("a", ["b", "c"])
    assert "tie with b, c" in copies.statement
    assert copies.claim_holds is None


def test_candidate_identical_to_comparator():
    both = dict.fromkeys(["new", "old"], create_results(90))
    table, z = mlesim.evaluate(None, both, comparator="old").table, stats.norm.ppf(0.975)
    assert table.index.tolist() == ["new"]
    assert table.iloc[0][["estimate", "rejected"]].tolist() == [0, False]
    # With 0 discordant rows, the bound is close to Wilson's for the proportion of losses.
    assert table["lower"].item() == pytest.approx(-(z**2) / (100 + z**2), abs=0.007)
    assert mlesim.evaluate(None, both, comparator="old", margin=0.05).claim_holds


def test_more_models_than_rows(rng):
    correct = rng.random((30, 100)) < 0.9
    low, high = (mlesim.evaluate(None, correct, benchmark=value) for value in (0.1, 0.95))
    assert low.table["rejected"].all()
    assert not high.table["rejected"].any()
    assert 1.96 < low.critical_value <= stats.norm.isf(0.025 / 100) + 1e-9
    assert low.final == correct.sum(axis=0).argmax()


def test_results_are_deterministic_and_leave_global_rng_unchanged(rng):
    correct, states = (
        rng.random((200, 8)) < 0.9,
        lambda: pickle.dumps((np.random.get_bit_generator().state, random.getstate())),
    )
    before = states()
    runs = [
        (mlesim.evaluate(None, correct, benchmark=0.8).to_dict(), mlesim.plan(None, correct, benchmark=0.8).to_dict())
        for _ in range(2)
    ]
    assert runs[0] == runs[1]
    assert states() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"benchmark": 90}, "write 0.9"),
        ({"benchmark": float("nan")}, "between 0 and 1"),
        ({"benchmark": 0.9, "comparator": "a"}, "not both"),
        ({"benchmark": 0.9, "margin": 0.02}, "needs a comparator"),
        ({"comparator": "a", "margin": -0.02}, "margin"),
        ({"comparator": "z"}, "no column 'z'"),
        ({"alpha": 2.5}, "write 0.025"),
        ({"method": "walt"}, "exact, wald"),
        ({"rule": "best"}, "within1SE"),
        ({"validation": (None, {"a": [1]})}, "validation data.*no column 'b'"),
    ],
)
def test_invalid_options_raise(options, message):
    with pytest.raises(ValueError, match=message):
        mlesim.evaluate(None, {"a": [1, 0], "b": [1, 1]}, **options)


def test_validation_equal_to_test_data_raises(rng):
    test = create_frame(rng.random((100, 5)) < 0.8)
    for same in (test, test[::-1].assign(other=True)):
        with pytest.raises(ValueError, match="are the test data"):
            mlesim.evaluate(None, test, validation=(None, same))


def test_validation_results_change_pick_and_weights():
    test = {"a": create_results(91), "b": create_results(90)}
    validation = (None, {"a": create_results(70), "b": create_results(95), "c": create_results(1)})
    unweighted, weighted = mlesim.evaluate(None, test), mlesim.evaluate(None, test, validation=validation)
    assert mlesim.evaluate(None, test, validation=validation, rule="within1SE").to_dict() == unweighted.to_dict()
    assert (unweighted.final, weighted.final) == ("a", "b")
    assert np.sign(weighted.table["lower"] - unweighted.table["lower"]).tolist() == [-1, 1]
    assert "weighted by the validation results" in weighted.statement


def test_final_model_passes_if_any_does(root):
    test, validation = (root / f"tests/inputs/reported/pick_{name}.csv" for name in ("test", "validation"))
    result = mlesim.evaluate(None, test, benchmark=0.82, validation=(None, validation))
    assert result.table.loc[result.final, "lower"] > 0.82
    assert result.claim_holds


def test_most_correct_model_that_fails_against_comparator_is_not_final():
    rows = np.arange(200)
    predictions = {"old": rows >= 60, "different": (rows < 50) | (rows >= 98), "similar": rows >= 50}
    result = mlesim.evaluate(None, predictions, comparator="old")
    assert result.table["correct"].to_dict() == {"different": 152, "similar": 150}
    assert (result.final, result.claim_holds, result.tied) == ("similar", True, [])
    assert "most often correct of those that pass" in result.statement
