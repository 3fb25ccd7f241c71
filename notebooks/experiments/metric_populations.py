"""The miss rate of every metric's bounds on real models, whose out-of-fold predictions serve as the population."""

import zlib
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from experiments import stored
from mlesim.arrays import Floats
from mlesim.inference.hypothesis import DEFAULT_ALPHA, Hypothesis
from mlesim.inference.maxt import SimultaneousTest
from mlesim.inference.method import Method
from mlesim.metrics.aggregation import estimate_endpoint
from mlesim.metrics.catalogue import METRICS, Input

TRIAL_COUNT = 500
METRIC_NAMES = ("balanced_accuracy", "precision", "f1", "roc_auc", "brier", "log_loss", "mae", "mse", "rmse")


@cache
def predict_population(is_regression: bool) -> tuple[Any, Floats]:
    """Labels, and the predictions of 12 or 13 models."""
    features, labels = (load_diabetes if is_regression else load_breast_cancer)(return_X_y=True)
    linear, neighbours, forest = (
        (Ridge, KNeighborsRegressor, RandomForestRegressor)
        if is_regression
        else (LogisticRegression, KNeighborsClassifier, RandomForestClassifier)
    )
    models = [linear(alpha=alpha) for alpha in (0.1, 1, 10, 100)] + [neighbours(k) for k in (3, 10, 30, 60)]
    models += [forest(30, min_samples_leaf=size, random_state=0) for size in (1, 3, 10, 30)]
    models += [] if is_regression else [GaussianNB()]
    method = "predict" if is_regression else "predict_proba"
    columns = [cross_val_predict(make_pipeline(StandardScaler(), m), features, labels, method=method) for m in models]
    # Class 0 is "malignant".
    return (labels, np.transpose(columns)) if is_regression else (labels == 0, np.array(columns)[:, :, 0].T)


def run_case(case: tuple[str, str, int]) -> Iterator[dict[str, Any]]:
    name, against, row_count = case
    metric, rng = METRICS[name], np.random.default_rng(zlib.crc32(str(case).encode()))
    labels, predictions = predict_population(metric.input == Input.NUMBERS)
    predictions = predictions > 0.5 if metric.input in (Input.CLASSES, Input.BINARY_CLASSES) else predictions
    columns, [endpoint] = np.arange(predictions.shape[1]), metric.endpoints
    hypothesis = Hypothesis.from_benchmark(columns, None)
    if against == "comparator":
        hypothesis = Hypothesis.from_comparator(np.delete(columns, 1), 1, 0)
    truth = hypothesis.contrast_values(estimate_endpoint(endpoint, labels, predictions, None).unit_values.mean(axis=0))
    misses = dict.fromkeys((Method.EXACT, Method.WALD), 0)
    for rows in rng.integers(len(labels), size=(TRIAL_COUNT, row_count)):
        moments = estimate_endpoint(endpoint, labels[rows], predictions[rows], None).moments
        for method in misses:
            test = SimultaneousTest([moments], hypothesis, method, low_precision=True)
            largest = test.marginals[0].compute_statistic(truth).max()
            misses[method] += bool(largest > 0 and test.reference.compute_tail(largest) < DEFAULT_ALPHA)
    for method, count in misses.items():
        setting = {"metric": name, "against": against, "n_eval": row_count, "method": str(method)}
        yield setting | {"trials": TRIAL_COUNT, "misses": count}


def main() -> None:
    cases = product(METRIC_NAMES, ("benchmark", "comparator"), (50, 300))
    stored.save_table("metric_populations", "rows", stored.collect_rows(run_case, cases))
