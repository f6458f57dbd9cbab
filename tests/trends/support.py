"""Opening the trends of some files."""

import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.workflows.trends.dataset_trends import DatasetTrends
from tests.support import store_dataset


def trends_of(workspace, content, **settings):
    """Store files, and open their trends from what was stored. `settings` are `ReadOptions`."""
    return stored_trends(workspace, store_dataset(workspace, content, **settings))


def stored_trends(workspace, stored):
    return DatasetTrends(workspace, stored, Dataset(workspace.table(stored.id), stored.roles))


def counted_months(start, end, months):
    """Count each month's customers and leavers with plain pandas."""
    counts = []
    for month in pd.PeriodIndex(months, freq="M"):
        at_start = (start < month.start_time) & ~(end < month.start_time)
        counts.append([int(at_start.sum()), int((at_start & (end <= month.end_time)).sum())])
    return counts
