"""The command line: arguments and printing."""

import atexit
import gc
import sys
from typing import Any

import click

from mlesim import __version__
from mlesim.cli.messages import translate_keywords
from mlesim.cli.own_models import evaluate, plan, rank, shortlist
from mlesim.cli.simulation import init, simulate
from mlesim.errors import MlesimError

_EXIT_INVALID_INPUT, _EXIT_FAILURE, _EXIT_INTERRUPTED = 2, 1, 130


class _ErrorHandlingGroup(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except MlesimError as error:
            command = self.commands[str(ctx.invoked_subcommand)]
            click.echo(f"Error: {translate_keywords(str(error), command)}", err=True)
            sys.exit(_EXIT_INVALID_INPUT if isinstance(error, ValueError) else _EXIT_FAILURE)
        except KeyboardInterrupt:
            hint = " Run the same command to resume." if ctx.invoked_subcommand == simulate.name else ""
            click.echo(f"Interrupted.{hint}", err=True)
            sys.exit(_EXIT_INTERRUPTED)


@click.group(
    cls=_ErrorHandlingGroup,
    commands=[shortlist, plan, evaluate, rank, simulate, init],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(__version__, prog_name="mlesim")
def main() -> None:
    """Take several prediction models to the test set, and correct for it with the maxT test."""
    # Collecting the imported libraries' objects at exit would take a fifth of a short command's time.
    atexit.register(gc.freeze)
