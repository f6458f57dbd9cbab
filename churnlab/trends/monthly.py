"""Count the customers at the start of each month, and those of them who were lost in it."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.data.ledger import Ledger
from churnlab.data.periods import period_names
from churnlab.data.sources.subscriptions.snapshots.days import first_day_of, last_day_of, month_of
from churnlab.record import Array
from churnlab.trends.episodes import Episodes
from churnlab.trends.rates import rates_with_intervals
from churnlab.window import MONTH_DAYS

# A start that lies further back is a typing error, and must not add centuries of empty months.
_MAX_MONTHS = 600
# A month counts as seen from its start if endings are recorded from within this many days of that.
_MAX_DAYS_UNSEEN = 2
# The words for a period, by its length in days.
_UNITS = {"week": 7, "month": MONTH_DAYS, "quarter": 3 * MONTH_DAYS, "year": 12 * MONTH_DAYS}


@dataclass(frozen=True)
class ChurnHistory:
    """Customers and leavers in each period, by how long they had been customers.

    Attributes
    ----------
    names
        Each period's name, oldest first. A month's is written like "2026-05".
    at_risk, lost
        The customers at each period's start, and those of them who left in it. Both have a row for
        each period, and a column for each tenure in periods. The column 0 holds those whose start
        is not known.
    is_last_unfinished
        Whether the file ends before the last period does.
    unit
        The word for a period, which is "month" unless a table has periods of its own.
    first_month
        The number of the first period's month, if the periods are counted from dates.
    """

    names: tuple[str, ...]
    at_risk: Array
    lost: Array
    is_last_unfinished: bool
    unit: str = "month"
    first_month: int | None = None

    @property
    def finished_count(self) -> int:
        """The number of periods that are over."""
        return len(self.names) - self.is_last_unfinished

    def to_frame(self) -> pd.DataFrame:
        """Return each `month` with its `customers`, the `lost`, their rate and its interval."""
        customers = self.at_risk.sum(axis=1)
        lost = self.lost.sum(axis=1)
        counts = pd.DataFrame({"month": self.names, "customers": customers, "lost": lost})
        table = counts.join(rates_with_intervals(lost, customers))
        return table.assign(unfinished=table.index >= self.finished_count)


def month_names(months: Array) -> list[str]:
    """Write the numbers of some months like "2026-05"."""
    return list(months.astype("datetime64[M]").astype(str).tolist())


def period_label(name: str) -> str:
    """Turn a month's name, such as "2026-05", into "May 2026". Any other name stays as it is."""
    try:
        return f"{date.fromisoformat(f'{name}-01'):%b %Y}"
    except ValueError:
        return name


def span_label(history: ChurnHistory, span: range) -> str:
    """Name some of a history's periods by their positions, such as "Mar 2026 to May 2026"."""
    ends = dict.fromkeys([history.names[span.start], history.names[span.stop - 1]])
    return " to ".join(map(period_label, ends))


def observed_months(ledger: Ledger) -> Array:
    """Return the numbers of the months in which leaving can be seen from their start."""
    period = ledger.period
    last = int(month_of(period.until))
    first = int(month_of(period.since - _MAX_DAYS_UNSEEN)) + 1
    first_start = int(month_of(ledger.spells.start.min(initial=period.until)))
    return np.arange(max(first, first_start + 1, last - _MAX_MONTHS), last + 1)


def ends_in_mid_month(ledger: Ledger) -> bool:
    """Return whether the last month of a ledger is unfinished."""
    until = ledger.period.until
    return bool(until < last_day_of(month_of(until)))


def churn_by_month(ledger: Ledger) -> ChurnHistory | None:
    """Count a ledger's months, or return None if it has none.

    A month's customers began before it, and had not left. So someone who joins and leaves within
    one month counts in none.
    """
    months = observed_months(ledger)
    if not len(months):
        return None
    memberships = ledger.memberships
    # Months are counted from the earliest start that is kept apart. Anyone who is still there
    # leaves in the month after the last.
    origin = int(max(month_of(memberships.start.min()), months[0] - _MAX_MONTHS))
    size = int(months[-1]) - origin + 2
    joined = (month_of(memberships.start) - origin).clip(0, size - 1)
    left = (month_of(memberships.end) - origin).clip(0, size - 1)

    at_risk = np.zeros((len(months), size), dtype=int)
    lost = np.zeros_like(at_risk)
    for has_known_start in (True, False):
        is_counted = ledger.has_known_start == has_known_start
        pairs = np.bincount(joined[is_counted] * size + left[is_counted], minlength=size * size)
        leaving = pairs.reshape(size, size)
        not_yet_left = leaving[:, ::-1].cumsum(axis=1)[:, ::-1]
        for row, month in enumerate(months - origin):
            # The cohorts that joined before this month, the newest first.
            tenure = np.arange(1, month + 1) if has_known_start else np.zeros(month, dtype=int)
            at_risk[row] += np.bincount(tenure, not_yet_left[:month, month][::-1], size).astype(int)
            lost[row] += np.bincount(tenure, leaving[:month, month][::-1], size).astype(int)
    names = tuple(month_names(months))
    return ChurnHistory(names, at_risk, lost, ends_in_mid_month(ledger), first_month=int(months[0]))


def churn_by_period(dataset: Dataset) -> ChurnHistory | None:
    """Count the periods of a table with a row for each customer and period, or return None."""
    ranks = dataset.period_ranks
    if ranks is None or dataset.schema.outcome is None:
        return None
    is_known = (ranks >= 0) & (dataset.labels != UNLABELLED)
    ranks = ranks[is_known]
    labels = dataset.labels[is_known]
    first_seen = pd.Series(ranks).groupby(dataset.customer_numbers[is_known]).transform("min")
    # Those in the first period may have been customers for any time.
    tenure = np.where(first_seen == ranks.min(), 0, ranks - first_seen + 1)

    periods, period = np.unique(ranks, return_inverse=True)
    shape = (len(periods), tenure.max() + 1)
    cells = np.ravel_multi_index((period, tenure), shape)
    at_risk = np.bincount(cells, minlength=np.prod(shape)).reshape(shape)
    lost = np.bincount(cells[labels == 1], minlength=np.prod(shape)).reshape(shape)
    days = dataset.schema.outcome_days or MONTH_DAYS
    unit = next((word for word, length in _UNITS.items() if 0.8 < days / length < 1.2), "period")
    all_names = period_names(dataset.table, dataset.schema.period, as_months=unit == "month")
    names = tuple(all_names[rank] for rank in periods)
    # In a period that is still open, nobody is flagged yet.
    return ChurnHistory(names, at_risk, lost, is_last_unfinished=not lost[-1].any(), unit=unit)


def churn_by_group(episodes: Episodes, groups: pd.Series, months: range) -> pd.DataFrame:
    """Return each group's monthly churn rate over some `months`, given by their numbers.

    `groups` has a category for each episode. The result has the `group`, its
    `customer_months` and its `lost`, with their rate and its interval.
    """
    first = np.maximum(month_of(episodes.start) + 1, months.start)
    last = np.minimum(month_of(episodes.end), months.stop - 1)
    months_at_risk = (last - first + 1).clip(0)
    # A leaver counts for the group that they were in at the month's start.
    day_of_leaving = episodes.end[episodes.is_last][episodes.membership]
    is_lost = (months_at_risk > 0) & (day_of_leaving < first_day_of(last + 1))

    codes = groups.cat.codes.to_numpy()
    names = groups.cat.categories
    customer_months = np.bincount(codes, months_at_risk, len(names)).astype(int)
    lost = np.bincount(codes[is_lost], minlength=len(names))
    counts = pd.DataFrame({"group": names, "customer_months": customer_months, "lost": lost})
    return counts.join(rates_with_intervals(lost, customer_months))
