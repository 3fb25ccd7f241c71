"""`mlesim shortlist`, `mlesim plan`, `mlesim evaluate` and `mlesim rank`."""

import json
from typing import Any

import click
from click.core import ParameterSource

import mlesim
from mlesim.cli.parameters import (
    ASSUMPTION_PARAMETERS,
    HYPOTHESIS_PARAMETERS,
    REPORT_PARAMETER,
    SELECTION_PARAMETERS,
    TABLE_PARAMETERS,
    ListCommand,
    split_options,
    unpack_numbers,
)
from mlesim.errors import InputError
lazy from mlesim.io.loading import load_table
lazy from mlesim.io.names import has_name
lazy from mlesim.io.scoring import MissingPolicy
lazy from mlesim.metrics.catalogue import METRICS

_ASSUMPTION_NAMES = {str(each.name) for each in ASSUMPTION_PARAMETERS}


def _print_result(result: Any, as_json: bool) -> None:
    click.echo(json.dumps(result.to_dict(), indent=2, allow_nan=False) if as_json else result)


@click.command(cls=ListCommand, params=[*TABLE_PARAMETERS, *SELECTION_PARAMETERS])
@click.option("--n-test", type=int, required=True, help="The number of test rows, or with --groups of groups.")
def shortlist(as_json: bool, **options: Any) -> None:
    """Select the candidates to test, from validation predictions."""
    reader_options, options = split_options(options)
    labels, predictions = mlesim.read_predictions(**reader_options)
    names = mlesim.shortlist(labels, predictions, **options)
    if options["missing"] == "wrong":
        kind = METRICS[options["metric"]].input.kind
        table, _ = load_table(labels, predictions, kind=kind, classes=options["classes"], missing=MissingPolicy.WRONG)
        counts = table.missing_counts
        click.echo(f"Missing answers counted as wrong: {counts.sum():,}, at most {counts.max():,} a model.", err=True)
    settings = {name: options[name] for name in ("n_test", "rule", "metric")}
    content = {"shortlist": names, "settings": settings, "version": mlesim.__version__}
    click.echo(json.dumps(content, indent=2) if as_json else "\n".join(map(str, names)))


@click.command(
    cls=ListCommand, params=[*TABLE_PARAMETERS, *SELECTION_PARAMETERS, *HYPOTHESIS_PARAMETERS, *ASSUMPTION_PARAMETERS]
)
@click.option("--power", default=0.8, help="The target power.")
def plan(as_json: bool, **options: Any) -> None:
    """Compute the test size for a target power, from all candidates' validation predictions or from --expected."""
    get_source = click.get_current_context().get_parameter_source
    given = {
        name: value for name, value in options.items() if value != () and get_source(name) != ParameterSource.DEFAULT
    }
    allowed = options.keys() - _ASSUMPTION_NAMES
    if "expected" in given:
        allowed = _ASSUMPTION_NAMES | {"benchmark", "power", "alpha", "metric"}
    if unused := sorted(given.keys() - allowed):
        flag = "FILE" if unused[0] == "path" else f"--{unused[0].replace('_', '-')}"
        raise click.UsageError(f"{flag} cannot be used {'with' if 'expected' in given else 'without'} --expected.")
    if "expected" in given:
        assumptions = unpack_numbers(given)
        assumptions.setdefault("benchmark", None)
        _print_result(mlesim.compute_sample_size(**assumptions), as_json)
        return
    reader_options, options = split_options({name: options[name] for name in allowed})
    _print_result(mlesim.plan(*mlesim.read_predictions(**reader_options), **options), as_json)


@click.command(
    cls=ListCommand, params=[*TABLE_PARAMETERS, *SELECTION_PARAMETERS, *HYPOTHESIS_PARAMETERS, REPORT_PARAMETER]
)
@click.option("--validation", multiple=True, metavar="FILE", help="Validation predictions, to select the final model.")
@click.option("--validation-sheet", metavar="NAME", help="Their sheet, if several hold a table.")
def evaluate(
    as_json: bool, report: str | None, validation: tuple[str, ...], validation_sheet: str | None, **options: Any
) -> None:
    """Select the final model and test it, from test predictions.

    The exit status is 0 whether or not the claim holds, and 2 for invalid input.
    """
    reader_options, options = split_options(options)
    labels, predictions = mlesim.read_predictions(**reader_options)
    test_paths = reader_options["path"]
    if validation:
        candidates = [name for name in predictions if not has_name(name, filter(None, [options["comparator"]]))]
        reader_options |= {"path": validation, "sheet": validation_sheet, "models": candidates, "ignore": ()}
        try:
            options["validation"] = mlesim.read_predictions(**reader_options)
        except InputError as error:
            raise InputError(f"In the validation data: {error}".replace("sheet=", "validation_sheet=")) from None
    _print_result(result := mlesim.evaluate(labels, predictions, **options), as_json)
    if report is not None:
        result.save_report(report, sources=[*test_paths, *validation])


@click.command(cls=ListCommand, params=[*TABLE_PARAMETERS, REPORT_PARAMETER])
@click.option("--alpha", default=0.05, help="The probability that any interval misses.")
def rank(as_json: bool, report: str | None, **options: Any) -> None:
    """Rank the models, and find those that may be the best, from test predictions."""
    reader_options, options = split_options(options)
    _print_result(result := mlesim.rank_models(*mlesim.read_predictions(**reader_options), **options), as_json)
    if report is not None:
        result.save_report(report, sources=reader_options["path"])
