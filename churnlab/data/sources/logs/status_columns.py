"""Find the columns that say what became of each line of a log, and label their values.

A status is one of a few words, a yes or no under a name such as "Cancelled", or the date of a
cancellation. A log may have several, such as the order's and the payment's.
"""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from churnlab.data.files.cells import DistinctValues, matches_pattern, value_key
from churnlab.data.files.dates import holds_dates
from churnlab.data.files.file_table import FileTable
from churnlab.data.sources.logs.names import name_matches
from churnlab.data.sources.logs.sample import MIN_SHARE_READABLE, row_codes, row_days
from churnlab.data.sources.logs.status_words import (
    Meaning,
    flag_meaning,
    flag_value,
    status_meaning,
)

MAX_STATUSES = 30
_STATUS_NAME = (
    r"status|\b(state?|sts|statut|[ée]tat|estado|estatus|stato|situa[cç][aã]o|zustand|stav|stan"
    r"|tila|durumu?|[aá]llapot|stare)\b|статус|состояние|状态|狀態|状態|状況|ステータス|상태"
)
# Such a status describes the customer or an address, and not the order.
_OTHER_STATUS_NAME = (
    r"\b(marital|civil|member\w*|loyalty|customer|account|subscription|employment|tax|stock)\b"
    r"|\b(ship\w*|billing|address) state\b"
)
_DATE = r".*\d\d.*[-/. ].*\d.*|\d{8,}"
_ANY_DATE = "any date"
_FAILURES = (Meaning.UNPAID, Meaning.REFUNDED, Meaning.REFUND)
# An order is cancelled within this many days, in the median, which a subscription is not.
_MAX_DAYS_TO_CANCEL = 14
# In a log whose names say nothing, words may be statuses if they are so few, and one so common.
_MAX_UNNAMED_STATUSES = 8
_MIN_SHARE_OF_USUAL_STATUS = 0.6
# A column describes customers if at least this many who return never have its usual value, and
# under this share as many have it only at times.
_MIN_CUSTOMERS_APART = 5
_MAX_SHARE_CHANGING = 0.1


def find_status_columns(
    log: FileTable, customer: str, date_column: str, are_names_understood: bool
) -> list[str]:
    """Return the columns that mark some lines as failed or, without any, the likeliest to.

    `are_names_understood` is whether the log's columns have names that churnlab can read. If not,
    a column can be a status without a name or a value that says so.
    """
    failing = []
    named = []
    unnamed = []
    customers = row_codes(log, customer)
    for name, values in log.sample.items():
        if name in (customer, date_column) or name_matches(name, _OTHER_STATUS_NAME):
            continue
        if len(values.text) > MAX_STATUSES or _is_dated(name, values):
            if _is_cancellation_date(log, name, date_column):
                failing.append(name)
            continue
        labels = status_labels(name, values)
        if _describes_customers(pd.Series(labels.take(values.codes)), customers):
            continue
        meanings = [label_meaning(label, name) for label in labels.drop_null().to_pylist()]
        is_named = is_named_as_status(name) and bool(meanings)
        is_understood = Meaning.PURCHASE in meanings or None not in meanings
        if any(meaning in _FAILURES for meaning in meanings) and (is_named or is_understood):
            failing.append(name)
        elif is_named and not _holds_regions(name, values):
            named.append(name)
        elif not are_names_understood and _has_one_usual_word(values):
            unnamed.append(name)
    return failing or named[:1] or unnamed[:1]


def describes_orders(log: FileTable, name: str, date_column: str) -> bool:
    """Return whether a column plainly says what became of orders, and not who has left."""
    values = log.sample[name]
    if len(values.text) <= MAX_STATUSES:
        meanings = {status_meaning(text) for text in values.text.to_pylist()}
        if Meaning.PURCHASE in meanings and not meanings.isdisjoint(_FAILURES):
            return True
    return _is_cancellation_date(log, name, date_column)


def _is_cancellation_date(log: FileTable, name: str, date_column: str) -> bool:
    """Return whether a column has the day on which some orders were cancelled, soon after."""
    if flag_meaning(name, is_set=True) is not Meaning.UNPAID or name_matches(name, "expir"):
        return False
    values = log.sample[name]
    if not values.missing.any() or not _is_dated(name, values):
        return False
    days_to_cancel = (row_days(log, name) - row_days(log, date_column)).dt.days
    return bool(days_to_cancel.abs().median() <= _MAX_DAYS_TO_CANCEL)


def status_labels(column: str, values: DistinctValues) -> pa.Array:
    """Return the status that each value of a column stands for, or null for an empty one.

    Words are their own label. A flag, a code or a date says nothing by itself, so its label starts
    with the column's name, as in "cancelled: yes".
    """
    is_date = matches_pattern(values.text, _DATE)
    labels: list[str | None] = []
    for position, text in enumerate(values.text.to_pylist()):
        key = _ANY_DATE if is_date[position] else value_key(text)
        if values.missing[position]:
            labels.append(None)
        elif is_date[position] or key.isdigit() or flag_value(key) is not None:
            labels.append(f"{value_key(column)}: {key}")
        else:
            labels.append(value_key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)))
    return pa.array(labels, pa.string())


def label_meaning(label: str, column: str) -> Meaning | None:
    """Return what a label from `status_labels` means, or None if that is in doubt."""
    prefix, _, value = label.rpartition(": ")
    if prefix != value_key(column):
        return status_meaning(label)
    is_set = True if value == _ANY_DATE else flag_value(value)
    return None if is_set is None else flag_meaning(column, is_set)


def _is_dated(name: str, values: DistinctValues) -> bool:
    return holds_dates(name, values, MIN_SHARE_READABLE)


def _describes_customers(labels: pd.Series, customers: pd.Series) -> bool:
    """Return whether a column stays the same for each customer, as their region does."""
    filled = labels.dropna() if labels.nunique() > 1 else labels.fillna("")
    if filled.empty:
        return False
    by_customer = (filled != filled.mode().iloc[0]).groupby(customers)
    unusual_share = by_customer.mean()[by_customer.size() > 1]
    always_unusual = int((unusual_share == 1).sum())
    sometimes_unusual = int(unusual_share.between(0, 1, inclusive="neither").sum())
    return (
        always_unusual >= _MIN_CUSTOMERS_APART
        and sometimes_unusual < _MAX_SHARE_CHANGING * always_unusual
    )


def _holds_regions(name: str, values: DistinctValues) -> bool:
    """Return whether a column named like "State" is more likely a place than a status."""
    is_plainly_named = name_matches(name, r"statu|\b(stat|sts)\b")
    if is_plainly_named or any(map(status_meaning, values.text.to_pylist())):
        return False
    return not _has_one_usual_word(values)


def is_named_as_status(name: str) -> bool:
    """Return whether a column is named as the state of an order, and not, say, as its type."""
    return name_matches(name, _STATUS_NAME)


def _has_one_usual_word(values: DistinctValues) -> bool:
    counts = values.counts[~values.missing]
    are_words = matches_pattern(values.text, r"\D{4,}|[^\x00-\x7f]+")[~values.missing].all()
    return bool(
        are_words
        and 2 <= len(counts) <= _MAX_UNNAMED_STATUSES
        and np.max(counts) > _MIN_SHARE_OF_USUAL_STATUS * counts.sum()
    )
