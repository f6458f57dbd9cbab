"""A shop's trends: who buys again and what they spend, by cohort, and its sales by month.

A cohort is those whose first purchase in the log lies in one month, quarter or year.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnlab.data.ledger import Ledger
from churnlab.data.sources.subscriptions.snapshots.days import last_day_of, month_of
from churnlab.record import Array
from churnlab.trends.cohorts import UNIT_MONTHS, CohortTriangle, CohortUnit, triangle_of
from churnlab.trends.monthly import ends_in_mid_month, month_names
from churnlab.trends.rates import rates_with_intervals

_MAX_MONTHS = 240
# The first month counts as whole if the log starts within this many days of its start.
_MAX_DAYS_UNSEEN = 6


@dataclass(frozen=True)
class ShopMonths:
    """What each customer did in each month. The arrays have an entry for each such pair, in order.

    Attributes
    ----------
    customer, month
        The customer's number, and the month's.
    bought, spent
        Whether they bought anything, and what they spent less any refunds.
    first_month
        The month of the customer's first purchase.
    days_to_repeat, days_observed
        For each customer, not each pair: the days from the first purchase until they bought on
        another day, which are infinite if they have not, and those until the log ends.
    first_day, until
        The first and the last day of the log.
    """

    customer: Array
    month: Array
    bought: Array
    spent: Array
    first_month: Array
    days_to_repeat: Array
    days_observed: Array
    first_day: int
    until: int


def shop_months(ledger: Ledger) -> ShopMonths:
    """Sum up the purchases of a shop's ledger by customer and month."""
    assert ledger.purchases is not None
    customer, day, bought, spent = (
        ledger.purchases[name].to_numpy() for name in ("customer", "day", "bought", "spent")
    )
    buyer = customer[bought]
    purchase_day = day[bought]
    firsts = np.flatnonzero(np.diff(buyer, prepend=-1))
    has_second = np.diff(firsts, append=len(buyer)) > 1
    first_days = purchase_day[firsts]
    days_to_repeat = np.where(has_second, purchase_day[firsts + has_second] - first_days, np.inf)

    month = month_of(day)
    is_new_pair = (np.diff(customer, prepend=-1) != 0) | (np.diff(month, prepend=0) != 0)
    pairs = np.flatnonzero(is_new_pair)
    return ShopMonths(
        customer=customer[pairs],
        month=month[pairs],
        bought=np.logical_or.reduceat(bought, pairs),
        spent=np.add.reduceat(spent, pairs),
        first_month=month_of(first_days)[customer[pairs]],
        days_to_repeat=days_to_repeat,
        days_observed=ledger.period.until - first_days,
        first_day=int(first_days.min()),
        until=ledger.period.until,
    )


def repeat_rate(shop: ShopMonths, days: int) -> pd.Series:
    """Return the share who bought again within `days`, of the `customers` seen for that long.

    The result also has that `rate`'s interval, from `low` to `high`.
    """
    is_seen = shop.days_observed >= days
    repeaters = (shop.days_to_repeat[is_seen] <= days).sum()
    rates = rates_with_intervals(np.array([repeaters]), np.array([is_seen.sum()]))
    return rates.assign(customers=is_seen.sum()).iloc[0]


def sales_by_month(shop: ShopMonths, ledger: Ledger) -> pd.DataFrame:
    """Return each `month` with what `new` customers spent in it, and what `returning` ones did.

    A month is `unfinished` if the log covers only a part of it.
    """
    last = int(month_of(shop.until))
    first = max(int(month_of(shop.first_day)), last - _MAX_MONTHS)
    months = np.arange(first, last + 1)
    table = pd.DataFrame({"month": month_names(months)})
    is_shown = (shop.month >= first) & (shop.month <= last)
    is_new = shop.month <= shop.first_month
    for name, is_counted in (("new", is_shown & is_new), ("returning", is_shown & ~is_new)):
        sums = np.bincount(shop.month[is_counted] - first, shop.spent[is_counted], len(months))
        table[name] = sums.round(2)
    starts_late = last_day_of(months - 1) + 1 + _MAX_DAYS_UNSEEN < shop.first_day
    return table.assign(unfinished=starts_late | ((months == last) & ends_in_mid_month(ledger)))


def repeat_triangle(shop: ShopMonths, unit: CohortUnit) -> CohortTriangle | None:
    """Return the share of each cohort who bought in each later calendar month, quarter or year."""
    period = shop.month[shop.bought] // UNIT_MONTHS[unit]
    is_first_in_period = np.zeros(len(shop.month), dtype=bool)
    is_first_in_period[shop.bought] = (np.diff(shop.customer[shop.bought], prepend=-1) != 0) | (
        np.diff(period, prepend=0) != 0
    )
    buyers, is_seen, sizes, first = _sum_by_cohort_and_age(shop, unit, is_first_in_period)
    return triangle_of(buyers[:, 1:], is_seen[:, 1:], sizes, first, unit, first_age=1)


def spend_triangle(shop: ShopMonths, unit: CohortUnit) -> CohortTriangle | None:
    """Return what a customer of each cohort had spent by the end of each period from the first."""
    spent, is_seen, sizes, first = _sum_by_cohort_and_age(shop, unit, shop.spent)
    if not spent.any():
        return None
    return triangle_of(spent.cumsum(axis=1), is_seen, sizes, first, unit, first_age=0)


def _sum_by_cohort_and_age(
    shop: ShopMonths, unit: CohortUnit, values: Array
) -> tuple[Array, Array, Array, int]:
    """Add up a value of each pair in a matrix of cohorts by ages from 0.

    Also returns which cells' periods are over, the cohorts' sizes, and the first cohort's number.
    """
    unit_months = UNIT_MONTHS[unit]
    last = int(month_of(shop.until)) // unit_months
    first = max(int(shop.first_month.min()) // unit_months, last - _MAX_MONTHS)
    count = last - first + 1
    cohort = shop.first_month // unit_months - first
    # A refund from before the first purchase counts with that purchase.
    age = (shop.month // unit_months - first - cohort).clip(0)
    is_shown = (cohort >= 0) & (cohort + age < count)
    cells = (cohort * count + age)[is_shown]
    totals = np.bincount(cells, values[is_shown], count * count).reshape(count, count)
    is_first_pair = np.diff(shop.customer, prepend=-1) != 0
    sizes = np.bincount(cohort[is_first_pair & is_shown], minlength=count)
    periods = first + np.add.outer(np.arange(count), np.arange(count))
    is_seen = last_day_of((periods + 1) * unit_months - 1) <= shop.until
    return totals, is_seen, sizes, first
