"""The six tasks of the published study."""

import numpy as np
from scipy.special import expit

from mlesim.arrays import Floats
from mlesim.simulation.tasks.task import Task


def _compute_friedman1(x: Floats) -> Floats:
    return 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]


def _compute_friedman3(x: Floats) -> Floats:
    # A single-precision feature can be exactly 0; arctan(±∞) is then the correct limit.
    with np.errstate(divide="ignore"):
        return np.arctan((x[:, 6] * x[:, 7] - 1 / (x[:, 6] * x[:, 8])) / x[:, 5])


TASKS = (
    Task("A", lambda x: expit(2 * x[:, :5].sum(axis=1))),
    Task("B", lambda x: expit(3 * (x[:, :5] / [1, -2, 3, -4, 5]).sum(axis=1))),
    Task("C", lambda x: expit(2.5 - 0.5 * _compute_friedman1(x))),
    Task("D", lambda x: expit(-2.5 - 0.55 * _compute_friedman1(x))),
    Task("E", lambda x: expit(2.5 - 0.5 * (_compute_friedman1(x) - _compute_friedman3(x))), n_active=9),
    Task("F", lambda x: expit(-2.5 - (0.5 * _compute_friedman1(x) - 0.75 * _compute_friedman3(x))), n_active=9),
)
