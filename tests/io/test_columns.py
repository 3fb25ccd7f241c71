import numpy as np
import pandas as pd
import pytest

from mlesim.io.columns import encode_column


@pytest.mark.parametrize(
    ("categories", "last_value"),
    [(["c", "a ", "b", "a"], "c"), (["c", "a ", "b", "a", "late"], "late"), (["unused", "c", "a ", "b", "a"], "c")],
)
def test_long_categorical_is_encoded_like_its_values(rng, categories, last_value):
    values = np.array([*rng.choice(np.array(["a", "a ", "b", "c", None]), 20_000), last_value])
    pd.testing.assert_extension_array_equal(encode_column(pd.Categorical(values, categories)), encode_column(values))
