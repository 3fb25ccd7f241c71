"""The error estimators that scikit-learn lacks, in its conventions."""

from mlesim.resampling.bootstrap import Bootstrap, BootstrapErrors, bootstrap_errors
from mlesim.resampling.criteria import aic, bic, cp, gaussian_log_likelihood, gcv, leave_one_out_error, vc_bound
from mlesim.resampling.losses import Loss

__all__ = [
    "Bootstrap",
    "BootstrapErrors",
    "Loss",
    "aic",
    "bic",
    "bootstrap_errors",
    "cp",
    "gaussian_log_likelihood",
    "gcv",
    "leave_one_out_error",
    "vc_bound",
]
