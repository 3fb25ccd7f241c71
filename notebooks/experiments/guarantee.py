"""How often any simultaneous bound misses its true value.

A lower bound that misses is a type 1 error of the test whose null values are the true ones, which is the hardest case.
"""

import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats import binom

from experiments import stored
from mlesim.arrays import Bools, Floats, Ints
from mlesim.inference.counts import JointCounts
from mlesim.inference.exact import compute_tango_statistic
from mlesim.inference.hypothesis import DEFAULT_ALPHA, Hypothesis
from mlesim.inference.marginals import create_marginals
from mlesim.inference.maxt import SimultaneousTest
from mlesim.inference.method import Method

ALPHAS = (0.005, 0.025, 0.05)
TRIAL_COUNT, POWER_TRIAL_COUNT, RETEST_BATCH_COUNT, RETEST_CELL_COUNT = 2000, 50, 10, 20
POWER_GAP = 0.05
WEIGHTED = "exact, weighted"
# The models' true accuracy minus the comparator's.
DIFFERENCES = {"benchmark": None, "equal comparator": 0.0, "better comparator": -0.05, "worse comparator": 0.02}
_CORRELATIONS = {"weak": 0.2, "strong": 0.8, "clustered": 0.9}
_WEIGHTED_SIZES = (5, 20)
_ENUMERATED_SIZES = (10, 25, 50, 100, 200, 500, 2000)
_CLUSTER_COUNT, _POPULATION_SIZE = 5, 20_000
_EARLY_STOPPING_TRIALS, _EARLY_STOPPING_RATIO = 10, 1.3

type Rows = Iterator[dict[str, Any]]


class Cell(NamedTuple):
    against: str
    errors: str
    n_models: int
    n_eval: int
    accuracy: float


def generate_cells() -> Iterator[Cell]:
    for against, difference in DIFFERENCES.items():
        patterns = ["weak", "strong", "clustered", "negative", "hard rows"]
        patterns += [] if difference is None else ["disjoint", "nested"] if difference else ["disjoint"]
        for errors, *sizes in product(patterns, (1, 5, 20, 50), (50, 100, 200, 500, 2000), (0.7, 0.9, 0.95, 0.98)):
            # One model against a benchmark has no pattern of errors.
            if sizes[0] > 1 or difference is not None or errors == "weak":
                yield Cell(against, errors, *sizes)


def draw_population(cell: Cell, rng: np.random.Generator) -> Bools:
    """A correct-or-wrong matrix. Column 0 has ``cell.accuracy``, and is the comparator where there is one."""
    difference, error_rate = DIFFERENCES[cell.against], 1 - cell.accuracy
    column_count = cell.n_models + (difference is not None)

    def draw_events(probability: Any, width: int = column_count) -> Bools:
        return rng.random((_POPULATION_SIZE, width), dtype=np.float32) < probability

    match cell.errors:
        case "negative":
            # Every row has as nearly as possible the same number of wrong models.
            wrong_counts = np.floor(column_count * error_rate + rng.random((_POPULATION_SIZE, 1)))
            wrong = rng.permuted(np.arange(column_count) < wrong_counts, axis=1)
        case "hard rows":
            wrong = draw_events(2 * error_rate, 1) & draw_events(0.5)
        case "disjoint":
            comparator = draw_events(error_rate, 1)
            models = ~comparator & draw_events((error_rate - (difference or 0)) / (1 - error_rate), cell.n_models)
            return ~np.hstack([comparator, models])
        case "nested":
            wrong = np.repeat(draw_events(error_rate, 1), column_count, axis=1)
        case _:
            # Errors are independent given a row's difficulty, whose variance sets their correlation.
            cluster_count = min(_CLUSTER_COUNT, column_count) if cell.errors == "clustered" else 1
            precision = 1 / _CORRELATIONS[cell.errors] - 1
            difficulty = rng.beta(precision * error_rate, precision * cell.accuracy, (_POPULATION_SIZE, cluster_count))
            wrong = draw_events(difficulty[:, np.arange(column_count) % cluster_count])
    if difference and difference < 0:
        wrong[:, 1:] |= draw_events(-difference / cell.accuracy, cell.n_models)
    elif difference:
        wrong[:, 1:] &= ~draw_events(difference / error_rate, cell.n_models)
    return ~wrong


class Trials:
    """Test sets drawn with replacement from one population, whose true values are therefore exact."""

    def __init__(self, cell: Cell, stage: int, trial_count: int = TRIAL_COUNT) -> None:
        rng = np.random.default_rng([stage, zlib.crc32(str(tuple(cell)).encode())])
        self.cell, self.population = cell, draw_population(cell, rng)
        self.rows = rng.integers(_POPULATION_SIZE, size=(trial_count, cell.n_eval))
        accuracy, models = self.population.mean(axis=0), np.arange(self.population.shape[1])[-cell.n_models :]
        if DIFFERENCES[cell.against] is None:
            self.hypothesis, self.truth = Hypothesis.from_benchmark(models, None), accuracy
            self.wins, self.losses = self._count_rows(self.population), None
        else:
            self.hypothesis, self.truth = Hypothesis.from_comparator(models, 0, 0), accuracy[1:] - accuracy[0]
            candidates, comparator = self.population[:, 1:], self.population[:, :1]
            self.wins, self.losses = map(self._count_rows, (candidates & ~comparator, comparator & ~candidates))

    def _count_rows(self, events: Bools) -> Ints:
        return events.take(self.rows.T, axis=0).view(np.uint8).sum(axis=0, dtype=np.uint16).astype(int)

    def create_test(self, trial: int, method: str) -> SimultaneousTest:
        counts = JointCounts.from_correct(self.population.take(self.rows[trial], axis=0))
        test = SimultaneousTest([counts], self.hypothesis, Method(method.partition(",")[0]), low_precision=True)
        return replace(test, weights=np.arange(1.0, self.cell.n_models + 1) ** -2) if method == WEIGHTED else test

    def compute_p_values(
        self, method: str, bound: str, alphas: tuple[float, ...], gap: float = 0, trial_count: int | None = None
    ) -> Floats:
        """Each trial's smallest adjusted p-value, for null values ``gap`` below the truth.

        The reference distribution is the main cost, so a p-value is exact only where its side of an α is in doubt.
        """
        first, n = self.create_test(0, method), self.cell.n_eval
        wins, losses = (None if counts is None else counts[:trial_count] for counts in (self.wins, self.losses))
        null = self.truth - gap
        if bound == "upper":
            wins, losses, null = (n - wins, None, 1 - null) if losses is None else (losses, wins, -null)
        marginals = create_marginals(first.method, wins, losses, n)
        largest = (marginals.compute_statistic(null) / first.scales).max(axis=1)
        if first.method == Method.BONFERRONI or self.cell.n_models == 1:
            return first.reference.compute_tail(largest)
        univariate, p_values = ndtr(-largest), ndtr(-np.outer(largest, first.scales)).sum(axis=1)
        in_doubt = np.flatnonzero(np.searchsorted(alphas, univariate) < np.searchsorted(alphas, p_values))
        large_count = 0
        for trial in in_doubt[np.argsort(-largest[in_doubt])]:
            p_values[trial] = self.create_test(trial, method).reference.compute_tail(largest[trial])
            large_count = large_count + 1 if p_values[trial] > _EARLY_STOPPING_RATIO * max(alphas) else 0
            if large_count == _EARLY_STOPPING_TRIALS:
                break
        return p_values


def run_cell(cell: Cell) -> Rows:
    trials = Trials(cell, stage=1)
    settings = [(str(method), "lower", (DEFAULT_ALPHA,)) for method in (Method.WALD, Method.BONFERRONI)]
    default_methods = [str(Method.EXACT), WEIGHTED] if cell.n_models in _WEIGHTED_SIZES else [str(Method.EXACT)]
    settings += product(default_methods, ("lower", "upper"), [ALPHAS])
    for method, bound, alphas in settings:
        p_values = trials.compute_p_values(method, bound, alphas)
        for alpha in alphas:
            row = cell._asdict() | {"method": method, "bound": bound, "alpha": alpha}
            row |= {"trials": TRIAL_COUNT, "misses": np.sum(p_values < alpha)}
            if (bound, alpha) == ("lower", DEFAULT_ALPHA) and method != WEIGHTED:
                shifted = trials.compute_p_values(method, bound, (alpha,), POWER_GAP, POWER_TRIAL_COUNT)
                row |= {"power_trials": POWER_TRIAL_COUNT, "rejections": np.sum(shifted < alpha)}
            yield row


def retest_cell(row: dict[str, Any]) -> Rows:
    """Repeat one row of the grid on new trials, since the largest of many rates is biased upward."""
    cell, alpha = Cell(*(row[name] for name in Cell._fields)), row["alpha"]
    batches = (Trials(cell, stage) for stage in range(2, 2 + RETEST_BATCH_COUNT))
    misses = sum(np.sum(batch.compute_p_values(row["method"], row["bound"], (alpha,)) < alpha) for batch in batches)
    yield row | {"trials": RETEST_BATCH_COUNT * TRIAL_COUNT, "misses": misses}


def compute_miss_rate(n: int, difference: float, loss_rates: Floats, alpha: float) -> Floats:
    """The exact probability that one model's lower bound against a comparator exceeds ``difference``."""
    losses, low, high = np.arange(n + 1), np.full(n + 1, -1), n - np.arange(n + 1) + 1
    # The statistic increases with the wins: bisect for the largest count that does not reject.
    while (is_open := high - low > 1).any():
        middle = np.maximum((low + high) // 2, 0)
        rejected = compute_tango_statistic(middle, losses, n, difference) > -ndtri(alpha)
        low, high = np.where(is_open & ~rejected, middle, low), np.where(is_open & rejected, middle, high)
    loss_rate = loss_rates[:, None]
    given_losses = binom.sf(low, n - losses, np.clip((loss_rate + difference) / (1 - loss_rate), 0, 1))
    return (binom.pmf(losses, n, loss_rate) * given_losses).sum(axis=1)


def enumerate_one_model(n: int) -> Rows:
    """The largest miss rate over the parameter space. By symmetry it holds for the upper bound too."""
    magnitudes = np.union1d(np.geomspace(0.1 / n, 0.2, 60), np.linspace(0.2, 0.99, 30))
    for alpha in ALPHAS:
        candidates = []
        for difference in (*-magnitudes, 0, *magnitudes):
            smaller_rates = (1 - abs(difference)) / 2 * np.append(0, np.geomspace(0.1 / n, 1, 24))
            loss_rates = smaller_rates + max(-difference, 0)
            rates = compute_miss_rate(n, difference, loss_rates, alpha)
            candidates.append((rates.max(), difference, loss_rates[rates.argmax()]))
        rate, difference, loss_rate = max(candidates)
        yield {"n_eval": n, "alpha": alpha, "rate": rate, "win_rate": loss_rate + difference, "loss_rate": loss_rate}


def main() -> None:
    stored.save_table("guarantee", "one_model", stored.collect_rows(enumerate_one_model, _ENUMERATED_SIZES))
    grid = stored.collect_rows(run_cell, generate_cells())
    stored.save_table("guarantee", "grid", grid)
    default = grid[grid["method"].isin([Method.EXACT, WEIGHTED])].drop(columns=["power_trials", "rejections"])
    worst = default.sort_values("misses", kind="stable").groupby("alpha").tail(RETEST_CELL_COUNT)
    stored.save_table("guarantee", "retest", stored.collect_rows(retest_cell, worst.to_dict("records")))
