"""Find the columns that hold a log's customer, date, amount and quantity.

They are found by their names and by a sample of the first rows. If that leaves a doubt, the analyst
is asked.
"""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from churnlab.data.files.cells import DistinctValues, matches_pattern
from churnlab.data.files.dates import holds_dates, without_time
from churnlab.data.files.file_table import FileTable
from churnlab.data.inference.roles import CUSTOMER_ID_NAME
from churnlab.data.origin import NO_COLUMN, ReadOptions
from churnlab.data.schema import name_key
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.record import Array
from churnlab.text import quote_names, readable_name

# Patterns for the words in a column's name.
SALE_WORDS = r"\b(invoice|order|purchase|transaction|trans|txn|sale|payment|booking|donation)"
# A column with one of these in its name holds some other date than that of the purchase.
OTHER_DATE_WORDS = (
    r"\b(first|last|birth|sign ?up|joined|start|begin|since|registered|ship|deliver|due|cancel"
    r"|refund|update)"
)
_TOTAL_WORDS = (
    r"\b(amount|amt|total|revenue|sales|value|spend|spent|paid|gmv|betrag|umsatz|montant|importe)\b"
)
_PRICE_WORDS = r"(price|preis|prix|precio)\b"
_QUANTITY_WORDS = r"\b(quantity|qty|units|items|menge|anzahl|number of \w+)\b"
# "VAT" is an amount beside that of the purchase, but "Total incl. VAT" is the purchase's own.
_SIDE_AMOUNT_WORDS = r"\b(tax|vat|discount|shipping|freight|refund|cost|profit|fee)\b"
_QUALIFIER_WORDS = r"\b(incl|excl|inc|ex|with|without|before|after)\w*\b"

# What each option's column holds, as a question words it.
_MEANINGS = {
    "date_column": "the date of the purchase",
    "customer": "the customer",
    "quantity": "the quantity",
    "amount": "the amount",
}
_OPTIONAL_COLUMNS = ("amount", "quantity")

# The share of a column's cells that must be dates, or numbers, for it to count as such.
_MIN_SHARE_READABLE = 0.8
# The distinct values that a column needs to be taken for customers without a telling name. Whole
# numbers below 1,000 need more, as they may be ages or counts.
_MIN_CUSTOMERS = 20
_MIN_CUSTOMERS_IF_SMALL_NUMBERS = 120
# On average, each of its values must also occur on more days than this.
_MIN_VISITS_PER_CUSTOMER = 1.1


def find_log_columns(file_tables: Sequence[FileTable], options: ReadOptions) -> ReadOptions:
    """Return the options with the log's columns filled in.

    Parameters
    ----------
    file_tables
        The parts of the log, which must all have the same columns.
    options
        The analyst's settings. A column that they name is kept.

    Raises
    ------
    AmbiguousInputError
        If several columns, or none, could hold one of the things that are needed.
    """
    _check_same_columns(file_tables)
    log = file_tables[0]

    date_column = _choose_column(log, "date_column", options.date_column, date_candidates(log))
    customer = _choose_column(
        log, "customer", options.customer, customer_candidates(log, date_column)
    )
    if customer == date_column or (options.customer and len(log.sample[customer].text) == 1):
        raise InputError(
            f"{quote_names([customer])} does not tell customers apart. Choose the column that "
            "holds their IDs."
        )

    numeric = [name for name in number_columns(log) if name not in (date_column, customer)]
    quantities = names_matching(numeric, _QUANTITY_WORDS)[:1] or [NO_COLUMN]
    quantity = _choose_column(log, "quantity", options.quantity, quantities)

    numeric = [name for name in numeric if name != quantity]
    amounts = amount_candidates(log, numeric) or [NO_COLUMN, *_with_decimals(log, numeric)]
    amount = _choose_column(log, "amount", options.amount, amounts)

    if not (quantity and amount):
        per_item = False
    elif options.per_item is None:
        per_item = _is_unit_price(amount)
    else:
        per_item = options.per_item
    return options.replace(
        rows="purchases",
        customer=customer,
        date_column=date_column,
        quantity=quantity,
        amount=amount,
        per_item=per_item,
    )


def name_matches(name: str, pattern: str) -> bool:
    """Return whether a pattern occurs in a column's name, written as lower-case words."""
    return bool(re.search(pattern, readable_name(name).lower()))


def names_matching(names: Sequence[str], pattern: str) -> list[str]:
    """Return those of the columns' names in which a pattern occurs."""
    return [name for name in names if name_matches(name, pattern)]


def date_candidates(log: FileTable) -> list[str]:
    """Return the columns that are likeliest to hold the date of the purchase."""
    customer_columns = columns_named_as_customer(log)
    dated = [
        name
        for name, values in log.sample.items()
        if holds_dates(name, values, _MIN_SHARE_READABLE) and name not in customer_columns
    ]
    plausible = [name for name in dated if not name_matches(name, OTHER_DATE_WORDS)] or dated
    return names_matching(plausible, SALE_WORDS) or plausible


def number_columns(log: FileTable) -> list[str]:
    """Return the columns that hold mostly numbers."""
    return [
        name
        for name, values in log.sample.items()
        if values.row_share(~np.isnan(values.numbers("."))) > _MIN_SHARE_READABLE
    ]


def amount_candidates(log: FileTable, numeric: list[str]) -> list[str]:
    """Return those of the `numeric` columns that are likeliest to hold a line's money, if any."""
    plausible = [
        name
        for name in numeric
        if not name_matches(name, _SIDE_AMOUNT_WORDS) or name_matches(name, _QUALIFIER_WORDS)
    ]
    totals = [
        name
        for name in names_matching(plausible, _TOTAL_WORDS)
        if not name_matches(name, _QUANTITY_WORDS)
    ]
    named = (
        totals or names_matching(plausible, _PRICE_WORDS) or names_matching(numeric, r"\bcost\b")
    )
    if named or columns_named_as_customer(log):
        return named
    # Not even the customer's column has a known name, so the money is guessed from its decimals.
    return _with_decimals(log, plausible)


def columns_named_as_customer(log: FileTable) -> list[str]:
    """Return the columns named like a customer's ID, or else like their e-mail address or name."""
    ids = [
        name for name in log.column_names if CUSTOMER_ID_NAME.fullmatch(readable_name(name).lower())
    ]
    emails = names_matching(log.column_names, r"^(customer |client )?e-? ?mail( address)?$")
    names = names_matching(log.column_names, r"^(customer |client )?name$")
    # A "customer_unique_id" comes first, as the "customer_id" beside it may change with each order.
    return names_matching(ids, "unique") or ids or emails[:1] or names[:1]


def customer_candidates(log: FileTable, date_column: str) -> list[str]:
    """Return the columns that could hold the customer, by their names or else by their values."""
    candidates = columns_named_as_customer(log) or _columns_of_returning_codes(log, date_column)
    # Columns that group the rows in the same way, such as an ID and a card number, count as one
    # candidate. The loop runs backwards so that the first of their names is the one that stays.
    name_by_numbering = {log.sample[name].codes.tobytes(): name for name in reversed(candidates)}
    return list(reversed(name_by_numbering.values()))


def _check_same_columns(file_tables: Sequence[FileTable]) -> None:
    column_sets = {frozenset(map(name_key, table.column_names)) for table in file_tables}
    if len(column_sets) > 1:
        file_names = quote_names(table.file_info.name for table in file_tables)
        raise InputError(
            f"{file_names} include a log of purchases, but their columns differ. Upload the log by "
            "itself, or with files that continue it."
        )


def _choose_column(log: FileTable, option: str, given: str | None, candidates: list[str]) -> str:
    """Return the column that the analyst gave for an option, or the only candidate, or else ask."""
    if given is None and len(candidates) == 1:
        return candidates[0]
    file_name = quote_names([log.file_info.name])
    meaning = _MEANINGS[option]
    if given is None:
        question = f"{file_name} is read as a log of purchases. Which column holds {meaning}?"
        raise AmbiguousInputError(question, option, _choices(log, candidates or log.column_names))

    if given == NO_COLUMN and option in _OPTIONAL_COLUMNS:
        return NO_COLUMN
    for name in log.column_names:
        if name_key(name) == name_key(given):
            return name
    question = f"{file_name} has no column {quote_names([given])}. Which holds {meaning}?"
    raise AmbiguousInputError(question, option, _choices(log, log.column_names))


def _choices(log: FileTable, names: Sequence[str]) -> dict[str, str]:
    """Label each column with one of its values, as an answer to a question."""
    choices = {}
    for name in names:
        if name == NO_COLUMN:
            choices[name] = "None"
            continue
        values = log.sample[name]
        examples = values.texts_of(~values.missing, 1)
        choices[name] = f"{name}, such as {quote_names(examples)}" if examples else name
    return choices


def _is_unit_price(amount_column: str) -> bool:
    """Return whether a column is named like the price of one item, and not like a line's total."""
    if name_matches(amount_column, r"\bunit\b"):
        return True
    is_price = name_matches(amount_column, _PRICE_WORDS)
    return is_price and not name_matches(amount_column, _TOTAL_WORDS)


def _with_decimals(log: FileTable, names: Sequence[str]) -> list[str]:
    return [name for name in names if _has_decimals(log.sample[name])]


def _has_decimals(values: DistinctValues) -> bool:
    return bool((np.nan_to_num(values.numbers(".")) % 1 != 0).any())


def _columns_of_returning_codes(log: FileTable, date_column: str) -> list[str]:
    """Return the columns whose values come back on other days, as an invoice's number does not."""
    dates = log.sample[date_column]
    day_codes = DistinctValues(without_time(pa.array(dates.text))).codes[dates.codes]
    measure_words = f"{_TOTAL_WORDS}|{_PRICE_WORDS}|{_QUANTITY_WORDS}"
    distinct_counts = {
        name: len(values.text)
        for name, values in log.sample.items()
        if name != date_column
        and _looks_like_customers(values, day_codes)
        and not name_matches(name, measure_words)
    }
    # A column of quantities or of shops has far fewer distinct values than one of customers.
    largest_count = max(distinct_counts.values(), default=0)
    return [name for name, count in distinct_counts.items() if count > largest_count / 5]


def _looks_like_customers(values: DistinctValues, day_codes: Array) -> bool:
    """Return whether a column has many codes, of which some occur on several days."""
    distinct_count = len(values.text)
    # A visit is a distinct pair of a value and a day. Each pair is packed into one number.
    pairs = values.codes.astype(np.int64) * (day_codes.max() + 1) + day_codes
    visits = len(np.unique(pairs))
    has_small_numbers = matches_pattern(values.text, r"[1-9]\d?\d?|0|").all()
    min_count = _MIN_CUSTOMERS_IF_SMALL_NUMBERS if has_small_numbers else _MIN_CUSTOMERS
    return (
        distinct_count >= min_count
        and visits > _MIN_VISITS_PER_CUSTOMER * distinct_count
        and not _has_decimals(values)
    )
