"""Expand a search to named estimators, and fit them."""

from collections import Counter
from collections.abc import Hashable, Mapping
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, ParameterGrid, ParameterSampler, RandomizedSearchCV, cross_validate

from mlesim.arrays import Ints
from mlesim.checks import MAX_MODELS, validate_integer
from mlesim.errors import InputError
from mlesim.metrics.catalogue import Input


def expand_candidates(candidates: Any) -> dict[Hashable, Any]:
    if isinstance(candidates, Mapping):
        validate_integer("The number of candidates", len(candidates), 1, MAX_MODELS)
        for name, estimator in candidates.items():
            if isinstance(estimator, type) or not hasattr(estimator, "fit"):
                raise InputError(f"candidates[{name!r}] must be an estimator instance; got {estimator!r}.")
        return dict(candidates)
    if not isinstance(candidates, GridSearchCV | RandomizedSearchCV):
        kind = type(candidates).__name__
        raise InputError(
            f"candidates must be a dict of estimators, a GridSearchCV or a RandomizedSearchCV; got {kind}."
        )
    if hasattr(candidates, "cv_results_"):
        settings = candidates.cv_results_["params"]
    elif isinstance(candidates, GridSearchCV):
        settings = ParameterGrid(candidates.param_grid)
    else:
        settings = ParameterSampler(
            candidates.param_distributions, candidates.n_iter, random_state=candidates.random_state
        )
    validate_integer("The number of candidates", len(settings), 1, MAX_MODELS)
    estimators: dict[Hashable, Any] = {}
    counts: Counter[str] = Counter()
    for each in settings:
        name = " ".join(starmap(_format_setting, each.items())) or "default"
        counts[name] += 1
        estimators[name + f" ({counts[name]})" * (counts[name] > 1)] = clone(candidates.estimator).set_params(
            **clone(each, safe=False)
        )
    return estimators


def _format_setting(key: str, value: object) -> str:
    if hasattr(value, "fit"):
        return type(value).__name__
    text = f"{value:.3g}" if isinstance(value, float) else getattr(value, "__name__", value)
    return f"{key.rpartition('__')[2]}={text}"


class Predictor(NamedTuple):
    """Gets the kind of prediction that a metric takes from a fitted estimator."""

    input: Input
    positive_label: Any

    def predict(self, estimator: Any, X: Any) -> np.ndarray:
        if self.input not in (Input.SCORES, Input.PROBABILITIES):
            values = np.asarray(estimator.predict(X))
        else:
            column = list(estimator.classes_).index(self.positive_label)
            has_probabilities = self.input == Input.PROBABILITIES or hasattr(estimator, "predict_proba")
            scores = np.asarray(estimator.predict_proba(X) if has_probabilities else estimator.decision_function(X))
            # With two classes, decision_function scores the second.
            values = scores[:, column] if scores.ndim == 2 else scores * (1 if column else -1)
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            raise InputError("The estimator's predictions are not all finite.")
        return values.reshape(len(values))

    def predict_fold(self, estimator: Any, X: Any, y: Any, fold: tuple[Ints, Ints]) -> np.ndarray | str:
        """The held-out predictions, or the reason for a failure. cross_validate indexes every kind of ``X``."""
        outputs = []

        def store_predictions(fitted: Any, X_held_out: Any, y_held_out: Any) -> int:
            outputs.append(self.predict(fitted, X_held_out))
            return 0

        try:
            cross_validate(estimator, X, y, cv=[fold], scoring=store_predictions, error_score="raise")
        except Exception as error:  # An estimator may raise any type.
            return _describe_error(error)
        return outputs[0]


def fit_candidate(estimator: Any, X: Any, y: Any) -> Any:
    """The fitted clone, or the reason for a failure."""
    try:
        return clone(estimator).fit(X, y)
    except Exception as error:
        return _describe_error(error)


def _describe_error(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"
