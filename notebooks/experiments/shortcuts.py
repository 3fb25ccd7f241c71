"""Paired comparison of fits with and without the simulation's shortcuts."""

import pandas as pd

from mlesim.analysis.monte_carlo import compute_paired_differences, summarise
from mlesim.inference.wald import is_close_to_best

TOLERANCE = 0.05


def compare_fits(plain: pd.DataFrame, fast: pd.DataFrame) -> pd.DataFrame:
    """Paired differences, fast minus plain, from two tables with one row a candidate. Accuracies are in points."""
    by = ["quantity", "family"]
    rows = pd.concat(
        [_summarise_candidates(plain).assign(fits="plain"), _summarise_candidates(fast).assign(fits="fast")]
    )
    summary = summarise(compute_paired_differences(rows, "difference", "fits", "plain", by), "difference", by)
    is_small = (summary["difference"].abs() <= TOLERANCE) & (summary["quantity"] != "shortlist size")
    contains_zero = (summary["difference_lower"] <= 0) & (summary["difference_upper"] >= 0)
    return summary.assign(harmless=is_small | contains_zero)


def _summarise_candidates(candidates: pd.DataFrame) -> pd.DataFrame:
    groups = candidates.groupby(["family", "instance"])
    quantities = {
        "mean accuracy": 100 * groups["theta"].mean(),
        "best accuracy": 100 * groups["theta"].max(),
        "shortlist size": groups.apply(lambda rows: is_close_to_best(rows["correct"], rows["n_val"].iloc[0]).sum()),
    }
    return pd.concat(quantities, names=["quantity"]).reset_index(name="difference")
