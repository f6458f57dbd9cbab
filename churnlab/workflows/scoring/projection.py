"""From a model's probabilities to each customer's outlook, by whatever says how they go on after the window."""

from dataclasses import dataclass

import numpy as np

from churnlab.data.dataset import Dataset
from churnlab.data.sources.purchases.build import SPEND_BACKTEST_COLUMNS, SPEND_MODEL_COLUMNS
from churnlab.errors import InputError
from churnlab.models.survival.carry_over import CarryOver
from churnlab.models.survival.hazard import HazardModel
from churnlab.record import Array
from churnlab.text import quote_names
from churnlab.value import outlook
from churnlab.value.assumptions import EVER, AmountSource, Assumptions
from churnlab.value.base_rate import customer_amounts, shift_to_true_rate
from churnlab.value.expected_spend import PurchaseHistories, SpendModel
from churnlab.value.lifetime_value import (
    UnitValues,
    constant_hazard_curves,
    curve_months,
    discount_factors,
    unit_lifetime_values,
)
from churnlab.value.outcome_window import UnknownWindowError, window_of
from churnlab.value.outlook import Outlook
from churnlab.value.valuation import ValueBasis
from churnlab.window import Window

_CELLS_AT_ONCE = 2_000_000


class ChurnRateNeededError(InputError):
    """The flag says who has left at some time, and nothing says how fast customers leave."""

    def __init__(self) -> None:
        super().__init__(
            "A flag for leaving at any time needs each customer's tenure, or else your churn rate. Name the column "
            "with --tenure, or give the share who leave in a month, as in --true-rate 0.02."
        )


@dataclass(frozen=True)
class ValueProjector:
    """`first` is the dataset that the model learned from. A run on snapshots has a `hazard` model too."""

    training_dataset: Dataset
    assumptions: Assumptions
    hazard_model: HazardModel | None = None
    carry_over: CarryOver | None = None

    @property
    def source(self) -> AmountSource:
        if self.assumptions.source is None:
            raise InputError(
                "Say what a customer is worth: choose a column that holds money, or give one amount for all."
            )
        return self.assumptions.source

    @property
    def window(self) -> Window | None:
        return window_of(self.training_dataset.schema, self.assumptions)

    @property
    def basis(self) -> ValueBasis:
        if self.training_dataset.schema.required_outcome().kind == "gain":
            return "gain"
        if self.source.period == "lifetime":
            return "given"
        projection = self.training_dataset.source.projection
        if projection == "spend" and self.source.columns != (
            self.training_dataset.source.amount_column,
        ):
            return "own rate"
        return projection

    def amounts(self, dataset: Dataset) -> Array:
        """Each row's amount after margin, for a month unless it is one for the lifetime. NaN where it is not known."""
        source = self.source
        if absent := [name for name in source.columns if name not in dataset.table.cells]:
            raise InputError(
                f"The file lacks {quote_names(absent)}, which says what a customer is worth. Export it again."
            )
        columns = (
            np.array([dataset.column_numbers(name) for name in source.columns])
            .reshape(-1, dataset.row_count)
            .T
        )
        found = customer_amounts(source, columns) * (self.assumptions.margin or 1.0)
        if source.price:
            found = found * dataset.source.observed_share_of_month(dataset)
        return np.asarray(found / 12 if source.period == "yearly" else found)

    def outlook(self, dataset: Dataset, rows: Array, probability: Array, ahead: Array) -> Outlook:
        """Of these `rows`, whose `probability` is at the training file's rate.

        Only the rows that have anything `ahead` of them get a curve. An empty or negative amount counts as zero.
        """
        amount = np.nan_to_num(self.amounts(dataset)[rows]).clip(0)
        true = shift_to_true_rate(
            probability, self.training_dataset.outcome_rate, self.assumptions.true_rate
        )
        basis = self.basis
        if basis in ("given", "gain"):
            months = (
                1.0
                if self.source.period == "lifetime"
                else discount_factors(self.assumptions).sum()
            )
            return outlook.fixed_value_outlook(true, amount * months)
        if basis == "pause":
            return outlook.pause_outlook(true, amount, self.assumptions)
        window = self.window
        if window is None:
            raise (
                ChurnRateNeededError if self.assumptions.left_within == EVER else UnknownWindowError
            )
        if basis == "spend":
            spend = spend_model(self.training_dataset).expected_spend(
                _histories(dataset, rows), self.assumptions.spend_days, window.days
            )
            return outlook.spend_outlook(true, amount, spend, self.assumptions.margin or 1.0)
        found = np.full((len(UnitValues._fields), len(rows)), np.nan)
        months = curve_months(self.assumptions, window)
        positions = np.flatnonzero(ahead)
        for part in np.array_split(positions, 1 + len(positions) * months // _CELLS_AT_ONCE):
            curves = self._curves(dataset, rows[part], probability[part], true[part], window)
            found[:, part] = unit_lifetime_values(curves, self.assumptions)
        return outlook.survival_outlook(true, amount, UnitValues(*found), self.assumptions)

    def _curves(
        self, dataset: Dataset, rows: Array, probability: Array, true: Array, window: Window
    ) -> Array:
        months = curve_months(self.assumptions, window)
        if self.hazard_model is None or self.carry_over is None:
            return constant_hazard_curves(true, window, months)
        curves = self.carry_over.adjust_cumulative_hazard(
            self.hazard_model.cumulative_hazard(dataset, rows, months), probability, window
        )
        # A shift to the true rate holds for the later months too.
        return np.asarray(curves * (np.log1p(-true) / np.log1p(-probability))[:, None])


def spend_model(first: Dataset) -> SpendModel:
    """Fitted to a purchase log's customers as they are today. A log stored before format 9 has no backtest."""

    def fit() -> SpendModel:
        rows = first.latest_rows
        tested = SPEND_BACKTEST_COLUMNS[0] in first.table.cells
        return SpendModel.fit(
            _histories(first, rows),
            _histories(first, rows, SPEND_BACKTEST_COLUMNS) if tested else None,
        )

    return first.table.memo("spend model", fit)


def chance_of_silence(first: Dataset, dataset: Dataset, rows: Array) -> Array:
    """For lapsed customers, of whom the models know nothing: the chance of another window without a purchase."""
    return spend_model(first).purchases.chance_of_silence(
        _histories(dataset, rows), first.schema.outcome_days or 0
    )


def _histories(
    dataset: Dataset, rows: Array, names: tuple[str, ...] = SPEND_MODEL_COLUMNS
) -> PurchaseHistories:
    """A log without amounts has a spend of zero."""
    columns = (
        dataset.column_numbers(name)[rows] if name in dataset.table.cells else np.zeros(len(rows))
        for name in names
    )
    return PurchaseHistories(*(np.nan_to_num(values) for values in columns))
