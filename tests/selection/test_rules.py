import numpy as np
import pytest

import mlesim
from mlesim.selection.rules import DEFAULT, WITHIN_1SE

# The best has v = 91/102 and a standard error of 0.0307: 87 correct is within it, and 86 is not.
VALIDATION = np.arange(100)[:, None] < [86, 90, 87, 90, 50]


def test_published_rules_select_expected_columns():
    assert WITHIN_1SE.select_shortlist(VALIDATION, 100).tolist() == [1, 3, 2]
    assert WITHIN_1SE.select_shortlist(VALIDATION, 4).tolist() == [1, 3]
    assert DEFAULT.select_shortlist(VALIDATION, 100).tolist() == [1]


@pytest.mark.parametrize("columns", [[], [0, 0], [5], [-1], [True, False], [0.5]])
def test_invalid_shortlist_raises(columns):
    with pytest.raises(mlesim.InputError, match="shortlist of rule custom"):
        mlesim.Rule("custom", lambda validation, n_test: columns).select_shortlist(VALIDATION, 10)


@pytest.mark.parametrize("weights", [[1], [1, 0], [1, -1], [1, np.nan], [1, np.inf]])
def test_invalid_weights_raise(weights):
    with pytest.raises(mlesim.InputError, match="weights of rule custom must return 2 positive"):
        mlesim.Rule("custom", DEFAULT.shortlist, weights=lambda validation: weights).compute_weights(VALIDATION[:, :2])
