"""Comparison of our results with the original's headline figures and claims.

The figures are from Max Westphal, "Simulation Study: Machine Learning and Evaluation (MLE_SIM_ACC)", 2019 (CC BY 4.0).
"""

from collections.abc import Iterator
from dataclasses import asdict
from math import inf
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import bootstrap, sem

from experiments.agreement import TOLERANCES, assess_agreement
from mlesim.analysis.decisions import add_decisions, estimate_rejection_rates, stack_published_tests
from mlesim.analysis.estimation import add_deviation, estimate_errors
from mlesim.analysis.monte_carlo import (
    Estimate,
    compute_paired_differences,
    estimate_mean,
    get_estimate,
    summarise,
    summarise_difference,
)
from mlesim.analysis.performance import add_accuracy, compute_paired_gains, estimate_gains, select_largest_pool
from mlesim.arrays import Floats
from mlesim.report.notebook import StudyResults
from mlesim.report.text import describe_setting
from mlesim.simulation.design import Design

# Published values by n_learn, with 200 candidates.
_BEST_ACCURACY = {400: 86.92, 800: 87.79}
_DEFAULT_ACCURACY = {400: 84.76, 800: 86.65}
_GAINS = {400: (0.86, 1.19, 1.46, 1.63, 1.83), 800: (0.32, 0.50, 0.67, 0.79, 0.99)}
_POWER = {400: {"default": 45, "within1SE": 64}, 800: {"default": 60, "within1SE": 73}}
_BIAS = {"naive": 1.50, "corrected": -1.42}


class ClaimAssessment(NamedTuple):
    claim: str
    result: str
    conclusion: str
    exceptions: str


def is_published_design(results: StudyResults) -> bool:
    stored = results.manifest.design
    return stored == Design().serialize() | {"method_version": stored["method_version"]}


def compare_headlines(results: StudyResults) -> pd.DataFrame:
    """One row for each published headline figure, with our estimate and the columns of `assess_agreement`."""
    records = [
        {"quantity": quantity, "setting": setting, "tolerance": TOLERANCES[kind], "published": published}
        | {f"ours_{field}".removesuffix("_value"): value for field, value in asdict(estimate).items()}
        for quantity, setting, kind, published, estimate in _generate_headlines(select_largest_pool(results.main))
    ]
    return assess_agreement(pd.DataFrame(records), results.n_instances)


def _generate_headlines(rows: pd.DataFrame) -> Iterator[tuple[str, str, str, float, Estimate]]:
    """The quantity, setting, key in `TOLERANCES`, published value and our estimate of each figure."""
    gains = estimate_gains(rows, ["n_learn", "n_eval"]).query("rule == 'within1SE'")
    for name, column, values in (
        ("best candidate", "best", _BEST_ACCURACY),
        ("default", "accuracy", _DEFAULT_ACCURACY),
    ):
        for n_learn, published in values.items():
            estimate = get_estimate(gains, column, n_learn=n_learn, n_eval=100)
            yield "Accuracy (%)", f"{name}, {n_learn} learning rows", "accuracy", published, estimate
    for n_learn, values in _GAINS.items():
        for n_eval, published in zip((100, 200, 400, 800, 8000), values, strict=True):
            estimate = get_estimate(gains, "gain", n_learn=n_learn, n_eval=n_eval)
            yield f"Gain, {n_learn} (points)", f"{n_learn} learning, {n_eval:,} test rows", "gain", published, estimate
    power = estimate_rejection_rates(rows.query("n_eval == 400"), ["n_learn", "rule"], deltas=[5])
    for n_learn, values in _POWER.items():
        for rule, published in values.items():
            estimate = get_estimate(power, "true_positive", n_learn=n_learn, rule=rule)
            yield "Power (%)", f"{rule}, {n_learn} learning rows", "rate", published, estimate
    errors = estimate_errors(rows.query("rule == 'within1SE' and n_learn == 400 and n_eval == 100"))
    for kind, published in _BIAS.items():
        yield "Bias (%)", f"{kind} estimate", "bias", published, get_estimate(errors, "bias", kind=kind)


def stack_sources(headlines: pd.DataFrame) -> pd.DataFrame:
    """``headlines`` in long format: ``value`` and its 95% interval for each ``source``, ours and published."""
    simulated = headlines.rename(columns=lambda column: column.replace("ours", "value"))
    value, half_width = headlines["published"], 1.96 * headlines["published_se"]
    published = headlines.assign(value=value, value_lower=value - half_width, value_upper=value + half_width)
    return pd.concat([simulated.assign(source="ours"), published.assign(source="published")], ignore_index=True)


def estimate_power_gains(results: StudyResults, by: list[str]) -> pd.DataFrame:
    decisions = add_decisions(select_largest_pool(results.main), delta=5)
    return summarise_difference(decisions, "true_positive", "rule", "within1SE", "default", by)


def assess_claims(results: StudyResults) -> Iterator[ClaimAssessment]:
    """Assess each claim of the original's summary. Claims about an absent study are skipped."""
    rows = select_largest_pool(results.main)
    within1se = rows.query("rule == 'within1SE'")
    gains = compute_paired_gains(rows, ["n_eval"]).query("rule == 'within1SE'")
    claim = "The gain is 0.5 to 1 points when test and validation sets are the same size"
    yield assess_mean(claim, "{} points", gains.query("4 * n_eval == n_learn"), "gain", 0.5, 1)

    growth = _compute_differences(gains, "gain", "n_eval", 8000, 100)
    yield assess_mean("The gain grows with the test set", "{} points more at 8,000 rows than at 100", growth, "gain")

    top_setting = estimate_power_gains(results, ["n_learn", "n_eval"]).nlargest(1, "true_positive")
    power_gain = get_estimate(top_setting, "true_positive")
    claim = "Power rises by up to 20 points (20 ± 3)"
    yield ClaimAssessment(claim, f"{power_gain} points at most, at δ = 5", _get_conclusion(power_gain, 17, 23), "")

    claim = "The corrected estimate is biased downward, not upward"
    yield assess_mean(claim, "a bias of {}%", add_deviation(within1se, "corrected"), "deviation", -inf, 0)

    tests = stack_published_tests(within1se)
    rejections = _compute_differences(add_decisions(tests, delta=5), "rejection", "test", "maxT", "Bonferroni")
    yield assess_mean("Bonferroni rejects less", "{} points less at δ = 5", rejections, "rejection")

    naive = add_decisions(tests.query("test == 'naive'"), delta=0)
    claim = "The naive test has a type 1 error rate of about 50% (47 to 57% in its figure)"
    yield assess_mean(claim, "{}%", naive, "false_positive", 47, 57, rates=True)

    if (elastic_nets := results.get_study("simple")) is not None:
        margins = _compute_differences(add_accuracy(elastic_nets), "accuracy", "rule", "default", "simple")
        yield assess_mean("simple does not beat default", "default is {} points better", margins, "accuracy")

    if (shortlists := results.get_study("sizes")) is not None:
        pool = add_accuracy(select_largest_pool(shortlists))
        # A size fixed in advance, the cap of within1SE, avoids the selection bias of each curve's observed optimum.
        is_capped = pool["n_selected"] == np.sqrt(pool["n_eval"]).round()
        pool = pool.assign(size=np.where(is_capped, "cap", pool["n_selected"].astype(str)))
        for size, claim in {"1": "S = 1 is not best", "200": "S = M is not best"}.items():
            margins = _compute_differences(pool, "accuracy", "size", "cap", size)
            yield assess_mean(claim, "S = √n for n test rows is {} points better", margins, "accuracy")


def _compute_differences(rows: pd.DataFrame, value: str, column: str, level: object, baseline: object) -> pd.DataFrame:
    by = [] if column == "n_eval" else ["n_eval"]
    return compute_paired_differences(rows[rows[column].isin([level, baseline])], value, column, baseline, by)


def assess_mean(
    claim: str, template: str, rows: pd.DataFrame, value: str, low: float = 0, high: float = inf, *, rates: bool = False
) -> ClaimAssessment:
    """Assess the claim that the mean of ``value`` lies between ``low`` and ``high``, overall and in each setting."""
    mean, sizes = estimate_mean(rows, value, rates=rates), ["n_learn", "n_eval"]
    settings = summarise(rows, value, sizes, rates=rates)
    exceptions = settings[(settings[f"{value}_upper"] < low) | (settings[f"{value}_lower"] > high)]
    conclusion = _get_conclusion(mean, low, high)
    if conclusion == "holds" and len(exceptions):
        conclusion = "holds on average"
    descriptions = (
        f"{describe_setting(setting)}: {get_estimate(exceptions, value, **setting)}"
        for setting in exceptions[sizes].to_dict("records")
    )
    return ClaimAssessment(claim, template.format(mean), conclusion, "; ".join(descriptions) or "none")


def _get_conclusion(estimate: Estimate, low: float, high: float) -> str:
    if estimate.upper < low or estimate.lower > high:
        return "does not hold"
    if low < estimate.lower and estimate.upper < high:
        return "holds"
    return "compatible" if high - low < inf else "cannot tell"


def estimate_independent_blocks_error(results: StudyResults) -> Estimate:
    """The gain's standard error at 40 candidates if blocks count as independent, in percent of the correct one."""
    rows = results.main.query("n_candidates == 40 and n_eval == 400")
    gains = compute_paired_gains(rows, ["block"]).query("rule == 'within1SE'").pivot_table("gain", "instance", "block")

    def compute_error_ratio(first_block: Floats, second_block: Floats) -> float:
        return 100 * sem(np.concatenate([first_block, second_block])) / sem((first_block + second_block) / 2)

    blocks = gains[1].to_numpy(), gains[2].to_numpy()
    resampled = bootstrap(blocks, compute_error_ratio, paired=True, n_resamples=200, method="percentile", rng=0)
    return Estimate(compute_error_ratio(*blocks), resampled.standard_error, *resampled.confidence_interval)
