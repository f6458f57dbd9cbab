"""The options that say how files are read, and what their columns are for."""

import math
import os
import shlex
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, get_args

import click

from churnlab.campaigns.plan import MAX_AMOUNT
from churnlab.data.files.formats.base import InputFile
from churnlab.data.origin import SEPARATORS, ReadOptions, TenureUnit
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.models.training.cluster.connection import CLUSTER_VARIABLE
from churnlab.text import quote_names
from churnlab.value.assumptions import EVER
from churnlab.workflows.datasets.spec import DatasetSpec
from churnlab.workspace.records.datasets import MAX_SEED

Command = Callable[..., None]
seed_option = click.option(
    "--seed", type=click.IntRange(0, MAX_SEED), default=0, help="Fixes every random choice."
)
OUTPUT_PATH = click.Path(dir_okay=False, writable=True, path_type=Path)
out_option = click.option("--out", required=True, type=OUTPUT_PATH, help="The CSV file to write.")
model_option = click.option(
    "--model", help="Use one of the run's comparison models, such as logistic."
)
cluster_option = click.option(
    "--cluster",
    metavar="ADDRESS",
    envvar=CLUSTER_VARIABLE,
    help="Send the training rows to this Dask scheduler's workers.",
)
accept_changes_option = click.option(
    "--accept-changes",
    is_flag=True,
    help="Go on though a column seems emptied, recoded or in another unit.",
)


class AmountType(click.FloatRange):
    name = "number"

    def __init__(self, most: float = MAX_AMOUNT, above_zero: bool = False) -> None:
        super().__init__(0, most, min_open=above_zero)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail("give a number.", param, ctx)
        return number


def check_output_paths(outs: Sequence[Path | None], files: Sequence[InputFile]) -> None:
    """Before any work is done or stored."""
    given = [out for out in outs if out]
    if len({out.resolve() for out in given}) < len(given):
        raise InputError("Two of the files to write have the same name. Give each its own.")
    for out in given:
        if out.exists() and any(out.samefile(file.path) for file in files):
            raise InputError(
                f"This would overwrite {quote_names([out.name])}, which it reads. Give another name."
            )
        if not out.parent.is_dir():
            raise InputError(
                f"There is no folder {out.parent} to write {quote_names([out.name])} in."
            )


class MonthsType(click.ParamType):
    """A number of months, or “ever”."""

    name = "months|ever"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if str(value).lower() == EVER:
            return EVER
        with suppress(ValueError):
            if 0 < float(value) <= 600:
                return float(value)
        return self.fail("give a number of months, such as 3, or ever.", param, ctx)


left_within_option = click.option(
    "--left-within",
    type=MonthsType(),
    help="The months in which a table's leavers left, or ever for at any time.",
)
spend_days_option = click.option(
    "--spend-days",
    type=click.IntRange(1, 3650),
    metavar="DAYS",
    help="In a shop: the days that a value covers.",
)


def tenure_options(command: Command) -> Command:
    unit = click.option(
        "--tenure-unit", type=click.Choice(get_args(TenureUnit)), help="What that column counts."
    )
    column = click.option(
        "--tenure", metavar="COLUMN", help="With --left-within ever: the time as a customer."
    )
    return column(unit(command))


def optional_file_options(command: Command) -> Command:
    return file_options(command, required=False)


def file_options(command: Command, required: bool = True) -> Command:
    """Gives the command `files` and `reading`."""

    @click.argument(
        "files",
        nargs=-1,
        required=required,
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
    )
    @click.option("--encoding", metavar="NAME", help="Of text files, such as utf-8 or cp1252.")
    @click.option("--separator", type=click.Choice(list(SEPARATORS)), help="Of text files.")
    @click.option(
        "--decimal",
        type=click.Choice(["point", "comma"]),
        help="The decimal mark, where 1,234 could be either.",
    )
    @click.option(
        "--sheet", metavar="NAME", help="Of a workbook. * stacks the sheets with the same columns."
    )
    @click.option(
        "--rows",
        type=click.Choice(["customers", "subscriptions", "invoices", "purchases"]),
        help="What the rows of the file are.",
    )
    @click.option(
        "--customer", metavar="COLUMN", help="In a log or in subscriptions: the customer."
    )
    @click.option("--date", "date_column", metavar="COLUMN", help="In a log: the date.")
    @click.option("--amount", metavar="COLUMN", help='In a log: the money, or "" for none.')
    @click.option(
        "--quantity", metavar="COLUMN", help='In a log: the number of items, or "" for none.'
    )
    @click.option(
        "--per-item/--per-line",
        default=None,
        help="In a log: whether the amount is the price of one item.",
    )
    @click.option(
        "--dates", type=click.Choice(["day", "month", "year"]), help="What comes first in 01/02/03."
    )
    @click.option(
        "--cutoff", type=click.DateTime(["%Y-%m-%d"]), help="In a log: the first day of the window."
    )
    @click.option(
        "--window",
        type=click.IntRange(1, 3650),
        metavar="DAYS",
        help="The days that a risk covers.",
    )
    @click.option(
        "--start",
        "start_column",
        metavar="COLUMN",
        help="In subscriptions: the day on which each began.",
    )
    @click.option(
        "--end",
        "end_column",
        metavar="COLUMN",
        help='In subscriptions: the day of leaving, or "" for none.',
    )
    @click.option(
        "--as-of",
        type=click.DateTime(["%Y-%m-%d"]),
        help="The day of the export. Later dates are ignored.",
    )
    @tenure_options
    @wraps(command)
    def with_reading(files: tuple[Path, ...], **options: Any) -> None:
        reading = ReadOptions(**{name: options.pop(name) for name in ReadOptions.model_fields})
        command(files=[InputFile(path.name, path) for path in files], reading=reading, **options)

    return with_reading


def how_to_answer(question: AmbiguousInputError) -> str:
    option = "--" + question.setting.removesuffix("_column").replace("_", "-")
    typed = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return "\nAnswer with:" + "".join(
        f"\n  {typed([option, key])}  ({label})" for key, label in question.choices.items()
    )


def dataset_options(command: Command) -> Command:
    """Gives the command a Given."""

    @file_options
    @click.option("--target", metavar="COLUMN", help="The outcome column.")
    @click.option(
        "--positive",
        metavar="VALUE",
        multiple=True,
        help="The value in it that is the outcome. Repeat for more.",
    )
    @click.option(
        "--kind", type=click.Choice(["loss", "gain"]), help="A loss is churn; a gain is a purchase."
    )
    @click.option(
        "--exclude", metavar="COLUMN", multiple=True, help="Leave a column out. Repeat for more."
    )
    @click.option(
        "--include", metavar="COLUMN", multiple=True, help="Use a column that was left out."
    )
    @left_within_option
    @wraps(command)
    def with_given(reading: ReadOptions, **options: Any) -> None:
        options["read_options"] = reading
        command(
            DatasetSpec(**{name: options.pop(name) for name in DatasetSpec.__annotations__}),
            **options,
        )

    return with_given
