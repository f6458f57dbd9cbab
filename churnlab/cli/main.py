"""The `churnlab` command."""

import io
import os
import sys
import threading
from typing import Any

import click

from churnlab import STARTED, __version__
from churnlab.cli.commands.app import app
from churnlab.cli.commands.campaign import campaign
from churnlab.cli.commands.listing import models, runs
from churnlab.cli.commands.replicate import replicate
from churnlab.cli.commands.report import readout, report
from churnlab.cli.commands.score import inspect, score
from churnlab.cli.commands.segments import assign, segment
from churnlab.cli.commands.train import train
from churnlab.cli.options import how_to_answer
from churnlab.errors import AmbiguousInputError, describe_error, is_expected_error


class _Commands(click.Group):
    """A mistake of the user's exits with 2, any other error with 1, and neither shows a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
            raise
        except Exception as error:
            click.echo(
                f"Error: {describe_error(error)}{how_to_answer(error) if isinstance(error, AmbiguousInputError) else ''}",
                err=True,
            )
            sys.exit(2 if is_expected_error(error) else 1)


@click.group(
    cls=_Commands,
    commands=[
        app,
        inspect,
        segment,
        assign,
        train,
        score,
        campaign,
        readout,
        report,
        replicate,
        runs,
        models,
    ],
)
@click.version_option(__version__, prog_name="churnlab")
def main() -> None:
    """Customer segments, churn models and the money at risk.

    Runs are stored in the workspace (CHURNLAB_HOME, else your user-data folder), where the dashboard shows them.
    """


def run() -> None:
    # On Windows a pipe would get the old code page, and Click would expand a * or a $ even in quotes.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        main(prog_name="churnlab", obj=STARTED, windows_expand_args=False)
    except SystemExit as done:
        # Python would wait for a fit that was given up, such as one still loading TensorFlow, and overrun the budget.
        if any(
            thread is not threading.main_thread() and not thread.daemon
            for thread in threading.enumerate()
        ):
            sys.stdout.flush()
            os._exit(done.code if isinstance(done.code, int) else 0)
        raise
