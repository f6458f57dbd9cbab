"""Read a history with a row for each change of plan, in which one of the plans means leaving.

Each row lasts until the customer's next one. That turns the history into a table of subscriptions.
"""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from churnlab.data.files.cells import (
    DistinctValues,
    comparable_ids,
    is_missing,
    to_numbers,
    value_key,
    value_keys,
)
from churnlab.data.files.dates import possible_date_orders, to_days
from churnlab.data.inference.roles import choose_id_column, suggest_columns
from churnlab.data.inference.vocabulary import LOSS_WORDS, MONEY_WORDS, plain_words
from churnlab.data.origin import ReadOptions
from churnlab.data.schema import Role, required_name
from churnlab.data.sources.built import number_cells
from churnlab.data.sources.logs.dates import find_date_order
from churnlab.data.sources.logs.names import ORDER_ID_NAME, names_matching
from churnlab.data.sources.subscriptions.date_columns import DateColumns
from churnlab.data.table import Table
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.record import Array
from churnlab.text import format_count, quote_names, unique_name

# The names of the added columns. They are stored, so they must not change.
_END_OF_PLAN = "End of plan"
_MONTHLY_PRICE = "Monthly price"

_PLAN_NAME = re.compile(
    r"\b(plan|tier|tari[f]+|package|subscription|membership|event|change|action|status|state)\b"
)
_LEAVING_VALUE = re.compile(
    rf"((subscription|membership|plan|account)[ _.-])?({LOSS_WORDS}|ended|closed|unsubscribe)"
)
_PRICE_NAME = re.compile(rf"(plan |list )?({MONEY_WORDS}|cost)")
# The months that a plan's price pays for, by the words in its name. The first match counts.
_MONTHS_BY_WORDS = {
    r"half[ -]?year|semi[ -]?annual": 6,
    r"annual|year": 12,
    r"quarter": 3,
    r"month": 1,
}
_MAX_PLANS = 50
_MAX_ROWS_PER_CUSTOMER = 12
_MIN_CHANGES = 10
# In a history, at least this share of a customer's later rows have another plan and another day
# than the row before. A log of orders, or a table with a row for each month, repeats its status.
_MIN_SHARE_CHANGING = 0.7
# Most of those who leave never come back, unlike those who cancel an order.
_MAX_SHARE_RETURNING = 0.5


@dataclass(frozen=True)
class PlanHistory:
    """The columns of a history of plan changes.

    Attributes
    ----------
    customer, day, plan
        The columns with the customer's ID, the day of the change, and the new plan.
    leaving
        The plans that mean that the customer has left.
    """

    customer: str
    day: str
    plan: str
    leaving: tuple[str, ...]


def find_plan_history(table: Table, options: ReadOptions, target: str | None) -> PlanHistory | None:
    """Return the columns of a history of plan changes, or None if the table is something else.

    Raises
    ------
    AmbiguousInputError
        If the options say that it is such a history, and its plan or its leaving is not plain.
    """
    if options.rows == "changes" or options.plan_column or options.leaving:
        return _declared_history(table, options)
    if options.rows or options.start_column or options.end_column or target is not None:
        return None
    plan_columns = [
        name
        for name in table.cells
        if _PLAN_NAME.search(plain_words(name)) and _leaving_values(table.cells[name])
    ]
    if not plan_columns or names_matching(table.cells, ORDER_ID_NAME):
        return None
    customer = options.customer or choose_id_column(suggest_columns(table))
    if customer is None:
        return None
    customer = required_name(table.cells, customer)
    days = _changing_dates(table, customer)
    if len(days) != 1:
        return None
    for plan in plan_columns:
        history = PlanHistory(customer, days[0], plan, _leaving_values(table.cells[plan]))
        if _has_changes(table, history):
            return history
    return None


def check_someone_leaves(table: Table, history: PlanHistory) -> None:
    """Raise InputError if no row has a plan that means leaving, which may have been mistyped."""
    if not _is_leaving(table, history).any():
        plans = quote_names(table.cells[history.plan].unique())
        raise InputError(
            f"{quote_names([history.plan])} never holds {quote_names(history.leaving)}. "
            f"Choose the plan that means leaving from {plans}."
        )


def as_subscriptions(
    table: Table, history: PlanHistory, options: ReadOptions
) -> tuple[Table, DateColumns]:
    """Turn each change of plan into a subscription that ends on the customer's next change.

    Returns
    -------
    table : Table
        The rows that start a plan, with the day on which it ends and, if plans are paid at
        different intervals, its monthly price.
    date_columns : DateColumns
        Its starts and its ends. Any column that changes from row to row counts as dated.
    """
    dates = DistinctValues(table.cells[history.day])
    date_order = options.dates or find_date_order(dates.text, quote_names([history.day]))
    days = to_days(dates.text, date_order)[dates.codes]
    is_leaving = _is_leaving(table, history)
    order, has_previous = _in_order(table, history.customer, days, is_leaving)
    cells = table.cells.take(order).reset_index(drop=True)
    is_leaving = is_leaving[order]

    starts = cells[history.day].astype("str")
    has_next = np.append(has_previous[1:], False)
    end_column = unique_name(_END_OF_PLAN, list(cells))
    # Someone whose only row says that they left has an end and no start, and is reported as such.
    cells[end_column] = starts.shift(-1).where(has_next, "").mask(is_leaving, starts)
    cells[history.day] = starts.mask(is_leaving, "")
    is_kept = ~is_leaving | ~(has_previous | has_next)

    notes = [
        f"Each row is a change of {quote_names([history.plan])}, which lasts until the customer's "
        f"next. {quote_names(history.leaving)} means leaving, in "
        f"{format_count(int(is_leaving.sum()), 'row')}."
    ]
    subscriptions = replace(table, cells=cells[is_kept].reset_index(drop=True))
    subscriptions, price_notes = _with_monthly_price(subscriptions, history.plan)
    follows_own = has_previous[is_kept]
    dated = frozenset(
        name
        for name, values in subscriptions.cells.items()
        if (_differs_from_previous(values) & follows_own).any()
    )
    all_notes = (*table.notes, *notes, *price_notes)
    return replace(subscriptions, notes=all_notes), DateColumns(
        history.day, end_column, dated=dated
    )


def _declared_history(table: Table, options: ReadOptions) -> PlanHistory:
    """Find what the analyst has not said about a table that she calls a history of changes."""
    columns = suggest_columns(table)
    customer = options.customer or choose_id_column(columns)
    if customer is None:
        choices = {name: name for name in table.cells}
        raise AmbiguousInputError("Which column names the customer?", "customer", choices)
    customer = required_name(table.cells, customer)

    days = [options.start_column] if options.start_column else _changing_dates(table, customer)
    if not days:
        raise InputError(
            "A history of plans needs several rows for a customer, each with the day of the change."
        )
    if len(days) > 1:
        question = "Which column holds the day of each change?"
        raise AmbiguousInputError(question, "start_column", {name: name for name in days})
    day = required_name(table.cells, days[0])

    plans = [options.plan_column] if options.plan_column else []
    if not plans:
        others = [name for name in table.cells if name not in (customer, day)]
        others = [name for name in others if table.cells[name].nunique() <= _MAX_PLANS]
        plans = [name for name in others if _leaving_values(table.cells[name])] or others
    if not plans:
        raise InputError("A history of plans needs a column that names each row's plan.")
    if len(plans) > 1:
        question = "Which column holds the plan?"
        raise AmbiguousInputError(question, "plan_column", {name: name for name in plans})
    plan = required_name(table.cells, plans[0])

    leaving = options.leaving or _leaving_values(table.cells[plan])
    if not leaving:
        values = table.cells[plan].value_counts().index[:_MAX_PLANS]
        question = f"Which value of {quote_names([plan])} means that the customer has left?"
        choices = {value: value for value in sorted(values) if value}
        raise AmbiguousInputError(question, "leaving", choices)
    return PlanHistory(customer, day, plan, leaving)


def _leaving_values(cells: pd.Series) -> tuple[str, ...]:
    """Return those of a column's few values that are words for leaving."""
    values = cells.unique()
    if len(values) > _MAX_PLANS:
        return ()
    return tuple(sorted(value for value in values if _LEAVING_VALUE.fullmatch(value.lower())))


def _is_leaving(table: Table, history: PlanHistory) -> Array:
    keys = [value_key(value) for value in history.leaving]
    return np.asarray(value_keys(table.cells[history.plan].astype("str")).isin(keys))


def _changing_dates(table: Table, customer: str) -> list[str]:
    """Return the columns of dates that differ between one customer's rows."""
    customer_count = table.cells[customer].nunique()
    return [
        column.name
        for column in suggest_columns(table)
        if column.role is Role.DATE
        and len(table.cells[[customer, column.name]].drop_duplicates()) > customer_count
    ]


def _has_changes(table: Table, history: PlanHistory) -> bool:
    """Return whether the rows behave like changes of plan."""
    dates = DistinctValues(table.cells[history.day])
    date_orders = possible_date_orders(dates.text)
    days = to_days(dates.text, date_orders[0] if date_orders else "day")[dates.codes]
    is_leaving = _is_leaving(table, history)
    order, has_previous = _in_order(table, history.customer, days, is_leaving)
    if not _MIN_CHANGES <= has_previous.sum() <= _MAX_ROWS_PER_CUSTOMER * (~has_previous).sum():
        return False
    changes = _differs_from_previous(table.cells[history.plan].take(order))
    has_next = np.append(has_previous[1:], False)
    return bool(
        changes[has_previous].mean() >= _MIN_SHARE_CHANGING
        and has_next[is_leaving[order]].mean() <= _MAX_SHARE_RETURNING
    )


def _in_order(table: Table, customer: str, days: Array, is_leaving: Array) -> tuple[Array, Array]:
    """Sort the rows by customer and day, with leaving last in its day.

    Returns the rows' positions, and for each of those whether it follows a row of its customer.
    """
    ids = table.cells[customer]
    numbers = pd.factorize(comparable_ids(ids))[0]
    order = np.lexsort((is_leaving, days, numbers))
    has_id = ~np.asarray(is_missing(ids))[order]
    return order, (np.diff(numbers[order], prepend=-1) == 0) & has_id


def _differs_from_previous(cells: pd.Series) -> Array:
    return np.asarray(np.diff(pd.factorize(cells)[0], prepend=-1) != 0)


def _with_monthly_price(table: Table, plan: str) -> tuple[Table, list[str]]:
    """Add each plan's price for a month, if the plans' names say what their prices pay for."""
    prices = [name for name in table.cells if _PRICE_NAME.fullmatch(plain_words(name))]
    names = DistinctValues(table.cells[plan])
    months = np.array([_months_paid_for(name) for name in names.text.to_pylist()])[names.codes]
    if len(prices) != 1 or np.isnan(months).all():
        return table, []
    monthly = to_numbers(table.cells[prices[0]], table.decimal) / np.nan_to_num(months, nan=1)
    cells = number_cells(monthly.to_numpy()).astype("str").str.replace(".", table.decimal)
    added = unique_name(_MONTHLY_PRICE, list(table.cells))
    note = (
        f"{quote_names([added])} is {quote_names(prices)} over the months that each plan's name "
        "says it pays for."
    )
    return replace(table, cells=table.cells.assign(**{added: cells})), [note]


def _months_paid_for(plan_name: str) -> float:
    for words, months in _MONTHS_BY_WORDS.items():
        if re.search(words, plan_name.lower()):
            return months
    return np.nan
