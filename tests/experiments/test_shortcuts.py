import pandas as pd
import pytest

from experiments.shortcuts import compare_fits


@pytest.mark.parametrize(("loss", "expected"), [(0.0004, True), (0.002, False)])
def test_accuracy_loss_is_harmless_only_within_tolerance(loss, expected):
    plain = pd.DataFrame({"family": "XGB", "instance": range(4), "theta": 0.8, "correct": 80, "n_val": 100})
    differences = compare_fits(plain, plain.assign(theta=0.8 - loss)).set_index("quantity")
    assert differences.loc["best accuracy", "difference"] == pytest.approx(-100 * loss)
    assert differences.loc["best accuracy", "harmless"] == expected
