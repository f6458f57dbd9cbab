"""Options and value types that commands share. Those for input files are in `input_options`."""

import math
from pathlib import Path
from typing import Any

import click

from churnlab.campaigns.settings import MAX_AMOUNT
from churnlab.models.training.cluster.connection import CLUSTER_VARIABLE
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
out_option = click.option(
    "--out",
    required=True,
    type=OUTPUT_PATH,
    help="The file to write: .csv, .xlsx, .tsv or .parquet.",
)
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
    help=(
        "Go on though a column seems emptied, recoded or in another unit, "
        "or the model has failed on a later file."
    ),
)
kind_option = click.option(
    "--kind", type=click.Choice(["loss", "gain"]), help="A loss is churn; a gain is a purchase."
)
left_within_option = click.option(
    "--left-within",
    type=MonthsType(),
    help="The months in which a table's leavers left, or ever for at any time.",
)
spend_days_option = click.option(
    "--spend-days", type=DAYS, metavar="DAYS", help="In a shop: the days that a value covers."
)
