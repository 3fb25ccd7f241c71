"""Results that more than one page quotes."""

import numpy as np
import pandas as pd
from scipy.stats import beta

from mlesim.analysis.decisions import add_decisions, use_default_bounds
from mlesim.analysis.monte_carlo import Estimate, estimate_difference, estimate_relative_reduction, get_estimate
from mlesim.analysis.performance import add_accuracy, compute_paired_gains
from mlesim.report.notebook import StudyResults
from mlesim.simulation.constants import DELTA


def add_outcomes(rows: pd.DataFrame, delta_points: float = 100 * DELTA) -> pd.DataFrame:
    """Add the accuracy, the regret, and the decisions under the default bounds."""
    return add_decisions(use_default_bounds(add_accuracy(rows)), delta_points)


def load_rule_study(results: StudyResults, name: str) -> pd.DataFrame | None:
    """The study `rules` or `cv` with its outcomes; None if it is absent, or measures version 1 of `consensus`."""
    rows = results.get_study(name)
    return None if rows is None or results.manifest.studies[name].settings["version"] < 2 else add_outcomes(rows)


def describe_fixed_test(results: StudyResults) -> str:
    """A sentence for the studies `rules` and `cv` if the notebook has another ``alpha`` or ``delta``, or else ""."""
    sentence = "The pick of consensus depends on the test, so results on it keep α = 2.5% and δ = 5."
    return "" if results.has_published_test else sentence


def describe_missing_rule_study(results: StudyResults, name: str) -> str:
    if results.get_study(name) is None:
        return results.describe_missing_study(name)
    return (
        f"The study `{name}` of these results measures an earlier version of `consensus`. Delete its subdirectory, and "
        f"remake it with `mlesim simulate --instances N --out DIR --study {name}`."
    )


def estimate_regret_reduction(rows: pd.DataFrame) -> Estimate:
    """Of `consensus` against `within1SE`, in percent."""
    reductions = estimate_relative_reduction(rows, "regret", "rule", "within1SE")
    return get_estimate(reductions, "reduction", rule="consensus")


def estimate_gain_fraction(gains: pd.DataFrame, column: str, level: str, baseline: str) -> Estimate:
    """The mean ``gain`` of ``level`` in percent of that of ``baseline``."""
    reduction = get_estimate(
        estimate_relative_reduction(gains, "gain", column, baseline), "reduction", **{column: level}
    )
    return Estimate(100 - reduction.value, reduction.se, 100 - reduction.upper, 100 - reduction.lower)


def compute_gains_by_selection(rows: pd.DataFrame) -> pd.DataFrame:
    return compute_paired_gains(rows, ["selection", "n_eval"]).query("rule == 'within1SE'")


def loses_most_gain_after_cv(rows: pd.DataFrame) -> bool:
    """Whether the gain of `within1SE` after cross-validation is clearly less than half of its hold-out gain."""
    gains = compute_gains_by_selection(rows)
    doubled = gains.assign(gain=gains["gain"] * np.where(gains["selection"] == "cv", 2, 1))
    return estimate_difference(doubled, "gain", "selection", "hold-out", "cv").lower > 0


def add_binomial_rate(table: pd.DataFrame, name: str, count: str, trials: str = "trials") -> pd.DataFrame:
    """Add ``count`` in percent of ``trials`` as ``name``, with its standard error and Clopper–Pearson interval."""
    k, n = table[count], table[trials]
    columns = {
        name: k / n,
        f"{name}_se": np.sqrt(k * (n - k) / n**3.0),
        f"{name}_lower": np.nan_to_num(beta.ppf(0.025, k, n - k + 1)),
        f"{name}_upper": np.nan_to_num(beta.ppf(0.975, k + 1, n - k), nan=1),
    }
    return table.assign(**{column: 100 * values for column, values in columns.items()})
