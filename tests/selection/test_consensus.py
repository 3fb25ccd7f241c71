import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import mlesim
from mlesim.selection.rules import CONSENSUS, HIGHEST_MERIT


def compute_reference_merit(correct, row_weights):
    """The merit as the book states it, by loops over models."""
    models, row_count = range(correct.shape[1]), sum(row_weights)
    k = [row_weights @ correct[:, i] for i in models]
    d = [[row_weights @ (correct[:, i] != correct[:, j]) for j in models] for i in models]
    similarity = [[math.exp(-d[i][j] / (0.7 * row_count**0.5)) for j in models] for i in models]
    votes = np.array([math.exp(k[i] / row_count**0.25) / sum(similarity[i]) for i in models])
    votes /= votes.sum()
    smoothed = [0.2 * k[i] + 0.8 * np.average(k, weights=similarity[i]) for i in models]
    return np.array([smoothed[i] - 0.5 * (votes @ d[i]) / (1 - 2 / 3 * votes[i]) for i in models])


@pytest.mark.parametrize("seed", range(10))
def test_rule_matches_reference_implementation(seed):
    rng = np.random.default_rng(seed)
    correct = rng.random((160, 12)) < rng.beta(1.7, 0.5, (160, 1))
    shrunk = (correct[:60].sum(axis=0) + 1) / 62
    is_candidate = shrunk >= shrunk.max() - 4 * np.sqrt(shrunk.max() * (1 - shrunk.max()) / 62)
    shortlist, correct = CONSENSUS.select_shortlist(correct[:60], 16), correct[:, is_candidate]
    validation, test, models = correct[:60], correct[60:], range(is_candidate.sum())
    merit, k = compute_reference_merit(validation, np.ones(60)), validation.sum(axis=0)
    by_merit, by_accuracy = (sorted(models, key=lambda i, values=values: -values[i]) for values in (merit, k))
    order = sorted(models, key=lambda i: min(by_merit.index(i) + 0.5, 3 * by_accuracy.index(i)))
    assert shortlist.tolist() == np.flatnonzero(is_candidate)[order[:6]].tolist()
    assert HIGHEST_MERIT.select_shortlist(validation, 16).tolist() == by_merit[:1]

    deficit = (k.max() - k) / np.sqrt((validation != validation[:, [k.argmax()]]).sum(axis=0) + 1)
    odds = np.exp(merit / (0.15 * 60**0.5) - deficit / 2)
    np.testing.assert_allclose(
        CONSENSUS.compute_weights(validation), 0.9 * odds / odds.sum() + 0.1 / len(models), rtol=1e-5
    )
    expected_final = compute_reference_merit(correct, np.repeat([2 / 3, 1], [60, 100])).argmax()
    assert CONSENSUS.select_final(validation, test) == expected_final


def test_shortlist_excludes_duplicates_and_models_far_below_best():
    assert CONSENSUS.select_shortlist(np.arange(100)[:, None] < [86, 90, 90, 50], 100).tolist() == [1, 0]


@given(arrays(bool, st.tuples(st.integers(1, 30), st.integers(1, 12))), st.integers(1, 100))
def test_shortlist_starts_with_best_on_validation(validation, n_test):
    assert CONSENSUS.select_shortlist(validation, n_test)[0] == validation.sum(axis=0).argmax()


def test_near_copies_do_not_outvote_unlike_winner(root):
    assert mlesim.shortlist("label", root / "tests/inputs/reported/unlike_winner.csv", n_test=200)[0] == "svm"


@pytest.mark.parametrize("copy_count", [3, 300])
def test_pick_prefers_unlike_winner_to_any_number_of_near_copies(copy_count, rng):
    cluster = (np.arange(400) >= 56)[:, None] ^ (rng.random((400, copy_count)) < 0.002)
    winner = (np.arange(400) < 44) | (np.arange(400) >= 76)
    correct = rng.permutation(np.column_stack([cluster, winner]))
    assert CONSENSUS.select_final(correct[:200], correct[200:]) == copy_count
