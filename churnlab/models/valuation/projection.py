"""From a model's probabilities to each customer's `Outlook`, which is what lies ahead in money.

A probability covers one window. What follows after it depends on the kind of data: a constant
hazard, a survival model, a model of purchases, or a pause. This module picks the formula in
`churnlab.value` that fits, and feeds it from the dataset and the models.
"""

from dataclasses import dataclass

import numpy as np

from churnlab.data.dataset import Dataset
from churnlab.data.sources.purchases.features import SPEND_BACKTEST_COLUMNS, SPEND_MODEL_COLUMNS
from churnlab.data.value_readings import ValueChoices
from churnlab.errors import InputError
from churnlab.models.survival.carry_over import CarryOver
from churnlab.models.survival.hazard import HazardModel
from churnlab.record import Array
from churnlab.text import quote_names
from churnlab.value.amounts import customer_amounts
from churnlab.value.assumptions import EVER, AmountSource, Assumptions
from churnlab.value.base_rate import shift_to_true_rate
from churnlab.value.expected_spend import SpendModel
from churnlab.value.lifetime_value import (
    UnitValues,
    constant_hazard_curves,
    curve_months,
    discount_factors,
    unit_lifetime_values,
)
from churnlab.value.outcome_kind import required_kind
from churnlab.value.outcome_window import UnknownWindowError, window_of
from churnlab.value.outlook import (
    Outlook,
    fixed_value_outlook,
    pause_outlook,
    spend_outlook,
    survival_outlook,
)
from churnlab.value.purchase_models import PurchaseHistories
from churnlab.value.set_aside import CheckedAmounts, check_amounts
from churnlab.value.valuation import ValueBasis
from churnlab.window import Window

# Curves are worked out in batches of about this many customers times months, to bound the memory.
_CELLS_PER_BATCH = 2_000_000
_MONTHS_PER_YEAR = 12


class ChurnRateNeededError(InputError):
    """The flag says who has left at some time, and nothing says how fast customers leave."""

    def __init__(self) -> None:
        super().__init__(
            "A flag for leaving at any time needs each customer's tenure, or else your churn rate. "
            "Name the column with --tenure, or give the share who leave in a month, "
            "as in --true-rate 0.02."
        )


@dataclass(frozen=True)
class ValueProjector:
    """Turns one model's probabilities into amounts, under one set of assumptions.

    Attributes
    ----------
    training_dataset
        The file that the model learned from.
    assumptions
        What the analyst assumes about money.
    hazard_model, carry_over
        For a run on snapshots: the survival model, and how the classifier's probability is carried
        over into its curves.
    """

    training_dataset: Dataset
    assumptions: Assumptions
    hazard_model: HazardModel | None = None
    carry_over: CarryOver | None = None

    @property
    def amount_source(self) -> AmountSource:
        """Where each customer's amount comes from. Raises InputError if nobody has said."""
        if self.assumptions.source is None:
            raise InputError(
                "Say what a customer is worth: choose a column that holds money, "
                "or give one amount for all."
            )
        return self.assumptions.source

    @property
    def window(self) -> Window | None:
        """The period that the model's probabilities cover, if that is known."""
        return window_of(self.training_dataset.schema, self.assumptions)

    @property
    def basis(self) -> ValueBasis:
        """Which formula gives the customers' value."""
        if required_kind(self.training_dataset.schema.required_outcome()) == "gain":
            return "gain"
        if self.amount_source.period == "lifetime":
            return "given"
        source = self.training_dataset.source
        if source.projection == "spend" and self.amount_source.columns != (source.amount_column,):
            # The spend model predicts the purchase log's own amounts, and no others.
            return "own rate"
        return source.projection

    def checked_amounts(self, dataset: Dataset) -> dict[str, CheckedAmounts]:
        """The numbers in each column of amounts, by its name, and which of them are set aside."""
        names = self.amount_source.columns
        absent = [name for name in names if name not in dataset.table.cells]
        if absent:
            raise InputError(
                f"The file lacks {quote_names(absent)}, which says what a customer is worth. "
                "Export it again."
            )
        checked = {}
        for name in names:
            choices = self.assumptions.number_choices.get(name, ValueChoices())
            checked[name] = check_amounts(dataset, self.training_dataset, name, choices)
        return checked

    def amounts(self, dataset: Dataset) -> Array:
        """Each row's monthly amount after margin, or NaN. A lifetime amount is not made monthly."""
        source = self.amount_source
        columns = np.array([checked.kept for checked in self.checked_amounts(dataset).values()])
        # With one amount for all there is no column, but the matrix still needs its rows.
        matrix = columns.reshape(-1, dataset.row_count).T
        amounts = customer_amounts(source, matrix) * self._margin
        if source.price:
            # The columns are counts a month, and a new customer's may rest on only a few days.
            amounts = amounts * dataset.source.observed_share_of_month(dataset)
        if source.period == "yearly":
            amounts = amounts / _MONTHS_PER_YEAR
        return np.asarray(amounts)

    def outlook(
        self, dataset: Dataset, rows: Array, probability: Array, has_future: Array
    ) -> Outlook:
        """Work out what lies ahead of some customers. An empty or negative amount counts as zero.

        Parameters
        ----------
        dataset, rows
            The customers' file, and their rows in it.
        probability
            For each of these rows, the model's probability before any shift to a true rate.
        has_future
            For each of these rows, whether it needs a survival curve. Those who have left do not.
        """
        assumptions = self.assumptions
        amounts = np.nan_to_num(self.amounts(dataset)[rows]).clip(0)
        true_probability = shift_to_true_rate(
            probability, self.training_dataset.outcome_rate, assumptions.true_rate
        )
        basis = self.basis
        if basis in ("given", "gain"):
            if self.amount_source.period != "lifetime":
                # The present value of the monthly amount over the whole horizon.
                amounts = amounts * discount_factors(assumptions).sum()
            return fixed_value_outlook(true_probability, amounts)
        if basis == "pause":
            return pause_outlook(true_probability, amounts, assumptions)

        window = self.required_window()
        if basis == "spend":
            spend = fitted_spend_model(self.training_dataset).expected_spend(
                _purchase_histories(dataset, rows), assumptions.spend_days, window.days
            )
            return spend_outlook(true_probability, amounts, spend, self._margin)

        unit_values = np.full((len(UnitValues._fields), len(rows)), np.nan)
        positions = np.flatnonzero(has_future)
        batch_count = 1 + len(positions) * curve_months(assumptions, window) // _CELLS_PER_BATCH
        for batch in np.array_split(positions, batch_count):
            curves = self.cumulative_hazard(
                dataset, rows[batch], probability[batch], true_probability[batch], window
            )
            unit_values[:, batch] = unit_lifetime_values(curves, assumptions)
        return survival_outlook(true_probability, amounts, UnitValues(*unit_values), assumptions)

    @property
    def _margin(self) -> float:
        return self.assumptions.margin or 1.0

    def required_window(self) -> Window:
        """The window, or else the error that asks the analyst for what is lacking."""
        window = self.window
        if window is not None:
            return window
        if self.assumptions.left_within == EVER:
            raise ChurnRateNeededError
        raise UnknownWindowError

    def cumulative_hazard(
        self,
        dataset: Dataset,
        rows: Array,
        probability: Array,
        true_probability: Array,
        window: Window,
    ) -> Array:
        """Each customer's cumulative hazard by month, at the true rate."""
        months = curve_months(self.assumptions, window)
        if self.hazard_model is None or self.carry_over is None:
            return constant_hazard_curves(true_probability, window, months)
        curves = self.hazard_model.cumulative_hazard(dataset, rows, months)
        curves = self.carry_over.adjust_cumulative_hazard(curves, probability, window)
        # The shift to the true rate, as a hazard ratio in the window, applies to all months.
        hazard_ratio = np.log1p(-true_probability) / np.log1p(-probability)
        return np.asarray(curves * hazard_ratio[:, None])


def fitted_spend_model(training_dataset: Dataset) -> SpendModel:
    """The spend model of a purchase log, fitted once to its customers as they are today."""

    def fit() -> SpendModel:
        rows = training_dataset.latest_rows
        histories = _purchase_histories(training_dataset, rows)
        # A log that was stored before workspace format 9 has no columns for a backtest.
        backtest = None
        if SPEND_BACKTEST_COLUMNS[0] in training_dataset.table.cells:
            backtest = _purchase_histories(training_dataset, rows, SPEND_BACKTEST_COLUMNS)
        return SpendModel.fit(histories, backtest)

    return training_dataset.table.memo("spend model", fit)


def chance_of_silence(training_dataset: Dataset, dataset: Dataset, rows: Array) -> Array:
    """The chance that lapsed customers buy nothing for another window.

    The classifiers never learn from lapsed customers, so this comes from the spend model.
    """
    purchase_model = fitted_spend_model(training_dataset).purchases
    window_days = training_dataset.schema.outcome_days or 0
    return purchase_model.chance_of_silence(_purchase_histories(dataset, rows), window_days)


def _purchase_histories(
    dataset: Dataset, rows: Array, names: tuple[str, ...] = SPEND_MODEL_COLUMNS
) -> PurchaseHistories:
    """The spend model's inputs for these rows. A log without amounts has a spend of zero."""
    columns = []
    for name in names:
        if name in dataset.table.cells:
            columns.append(np.nan_to_num(dataset.column_numbers(name)[rows]))
        else:
            columns.append(np.zeros(len(rows)))
    return PurchaseHistories(*columns)
