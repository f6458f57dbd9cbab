"""Add what a table says about each customer, such as their region, to the rows built from a log.

Such a table was exported today, and every past snapshot repeats it. So a column is used only if it
does not look as if it had grown or changed with the customer's purchases.
"""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.data.files.cells import to_numbers
from churnlab.data.files.typed_columns import typed_column
from churnlab.data.inference.leaks import LeakFinding, check_for_leak, exclude_as_leak
from churnlab.data.inference.roles import suggest_columns
from churnlab.data.inference.vocabulary import BAD_NEWS_WORDS, plain_words
from churnlab.data.related.coverage import tells_who_left
from churnlab.data.related.joining import read_whole
from churnlab.data.related.keys import NOT_FOUND, take_or
from churnlab.data.related.routes import Customers, Route
from churnlab.data.schema import Column, Role, find_name
from churnlab.data.sources.built import number_cells
from churnlab.data.table import Table
from churnlab.record import Array
from churnlab.text import unique_name

_FEATURE_ROLES = (Role.NUMBER, Role.CATEGORY)
_CHANGING_NAME = re.compile(
    rf"{BAD_NEWS_WORDS}|\b(total|lifetime|cumulative|ytd|c?ltv|clv|last|latest|recen|orders?\b"
    r"|purchases|visits|spen[dt]|revenue|points|balance|tier|segment|score|rfm|vip"
    r"|active|tenure|frequency|(?<!marital )(?<!employment )status"
    r"|accepts|consent|opt(ed)? ?(in|out)|newsletter|subscribed|health"
    r"|(?<!education )(?<!income )level)"
)
# A number that goes this closely with one of the log's own figures of today was made from the log.
_RESTATING_CORRELATION = 0.7
_CHANGES_WITH_PURCHASES = "it is as of the export, and changes with what a customer goes on to buy"


def with_details(
    dataset: Dataset, customers: Customers, route: Route
) -> tuple[Dataset, tuple[str, ...]]:
    """Add the columns of the table that a route starts from, and return their new names too."""
    uploaded = route.layout.tables[route.table]
    details = read_whole(uploaded).table
    key = str(find_name(details.cells, route.first_column))
    customer_of_detail = route.values({route.first_column: details.cells[key]}, {})
    # Written from the last row to the first, each customer keeps their first.
    known_rows = np.flatnonzero(customer_of_detail != NOT_FOUND)[::-1]
    row_of_customer = np.full(len(customers.index), NOT_FOUND)
    row_of_customer[customer_of_detail[known_rows]] = known_rows
    rows = take_or(row_of_customer, customers.of_row, NOT_FOUND)

    keys = {link.parent_column for link in route.layout.joins if link.parent == route.table}
    cells = dataset.table.cells.copy(deep=False)
    columns = []
    for column in suggest_columns(details):
        if column.name not in (key, *keys):
            name = unique_name(column.name, cells.columns)
            cells[name] = _cells_at(details, column, rows)
            columns.append(column.replace(name=name))
    table = replace(dataset.table, cells=cells)
    checked = [_check(column, table, dataset) for column in columns]
    today = dataset.latest_rows
    if tells_who_left(rows[today] == NOT_FOUND, dataset.is_inactive[today]):
        finding = LeakFinding(
            "sure", "its table lacks many of those who have lapsed, and few others"
        )
        checked = [
            exclude_as_leak(column, finding) if column.role in _FEATURE_ROLES else column
            for column in checked
        ]
    schema = dataset.schema.replace(columns=(*dataset.schema.columns, *checked))
    return Dataset(table, schema), tuple(column.name for column in columns)


def _cells_at(details: Table, column: Column, rows: Array) -> pd.Series:
    """Return a column's cells in some rows, with an empty one for NOT_FOUND."""
    cells = details.cells[column.name]
    if column.role is Role.NUMBER and details.decimal == ",":
        cells = number_cells(to_numbers(cells, details.decimal).to_numpy())
    with_empty = pd.Categorical(pd.concat([cells.astype("str"), pd.Series([""], dtype="str")]))
    return pd.Series(with_empty[rows])


def _check(column: Column, table: Table, built: Dataset) -> Column:
    """Leave a column out if it is no feature, or if a past snapshot may not know it."""
    if column.role is Role.ID:
        return column.reassigned(Role.EXCLUDED, "Another ID of the customer")
    if column.role not in _FEATURE_ROLES:
        return column
    values = typed_column(table, column)
    if _CHANGING_NAME.search(plain_words(column.name)) or _restates_log(values, built):
        return exclude_as_leak(column, LeakFinding("doubtful", _CHANGES_WITH_PURCHASES))
    if built.schema.outcome is None:
        return column
    rows = built.rated_rows
    finding = check_for_leak(column.name, values.iloc[rows], built.labels[rows])
    return exclude_as_leak(column, finding) if finding and finding.leak else column


def _restates_log(values: pd.Series, built: Dataset) -> bool:
    if not pd.api.types.is_float_dtype(values):
        return False
    rows = built.latest_rows
    today = values.iloc[rows].rank()
    figures = built.features.select_dtypes(float).iloc[rows].rank()
    with np.errstate(invalid="ignore", divide="ignore"):
        return bool((figures.corrwith(today).abs() > _RESTATING_CORRELATION).any())
