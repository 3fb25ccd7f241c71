"""Logistic regression with an elastic-net penalty, parameterised as in glmnet."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from mlesim.arrays import Bools, Floats
from mlesim.simulation.learners.family import Configuration, Family
from mlesim.simulation.learners.prediction import Hyperplane, predict_hyperplanes


def sample_configuration(rng: np.random.Generator, prevalence: float) -> Configuration:
    return {"mixing": rng.uniform(0, 1), "penalty": 2 ** rng.uniform(-10, 3)}


def build_estimator(configuration: Configuration, n_rows: int) -> LogisticRegression:
    return LogisticRegression(alpha=n_rows * configuration["penalty"], l1_ratio=configuration["mixing"])


def fit_models(
    features: Floats, labels: Bools, configurations: Sequence[Configuration], seeds: Sequence[int]
) -> list[Hyperplane]:
    """Minimise mean log loss + λ (α ‖w‖₁ + (1 − α) ‖w‖² / 2) on standardised features."""
    mean, scale = features.mean(axis=0, dtype=np.float64), features.std(axis=0, dtype=np.float64)
    standardised = (features - mean) / scale
    max_gradient = np.abs(standardised.T @ (labels - labels.mean())).max() / len(labels)

    def fit_model(configuration: Configuration) -> Hyperplane:
        if max_gradient <= configuration["mixing"] * configuration["penalty"]:
            return Hyperplane(np.zeros_like(mean), logit(labels.mean()))
        model = build_estimator(configuration, len(labels)).fit(standardised, labels)
        weights = model.coef_[0] / scale
        return Hyperplane(weights, model.intercept_[0] - weights @ mean)

    return [fit_model(configuration) for configuration in configurations]


ELASTIC_NET = Family("EN", sample_configuration, fit_models, predict_hyperplanes)
