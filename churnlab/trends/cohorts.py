"""Cohort triangles: those who joined in one month, quarter or year, followed through time."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from churnlab.data.ledger import Ledger
from churnlab.data.sources.subscriptions.snapshots.days import first_day_of, month_of, to_date
from churnlab.record import Array
from churnlab.window import MONTH_DAYS

CohortUnit = Literal["month", "quarter", "year"]
UNIT_MONTHS: dict[CohortUnit, int] = {"month": 1, "quarter": 3, "year": 12}

# A slide has room for about this many cohorts.
MAX_SHOWN_COHORTS = 13
_MAX_COHORTS = 240
# The longest histories, in months, that are shown by month and by quarter at first.
_MAX_HISTORY_IN_MONTHS = 20
_MAX_HISTORY_IN_QUARTERS = 120


@dataclass(frozen=True)
class CohortTriangle:
    """A figure for each cohort at each age.

    Attributes
    ----------
    unit
        The length of a cohort's period of joining, and of a step in age.
    sizes
        The number of customers in each cohort, by its name, the oldest first.
    values
        A row for each cohort, and a column for each age in units. A cell is NaN until that age has
        been reached by the whole cohort.
    """

    unit: CohortUnit
    sizes: pd.Series
    values: pd.DataFrame

    def average(self) -> pd.Series:
        """Return each age's figure over the cohorts that have reached it, weighted by size."""
        weights = self.values.notna().mul(self.sizes, axis=0)
        return self.values.mul(self.sizes, axis=0).sum() / weights.sum()


def fitting_unit(ledger: Ledger) -> CohortUnit:
    """Return the length of a cohort that suits the length of a history."""
    months = (ledger.period.until - np.quantile(ledger.memberships.start, 0.05)) / MONTH_DAYS
    if ledger.period.early_leavers_missing:
        months = (ledger.period.until - ledger.period.since) / MONTH_DAYS
    if months <= _MAX_HISTORY_IN_MONTHS:
        return "month"
    return "quarter" if months <= _MAX_HISTORY_IN_QUARTERS else "year"


def cohort_name(number: int, unit: CohortUnit) -> str:
    """Name a month, a quarter or a year by its number since 1970: "May 2026", "Q2 2026", "2026"."""
    day = to_date(int(first_day_of(number * UNIT_MONTHS[unit])))
    if unit == "month":
        return f"{day:%b %Y}"
    return f"Q{(day.month + 2) // 3} {day.year}" if unit == "quarter" else str(day.year)


def triangle_of(
    totals: Array, is_seen: Array, sizes: Array, first: int, unit: CohortUnit, first_age: int
) -> CohortTriangle | None:
    """Divide `totals` by the cohorts' `sizes`, and drop the cohorts and ages with nothing to show.

    `totals` and `is_seen` have a row for each cohort from the number `first`, and a column for
    each age from `first_age`. The result is None if no cell is left.
    """
    names = [cohort_name(first + position, unit) for position in range(len(sizes))]
    per_customer = np.where(is_seen & (sizes[:, None] > 0), totals / sizes.clip(1)[:, None], np.nan)
    ages = first_age + np.arange(totals.shape[1])
    values = pd.DataFrame(per_customer, names, ages).dropna(how="all").dropna(how="all", axis=1)
    if values.empty:
        return None
    return CohortTriangle(unit, pd.Series(sizes, names).loc[values.index], values)


def retention_triangle(ledger: Ledger, unit: CohortUnit) -> CohortTriangle | None:
    """Return the share of each cohort who had not left by each age, counted from their own start.

    A customer counts once, until they first leave. Cohorts from the time whose leavers were
    deleted are left out, as are customers whose start is not known.
    """
    period = ledger.period
    memberships = ledger.memberships
    unit_months = UNIT_MONTHS[unit]
    last = int(month_of(period.until)) // unit_months
    cohort = month_of(memberships.start) // unit_months
    is_counted = (np.diff(memberships.customer, prepend=-1) != 0) & ledger.has_known_start
    is_counted &= (cohort > last - _MAX_COHORTS) & (cohort <= last)
    if period.early_leavers_missing:
        is_counted &= memberships.start > period.since
    if not is_counted.any():
        return None

    first = int(cohort[is_counted].min())
    count = last - first + 1
    cohort = cohort[is_counted] - first
    start = memberships.start[is_counted]
    age_days = (np.arange(1, count + 1) * unit_months * MONTH_DAYS).round()
    ages_reached = np.searchsorted(age_days, memberships.end[is_counted] - start)
    by_last_age = np.bincount(cohort * (count + 1) + ages_reached, minlength=count * (count + 1))
    by_last_age = by_last_age.reshape(count, count + 1)
    sizes = by_last_age.sum(axis=1)
    staying = sizes[:, None] - by_last_age.cumsum(axis=1)[:, :-1]

    latest_start = pd.Series(start).groupby(cohort).max().reindex(range(count)).to_numpy()
    is_seen = latest_start[:, None] + age_days <= period.until
    return triangle_of(staying, is_seen, sizes, first, unit, first_age=1)
