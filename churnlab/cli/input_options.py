"""The options that say how files are read, and what their columns are for.

There are many of them, so each decorator here gathers its options into one object for the command.
"""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, get_args

import click

from churnlab.cli.options import DAYS, kind_option, left_within_option
from churnlab.data.databases.connection import DEFAULT_TIME_LIMIT
from churnlab.data.files.input_file import InputFile
from churnlab.data.origin import (
    MAX_HISTORY_MONTHS,
    MAX_TIME_LIMIT,
    SEPARATORS,
    Origin,
    ReadOptions,
    TenureUnit,
)
from churnlab.data.outcome import OutcomeKind
from churnlab.data.places import Place, database_at, fetch_files, parse_place
from churnlab.value.assumptions import LeftWithin
from churnlab.workflows.datasets.projects import find_project
from churnlab.workflows.datasets.spec import DatasetSpec
from churnlab.workflows.datasets.storing import origin_of_run
from churnlab.workspace.store import Workspace

Command = Callable[..., None]

DATE = click.DateTime(["%Y-%m-%d"])


class PlaceType(click.Path):
    """The path of a file that exists, or a database's URL."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """Return a `Place`. An error about a URL does not quote it, as it may hold a password."""
        place = parse_place(value)
        return Path(str(super().convert(place, param, ctx))) if isinstance(place, Path) else place


project_option = click.option(
    "--project", metavar="NAME", help="The project that the files continue, or that they start."
)
DATABASE_OPTIONS = (
    click.option(
        "--tables", metavar="TABLE,...", help="In a database: the tables to read. By default all."
    ),
    click.option("--query", metavar="SQL", help="In a database: a query whose rows are read."),
    click.option(
        "--time-limit",
        type=click.IntRange(1, MAX_TIME_LIMIT),
        metavar="SECONDS",
        help=f"How long reading a database may take. By default {DEFAULT_TIME_LIMIT}.",
    ),
)
tenure_option = click.option(
    "--tenure", metavar="COLUMN", help="With --left-within ever: the time as a customer."
)
tenure_unit_option = click.option(
    "--tenure-unit", type=click.Choice(get_args(TenureUnit)), help="What that column counts."
)

# Each setting in ReadOptions has one option here, whose value goes by the field's name.
_READ_OPTIONS = (
    click.option("--encoding", metavar="NAME", help="Of text files, such as utf-8 or cp1252."),
    click.option("--separator", type=click.Choice(list(SEPARATORS)), help="Of text files."),
    click.option(
        "--decimal",
        type=click.Choice(["point", "comma"]),
        help="The decimal mark, where 1,234 could be either.",
    ),
    click.option(
        "--sheet", metavar="NAME", help="Of a workbook. * stacks the sheets with the same columns."
    ),
    *DATABASE_OPTIONS,
    click.option(
        "--renamed", metavar="NEW=OLD,...", help="Columns to read under their earlier names."
    ),
    click.option(
        "--rows",
        type=click.Choice(["customers", "subscriptions", "changes", "invoices", "purchases"]),
        help="What the rows of the file are.",
    ),
    click.option(
        "--customer", metavar="COLUMN", help="In a log or in subscriptions: the customer."
    ),
    click.option("--date", "date_column", metavar="COLUMN", help="In a log: the date."),
    click.option("--amount", metavar="COLUMN", help='In a log: the money, or "" for none.'),
    click.option(
        "--quantity", metavar="COLUMN", help='In a log: the number of items, or "" for none.'
    ),
    click.option(
        "--per-item/--per-line",
        default=None,
        help="In a log: whether the amount is the price of one item.",
    ),
    click.option(
        "--order", "order_column", metavar="COLUMN", help='In a log: the order, or "" for none.'
    ),
    click.option(
        "--amount-per",
        type=click.Choice(["line", "order"]),
        help="In a log: whose amount a line has. An order's total counts once.",
    ),
    click.option(
        "--guests", metavar="ID,...", help='In a log: the IDs that guests share, or "" for none.'
    ),
    click.option(
        "--status",
        metavar="COLUMN,...",
        help='In a log: what became of each line, or "" for none.',
    ),
    click.option(
        "--unpaid", metavar="STATUS,...", help='The statuses that are no purchases, or "" for none.'
    ),
    click.option(
        "--refund-rows", metavar="STATUS,...", help="The statuses of lines that pay money back."
    ),
    click.option(
        "--refund",
        "refund_column",
        metavar="COLUMN",
        help='In a log: the money refunded, or "" for none.',
    ),
    click.option(
        "--keep-large-amounts",
        is_flag=True,
        default=None,
        help="In a log: the amounts that look mistyped are right.",
    ),
    click.option("--currency-column", metavar="COLUMN", help='The currency, or "" for none.'),
    click.option("--money", metavar="COLUMN,...", help="In a table: the amounts to convert."),
    click.option(
        "--currency",
        metavar="CODE[=RATE],...",
        help='EUR keeps euros only, EUR,JPY=0.006 converts yen, and "" takes amounts as they are.',
    ),
    click.option(
        "--dates", type=click.Choice(["day", "month", "year"]), help="What comes first in 01/02/03."
    ),
    click.option("--cutoff", type=DATE, help="In a log: the first day of the window."),
    click.option("--window", type=DAYS, metavar="DAYS", help="The days that a risk covers."),
    click.option(
        "--history",
        type=click.IntRange(1, MAX_HISTORY_MONTHS),
        metavar="MONTHS",
        help="In subscriptions: the months before the test to learn from. By default 36.",
    ),
    click.option(
        "--start",
        "start_column",
        metavar="COLUMN",
        help="In subscriptions: the day on which each began.",
    ),
    click.option(
        "--end",
        "end_column",
        metavar="COLUMN",
        help='In subscriptions: the day of leaving, or "" for none.',
    ),
    click.option(
        "--plan", "plan_column", metavar="COLUMN", help="In a history of changes: the new plan."
    ),
    click.option("--leaving", metavar="VALUE,...", help="The plans in it that mean leaving."),
    click.option("--as-of", type=DATE, help="The day of the export. Later dates are ignored."),
    tenure_option,
    tenure_unit_option,
    click.option(
        "--main-table", metavar="TABLE", help="Of several tables: the one with the customers."
    ),
    click.option(
        "--links",
        metavar="TABLE.COLUMN=TABLE.COLUMN,...",
        help="Links to correct. With nothing after =, a column is not linked.",
    ),
    click.option(
        "--event-dates", metavar="TABLE.COLUMN,...", help="The dates that tables' rows count from."
    ),
    click.option(
        "--known-at-once",
        metavar="TABLE.COLUMN,...",
        help="Columns of events that never change, although they look as if they might.",
    ),
    click.option(
        "--events-until",
        metavar="DAY|COLUMN",
        help='With a flagged table: the last day whose events count, or "" for none.',
    ),
)


def file_options(required: bool = True) -> Callable[[Command], Command]:
    """Make a decorator that adds the FILES argument, and the options that say how to read them.

    The command receives `files`, a list of InputFile, and `read_options`, a ReadOptions. Unless
    files are `required`, the list may be empty. A database gives a file for each of its tables.
    """

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gather_options(files: tuple[Place, ...], **options: Any) -> None:
            settings = {name: options.pop(name, None) for name in ReadOptions.model_fields}
            read_options = ReadOptions(**settings)
            if not any(map(database_at, files)):
                input_files = [
                    InputFile.from_path(path) for path in files if isinstance(path, Path)
                ]
                command(files=input_files, read_options=read_options, **options)
                return
            workspace = Workspace()
            if origin := _earlier_origin(workspace, options):
                read_options = origin.with_same_tables(read_options)
            with workspace.scratch.reading_folder() as folder:
                input_files = fetch_files(files, read_options, folder)
                command(files=input_files, read_options=read_options, **options)

        decorated: Command = gather_options
        # As in a stack of decorators, the last is applied first. That keeps their order in --help.
        for add_option in reversed(_READ_OPTIONS):
            decorated = add_option(decorated)
        return click.argument(
            "files", nargs=-1, required=required, type=PlaceType(exists=True, dir_okay=False)
        )(decorated)

    return decorate


def _earlier_origin(workspace: Workspace, options: dict[str, Any]) -> Origin | None:
    """Return how the files of a command's run, campaign or project were read, if it names one."""
    if options.get("project"):
        stored = find_project(workspace, options["project"])
        return stored.origin if stored else None
    if options.get("campaign_id"):
        return workspace.dataset(workspace.campaigns.get(options["campaign_id"]).dataset).origin
    return origin_of_run(workspace, options["run"]) if options.get("run") else None


def dataset_options(command: Command) -> Command:
    """Add the `file_options`, and the options that give columns their roles.

    The command receives all of them as `spec`, a DatasetSpec. If it has a `project_option` that
    names a stored project, the spec continues that.
    """

    @file_options()
    @click.option("--target", metavar="COLUMN", help="The outcome column.")
    @click.option(
        "--positive",
        metavar="VALUE",
        multiple=True,
        help="The value in it that is the outcome. Repeat for more.",
    )
    @kind_option
    @click.option(
        "--exclude", metavar="COLUMN", multiple=True, help="Leave a column out. Repeat for more."
    )
    @click.option(
        "--include", metavar="COLUMN", multiple=True, help="Use a column that was left out."
    )
    @left_within_option
    @wraps(command)
    def gather_options(
        files: list[InputFile],
        read_options: ReadOptions,
        target: str | None,
        positive: tuple[str, ...],
        kind: OutcomeKind | None,
        exclude: tuple[str, ...],
        include: tuple[str, ...],
        left_within: LeftWithin | None,
        **options: Any,
    ) -> None:
        spec = DatasetSpec(
            files=files,
            read_options=read_options,
            target=target,
            positive=positive,
            kind=kind,
            exclude=exclude,
            include=include,
            left_within=left_within,
            places=click.get_current_context().params["files"],
        )
        if options.get("project") and (earlier := find_project(Workspace(), options["project"])):
            spec = spec.continuing(earlier)
        command(spec=spec, **options)

    return gather_options
