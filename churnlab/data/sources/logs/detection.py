"""Tell a log of purchases from a table of customers, or ask."""

from collections.abc import Sequence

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
from churnlab.data.schema import ANY_DATE
from churnlab.data.sources.logs.columns import (
    OTHER_DAY,
    SALE,
    amount_columns,
    called,
    customer_columns,
    date_columns,
    named_customers,
    number_columns,
)
from churnlab.data.table import Table
from churnlab.errors import AmbiguousInputError
from churnlab.text import quote_names

# A wider table without telling names is taken to describe customers.
_NARROW = 8
_ANSWERS = {
    "purchases": "Purchases: work out who stopped buying",
    "customers": "Customers: a column says who left",
}


def is_purchase_log(sources: Sequence[FileTable], reading: ReadOptions, target: str | None) -> bool:
    if reading.rows in ("purchases", "invoices") or reading.date_column or reading.cutoff:
        return True
    if reading.rows or reading.start_column or reading.end_column or target is not None:
        return False
    try:
        return any(map(_looks_like_a_log, sources))
    except AmbiguousInputError:
        if options_suggest_log(reading):
            return False
        raise


def options_suggest_log(reading: ReadOptions) -> bool:
    """Whether it has settings that only a log can have, unless the file turns out to hold subscriptions."""
    return reading.rows is None and bool(reading.customer or reading.window)


def _looks_like_a_log(source: FileTable) -> bool:
    """Customers come back on other days, there is money or little else, and no column holds an outcome."""
    narrow = len(source.column_names) <= _NARROW
    if not (narrow or named_customers(source)) or not (days := date_columns(source)):
        return False
    if not (customers := customer_columns(source, days[0])) or called(
        days[:1], f"{OTHER_DAY}|{END_DATE_WORDS}"
    ):
        return False
    head = pd.DataFrame(
        {name: values.text.take(values.codes).to_pandas() for name, values in source.sample.items()}
    )
    outcome, of_sales = suggest_target(Table(head)), bool(called(days[:1], SALE))
    if outcome and (
        called([outcome], "churn|exit|attrit") or (is_status_column(head[outcome]) and not of_sales)
    ):
        return False
    # A day on which a subscription was created is no purchase, where another says when it ended.
    if not of_sales and outcome and outcome_values(head[outcome]) == [ANY_DATE]:
        return False
    # A table of months has a few dates, each shared by most customers.
    monthly = len(pc.unique(without_time(source.sample[days[0]].text))) <= 40 and not of_sales
    if (monthly and (outcome or not narrow or _has_flag(source))) or not _comes_back(
        source, customers[0]
    ):
        return False
    if outcome or not (
        of_sales or len(source.column_names) <= 3 or amount_columns(source, number_columns(source))
    ):
        doubt = (
            f", but {quote_names([outcome])} could be an outcome"
            if outcome
            else ", but no column is plainly an amount"
        )
        seen = f"{quote_names([source.file_info.name])} has several dated rows for one {quote_names(customers[:1])}{doubt}."
        raise AmbiguousInputError(f"{seen} What are its rows?", "rows", _ANSWERS)
    return True


def _has_flag(source: FileTable) -> bool:
    return any((~values.missing).sum() == 2 for values in source.sample.values())


def _comes_back(source: FileTable, customer: str) -> bool:
    """Whether a tenth of the lines are of a customer who was seen before. A log sorted by date may show it late."""
    seen, lines = np.empty(0, np.uint64), 0
    for (cells,) in source.batches([customer]):
        values = DistinctValues(cells)
        seen = np.union1d(
            seen,
            pd.util.hash_array(values.text.filter(~values.missing).to_numpy(zero_copy_only=False)),
        )
        lines += values.count_rows(~values.missing)
        if len(seen) < 0.9 * lines or lines > 3_000_000:
            break
    return len(seen) < 0.9 * lines
