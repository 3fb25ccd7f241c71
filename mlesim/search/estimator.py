"""The meta-estimator that cross-validates candidates, and refits only their shortlist."""

import warnings
from collections.abc import Hashable, Iterable
from itertools import batched
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.exceptions import FitFailedWarning
from sklearn.utils import check_consistent_length
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from mlesim.api.evaluate import evaluate
from mlesim.api.inputs import Inputs, load_inputs
from mlesim.api.plan import plan
from mlesim.api.results import Evaluation, Plan
from mlesim.api.shortlist import shortlist
from mlesim.checks import validate_integer
from mlesim.errors import InputError
from mlesim.io.limits import MAX_ROWS
from mlesim.io.names import format_values
from mlesim.io.table import TableKind
from mlesim.metrics.estimation import Scorer
from mlesim.metrics.names import MetricName
from mlesim.search.candidates import Predictor, expand_candidates, fit_candidate
from mlesim.search.leakage import SeenData, split_rows
from mlesim.selection.names import RECOMMENDED_RULE, RuleName
from mlesim.selection.rules import Rule


class ShortlistCV(MetaEstimatorMixin, BaseEstimator):
    """Cross-validate candidates, shortlist them, and refit the shortlist for one simultaneous test.

    The final model is ``search.estimators_[result.final]``.

    Args:
        candidates: A dict of estimators, or a ``GridSearchCV`` or ``RandomizedSearchCV``, fitted or not. Of a search,
            only the settings and ``cv`` are used.
        n_test: The number of test rows, or of test groups.
        metric: Any metric that takes labels. Scores come from ``predict_proba``, or else ``decision_function``.
        positive_class: As in `evaluate`.
        comparator: The name of a candidate that the others must beat. It is refitted, and not shortlisted.
        rule: As in `shortlist`.
        cv: A number of folds, or a splitter; by default the search's, or 5. With groups, a number means group folds.
        n_jobs: The number of parallel fits, as in scikit-learn; by default the search's.
        progress: Whether to show a progress bar.

    Attributes:
        shortlist_: The names of the shortlisted candidates, best first.
        estimators_: Those candidates and the comparator, fitted to all rows.
        predictions_: Every candidate's out-of-fold predictions, indexed by row position.
        failures_: The reason for each candidate that failed, and was left out.
    """

    def __init__(
        self,
        candidates: Any,
        *,
        n_test: int,
        metric: MetricName | str = "accuracy",
        positive_class: Any = None,
        comparator: Hashable | None = None,
        rule: Rule | RuleName | str = str(RECOMMENDED_RULE),
        cv: Any = None,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> None:
        self.candidates, self.n_test, self.metric, self.positive_class = candidates, n_test, metric, positive_class
        self.comparator, self.rule, self.cv, self.n_jobs, self.progress = comparator, rule, cv, n_jobs, progress

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Cross-validate every candidate on the learning rows, and refit the shortlist on all of them."""
        validate_integer("n_test", self.n_test, 1, MAX_ROWS)
        check_consistent_length(X, y, groups)
        candidates, inputs = expand_candidates(self.candidates), self._load_labels(y, groups)
        if self.comparator is not None and self.comparator not in candidates:
            raise InputError(f"comparator={self.comparator!r} is not among the candidates {format_values(candidates)}.")
        scorer, labels, group_codes = inputs.scorer, np.asarray(y).ravel(), inputs.table.groups
        positives = labels[scorer.find_positives(inputs.table)] if scorer.kind == TableKind.SCORES else [None]
        self._predictor = Predictor(scorer.metric.input, positives[0])
        self._classes = None if scorer.kind == TableKind.NUMBERS else pd.unique(labels).tolist()
        self._options = {"metric": scorer.name, "positive_class": self.positive_class, "rule": self.rule}
        self._seen = SeenData.from_data(X, groups)
        cv = next(each for each in (self.cv, getattr(self.candidates, "cv", None), 5) if each is not None)
        folds = split_rows(cv, X, y, group_codes, scorer.kind != TableKind.NUMBERS)
        rows = np.concatenate([held_out for _, held_out in folds])
        self._labels, self._groups = labels[np.sort(rows)], None if group_codes is None else group_codes[np.sort(rows)]

        tasks = [
            delayed(self._predictor.predict_fold)(each, X, y, fold) for each in candidates.values() for fold in folds
        ]
        outputs = dict(
            zip(candidates, batched(self._run_tasks(tasks, "Cross-validating"), len(folds), strict=True), strict=True)
        )
        self.failures_ = {name: part for name, parts in outputs.items() for part in parts if isinstance(part, str)}
        columns = {name: np.concatenate(parts) for name, parts in outputs.items() if name not in self.failures_}
        self.predictions_ = pd.DataFrame(columns, rows).sort_index()
        self._refit_shortlist(candidates, X, y)
        if self.failures_:
            warnings.warn(
                f"These candidates failed, and are left out:{self._list_failures()}", FitFailedWarning, stacklevel=2
            )
        return self

    def plan(self, **options: Any) -> Plan:
        """`mlesim.plan` on the out-of-fold predictions. ``options`` are its keywords, such as ``benchmark``."""
        check_is_fitted(self, "estimators_")
        predictions, options = self.predictions_, {"comparator": self.comparator} | options
        if options.get("benchmark") is not None:
            predictions, options = (
                predictions.drop(columns=[self.comparator], errors="ignore"),
                options | {"comparator": None},
            )
        return plan(self._labels, predictions, **self._get_options(predictions, self._groups), **options)

    def evaluate(
        self, X: Any, y: Any, groups: Any = None, *, allow_repeats: bool = False, **options: Any
    ) -> Evaluation:
        """`mlesim.evaluate` on the shortlist's predictions for the test rows.

        Args:
            allow_repeats: Accept test rows whose features equal those of learning rows.
            options: The keywords of `mlesim.evaluate`, such as ``benchmark``, ``margin`` and ``alpha``. Without a
                benchmark, the claim is against the search's comparator, if it has one.
        """
        check_is_fitted(self, "estimators_")
        check_consistent_length(X, y, groups)
        self._seen.reject_seen_groups(groups)
        if not allow_repeats:
            self._seen.reject_seen_rows(X)
        comparator = options.setdefault("comparator", self.comparator if options.get("benchmark") is None else None)
        if comparator not in (None, self.comparator):
            raise InputError(
                f"comparator must be fixed before the shortlist: pass ShortlistCV(comparator={comparator!r})."
            )
        names = self.shortlist_ + ([] if comparator is None else [comparator])
        predictions = pd.DataFrame({name: self._predictor.predict(self.estimators_[name], X) for name in names})
        labels, groups = np.asarray(y).ravel(), None if groups is None else np.asarray(groups)
        options = self._get_options(predictions, groups) | options
        # A class that only the test set has is an ordinary error, but labels in another coding are not.
        if self._classes is not None and np.isin(labels, self._classes).mean() > 0.5:
            options["classes"] = list(
                dict.fromkeys([*options["classes"], *pd.unique(labels[pd.notna(labels)]).tolist()])
            )
        return evaluate(labels, predictions, validation=(self._labels, self.predictions_, self._groups), **options)

    def _load_labels(self, y: Any, groups: Any) -> Inputs:
        """Validate the labels, the groups and the options before any fit, with a placeholder as the only model."""
        scorer = Scorer.from_arguments(self.metric, self.positive_class)
        if y is None or scorer.name in (MetricName.SCORE, MetricName.LOSS):
            raise InputError(
                f"ShortlistCV requires y, and a metric that compares predictions with it; got {self.metric!r}."
            )
        labels = np.asarray(y)
        if scorer.kind != TableKind.NUMBERS and labels.dtype.kind == "f" and (labels % 1 > 0).any():
            raise InputError(f"y is continuous, and metric={str(scorer.name)!r} takes classes. Pass metric='mae'.")
        placeholder = {"y": np.zeros(len(labels)) if scorer.kind == TableKind.SCORES else labels}
        groups = None if groups is None else np.asarray(groups)
        return load_inputs(labels, placeholder, scorer, self.rule, missing="error", models=["y"], groups=groups)

    def _get_options(self, predictions: pd.DataFrame, groups: Any) -> dict[str, Any]:
        """Listing the models and the classes confirms them, so that no column is refused for its name or content."""
        return self._options | {"models": list(predictions), "classes": self._classes, "groups": groups}

    def _refit_shortlist(self, candidates: dict[Hashable, Any], X: Any, y: Any) -> None:
        """If a refit fails, the shortlist is made again without that candidate."""
        fitted: dict[Hashable, Any] = {}
        comparators = [] if self.comparator is None else [self.comparator]
        while True:
            self.predictions_ = self.predictions_.drop(columns=list(self.failures_), errors="ignore")
            if self.comparator in self.failures_ or self.predictions_.shape[1] <= len(comparators):
                raise InputError(f"No comparison is possible, because of these failures:{self._list_failures()}")
            options = self._get_options(self.predictions_, self._groups)
            options["comparator"] = self.comparator
            self.shortlist_ = shortlist(self._labels, self.predictions_, n_test=self.n_test, **options)
            pending = [name for name in self.shortlist_ + comparators if name not in fitted]
            tasks = [delayed(fit_candidate)(candidates[name], X, y) for name in pending]
            fitted |= zip(pending, self._run_tasks(tasks, "Refitting"), strict=True)
            failures = {name: fitted[name] for name in pending if isinstance(fitted[name], str)}
            if not failures:
                self.estimators_ = {name: fitted[name] for name in self.shortlist_ + comparators}
                return
            self.failures_ |= failures

    def _run_tasks(self, tasks: list[Any], description: str) -> Iterable[Any]:
        n_jobs = getattr(self.candidates, "n_jobs", None) if self.n_jobs is None else self.n_jobs
        results = Parallel(n_jobs, return_as="generator")(tasks)
        return tqdm(results, description, len(tasks), unit="fit", disable=not self.progress)

    def _list_failures(self) -> str:
        return "".join(f"\n{name}: {reason}" for name, reason in self.failures_.items())
