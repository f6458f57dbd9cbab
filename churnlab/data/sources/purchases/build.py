"""Build the table of customers from a log of purchases.

The table has the customers who were active at each past cut-off, with their outcomes, and then
every customer as they are today, without one.
"""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

import pandas as pd
import pyarrow as pa

from churnlab.data.files import limits
from churnlab.data.files.input_file import errors_prefixed_with
from churnlab.data.origin import PurchaseLogInfo, Timeline
from churnlab.data.outcome import Outcome
from churnlab.data.schema import Column, Role
from churnlab.data.sources.built import BuiltTable, built_column, exclude_if_constant, number_cells
from churnlab.data.sources.logs.database import Database, fetch_counts
from churnlab.data.sources.logs.features import SqlFeature
from churnlab.data.sources.logs.lines import LogSummary
from churnlab.data.sources.logs.schema import AS_OF, log_schema, with_outcome_if_learnable
from churnlab.data.sources.purchases.cutoffs import (
    CHURNED,
    CUSTOMER_ID,
    LAPSED,
    check_cutoff,
    count_gaps,
    customers_at,
    labelled_customers,
    suggest_window,
)
from churnlab.data.sources.purchases.features import backtest_features, purchase_features
from churnlab.data.sources.purchases.ledger import purchase_ledger
from churnlab.data.table import Table
from churnlab.text import format_count, format_date, readable_name, unique_name

# The backtest of a forecast of spend covers the last third of the log, and no more than this.
_MAX_BACKTEST_DAYS = 365
# Where fewer customers than this ever buy again, buying nothing for a window is no churn.
_MIN_SHARE_RETURNING = 0.02
_RETURNING_QUERY = """
    SELECT count(*) FROM (
        SELECT customer FROM days WHERE bought GROUP BY customer HAVING count(*) > 1)"""
_OUTCOME = Outcome(column=CHURNED, positive="Yes", kind="loss")
_ADVICE_IF_TOO_FEW = (
    "Only those who bought in the window before the cut-off count. Try another cut-off or window."
)


def build_purchase_table(
    db: Database,
    log: LogSummary,
    id_name: str,
    log_columns: tuple[str, ...],
    for_training: bool,
) -> BuiltTable:
    """Build the table of customers from a log that `load_lines` has read.

    Parameters
    ----------
    db
        The database with the log's table `days`.
    log
        What was found while the log was loaded.
    id_name
        The name for the column of IDs. It gets a number if a built column has the same name.
    log_columns
        The names of the log's own columns.
    for_training
        Whether to include the rows of past cut-offs.

    Returns
    -------
    BuiltTable
        The table. It has no outcome if too few customers churn, or too few buy again.
    """
    options = log.used
    features = purchase_features(options)
    (customer_count,) = fetch_counts(db, "SELECT count(DISTINCT customer) FROM days")
    with errors_prefixed_with("The log"):
        limits.check_table(customer_count, len(features))

    log_end = log.as_of + timedelta(1)
    gap_counts = count_gaps(db, before=options.cutoff or log_end)
    window = options.window or suggest_window(gap_counts, log.first_day, log_end, options.cutoff)
    cutoff = options.cutoff or log_end - timedelta(window)

    past: dict[date, pa.Table] = {}
    if for_training:
        if options.cutoff or options.window:
            check_cutoff(cutoff, window, log.first_day, log.as_of)
        past = labelled_customers(db, features, cutoff, window, log.first_day)
    backtest = backtest_features(min((log_end - log.first_day).days // 3, _MAX_BACKTEST_DAYS))
    today = customers_at(db, [*features, *backtest], log_end, window, labelled=False)

    # The past has no backtest columns, so their cells are empty there.
    rows = pa.concat_tables([*past.values(), today], promote_options="default")
    id_name = unique_name(id_name, [name for name in rows.column_names if name != CUSTOMER_ID])
    cells = _as_cells(rows, id_name)
    (returning_count,) = fetch_counts(db, _RETURNING_QUERY)
    has_returning_customers = returning_count >= _MIN_SHARE_RETURNING * len(today)
    notes = [_describe_log(log, len(today))]
    if has_returning_customers:
        notes.append(_describe_learning(len(past), cutoff, window))
    table = Table(cells, notes=(*notes, *log.notes), as_of=log.as_of)

    id_column = built_column(id_name, Role.ID, "The customer in the log", readable_name(id_name))
    columns = _describe_columns(cells, features, backtest, cutoff, window)
    tests_latest = len(past) > 1
    # The embargo is the cut-offs whose windows reach into the test's. Tuning must not use them.
    overlapping_test = [day for day in past if cutoff - timedelta(window) < day < cutoff]
    schema = log_schema("purchases", id_column, columns, window).replace(
        as_of=log.as_of, embargo=len(overlapping_test), tests_latest=tests_latest
    )
    if has_returning_customers:
        schema = with_outcome_if_learnable(table, schema, _OUTCOME, _ADVICE_IF_TOO_FEW)
    else:
        schema = schema.replace(no_outcome=_describe_few_returning(returning_count, len(today)))

    origin_fields: dict[str, Any] = {
        **log.origin_fields,
        "purchases": PurchaseLogInfo(
            used=options.replace(cutoff=cutoff, window=window, as_of=log.as_of),
            columns=log_columns,
            first_day=log.first_day,
            last_day=log.as_of,
            gaps=gap_counts,
        ),
        "counts": {
            "lines": log.line_count,
            "customers": len(today),
            "without_customer": log.anonymous_count,
            "returns": log.return_count,
        },
    }
    if past:
        origin_fields["timeline"] = _timeline(log, min(past), cutoff, window, tests_latest)
    ledger = purchase_ledger(db, log, window) if for_training else None
    return BuiltTable(table, schema, origin_fields, ledger)


def _as_cells(rows: pa.Table, id_name: str) -> pd.DataFrame:
    """Turn the rows that DuckDB gave into cells of text, with the IDs under `id_name`."""
    cells = {}
    for name, values in zip(rows.column_names, rows.columns, strict=True):
        if name == CUSTOMER_ID:
            cells[id_name] = values.to_pandas()
        elif pa.types.is_floating(values.type):
            cells[name] = number_cells(values)
        else:
            cells[name] = values.to_pandas()
    return pd.DataFrame(cells)


def _describe_log(log: LogSummary, customer_count: int) -> str:
    return (
        f"A log of {format_count(log.line_count, 'line')} and "
        f"{format_count(customer_count, 'customer')}, from {format_date(log.first_day)} to "
        f"{format_date(log.last_day)}. Every customer is scored as of {format_date(log.as_of)}."
    )


def _describe_learning(cutoff_count: int, latest_cutoff: date, window: int) -> str:
    return (
        "Models learn from the customers who were active at "
        f"{format_count(cutoff_count, 'cut-off')}, the latest on {format_date(latest_cutoff)}. "
        f"Those who then bought nothing for {window} days count as churned."
    )


def _describe_few_returning(returning_count: int, customer_count: int) -> str:
    return (
        f"Only {returning_count:,} of {format_count(customer_count, 'customer')} bought on a "
        "second day, so nearly everyone would count as churned. Export all the orders of each "
        "customer, and check that the customer's column stays the same from order to order."
    )


def _describe_columns(
    cells: pd.DataFrame,
    features: Sequence[SqlFeature],
    backtest: Sequence[SqlFeature],
    cutoff: date,
    window: int,
) -> list[Column]:
    """Give each column but the ID its role and its explanation."""
    churn_meaning = f"No purchase in the {window} days from {format_date(cutoff)}"
    lapsed_meaning = f"Silent for {window} days already: counted apart on Value"
    columns = [
        built_column(AS_OF, Role.DATE, "The last day that the row's figures cover"),
        built_column(CHURNED, Role.TARGET, churn_meaning),
        built_column(LAPSED, Role.EXCLUDED, lapsed_meaning),
    ]
    for feature in features:
        column = built_column(
            feature.name, Role.NUMBER, feature.meaning, order_lag=feature.order_lag
        )
        columns.append(exclude_if_constant(column, cells[feature.name]))
    for feature in backtest:
        columns.append(built_column(feature.name, Role.EXCLUDED, feature.meaning, internal=True))
    return columns


def _timeline(
    log: LogSummary, first_cutoff: date, latest_cutoff: date, window: int, tests_latest: bool
) -> Timeline:
    latest_window = (latest_cutoff, latest_cutoff + timedelta(window - 1))
    before_latest = (first_cutoff, latest_cutoff - timedelta(1))
    return Timeline(
        first_day=log.first_day,
        learned=before_latest if tests_latest else latest_window,
        tested=latest_window if tests_latest else None,
        as_of=log.as_of,
        window=window,
    )
