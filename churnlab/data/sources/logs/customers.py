"""Find the column of a log that stands for the person.

A column's name says where to start. Its values have the last word, because many shops give a guest
a new customer ID with each order, while the e-mail address stays the same.
"""

import pandas as pd

from churnlab.data.files.cells import matches_pattern
from churnlab.data.files.dates import holds_dates
from churnlab.data.files.file_table import FileTable
from churnlab.data.inference.roles import CUSTOMER_ID_NAME
from churnlab.data.sources.logs.names import (
    ORDER_ID_NAME,
    PRICE_WORDS,
    QUANTITY_WORDS,
    TOTAL_WORDS,
    name_matches,
    names_matching,
)
from churnlab.data.sources.logs.sample import (
    COLUMN_JOINER,
    MIN_SHARE_READABLE,
    day_codes,
    has_decimals,
    row_codes,
    sampled_values,
    share_determined,
)
from churnlab.text import readable_name

_PERSON = r"(customer|cust|client|cliente|buyer|billing|member|donor|kunden?|klant)"
_EMAIL_NAME = rf"^({_PERSON} ?)?e-? ?mail( address)?$"
_FULL_NAME = rf"^{_PERSON}[ -]?(full ?)?(name|naam)$|^(nom|nombre|nome)( \w+)? cliente?$"
_FIRST_NAME = r"\b(first|given|fore|vor) ?name\b|\bprénom\b"
_LAST_NAME = r"\b(last|family|sur|nach) ?name\b|^(nom|apellidos?)$"
# Such columns repeat as a customer does, and are something else.
_NOT_A_PERSON = (
    rf"{TOTAL_WORDS}|{PRICE_WORDS}|{QUANTITY_WORDS}|{ORDER_ID_NAME}"
    r"|\b(zip|post(al)? ?code|plz|city|town|country|product|sku|date)\b"
)
_EMAIL_ADDRESS = r"[^@\s]+@[^@\s]+\.\w+"

# The distinct values that a column needs to be taken for customers without a telling name. Whole
# numbers below 1,000 need more, as they may be ages or counts.
_MIN_CUSTOMERS = 20
_MIN_CUSTOMERS_IF_SMALL_NUMBERS = 120
# On average, each of its values must also occur on more days than this.
_MIN_VISITS_PER_CUSTOMER = 1.1
# A column of shops or of staff has under this share of the values that one of customers has.
_MIN_SHARE_OF_VALUES = 0.2
# E-mail addresses with more rows each than this may be those of staff.
_MAX_ROWS_PER_ADDRESS = 50
# One column determines another if it does so in this share of the cases.
_MIN_SHARE_DETERMINED = 0.9
# An ID is unsteady if at least this many people, and this share of those who return, have several.
_MIN_SPLIT_PEOPLE = 5
_MIN_SHARE_SPLIT = 0.25
# Addresses are preferred to an ID that is empty or 0 in this share of the rows.
_MAX_SHARE_WITHOUT_ID = 0.1


def columns_named_as_customer(log: FileTable) -> list[str]:
    """Return the columns of customers' IDs or, failing that, of their addresses or names."""
    names = log.column_names
    ids = _id_columns(log)
    first_names = names_matching(names, _FIRST_NAME)
    last_names = names_matching(names, _LAST_NAME)
    return (
        # A "customer_unique_id" comes first, as the "customer_id" beside it may change.
        names_matching(ids, "unique")
        or ids
        or names_matching(names, _EMAIL_NAME)[:1]
        or names_matching(names, _FULL_NAME)[:1]
        or _email_columns(log)[:1]
        or [COLUMN_JOINER.join(pair) for pair in zip(first_names, last_names, strict=False)][:1]
        or names_matching(names, r"^name$")[:1]
    )


def customer_candidates(log: FileTable, date_column: str) -> list[str]:
    """Return the column that stands for the person or, in doubt, several, the likeliest first."""
    days = day_codes(log, date_column)
    named = _distinct_groupings(log, columns_named_as_customer(log))
    if not named:
        return _without_traits(log, _columns_of_returning_codes(log, date_column, days))
    # In a table of customers no ID repeats, and any column that does is no sign of another person.
    has_orders = bool(names_matching(log.column_names, ORDER_ID_NAME))
    if len(named) > 1:
        returning = [name for name in named if _anyone_returns(log, name, days)]
        return returning if returning and has_orders else named

    (id_column,) = named
    personal = [*_id_columns(log), *names_matching(log.column_names, _EMAIL_NAME)]
    for name in dict.fromkeys([*personal, *_email_columns(log)]):
        if name != id_column and _knows_people_better(log, name, id_column, days):
            return [name]

    ids = row_codes(log, id_column)
    is_new_for_most_orders = ids.nunique() > days.groupby(ids).nunique().sum() / 2
    if not (has_orders and is_new_for_most_orders):
        return named
    codes = _without_traits(log, _columns_of_returning_codes(log, date_column, days, id_column))
    rivals = [
        name
        for name in codes
        if not _has_small_numbers(log, name) and _knows_people_better(log, name, id_column, days)
    ]
    if _anyone_returns(log, id_column, days):
        return [id_column, *rivals]
    return [*rivals, id_column]


def anyone_returns(log: FileTable, customer_column: str, date_column: str) -> bool:
    """Return whether some customer in the sample has lines on several days."""
    return _anyone_returns(log, customer_column, day_codes(log, date_column))


def _anyone_returns(log: FileTable, customer_column: str, days: pd.Series) -> bool:
    return bool((days.groupby(row_codes(log, customer_column)).nunique() > 1).any())


def _id_columns(log: FileTable) -> list[str]:
    return [
        name for name in log.column_names if CUSTOMER_ID_NAME.fullmatch(readable_name(name).lower())
    ]


def _email_columns(log: FileTable) -> list[str]:
    """Return the columns of e-mail addresses, whatever their names, with the most varied first."""
    if log.head and not any("@" in cell for row in log.head for cell in row):
        # This spares a wide table of customers the reading of its sample.
        return []
    columns = [
        name
        for name, values in log.sample.items()
        if len(values.text) >= max(_MIN_CUSTOMERS, len(values.codes) / _MAX_ROWS_PER_ADDRESS)
        and values.row_share(matches_pattern(values.text, _EMAIL_ADDRESS)) > MIN_SHARE_READABLE
    ]
    return sorted(columns, key=lambda name: -len(log.sample[name].text))


def _knows_people_better(log: FileTable, other: str, id_column: str, days: pd.Series) -> bool:
    """Return whether another column follows people whom an ID splits up, or does not name."""
    id_values = sampled_values(log, id_column)
    is_guest = matches_pattern(id_values.text, r"0+(\.0)?|-1")[id_values.codes]
    rows = pd.DataFrame(
        {"id": row_codes(log, id_column).mask(is_guest), "person": row_codes(log, other)}
    ).assign(day=days)
    has_id = rows["id"].notna()
    has_person = rows["person"].notna()
    if not has_id.any():
        return bool(has_person.any())
    if has_person[has_id].mean() < _MIN_SHARE_DETERMINED:
        return False

    visits = rows.dropna().drop_duplicates()
    if share_determined(visits["id"], visits["person"]) < _MIN_SHARE_DETERMINED:
        return False
    # A firm or a salesperson has several IDs that each come back. A person has one at most.
    steady = visits[visits.duplicated("id")].drop_duplicates("id")
    if steady.duplicated("person").sum() > (1 - _MIN_SHARE_DETERMINED) * len(steady):
        return False

    guests = rows["person"][has_person & ~has_id]
    if len(guests) > _MAX_SHARE_WITHOUT_ID * len(rows) and guests.nunique() >= _MIN_CUSTOMERS:
        return True
    by_person = visits.groupby("person").nunique()
    is_split = by_person["id"][by_person["day"] > 1] > 1
    return bool(is_split.sum() >= _MIN_SPLIT_PEOPLE and is_split.mean() > _MIN_SHARE_SPLIT)


def _distinct_groupings(log: FileTable, names: list[str]) -> list[str]:
    """Keep the first of any columns that group the rows alike, such as an ID and a card number."""
    name_by_numbering: dict[bytes, str] = {}
    for name in names:
        name_by_numbering.setdefault(sampled_values(log, name).codes.tobytes(), name)
    return list(name_by_numbering.values())


def _without_traits(log: FileTable, names: list[str]) -> list[str]:
    """Drop the columns that only describe another of them, as a region describes a customer."""
    codes = {name: row_codes(log, name) for name in _distinct_groupings(log, names)}
    return [
        name
        for name, own in codes.items()
        if not any(
            other.nunique() > own.nunique() and share_determined(other, own) == 1
            for other in codes.values()
        )
    ]


def _columns_of_returning_codes(
    log: FileTable, date_column: str, days: pd.Series, beside: str | None = None
) -> list[str]:
    """Return the columns whose values come back on other days, as an invoice's number does not."""
    distinct_counts = {
        name: len(values.text)
        for name, values in log.sample.items()
        if name not in (date_column, beside)
        and not name_matches(name, _NOT_A_PERSON)
        and _looks_like_customers(log, name, days)
    }
    fewest = _MIN_SHARE_OF_VALUES * max(distinct_counts.values(), default=0)
    return [name for name, count in distinct_counts.items() if count > fewest]


def _has_small_numbers(log: FileTable, name: str) -> bool:
    return bool(matches_pattern(log.sample[name].text, r"[1-9]\d?\d?|0|").all())


def _looks_like_customers(log: FileTable, name: str, days: pd.Series) -> bool:
    """Return whether a column has many codes, of which some occur on several days."""
    values = log.sample[name]
    min_count = _MIN_CUSTOMERS_IF_SMALL_NUMBERS if _has_small_numbers(log, name) else _MIN_CUSTOMERS
    if len(values.text) < min_count or holds_dates(name, values):
        return False
    visits = days.groupby(row_codes(log, name)).nunique()
    return bool(visits.mean() > _MIN_VISITS_PER_CUSTOMER) and not has_decimals(values)
