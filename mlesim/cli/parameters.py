"""The options that the commands on tables of predictions share."""

import re
from pathlib import Path
from typing import Any

import click
from click import Option

from mlesim.inference.method import Method
from mlesim.metrics.names import MetricName
from mlesim.selection.names import RECOMMENDED_RULE, RuleName
lazy from mlesim.api.document import validate_report_path

_RULES = click.Choice([str(name) for name in RuleName], case_sensitive=False)
_METHODS = click.Choice([str(name) for name in Method], case_sensitive=False)
_METRICS = click.Choice([str(name) for name in MetricName], case_sensitive=False)
_MISSING_POLICIES = click.Choice(["error", "wrong"], case_sensitive=False)
_NAME_LISTS, _NUMBER_LISTS = {"--models", "--ignore", "--classes"}, {"--benchmark", "--margin", "--expected"}
_READER_PARAMETERS = [
    click.Argument(["path"], metavar="FILE...", nargs=-1, type=click.Path(path_type=Path)),
    Option(["--label"], metavar="COLUMN", help="The column of true classes or values."),
    Option(["--groups"], metavar="COLUMN", help="The column of groups, such as patients, whose rows are dependent."),
    Option(["--models"], multiple=True, metavar="NAME...", help="Use only these models."),
    Option(["--ignore"], multiple=True, metavar="NAME...", help="Exclude these columns or models."),
    Option(["--item-column"], multiple=True, metavar="COLUMN", help="Identifies an item; repeat for a compound key."),
    Option(["--model-column"], metavar="COLUMN", help="Model names, in long format or with one row a model."),
    Option(["--value-column"], metavar="COLUMN", help="Predictions, in long format or with one file a model."),
    Option(["--allow-repeats"], is_flag=True, help="Accept rows that appear to repeat an item."),
    Option(["--sheet"], metavar="NAME", help="The workbook's sheet, if several hold a table."),
    Option(["--encoding"], metavar="NAME", help="The text encoding.  [default: detected]"),
]
TABLE_PARAMETERS = [
    *_READER_PARAMETERS,
    Option(["--correct"], is_flag=True, help="There are no labels: each cell is right (1) or wrong (0)."),
    Option(["--metric"], type=_METRICS, default=str(MetricName.ACCURACY), help="score and loss take no labels."),
    Option(["--positive-class"], metavar="CLASS", help="The class that scores and sensitivity refer to."),
    Option(["--classes"], multiple=True, metavar="CLASS...", help="All classes, if ambiguous."),
    Option(["--missing"], type=_MISSING_POLICIES, default="error", help="How to treat an item without an answer."),
    Option(["--json", "as_json"], is_flag=True, help="Print JSON."),
]
SELECTION_PARAMETERS = [
    Option(["--comparator"], metavar="NAME", help="The model to compare with; it is not a candidate."),
    Option(["--rule"], type=_RULES, default=str(RECOMMENDED_RULE), help="Selects the shortlist and the final model."),
]
ASSUMPTION_PARAMETERS = [
    Option(
        ["--expected"], type=float, multiple=True, help="In place of FILE: the true performance; two for both measures."
    ),
    Option(["--n-models"], default=1, help="With --expected: the number of models."),
    Option(["--correlation"], default=0.5, help="With --expected: the correlation between the models' errors."),
    Option(["--prevalence"], type=float, help="With --expected: the proportion of positives."),
]
REPORT_PARAMETER = Option(
    ["--report"],
    metavar="FILE.html",
    callback=lambda _, __, path: path and validate_report_path(path),
    help="Also write a self-contained report.",
)
HYPOTHESIS_PARAMETERS = [
    Option(["--benchmark"], type=float, multiple=True, help="The value to beat; two for sensitivity_specificity."),
    Option(["--margin"], type=float, multiple=True, help="The non-inferiority margin against the comparator."),
    Option(["--alpha"], default=0.025, help="The one-sided type 1 error rate."),
    Option(["--method"], type=_METHODS, default=str(Method.EXACT), help="wald is the published test."),
]


class ListCommand(click.Command):
    """Lets a list option consume all arguments up to the next option, which click does not support."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        expanded: list[str] = []
        list_flag = None
        for argument in args:
            if argument.startswith("--") or argument == "-h":
                list_flag = argument if argument in _NAME_LISTS | _NUMBER_LISTS else None
            elif list_flag in _NUMBER_LISTS and not re.fullmatch(r"[\d.e-]+", argument):
                list_flag = None
            elif list_flag and expanded[-1] != list_flag:
                expanded.append(list_flag)
            expanded.append(argument)
        return super().parse_args(ctx, expanded)


def split_options(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keywords of `read_predictions`, and those of the command's own function."""
    if not options["path"]:
        raise click.UsageError("Missing argument 'FILE...'.")
    options = unpack_numbers(options)
    needs_no_labels = options["metric"] in (MetricName.SCORE, MetricName.LOSS)
    if options.pop("correct") == (has_labels := options["label"] is not None) and (has_labels or not needs_no_labels):
        raise click.UsageError("Pass either --label COLUMN or --correct.")
    if options["models"] and options.get("comparator") is not None:
        options["models"] += (options["comparator"],)
    reader_options = {str(each.name): options.pop(str(each.name)) for each in _READER_PARAMETERS}
    classes = options["classes"]
    return reader_options, options | {"classes": classes[0].split(",") if len(classes) == 1 else classes or None}


def unpack_numbers(options: dict[str, Any]) -> dict[str, Any]:
    """An option that takes one or two numbers becomes a number or a pair, or is dropped if it is absent."""
    lists = {name: values for name, values in options.items() if f"--{name}" in _NUMBER_LISTS}
    others = {name: value for name, value in options.items() if name not in lists}
    return others | {name: values if len(values) > 1 else values[0] for name, values in lists.items() if values}
