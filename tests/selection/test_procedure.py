import numpy as np
import pytest

import mlesim
from mlesim.inference.hypothesis import Hypothesis
from mlesim.selection.procedure import run_procedure

TEST = np.arange(100)[:, None] < [99, 70, 95, 72, 90]
LAST_OF_THREE = mlesim.Rule("last", lambda validation, n_test: [3, 0, 1], lambda validation, test: test.shape[1] - 1)


@pytest.mark.parametrize(("benchmark", "expected"), [(None, 4), (0.5, 4), (0.84, 2), (0.98, 4)])
def test_pick_is_restricted_to_passing_models_if_there_are_any(benchmark, expected):
    hypothesis = Hypothesis.from_benchmark([1, 2, 3, 4], benchmark)
    outcome = run_procedure(LAST_OF_THREE, TEST[:, 1:], TEST, hypothesis, mlesim.Method.EXACT)
    assert outcome.shortlist.tolist() == [1, 2, 4]
    assert outcome.final_column == expected


def test_comparator_column_is_subtracted_from_shortlisted_columns():
    hypothesis = Hypothesis.from_comparator([0, 1, 2, 4], comparator=3, margin=0)
    outcome = run_procedure(LAST_OF_THREE, TEST[:, :4], TEST, hypothesis, mlesim.Method.EXACT)
    np.testing.assert_allclose(outcome.test.marginals[0].estimate, [0.27, -0.02, 0.18])


def test_rule_cannot_modify_shared_validation_matrix():
    rule = mlesim.Rule("mutating", lambda validation, n_test: validation.fill(True))
    with pytest.raises(ValueError, match="read-only"):
        run_procedure(rule, TEST, TEST, Hypothesis.from_benchmark(range(5), None), mlesim.Method.EXACT)
