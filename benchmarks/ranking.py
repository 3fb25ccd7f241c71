"""`rank_models` against arch's bootstrap and at scale, and `ShortlistCV` against the search that it replaces."""

import sys
from collections.abc import Iterator

import numpy as np
lazy from arch.bootstrap import MCS
lazy from sklearn.base import clone
lazy from sklearn.datasets import make_classification
lazy from sklearn.model_selection import GridSearchCV
lazy from sklearn.svm import SVC

import mlesim
from benchmarks.reading import run_python
from benchmarks.timing import SEED, Figure, measure_seconds
from mlesim.arrays import Bools

LARGE_ROW_COUNT = 15_000


def draw_results(row_count: int, model_count: int) -> Bools:
    rng = np.random.default_rng(SEED)
    return rng.normal(size=(row_count, 1)) + rng.normal(size=(row_count, model_count)) < rng.normal(0, 0.5, model_count)


def measure_bootstrap() -> Iterator[Figure]:
    for shape, target in (((800, 30), "3"), ((12_000, 25), "10")):
        correct = draw_results(*shape)
        runs = [
            (
                measure_seconds(MCS(1.0 - correct, 0.05, 1000).compute),
                measure_seconds(mlesim.rank_models, None, correct),
            )
            for _ in range(5)
        ]
        subject = f"rank_models on {shape[0]:,} rows of {shape[1]} models, against arch's MCS"
        yield Figure(subject, np.divide(*np.median(runs, axis=0)), "×", target)


def measure_large() -> Iterator[Figure]:
    for model_count, limit in ((300, 10), (1000, 120)):
        duration, memory = run_python("-m", "benchmarks.ranking", model_count)
        subject = f"rank_models with all pairs, on {LARGE_ROW_COUNT:,} rows of {model_count:,} models"
        yield Figure(subject, duration, "s", f"under {limit}")
    yield Figure(f"{subject}, peak memory", memory, "GiB", "under 2")


def measure_search() -> Iterator[Figure]:
    def compare_durations(search: GridSearchCV, *data: np.ndarray) -> float:
        shortlist = mlesim.ShortlistCV(search, n_test=250, progress=False)
        duration, baseline = measure_seconds(shortlist.fit, *data), measure_seconds(clone(search).fit, *data)
        return duration / (baseline + sum(measure_seconds(clone(e).fit, *data) for e in shortlist.estimators_.values()))

    search = GridSearchCV(SVC(), {"C": [0.1, 1, 10, 100], "gamma": [0.001, 0.01, 0.1]}, refit=False)
    for row_count in (200, 1000):
        data = make_classification(row_count, random_state=SEED)
        ratio = np.median([compare_durations(search, *data) for _ in range(3)])
        yield Figure(f"ShortlistCV on {row_count:,} rows, relative to the search and refits", ratio, "×", "at most 1.1")


def measure() -> Iterator[Figure]:
    yield from measure_bootstrap()
    yield from measure_large()
    yield from measure_search()


if __name__ == "__main__":
    # One large case, in a process of its own so that its peak memory can be measured.
    print(mlesim.rank_models(None, draw_results(LARGE_ROW_COUNT, int(sys.argv[1]))).pairs)
