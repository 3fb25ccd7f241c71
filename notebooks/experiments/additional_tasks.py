"""The rules on two tasks that share no structure with the six of the study."""

import shutil

import numpy as np
from scipy.special import expit

import mlesim
from experiments import stored
from mlesim.arrays import Floats

INSTANCE_COUNT = 48


def compute_weak_signals_risk(x: Floats) -> Floats:
    """All 50 features count a little, and labels are noisy."""
    return expit(0.25 * x.sum(axis=1))


def compute_decision_list_risk(x: Floats) -> Floats:
    """Sharp rules on four features, with one label in ten flipped."""
    is_positive = np.where(x[:, 0] > 0.3, x[:, 1] > -0.5, (x[:, 2] > 0) & (x[:, 3] < 0.8))
    return np.where(is_positive, 0.9, 0.1)


def main() -> None:
    tasks = [
        mlesim.Task("weak signals", compute_weak_signals_risk),
        mlesim.Task("decision list", compute_decision_list_risk),
    ]
    directory = stored.get_directory("unlike")
    shutil.rmtree(directory, ignore_errors=True)
    design = mlesim.Design(tasks=tasks, features=["I"], n_learn=[400])
    mlesim.simulate(INSTANCE_COUNT, directory, design=design, studies=["rules"])
