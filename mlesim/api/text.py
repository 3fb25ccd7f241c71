"""The results of `plan`, `evaluate` and `rank_models` as text: a statement above a formatted table."""

import html
import textwrap
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlesim.api.options import ClaimOptions
from mlesim.api.summaries import SampleSummary
from mlesim.inference.method import Method
from mlesim.metrics.estimation import Scorer
lazy from mlesim.api.results import Evaluation, Plan, Ranking

_LINE_WIDTH = 80
_MAX_LISTED = 10


class Description(NamedTuple):
    paragraphs: list[str]
    table: pd.DataFrame

    def to_text(self) -> str:
        wrap = partial(textwrap.fill, width=_LINE_WIDTH, break_on_hyphens=False, break_long_words=False)
        text = "\n\n".join([*map(wrap, self.paragraphs), self.table.to_string(index=False)])
        # Replace control characters to prevent escape-sequence injection.
        return "".join(character if character.isprintable() or character == "\n" else " " for character in text)

    def to_html(self) -> str:
        body = "".join(f"<p>{html.escape(text)}</p>" for text in self.paragraphs)
        body += self.table.to_html(index=False, border=0)
        return f'<div class="mlesim-result tex2jax_ignore mathjax_ignore">{body}</div>'


def describe_evaluation(result: Evaluation) -> Description:
    ranked, options, sample = result.ranked_table, result.question, result.sample
    table = pd.DataFrame(
        {"model": ranked.index.map(str)} | ({"correct": ranked["correct"]} if "correct" in ranked else {})
    )
    for index, names in enumerate(options.column_names):
        # At least 3 decimals and 3 digits, and enough to show on which side of the null value the final bound lies.
        bound, scale = ranked[names.lower if options.sign > 0 else names.upper].iloc[0], 1.0
        if not options.scorer.metric.is_bounded:
            scale = abs(ranked[names.upper].iloc[0]) / 100 or 1.0
        distance = min([scale, *(abs(bound - null) + 1e-8 * scale for null in options.list_nulls()[index : index + 1])])
        decimals = int(np.clip(np.ceil(-np.log10(distance)), 3 if scale <= 1 else 0, 15))
        for name in names if len(options.column_names) == 1 else (names.estimate, names.corrected, names.lower):
            table[name] = [f"{value:z.{decimals}f}" for value in ranked[name]]
    if result.claim_holds is not None:
        table["p-value"] = [_format_p_value(value, options.alpha) for value in ranked["p_value"]]
        table["claim"] = np.where(ranked["rejected"], "holds", "not shown")

    claim = [_describe_pick(result), _describe_estimates(result, table), _describe_decision(result, table)]
    conditions = (
        f"This holds if the test {'groups' if sample.group_count else 'rows'} are independent, and if the models, the "
        "shortlist and any benchmark or comparator were fixed before the test labels were seen."
    )
    parts = [
        claim,
        [_describe_classes(result), *_describe_sample(result.sample, options.scorer)],
        [_describe_method(result), conditions],
    ]
    return Description(
        [" ".join(filter(None, sentences)) for sentences in parts if any(sentences)],
        table.rename(columns=_shorten_header),
    )


def describe_plan(result: Plan) -> Description:
    curve, unit, claim = result.curve, result.unit, _format_claim(result.question)
    goal = f"a power of {_format_percent(result.power)} to show of the final model that {claim}"
    columns = {f"test {unit}": curve.index.map("{:,}".format), "shortlist": curve["n_selected"]}
    table = pd.DataFrame(columns | {"power": curve["power"].map("{:.0%}".format)})
    if result.sample is None:
        return Description(_describe_assumed_plan(result, goal), table.drop(columns="shortlist"))
    goal += _describe_majority_class(result.sample, result.question)
    if result.n_test is None:
        answer = (
            f"No test size will give {goal}. The most that any size gives is {curve['power'].max():.0%}, because the "
            "validation results leave too much doubt that the claim is true. Ask for less, improve the models, or "
            f"validate on more {unit}."
        )
    else:
        shortlist = _format_count(curve["n_selected"][result.n_test], "model")
        answer = f"{result.n_test:,} test {unit} give {goal}. The rule {result.rule} then shortlists {shortlist}."
    basis = (
        f"This is at one-sided α = {result.question.alpha:g}. It allows for the selection bias of the best candidates, "
        f"and for the sampling error of {_format_size(result.sample, 'validation')}. It assumes that test {unit} are "
        "like those, that every candidate you tried is in the table, and that evaluate gets these validation results."
    )
    notes = " ".join(_describe_sample(result.sample, result.question.scorer))
    return Description([*filter(None, [answer, notes, basis])], table)


def _describe_assumed_plan(result: Plan, goal: str) -> list[str]:
    assert result.assumptions is not None
    expected, _, fractions, model_count, correlation = result.assumptions
    endpoints = result.question.scorer.metric.endpoints
    answer = f"No test size up to {result.curve.index.max():,} rows gives {goal}."
    if result.n_test is not None:
        counts = [
            f"{fraction * result.n_test:,.0f} {each.unit}" for each, fraction in zip(endpoints, fractions, strict=True)
        ]
        answer = f"{result.n_test:,} test rows or more give {goal}."
        answer += f" Expect about {' and '.join(counts)} among them." * (fractions != (1,))
    values = " and ".join(f"a true {each.name} of {value:g}" for each, value in zip(endpoints, expected, strict=True))
    models = f"one model with {values}"
    if model_count > 1:
        models = (
            f"{model_count:,} models that each have {values}, and a correlation of {correlation:g} between their errors"
        )
    return [answer, f"This is at one-sided α = {result.question.alpha:g}. It assumes independent rows, and {models}."]


def describe_ranking(result: Ranking) -> Description:
    table, best, [endpoint] = result.table, result.best_set, result.scorer.metric.endpoints
    decimals = 3 if endpoint.is_bounded else int(np.clip(3 - np.log10(table["estimate"].iloc[0] or 1), 0, 15))
    estimates, confidence = [f"{value:.{decimals}f}" for value in table["estimate"]], _format_percent(1 - result.alpha)
    tie = f", as {_format_count(count, 'other')} did" if (count := int(table["rank"].eq(1).sum()) - 1) else ""
    leader = (
        f"Of {len(table):,} models on {_format_size(result.sample, 'test')}, {table.index[0]} had the "
        f"{'highest' if result.scorer.sign > 0 else 'lowest'} {endpoint.name}, {estimates[0]}{tie}."
    )
    best_set = f"With {confidence} confidence, it is the best."
    if len(best) > 1:
        best_set = f"With {confidence} confidence, the best is among these {len(best):,}: {_format_list(best)}."
    rejected = result.test.rejected
    bounds = "skewness-corrected Tango" if endpoint.is_bounded else "tail-adjusted normal"
    ranks = (
        f"With {confidence} confidence, all true ranks lie in their intervals at once. The test tells apart "
        f"{rejected.sum():,} of {_format_count(len(rejected), 'pair')}. The rest are undecided."
    )
    method = (
        f"Method: maxT over all pairs with {bounds} bounds, and a model confidence set. "
        f"This holds if the test {'groups' if result.sample.group_count else 'rows'} "
        "are independent, and if no model was tuned on them."
    )
    columns = {
        "model": table.index.map(str),
        "estimate": estimates,
        "rank": table["rank"],
        "interval": table["rank_lower"].astype(str) + " to " + table["rank_upper"].astype(str),
        "may be best": np.where(table.index.isin(best), "yes", "no"),
    }
    notes = " ".join(_describe_sample(result.sample, result.scorer))
    return Description([*filter(None, [f"{leader} {best_set}", ranks, notes, method])], pd.DataFrame(columns))


def _shorten_header(name: str) -> str:
    """ "sensitivity_lower" follows "sensitivity", and becomes "lower"."""
    return name.rpartition("_")[2]


def _describe_pick(result: Evaluation) -> str:
    ranked, options, size = result.ranked_table, result.question, _format_size(result.sample, "test")
    has_counts = "correct" in ranked
    score = f"was right on {ranked['correct'].iloc[0]:,} of {size}." if has_counts else f"was tested on {size}."
    if len(ranked) == 1:
        return f"{result.final} {score}"
    criterion = f"by the rule {result.rule}"
    if not result.rule:
        endpoints = " plus ".join(endpoint.name for endpoint in options.scorer.metric.endpoints)
        best = f"for the {'highest' if options.sign > 0 else 'lowest'} {endpoints}"
        totals = options.sign * ranked[[names.estimate for names in options.column_names]].sum(axis=1)
        is_restricted = totals.iloc[0] < totals.max() and not np.isclose(totals.iloc[0], totals.max(), atol=0)
        criterion = ("as the most often correct" if has_counts else best) + " of those that pass" * bool(is_restricted)
    tie = f" (a tie with {_format_list(result.tied, ', ', 3)} went to the first name)" if result.tied else ""
    return f"Of {len(ranked):,} models tested together, {result.final} was chosen {criterion}{tie}. It {score}"


def _describe_estimates(result: Evaluation, table: pd.DataFrame) -> str:
    final, options, sentences = table.iloc[0], result.question, []
    if result.comparator_correct is not None:
        sentences.append(f"The comparator {options.comparator} was right on {result.comparator_correct:,}.")
    for endpoint, names in zip(options.scorer.metric.endpoints, options.column_names, strict=True):
        subject = f"Its {endpoint.name}" + f" minus that of {options.comparator}" * options.has_comparator
        corrected = f", or {final[names.corrected]} corrected for the choice" if len(table) > 1 else ""
        side, bound = ("lower", final[names.lower]) if options.sign > 0 else ("upper", final[names.upper])
        confidence = f"a one-sided {_format_percent(1 - options.alpha)} {side} confidence bound of {bound}"
        sentences.append(f"{subject} is estimated at {final[names.estimate]}{corrected}, with {confidence}.")
    return " ".join(sentences)


def _describe_decision(result: Evaluation, table: pd.DataFrame) -> str:
    if result.claim_holds is None:
        return "No benchmark or comparator was given, so there is no decision."
    p_value, verb = table["p-value"].iloc[0], "shows" if result.claim_holds else "does not show"
    evidence = f"adjusted p {'' if p_value.startswith('<') else '= '}{p_value}"
    caveat = _describe_majority_class(result.sample, result.question)
    decision = f"The test {verb} that {_format_claim(result.question)} ({evidence}){caveat}."
    if result.shortage is None:
        return decision
    unit, available, required = result.shortage
    remedy = f"that takes at least {required:,} {unit}" if required else "no test size could"
    return f"{decision} With {available:,} {unit}, it could not show that even if every row were right: {remedy}."


def _describe_majority_class(sample: SampleSummary, options: ClaimOptions) -> str:
    """A clause for the decision sentence, if a constant prediction meets the benchmark."""
    name, accuracy = sample.majority_class or ("", 0.0)
    if options.benchmark is None or accuracy < np.max(options.benchmark):
        return ""
    return f", but always predicting the majority class ({name}) meets that benchmark too, with {accuracy:.3f}"


def _describe_classes(result: Evaluation) -> str:
    if result.by_class is None:
        return ""
    by_size = result.by_class.sort_values("n", ascending=False, kind="stable")
    counts = _format_list([f"{label}: {correct:,} of {n:,}" for label, correct, n in by_size.itertuples()])
    sentence = f"Correct predictions of {result.final} by class: {counts}."
    if result.sample.majority_class is None:
        return sentence
    name, accuracy = result.sample.majority_class
    return f"Always predicting the largest class ({name}) would score {accuracy:.3f}. {sentence}"


def _describe_sample(sample: SampleSummary, scorer: Scorer) -> Iterator[str]:
    if (positive_class := scorer.positive_class) is not None:
        yield f"The positive class is {positive_class}."
    if sample.has_numeric_classes:
        yield "The labels are numbers, and only exact matches count; for ratings or amounts, use the metric mae."
    if missing := sample.missing:
        counts = _format_list([f"{name}: {count:,}" for name, count in missing.items()])
        yield f"{_format_count(sum(missing.values()), 'missing answer')} counted as wrong ({counts})."


def _describe_method(result: Evaluation) -> str:
    options = result.question
    if options.method == Method.WALD:
        return "Method: maxT with Wald bounds, which makes too many false claims on small test sets."
    bounds = "skewness-corrected Tango" if options.has_comparator else "Clopper–Pearson"
    if not options.scorer.metric.is_bounded:
        bounds = "tail-adjusted normal" if options.has_comparator else "log-normal"
    details = " for an effective sample size" * (not result.is_binomial and options.scorer.metric.is_bounded)
    details += ", weighted by the validation results" * result.is_weighted
    text = f"Method: {'maxT' if options.method == Method.EXACT else 'Bonferroni'} with {bounds} bounds{details}."
    if not options.scorer.metric.is_bounded:
        return f"{text} They can fail if rare losses are far larger than any that was observed."
    if len(options.column_names) > 1 and options.null is not None:
        return f"{text} The correction covers the joint claim; the bounds are not simultaneous across both measures."
    return text


def _format_claim(options: ClaimOptions) -> str:
    names = [endpoint.name for endpoint in options.scorer.metric.endpoints]
    if not options.has_comparator:
        relation = "exceeds" if options.sign > 0 else "is below"
        return " and ".join(
            f"its {name} {relation} {null:g}" for name, null in zip(names, options.list_nulls(), strict=True)
        )
    if np.any(options.margin):
        margins = " and ".join(
            f"{abs(null):g} in {name}" for name, null in zip(names, options.list_nulls(), strict=True)
        )
        return f"it is non-inferior to {options.comparator}, with a margin of {margins}"
    if names == ["accuracy"]:
        return f"it is more accurate than {options.comparator}"
    return f"it has a {'higher' if options.sign > 0 else 'lower'} {' and '.join(names)} than {options.comparator}"


def _format_size(sample: SampleSummary, role: str) -> str:
    rows = _format_count(sample.row_count, f"{role} row")
    return f"{rows} in {_format_count(sample.group_count, 'group')}" if sample.group_count else rows


def _format_p_value(value: float, alpha: float) -> str:
    """At least 2 significant digits, and enough to show on which side of ``alpha`` the value lies."""
    if value < 1e-4 <= alpha:
        return "< 0.0001"
    texts = (f"{value:.{digits}g}" for digits in range(2, 18))
    return next(text for text in texts if (float(text) < alpha) == (value < alpha))


def _format_list(items: Sequence[object], separator: str = "; ", limit: int = _MAX_LISTED) -> str:
    remainder = [f"and {len(items) - limit:,} more"] if len(items) > limit else []
    return separator.join([*map(str, items[:limit]), *remainder])


def _format_percent(proportion: float) -> str:
    return f"{100 * proportion:.6g}%"


def _format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
