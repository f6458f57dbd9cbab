"""Put money on a model's probabilities."""

from dataclasses import replace

import numpy as np
import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.data.status import Status
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import format_percent
from churnlab.value.assumptions import EVER, Assumptions
from churnlab.value.profit import default_costs
from churnlab.value.quadrants import ValueMap, value_map_at_cutoffs, value_map_by_percentile
from churnlab.value.valuation import Valuation
from churnlab.workflows.scoring.customers import ScoredCustomers
from churnlab.workflows.scoring.projection import ValueProjector, spend_model


def value_training_customers(projector: ValueProjector, probability: Array) -> Valuation:
    """Of the dataset that the model learned from. A customer with several rows counts once, by the latest."""
    dataset = projector.training_dataset
    assumptions = projector.assumptions
    rows = dataset.latest_rows
    amount = projector.amounts(dataset)[rows]
    if not (amount > 0).any():
        raise InputError(
            "The chosen column holds no amount above zero. Choose another, or give one amount for all."
        )
    customers = _customers(projector, dataset, rows, probability, dataset.statuses)
    risk_cutoff = assumptions.risk_cutoff or assumptions.true_rate or dataset.outcome_rate
    basis = projector.basis
    monthly = basis not in ("given", "gain")
    typical = amount if monthly else customers["potential"].to_numpy()
    paying = (typical > 0) & ~customers["already"].to_numpy()
    return Valuation(
        value_map=value_map_by_percentile(
            customers, assumptions.value_percentile, risk_cutoff, basis != "gain"
        ),
        assumptions=assumptions,
        basis=basis,
        window=projector.window,
        file_rate=dataset.outcome_rate,
        without_amount=_without_amount(amount, customers),
        repeated_rows=_repeated_rows(dataset),
        default_costs=default_costs(
            float(np.median(typical[paying if paying.any() else typical > 0])), monthly
        ),
        spend_model=spend_model(dataset) if basis == "spend" else None,
    )


def value_scored_customers(customers: ScoredCustomers, assumptions: Assumptions) -> Valuation:
    """A later file keeps the first one's cut-offs, so that a move between groups is the customer's."""
    own_rate = assumptions.true_rate and format_percent(assumptions.true_rate) == format_percent(
        customers.model.dataset.outcome_rate
    )
    if own_rate and assumptions.left_within != EVER:
        # The file's own rate, typed as the page shows it, is no other rate.
        assumptions = assumptions.replace(true_rate=None)
    return customers.memo("valuation", lambda: _valued(customers, assumptions), assumptions)


def map_like(
    first: Valuation,
    projector: ValueProjector,
    dataset: Dataset,
    rows: Array,
    probability: Array,
    statuses: Array,
) -> ValueMap:
    """Other customers, at the cut-offs of a `first` valuation. The arrays cover all of the dataset's rows."""
    customers = _customers(projector, dataset, rows, probability, statuses)
    return value_map_at_cutoffs(
        customers,
        first.value_map.value_cutoff,
        first.value_map.risk_cutoffs[0],
        first.basis != "gain",
    )


def _valued(customers: ScoredCustomers, assumptions: Assumptions) -> Valuation:
    projector = customers.model.projector(assumptions)
    if not customers.is_later:
        return value_training_customers(projector, customers.probability)
    first = value_scored_customers(customers.model.training_customers, assumptions)
    dataset = customers.dataset
    rows = dataset.latest_rows
    value_map = map_like(first, projector, dataset, rows, customers.probability, customers.statuses)
    without_amount = _without_amount(projector.amounts(dataset)[rows], value_map.customers)
    return replace(
        first,
        value_map=value_map,
        without_amount=without_amount,
        repeated_rows=_repeated_rows(dataset),
    )


def _customers(
    projector: ValueProjector, dataset: Dataset, rows: Array, probability: Array, statuses: Array
) -> pd.DataFrame:
    """Those who have left or never started have no value. A lapsed customer keeps theirs, and so does a buyer."""
    status = statuses[rows]
    gone = np.isin(status, (Status.LEFT, Status.NOT_STARTED))
    customers = projector.outlook(dataset, rows, probability[rows], ~gone).to_frame(rows)
    customers["value"] = customers["value"].mask(gone)
    return customers.assign(status=status, already=status != Status.ACTIVE)


def _without_amount(amount: Array, customers: pd.DataFrame) -> int:
    return int((~(amount >= 0) & ~customers["already"].to_numpy()).sum())


def _repeated_rows(dataset: Dataset) -> int:
    """How many of the file's own rows are a customer's earlier ones."""
    return 0 if dataset.source.is_built else dataset.row_count - len(dataset.latest_rows)
