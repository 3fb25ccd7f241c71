"""Step three: test the shortlist, and make one claim."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mlesim.api.inputs import Inputs, load_inputs
from mlesim.api.options import ClaimOptions
from mlesim.api.results import Evaluation
from mlesim.api.summaries import count_correct_by_class, find_shortage, summarise_sample
from mlesim.arrays import Results
from mlesim.inference.counts import JointCounts
from mlesim.inference.estimates import average_endpoints
from mlesim.inference.maxt import SimultaneousTest
from mlesim.inference.method import Method
from mlesim.io.loading import load_validation
from mlesim.metrics.estimation import Scorer
from mlesim.metrics.names import MetricName
from mlesim.selection.names import RECOMMENDED_RULE, RuleName
from mlesim.selection.procedure import Outcome, evaluate_shortlist, pick_final
from mlesim.selection.rules import DEFAULT, Rule, pick_most_correct, resolve_rule, sum_results


def evaluate(
    labels: Any,
    predictions: Any,
    *,
    metric: MetricName | str = MetricName.ACCURACY,
    groups: Any = None,
    positive_class: Any = None,
    benchmark: float | tuple[float, float] | None = None,
    comparator: Hashable | None = None,
    margin: float | tuple[float, float] = 0.0,
    alpha: float = 0.025,
    method: Method | str = Method.EXACT,
    rule: Rule | RuleName | str = RECOMMENDED_RULE,
    classes: Iterable[Any] | None = None,
    validation: tuple[Any, ...] | None = None,
    models: Iterable[Hashable] | None = None,
    ignore: Iterable[Hashable] | None = None,
    missing: str = "error",
) -> Evaluation:
    """Pick the final model on the test set, with bounds that hold for all the models at once.

    If any model passes the test, the final one does. The guarantee needs independent test rows, or independent
    ``groups``, and models that were fixed before the test labels were seen.

    Args:
        labels: The test rows' true classes or values, or the name of their column in ``predictions``. None means
            that the predictions are each row's result: right (1) or wrong (0), a score or a loss.
        predictions: The shortlisted models' predictions, one column each: an array, a dict, a data
            frame, or the path of a file. At most 1,000 models and 10 million rows.
        metric: A `MetricName`. For a loss, lower is better.
        groups: Each row's group, such as its patient, or the name of that column. Rows of a group may be dependent.
        positive_class: The class that scores and ``sensitivity`` refer to; required unless the classes are 1 and 0
            or the like.
        benchmark: The value to beat, such as 0.9; a pair for ``sensitivity_specificity``.
        comparator: The column of a model to beat, in place of a benchmark.
        margin: How much worse than the comparator still counts as non-inferior.
        alpha: The one-sided type 1 error rate: the probability of any false claim.
        method: ``"exact"``, ``"wald"`` (the published test) or ``"bonferroni"``.
        rule: Weights the models and picks the final one when ``validation`` is given.
        classes: All classes, where the table alone leaves them unclear.
        validation: ``(labels, predictions)`` or ``(labels, predictions, groups)`` on the validation rows, none of which
            may be a test row. Without it, the models have equal weights, and the best on the test set is final.
        models: The columns to use; by default all but the labels.
        ignore: Columns to leave out, such as an identifier.
        missing: ``"error"`` refuses a missing prediction, and ``"wrong"`` counts it as wrong.
    """
    scorer = Scorer.from_arguments(metric, positive_class)
    options = ClaimOptions.from_arguments(benchmark, comparator, margin, alpha, method, scorer)
    # An iterator would be exhausted before the validation table is read.
    classes = classes if classes is None or isinstance(classes, str) else list(classes)
    inputs = load_inputs(
        labels,
        predictions,
        scorer,
        rule,
        comparator=comparator,
        groups=groups,
        classes=classes,
        models=models,
        ignore=ignore,
        missing=missing,
    )
    table, rule = inputs.table, DEFAULT if validation is None else inputs.rule
    options = replace(options, comparator=inputs.comparator, scorer=inputs.scorer)
    hypothesis = options.create_hypothesis(table.model_names)
    names = [table.model_names[column] for column in hypothesis.models]
    validation_results = np.zeros((0, len(names)), dtype=bool)
    if validation is not None:
        validation_table = load_validation(
            validation,
            table.select_models(names),
            kind=scorer.kind,
            group_column=groups if isinstance(groups, str) else None,
            classes=classes,
            missing=inputs.missing,
        )
        estimates = inputs.scorer.estimate(validation_table)
        rule = resolve_rule(rule, is_plain_accuracy=scorer.is_plain_accuracy(estimates))
        validation_results = average_endpoints(estimates)

    outcome = evaluate_shortlist(rule, validation_results, hypothesis, inputs.estimates, options.method)
    correct_counts = table.correct.sum(axis=0) if scorer.name == MetricName.ACCURACY else None
    counts = {} if correct_counts is None else {"correct": correct_counts[hypothesis.models]}
    columns = counts | {"n": len(table.predictions)} | _compute_columns(outcome.test, options)
    comparator_correct = None
    if correct_counts is not None and hypothesis.baselines is not None:
        comparator_correct = int(correct_counts[hypothesis.baselines[0]])
    return Evaluation(
        final=names[outcome.final_index],
        table=pd.DataFrame(columns, index=pd.Index(names, name="model", tupleize_cols=False)),
        question=options,
        critical_value=float(outcome.test.critical_values[outcome.final_index]),
        rule=None if rule.pick is pick_most_correct else rule.name,
        is_weighted=bool(outcome.test.scales.max() > 1),
        is_binomial=all(isinstance(moments, JointCounts) for moments in outcome.test.endpoints),
        tied=[names[index] for index in _find_ties(rule, validation_results, inputs, outcome)],
        by_class=count_correct_by_class(table, outcome.final_column),
        comparator_correct=comparator_correct,
        sample=summarise_sample(inputs),
        shortage=find_shortage(inputs, outcome.test),
    )


def _compute_columns(test: SimultaneousTest, options: ClaimOptions) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for marginals, names in zip(test.marginals, options.column_names, strict=True):
        bounds = (
            marginals.compute_lower_bound(test.critical_values),
            marginals.compute_upper_bound(test.critical_values),
        )
        values = (
            marginals.estimate,
            marginals.compute_lower_bound(test.median_critical_values),
            *bounds[:: options.sign],
        )
        # Adding 0.0 turns −0.0 into 0.0.
        columns |= {name: options.sign * value + 0.0 for name, value in zip(names, values, strict=True)}
    return columns | {"p_value": test.p_values, "rejected": test.rejected}


def _find_ties(rule: Rule, validation: Results, inputs: Inputs, outcome: Outcome) -> list[int]:
    """The other models that lost to the final one only by column order."""
    final, rejected, test = outcome.final_index, outcome.test.rejected, average_endpoints(inputs.estimates)
    if rule.pick is pick_most_correct:
        totals = sum_results(test)[outcome.shortlist]
        indices = np.flatnonzero((totals == totals[final]) & (rejected == rejected[final])).tolist()
    else:
        reversed_index = pick_final(rule, validation[:, ::-1], test[:, outcome.shortlist[::-1]], rejected[::-1])
        indices = [len(rejected) - 1 - reversed_index]
    return [index for index in indices if index != final]
