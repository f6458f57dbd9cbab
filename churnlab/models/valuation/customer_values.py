"""Value the customers of a file, and place them in the value map of quadrants."""

from dataclasses import replace

import numpy as np
import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.data.status import Status
from churnlab.errors import InputError
from churnlab.models.valuation.projection import ValueProjector, fitted_spend_model
from churnlab.record import Array
from churnlab.value.profit import default_costs
from churnlab.value.quadrants import ValueMap, value_map_at_cutoffs, value_map_by_percentile
from churnlab.value.set_aside import SetAsideAmounts, report_set_aside
from churnlab.value.valuation import Valuation, ValueBasis


def value_training_customers(projector: ValueProjector, probability: Array) -> Valuation:
    """Value the customers of the training file, and choose the cut-offs of the value map.

    Parameters
    ----------
    projector
        The training file, with the analyst's assumptions.
    probability
        Each row's probability, before any shift to a true rate. A customer with several rows
        counts once, by the latest.
    """
    dataset = projector.training_dataset
    assumptions = projector.assumptions
    rows = dataset.latest_rows
    amounts = projector.amounts(dataset)[rows]
    if not (amounts > 0).any():
        raise InputError(
            "The chosen column holds no amount above zero. "
            "Choose another, or give one amount for all."
        )
    customers = _customer_frame(projector, dataset, rows, probability, dataset.statuses)
    basis = projector.basis
    risk_cutoff = assumptions.risk_cutoff or assumptions.true_rate or dataset.outcome_rate
    value_map = value_map_by_percentile(
        customers, assumptions.value_percentile, risk_cutoff, is_loss=basis != "gain"
    )
    return Valuation(
        value_map=value_map,
        assumptions=assumptions,
        basis=basis,
        window=projector.window,
        file_rate=dataset.outcome_rate,
        without_amount=_count_without_amount(projector, dataset, customers),
        repeated_rows=_count_repeated_rows(dataset),
        default_costs=_guess_costs(amounts, customers, basis),
        spend_model=fitted_spend_model(dataset) if basis == "spend" else None,
        set_aside=_set_aside(projector, dataset, customers),
        set_aside_lines=dataset.table.set_aside_lines,
    )


def value_later_customers(
    training_valuation: Valuation,
    projector: ValueProjector,
    dataset: Dataset,
    probability: Array,
    statuses: Array,
) -> Valuation:
    """Value the customers of a later file, and group them at the training file's cut-offs.

    A later file is one that is scored after training.

    Parameters
    ----------
    training_valuation, projector
        The valuation of the training file, and the projector for its assumptions.
    dataset
        The later file.
    probability, statuses
        The probability and the `Status` of every row of that file.
    """
    rows = dataset.latest_rows
    value_map = map_at_same_cutoffs(
        training_valuation, projector, dataset, rows, probability, statuses
    )
    return replace(
        training_valuation,
        value_map=value_map,
        without_amount=_count_without_amount(projector, dataset, value_map.customers),
        set_aside=_set_aside(projector, dataset, value_map.customers),
        set_aside_lines=dataset.table.set_aside_lines,
        repeated_rows=_count_repeated_rows(dataset),
    )


def map_at_same_cutoffs(
    valuation: Valuation,
    projector: ValueProjector,
    dataset: Dataset,
    rows: Array,
    probability: Array,
    statuses: Array,
) -> ValueMap:
    """Value other customers, and group them at the cut-offs of an existing valuation.

    Parameters
    ----------
    valuation, projector
        The existing valuation, and the projector for its assumptions.
    dataset, rows
        The other customers' file, and their rows in it.
    probability, statuses
        The probability and the `Status` of every row of that file.
    """
    customers = _customer_frame(projector, dataset, rows, probability, statuses)
    value_map = valuation.value_map
    return value_map_at_cutoffs(
        customers,
        value_map.value_cutoff,
        value_map.risk_cutoffs[0],
        is_loss=valuation.basis != "gain",
    )


def _customer_frame(
    projector: ValueProjector, dataset: Dataset, rows: Array, probability: Array, statuses: Array
) -> pd.DataFrame:
    """The `Outlook` of these rows, with their `status` and whether they are `already` inactive.

    Those who have left or never started have no value. Lapsed customers and buyers keep theirs.
    """
    statuses = statuses[rows]
    has_no_future = np.isin(statuses, (Status.LEFT, Status.NOT_STARTED))
    customers = projector.outlook(dataset, rows, probability[rows], ~has_no_future).to_frame(rows)
    customers["value"] = customers["value"].mask(has_no_future)
    return customers.assign(status=statuses, already=statuses != Status.ACTIVE)


def _guess_costs(amounts: Array, customers: pd.DataFrame, basis: ValueBasis) -> tuple[float, float]:
    """Guess the costs of a contact and of the offer from the median active, paying customer."""
    is_monthly = basis not in ("given", "gain")
    if not is_monthly:
        amounts = customers["value_if_staying"].to_numpy()
    is_paying = amounts > 0
    is_typical = is_paying & ~customers["already"].to_numpy()
    if not is_typical.any():
        is_typical = is_paying
    return default_costs(float(np.median(amounts[is_typical])), is_monthly)


def _count_without_amount(
    projector: ValueProjector, dataset: Dataset, customers: pd.DataFrame
) -> int:
    """How many active customers have an amount that is empty or negative, and not set aside."""
    is_explained = projector.amounts(dataset) >= 0  # False for NaN too.
    for checked in projector.checked_amounts(dataset).values():
        is_explained |= checked.is_set_aside
    return int((~is_explained[_active_rows(customers)]).sum())


def _set_aside(
    projector: ValueProjector, dataset: Dataset, customers: pd.DataFrame
) -> tuple[SetAsideAmounts, ...]:
    """The active customers' amounts that are set aside, for each column that has any."""
    reports = [
        report_set_aside(dataset, name, checked, _active_rows(customers))
        for name, checked in projector.checked_amounts(dataset).items()
    ]
    return tuple(report for report in reports if report)


def _active_rows(customers: pd.DataFrame) -> Array:
    return np.asarray(customers.index[~customers["already"]])


def _count_repeated_rows(dataset: Dataset) -> int:
    """How many of the uploaded file's rows are left out, as their customer has a later one.

    A table that churnlab built itself, such as snapshots, repeats customers by design, and gives 0.
    """
    return 0 if dataset.source.is_built else dataset.row_count - len(dataset.latest_rows)
