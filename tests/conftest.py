import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from scipy.special import expit

import mlesim

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")
os.environ["MPLBACKEND"] = "agg"


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parent.parent


@pytest.fixture
def rng():
    return np.random.default_rng(20)


@pytest.fixture(scope="session")
def small_design():
    """Two cells, and the four real families with five configurations each."""
    return mlesim.Design(
        tasks=mlesim.TASKS[2:3], n_learn=[120], n_eval=[100, 400], n_configurations=5, n_population=2000
    )


@pytest.fixture(scope="session")
def small_results(tmp_path_factory, small_design):
    directory = tmp_path_factory.mktemp("small")
    return mlesim.simulate(6, directory, design=small_design, workers=1, keep_instances=True, progress=False)


@pytest.fixture(scope="session")
def stored_bytes():
    def read_files(directory):
        files = (path for path in directory.rglob("*") if path.is_file() and path.suffix not in {"", ".npz"})
        return {path.relative_to(directory): path.read_bytes() for path in files}

    return read_files


class Sample(NamedTuple):
    labels: Any
    predictions: pd.DataFrame
    groups: np.ndarray

    def select_rows(self, rows):
        labels = None if self.labels is None else self.labels[rows]
        return Sample(labels, self.predictions.iloc[rows].reset_index(drop=True), self.groups[rows])


@pytest.fixture
def draw_sample(rng):
    """Models a (the worst) to d (the best), on rows with a group effect."""

    def draw(metric, row_count=300):
        groups = rng.integers(row_count // 5, size=row_count)
        labels = (np.arange(row_count) % 3 == 0).astype(int)
        noise = (rng.normal(size=(row_count, 4)) + 0.5 * rng.normal(size=(row_count, 1))[groups]) * [1.6, 1, 0.9, 0.6]
        scores = 2 * labels[:, None] - 1 + noise
        if metric in ("mae", "mse", "rmse"):
            labels = rng.normal(50, 10, row_count)
            predictions = labels[:, None] + noise
        elif metric in ("score", "loss"):
            labels, predictions = None, np.exp(-abs(noise)) if metric == "score" else abs(noise)
        else:
            predictions = expit(2 * scores) if metric in ("roc_auc", "brier", "log_loss") else (scores > 0).astype(int)
        return Sample(labels, pd.DataFrame(predictions, columns=list("abcd")), groups)

    return draw
