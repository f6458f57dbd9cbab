"""Put money on a model's probabilities."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from churnlab.data.cells import to_numbers
from churnlab.data.dataset import Dataset
from churnlab.data.logs.instacart import DAYS
from churnlab.data.outcome import UNLABELLED
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import listed
from churnlab.value.assumptions import Assumptions, ValueSource
from churnlab.value.lifetime import Retention, amounts, at_true_rate, churn_retention, lifetime_multiple
from churnlab.value.quadrants import Valuation, ValueMap, map_at, map_value
from churnlab.workflows.customers import Customers


def value_customers(dataset: Dataset, probability: Array, assumptions: Assumptions) -> Valuation:
    """A customer with several rows counts once, by the last. An empty or negative amount counts as zero."""
    source = assumptions.source
    if source is None:
        raise InputError("Say what a customer is worth: choose a column that holds money, or give one amount for all.")
    file_rate, loss = dataset.rate, dataset.schema.required_outcome().kind == "loss"
    rows = dataset.latest_rows
    retention = _retention(dataset, assumptions) if loss else Retention(1.0, "assumed")
    multiple = lifetime_multiple(source, assumptions, retention.monthly)
    amount = _amounts(dataset, source)[rows]
    if not (amount > 0).any():
        raise InputError("The chosen column holds no amount above zero. Choose another, or give one amount for all.")
    value_map = map_value(
        pd.Series(np.nan_to_num(amount).clip(0) * multiple, index=rows),
        at_true_rate(probability[rows], file_rate, assumptions.true_rate),
        dataset.already[rows],
        assumptions.value_percentile,
        assumptions.risk_cutoff or assumptions.true_rate or file_rate,
        loss,
    )
    typical = float(np.median(amount[amount > 0])) * multiple
    return Valuation(value_map, assumptions, retention, multiple, file_rate, *_set_aside(dataset, amount), typical)


def _set_aside(dataset: Dataset, amount: Array) -> tuple[int, int]:
    """How many customers have no amount, and how many rows are a customer's earlier ones."""
    return int((~(amount >= 0)).sum()), 0 if dataset.schema.built_from else dataset.rows - len(amount)


def value_scored(customers: Customers, assumptions: Assumptions) -> Valuation:
    """A later file keeps the first one's retention and cut-offs, so that a move between groups is the customer's."""
    return customers.memo("valuation", lambda: _valued(customers, assumptions), assumptions)


def _valued(customers: Customers, assumptions: Assumptions) -> Valuation:
    model = customers.model
    if not customers.is_later:
        return value_customers(model.dataset, customers.probability, assumptions)
    first, rows = value_scored(model.own, assumptions), customers.dataset.latest_rows
    value_map = map_like(first, customers.dataset, rows, customers.probability, customers.already, model.loss)
    without, repeated = _set_aside(
        customers.dataset, _amounts(customers.dataset, assumptions.source or ValueSource())[rows]
    )
    return replace(first, map=value_map, without_amount=without, repeated_rows=repeated)


def map_like(
    first: Valuation, dataset: Dataset, rows: Array, probability: Array, already: Array, loss: bool
) -> ValueMap:
    amount = _amounts(dataset, first.assumptions.source or ValueSource())[rows]
    value = pd.Series(np.nan_to_num(amount).clip(0) * first.multiple, index=rows)
    true = at_true_rate(probability[rows], first.file_rate, first.assumptions.true_rate)
    return map_at(value, true, already[rows], first.map.value_cutoff, first.map.risk_cutoffs[0], loss)


def _amounts(dataset: Dataset, source: ValueSource) -> Array:
    if absent := [name for name in source.columns if name not in dataset.table.cells]:
        raise InputError(f"The file lacks {listed(absent)}, which says what a customer is worth. Export it again.")
    found = amounts(source, _numbers(dataset, source.columns))
    if source.price and dataset.schema.built_from == "instacart":
        # Two orders in three days are not ten a month. A first month counts only for its days so far.
        return np.asarray(found * _numbers(dataset, [DAYS])[:, 0].clip(1, 30) / 30)
    return found


def _retention(dataset: Dataset, assumptions: Assumptions) -> Retention:
    # With a row for each period, the share of rows with the outcome is the rate for one period.
    rows = np.arange(dataset.rows) if dataset.schema.outcome_days else dataset.latest_rows
    rows, tenure = rows[dataset.labels[rows] != UNLABELLED], None
    if assumptions.tenure_column and not dataset.schema.outcome_days:
        tenure = _numbers(dataset, [assumptions.tenure_column])[rows, 0]
    return churn_retention(dataset.labels[rows], tenure, assumptions)


def _numbers(dataset: Dataset, names: Sequence[str]) -> Array:
    columns = [to_numbers(dataset.table.cells[name], dataset.table.decimal) for name in names]
    return np.array(columns, dtype=float).reshape(len(names), dataset.rows).T
