"""Shortlist, test, pick: the one procedure behind `evaluate`, `plan`, the studies and the experiments.

``validation`` has one column for each contrast of the `Hypothesis`, which indexes the columns of ``test``.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mlesim.arrays import Bools, Ints, Results
from mlesim.inference.counts import JointCounts
from mlesim.inference.estimates import MetricEstimate, average_endpoints
from mlesim.inference.hypothesis import Hypothesis
from mlesim.inference.maxt import SimultaneousTest
from mlesim.inference.method import Method
from mlesim.selection.rules import Rule


class Outcome(NamedTuple):
    """The tested columns, the final model's index among them, and their simultaneous test."""

    shortlist: Ints
    final_index: int
    test: SimultaneousTest

    @property
    def final_column(self) -> int:
        return int(self.shortlist[self.final_index])


def run_procedure(rule: Rule, validation: Bools, test: Bools, hypothesis: Hypothesis, method: Method) -> Outcome:
    """All three steps, on correct-or-wrong matrices."""
    shortlisted, contrasts = apply_shortlist(rule, validation, hypothesis, len(test))
    correct = test[:, contrasts.columns]
    estimate = MetricEstimate(correct, JointCounts.from_correct(correct))
    outcome = evaluate_shortlist(rule, shortlisted, contrasts.reindex_columns(), [estimate], method)
    return outcome._replace(shortlist=contrasts.models)


def apply_shortlist(rule: Rule, validation: Results, hypothesis: Hypothesis, n_test: int) -> tuple[Results, Hypothesis]:
    """``validation`` and ``hypothesis`` for the shortlisted models, in their original order, which breaks ties."""
    # The matrix is shared between rules, so a user's rule must not modify it.
    read_only = validation.view()
    read_only.setflags(write=False)
    indices = np.sort(rule.select_shortlist(read_only, n_test))
    return validation[:, indices], hypothesis.select_contrasts(indices)


def create_test(
    rule: Rule,
    validation: Results,
    hypothesis: Hypothesis,
    estimates: Sequence[MetricEstimate],
    method: Method,
    *,
    low_precision: bool = False,
) -> SimultaneousTest:
    endpoints = [estimate.moments for estimate in estimates]
    return SimultaneousTest(endpoints, hypothesis, method, rule.compute_weights(validation), low_precision)


def evaluate_shortlist(
    rule: Rule, validation: Results, hypothesis: Hypothesis, test: Sequence[MetricEstimate], method: Method
) -> Outcome:
    simultaneous = create_test(rule, validation, hypothesis, test, method)
    final_index = pick_final(rule, validation, average_endpoints(test)[:, hypothesis.models], simultaneous.rejected)
    return Outcome(hypothesis.models, final_index, simultaneous)


def pick_final(rule: Rule, validation: Results, test: Results, rejected: Bools) -> int:
    """The rule's pick; if its null hypothesis stands while others are rejected, the rule's pick among those."""
    final_index = rule.select_final(validation, test)
    if rejected[final_index] or not rejected.any():
        return final_index
    return int(np.flatnonzero(rejected)[rule.select_final(validation[:, rejected], test[:, rejected])])
