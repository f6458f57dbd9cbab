"""Find a log's customer, date, amount and quantity."""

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
from churnlab.text import quote_names, readable_name

SALE = r"\b(invoice|order|purchase|transaction|trans|txn|sale|payment|booking|donation)"
_TOTAL = (
    r"\b(amount|amt|total|revenue|sales|value|spend|spent|paid|gmv|betrag|umsatz|montant|importe)\b"
)
_PRICE = r"(price|preis|prix|precio)\b"
_ASIDE = r"\b(tax|vat|discount|shipping|freight|refund|cost|profit|fee)\b"
_QUALIFIED = r"\b(incl|excl|inc|ex|with|without|before|after)\w*\b"
OTHER_DAY = r"\b(first|last|birth|sign ?up|joined|start|begin|since|registered|ship|deliver|due|cancel|refund|update)"
_QUANTITY = r"\b(quantity|qty|units|items|menge|anzahl|number of \w+)\b"


def find_log_columns(sources: Sequence[FileTable], reading: ReadOptions) -> ReadOptions:
    """`reading` with the log's columns filled in."""
    source, keys = sources[0], [set(map(name_key, other.column_names)) for other in sources]
    if any(other != keys[0] for other in keys):
        raise InputError(
            f"{quote_names(other.file_info.name for other in sources)} include a log of purchases, but their columns differ. "
            "Upload the log by itself, or with files that continue it."
        )
    day = _chosen(
        source, reading.date_column, "date_column", "the date of the purchase", date_columns(source)
    )
    customer = _chosen(
        source, reading.customer, "customer", "the customer", customer_columns(source, day)
    )
    if customer == day or (reading.customer and len(source.sample[customer].text) == 1):
        raise InputError(
            f"{quote_names([customer])} does not tell customers apart. Choose the column that holds their IDs."
        )
    numeric = [name for name in number_columns(source) if name not in (day, customer)]
    quantities = called(numeric, _QUANTITY)[:1] or [NO_COLUMN]
    quantity = _chosen(source, reading.quantity, "quantity", "the quantity", quantities)
    others = [name for name in numeric if name != quantity]
    amounts = amount_columns(source, others) or [
        NO_COLUMN,
        *(name for name in others if _fractional(source.sample[name])),
    ]
    amount = _chosen(source, reading.amount, "amount", "the amount", amounts)
    per_item = bool(
        called([amount], r"\bunit\b") or (called([amount], _PRICE) and not called([amount], _TOTAL))
    )
    per_item = bool(quantity and amount) and (
        per_item if reading.per_item is None else reading.per_item
    )
    found = {
        "customer": customer,
        "date_column": day,
        "quantity": quantity,
        "amount": amount,
        "per_item": per_item,
    }
    return reading.replace(rows="purchases", **found)


def _chosen(
    source: FileTable, given: str | None, setting: str, meaning: str, candidates: list[str]
) -> str:
    name = quote_names([source.file_info.name])
    if given == NO_COLUMN and setting in ("amount", "quantity"):
        return NO_COLUMN
    if given is not None:
        if found := [
            column for column in source.column_names if name_key(column) == name_key(given)
        ]:
            return found[0]
        raise AmbiguousInputError(
            f"{name} has no column {quote_names([given])}. Which holds {meaning}?",
            setting,
            _choices(source, source.column_names),
        )
    if len(candidates) != 1:
        choices = _choices(source, candidates or source.column_names)
        raise AmbiguousInputError(
            f"{name} is read as a log of purchases. Which column holds {meaning}?", setting, choices
        )
    return candidates[0]


def _choices(source: FileTable, names: Sequence[str]) -> dict[str, str]:
    examples = {
        name: name and source.sample[name].texts_of(~source.sample[name].missing, 1)
        for name in names
    }
    return {
        name: f"{name}, such as {quote_names(found)}" if found else name or "None"
        for name, found in examples.items()
    }


def called(names: Sequence[str], pattern: str) -> list[str]:
    return [name for name in names if re.search(pattern, readable_name(name).lower())]


def date_columns(source: FileTable) -> list[str]:
    dated = [name for name, values in source.sample.items() if holds_dates(name, values, 0.8)]
    dated = [name for name in dated if name not in named_customers(source)]
    own = [name for name in dated if not called([name], OTHER_DAY)] or dated
    return called(own, SALE) or own


def number_columns(source: FileTable) -> list[str]:
    return [
        name
        for name, values in source.sample.items()
        if values.row_share(~np.isnan(values.numbers("."))) > 0.8
    ]


def _fractional(values: DistinctValues) -> bool:
    return bool((np.nan_to_num(values.numbers(".")) % 1 != 0).any())


def amount_columns(source: FileTable, numeric: list[str]) -> list[str]:
    own = [name for name in numeric if not called([name], _ASIDE) or called([name], _QUALIFIED)]
    totals = [name for name in called(own, _TOTAL) if name not in called(own, _QUANTITY)]
    # Where we know none of the names, the column with decimals is the money.
    unnamed = (
        []
        if named_customers(source)
        else [name for name in own if _fractional(source.sample[name])]
    )
    return totals or called(own, _PRICE) or called(numeric, r"\bcost\b") or unnamed


def named_customers(source: FileTable) -> list[str]:
    named = [
        name
        for name in source.column_names
        if CUSTOMER_ID_NAME.fullmatch(readable_name(name).lower())
    ]
    mail, name = (
        called(source.column_names, rf"^(customer |client )?{word}$")[:1]
        for word in ("e-? ?mail( address)?", "name")
    )
    return called(named, "unique") or named or mail or name


def customer_columns(source: FileTable, day: str) -> list[str]:
    """By name, or else the columns of codes that come back on other days, as an invoice's number does not."""
    if not (found := named_customers(source)):
        days = DistinctValues(without_time(pa.array(source.sample[day].text))).codes[
            source.sample[day].codes
        ]
        found = [
            name
            for name, values in source.sample.items()
            if name != day and _returning(values, days)
        ]
        found = [
            name for name in found if name not in called(found, f"{_TOTAL}|{_PRICE}|{_QUANTITY}")
        ]
        # A quantity or a shop has far fewer values.
        most = max((len(source.sample[name].text) for name in found), default=0)
        found = [name for name in found if len(source.sample[name].text) > most / 5]
    # Two numberings of the same customers are one answer.
    return list({source.sample[name].codes.tobytes(): name for name in reversed(found)}.values())[
        ::-1
    ]


def _returning(values: DistinctValues, days: np.ndarray) -> bool:
    visits = len(np.unique(values.codes.astype(np.int64) * (days.max() + 1) + days))
    # Whole numbers with few values are ages or counts.
    fewest = 120 if matches_pattern(values.text, r"[1-9]\d?\d?|0|").all() else 20
    return (
        len(values.text) >= fewest and visits > 1.1 * len(values.text) and not _fractional(values)
    )
