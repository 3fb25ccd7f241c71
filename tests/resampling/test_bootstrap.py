from dataclasses import astuple

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from xgboost import XGBClassifier

import mlesim
from mlesim.resampling import Bootstrap, BootstrapErrors, bootstrap_errors


def test_test_rows_are_the_complement_of_the_sample(regression_data):
    splits = list(Bootstrap(7, random_state=0).split(regression_data[0]))
    assert [len(train) for train, _ in splits] == 7 * [40]
    assert [set(test) for _, test in splits] == [set(range(40)) - set(train) for train, _ in splits]


def test_integer_random_state_gives_the_same_scores_as_cv(regression_data):
    splitter = Bootstrap(7, random_state=0)
    first, second = (cross_val_score(LinearRegression(), *regression_data, cv=splitter).tolist() for _ in range(2))
    assert first == second
    assert len(set(first)) == 7


def test_groups_are_rejected(regression_data):
    with pytest.raises(mlesim.InputError, match="groups must be None"):
        next(Bootstrap().split(*regression_data, groups=range(40)))


@pytest.mark.slow
def test_one_nearest_neighbour_on_noise_matches_theory(rng):
    runs = [
        bootstrap_errors(KNeighborsClassifier(1), rng.random((200, 5)), np.arange(200) % 2, n_splits=25, random_state=i)
        for i in range(20)
    ]
    means = np.mean([(run.naive, run.point632, run.point632_plus, run.leave_one_out) for run in runs], axis=0)
    assert means[:2] == pytest.approx([0.184, 0.316], abs=0.012)
    assert means[2:] == pytest.approx([0.5, 0.5], abs=0.025)


@given(*3 * [st.floats(0, 1)])
def test_relative_overfitting_is_between_zero_and_one(training, leave_one_out, no_information):
    errors = BootstrapErrors(training, 0, leave_one_out, no_information)
    assert 0 <= errors.relative_overfitting <= 1
    assert errors.point632 <= errors.point632_plus <= max(training, leave_one_out) + 1e-12
    assert errors.relative_overfitting == 0 or training < no_information


def test_losses_match_scikit_learn_metrics(regression_data):
    X, y = regression_data
    y_pred, labels = LinearRegression().fit(X, y).predict(X), np.where(y > 0, "up", "down")
    squared = bootstrap_errors(LinearRegression(), X, y, n_splits=3, random_state=0)
    assert squared.no_information == pytest.approx(np.mean(np.subtract.outer(y, y_pred) ** 2))
    absolute = bootstrap_errors(LinearRegression(), X, y, loss="absolute", n_splits=3, random_state=0)
    assert absolute.training == pytest.approx(metrics.mean_absolute_error(y, y_pred))
    log = bootstrap_errors(LogisticRegression(), X, labels, loss="log", n_splits=3, random_state=0)
    assert log.training == pytest.approx(metrics.log_loss(labels, LogisticRegression().fit(X, labels).predict_proba(X)))


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.DataFrame, coo_array, np.ndarray.tolist])
def test_container_of_features_does_not_change_estimates(regression_data, convert):
    X, y = regression_data
    expected, actual = (bootstrap_errors(LinearRegression(), x, y, n_splits=3, random_state=0) for x in (X, convert(X)))
    assert astuple(actual) == pytest.approx(astuple(expected))


@pytest.mark.parametrize("loss", ["zero_one", "log"])
def test_rare_class_estimate_is_close_to_leave_one_out(root, loss):
    table = pd.read_csv(root / "tests/inputs/reported/rare_class.csv")
    X, y = table[["x1", "x2"]].to_numpy(), table["y"].to_numpy()
    assert any(len(set(y[train])) == 1 for train, _ in Bootstrap(60, random_state=0).split(X))
    probabilities = cross_val_predict(LogisticRegression(), X, y, cv=LeaveOneOut(), method="predict_proba")
    expected = metrics.log_loss(y, probabilities) if loss == "log" else np.mean(probabilities.argmax(axis=1) != y)
    errors = bootstrap_errors(LogisticRegression(), X, y, loss=loss, n_splits=60, random_state=0)
    assert errors.leave_one_out == pytest.approx(expected, rel=0.2)


@pytest.mark.parametrize(
    ("estimator", "class_counts", "expected"),
    [
        (make_pipeline(StandardScaler(), SVC(C=100)), [18, 2], 0),
        # xgboost requires consecutive labels, so it fails if only the middle class is absent.
        (XGBClassifier(n_estimators=5, min_child_weight=0, reg_lambda=0, n_jobs=1), [9, 2, 9], 0),
        # The only row of a class is misclassified whenever it is held out.
        (SVC(C=100), [19, 1], 1 / 20),
        (SVC(C=100), [10, 1, 9], 1 / 20),
    ],
)
def test_separable_rare_classes_give_known_error(estimator, class_counts, expected):
    y = np.repeat(range(len(class_counts)), class_counts)
    errors = bootstrap_errors(estimator, np.eye(3)[y], y, n_splits=30, random_state=0)
    assert errors.leave_one_out == pytest.approx(expected)


@pytest.mark.parametrize(
    ("estimator", "y", "loss", "message"),
    [
        (LinearRegression(), [0, 1, 2, 3], metrics.mean_squared_error, "one value for each row"),
        (LogisticRegression(), ["no"] * 4, None, "y has 1 class, no;"),
        (SVC(kernel="precomputed"), [0, 1, 0, 1], None, "precomputed"),
    ],
)
def test_invalid_arguments_raise_input_error(estimator, y, loss, message):
    with pytest.raises(mlesim.InputError, match=message):
        bootstrap_errors(estimator, np.eye(4), y, loss=loss)
