"""The four families without optimisation: one `fit` and one `predict` a model, with the libraries' defaults."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import xgboost
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from mlesim.arrays import Bools, Floats
from mlesim.simulation.learners import boosting, cart, elastic_net
from mlesim.simulation.learners.family import Configuration


def fit_elastic_net(features: Floats, labels: Bools, configuration: Configuration, seed: int) -> Any:
    model = make_pipeline(StandardScaler(), elastic_net.build_estimator(configuration, len(labels)))
    return model.fit(features.astype(np.float64), labels)


def fit_cart(features: Floats, labels: Bools, configuration: Configuration, seed: int) -> Any:
    weights = {False: configuration["false_positive_cost"], True: 1.0}
    return DecisionTreeClassifier(**cart.GROWTH_LIMITS, class_weight=weights, random_state=seed).fit(features, labels)


def fit_svm(features: Floats, labels: Bools, configuration: Configuration, seed: int) -> Any:
    weights = {False: 1.0, True: configuration["positive_weight"]}
    model = LinearSVC(C=configuration["cost"], loss=configuration["loss"], class_weight=weights, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(features, labels)


def fit_boosting(features: Floats, labels: Bools, configuration: Configuration, seed: int) -> Any:
    model = xgboost.XGBClassifier(
        n_estimators=configuration["rounds"], **boosting.build_parameters(configuration, seed)
    )
    return model.fit(features, labels)


FITTERS: dict[str, Callable[[Floats, Bools, Configuration, int], Any]] = {
    "EN": fit_elastic_net,
    "CART": fit_cart,
    "SVM": fit_svm,
    "XGB": fit_boosting,
}
