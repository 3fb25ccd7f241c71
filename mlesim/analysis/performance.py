"""True accuracy of the final models. Accuracies are in percent, and their differences in points."""

from collections.abc import Sequence

import pandas as pd

from mlesim.analysis.monte_carlo import compute_p_values, compute_paired_differences, summarise


def select_largest_pool(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["n_candidates"] == rows["n_candidates"].max()]


def drop_oracles(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of the rules that use validation results only."""
    return rows[~rows["rule"].str.startswith("oracle[")]


def add_accuracy(rows: pd.DataFrame) -> pd.DataFrame:
    regret = 100 * (rows["theta_max"] - rows["theta_final"])
    return rows.assign(accuracy=100 * rows["theta_final"], best=100 * rows["theta_max"], regret=regret)


def add_shortfall(rows: pd.DataFrame) -> pd.DataFrame:
    shortfall = 100 * (rows["theta_final"] - rows["theta_max"])
    return rows.assign(shortfall=shortfall, relative_shortfall=shortfall / rows["theta_max"])


def compute_paired_gains(rows: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    """The gain of each rule over ``default`` by instance and ``by``, averaged over any other column, such as block."""
    return compute_paired_differences(rows.assign(gain=100 * rows["theta_final"]), "gain", "rule", "default", by)


def estimate_gains(rows: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    """Each rule's mean gain with its p-value, beside the accuracy of the best candidate and of ``default``."""
    summary = summarise(compute_paired_gains(rows, by), "gain", ["rule", *by])
    default_rows = add_accuracy(rows[rows["rule"] == "default"])
    baselines = summarise(default_rows, ["best", "accuracy"], by).drop(columns=["n", "df"])
    return summary.assign(p_value=compute_p_values(summary, "gain")).merge(baselines, how="left" if by else "cross")


def summarise_tasks(rows: pd.DataFrame) -> pd.DataFrame:
    """The prevalence, Bayes accuracy and best candidate's accuracy, by cell and pool size."""
    rows = rows[(rows["rule"] == "default") & (rows["n_eval"] == rows["n_eval"].min())]
    rows = add_accuracy(rows).assign(positives=100 * rows["prevalence"], optimum=100 * rows["theta_opt"])
    return summarise(rows, ["positives", "optimum", "best"], ["task", "features", "n_learn", "n_candidates"])
