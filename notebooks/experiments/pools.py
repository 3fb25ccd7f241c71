"""The rules on pools of candidates that are unlike the study's, tested as `evaluate` tests by default."""

import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, ndtri
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from experiments import stored
from mlesim.arrays import Bools, Floats
from mlesim.inference.hypothesis import Hypothesis
from mlesim.inference.method import Method
from mlesim.selection.procedure import run_procedure
from mlesim.selection.rules import CONSENSUS, DEFAULT, WITHIN_1SE
from mlesim.simulation.constants import DELTA

TRIAL_COUNT = 300
VALIDATION_SIZES, TEST_SIZES = (100, 200), (100, 200, 400, 800)
_ROW_COUNT = max(VALIDATION_SIZES) + sum(TEST_SIZES)
_POPULATION_SIZE = 10_000

# True accuracies, and a correct-or-wrong matrix of _ROW_COUNT rows.
type Pool = tuple[Floats, Bools]


def draw_copula(rng: np.random.Generator, accuracy: Floats, sizes: ArrayLike, within: float, between: float) -> Pool:
    """Threshold normal scores whose correlation is ``within`` in each cluster of ``sizes``, and ``between`` across."""
    cluster = np.repeat(np.arange(np.size(sizes)), sizes)
    common, by_cluster, own = (rng.standard_normal((_ROW_COUNT, n)) for n in (1, np.size(sizes), len(cluster)))
    scores = between**0.5 * common + (within - between) ** 0.5 * by_cluster[:, cluster] + (1 - within) ** 0.5 * own
    return accuracy, scores < ndtri(accuracy)


def draw_unlike_winner(rng: np.random.Generator, low: float, high: float, within: float) -> Pool:
    return draw_copula(rng, np.append(rng.uniform(low, high, 40), 0.92), [40, 1], within, between=0.5)


def draw_clusters(rng: np.random.Generator, sizes: list[int], spread: float) -> Pool:
    accuracy = np.repeat(rng.uniform(0.8, 0.88, len(sizes)), sizes) + rng.uniform(-spread, spread, sum(sizes))
    return draw_copula(rng, accuracy, sizes, within=0.95, between=0.5)


def draw_clear_winner(rng: np.random.Generator) -> Pool:
    return draw_copula(rng, np.append(rng.uniform(0.8, 0.85, 39), 0.91), [40], within=0.6, between=0)


def draw_independent(rng: np.random.Generator) -> Pool:
    return draw_copula(rng, rng.uniform(0.78, 0.88, 40), [40], within=0, between=0)


def fit_logistic_grid_and_svm(rng: np.random.Generator) -> Pool:
    """30 logistic regressions and one kernel SVM, fitted to 300 rows of a task with a curved boundary."""
    features = rng.standard_normal((300 + _POPULATION_SIZE, 4))
    risk = expit(6 * (features[:, 0] + features[:, 1] + 0.45 * (features[:, 2] ** 2 - 1)))
    training = features[:300], rng.random(300) < risk[:300]
    models = [*(LogisticRegression(alpha=alpha) for alpha in np.geomspace(0.01, 300, 30)), SVC(C=3, gamma=0.1)]
    classes = np.column_stack([model.fit(*training).predict(features[300:]) for model in models])
    risk, rows = risk[300:, None], rng.integers(_POPULATION_SIZE, size=_ROW_COUNT)
    return np.where(classes, risk, 1 - risk).mean(axis=0), classes[rows] == (rng.random((_ROW_COUNT, 1)) < risk[rows])


POOLS: dict[str, Callable[[np.random.Generator], Pool]] = {
    "unlike winner, far ahead": partial(draw_unlike_winner, low=0.85, high=0.865, within=0.98),
    "unlike winner, close": partial(draw_unlike_winner, low=0.86, high=0.89, within=0.97),
    "unlike winner, fitted": fit_logistic_grid_and_svm,
    "one cluster": partial(draw_clusters, sizes=[40], spread=0.025),
    "several clusters": partial(draw_clusters, sizes=[30, 10, 5, 2], spread=0.01),
    "clear winner": draw_clear_winner,
    "no structure": draw_independent,
}


def run_trial(case: tuple[str, int], seed: int = 1) -> Iterator[dict[str, Any]]:
    name, trial = case
    rng = np.random.default_rng([seed, zlib.crc32(name.encode()), trial])
    accuracy, correct = POOLS[name](rng)
    hypothesis = Hypothesis.from_benchmark(rng.permutation(len(accuracy)), accuracy.max() - DELTA)
    *tests, remainder = np.split(correct, np.cumsum(TEST_SIZES))
    validation = remainder[: VALIDATION_SIZES[trial % len(VALIDATION_SIZES)], hypothesis.models]
    for test, rule in product(tests, (DEFAULT, WITHIN_1SE, CONSENSUS)):
        outcome = run_procedure(rule, validation, test, hypothesis, Method.EXACT)
        final_accuracy = accuracy[outcome.final_column]
        setting = {"pool": name, "instance": trial, "n_eval": len(test), "rule": rule.name}
        yield setting | {
            "regret": round(100 * (accuracy.max() - final_accuracy), 2),
            "true_positive": 100 * int(outcome.test.rejected.any() and final_accuracy > hypothesis.null),
        }


def main() -> None:
    stored.save_table("pools", "rows", stored.collect_rows(run_trial, product(POOLS, range(TRIAL_COUNT))))
