"""The type 1 error rate and the power of every metric, with and without groups.

Predictions come from normal latent scores, so that every true value is known, and every model is on its null.
"""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, ndtr, ndtri, stdtrit

from experiments import stored
from mlesim.arrays import Floats, Ints
from mlesim.inference.hypothesis import DEFAULT_ALPHA, Hypothesis
from mlesim.inference.maxt import SimultaneousTest
from mlesim.inference.method import Method
from mlesim.metrics.aggregation import estimate_endpoint
from mlesim.metrics.catalogue import METRICS, Input

TRIAL_COUNT, POWER_TRIAL_COUNT, RETEST_TRIAL_COUNT, RETEST_CELL_COUNT = 1000, 40, 8000, 12
# Power is measured with models that are better than the null value by this many standard deviations of the estimate.
POWER_GAP = 3.0
_QUANTILE_COUNT = 2**16
# Shifts of the models' latent scores. The first is the margin; the others calibrate the gap at which power is measured.
_SHORTFALLS = (0.3, 0, -0.4, -1.0, -2.0)


class Cell(NamedTuple):
    """One setting.

    Attributes:
        against: "benchmark"; "comparator", which is as good as the models; or "margin", where it is better.
        size: The number of groups; without groups, of positives, or of rows if there are no classes.
        grouping: "none"; "equal", 5 rows each; or "unequal", log-normal sizes with a mean near 5.
        dependence: The correlation of the latent scores within a group.
        level: The rate of correct classes, the AUC, or the degrees of freedom of the errors (0 for normal ones).
        spread: The standard deviation of the positives' scores, relative to the negatives'.
        correlation: The correlation of the latent scores between models.
    """

    metric: str
    against: str
    n_models: int
    size: int
    grouping: str
    dependence: float
    level: float
    spread: float
    correlation: float


def draw_sample(cell: Cell, shortfall: float, rng: np.random.Generator) -> tuple[Any, Floats, Ints | None]:
    """Labels, predictions and groups. Column 0 is the comparator."""
    has_classes = METRICS[cell.metric].input not in (Input.NUMBERS, Input.CREDITS)
    has_strata = has_classes and cell.metric != "accuracy"
    unit_count = cell.size * (4 if has_strata and cell.grouping == "none" else 1)
    sizes = {"none": 1, "equal": 5}.get(cell.grouping) or np.ceil(rng.lognormal(0.8, 1.2, unit_count)).astype(int)
    groups = np.repeat(np.arange(unit_count), sizes)

    def draw_latent(row_count: int) -> Floats:
        normals = rng.standard_normal((row_count, cell.n_models + 2), dtype=np.float32)
        return cell.correlation**0.5 * normals[:, :1] + (1 - cell.correlation) ** 0.5 * normals[:, 1:]

    latent = draw_latent(len(groups)).astype(float)
    if cell.dependence:
        latent = cell.dependence**0.5 * draw_latent(unit_count)[groups] + (1 - cell.dependence) ** 0.5 * latent
    # A quarter of the rows are positive, or half of the groups.
    labels = groups % (4 if cell.grouping == "none" else 2) == 0
    labels, predictions = convert_latent(cell, labels, latent, shortfall * (np.arange(latent.shape[1]) > 0))
    return labels, predictions, None if cell.grouping == "none" else groups


def convert_latent(cell: Cell, labels: Any, latent: Floats, shortfall: Any) -> tuple[Any, Any]:
    """Larger latent scores are better. ``shortfall`` makes each column worse."""
    match METRICS[cell.metric].input:
        case Input.CLASSES | Input.BINARY_CLASSES:
            return labels, (latent + ndtri(cell.level) > shortfall) == labels[:, None]
        case Input.SCORES | Input.PROBABILITIES:
            separation = ndtri(cell.level) * np.hypot(1, cell.spread) - shortfall
            scores = np.where(labels[:, None], separation / 2 + cell.spread * latent, -separation / 2 - latent)
            # Log odds that are twice as confident as is calibrated.
            return labels, scores if cell.metric == "roc_auc" else expit(2 * separation * scores)
        case Input.CREDITS:
            return None, np.round(4 * ndtr(1.5 * (latent + ndtri(cell.level) - shortfall))) / 4
    errors = np.exp(shortfall) * (_convert_to_t(latent, cell.level) if cell.level else latent)
    return np.zeros(len(latent)), errors


def _convert_to_t(normals: Floats, degrees_of_freedom: float) -> Floats:
    return np.interp(normals, *_tabulate_t_quantiles(degrees_of_freedom))


@cache
def _tabulate_t_quantiles(degrees_of_freedom: float) -> tuple[Floats, Floats]:
    grid = np.linspace(-7, 7, 1401)
    return grid, stdtrit(degrees_of_freedom, ndtr(grid))


@cache
def compute_truth(cell: Cell) -> Floats:
    """Each endpoint's true value (rows) at each of `_SHORTFALLS` (columns), by quadrature over the latent score."""
    period = 4 if cell.grouping == "none" else 2
    latent = np.repeat(ndtri((np.arange(_QUANTILE_COUNT) + 0.5) / _QUANTILE_COUNT), period)
    samples = (
        convert_latent(cell, np.arange(len(latent)) % period == 0, latent[:, None], each) for each in _SHORTFALLS
    )
    endpoints = METRICS[cell.metric].endpoints
    means = [[estimate_endpoint(each, *sample, None).unit_values.mean() for each in endpoints] for sample in samples]
    return np.transpose(means)


def get_truth(cell: Cell) -> Floats:
    grouping = "none" if cell.grouping == "none" else "equal"
    return compute_truth(cell._replace(against="", n_models=0, size=0, grouping=grouping, dependence=0, correlation=0))


def generate_tests(cell: Cell, shortfall: float, trial_count: int, stage: int) -> Iterator[SimultaneousTest]:
    """Tests of the cell's null value. With two endpoints, the second lies 0.2 inside the alternative."""
    rng, truth = np.random.default_rng([stage, zlib.crc32(str(tuple(cell)).encode())]), get_truth(cell)
    null = truth[:, _SHORTFALLS.index(_get_null_shortfall(cell))] - 0.2 * np.arange(len(truth))
    models = np.arange(1, cell.n_models + 1)
    hypothesis = Hypothesis.from_benchmark(models, tuple(null))
    if cell.against != "benchmark":
        hypothesis = replace(hypothesis, baselines=0 * models, null=tuple(null - truth[:, _SHORTFALLS.index(0)]))
    for _ in range(trial_count):
        sample = draw_sample(cell, shortfall, rng)
        endpoints = [estimate_endpoint(endpoint, *sample).moments for endpoint in METRICS[cell.metric].endpoints]
        yield SimultaneousTest(endpoints, hypothesis, Method.EXACT, low_precision=True)


def _get_null_shortfall(cell: Cell) -> float:
    return _SHORTFALLS[0] if cell.against == "margin" else 0


def has_rejection(test: SimultaneousTest) -> bool:
    """The reference distribution is the main cost, so it is computed only if the decision is in doubt."""
    largest = test.endpoint_statistics.min(axis=0).max()
    if not DEFAULT_ALPHA / len(test.hypothesis.models) <= ndtr(-largest) < DEFAULT_ALPHA:
        return bool(ndtr(-largest) < DEFAULT_ALPHA)
    return bool(test.reference.compute_tail(largest) < DEFAULT_ALPHA)


def count_rejections(tests: Iterable[SimultaneousTest]) -> tuple[dict[Method, int], float]:
    """The number of tests with any rejection under each method, and the standard deviation of an estimate."""
    counts, estimates = dict.fromkeys((Method.EXACT, Method.WALD), 0), []
    for test in tests:
        for method in counts:
            counts[method] += has_rejection(replace(test, method=method))
        estimates.append(test.endpoints[0].create_marginals(test.hypothesis, Method.WALD).estimate)
    return counts, float(np.std(estimates))


def run_cell(cell: Cell, trial_count: int = TRIAL_COUNT, stage: int = 1) -> Iterator[dict[str, Any]]:
    null_shortfall, truth = _get_null_shortfall(cell), get_truth(cell)[0]
    misses, deviation = count_rejections(generate_tests(cell, null_shortfall, trial_count, stage))
    shortfall = np.interp(truth[_SHORTFALLS.index(null_shortfall)] + POWER_GAP * deviation, truth, _SHORTFALLS)
    rejections, _ = count_rejections(generate_tests(cell, shortfall, POWER_TRIAL_COUNT, -stage % 100))
    for method in misses:
        counts = {"trials": trial_count, "misses": misses[method]}
        counts |= {"power_trials": POWER_TRIAL_COUNT, "rejections": rejections[method]}
        yield cell._asdict() | {"method": str(method)} | counts


def generate_cells() -> Iterator[Cell]:
    """Each metric with every layout, kind of test and number of models; the other factors are drawn at random."""
    groupings = product((15, 50, 300), ("equal", "unequal"))
    layouts = [*product((15, 60, 500), ["none"]), *groupings]
    rng = np.random.default_rng(zlib.crc32(b"metric cells"))
    # specificity mirrors sensitivity, and loss is mae without labels.
    for name in (name for name in METRICS if name not in ("specificity", "loss")):
        metric = METRICS[name]
        levels = (0, 5) if metric.input == Input.NUMBERS else (0.7, 0.9, 0.97)
        spreads = (0.5, 1, 2) if metric.input in (Input.SCORES, Input.PROBABILITIES) else (1,)
        for (size, grouping), against in product(layouts, ("benchmark", "comparator", "margin")):
            dependences = (0,) if grouping == "none" else (0, 0.5, 1)
            for n_models in (1, rng.choice([5, 20, 50]).item()):
                factors = (rng.choice(values).item() for values in (dependences, levels, spreads, (0, 0.5, 0.99)))
                yield Cell(str(name), against, n_models, size, grouping, *factors)


def main() -> None:
    grid = stored.collect_rows(run_cell, generate_cells())
    stored.save_table("metric_guarantee", "grid", grid)
    worst = grid[grid["method"] == Method.EXACT].nlargest(RETEST_CELL_COUNT, "misses")
    cells = map(Cell._make, worst[list(Cell._fields)].to_numpy().tolist())
    retest = stored.collect_rows(partial(run_cell, trial_count=RETEST_TRIAL_COUNT, stage=2), cells)
    stored.save_table("metric_guarantee", "retest", retest[retest["method"] == Method.EXACT])
