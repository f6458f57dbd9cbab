"""What commands print: results on standard output, and progress and warnings on standard error."""

import json
import os
import shlex
import signal
import subprocess
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from typing import Any

import click
import rich.progress
from rich.console import Console
from rich.table import Table

from churnlab.progress import Progress, ProgressStatus
from churnlab.text import format_duration
from churnlab.window import Window

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")

# In a pipe or a file, a table gets this many characters of width, so that no row wraps.
_UNLIMITED_WIDTH = 10_000
_REFRESH_SECONDS = 0.1


def print_json(result: dict[str, Any]) -> None:
    """Print a command's whole result. With --json, nothing else may go to standard output."""
    click.echo(json.dumps(result, indent=2))


def window_json(window: Window | None, as_of: date | None) -> dict[str, Any]:
    """The JSON keys that say what period a probability covers, and from which day."""
    return {
        "window_days": window.whole_days if window else None,
        "as_of": as_of.isoformat() if as_of else None,
    }


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print rows in aligned columns. In a terminal a long cell wraps, and is never cut short."""
    table = Table(*headers, box=None, pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*row)
    # The cells hold users' text, which Rich must not read as markup.
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = _UNLIMITED_WIDTH
    console.print(table)


def join_for_shell(words: Sequence[str]) -> str:
    """Join words as they are to be typed, with the quotes that this system's shell needs."""
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def print_warning(message: str) -> None:
    """Print a warning on standard error, where it does not spoil a piped result."""
    click.echo(f"Warning: {message}", err=True)


@contextmanager
def show_progress(from_start: bool = True) -> Iterator[Progress]:
    """Show the progress of the work inside the block, and let Ctrl+C stop it.

    A terminal gets a bar, and a pipe or a file a line for each stage. The first Ctrl+C asks the
    work to stop and keep its best result so far. A second one aborts the command.

    Parameters
    ----------
    from_start
        Whether the clock, and so any time budget, runs from the start of the process. Otherwise
        it runs from now.

    Yields
    ------
    Progress
        The object to hand to the workflow.
    """
    # `main.run` passes the process's start time as the context object.
    start_time = click.get_current_context().obj if from_start else None
    progress = Progress(start_time)

    def request_stop(*_: Any) -> None:
        progress.request_stop()
        signal.signal(signal.SIGINT, previous_handler)

    previous_handler = signal.signal(signal.SIGINT, request_stop)
    finished = threading.Event()
    display_thread = threading.Thread(target=_display_until_finished, args=(progress, finished))
    display_thread.start()
    try:
        yield progress
    finally:
        finished.set()
        display_thread.join()
        signal.signal(signal.SIGINT, previous_handler)


def _display_until_finished(progress: Progress, finished: threading.Event) -> None:
    console = Console(stderr=True)
    bar = rich.progress.Progress(
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        rich.progress.TextColumn("{task.description}", markup=False),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
    logged_stage = None
    with bar:
        task = bar.add_task("", total=1)
        while not finished.wait(_REFRESH_SECONDS):
            status = progress.status()
            description = _describe_status(status)
            bar.update(task, completed=status.fraction, description=description)
            if not console.is_terminal and status.stage != logged_stage:
                click.echo(f"{status.fraction:4.0%} {description}", err=True)
                logged_stage = status.stage


def _describe_status(status: ProgressStatus) -> str:
    if not status.seconds_left:
        return status.stage
    return f"{status.stage}, up to {format_duration(status.seconds_left)} left"
