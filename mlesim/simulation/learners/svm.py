"""Linear support vector machines with a class weight, fitted by LIBLINEAR."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from mlesim.arrays import Bools, Floats
from mlesim.simulation.learners.family import Configuration, Family
from mlesim.simulation.learners.prediction import Hyperplane, predict_hyperplanes

# LIBLINEAR's own defaults, which the original study used.
_TOLERANCES = {"hinge": 0.1, "squared_hinge": 0.01}


def sample_configuration(rng: np.random.Generator, prevalence: float) -> Configuration:
    return {
        "cost": 2 ** rng.uniform(-10, 10),
        "loss": "hinge" if rng.random() < 0.5 else "squared_hinge",
        "positive_weight": 2 ** rng.uniform(-1 / (1 - prevalence), 1 / prevalence),
    }


def build_estimator(configuration: Configuration, seed: int) -> LinearSVC:
    loss = configuration["loss"]
    return LinearSVC(
        C=configuration["cost"],
        loss=loss,
        dual=loss == "hinge",
        tol=_TOLERANCES[loss],
        class_weight={0: 1.0, 1: configuration["positive_weight"]},
        random_state=seed,
    )


def fit_models(
    features: Floats, labels: Bools, configurations: Sequence[Configuration], seeds: Sequence[int]
) -> list[Hyperplane]:
    rows, classes = np.ascontiguousarray(features, dtype=np.float64), labels.astype(int)
    # With a high cost the hinge solver stops at its iteration limit; such a fit is still a candidate.
    # A lower limit is faster and as accurate, but increases the variance of the fits, which shortens the shortlists.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        models = [
            build_estimator(*arguments).fit(rows, classes) for arguments in zip(configurations, seeds, strict=True)
        ]
    return [Hyperplane(model.coef_[0], model.intercept_[0]) for model in models]


SVM = Family("SVM", sample_configuration, fit_models, predict_hyperplanes)
