"""The results of `plan`, `evaluate` and `rank_models`. They hold data; `text` words them and `plots` draws them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.axes import Axes

from mlesim import __version__
from mlesim.api.options import ClaimOptions
from mlesim.api.summaries import SampleSummary, Shortage
from mlesim.metrics.estimation import Scorer
lazy from mlesim.api.document import save_document
lazy from mlesim.api.plots import (
    MAX_EVALUATED_MODELS,
    MAX_RANKED_MODELS,
    create_axes,
    plot_evaluation,
    plot_plan,
    plot_ranking,
)
lazy from mlesim.api.text import Description, describe_evaluation, describe_plan, describe_ranking
lazy from mlesim.inference.ranks import PairwiseTest
lazy from mlesim.selection.sample_size import Assumptions


class _Result:
    def describe(self) -> Description:
        raise NotImplementedError

    @property
    def statement(self) -> str:
        """The result in words, ready for a paper."""
        return "\n\n".join(self.describe().paragraphs)

    def __repr__(self) -> str:
        return self.describe().to_text()

    def _repr_html_(self) -> str:
        return self.describe().to_html()


class _TestResult(_Result):
    def save_report(self: Any, path: str | PathLike[str], *, sources: Sequence[str | PathLike[str]] = ()) -> None:
        """Write one self-contained HTML file: the result, its plot, references, settings, a checksum and versions.

        Args:
            path: It must end in ``.html``.
            sources: Files whose names and SHA-256 checksums the report should list.
        """
        save_document(self, path, sources)


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation(_TestResult):
    """The final model and the claim about it. Print it, show it in a notebook, or call `plot`.

    Attributes:
        final: The final model's name.
        table: One row a model, without the comparator: ``n``, ``estimate``, ``corrected``, ``lower``, ``upper``,
            ``p_value`` and ``rejected``, and for accuracy ``correct``. Against a comparator, estimates and bounds are
            the model's value minus the comparator's. With nothing to beat, ``p_value`` is NaN and nothing is rejected.
            For ``sensitivity_specificity`` the estimates are ``sensitivity`` and ``specificity``, with the columns
            ``sensitivity_lower`` and so on.
        question: The benchmark, comparator, margin, alpha, method and metric.
        critical_value: The final model's critical value in the simultaneous test.
        rule: The rule that picked the final model; None where the best on the test set is final.
        is_weighted: Whether the rule gave the models different critical values.
        is_binomial: Whether the units are independent and each is right or wrong.
        tied: Models that were as good as the final one, and lost on their names.
        by_class: The final model's correct predictions and the number of rows, for each class.
        comparator_correct: For accuracy, the comparator's correct predictions.
        sample: The numbers of rows, groups and missing answers, and the majority class.
        shortage: Set if the test set is too small for the claim even if a model is right on every row.
    """

    final: Hashable
    table: pd.DataFrame
    question: ClaimOptions
    critical_value: float
    rule: str | None
    is_weighted: bool
    is_binomial: bool
    tied: list[Hashable]
    by_class: pd.DataFrame | None
    comparator_correct: int | None
    sample: SampleSummary
    shortage: Shortage | None

    @property
    def claim_holds(self) -> bool | None:
        """Whether the final model is shown to beat the benchmark or comparator; None with nothing to beat."""
        return None if self.question.null is None else bool(self.table["rejected"].any())

    @property
    def ranked_table(self) -> pd.DataFrame:
        """`table` with the final model first, and the others from best to worst."""
        estimates = self.table[[names.estimate for names in self.question.column_names]].sum(axis=1)
        return self.table.iloc[np.lexsort([-self.question.sign * estimates, ~self.table.index.isin([self.final])])]

    @property
    def settings(self) -> dict[str, Any]:
        return self.question.to_dict() | {"rule": self.rule}

    def describe(self) -> Description:
        return describe_evaluation(self)

    def to_dict(self) -> dict[str, Any]:
        """What ``mlesim evaluate --json`` prints."""
        undecided = {"p_value": None, "rejected": None} if self.claim_holds is None else {}
        rows = zip(self.table.index, self.table.to_dict("records"), strict=True)
        return {
            "final": self.final,
            "claim_holds": self.claim_holds,
            "tied": self.tied,
            "models": {str(name): row | undecided for name, row in rows},
            "by_class": None if self.by_class is None else self.by_class.to_dict("index"),
            **self.sample.to_dict(),
            "shortage": self.shortage and self.shortage._asdict(),
            "critical_value": self.critical_value,
            "statement": self.statement,
            "settings": self.settings,
            "version": __version__,
        }

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the estimates and bounds of the final model and the best others, 60 at most."""
        return plot_evaluation(self, ax or create_axes(self.get_plot_size()))

    def get_plot_size(self) -> tuple[float, float]:
        return 7, 1.6 + 0.22 * min(len(self.table), MAX_EVALUATED_MODELS) * len(self.question.column_names)


@dataclass(frozen=True, repr=False, eq=False)
class Plan(_Result):
    """The test size that reaches a target power. Print it, show it in a notebook, or call `plot`.

    Attributes:
        n_test: The number of test rows, or with groups of groups; None if no size reaches the target.
        power: The target power.
        curve: ``n_selected``, ``power`` and its Monte Carlo error ``se``, indexed by the test size.
        question: The benchmark, comparator, margin, alpha, method and metric.
        rule: The rule that makes the shortlist.
        sample: The numbers of validation rows, groups and missing answers, and the majority class.
        assumptions: Those of `compute_sample_size`, whose plan has no ``rule`` and no ``sample``.
    """

    n_test: int | None
    power: float
    curve: pd.DataFrame
    question: ClaimOptions
    rule: str | None
    sample: SampleSummary | None
    assumptions: Assumptions | None = None

    @property
    def n_validation(self) -> int:
        """The number of validation rows behind the plan."""
        return self.sample.row_count if self.sample else 0

    @property
    def unit(self) -> str:
        """What ``n_test`` counts: "rows" or "groups"."""
        return "groups" if self.sample and self.sample.group_count else "rows"

    def describe(self) -> Description:
        return describe_plan(self)

    def to_dict(self) -> dict[str, Any]:
        """What ``mlesim plan --json`` prints."""
        return {
            "n_test": self.n_test,
            "curve": self.curve.reset_index().to_dict("records"),
            **(
                self.sample.to_dict()
                if self.sample
                else {"assumptions": self.assumptions and self.assumptions._asdict()}
            ),
            "statement": self.statement,
            "settings": self.question.to_dict() | {"rule": self.rule, "power": self.power},
            "version": __version__,
        }

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the power against the test size."""
        return plot_plan(self, ax or create_axes((7, 3.2)))


@dataclass(frozen=True, repr=False, eq=False)
class Ranking(_TestResult):
    """The models' ranks, and those that may be the best. Print it, show it in a notebook, or call `plot`.

    Attributes:
        table: One row a model, best first: ``estimate``, ``rank`` (1 is best), ``rank_lower`` and ``rank_upper``.
        best_set: The models that may be the best.
        alpha: The error rate of the intervals, and of the best set.
        scorer: The metric and its positive class.
        sample: The numbers of rows, groups and missing answers.
        test: The simultaneous test of all pairs.
    """

    table: pd.DataFrame
    best_set: list[Hashable]
    alpha: float
    scorer: Scorer
    sample: SampleSummary
    test: PairwiseTest

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """One row a pair: the better ranked ``model``, the ``other``, their ``difference`` with its simultaneous
        ``lower`` and ``upper`` bounds, the adjusted two-sided ``p_value``, and ``rejected``."""
        marginals, critical_value, sign = self.test.marginals, self.test.critical_value, self.scorer.sign
        models, others = (self.table.index[each] for each in np.triu_indices(len(self.table), 1))
        bounds = marginals.compute_lower_bound(critical_value), marginals.compute_upper_bound(critical_value)
        values = zip(("difference", "lower", "upper"), (marginals.estimate, *bounds[::sign]), strict=True)
        columns = {"model": models, "other": others} | {name: sign * value + 0.0 for name, value in values}
        return pd.DataFrame(columns | {"p_value": self.test.compute_p_values(), "rejected": self.test.rejected})

    @property
    def settings(self) -> dict[str, Any]:
        return {"alpha": self.alpha} | self.scorer.to_dict()

    def describe(self) -> Description:
        return describe_ranking(self)

    def to_dict(self) -> dict[str, Any]:
        """What ``mlesim rank --json`` prints."""
        return {
            "best_set": self.best_set,
            "models": self.table.rename(index=str).to_dict("index"),
            "pairs": self.pairs.to_dict("records"),
            **self.sample.to_dict(),
            "critical_value": self.test.critical_value,
            "statement": self.statement,
            "settings": self.settings,
            "version": __version__,
        }

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the rank intervals of the best models, 100 at most."""
        return plot_ranking(self, ax or create_axes(self.get_plot_size()))

    def get_plot_size(self) -> tuple[float, float]:
        return 7, 1.6 + 0.16 * min(len(self.table), MAX_RANKED_MODELS)
