"""Repeat an experiment on independent data sets, and the synthetic data that the Background chapters share."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import sklearn

from experiments import stored
from mlesim.arrays import Floats, Ints

type Rows = Iterator[dict[str, Any]]
type Trial = Callable[[np.random.Generator], Iterable[dict[str, Any]]]

# The size of the independent sample on which a model's true error is measured.
N_NEW_ROWS = 4000


def make_rng(seed_key: str, index: int) -> np.random.Generator:
    """Return the generator of data set ``index``. Changing ``seed_key`` changes an experiment's results."""
    return np.random.default_rng([zlib.crc32(seed_key.encode()), index])


def run_trial(trial: Trial, seed_key: str, index: int) -> list[dict[str, Any]]:
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        return [{"instance": index} | row for row in trial(make_rng(seed_key, index))]


def run_trials(trial: Trial, n_data_sets: int, *, seed_key: str) -> pd.DataFrame:
    return pd.DataFrame([row for index in range(n_data_sets) for row in run_trial(trial, seed_key, index)])


def store_trials(experiment: str, table: str, trial: Trial, n_data_sets: int) -> None:
    """Run the trials on all cores and save their rows. ``table`` is both the file's name and the seed key."""
    stored.save_table(experiment, table, stored.collect_rows(partial(run_trial, trial, table), range(n_data_sets)))


def draw_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31))


def draw_two_classes(
    rng: np.random.Generator, n_rows: int, prevalence: float = 0.5, shift: float = 0.7
) -> tuple[Floats, Ints]:
    """Draw ten standard normal features, and add ``shift`` to the first four in the positive class."""
    y = rng.permutation(np.arange(n_rows) < round(prevalence * n_rows)).astype(int)
    return rng.standard_normal((n_rows, 10)) + shift * y[:, None] * (np.arange(10) < 4), y


def compute_error_percent(model: Any, X: Floats, y: Ints) -> float:
    return 100 * np.mean(model.predict(X) != y)


def convert_to_error_percent(accuracies: Floats | float) -> float:
    return float(100 * (1 - np.mean(accuracies)))
