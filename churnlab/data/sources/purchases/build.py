"""Any log of customer, date and amount: features from before each cut-off, and churn from the window after it."""

import math
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from churnlab.data.files import limits
from churnlab.data.files.formats.base import errors_prefixed_with
from churnlab.data.inference.outcome_values import MIN_ROWS_PER_CLASS
from churnlab.data.origin import PurchaseLogInfo, ReadOptions, Timeline
from churnlab.data.schema import Column, Outcome, Role
from churnlab.data.sources.built import (
    AS_OF,
    DAYS_SINCE_LAST_PURCHASE,
    LAPSED,
    BuiltTable,
    Feature,
    as_text,
    built_schema,
    column,
    last_orders,
    select,
    with_outcome,
)
from churnlab.data.sources.logs.database import Database, row
from churnlab.data.sources.logs.lines import Lines
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.text import format_count, format_date, readable_name, unique_name
from churnlab.window import MONTH_DAYS

CHURNED = "Churned"
SPEND_A_MONTH = "Spend a month"
# What a forecast of spend rests on: the columns of today, and the same at the start of its backtest.
SPEND_MODEL_COLUMNS = (
    "Purchases",
    "Days since first purchase",
    DAYS_SINCE_LAST_PURCHASE,
    "Total spend",
)
SPEND_BACKTEST_COLUMNS = tuple(f"{name} before the backtest" for name in SPEND_MODEL_COLUMNS)

# Cut-offs lie a third of a window apart, so the windows of the two before the test reach into it.
_CUTOFFS_A_WINDOW = 3
_MOST_CUTOFFS = 9
_MOST_PAST_ROWS = 300_000
_ROUND_WINDOWS = (7, 14, 21, 30, 45, 60, 90, 120, 180, 270, 365)
# The suggested window is the first round one that this share of the gaps between purchases fits into.
_GAPS_WITHIN = 0.85

# `ago` is 1 on the last day that counts. A purchase is all that a customer bought on one day.
_TIMING = (
    Feature(DAYS_SINCE_LAST_PURCHASE, "min(ago) FILTER (bought)", "Recency"),
    Feature(
        "Days since first purchase",
        "max(ago) FILTER (bought)",
        "Counted from the start of the log at most",
    ),
    Feature("Purchases", "count_if(bought)", "Frequency: the days on which something was bought"),
    Feature("Purchases in 30 days", "count_if(bought AND ago <= 30)", "In the last 30 days"),
    Feature("Purchases in 90 days", "count_if(bought AND ago <= 90)", "In the last 90 days"),
    Feature(
        "Change in purchases",
        "count_if(bought AND ago <= 90) - count_if(bought AND ago BETWEEN 91 AND 180)",
        "Trend: the last 90 days less the 90 before",
    ),
    Feature("Days between purchases", "avg(gap)", "On average; empty after a single purchase"),
    Feature(
        "Irregularity", "stddev_samp(gap) / avg(gap)", "The spread of the gaps, over their average"
    ),
    Feature(
        "Usual gaps gone by",
        "min(ago) FILTER (bought) / avg(gap)",
        "Days since the last purchase, over the average gap",
    ),
)
_MONEY = (
    Feature("Total spend", "sum(spent - refunded)", "Less returns"),
    Feature(
        SPEND_A_MONTH,
        f"sum(spent - refunded) * {MONTH_DAYS} / greatest(max(ago) FILTER (bought), 90)",
        "Since the first purchase, over 90 days at least",
    ),
    Feature("Average purchase", "avg(spent) FILTER (bought)", "Spend on a day with a purchase"),
    Feature("Last purchase", "arg_min(spent, ago) FILTER (bought)", "Spend on the last such day"),
    Feature("Spend in 90 days", "sum(if(ago <= 90, spent, 0))", "In the last 90 days"),
    Feature(
        "Change in spend",
        "sum(if(ago <= 90, spent, if(ago <= 180, -spent, 0)))",
        "Trend: the last 90 days less the 90 before",
    ),
    Feature("Returns", "count_if(returned)", "The days with a negative quantity or amount"),
    Feature(
        "Percent returned",
        "least(100 * sum(refunded) / greatest(sum(spent), 0.01), 100)",
        "Of all that was spent",
    ),
)
_ITEMS = (Feature("Items per purchase", "avg(items) FILTER (bought)", "On average"),)


def build_purchase_table(
    db: Database,
    lines: Lines,
    reading: ReadOptions,
    id_name: str,
    names: tuple[str, ...],
    learn: bool,
) -> BuiltTable:
    """Rows of the customers who were active at each cut-off, and then of everyone today. `names` are the log's."""
    features = _features(reading)
    (customers,) = row(db, "SELECT count(DISTINCT customer) FROM days")
    with errors_prefixed_with("The log"):
        limits.check_table(customers, len(features))
    end = lines.as_of + timedelta(1)
    gaps = _gaps(db, reading.cutoff or end)
    window = reading.window or _suggest_window(gaps, lines.first_day, end, reading.cutoff)
    cutoff = reading.cutoff or end - timedelta(window)
    if learn and (reading.cutoff or reading.window):
        _check(cutoff, window, lines.first_day, lines.as_of)
    past = _past(db, features, cutoff, window, lines.first_day) if learn else {}
    backtest = _before_backtest(min((end - lines.first_day).days // 3, 365))
    today = _customers(db, (*features, *backtest), end, window, labelled=False)
    found = pa.concat_tables([*past.values(), today], promote_options="default")
    key = unique_name(id_name, found.column_names[1:])
    cells = pd.DataFrame(
        {
            name: as_text(values) if pa.types.is_floating(values.type) else values.to_pandas()
            for name, values in zip([key, *found.column_names[1:]], found.columns, strict=True)
        }
    )
    notes = [
        f"A log of {format_count(lines.count, 'line')} and {format_count(len(today), 'customer')}, from "
        f"{format_date(lines.first_day)} to {format_date(lines.last_day)}. Every customer is scored as of "
        f"{format_date(lines.as_of)}.",
        f"Models learn from the customers who were active at {format_count(len(past), 'cut-off')}, the latest on "
        f"{format_date(cutoff)}. Those who then bought nothing for {window} days count as churned.",
        *lines.notes,
    ]
    table = Table(cells, notes=tuple(notes), as_of=lines.as_of)
    columns = [
        column(key, Role.ID, "The customer in the log", label=readable_name(key)),
        column(AS_OF, Role.DATE, "The last day that the row's figures cover"),
        column(
            CHURNED, Role.TARGET, f"No purchase in the {window} days from {format_date(cutoff)}"
        ),
        column(LAPSED, Role.EXCLUDED, f"Silent for {window} days already: counted apart on Value"),
        *(_described(feature, cells[feature.name]) for feature in features),
        *(
            column(feature.name, Role.EXCLUDED, feature.meaning, internal=True)
            for feature in backtest
        ),
    ]
    embargo = sum(cutoff - timedelta(window) < day < cutoff for day in past)
    tests_latest = len(past) > 1
    schema = built_schema(columns, "purchases", window).replace(
        as_of=lines.as_of, embargo=embargo, tests_latest=tests_latest
    )
    outcome = Outcome(column=CHURNED, positive="Yes", kind="loss")
    used = reading.replace(dates=lines.order, cutoff=cutoff, window=window, as_of=lines.as_of)
    facts: dict[str, Any] = {
        "purchases": PurchaseLogInfo(
            used=used, columns=names, first_day=lines.first_day, last_day=lines.as_of, gaps=gaps
        ),
        "counts": {
            "lines": lines.count,
            "customers": len(today),
            "without_customer": lines.anonymous,
            "returns": lines.returns,
        },
    }
    if past:
        latest = (cutoff, cutoff + timedelta(window - 1))
        facts["timeline"] = Timeline(
            first_day=lines.first_day,
            learned=(min(past), cutoff - timedelta(1)) if tests_latest else latest,
            tested=latest if tests_latest else None,
            as_of=lines.as_of,
            window=window,
        )
    advice = "Only those who bought in the window before the cut-off count. Try another cut-off or window."
    return BuiltTable(table, with_outcome(table, schema, outcome, advice), facts)


def _features(reading: ReadOptions) -> tuple[Feature, ...]:
    features: tuple[Feature, ...] = _TIMING
    size = {}
    if reading.amount:
        features += _MONEY
        size = {"spend": "spent"}
    if reading.quantity:
        features += _ITEMS
        size = size or {"items": "items"}
    return features + last_orders("purchase", days_ago="ago", **size)


def _before_backtest(days: int) -> tuple[Feature, ...]:
    """The inputs of a forecast of spend, as they were so many days ago."""
    before = f"FILTER (bought AND ago > {days})"
    sql = (
        f"count(*) {before}",
        f"max(ago) {before} - {days}",
        f"min(ago) {before} - {days}",
        f"sum(spent - refunded) FILTER (ago > {days})",
    )
    return tuple(
        Feature(name, one, "Kept for the backtest")
        for name, one in zip(SPEND_BACKTEST_COLUMNS, sql, strict=True)
    )


def _past(
    db: Database, features: Sequence[Feature], latest: date, window: int, first_day: date
) -> dict[date, pa.Table]:
    """The active customers at each cut-off, the oldest first.

    The earlier cut-offs are of use only if a search can learn from them. Otherwise the latest one stands alone.
    """
    tested = _customers(db, features, latest, window, labelled=True)
    steps = (
        math.ceil(window * step / _CUTOFFS_A_WINDOW) for step in range(_MOST_CUTOFFS - 1, 0, -1)
    )
    cutoffs = [
        day
        for days in dict.fromkeys(steps)
        if ((day := latest - timedelta(days)) - first_day).days >= window / 3
    ]
    share = min(1.0, _MOST_PAST_ROWS / max(len(tested) * len(cutoffs), 1))
    earlier = {
        day: _customers(db, features, day, window, labelled=True, share=share) for day in cutoffs
    }
    development = [rows for day, rows in earlier.items() if (latest - day).days >= window]
    if not development or not _has_both(pa.concat_tables(development)) or not _has_both(tested):
        return {latest: tested}
    return {day: rows for day, rows in earlier.items() if len(rows)} | {latest: tested}


def _has_both(rows: pa.Table) -> bool:
    """Whether enough different customers churn, and enough buy again."""
    customers = rows.select(["id", CHURNED]).to_pandas().drop_duplicates()[CHURNED].value_counts()
    return len(customers) == 2 and customers.min() >= 2 * MIN_ROWS_PER_CLASS


def _described(feature: Feature, cells: pd.Series) -> Column:
    if cells.nunique() == 1:
        return column(feature.name, Role.EXCLUDED, "The same value in every row", back=feature.back)
    return column(feature.name, Role.NUMBER, feature.meaning, back=feature.back)


def _customers(
    db: Database,
    features: Sequence[Feature],
    end: date,
    window: int,
    labelled: bool,
    share: float = 1.0,
) -> pa.Table:
    """Those who bought before `end`, in the log's order. Only the outcome looks at `end` or later.

    Rows that are `labelled` are of active customers only, or of a `share` of them.
    """
    query = f"""
        WITH before AS (
            SELECT *, $end - day AS ago,
                if(bought, day - lag(day) OVER (PARTITION BY customer, bought ORDER BY day), NULL) AS gap,
                if(bought, row_number() OVER (PARTITION BY customer, bought ORDER BY day DESC), NULL) AS back
            FROM days WHERE day < $end AND (NOT $labelled OR customer IN (
                SELECT customer FROM days WHERE bought AND day < $end AND day >= $end - $window
                    AND ($share = 1 OR md5_number_lower(customer) % 1000 < 1000 * $share)))
        ), returning_customers AS (
            SELECT DISTINCT customer FROM days WHERE bought AND day >= $end AND day < $end + $window
        )
        SELECT arg_min(typed, line) AS id, ($end - 1)::VARCHAR AS "{AS_OF}",
            if($labelled, if(customer IN (FROM returning_customers), 'No', 'Yes'), '') AS "{CHURNED}",
            if(min(ago) FILTER (bought) > $window, 'Yes', 'No') AS "{LAPSED}", {select(features)}
        FROM before GROUP BY customer HAVING bool_or(bought) ORDER BY min(line)"""
    return db.sql(
        query, params={"end": end, "window": window, "labelled": labelled, "share": share}
    ).to_arrow_table()


def _gaps(db: Database, end: date) -> dict[int, int]:
    query = """
        SELECT gap, count(*) FROM (
            SELECT day - lag(day) OVER (PARTITION BY customer ORDER BY day) AS gap FROM days WHERE bought AND day < ?
        ) WHERE gap IS NOT NULL GROUP BY gap ORDER BY gap"""
    return dict(db.execute(query, [end]).fetchall())


def _suggest_window(gaps: dict[int, int], first_day: date, end: date, cutoff: date | None) -> int:
    """It takes a third of the log at most, so that twice as much is left to learn from."""
    room = (end - cutoff).days if cutoff and cutoff > first_day else (end - first_day).days // 3
    shares = np.cumsum(list(gaps.values())) / max(sum(gaps.values()), 1)
    usual = list(gaps)[int(np.searchsorted(shares, _GAPS_WITHIN))] if gaps else room
    fitting = [days for days in _ROUND_WINDOWS if days <= room] or [max(room, 1)]
    return next((days for days in fitting if days >= usual), fitting[-1])


def _check(cutoff: date, window: int, first_day: date, last_day: date) -> None:
    latest = last_day + timedelta(1 - window)
    span = f"The log runs from {format_date(first_day)} to {format_date(last_day)}."
    if latest <= first_day:
        raise InputError(
            f"{span} A window of {window} days leaves nothing to learn from. Choose a shorter one."
        )
    if not first_day < cutoff <= latest:
        raise InputError(
            f"{span} There must be purchases before the cut-off and a whole window after it, so with {window} days "
            f"choose a cut-off from {format_date(first_day + timedelta(1))} to {format_date(latest)}."
        )
