"""Settle how a log spells its dates, from all of them."""

from datetime import date

import numpy as np
import pyarrow as pa

from churnlab.data.files.dates import DateOrder, possible_date_orders, to_days
from churnlab.data.origin import ReadOptions
from churnlab.data.sources.logs.database import Database
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.record import Array
from churnlab.text import format_count, format_date, quote_names

_ORDERS = {"day": "Day first", "month": "Month first", "year": "Year first"}


def load_calendar(db: Database, reading: ReadOptions) -> tuple[DateOrder, list[str]]:
    """Make the table `calendar`, with the day of each spelling. The whole log settles whether days come first."""
    found = db.sql(
        "SELECT spelled, count(*) AS n FROM lines GROUP BY spelled ORDER BY min(rowid)"
    ).to_arrow_table()
    spelled, counts = found["spelled"].combine_chunks(), found["n"].to_numpy()
    name = quote_names([str(reading.date_column)])
    if not len(spelled):
        raise InputError("The log has column names but no lines. Export it again, with its rows.")
    order = reading.dates or date_order(spelled, name)
    days = to_days(spelled, order)
    unread = np.isnat(days)
    # Dates without a year, or with a short one in the wrong place, come out decades ahead.
    ahead = days > np.datetime64("today") + np.timedelta64(3 * 365, "D")
    unread |= ahead & (counts[ahead].sum() >= 0.05 * counts.sum())
    examples = quote_names(spelled.filter(unread)[:2].to_pylist())
    if counts[unread].sum() >= max(0.05 * counts.sum(), min(3, counts.sum())):
        how = f" with the {order} first" if reading.dates else ""
        raise InputError(
            f"{format_count(counts[unread].sum(), 'line')} in {name}, such as {examples}, "
            f"cannot be read as dates{how}. Save dates like 2024-12-31."
        )
    notes = [
        f"{format_count(counts[unread].sum(), 'line')} with no readable date, such as {examples}: not used."
    ] * bool(unread.any())
    late = far_too_late(days, counts * ~unread)
    if late.any():
        notes.append(
            f"{format_count(counts[late].sum(), 'line')} dated long after all others, "
            f"such as {format_date(days[late][0].item())}: not used."
        )
    notes += _hole(days[~unread & ~late], counts[~unread & ~late].sum())
    db.register("calendar", pa.table({"spelled": spelled, "day": days}).filter(~unread & ~late))
    return order, notes


def date_order(spelled: pa.Array, name: str) -> DateOrder:
    """What comes first in these dates. Raises a Question where that is open. `name` is the subject of a message."""
    orders = possible_date_orders(spelled)
    if not orders:
        raise InputError(
            f"{name} has some dates with the day first and some with the month first, as when a spreadsheet has "
            "converted part of them. Export it again, with dates like 2024-12-31."
        )
    if len(orders) > 1:
        read = {order: to_days(spelled, order) for order in orders}
        first, second = read[orders[0]], read[orders[1]]
        at = int(np.argmax((first != second) & ~np.isnat(first) & ~np.isnat(second)))
        choices = {
            str(order): f"{_ORDERS[order]}: it is {format_date(days[at].item())}"
            for order, days in read.items()
            if not np.isnat(days[at])
        }
        raise AmbiguousInputError(
            f"{name} has dates such as {quote_names([spelled[at].as_py()])}. What comes first in them?",
            "dates",
            choices,
        )
    return orders[0]


def _hole(days: Array, lines: int) -> list[str]:
    """A month that was not exported looks like customers falling silent."""
    days = np.unique(days)
    steps = np.diff(days).astype(int)
    if not len(steps) or steps.max() < max(21, 10 * np.median(steps)) or lines < 3 * len(days):
        return []
    start, end = (format_date(day.item()) for day in days[steps.argmax() :][:2])
    return [
        f"There is no line between {start} and {end}. If a part is missing, add it: churn would be overstated."
    ]


def far_too_late(days: Array, counts: Array) -> Array:
    """One mistyped year would move the end of the log, and make every customer look gone."""
    known = counts > 0
    numbers, weights = days[known].astype(float), counts[known]
    early, late = np.quantile(numbers, [0.01, 0.99], weights=weights, method="inverted_cdf")
    after = np.unique(numbers[numbers >= late])
    leaps = after[1:][np.diff(after) > max(60, (late - early) / 10)]
    return np.asarray(known & (days.astype(float) >= leaps.min(initial=np.inf)))


def check_as_of(as_of: date, first_day: date, last_day: date) -> None:
    """A day long after the records end would make it seem that nothing happened in between."""
    if as_of < first_day or (as_of - last_day).days > 62:
        edge = (
            f"starts on {format_date(first_day)}"
            if as_of < first_day
            else f"cannot go beyond {format_date(last_day)}"
        )
        raise InputError(
            f"The file {edge}, so it cannot be read as of {format_date(as_of)}. Choose the day of the export, or an "
            "earlier one that it covers."
        )
