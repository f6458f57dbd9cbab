"""The movements of monthly recurring revenue (MRR), and gross and net revenue retention.

Each customer's MRR at the end of a month is compared with that at the end of the month before.
Amounts are added in whole cents, so the movements add up to the change exactly.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnlab.data.ledger import Ledger
from churnlab.data.sources.subscriptions.snapshots.days import month_of
from churnlab.record import Array
from churnlab.trends.monthly import ends_in_mid_month, month_names, observed_months
from churnlab.trends.rates import rates_with_intervals

# The kinds of movement. These names are part of the command line's JSON.
MOVEMENTS = ("new", "returning", "upgrades", "downgrades", "churn")

_CENTS = 100
_RETENTION_MONTHS = 12
# Leavers' amounts are taken to have been cleared if they are filled in less than this many times
# as often as those of the customers who are still there.
_MIN_RELATIVE_SHARE_PAYING = 0.5


@dataclass(frozen=True)
class Retention:
    """What has become of the revenue of those who paid some `months` before the last month's end.

    Attributes
    ----------
    months
        The number of months between the two days, which is 12 if the history allows.
    gross
        The share of it that they still pay, with nobody counted for more than they paid then.
    net
        What they pay now as a share of it, upgrades included.
    """

    months: int
    gross: float
    net: float


@dataclass(frozen=True)
class RevenueHistory:
    """Recurring revenue over time.

    Attributes
    ----------
    months
        For each `month`: the MRR at its `start` and at its `end`, the MOVEMENTS with their signs,
        the `rate` of revenue churn from `low` to `high`, and whether it is `unfinished`.
    retention
        Up to the end of the last finished month. None if nobody paid at an earlier month's end.
    """

    months: pd.DataFrame
    retention: Retention | None


def are_cleared_on_leaving(ledger: Ledger, amounts: Array) -> bool:
    """Return whether most leavers have no amount, so that their leaving would seem to be free.

    Those who left within a month are not looked at, as they may only have had a free trial.
    """
    memberships = ledger.memberships
    has_paid = np.bincount(ledger.spells.membership_positions, amounts > 0) > 0
    has_left = memberships.end <= ledger.period.until
    is_telling = has_left & (month_of(memberships.end) - month_of(memberships.start) > 1)
    if not is_telling.any() or has_left.all():
        return False
    usual_share = has_paid[~has_left].mean()
    return bool(has_paid[is_telling].mean() < _MIN_RELATIVE_SHARE_PAYING * usual_share)


def revenue_by_month(ledger: Ledger, amounts: Array) -> RevenueHistory | None:
    """Follow the recurring revenue, given each spell's monthly amount. None if there is no month.

    An amount that is empty or negative counts as zero.
    """
    months = observed_months(ledger)
    if not len(months):
        return None
    paid = _paid_months(ledger, amounts)
    changes = _changes(paid)
    before = changes["before"].to_numpy()
    after = changes["after"].to_numpy()
    kinds = {
        "new": changes["is_first"],
        "returning": (before == 0) & ~changes["is_first"],
        "upgrades": (before > 0) & (after > before),
        "downgrades": (after > 0) & (after < before),
        "churn": after == 0,
    }
    # The position 0 gathers all that came before the first month.
    position = (changes["month"].to_numpy() - months[0] + 1).clip(0, len(months) + 1)

    def sum_by_month(values: Array) -> Array:
        return np.bincount(position, values, len(months) + 2)[:-1]

    level = sum_by_month(after - before).cumsum()
    table = pd.DataFrame({"month": month_names(months), "start": level[:-1] / _CENTS})
    for name in MOVEMENTS:
        table[name] = sum_by_month(np.where(kinds[name], after - before, 0))[1:] / _CENTS
    table["end"] = level[1:] / _CENTS

    # A few large customers make revenue churn less sure than their number suggests. Kish's
    # effective sample size allows for that.
    squares = sum_by_month(after.astype(float) ** 2 - before.astype(float) ** 2).cumsum()
    effective_size = level[:-1] ** 2 / squares[:-1].clip(1)
    rate = table["churn"].abs().to_numpy() / table["start"].to_numpy().clip(1 / _CENTS)
    table = table.join(rates_with_intervals(rate * effective_size, effective_size))

    finished_count = len(months) - ends_in_mid_month(ledger)
    table["unfinished"] = table.index >= finished_count
    last_finished = int(months[0]) + finished_count - 1
    return RevenueHistory(table, _retention(paid, last_finished, finished_count))


def _paid_months(ledger: Ledger, amounts: Array) -> pd.DataFrame:
    """Return the spells that were paid for at the end of a month.

    Each has its `customer`, its `cents`, its `first` such month, and the month `after` its last.
    """
    spells = ledger.spells
    # Many exports end a plan on the day before the next one starts, which is no break.
    is_followed = (np.diff(spells.customer, append=-1) == 0) & (
        np.roll(spells.start, -1) == spells.end + 1
    )
    paid = pd.DataFrame(
        {
            "customer": spells.customer,
            "cents": (np.nan_to_num(amounts).clip(0) * _CENTS).round().astype(np.int64),
            "first": month_of(spells.start),
            "after": month_of(spells.end + is_followed),
        }
    )
    return paid[(paid["cents"] > 0) & (paid["first"] < paid["after"])]


def _changes(paid: pd.DataFrame) -> pd.DataFrame:
    """Return each `month` in which a customer's MRR changed, with the cents `before` and `after`.

    `is_first` marks the first time that a customer pays.
    """
    customer = np.tile(paid["customer"], 2)
    month = np.concatenate([paid["first"], paid["after"]])
    step = np.concatenate([paid["cents"], -paid["cents"]])
    month_span = month.max(initial=0) - month.min(initial=0) + 1
    key = customer * month_span + month
    order = np.argsort(key, kind="stable")
    # Every customer's steps add up to zero, so one running total serves them all.
    is_last_of_month = np.diff(key[order], append=key.max(initial=0) + 1) != 0
    after = step[order].cumsum()[is_last_of_month]
    rows = order[is_last_of_month]
    changes = pd.DataFrame(
        {
            "month": month[rows],
            "before": np.append(0, after)[:-1],
            "after": after,
            "is_first": np.diff(customer[rows], prepend=-1) != 0,
        }
    )
    return changes[changes["before"] != changes["after"]]


def _retention(paid: pd.DataFrame, last_month: int, finished_count: int) -> Retention | None:
    customer_count = paid["customer"].to_numpy().max(initial=0) + 1

    def cents_at_end_of(month: int) -> Array:
        running = paid[(paid["first"] <= month) & (month < paid["after"])]
        return np.bincount(running["customer"], running["cents"], customer_count)

    months = min(_RETENTION_MONTHS, finished_count)
    then = cents_at_end_of(last_month - months)
    now = cents_at_end_of(last_month)
    if not months or not then.any():
        return None
    return Retention(
        months, np.minimum(then, now).sum() / then.sum(), now[then > 0].sum() / then.sum()
    )
