"""Work out the recency and frequency that each of today's customers had at the latest cut-off.

The table's rows of that cut-off hold only the customers who were active then. So everyone is traced
back from today's row, which lists their last eight purchases. For those who have bought eight times
or more since, the cut-off's row answers, or else the columns of the backtest.
"""

from datetime import date
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from churnlab.data.sources.logs.schema import AS_OF
from churnlab.data.sources.purchases.cutoffs import CHURNED
from churnlab.data.sources.purchases.features import (
    DAYS_AGO_COLUMNS,
    DAYS_SINCE_FIRST_PURCHASE,
    DAYS_SINCE_LAST_PURCHASE,
    PURCHASES,
    SPEND_BACKTEST_COLUMNS,
)
from churnlab.data.sources.rfm_inputs import CustomersAtCutoff
from churnlab.record import Array

if TYPE_CHECKING:
    from churnlab.data.dataset import Dataset


def trace_back_to_cutoff(dataset: "Dataset") -> CustomersAtCutoff | None:
    """Describe today's customers at the latest cut-off, or return None if the table has none."""
    cells = dataset.table.cells
    past_rows = np.flatnonzero(cells[CHURNED].isin(["Yes", "No"]))
    if not len(past_rows):
        return None
    assert dataset.as_of and dataset.schema.outcome_days
    window = dataset.schema.outcome_days
    # The cut-offs stand in the table from the oldest to the latest.
    past_day = cells[AS_OF].iloc[past_rows[-1]]
    as_of = date.fromisoformat(past_day)
    days_since = (dataset.as_of - as_of).days
    rows = dataset.current_rows
    is_new = dataset.column_numbers(DAYS_SINCE_FIRST_PURCHASE)[rows] <= days_since

    traced = _from_last_purchases(dataset, rows, days_since, window)
    untraced_rows = rows[traced["recency"].isna() & ~is_new]
    cutoff_rows = np.flatnonzero(cells[AS_OF] == past_day)
    traced = traced.fillna(_from_cutoff_rows(dataset, untraced_rows, cutoff_rows))
    untraced_rows = rows[traced["recency"].isna() & ~is_new]
    traced = traced.fillna(_from_backtest(dataset, untraced_rows, days_since, window))
    return CustomersAtCutoff(
        as_of=as_of,
        is_new=is_new,
        recency=traced["recency"].to_numpy(),
        frequency=traced["frequency"].to_numpy(),
        churned=traced["churned"].to_numpy(),
    )


def _from_last_purchases(
    dataset: "Dataset", rows: Array, days_since: int, window: float
) -> pd.DataFrame:
    """Trace back those whose listed purchases include one from before the cut-off."""
    recency = np.full(len(rows), np.nan)
    purchases_since = np.zeros(len(rows))
    bought_in_window = np.zeros(len(rows), dtype=bool)
    # A table in an early stored format has only the latest purchase.
    listed = [name for name in DAYS_AGO_COLUMNS if name in dataset.table.cells]
    for name in listed or [DAYS_SINCE_LAST_PURCHASE]:
        days_ago = dataset.column_numbers(name)[rows]
        is_since = days_ago <= days_since
        purchases_since += is_since
        bought_in_window |= is_since & (days_ago > days_since - window)
        recency = np.fmin(recency, np.where(is_since, np.nan, days_ago - days_since))
    traced = pd.DataFrame(
        {
            "recency": recency,
            "frequency": dataset.column_numbers(PURCHASES)[rows] - purchases_since,
            "churned": np.where(bought_in_window, 0.0, 1.0),
        },
        index=rows,
    )
    traced.loc[np.isnan(recency)] = np.nan
    return traced


def _from_cutoff_rows(dataset: "Dataset", rows: Array, cutoff_rows: Array) -> pd.DataFrame:
    """Look up those of `rows` who were active at the cut-off. Its rows are never a sample."""
    customers = dataset.customer_numbers
    positions = pd.Index(customers[cutoff_rows]).get_indexer(customers[rows])
    is_found = positions >= 0
    found_rows = cutoff_rows[positions[is_found]]
    return pd.DataFrame(
        {
            "recency": dataset.column_numbers(DAYS_SINCE_LAST_PURCHASE)[found_rows],
            "frequency": dataset.column_numbers(PURCHASES)[found_rows],
            "churned": (dataset.table.cells[CHURNED].iloc[found_rows] == "Yes").to_numpy(float),
        },
        index=rows[is_found],
    )


def _from_backtest(dataset: "Dataset", rows: Array, days_since: int, window: float) -> pd.DataFrame:
    """Trace back customers who had lapsed at the cut-off, and have bought often since.

    They bought nothing in the window before the cut-off. So if the backtest starts in that window,
    its figures are those of the cut-off, but for the days in between.
    """
    if not set(SPEND_BACKTEST_COLUMNS) <= set(dataset.table.cells):
        return pd.DataFrame()
    purchases, days_since_first, days_since_last = (
        dataset.column_numbers(name)[rows] for name in SPEND_BACKTEST_COLUMNS[:3]
    )
    backtest_days = dataset.column_numbers(DAYS_SINCE_FIRST_PURCHASE)[rows] - days_since_first
    days_between = backtest_days - days_since
    traced = pd.DataFrame(
        {
            "recency": days_since_last + days_between,
            "frequency": purchases,
            # If the log goes on after the window, all their purchases may have come later.
            "churned": 0.0 if days_since == window else np.nan,
        },
        index=rows,
    )
    return traced[(days_between >= 0) & (days_between <= window)]
