"""Rejection rates of the null hypothesis θ ≤ θ_max − δ, in percent of all instances. δ is in points."""

from collections.abc import Iterable, Sequence

import pandas as pd
from scipy.special import ndtri

from mlesim.analysis.monte_carlo import CELL, summarise
from mlesim.inference import exact, wald
from mlesim.inference.hypothesis import DEFAULT_ALPHA

DELTAS = range(-5, 11)
RATES = ["false_positive", "true_positive", "rejection"]


def convert_level(rows: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """Convert ``critical_value`` and ``lower`` from the stored level to ``alpha``.

    The quantiles of max Z are nearly linear in those of Z, and two of them are stored: at 0.5 and at 0.975.
    """
    median = rows["median_critical_value"]
    critical_value = median + (rows["critical_value"] - median) * ndtri(alpha) / ndtri(DEFAULT_ALPHA)
    lower = wald.compute_lower_bound(rows["correct"], rows["n_eval"], critical_value)
    return rows.assign(critical_value=critical_value, lower=lower)


def add_decisions(rows: pd.DataFrame, delta: float) -> pd.DataFrame:
    """Add the columns in `RATES`, each 0 or 100, for the benchmark θ_max − ``delta``."""
    benchmark = rows["theta_max"] - delta / 100
    rejected, exceeds_benchmark = rows["lower"] > benchmark, rows["theta_final"] > benchmark
    return rows.assign(
        false_positive=100.0 * (rejected & ~exceeds_benchmark),
        true_positive=100.0 * (rejected & exceeds_benchmark),
        rejection=100.0 * rejected,
    )


def estimate_rejection_rates(rows: pd.DataFrame, by: Sequence[str], deltas: Iterable[float] = DELTAS) -> pd.DataFrame:
    """The `RATES` with Wilson intervals, for each group of ``by`` and each ``delta``."""
    rows = rows[list(dict.fromkeys([*by, *CELL, "instance", "theta_max", "theta_final", "lower"]))]
    tables = [summarise(add_decisions(rows, delta), RATES, by, rates=True).assign(delta=delta) for delta in deltas]
    return pd.concat(tables, ignore_index=True)


def stack_published_tests(rows: pd.DataFrame, alpha: float = DEFAULT_ALPHA) -> pd.DataFrame:
    """The same final models, with the bound of each ``test`` of the original study."""
    critical_values = {
        "maxT": rows["critical_value"],
        "Bonferroni": wald.compute_bonferroni_value(rows["n_selected"], alpha),
        "univariate": ndtri(1 - alpha),
        "naive": 0.0,
    }
    tests = [
        rows.assign(test=name, lower=wald.compute_lower_bound(rows["correct"], rows["n_eval"], value))
        for name, value in critical_values.items()
    ]
    return pd.concat(tests, ignore_index=True).astype({"test": pd.CategoricalDtype(list(critical_values))})


def use_default_bounds(rows: pd.DataFrame) -> pd.DataFrame:
    """Replace the published ``lower`` bound by that of the default method of `evaluate`."""
    bound = exact.compute_clopper_pearson_bound(rows["correct"], rows["n_eval"], rows["critical_value"])
    return rows.assign(lower=bound)


def stack_methods(rows: pd.DataFrame, alpha: float = DEFAULT_ALPHA) -> pd.DataFrame:
    """The same final models, with the bound of each ``method`` of `evaluate`."""
    bonferroni = rows.assign(critical_value=wald.compute_bonferroni_value(rows["n_selected"], alpha))
    methods = {"wald": rows, "exact": use_default_bounds(rows), "bonferroni": use_default_bounds(bonferroni)}
    stacked = pd.concat([bounds.assign(method=name) for name, bounds in methods.items()], ignore_index=True)
    return stacked.astype({"method": pd.CategoricalDtype(list(methods))})
