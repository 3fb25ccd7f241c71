"""The power that `plan` delivers: plan on validation rows, then test where the true accuracies are known."""

import zlib
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np

import mlesim
from experiments import pools, stored
from experiments.instances import map_instances
from mlesim.arrays import Bools, Floats
from mlesim.inference.counts import JointCounts
from mlesim.inference.hypothesis import Hypothesis
from mlesim.inference.maxt import SimultaneousTest
from mlesim.inference.method import Method
from mlesim.selection.procedure import apply_shortlist
from mlesim.selection.rules import CONSENSUS

POWER, DELTAS = 0.8, (3, 5, 10)
_TEST_SET_COUNT, _POOL_TRIAL_COUNT = 4, 20

type Rows = Iterator[dict[str, Any]]


def draw_test_set(sample: Bools, accuracy: Floats, n_test: int, rng: np.random.Generator) -> Bools:
    """Resample the rows of ``sample``, and flip just enough results that each column's expectation is ``accuracy``."""
    observed = sample.mean(axis=0)
    excess = observed - accuracy
    rows, uniform = sample[rng.integers(len(sample), size=n_test)], rng.random((n_test, 1))
    # One uniform number a row makes similar models flip together.
    flip_rate = abs(excess) / np.where(excess > 0, observed, 1 - observed)
    return rows ^ ((uniform < flip_rate) & (rows == (excess > 0)))


def measure_power(validation: Bools, sample: Bools, accuracy: Floats, rng: np.random.Generator) -> Rows:
    for delta in DELTAS:
        benchmark, power = accuracy.max() - delta / 100, np.nan
        if n_test := mlesim.plan(None, validation, benchmark=benchmark, power=POWER).n_test:
            candidates = Hypothesis.from_benchmark(np.arange(len(accuracy)), benchmark)
            shortlisted, hypothesis = apply_shortlist(CONSENSUS, validation, candidates, n_test)
            columns, hypothesis = hypothesis.models, hypothesis.reindex_columns()
            weights = CONSENSUS.compute_weights(shortlisted)
            create_test = partial(
                SimultaneousTest, hypothesis=hypothesis, method=Method.EXACT, weights=weights, low_precision=True
            )
            tests = (draw_test_set(sample[:, columns], accuracy[columns], n_test, rng) for _ in range(_TEST_SET_COUNT))
            # The final model passes if any model does.
            power = 100 * np.mean([create_test([JointCounts.from_correct(test)]).rejected.any() for test in tests])
        yield {"delta": delta, "n_test": n_test, "power": power}


def run_instance(instance: mlesim.Instance) -> Rows:
    order, rng = instance.tie_order, np.random.default_rng([zlib.crc32(b"promise"), instance.index])
    sample = np.vstack([test.correct for size, test in instance.tests.items() if size <= 800])
    return measure_power(instance.validation.correct[:, order], sample[:, order], instance.learn.accuracy[order], rng)


def run_pool(case: tuple[str, int]) -> Rows:
    name, trial = case
    rng = np.random.default_rng([zlib.crc32(f"promise {name}".encode()), trial])
    accuracy, correct = pools.POOLS[name](rng)
    validation, sample = np.split(correct, [pools.VALIDATION_SIZES[trial % len(pools.VALIDATION_SIZES)]])
    for row in measure_power(validation, sample, accuracy, rng):
        yield {"task": name, "instance": trial} | row


def main() -> None:
    stored.save_table("promise", "plans", map_instances(run_instance))
    stored.save_table("promise", "pools", stored.collect_rows(run_pool, product(pools.POOLS, range(_POOL_TRIAL_COUNT))))
