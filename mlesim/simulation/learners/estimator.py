"""Any scikit-learn classifier as a learner family."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import sklearn
from sklearn.base import BaseEstimator, clone

from mlesim.arrays import Bools, Floats
from mlesim.simulation.learners.family import Configuration, Family, Sampler


def estimator_family(name: str, estimator: BaseEstimator, sample: Sampler) -> Family:
    """Make a learner family from a scikit-learn classifier or pipeline.

    Args:
        name: The family's name in the results.
        estimator: Cloned for each fit. Every ``random_state`` in it is set from the study's seed.
        sample: ``sample(rng, prevalence)`` returns a dict for ``estimator.set_params``. ``rng`` is a numpy
            generator, and ``prevalence`` the proportion of positives in the training rows.
    """
    return Family(name, sample, partial(fit_estimators, clone(estimator)), predict_estimators)


def fit_estimators(
    estimator: BaseEstimator,
    features: Floats,
    labels: Bools,
    configurations: Sequence[Configuration],
    seeds: Sequence[int],
) -> list[BaseEstimator]:
    models = []
    for configuration, seed in zip(configurations, seeds, strict=True):
        model = clone(clone(estimator).set_params(**configuration))
        seed_names = [name for name in model.get_params() if name.rpartition("__")[2] == "random_state"]
        # The built-in families skip parameter validation; a user's configurations need it.
        with sklearn.config_context(skip_parameter_validation=False):
            models.append(model.set_params(**dict.fromkeys(seed_names, seed)).fit(features, labels.astype(int)))
    return models


def predict_estimators(models: Sequence[BaseEstimator], features: Floats) -> Bools:
    return np.array([model.predict(features) for model in models]) == 1
