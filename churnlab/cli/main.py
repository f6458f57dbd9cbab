"""The `churnlab` command: its list of subcommands, and how it reports errors and exits."""

import io
import os
import sys
import threading
from typing import Any

import click

from churnlab import STARTED, __version__
from churnlab.cli.commands.app import app
from churnlab.cli.commands.campaign import campaign
from churnlab.cli.commands.inspect import inspect
from churnlab.cli.commands.listing import models, runs
from churnlab.cli.commands.readout import readout
from churnlab.cli.commands.replicate import replicate
from churnlab.cli.commands.report import report
from churnlab.cli.commands.score import score
from churnlab.cli.commands.segments import assign, segment
from churnlab.cli.commands.train import train
from churnlab.cli.terminal import join_for_shell
from churnlab.data.sources.questions import CurrencyQuestion
from churnlab.errors import AmbiguousInputError, describe_error, is_expected_error

_COMMANDS = [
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
]
# Click exits with the same code for an option that it refuses.
_EXIT_USER_MISTAKE = 2
_EXIT_FAILURE = 1


class _ErrorReportingGroup(click.Group):
    """A group of commands that report any error in words, without a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        """Run the subcommand. A mistake of the user's exits with 2, and any other error with 1."""
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
            # Click deals with these itself.
            raise
        except Exception as error:
            message = f"Error: {describe_error(error)}"
            if isinstance(error, AmbiguousInputError):
                message += f"\n{_how_to_answer(error)}"
            click.echo(message, err=True)
            sys.exit(_EXIT_USER_MISTAKE if is_expected_error(error) else _EXIT_FAILURE)


def _how_to_answer(question: AmbiguousInputError) -> str:
    """List each possible answer as the option to type, quoted for this system's shell."""
    # An option is named after its setting: `tenure_unit` is --tenure-unit, `end_column` is --end.
    option = "--" + question.setting.removesuffix("_column").replace("_", "-")
    lines = ["Answer with:"]
    for answer, label in question.choices.items():
        lines.append(f"  {join_for_shell([option, answer])}  ({label})")
    if isinstance(question, CurrencyQuestion):
        template = join_for_shell([option, question.rates_template])
        lines.append(f"  {template}  (Convert at your own rates)")
    return "\n".join(lines)


@click.group(cls=_ErrorReportingGroup, commands=_COMMANDS)
@click.version_option(__version__, prog_name="churnlab")
def main() -> None:
    """Customer segments, churn models and the money at risk.

    Runs are stored in the workspace (CHURNLAB_HOME, else your user-data folder), where the
    dashboard shows them.
    """


def run() -> None:
    """Run the command that is in `sys.argv`, and end the process.

    Click's context object is the time at which the process started, from which a time budget
    counts.
    """
    # On Windows, piped output would otherwise be in a legacy code page, such as cp1252.
    # A file's name that is not UTF-8 is printed as the bytes that it was given in.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        # On Windows, Click would expand a * or a $ even in quotes.
        main(prog_name="churnlab", obj=STARTED, windows_expand_args=False)
    except SystemExit as exit_request:
        # A normal exit would wait for the thread of an abandoned fit, such as one that is still
        # loading TensorFlow, and so overrun the time budget. `os._exit` does not wait.
        if _has_running_threads():
            sys.stdout.flush()
            os._exit(exit_request.code if isinstance(exit_request.code, int) else 0)
        raise


def _has_running_threads() -> bool:
    """Whether any thread is left that Python would wait for before it exits."""
    main_thread = threading.main_thread()
    return any(thread is not main_thread and not thread.daemon for thread in threading.enumerate())
