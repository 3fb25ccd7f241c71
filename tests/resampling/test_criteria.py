import numpy as np
import pytest
import statsmodels.api as sm
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_score

from mlesim import resampling


def test_leave_one_out_error_matches_refitting(regression_data):
    X, y = regression_data
    smoother = X @ np.linalg.solve(X.T @ X + 5 * np.eye(3), X.T)
    scores = cross_val_score(Ridge(5, fit_intercept=False), X, y, cv=LeaveOneOut(), scoring="neg_mean_squared_error")
    assert resampling.leave_one_out_error(y - smoother @ y, smoother.diagonal()) == pytest.approx(-scores.mean())


def test_aic_and_bic_match_statsmodels(regression_data):
    X, y = regression_data
    fit = sm.OLS(y, sm.add_constant(X)).fit()
    likelihood = resampling.gaussian_log_likelihood(fit.ssr / 40, 40)
    assert (resampling.aic(likelihood, 4), resampling.bic(likelihood, 4, 40)) == pytest.approx((fit.aic, fit.bic))


def test_cp_gcv_and_vc_bound_match_closed_forms():
    assert resampling.cp(1.0, 5, 50, 2.0) == pytest.approx(1.4)
    assert resampling.gcv(1.0, [10, 50], 50).tolist() == pytest.approx([1.5625, np.inf])
    assert resampling.vc_bound(1.0, [10, 99], 100).tolist() == pytest.approx([2.4654, np.inf], abs=1e-3)
