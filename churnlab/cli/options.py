"""Options and value types that commands share. Those for input files are in `input_options`."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from churnlab.campaigns.plan import MAX_AMOUNT
from churnlab.data.files.input_file import InputFile
from churnlab.errors import InputError
from churnlab.models.training.cluster.connection import CLUSTER_VARIABLE
from churnlab.text import quote_names
from churnlab.value.assumptions import EVER
from churnlab.workspace.records.requests import MAX_SEED

# The longest time that --left-within takes, which is 50 years.
_MAX_MONTHS = 600

OUTPUT_PATH = click.Path(dir_okay=False, writable=True, path_type=Path)
# A number of days, up to ten years.
DAYS = click.IntRange(1, 3650)


class AmountType(click.FloatRange):
    """A sum of money or a share, from zero up to `most`. With `above_zero`, zero is refused."""

    name = "number"

    def __init__(self, most: float = MAX_AMOUNT, above_zero: bool = False) -> None:
        super().__init__(0, most, min_open=above_zero)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """Parse the number, and refuse "nan", which passes Click's check of the range."""
        number = super().convert(value, param, ctx)
        if math.isnan(number):
            self.fail("give a number.", param, ctx)
        return number


class MonthsType(click.ParamType):
    """A number of months, or the word "ever"."""

    name = "months|ever"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """Return EVER, or the months as a float."""
        if str(value).lower() == EVER:
            return EVER
        try:
            months = float(value)
        except ValueError:
            months = math.nan
        if not 0 < months <= _MAX_MONTHS:
            self.fail("give a number of months, such as 3, or ever.", param, ctx)
        return months


seed_option = click.option(
    "--seed", type=click.IntRange(0, MAX_SEED), default=0, help="Fixes every random choice."
)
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
left_within_option = click.option(
    "--left-within",
    type=MonthsType(),
    help="The months in which a table's leavers left, or ever for at any time.",
)
spend_days_option = click.option(
    "--spend-days", type=DAYS, metavar="DAYS", help="In a shop: the days that a value covers."
)


def check_output_paths(paths: Sequence[Path | None], input_files: Sequence[InputFile]) -> None:
    """Refuse output paths that repeat each other, overwrite an input, or lie in a missing folder.

    A command calls this before it does or stores any work. None stands for an unused option.
    """
    asked_for = [path for path in paths if path]
    if len({path.resolve() for path in asked_for}) < len(asked_for):
        raise InputError("Two of the files to write have the same name. Give each its own.")
    for path in asked_for:
        name = quote_names([path.name])
        if path.exists() and any(path.samefile(file.path) for file in input_files):
            raise InputError(f"This would overwrite {name}, which it reads. Give another name.")
        if not path.parent.is_dir():
            raise InputError(f"There is no folder {path.parent} to write {name} in.")
