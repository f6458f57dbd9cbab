"""From a model's probabilities to each customer's outlook, by whatever says how they go on after the window."""

from dataclasses import dataclass

import numpy as np

from churnlab.data.dataset import Dataset
from churnlab.data.logs.purchases import BACKTEST_INPUTS, SPEND_INPUTS
from churnlab.errors import InputError
from churnlab.models.carry_over import CarryOver
from churnlab.models.hazard import HazardModel
from churnlab.record import Array
from churnlab.text import listed
from churnlab.value import outlook
from churnlab.value.assumptions import EVER, Assumptions, ValueSource
from churnlab.value.curves import Multiples, discounts, months_needed, multiples, own_rate
from churnlab.value.lifetime import amounts, at_true_rate
from churnlab.value.outlook import Outlook
from churnlab.value.spend import Histories, SpendModel
from churnlab.value.valuation import Basis
from churnlab.window import Window
from churnlab.workflows.windows import WindowQuestion, window_of

_CELLS_AT_ONCE = 2_000_000


class RateNeeded(InputError):
    """The flag says who has left at some time, and nothing says how fast customers leave."""

    def __init__(self) -> None:
        super().__init__(
            "A flag for leaving at any time needs each customer's tenure, or else your churn rate. Name the column "
            "with --tenure, or give the share who leave in a month, as in --true-rate 0.02."
        )


@dataclass(frozen=True)
class Projector:
    """`first` is the dataset that the model learned from. A run on snapshots has a `hazard` model too."""

    first: Dataset
    assumptions: Assumptions
    hazard: HazardModel | None = None
    carry_over: CarryOver | None = None

    @property
    def source(self) -> ValueSource:
        if self.assumptions.source is None:
            raise InputError(
                "Say what a customer is worth: choose a column that holds money, or give one amount for all."
            )
        return self.assumptions.source

    @property
    def window(self) -> Window | None:
        return window_of(self.first.schema, self.assumptions)

    @property
    def basis(self) -> Basis:
        if self.first.schema.required_outcome().kind == "gain":
            return "gain"
        if self.source.period == "lifetime":
            return "given"
        projection = self.first.source.projection
        if projection == "spend" and self.source.columns != (self.first.source.amount_column,):
            return "own rate"
        return projection

    def amounts(self, dataset: Dataset) -> Array:
        """Each row's amount after margin, for a month unless it is one for the lifetime. NaN where it is not known."""
        source = self.source
        if absent := [name for name in source.columns if name not in dataset.table.cells]:
            raise InputError(f"The file lacks {listed(absent)}, which says what a customer is worth. Export it again.")
        columns = np.array([dataset.numbers(name) for name in source.columns]).reshape(-1, dataset.rows).T
        found = amounts(source, columns) * (self.assumptions.margin or 1.0)
        if source.price:
            found = found * dataset.source.share_of_month(dataset)
        return np.asarray(found / 12 if source.period == "yearly" else found)

    def outlook(self, dataset: Dataset, rows: Array, probability: Array, ahead: Array) -> Outlook:
        """Of these `rows`, whose `probability` is at the training file's rate.

        Only the rows that have anything `ahead` of them get a curve. An empty or negative amount counts as zero.
        """
        amount = np.nan_to_num(self.amounts(dataset)[rows]).clip(0)
        true = at_true_rate(probability, self.first.rate, self.assumptions.true_rate)
        basis = self.basis
        if basis in ("given", "gain"):
            months = 1.0 if self.source.period == "lifetime" else discounts(self.assumptions).sum()
            return outlook.of_fixed_value(true, amount * months)
        if basis == "pause":
            return outlook.of_pauses(true, amount, self.assumptions)
        window = self.window
        if window is None:
            raise RateNeeded if self.assumptions.left_within == EVER else WindowQuestion
        if basis == "spend":
            spend = spend_model(self.first).expected(
                _histories(dataset, rows), self.assumptions.spend_days, window.days
            )
            return outlook.of_spend(true, amount, spend, self.assumptions.margin or 1.0)
        found = np.full((len(Multiples._fields), len(rows)), np.nan)
        months = months_needed(self.assumptions, window)
        positions = np.flatnonzero(ahead)
        for part in np.array_split(positions, 1 + len(positions) * months // _CELLS_AT_ONCE):
            curves = self._curves(dataset, rows[part], probability[part], true[part], window)
            found[:, part] = multiples(curves, self.assumptions)
        return outlook.along_curves(true, amount, Multiples(*found), self.assumptions)

    def _curves(self, dataset: Dataset, rows: Array, probability: Array, true: Array, window: Window) -> Array:
        months = months_needed(self.assumptions, window)
        if self.hazard is None or self.carry_over is None:
            return own_rate(true, window, months)
        curves = self.carry_over.joined(self.hazard.cumulative(dataset, rows, months), probability, window)
        # A shift to the true rate holds for the later months too.
        return np.asarray(curves * (np.log1p(-true) / np.log1p(-probability))[:, None])


def spend_model(first: Dataset) -> SpendModel:
    """Fitted to a purchase log's customers as they are today. A log stored before format 9 has no backtest."""

    def fit() -> SpendModel:
        rows = first.latest_rows
        tested = BACKTEST_INPUTS[0] in first.table.cells
        return SpendModel.fit(_histories(first, rows), _histories(first, rows, BACKTEST_INPUTS) if tested else None)

    return first.table.memo("spend model", fit)


def chance_of_silence(first: Dataset, dataset: Dataset, rows: Array) -> Array:
    """For lapsed customers, of whom the models know nothing: the chance of another window without a purchase."""
    return spend_model(first).purchases.chance_of_silence(_histories(dataset, rows), first.schema.outcome_days or 0)


def _histories(dataset: Dataset, rows: Array, names: tuple[str, ...] = SPEND_INPUTS) -> Histories:
    """A log without amounts has a spend of zero."""
    columns = (dataset.numbers(name)[rows] if name in dataset.table.cells else np.zeros(len(rows)) for name in names)
    return Histories(*(np.nan_to_num(values) for values in columns))
