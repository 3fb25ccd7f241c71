import pandas as pd
import pytest

from mlesim.analysis.estimation import estimate_errors


def test_estimate_errors_matches_closed_form():
    rows = pd.DataFrame({"instance": [0, 1], "theta_final": 0.8, "estimate": [0.88, 0.76], "corrected": 0.8})
    assert estimate_errors(rows)[["bias", "rmse", "mad"]].iloc[0].tolist() == pytest.approx([2.5, 62.5**0.5, 7.5])
