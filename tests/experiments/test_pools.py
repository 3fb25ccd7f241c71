import numpy as np
import pandas as pd
import pytest

from experiments import pools, stored


@pytest.mark.parametrize("name", pools.POOLS)
def test_rows_match_true_accuracies(name, rng):
    accuracy, correct = pools.POOLS[name](rng)
    np.testing.assert_allclose(correct.mean(axis=0), accuracy, atol=0.04)


@pytest.mark.parametrize("name", pools.POOLS)
def test_stored_regret_is_reproduced_and_within_half_a_point_of_within1se(name):
    rows = stored.load_table("pools", "rows").set_index("pool").loc[name]
    expected = pd.DataFrame(pools.run_trial((name, 0)))
    np.testing.assert_allclose(rows.query("instance == 0")["regret"], expected["regret"])
    regret = rows.groupby("rule")["regret"].mean()
    assert regret["consensus"] <= regret["within1SE"] + 0.5
