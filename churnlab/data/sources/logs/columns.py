"""Find what each of a log's columns holds, from their names and a sample of the first rows.

If that leaves a doubt, the analyst is asked. The customer, the order, the statuses and the refunds
each have a module of their own.
"""

from collections.abc import Sequence

from churnlab.data.files.dates import holds_dates
from churnlab.data.files.file_table import FileTable
from churnlab.data.origin import NO_COLUMN, ReadOptions
from churnlab.data.sources.currencies.marks import find_currency_column, names_own_currency
from churnlab.data.sources.logs.customers import columns_named_as_customer, customer_candidates
from churnlab.data.sources.logs.names import (
    OTHER_DATE_WORDS,
    PRICE_WORDS,
    QUALIFIER_WORDS,
    QUANTITY_WORDS,
    SALE_WORDS,
    SIDE_AMOUNT_WORDS,
    TOTAL_WORDS,
    name_matches,
    names_matching,
)
from churnlab.data.sources.logs.orders import find_amount_per, find_order_column
from churnlab.data.sources.logs.refunds import is_mostly_zero, is_named_as_refund, refund_candidates
from churnlab.data.sources.logs.sample import (
    COLUMN_JOINER,
    MIN_SHARE_READABLE,
    column_parts,
    has_decimals,
    number_columns,
    row_days,
    row_numbers,
    sampled_values,
)
from churnlab.data.sources.logs.status_columns import find_status_columns
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.text import quote_names

# What each option's column holds, as a question words it.
_MEANINGS = {
    "date_column": "the date of the purchase",
    "customer": "the customer",
    "quantity": "the quantity",
    "amount": "the amount",
    "order_column": "the number of the order",
    "status": "the status",
    "refund_column": "refunds that are still to be taken off the amount",
    "currency_column": "the currency",
}
_REQUIRED_COLUMNS = ("date_column", "customer")
# Another date is a later step of the same order if it is hardly ever earlier, and usually soon.
_MIN_SHARE_NOT_EARLIER = 0.98
_MAX_DAYS_TO_NEXT_STEP = 7


def find_log_columns(log: FileTable, options: ReadOptions) -> ReadOptions:
    """Return the options with the log's columns filled in.

    Parameters
    ----------
    log
        The log, or the first of its parts.
    options
        The analyst's settings. A column that they name is kept.

    Returns
    -------
    ReadOptions
        A column of orders, statuses, refunds or currencies that the log lacks stays None, so that
        it is looked for again in a later file.

    Raises
    ------
    AmbiguousInputError
        If several columns, or none, could hold one of the things that are needed.
    """
    date_column = _choose_column(log, "date_column", options.date_column, date_candidates(log))
    people = [] if options.customer else customer_candidates(log, date_column)
    customer = _choose_column(log, "customer", options.customer, people)
    is_constant = len(sampled_values(log, customer).text) == 1
    if customer == date_column or (options.customer and is_constant):
        raise InputError(
            f"{quote_names([customer])} does not tell customers apart. Choose the column that "
            "holds their IDs."
        )
    options = options.replace(rows="purchases", customer=customer, date_column=date_column)

    numeric = [name for name in number_columns(log) if name not in (date_column, customer)]
    options = with_amounts(log, options, numeric)
    are_names_understood = bool(names_matching(log.column_names, f"{TOTAL_WORDS}|{PRICE_WORDS}"))
    if options.amount:
        options = _with_refunds_and_currency(log, options, numeric, are_names_understood)
    else:
        options = options.replace(refund_column=None, currency_column=None)
    if options.status is None:
        status = find_status_columns(log, customer, date_column, are_names_understood)
    else:
        status = [_given_column(log, "status", name) for name in options.status]
    return _with_orders(log, options.replace(status=tuple(status) or options.status))


def date_candidates(log: FileTable) -> list[str]:
    """Return the columns that are likeliest to hold the date of the purchase."""
    customer_columns = columns_named_as_customer(log)
    dated = [
        name
        for name, values in log.sample.items()
        if holds_dates(name, values, MIN_SHARE_READABLE) and name not in customer_columns
    ]
    plausible = [name for name in dated if not name_matches(name, OTHER_DATE_WORDS)] or dated
    return _first_step(log, names_matching(plausible, SALE_WORDS) or plausible)


def amount_candidates(log: FileTable, numeric: list[str]) -> list[str]:
    """Return those of the `numeric` columns that are likeliest to hold a line's money, if any."""
    plausible = [
        name
        for name in numeric
        if not is_named_as_refund(name)
        and (not name_matches(name, SIDE_AMOUNT_WORDS) or name_matches(name, QUALIFIER_WORDS))
    ]
    totals = [
        name
        for name in names_matching(plausible, TOTAL_WORDS)
        if not name_matches(name, QUANTITY_WORDS)
    ]
    named = totals or names_matching(plausible, PRICE_WORDS) or names_matching(numeric, r"\bcost\b")
    if not named and not columns_named_as_customer(log):
        # Not even the customer's column has a known name, so the money is guessed from decimals.
        named = _with_decimals(log, plausible)
    return [name for name in named if not is_mostly_zero(log, name)] or named


def with_amounts(log: FileTable, options: ReadOptions, numeric: list[str]) -> ReadOptions:
    """Fill in which of the `numeric` columns hold the amount and the quantity, or ask."""
    bought = [name for name in numeric if not is_named_as_refund(name)]
    quantities = names_matching(bought, QUANTITY_WORDS)[:1] or [NO_COLUMN]
    quantity = _choose_column(log, "quantity", options.quantity, quantities)

    numeric = [name for name in numeric if name != quantity]
    with_decimals = sorted(
        _with_decimals(log, numeric), key=lambda name: -row_numbers(log, name).sum()
    )
    amounts = amount_candidates(log, numeric) or [*with_decimals, NO_COLUMN]
    amount = _choose_column(log, "amount", options.amount, amounts)

    if not (quantity and amount):
        per_item = False
    elif options.per_item is None:
        per_item = _is_unit_price(amount)
    else:
        per_item = options.per_item
    return options.replace(quantity=quantity, amount=amount, per_item=per_item)


def _with_refunds_and_currency(
    log: FileTable, options: ReadOptions, numeric: list[str], are_names_understood: bool
) -> ReadOptions:
    amount = str(options.amount)
    empty = [name for name, values in log.sample.items() if values.missing.all()]
    others = [name for name in (*numeric, *empty) if name not in (amount, options.quantity)]
    refund_column = options.refund_column
    if refund_column is None:
        candidates = refund_candidates(log, amount, others, are_names_understood)
        refund_column = _choose_column(log, "refund_column", None, candidates) or None
    else:
        refund_column = _given_column(log, "refund_column", refund_column)
    if refund_column == amount:
        raise InputError(
            f"{quote_names([amount])} cannot be both the amount and the refund. Choose another "
            "column."
        )

    if options.currency_column is not None:
        currency_column: str | None = _given_column(log, "currency_column", options.currency_column)
    else:
        currency_column = (
            None if names_own_currency(amount) else find_currency_column(log.sample, amount)
        )
    return options.replace(refund_column=refund_column, currency_column=currency_column)


def _with_orders(log: FileTable, options: ReadOptions) -> ReadOptions:
    if options.order_column is None:
        order_column = find_order_column(log, str(options.customer), str(options.date_column))
    else:
        order_column = _given_column(log, "order_column", options.order_column)
    amount_per = options.amount_per
    if amount_per == "order" and not order_column:
        raise InputError(
            "An order's total can count once only if a column says which lines are one order. "
            "Choose that column too."
        )
    if amount_per is None and order_column and options.amount and not options.per_item:
        amount_per = find_amount_per(log, order_column, options.amount)
    return options.replace(order_column=order_column, amount_per=amount_per)


def _first_step(log: FileTable, date_columns: list[str]) -> list[str]:
    """Of dates such as "Created at" and "Paid at", keep the one that the others soon follow."""
    if len(date_columns) == 1:
        return date_columns
    days = {name: row_days(log, name) for name in date_columns}

    def follows(later: str, earlier: str) -> bool:
        delays = (days[later] - days[earlier]).dt.days.dropna()
        return bool(
            days[later].count() <= days[earlier].count()
            and (delays >= 0).mean() > _MIN_SHARE_NOT_EARLIER
            and delays.median() <= _MAX_DAYS_TO_NEXT_STEP
        )

    first = [name for name in days if all(follows(other, name) for other in days)]
    return first[:1] or date_columns


def _choose_column(log: FileTable, option: str, given: str | None, candidates: list[str]) -> str:
    """Return the column that the analyst gave for an option, or the only candidate, or else ask."""
    if given is not None:
        return _given_column(log, option, given)
    if len(candidates) == 1:
        return candidates[0]
    question = (
        f"{quote_names([log.file_info.name])} is read as a log of purchases. Which column holds "
        f"{_MEANINGS[option]}?"
    )
    raise AmbiguousInputError(question, option, _choices(log, candidates or log.column_names))


def _given_column(log: FileTable, option: str, given: str) -> str:
    """Return the log's spelling of a column that an option names, or ask if it has none."""
    is_optional = option not in _REQUIRED_COLUMNS
    if given == NO_COLUMN and is_optional:
        return NO_COLUMN
    parts = column_parts(log, given)
    if len(parts) == 1 or (parts and option == "customer"):
        return COLUMN_JOINER.join(parts)
    question = (
        f"{quote_names([log.file_info.name])} has no column {quote_names([given])}. Which holds "
        f"{_MEANINGS[option]}?"
    )
    names = [*log.column_names, NO_COLUMN] if is_optional else log.column_names
    raise AmbiguousInputError(question, option, _choices(log, names))


def _choices(log: FileTable, names: Sequence[str]) -> dict[str, str]:
    """Label each column with one of its values, as an answer to a question."""
    choices = {}
    for name in names:
        if name == NO_COLUMN:
            choices[name] = "None"
            continue
        values = sampled_values(log, name)
        examples = values.texts_of(~values.missing & (values.numbers(".") != 0), 1)
        choices[name] = f"{name}, such as {quote_names(examples)}" if examples else name
    return choices


def _is_unit_price(amount_column: str) -> bool:
    """Return whether a column is named like the price of one item, and not like a line's total."""
    if name_matches(amount_column, r"\bunit\b"):
        return True
    is_price = name_matches(amount_column, PRICE_WORDS)
    return is_price and not name_matches(amount_column, TOTAL_WORDS)


def _with_decimals(log: FileTable, names: Sequence[str]) -> list[str]:
    return [name for name in names if has_decimals(log.sample[name])]
