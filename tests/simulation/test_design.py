import pytest

import mlesim


@pytest.mark.parametrize(
    ("keyword", "value"),
    [
        ("n_learn", 400),
        ("n_learn", [0]),
        ("n_eval", [5, 5]),
        ("features", ["X"]),
        ("tasks", []),
        ("n_configurations", 251),
    ],
)
def test_invalid_argument_is_named(keyword, value):
    with pytest.raises(mlesim.InputError, match=keyword):
        mlesim.Design(**{keyword: value})


def test_redundant_setting_requires_enough_features():
    with pytest.raises(mlesim.InputError, match="n_features=5 and n_active=3"):
        mlesim.Design(tasks=[mlesim.Task("small", abs, n_active=3, n_features=5)])
