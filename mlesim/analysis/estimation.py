"""Errors of the final model's estimated accuracy, in percent of its true accuracy."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mlesim.analysis.monte_carlo import summarise

_ESTIMATE_COLUMNS = {"naive": "estimate", "corrected": "corrected"}


def add_deviation(rows: pd.DataFrame, kind: str) -> pd.DataFrame:
    """Add the relative ``deviation`` of the estimate of ``kind`` "naive" or "corrected"."""
    return rows.assign(deviation=100 * (rows[_ESTIMATE_COLUMNS[kind]] / rows["theta_final"] - 1))


def estimate_errors(rows: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    """rBias, rRMSE and rMAD for each ``kind`` of estimate."""
    tables = []
    for kind in _ESTIMATE_COLUMNS:
        deviation = add_deviation(rows, kind)["deviation"]
        errors = {"bias": deviation, "rmse": deviation**2, "mad": deviation.abs()}
        table = summarise(rows.assign(**errors), list(errors), by)
        rmse_columns = ["rmse", "rmse_lower", "rmse_upper"]
        table[rmse_columns] = np.sqrt(table[rmse_columns].clip(lower=0))
        # The delta method's standard error of a square root.
        tables.append(table.assign(rmse_se=table["rmse_se"] / (2 * table["rmse"]), kind=kind))
    return pd.concat(tables, ignore_index=True)
