"""`mlesim simulate` and `mlesim init`."""

from pathlib import Path
from typing import Any

import click

import mlesim
from mlesim.report.book_sources import copy_book_sources
from mlesim.simulation.constants import MAX_INSTANCES, SEED, StudyName

_STUDIES = click.Choice([str(name) for name in StudyName], case_sensitive=False)


@click.command()
@click.option("--instances", type=click.IntRange(1, MAX_INSTANCES), required=True, help="The total instance count.")
@click.option("--out", type=click.Path(path_type=Path), required=True, help="The results directory.")
@click.option("--workers", type=click.IntRange(min=1), help="Processes on this machine.  [default: one a core]")
@click.option("--seed", type=click.IntRange(min=0), default=SEED, help="The root seed of all random streams.")
@click.option("--study", "studies", type=_STUDIES, multiple=True, help="Repeat for more.  [default: all but cv]")
@click.option("--keep-instances", is_flag=True, help="Save each instance for new rules. Refits those not yet saved.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
@click.option("--data", type=click.Path(path_type=Path), metavar="FILE", help="A two-class table to use as the task.")
@click.option("--label", metavar="COLUMN", help="Its column of classes.")
@click.option("--ignore", multiple=True, metavar="COLUMN", help="A column of it that is no feature; repeat for more.")
def simulate(instances: int, out: Path, studies: tuple[str, ...], **options: Any) -> None:
    """Run the simulation study, or resume or extend a run. --instances is rounded up to complete a round."""
    data, label, ignore = map(options.pop, ("data", "label", "ignore"))
    if (data is None) != (label is None) or (ignore and data is None):
        raise click.UsageError("Pass --data FILE and --label COLUMN together.")
    if data is not None:
        options["design"] = mlesim.Design(
            tasks=[mlesim.Task.from_data(data.name.partition(".")[0], data, label, ignore=ignore)]
        )
    directory = mlesim.simulate(instances, out, studies=studies or None, **options)
    click.echo(f"{directory} holds the first {instances:,} instances.")


@click.command()
@click.argument("output_directory", metavar="DIR", type=click.Path(path_type=Path))
def init(output_directory: Path) -> None:
    """Copy the book's sources to the new directory DIR."""
    copy_book_sources(output_directory)
    hint = "With the extra `book` installed, run there: jupyter-book build book"
    click.echo(f"The book's sources are in {output_directory}. {hint}")
