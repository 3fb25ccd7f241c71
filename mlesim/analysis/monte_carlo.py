"""Means with Monte Carlo errors. The instance is the unit, and the design's cells are fixed, not drawn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

CELL = ["task", "features", "n_learn"]
_UPPER_QUANTILE = 0.975


@dataclass(frozen=True)
class Estimate:
    """One value with its standard error and 95% interval."""

    value: float
    se: float
    lower: float
    upper: float

    def compare_to(self, threshold: float = 0) -> int:
        """1 if the interval lies above ``threshold``, −1 if it lies below, and 0 otherwise."""
        return int(self.lower > threshold) - int(self.upper < threshold)

    def __neg__(self) -> Estimate:
        return Estimate(-self.value, self.se, -self.upper, -self.lower)

    def __str__(self) -> str:
        if self.se == 0 and self.lower < self.upper:
            # A rate of 0% or 100% has a standard error of 0, but a Wilson interval of positive width.
            digits = count_decimals(self.upper - self.lower)
            return f"{self.lower:z.{digits}f} to {self.upper:z.{digits}f}"
        return format_with_error(self.value, self.se)


def format_with_error(value: float, se: float) -> str:
    digits = count_decimals(se)
    error = f"\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}{se:.{digits}f}" if se > 0 else ""
    return f"{value:z,.{digits}f}{error}".replace("-", "−")


def count_decimals(se: float) -> int:
    """The number of decimals up to the first significant digit of ``se``."""
    return int(np.clip(-np.floor(np.log10(float(f"{se:.0e}"))), 0, 6)) if se > 0 else 1


def get_estimate(summary: pd.DataFrame, name: str, **where: object) -> Estimate:
    """The estimate of ``name`` in the one row of ``summary`` whose columns equal ``where``."""
    for column, value in where.items():
        summary = summary[summary[column] == value]
    [row] = summary.to_dict("records")
    return Estimate(*(float(row[name + part]) for part in ("", "_se", "_lower", "_upper")))


def average_by_instance(rows: pd.DataFrame, values: Sequence[str], by: Sequence[str]) -> pd.DataFrame:
    """The mean of ``values`` for each instance and group, since an instance's blocks and test sets are dependent."""
    keys = list(dict.fromkeys([*by, *(name for name in CELL if name in rows), "instance"]))
    return rows.groupby(keys, sort=False)[list(values)].mean()


def summarise(
    rows: pd.DataFrame, values: str | Sequence[str], by: Sequence[str] = (), *, rates: bool = False
) -> pd.DataFrame:
    """For each group and value x: the mean ``x``, ``x_se``, ``x_lower`` and ``x_upper``; and ``n`` and ``df``.

    With ``rates`` the values are percentages of instances, and get Wilson's interval, whose width is positive at 0%.
    """
    names, groups = [values] if isinstance(values, str) else list(values), [*by, "all"]
    # The constant column gives groupby a key when by is empty.
    units = average_by_instance(rows.assign(all=0), names, groups)
    overall, cells = units.groupby(groups), units.groupby([name for name in units.index.names if name != "instance"])
    count, mean, cell_count = overall.count(), overall.mean(), cells.count()
    # A cell with one instance has no variance of its own: fall back on the total variance.
    is_stratified = (cell_count != 1).groupby(groups).all()
    stratified_se = np.sqrt((cells.var() * cell_count).groupby(groups).sum()) / count
    se = stratified_se.where(is_stratified, overall.sem())
    df = count - (cell_count > 0).groupby(groups).sum().where(is_stratified, 1)
    half_width = stdtrit(df, _UPPER_QUANTILE) * se
    lower, upper = _compute_wilson_limits(mean, se, count) if rates else (mean - half_width, mean + half_width)
    parts = {"": mean, "_se": se, "_lower": lower, "_upper": upper}
    columns = {name + suffix: part[name] for name in names for suffix, part in parts.items()}
    return pd.DataFrame(columns | {"n": count[names[0]], "df": df[names[0]]}).reset_index().drop(columns="all")


def estimate_mean(rows: pd.DataFrame, value: str, *, rates: bool = False) -> Estimate:
    return get_estimate(summarise(rows, value, rates=rates), value)


def _compute_wilson_limits(percent: pd.DataFrame, se: pd.DataFrame, count: pd.DataFrame) -> tuple[pd.DataFrame, ...]:
    """Wilson's 95% interval, at the sample size for which a binomial proportion has the standard error ``se``."""
    proportion = percent / 100
    variance = proportion * (1 - proportion)
    effective_count = (variance / (se / 100) ** 2).where(se > 0, count)
    weight = 1.96**2 / effective_count
    centre, half_width = proportion + weight / 2, np.sqrt(weight * variance + weight**2 / 4)
    return 100 * (centre - half_width) / (1 + weight), 100 * (centre + half_width) / (1 + weight)


def compute_paired_differences(
    rows: pd.DataFrame, value: str, column: str, baseline: object, by: Sequence[str] = ()
) -> pd.DataFrame:
    """Each other level of ``column`` minus its ``baseline`` level, within an instance and group."""
    units = average_by_instance(rows, [value], [column, *by])
    others = units.drop(baseline, level=column).reset_index(column)
    others[value] -= units.xs(baseline, level=column)[value].reindex(others.index).to_numpy()
    return others.reset_index()


def summarise_difference(
    rows: pd.DataFrame, value: str, column: str, level: object, baseline: object, by: Sequence[str] = ()
) -> pd.DataFrame:
    """For each group of ``by``, the mean paired difference in ``value``: ``level`` of ``column`` minus ``baseline``."""
    differences = compute_paired_differences(rows[rows[column].isin([level, baseline])], value, column, baseline, by)
    return summarise(differences, value, by)


def estimate_difference(rows: pd.DataFrame, value: str, column: str, level: object, baseline: object) -> Estimate:
    return get_estimate(summarise_difference(rows, value, column, level, baseline), value)


def estimate_relative_reduction(
    rows: pd.DataFrame, value: str, column: str, baseline: object, by: Sequence[str] = ()
) -> pd.DataFrame:
    """Column ``reduction``: how far each level's mean lies below that of ``baseline``, in percent (delta method)."""
    groups = [column, *by]
    units = compute_paired_differences(rows, value, column, baseline, by).rename(columns={value: "change"})
    units = units.merge(average_by_instance(rows[rows[column] == baseline], [value], by).reset_index())
    means = units.groupby(groups)[["change", value]].transform("mean")
    ratio = means["change"] / means[value]
    influence = (units["change"] - ratio * units[value]) / means[value]
    return summarise(units.assign(reduction=-100 * (ratio + influence)), "reduction", groups)


def compute_p_values(summary: pd.DataFrame, name: str) -> pd.Series:
    """Two-sided p-values of the t-test that the mean of ``name`` is 0."""
    return 2 * stdtr(summary["df"], -(summary[name] / summary[f"{name}_se"]).abs())
