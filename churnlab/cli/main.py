"""The `churnlab` command: its list of subcommands, and how it reports errors and exits.

A subcommand's module is imported when it is called, so that the list of them appears at once.
"""

import gc
import io
import os
import sys
import threading
from pkgutil import resolve_name
from typing import Any, NamedTuple

import click

from churnlab import STARTED, __version__
from churnlab.errors import AmbiguousInputError, describe_error, is_expected_error


class _Subcommand(NamedTuple):
    """The `module` in `cli.commands` that holds a subcommand, and its `summary` for the list."""

    module: str
    summary: str


_SUBCOMMANDS = {
    "app": _Subcommand("app", "Start the dashboard."),
    "inspect": _Subcommand("inspect", "Show how files are understood."),
    "trends": _Subcommand("trends", "Show whether churn is rising, and where."),
    "segment": _Subcommand("segments", "Find segments, and store the run."),
    "assign": _Subcommand("segments", "Put the customers of a new file into a run's segments."),
    "train": _Subcommand("train", "Tune and test a model, and store the run."),
    "score": _Subcommand("score", "Write each customer's probability, value and status."),
    "forecast": _Subcommand("trends", "Forecast the leavers, and the revenue that they take."),
    "campaign": _Subcommand("campaign", "Choose whom to contact, and hold a control group back."),
    "readout": _Subcommand("readout", "Compare those who were contacted with their control group."),
    "uplift": _Subcommand("uplift", "Learn from a test whom an offer moves."),
    "report": _Subcommand("report", "Write a summary for a director, with the charts behind it."),
    "project": _Subcommand("projects", "Show a project's history, and set up its refresh."),
    "refresh": _Subcommand("projects", "Take in a project's newest data, and write its outputs."),
    "replicate": _Subcommand("replicate", "Run a paper's experiment on your files."),
    "runs": _Subcommand("listing", "List the stored runs and campaigns."),
    "models": _Subcommand("listing", "List the models, optimizers and segment methods."),
}
# Click exits with the same code for an option that it refuses.
_EXIT_USER_MISTAKE = 2
_EXIT_FAILURE = 1
# With Python's 700, the libraries that a command loads on its way would set off many collections.
_NEW_OBJECTS_PER_COLLECTION = 100_000


class _CommandGroup(click.Group):
    """A group of commands that are imported on use, and report any error in words."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        """Return the subcommands' names, in the order of an analyst's work."""
        return list(_SUBCOMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Import a subcommand, if there is one of this name."""
        if cmd_name not in _SUBCOMMANDS:
            return None
        module = _SUBCOMMANDS[cmd_name].module
        command: click.Command = resolve_name(f"churnlab.cli.commands.{module}:{cmd_name}")
        if not gc.isenabled():
            # `run` has held the garbage collector back for these imports.
            gc.freeze()
            gc.set_threshold(_NEW_OBJECTS_PER_COLLECTION)
            gc.enable()
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the subcommands without importing them."""
        with formatter.section("Commands"):
            formatter.write_dl([(name, entry.summary) for name, entry in _SUBCOMMANDS.items()])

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
    # These load the numeric libraries, as the subcommand that asked has done already.
    from churnlab.cli.terminal import join_for_shell
    from churnlab.data.sources.questions import CurrencyQuestion

    # An option is named after its setting: `tenure_unit` is --tenure-unit, `end_column` is --end.
    option = "--" + question.setting.removesuffix("_column").replace("_", "-")
    lines = ["Answer with:"]
    for answer, label in question.choices.items():
        lines.append(f"  {join_for_shell([option, answer])}  ({label})")
    if isinstance(question, CurrencyQuestion):
        template = join_for_shell([option, question.rates_template])
        lines.append(f"  {template}  (Convert at your own rates)")
    return "\n".join(lines)


# Click reads the stand-ins' names to suggest a command for a mistyped one.
@click.group(cls=_CommandGroup, commands=[click.Command(name) for name in _SUBCOMMANDS])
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
    # Importing the libraries makes millions of lasting objects. Keeping the garbage collector away
    # from them saves a second of every command.
    gc.disable()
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
        # Nor does Python need to look through every object for garbage before it exits.
        gc.freeze()
        raise


def _has_running_threads() -> bool:
    """Whether any thread is left that Python would wait for before it exits."""
    main_thread = threading.main_thread()
    return any(thread is not main_thread and not thread.daemon for thread in threading.enumerate())
