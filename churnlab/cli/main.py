"""The `churnlab` command."""

import sys
from typing import Any

import click

from churnlab import __version__
from churnlab.cli.analysis import inspect, score, segment, train
from churnlab.cli.app import app
from churnlab.cli.listing import models, runs
from churnlab.errors import ChurnlabError, explain


class _Commands(click.Group):
    """A mistake of the user's exits with 2, any other error with 1, and neither shows a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
            raise
        except Exception as error:
            click.echo(f"Error: {explain(error)}", err=True)
            sys.exit(2 if isinstance(error, ChurnlabError | OSError) else 1)


@click.group(cls=_Commands, commands=[app, inspect, segment, train, score, runs, models])
@click.version_option(__version__, prog_name="churnlab")
def main() -> None:
    """Customer segments, churn models and the money at risk.

    Runs are stored in the workspace (CHURNLAB_HOME, else your user-data folder), where the dashboard shows them.
    """
