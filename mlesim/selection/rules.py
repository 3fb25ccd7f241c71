"""The `Rule` type and the built-in rules. Ties are broken by column order."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlesim.arrays import Floats, Ints, Results
from mlesim.checks import validate_choice
from mlesim.errors import InputError
from mlesim.inference.wald import is_close_to_best
from mlesim.selection import consensus
from mlesim.selection.names import RuleName


def sum_results(results: Results) -> Ints | Floats:
    # Single precision makes equal estimates tie in any order of summation.
    return results.sum(axis=0) if results.dtype == bool else results.sum(axis=0).astype(np.float32)


def pick_most_correct(validation: Results, test: Results) -> int:
    return int(sum_results(test).argmax())


@dataclass(frozen=True)
class Rule:
    """Functions of correct-or-wrong matrices, which have one row a case and one column a model.

    With groups or another metric than accuracy, a matrix has one row for each group or case, and holds numbers whose
    column means are the models' estimates. Larger is always better: a loss is negated.

    Attributes:
        name: The rule's name in the results.
        shortlist: ``shortlist(validation, n_test)`` returns the indices of the columns to test.
        pick: ``pick(validation, test)`` gets the shortlisted columns, and returns the index of the final model
            among them; by default the one with the most correct test predictions. If that model fails the test
            while others pass, ``pick`` is called again on those that pass.
        weights: ``weights(validation)`` gets the shortlisted columns, and returns a positive weight for each. The
            method ``exact`` gives a model with a larger weight a smaller critical value. None means equal weights.
    """

    name: str
    shortlist: Callable[[Any, int], ArrayLike]
    pick: Callable[[Any, Any], int] = pick_most_correct
    weights: Callable[[Any], ArrayLike] | None = None

    def select_shortlist(self, validation: Results, n_test: int) -> Ints:
        return self._validate_columns(self.shortlist(validation, n_test), validation.shape[1], "shortlist")

    def select_final(self, validation: Results, test: Results) -> int:
        return int(self._validate_columns([self.pick(validation, test)], test.shape[1], "pick")[0])

    def compute_weights(self, validation: Results) -> Floats | None:
        if self.weights is None:
            return None
        weights = np.asarray(self.weights(validation), dtype=float)
        if weights.shape != validation.shape[1:] or not np.all(np.isfinite(weights) & (weights > 0)):
            raise InputError(
                f"weights of rule {self.name} must return {validation.shape[1]} positive numbers; got {weights!r}."
            )
        return weights

    def _validate_columns(self, result: ArrayLike, n_models: int, function_name: str) -> Ints:
        columns = np.asarray(result)
        is_index_array = columns.ndim == 1 and columns.size and columns.dtype.kind in "iu"
        if not is_index_array or len(np.intersect1d(columns, np.arange(n_models))) < len(columns):
            raise InputError(
                f"{function_name} of rule {self.name} must return distinct column indices from 0 to {n_models - 1}; "
                f"got {result!r}."
            )
        return columns


def rank_by_accuracy(validation: Results) -> Ints:
    return np.argsort(-sum_results(validation), kind="stable")


def _select_best(validation: Results, n_test: int) -> Ints:
    return rank_by_accuracy(validation)[:1]


def _select_within_one_standard_error(validation: Results, n_test: int) -> Ints:
    ranking, totals = rank_by_accuracy(validation), sum_results(validation)
    if validation.dtype == bool:
        is_close = is_close_to_best(totals, len(validation))
    else:
        is_close = totals >= totals.max() - validation[:, ranking[0]].std() * len(validation) ** 0.5
    return ranking[: min(is_close.sum(), round(n_test**0.5))]


DEFAULT = Rule("default", _select_best)
WITHIN_1SE = Rule("within1SE", _select_within_one_standard_error)
CONSENSUS = Rule("consensus", consensus.select_shortlist, consensus.pick_final, consensus.compute_weights)
HIGHEST_MERIT = Rule("merit", consensus.select_highest_merit)
BUILT_IN = {rule.name: rule for rule in (DEFAULT, WITHIN_1SE, CONSENSUS)}


def resolve_rule(rule: Rule | RuleName | str, *, is_plain_accuracy: bool = True) -> Rule:
    """`consensus` has evidence only for accuracy on independent rows, and is `within1SE` otherwise."""
    resolved = rule if isinstance(rule, Rule) else BUILT_IN[validate_choice("rule", rule, RuleName)]
    return WITHIN_1SE if resolved is CONSENSUS and not is_plain_accuracy else resolved
