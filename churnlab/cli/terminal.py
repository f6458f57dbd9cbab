"""What commands print: results on standard output, progress on standard error."""

import json
import signal
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from typing import Any

import click
from rich import progress as bars
from rich.console import Console
from rich.table import Table

from churnlab.progress import Progress, ProgressStatus
from churnlab.text import format_duration
from churnlab.window import Window

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def print_json(result: dict[str, Any]) -> None:
    click.echo(json.dumps(result, indent=2))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(*headers, box=None, pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*row)
    console = Console(markup=False, emoji=False, highlight=False)
    # In a pipe or a file, a row stays on one line.
    console.width = console.width if console.is_terminal else 10_000
    console.print(table)


@contextmanager
def show_progress(from_start: bool = True) -> Iterator[Progress]:
    """Show a bar, or a line for each stage in a log. Ctrl+C stops and keeps the best so far; a second one aborts.

    The clock runs from the start of the command, or else from now.
    """
    progress, done = (
        Progress(click.get_current_context().obj if from_start else None),
        threading.Event(),
    )

    def stop(*_: Any) -> None:
        progress.request_stop()
        signal.signal(signal.SIGINT, previous)

    previous = signal.signal(signal.SIGINT, stop)
    display = threading.Thread(target=_display, args=(progress, done))
    display.start()
    try:
        yield progress
    finally:
        done.set()
        display.join()
        signal.signal(signal.SIGINT, previous)


def _display(progress: Progress, done: threading.Event) -> None:
    console, stage = Console(stderr=True), None
    columns = (
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TextColumn("{task.description}", markup=False),
    )
    with bars.Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=1)
        while not done.wait(0.1):
            status = progress.status()
            bar.update(task, completed=status.fraction, description=_describe(status))
            if not console.is_terminal and status.stage != stage:
                click.echo(f"{status.fraction:4.0%} {_describe(status)}", err=True)
                stage = status.stage


def _describe(status: ProgressStatus) -> str:
    return status.stage + (
        f", up to {format_duration(status.seconds_left)} left" if status.seconds_left else ""
    )


def window_json(window: Window | None, as_of: date | None) -> dict[str, Any]:
    """The JSON keys that say what period a probability covers, and from which day."""
    return {
        "window_days": window.whole_days if window else None,
        "as_of": as_of.isoformat() if as_of else None,
    }
