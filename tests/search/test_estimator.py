import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse, stats
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification, make_regression
from sklearn.exceptions import FitFailedWarning, NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    RandomizedSearchCV,
    RepeatedKFold,
    ShuffleSplit,
    cross_val_predict,
)
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import mlesim

X_ALL, Y_ALL = make_classification(300, 6, class_sep=1.5, random_state=0)
X, Y, X_TEST, Y_TEST = X_ALL[:200], Y_ALL[:200], X_ALL[200:], Y_ALL[200:]
CANDIDATES = {"bayes": GaussianNB(), "ridge": RidgeClassifier(), "one": KNeighborsClassifier(1)}


def create_search(candidates=CANDIDATES, **options):
    return mlesim.ShortlistCV(candidates, **{"n_test": 100, "progress": False} | options)


class LimitedClassifier(GaussianNB):
    """Fails to fit more than ``max_rows`` rows."""

    def __init__(self, max_rows=0):
        super().__init__()
        self.max_rows = max_rows

    def fit(self, X, y):
        if len(y) > self.max_rows:
            raise ValueError("too many rows")
        return super().fit(X, y)


@pytest.mark.parametrize("n_jobs", [None, pytest.param(2, marks=pytest.mark.slow)])
def test_result_equals_the_steps_by_hand(n_jobs):
    validation = pd.DataFrame({name: cross_val_predict(model, X, Y) for name, model in CANDIDATES.items()})
    names = mlesim.shortlist(Y, validation, n_test=100)
    test = {name: clone(CANDIDATES[name]).fit(X, Y).predict(X_TEST) for name in names}
    expected = mlesim.evaluate(Y_TEST, test, benchmark=0.7, validation=(Y, validation))
    search = pickle.loads(pickle.dumps(clone(create_search(n_jobs=n_jobs)).fit(X, Y)))
    assert search.shortlist_ == list(search.estimators_) == names
    assert search.evaluate(X_TEST, Y_TEST, benchmark=0.7).to_dict() == expected.to_dict()
    assert search.plan(benchmark=0.7).n_test == mlesim.plan(Y, validation, benchmark=0.7).n_test
    assert not hasattr(CANDIDATES["bayes"], "classes_")


@pytest.mark.parametrize("is_fitted", [False, True])
@pytest.mark.parametrize("search_type", [GridSearchCV, RandomizedSearchCV])
def test_search_gives_its_own_candidates_and_folds(search_type, is_fitted):
    features, values = make_regression(100, 5, noise=30, random_state=0)
    is_grid, pipeline = search_type is GridSearchCV, make_pipeline(StandardScaler(), Ridge())
    space = {"ridge__alpha": [0.1, 10, 10, 1000] if is_grid else stats.loguniform(0.1, 1000)}
    options = {"cv": 4, "scoring": "neg_mean_absolute_error"} | ({} if is_grid else {"n_iter": 4, "random_state": 0})
    fitted = search_type(pipeline, space, **options).fit(features, values)
    search = create_search(fitted if is_fitted else clone(fitted), metric="mae").fit(features, values)
    errors = search.predictions_.sub(values, axis="index").abs().mean()
    np.testing.assert_allclose(errors, -fitted.cv_results_["mean_test_score"])
    assert search.shortlist_[0] == f"alpha={fitted.best_params_['ridge__alpha']:.3g}"


@pytest.mark.parametrize("positive_class", ["ill", "well"])
def test_scores_refer_to_the_positive_class(positive_class):
    labels, test_labels = (np.where(each, "ill", "well") for each in (Y, Y_TEST))
    search = create_search(metric="roc_auc", positive_class=positive_class, comparator="ridge").fit(X, labels)
    assert (
        mlesim.evaluate(labels == positive_class, search.predictions_, metric="roc_auc").table["estimate"].min() > 0.8
    )
    assert "ridge" in search.estimators_.keys() - search.shortlist_
    assert search.evaluate(X_TEST, test_labels).question.comparator == search.plan().question.comparator == "ridge"
    assert search.evaluate(X_TEST, test_labels, benchmark=0.7).claim_holds
    assert search.plan(benchmark=0.7).question.comparator is None


@pytest.mark.parametrize("max_rows", [0, 199])
def test_candidate_that_fails_in_a_fold_or_in_the_refit_is_named_and_left_out(max_rows):
    candidates = {"limited": LimitedClassifier(max_rows), "bayes": GaussianNB()}
    with pytest.warns(FitFailedWarning, match="limited: ValueError: too many rows"):
        search = create_search(candidates, rule="within1SE").fit(X, Y)
    assert (search.shortlist_, list(search.predictions_), list(search.failures_)) == (["bayes"], ["bayes"], ["limited"])
    with pytest.raises(mlesim.InputError, match="too many rows"):
        create_search({"limited": LimitedClassifier(max_rows)}).fit(X, Y)


@pytest.mark.parametrize("cv", [None, GroupKFold(3)])
def test_groups_stay_within_a_fold_and_out_of_the_test_set(cv, rng):
    groups = np.arange(200) % 40
    features, labels = rng.normal(size=(40, 3))[groups] + rng.normal(0, 0.01, (200, 3)), groups % 2
    search = create_search({"one": KNeighborsClassifier(1)}, cv=cv).fit(features, labels, groups)
    assert (search.predictions_["one"] == labels).mean() < 0.75
    with pytest.raises(mlesim.InputError, match="1 that were seen in fit, such as '39'"):
        search.evaluate(features + 1, labels, groups + 39.0)
    with pytest.raises(mlesim.InputError, match="groups is required"):
        search.evaluate(features + 1, labels)
    assert search.evaluate(features + 1, labels, groups + 40).sample.group_count == 40
    with pytest.raises(mlesim.InputError, match="a group on both sides"):
        create_search(cv=KFold()).fit(features, labels, groups)


@pytest.mark.parametrize(("cv", "expected"), [(RepeatedKFold(n_repeats=2), 200), (ShuffleSplit(1, test_size=50), 50)])
def test_each_row_is_validated_at_most_once(cv, expected):
    search = create_search(cv=cv).fit(X, Y)
    assert len(search.predictions_) == search.predictions_.index.nunique() == expected
    assert search.predictions_["bayes"].eq(Y[search.predictions_.index]).mean() > 0.8


@pytest.mark.parametrize("convert", [np.float32, pd.DataFrame, pl.DataFrame, sparse.csr_array, np.ndarray.tolist])
def test_one_seen_row_of_continuous_features_is_refused(convert):
    search, test = create_search({"ridge": RidgeClassifier()}).fit(convert(X), Y), np.vstack([X_TEST[:-1], X[7]])
    assert search.evaluate(convert(X_TEST), Y_TEST, benchmark=0.7).claim_holds
    with pytest.raises(mlesim.InputError, match="1 of 100 test rows were seen in fit, the first at position 99"):
        search.evaluate(convert(test), Y_TEST)
    assert search.evaluate(convert(test), Y_TEST, allow_repeats=True).sample.row_count == 100


@pytest.mark.parametrize("column_count", [2, 7])
def test_discrete_rows_that_match_by_chance_are_accepted(column_count, rng):
    frame = pd.DataFrame(rng.choice(list("abc"), (600, column_count))).add_prefix("x").set_axis(rng.permutation(600))
    labels, model = (
        frame["x0"] == "a",
        make_pipeline(make_column_transformer((OneHotEncoder(), ["x0"])), RidgeClassifier()),
    )
    search = create_search({"label": model}).fit(frame[:200], labels[:200])
    assert search.evaluate(frame[200:], labels[200:], benchmark=0.9).claim_holds
    if column_count == 7:
        with pytest.raises(mlesim.InputError, match="were seen in fit"):
            search.evaluate(frame[100:300], labels[100:300])


def test_texts_are_features_and_a_new_test_class_is_an_error_of_the_model():
    texts, labels = [f"{'good' if i % 2 else 'bad'} item{i}" for i in range(60)], ["no", "yes"] * 29 + ["no", "odd"]
    search = create_search({"words": make_pipeline(CountVectorizer(), MultinomialNB())}).fit(texts[:40], labels[:40])
    assert search.evaluate(texts[40:], labels[40:]).table["correct"].item() == 19
    with pytest.raises(mlesim.InputError, match="not in classes"):
        search.evaluate(texts[40:], [0, 1] * 10)


def test_progress_is_shown(capsys):
    mlesim.ShortlistCV(CANDIDATES, n_test=100).fit(X, Y)
    assert "15/15" in capsys.readouterr().err


def test_parameters_follow_scikit_learn():
    search = create_search(GridSearchCV(Ridge(), {"alpha": [1]})).set_params(candidates__cv=3, metric="mae")
    assert clone(search).get_params()["candidates__cv"] == 3
    with pytest.raises(NotFittedError):
        search.evaluate(X_TEST, Y_TEST)


@pytest.mark.parametrize(
    ("options", "labels", "message"),
    [
        ({"candidates": [GaussianNB()]}, Y, "must be a dict"),
        ({"candidates": {"a": GaussianNB}}, Y, "instance"),
        ({"candidates": GridSearchCV(Ridge(), {"alpha": range(1001)})}, Y, "limit is 1,000"),
        ({"metric": "loss"}, Y, "requires y"),
        ({"metric": "f1"}, Y + 1, "positive_class"),
        ({"comparator": "old"}, Y, "not among the candidates"),
        ({"n_test": 0}, Y, "n_test"),
        ({}, X[:, 0], "metric='mae'"),
    ],
)
def test_invalid_arguments_are_rejected(options, labels, message):
    with pytest.raises(mlesim.InputError, match=message):
        create_search(**options).fit(X, labels)
