"""Ways to look at a table of snapshots, for the tests of subscriptions and of invoices."""

import pandas as pd

from churnlab.data.schema import SNAPSHOT_DAY


def snapshot_days(dataset):
    """Return the day of each row's snapshot."""
    return pd.to_datetime(dataset.table.cells[SNAPSHOT_DAY].astype(str))


def features_until(dataset, last_day):
    """Return the features of the snapshots up to a day, indexed by customer and day."""
    days = snapshot_days(dataset)
    rows = (days <= last_day).to_numpy()
    keys = pd.MultiIndex.from_arrays([dataset.ids[rows], days[rows]])
    return dataset.features[rows].set_index(keys).sort_index().astype(object)


def statuses_today(dataset):
    """Return each customer's status, indexed by their ID."""
    rows = dataset.latest_rows
    return pd.Series(dataset.statuses[rows], index=dataset.ids[rows])
