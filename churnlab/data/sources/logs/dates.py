"""Read the dates of a log, and check them. Tables of subscriptions use the same checks."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import pyarrow as pa

from churnlab.data.files.dates import DateOrder, possible_date_orders, to_days
from churnlab.data.origin import ReadOptions
from churnlab.data.sources.logs.database import Database
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.record import Array
from churnlab.text import format_count, format_date, quote_names

_DATE_ORDER_LABELS = {"day": "Day first", "month": "Month first", "year": "Year first"}
# A log is refused if its lines without a readable date reach both this share and this number.
_MAX_SHARE_UNREADABLE = 0.05
_MIN_UNREADABLE_TO_REFUSE = 3
_FAR_FUTURE = np.timedelta64(3 * 365, "D")
# A stretch without lines is pointed out if it is at least this long, and the log averages at least
# this many lines on the days that have any.
_MIN_HOLE_DAYS = 21
_MIN_LINES_PER_DAY = 3
_HOLE_ADVICE = "If a part is missing, add it: churn would be overstated."
# Late dates count as outliers only if more than this many days part them from the date before.
_MIN_LEAP_DAYS = 60
# An as-of day may lie up to this many days after a file's last record.
_MAX_DAYS_AFTER_RECORDS = 62


def load_calendar(db: Database, options: ReadOptions) -> tuple[DateOrder, list[str]]:
    """Read the dates in the table `lines`, and make the table `calendar`.

    `calendar` has each usable `date_text` once, with its `day`. So each spelling is parsed only
    once, and all the log's dates together settle whether the day or the month comes first.

    Returns
    -------
    tuple
        The order of day, month and year, and notes on the lines whose dates are not used.
    """
    distinct = db.sql(
        "SELECT date_text, count(*) AS line_count FROM lines GROUP BY date_text ORDER BY min(rowid)"
    ).to_arrow_table()
    date_texts = distinct["date_text"].combine_chunks()
    line_counts = distinct["line_count"].to_numpy()
    if not len(date_texts):
        raise InputError("The log has column names but no lines. Export it again, with its rows.")

    column_name = quote_names([str(options.date_column)])
    order = options.dates or find_date_order(date_texts, column_name)
    days = to_days(date_texts, order)

    notes = []
    is_unreadable = _unreadable_dates(days, line_counts)
    if is_unreadable.any():
        unreadable_lines = line_counts[is_unreadable].sum()
        count = format_count(unreadable_lines, "line")
        examples = quote_names(date_texts.filter(is_unreadable)[:2].to_pylist())
        if _are_too_many(unreadable_lines, line_counts.sum()):
            chosen_order = f" with the {order} first" if options.dates else ""
            raise InputError(
                f"{count} in {column_name}, such as {examples}, cannot be read as "
                f"dates{chosen_order}. Save dates like 2024-12-31."
            )
        notes.append(f"{count} with no readable date, such as {examples}: not used.")

    is_late = late_outliers(days, np.where(is_unreadable, 0, line_counts))
    if is_late.any():
        notes.append(
            f"{format_count(line_counts[is_late].sum(), 'line')} dated long after all others, "
            f"such as {format_date(days[is_late][0].item())}: not used."
        )

    is_usable = ~is_unreadable & ~is_late
    if hole := describe_hole(days[is_usable], line_counts[is_usable].sum()):
        notes.append(f"There is no line {hole}. {_HOLE_ADVICE}")
    db.register("calendar", pa.table({"date_text": date_texts, "day": days}).filter(is_usable))
    return order, notes


def notes_on_holes(notes: Sequence[str]) -> list[str]:
    """Return those of a log's notes that point out a long stretch without lines."""
    return [note for note in notes if note.endswith(_HOLE_ADVICE)]


def find_date_order(date_texts: pa.Array, subject: str) -> DateOrder:
    """Find whether the day, the month or the year comes first in some dates.

    `subject` names their column at the start of a message.

    Raises
    ------
    AmbiguousInputError
        If several orders fit all the dates.
    InputError
        If none does.
    """
    orders = possible_date_orders(date_texts)
    if not orders:
        raise InputError(
            f"{subject} has some dates with the day first and some with the month first, as when a "
            "spreadsheet has converted part of them. Export it again, with dates like 2024-12-31."
        )
    if len(orders) == 1:
        return orders[0]

    # The question shows a date on which the first two orders disagree.
    days_by_order = {order: to_days(date_texts, order) for order in orders}
    first = days_by_order[orders[0]]
    second = days_by_order[orders[1]]
    example = int(np.argmax((first != second) & ~np.isnat(first) & ~np.isnat(second)))
    choices = {
        str(order): f"{_DATE_ORDER_LABELS[order]}: it is {format_date(days[example].item())}"
        for order, days in days_by_order.items()
        if not np.isnat(days[example])
    }
    example_text = quote_names([date_texts[example].as_py()])
    question = f"{subject} has dates such as {example_text}. What comes first in them?"
    raise AmbiguousInputError(question, "dates", choices)


def late_outliers(days: Array, counts: Array) -> Array:
    """Return, for each of some days, whether it is among a few that lie long after all others.

    One mistyped year would otherwise move the end of the file, and make every customer look gone.
    The outliers are the days, beyond the 99th percentile, that follow a leap of over 60 days and
    over a tenth of the file's span. `counts` has the number of rows on each day. A day with none is
    ignored.
    """
    is_counted = counts > 0
    day_numbers = days[is_counted].astype(float)
    early, late = np.quantile(
        day_numbers, [0.01, 0.99], weights=counts[is_counted], method="inverted_cdf"
    )
    last_days = np.unique(day_numbers[day_numbers >= late])
    longest_usual_step = max(_MIN_LEAP_DAYS, (late - early) / 10)
    days_after_leap = last_days[1:][np.diff(last_days) > longest_usual_step]
    first_outlier = days_after_leap.min(initial=np.inf)
    return np.asarray(is_counted & (days.astype(float) >= first_outlier))


def check_as_of(as_of: date, first_day: date, last_day: date) -> None:
    """Raise InputError if a chosen as-of day lies before a file's records, or long after them.

    With a day long after, it would seem that nothing had happened in between.
    """
    if as_of < first_day:
        limit = f"starts on {format_date(first_day)}"
    elif (as_of - last_day).days > _MAX_DAYS_AFTER_RECORDS:
        limit = f"cannot go beyond {format_date(last_day)}"
    else:
        return
    raise InputError(
        f"The file {limit}, so it cannot be read as of {format_date(as_of)}. Choose the day of the "
        "export, or an earlier one that it covers."
    )


def _unreadable_dates(days: Array, line_counts: Array) -> Array:
    """Return, for each spelling, whether it gave no date or a plainly misread one."""
    is_unreadable = np.isnat(days)
    # Dates without a year, or with a short one in the wrong place, come out decades ahead. If only
    # a few lie that far ahead, they are typing errors, which `late_outliers` deals with.
    is_far_ahead = days > np.datetime64("today") + _FAR_FUTURE
    if line_counts[is_far_ahead].sum() >= _MAX_SHARE_UNREADABLE * line_counts.sum():
        is_unreadable |= is_far_ahead
    return np.asarray(is_unreadable)


def _are_too_many(unreadable_lines: int, all_lines: int) -> bool:
    fewest_to_refuse = min(_MIN_UNREADABLE_TO_REFUSE, all_lines)
    return unreadable_lines >= max(_MAX_SHARE_UNREADABLE * all_lines, fewest_to_refuse)


def describe_hole(days: Array, line_count: int) -> str | None:
    """Say "between A and B" if a long stretch has no lines, as when an export lacks a month."""
    days = np.unique(days)
    steps = np.diff(days).astype(int)
    if not len(steps) or line_count < _MIN_LINES_PER_DAY * len(days):
        return None
    if steps.max() < max(_MIN_HOLE_DAYS, 10 * np.median(steps)):
        return None
    longest = steps.argmax()
    start = format_date(days[longest].item())
    end = format_date(days[longest + 1].item())
    return f"between {start} and {end}"
