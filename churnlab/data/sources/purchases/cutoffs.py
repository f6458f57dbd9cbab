"""Choose the window and the cut-offs of a log of purchases, and describe the customers at each.

A cut-off is the first day of a window. Features see only the days before it, and the outcome is
whether the customer bought nothing in the window. A customer is active at a cut-off if they bought
in the window before it.
"""

import math
from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np
import pyarrow as pa

from churnlab.data.inference.outcome_values import MIN_ROWS_PER_CLASS
from churnlab.data.sources.logs.database import Database
from churnlab.data.sources.logs.features import SqlFeature, select_list
from churnlab.data.sources.logs.schema import AS_OF
from churnlab.errors import InputError
from churnlab.text import format_date

# The columns that `customers_at` gives beside AS_OF and the features.
CUSTOMER_ID = "id"
CHURNED = "Churned"
# Whether the customer has already bought nothing for a whole window.
LAPSED = "Lapsed"

# Cut-offs lie a third of a window apart, so the windows of the two before the test reach into it.
_CUTOFFS_PER_WINDOW = 3
_MAX_CUTOFFS = 9
# The earlier cut-offs' customers are sampled down to about this many rows together.
_MAX_EARLIER_ROWS = 300_000
_ROUND_WINDOWS = (7, 14, 21, 30, 45, 60, 90, 120, 180, 270, 365)
# The suggested window is the shortest round one that covers this share of the gaps.
_SHARE_OF_GAPS_IN_WINDOW = 0.85


def count_gaps(db: Database, before: date) -> dict[int, int]:
    """Count the gaps between a customer's purchases by their length in days, the shortest first."""
    query = """
        SELECT gap, count(*) FROM (
            SELECT day - lag(day) OVER (PARTITION BY customer ORDER BY day) AS gap
            FROM days WHERE bought AND day < ?
        ) WHERE gap IS NOT NULL GROUP BY gap ORDER BY gap"""
    return dict(db.execute(query, [before]).fetchall())


def suggest_window(
    gap_counts: dict[int, int], first_day: date, log_end: date, cutoff: date | None
) -> int:
    """Suggest a window that covers 85% of the gaps between purchases, if the log is long enough.

    Parameters
    ----------
    gap_counts
        The result of `count_gaps`.
    first_day
        The day of the log's first purchase.
    log_end
        The day after the as-of day.
    cutoff
        The analyst's cut-off, after which the window must fit. Without one, the window takes a
        third of the log at most, so that twice as much is left to learn from.

    Returns
    -------
    int
        The window's length in days.
    """
    if cutoff and cutoff > first_day:
        max_days = (log_end - cutoff).days
    else:
        max_days = (log_end - first_day).days // 3
    windows = [days for days in _ROUND_WINDOWS if days <= max_days] or [max(max_days, 1)]
    if not gap_counts:
        return windows[-1]

    lengths = sorted(gap_counts)
    counts = [gap_counts[length] for length in lengths]
    cumulative_shares = np.cumsum(counts) / sum(counts)
    long_gap = lengths[int(np.searchsorted(cumulative_shares, _SHARE_OF_GAPS_IN_WINDOW))]
    return next((days for days in windows if days >= long_gap), windows[-1])


def check_cutoff(cutoff: date, window: int, first_day: date, last_day: date) -> None:
    """Raise InputError unless the log has purchases before the cut-off, and a window after it."""
    latest_cutoff = last_day - timedelta(window - 1)
    span = f"The log runs from {format_date(first_day)} to {format_date(last_day)}."
    if latest_cutoff <= first_day:
        raise InputError(
            f"{span} A window of {window} days leaves nothing to learn from. Choose a shorter one."
        )
    if not first_day < cutoff <= latest_cutoff:
        raise InputError(
            f"{span} There must be purchases before the cut-off and a whole window after it, so "
            f"with {window} days choose a cut-off from {format_date(first_day + timedelta(1))} to "
            f"{format_date(latest_cutoff)}."
        )


def labelled_customers(
    db: Database, features: Sequence[SqlFeature], latest_cutoff: date, window: int, first_day: date
) -> dict[date, pa.Table]:
    """Return the active customers at each cut-off, with their outcomes, the oldest cut-off first.

    The latest cut-off is the test, so the earlier ones are of use only if models can be tuned on
    those whose windows end before it. Otherwise the latest stands alone.
    """
    latest_rows = customers_at(db, features, latest_cutoff, window, labelled=True)
    cutoffs = _earlier_cutoffs(latest_cutoff, window, first_day)
    share = min(1.0, _MAX_EARLIER_ROWS / max(len(latest_rows) * len(cutoffs), 1))
    earlier = {
        cutoff: customers_at(db, features, cutoff, window, labelled=True, share=share)
        for cutoff in cutoffs
    }
    before_test = [
        rows for cutoff, rows in earlier.items() if (latest_cutoff - cutoff).days >= window
    ]
    can_test_latest = (
        before_test
        and _has_enough_of_both_classes(pa.concat_tables(before_test))
        and _has_enough_of_both_classes(latest_rows)
    )
    if not can_test_latest:
        return {latest_cutoff: latest_rows}
    rows_by_cutoff = {cutoff: rows for cutoff, rows in earlier.items() if len(rows)}
    rows_by_cutoff[latest_cutoff] = latest_rows
    return rows_by_cutoff


def customers_at(
    db: Database,
    features: Sequence[SqlFeature],
    cutoff: date,
    window: int,
    labelled: bool,
    share: float = 1.0,
) -> pa.Table:
    """Describe the customers who had bought before a cut-off, in the log's order.

    Parameters
    ----------
    db
        A database with the table `days`.
    features
        What to work out for each customer.
    cutoff
        The first day that the features do not see. Only the outcome looks at it, and at later days.
    window
        The window's length in days.
    labelled
        Whether the rows get an outcome. If so, only the active customers are described.
    share
        The share of those active customers to describe. They are drawn by a hash of their ID, so
        the same ones are drawn at every cut-off.

    Returns
    -------
    pyarrow.Table
        The columns CUSTOMER_ID, AS_OF, CHURNED and LAPSED, and then the features.
    """
    query = f"""
        WITH history AS (
            SELECT
                *,
                $cutoff - day AS ago,
                if(bought, day - lag(day) OVER oldest_first, NULL) AS gap,
                if(bought, row_number() OVER newest_first, NULL) AS back
            FROM days
            WHERE day < $cutoff AND (NOT $labelled OR customer IN (
                SELECT customer FROM days
                WHERE bought AND day < $cutoff AND day >= $cutoff - $window
                    AND ($share = 1 OR md5_number_lower(customer) % 1000 < 1000 * $share)))
            WINDOW
                oldest_first AS (PARTITION BY customer, bought ORDER BY day),
                newest_first AS (PARTITION BY customer, bought ORDER BY day DESC)
        ), returning_customers AS (
            SELECT DISTINCT customer FROM days
            WHERE bought AND day >= $cutoff AND day < $cutoff + $window
        )
        SELECT
            arg_min(id_text, first_line) AS "{CUSTOMER_ID}",
            ($cutoff - 1)::VARCHAR AS "{AS_OF}",
            if($labelled, if(customer IN (FROM returning_customers), 'No', 'Yes'), '')
                AS "{CHURNED}",
            if(min(ago) FILTER (bought) > $window, 'Yes', 'No') AS "{LAPSED}",
            {select_list(features)}
        FROM history
        GROUP BY customer HAVING bool_or(bought)
        ORDER BY min(first_line)"""
    parameters = {"cutoff": cutoff, "window": window, "labelled": labelled, "share": share}
    return db.sql(query, params=parameters).to_arrow_table()


def _earlier_cutoffs(latest_cutoff: date, window: int, first_day: date) -> list[date]:
    """List the earlier cut-offs, oldest first. Each needs a third of a window of history."""
    cutoffs = []
    for steps_back in range(_MAX_CUTOFFS - 1, 0, -1):
        cutoff = latest_cutoff - timedelta(math.ceil(window * steps_back / _CUTOFFS_PER_WINDOW))
        # With a window of a day or two, several steps fall on one day.
        if cutoff not in cutoffs and (cutoff - first_day).days >= window / 3:
            cutoffs.append(cutoff)
    return cutoffs


def _has_enough_of_both_classes(rows: pa.Table) -> bool:
    """Return whether enough different customers churn, and enough buy again."""
    outcomes = rows.select([CUSTOMER_ID, CHURNED]).to_pandas().drop_duplicates()[CHURNED]
    class_sizes = outcomes.value_counts()
    return len(class_sizes) == 2 and class_sizes.min() >= 2 * MIN_ROWS_PER_CLASS
