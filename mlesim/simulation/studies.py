"""Studies: pure functions from an instance to rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from mlesim.arrays import Bools, Ints
from mlesim.checks import validate_unique
from mlesim.inference import wald
from mlesim.inference.hypothesis import DEFAULT_ALPHA, Hypothesis
from mlesim.inference.max_normal import MaxNormal
from mlesim.inference.method import Method
from mlesim.selection.procedure import run_procedure
from mlesim.selection.rules import Rule, pick_most_correct, rank_by_accuracy
from mlesim.simulation.instance import Instance

TOP = Rule("top", lambda validation, n_test: rank_by_accuracy(validation))
# The rule's name, the shortlist's size, the final model's column, and its critical value and median critical value.
type RuleResult = tuple[str, int, int, float, float]


class Pool(NamedTuple):
    """A subset of the candidates, with the column values that identify it in the rows."""

    labels: dict[str, Any]
    members: Sequence[int]


class OracleRule(NamedTuple):
    """Tests one model, chosen with information that a `Rule` lacks: true accuracies or configurations."""

    name: str
    choose: Callable[[Instance, Ints], np.integer]

    def bind_instance(self, instance: Instance, columns: Ints) -> Rule:
        return Rule(self.name, lambda validation, n_test: [self.choose(instance, columns)])


@dataclass(frozen=True)
class Study:
    """Every rule, on every pool and every test set.

    Attributes:
        delta: The final model is picked as `evaluate` picks it with its default method and the benchmark
            θ_max − delta. None picks without a benchmark, as the published study does.
        version: Must be raised when the same instance gives other rows.
    """

    name: str
    pools: Sequence[Pool]
    n_eval: Sequence[int]
    rules: Sequence[Rule | OracleRule]
    delta: float | None = None
    version: int = 1

    def __post_init__(self) -> None:
        validate_unique("rules", [rule.name for rule in self.rules])

    @property
    def needs_folds(self) -> bool:
        return any(pool.labels.get("selection") == "cv" for pool in self.pools)

    @property
    def n_rows(self) -> int:
        return len(self.pools) * len(self.n_eval) * len(self.rules)

    @property
    def columns(self) -> list[str]:
        # Slowly varying columns come first, which compresses best.
        metadata = ["instance", "task", "features", "n_learn", "prevalence", "theta_opt"]
        outcome = ["rule", "n_selected", "theta_final", "correct", "critical_value", "median_critical_value"]
        return [*metadata, *self.pools[0].labels, "theta_max", "n_eval", *outcome]

    def generate_rows(self, instance: Instance) -> Iterator[list[object]]:
        metadata = [instance.index, instance.task, instance.features, instance.n_learn]
        metadata += [round(instance.prevalence, 4), round(instance.theta_opt, 4)]
        theta = instance.learn.accuracy.round(5)
        for pool, n_eval in product(self.pools, self.n_eval):
            # The pool's members, in the tie-breaking order.
            columns = instance.tie_order[np.isin(instance.tie_order, pool.members)]
            test = instance.tests[n_eval].correct
            selection = instance.out_of_fold if pool.labels.get("selection") == "cv" else instance.validation
            assert selection is not None
            theta_max = float(theta[columns].max())
            setting = [*metadata, *pool.labels.values(), theta_max, n_eval]
            hypothesis = Hypothesis.from_benchmark(columns, None if self.delta is None else theta_max - self.delta)
            for rule, size, final, *values in self.run_rules(instance, selection.correct[:, columns], test, hypothesis):
                yield [*setting, rule, size, theta[final], test[:, final].sum(), *(round(c, 3) for c in values)]

    def run_rules(
        self, instance: Instance, validation: Bools, test: Bools, hypothesis: Hypothesis
    ) -> Iterator[RuleResult]:
        for entry in self.rules:
            rule = entry.bind_instance(instance, hypothesis.models) if isinstance(entry, OracleRule) else entry
            shortlist, index, result = run_procedure(rule, validation, test, hypothesis, Method.EXACT)
            values = float(result.critical_values[index]), float(result.median_critical_values[index])
            yield rule.name, len(shortlist), int(shortlist[index]), *values


class SizesStudy(Study):
    """The first S models of `TOP`, for many S. The shortlists are nested, so one pass gives all critical values."""

    @property
    def n_rows(self) -> int:
        return len(self.n_eval) * sum(len(_list_shortlist_sizes(len(pool.members))) for pool in self.pools)

    def run_rules(
        self, instance: Instance, validation: Bools, test: Bools, hypothesis: Hypothesis
    ) -> Iterator[RuleResult]:
        columns, ranking = hypothesis.models, rank_by_accuracy(validation)
        correlation = wald.estimate_correlation(test[:, columns[ranking]])
        for distribution in MaxNormal.from_nested(correlation, _list_shortlist_sizes(len(columns))):
            shortlist = columns[np.sort(ranking[: distribution.n_models])]
            final = shortlist[pick_most_correct(validation, test[:, shortlist])]
            values = distribution.compute_quantile(1 - DEFAULT_ALPHA), distribution.compute_quantile(0.5)
            yield TOP.name, len(shortlist), final, *values


def _list_shortlist_sizes(n_candidates: int) -> list[int]:
    sizes = (*range(1, 21), 25, 30, 40, 50, 70, 100, 140, 200, 300, 500)
    return [*(size for size in sizes if size < n_candidates), n_candidates]
