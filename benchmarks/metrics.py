"""Time and memory of `evaluate` for every metric, and the AUC against scipy's bootstrap."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from multiprocessing import get_context
from typing import Any

import numpy as np
from scipy.special import expit
lazy from scipy.stats import bootstrap
lazy from sklearn.metrics import roc_auc_score

import mlesim
from benchmarks.timing import SEED, Figure, measure_seconds, record_memory
from mlesim.metrics.catalogue import METRICS, Input

SMALL_SHAPE, LARGE_SHAPE, RESAMPLE_COUNT = (1000, 20), (1_000_000, 50), 2000
# The slowest metric, the one with two endpoints, and a loss.
LARGE_METRICS = ("roc_auc", "sensitivity_specificity", "rmse")


def draw_sample(metric: str, row_count: int, model_count: int) -> tuple[Any, Any]:
    rng, kind = np.random.default_rng(SEED), METRICS[metric].input
    labels, scores = rng.integers(2, size=row_count), rng.normal(size=(row_count, model_count))
    scores += (rng.normal(size=row_count) + 3 * labels - 1.5)[:, None]
    if kind in (Input.CLASSES, Input.BINARY_CLASSES):
        return labels, scores > 0
    return None if kind in (Input.CREDITS, Input.LOSSES) else labels, expit(scores, out=scores)


def measure_small() -> Iterator[Figure]:
    durations = []
    for metric, groups, comparator in product(METRICS, (None, np.arange(SMALL_SHAPE[0]) // 5), (None, 0)):
        options = {"metric": metric, "groups": groups, "comparator": comparator}
        evaluate = partial(mlesim.evaluate, *draw_sample(metric, *SMALL_SHAPE), **options)
        durations.append(np.median([measure_seconds(evaluate) for _ in range(5)]))
    subject = f"evaluate on {SMALL_SHAPE[0]:,} rows of {SMALL_SHAPE[1]} models, slowest metric"
    yield Figure(subject, 1000 * max(durations), "ms", "under 50")


def evaluate_large(metric: str) -> tuple[float, float]:
    """The seconds of the call with its imports, and the peak GiB of the process with its input."""
    samples, sample = record_memory(), draw_sample(metric, *LARGE_SHAPE)
    return measure_seconds(lambda: mlesim.evaluate(*sample, metric=metric, comparator=0)), max(samples)


def measure_large() -> Iterator[Figure]:
    for metric in LARGE_METRICS:
        with ProcessPoolExecutor(1, get_context("spawn")) as executor:
            duration, memory = executor.submit(evaluate_large, metric).result()
        subject = f"{metric} on {LARGE_SHAPE[0]:,} rows of {LARGE_SHAPE[1]} models"
        yield Figure(subject, duration, "s", "under 10")
        yield Figure(f"{subject}, peak memory", memory, "GiB", "under 2")


def measure_bootstrap() -> Iterator[Figure]:
    for row_count, model_count in ((200, 1), (1000, 5)):
        labels, scores = draw_sample("roc_auc", row_count, model_count)
        options = {"paired": True, "vectorized": False, "n_resamples": RESAMPLE_COUNT, "method": "percentile"}
        baseline = sum(measure_seconds(bootstrap, (labels, each), roc_auc_score, **options) for each in scores.T)
        duration = np.median([measure_seconds(mlesim.evaluate, labels, scores, metric="roc_auc") for _ in range(5)])
        subject = f"AUC bounds on {row_count:,} × {model_count} scores, against scipy's bootstrap"
        yield Figure(subject, baseline / duration, "×", "100")


def measure() -> Iterator[Figure]:
    yield from measure_small()
    yield from measure_bootstrap()
    yield from measure_large()
