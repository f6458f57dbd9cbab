"""Tell a log of purchases from a table of customers, and ask the analyst where that is in doubt."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from churnlab.data.files.cells import DistinctValues
from churnlab.data.files.dates import without_time
from churnlab.data.files.file_table import FileTable
from churnlab.data.inference.outcome_column import is_status_column, suggest_target
from churnlab.data.inference.outcome_values import outcome_values
from churnlab.data.inference.vocabulary import END_DATE_WORDS
from churnlab.data.origin import ReadOptions
from churnlab.data.outcome import ANY_DATE
from churnlab.data.sources.logs.columns import amount_candidates, date_candidates
from churnlab.data.sources.logs.customers import (
    anyone_returns,
    columns_named_as_customer,
    customer_candidates,
)
from churnlab.data.sources.logs.names import (
    ORDER_ID_NAME,
    OTHER_DATE_WORDS,
    SALE_WORDS,
    name_matches,
    names_matching,
)
from churnlab.data.sources.logs.sample import column_parts, joined_cells, number_columns
from churnlab.data.sources.logs.status_columns import describes_orders, find_status_columns
from churnlab.data.sources.subscriptions.plan_changes import find_plan_history
from churnlab.data.table import Table
from churnlab.errors import AmbiguousInputError
from churnlab.text import quote_names

# A table with more columns than this is a log only if one of them is named like a customer's ID,
# e-mail address or name, or like the number of an order.
_MAX_NARROW_COLUMNS = 8
# A customer, a date and one more column can hardly be anything but a log.
_MAX_BARE_COLUMNS = 3
# A table with a row for each customer and month has no more distinct dates than this.
_MAX_PERIOD_DATES = 40
# In a log, the distinct customers are fewer than this share of the lines.
_MAX_CUSTOMERS_PER_LINE = 0.9
# The search for returning customers gives up after this many lines.
_MAX_SEARCHED_LINES = 3_000_000
_KINDS_OF_ROW = {
    "purchases": "Purchases: work out who stopped buying",
    "customers": "Customers: a column says who left",
}


def is_purchase_log(
    file_tables: Sequence[FileTable], options: ReadOptions, target: str | None
) -> bool:
    """Return whether an upload is a log of purchases or of invoices.

    Parameters
    ----------
    file_tables
        The upload's tables.
    options
        The analyst's settings, which decide the matter if they can.
    target
        The column that the analyst named as the outcome. A log has none.

    Raises
    ------
    AmbiguousInputError
        If the rows could be purchases as well as customers.
    """
    if options.rows:
        return options.rows in ("purchases", "invoices")
    if options.date_column or options.cutoff:
        return True
    names_subscriptions = options.start_column or options.end_column
    if names_subscriptions or options.plan_column or options.leaving or target is not None:
        return False
    try:
        return any(_looks_like_log(file_table) for file_table in file_tables)
    except AmbiguousInputError:
        # If the analyst gave a customer column or a window, no question is needed: the file is
        # first tried as subscriptions, and otherwise `build_from_table` reads it as a log.
        if options_suggest_log(options):
            return False
        raise


def has_log_among(file_tables: Sequence[FileTable]) -> bool:
    """Return whether one of the files is, or may be, a log by itself."""
    try:
        return any(_looks_like_log(file_table) for file_table in file_tables)
    except AmbiguousInputError:
        return True


def could_be_log(table: Table, options: ReadOptions, target: str | None) -> bool:
    """Return whether a table that was joined from several files is worth examining as a log."""
    if options.rows or options.date_column or options.cutoff:
        return options.rows in (None, "purchases", "invoices")
    return target is None and bool(names_matching(table.cells, ORDER_ID_NAME))


def lone_orders_note(table: Table) -> str | None:
    """Explain why a table that has the names of a log of orders is not read as one."""
    names = list(table.cells)
    order_columns = names_matching(names, ORDER_ID_NAME)
    dates = names_matching(names_matching(names, SALE_WORDS), "date|time|datum")
    if not (order_columns and dates) or suggest_target(table):
        return None
    return (
        f"Each row seems to be an order ({quote_names(order_columns[:1])}), but no customer comes "
        "back, so nobody can be seen to stop buying. If the customer's ID is new for each order, "
        "add a column or a file that names the person, such as an e-mail address."
    )


def options_suggest_log(options: ReadOptions) -> bool:
    """Return whether the options have settings that only a log or subscriptions can have."""
    return options.rows is None and bool(options.customer or options.window)


def _looks_like_log(file_table: FileTable) -> bool:
    """Return whether customers come back on other days, and no column holds their outcome."""
    is_narrow = len(file_table.column_names) <= _MAX_NARROW_COLUMNS
    has_orders = bool(names_matching(file_table.column_names, ORDER_ID_NAME))
    if not (is_narrow or has_orders or columns_named_as_customer(file_table)):
        return False
    date_columns = date_candidates(file_table)
    if not date_columns:
        return False
    date_column = date_columns[0]
    customer_columns = customer_candidates(file_table, date_column)
    if not customer_columns or name_matches(date_column, f"{OTHER_DATE_WORDS}|{END_DATE_WORDS}"):
        return False
    customer_column = customer_columns[0]

    if find_plan_history(Table(_cells(file_table)), ReadOptions(), target=None):
        return False
    sample = _sample_cells(file_table, date_column)
    outcome_column = suggest_target(Table(sample))
    is_date_of_sale = name_matches(date_column, SALE_WORDS)
    if outcome_column and has_orders and is_date_of_sale:
        statuses = find_status_columns(
            file_table, customer_column, date_column, are_names_understood=True
        )
        outcome_column = None if outcome_column in statuses else outcome_column
    if outcome_column and _is_plainly_outcome(sample, outcome_column, is_date_of_sale):
        return False
    if not is_date_of_sale and _has_few_dates(file_table, date_column):
        # This may be a table with a row for each customer and month.
        describes_customers = outcome_column or not is_narrow or _has_flag(file_table)
        if describes_customers:
            return False
    is_list_of_orders = has_orders and is_date_of_sale and not outcome_column
    if is_list_of_orders and anyone_returns(file_table, customer_column, date_column):
        return True
    if not _customers_come_back(file_table, customer_column):
        return False

    if outcome_column:
        doubt = f"{quote_names([outcome_column])} could be an outcome"
    elif is_date_of_sale or _has_amount_or_little_else(file_table):
        return True
    else:
        doubt = "no column is plainly an amount"
    question = (
        f"{quote_names([file_table.file_info.name])} has several dated rows for one "
        f"{quote_names([customer_column])}, but {doubt}. What are its rows?"
    )
    raise AmbiguousInputError(question, "rows", _KINDS_OF_ROW)


def _sample_cells(file_table: FileTable, date_column: str) -> pd.DataFrame:
    """Return the sample without the columns that speak of orders, and could pass for an outcome."""
    cells = _cells(file_table)
    return cells[[name for name in cells if not describes_orders(file_table, name, date_column)]]


def _cells(file_table: FileTable) -> pd.DataFrame:
    """Return the whole sample as cells of text."""
    columns = file_table.sample.items()
    return pd.DataFrame({name: cells.text.take(cells.codes).to_pandas() for name, cells in columns})


def _is_plainly_outcome(sample: pd.DataFrame, column: str, is_date_of_sale: bool) -> bool:
    """Return whether a column surely says who has left, and not, say, which order was cancelled."""
    if name_matches(column, "churn|exit|attrit"):
        return True
    if is_date_of_sale:
        return False
    # Beside a status or a column of end dates, the date is a subscription's start, not a purchase.
    return is_status_column(sample[column]) or outcome_values(sample[column]) == [ANY_DATE]


def _has_few_dates(file_table: FileTable, date_column: str) -> bool:
    days = without_time(file_table.sample[date_column].text)
    return len(pc.unique(days)) <= _MAX_PERIOD_DATES


def _has_flag(file_table: FileTable) -> bool:
    """Return whether any column has exactly two values."""
    return any((~values.missing).sum() == 2 for values in file_table.sample.values())


def _has_amount_or_little_else(file_table: FileTable) -> bool:
    if len(file_table.column_names) <= _MAX_BARE_COLUMNS:
        return True
    return bool(amount_candidates(file_table, number_columns(file_table)))


def _customers_come_back(file_table: FileTable, customer_column: str) -> bool:
    """Return whether over 10% of the lines read so far are those of a customer seen before.

    A log that is sorted by date may show that only late, so this reads on beyond the sample.
    """
    customer_hashes = np.empty(0, np.uint64)
    line_count = 0
    for parts in file_table.batches(column_parts(file_table, customer_column)):
        values = DistinctValues(reduce(joined_cells, parts))
        ids = values.text.filter(~values.missing).to_numpy(zero_copy_only=False)
        customer_hashes = np.union1d(customer_hashes, pd.util.hash_array(ids))
        line_count += values.count_rows(~values.missing)
        if len(customer_hashes) < _MAX_CUSTOMERS_PER_LINE * line_count:
            return True
        if line_count > _MAX_SEARCHED_LINES:
            break
    return False
