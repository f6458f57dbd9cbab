"""Suggest each column's role from its name and its values, with a reason. The outcome plays no part here."""

import re
from collections.abc import Mapping
from typing import TypeVar

import numpy as np
import pyarrow.compute as pc

from churnlab.data.encoding import MAX_LEVELS
from churnlab.data.files.cells import DecimalMark, DistinctValues, matches_pattern, value_key
from churnlab.data.files.dates import MEASURE_NAME, holds_dates
from churnlab.data.inference.known_files import KnownFile, recognise_file
from churnlab.data.schema import Column, Role, name_key
from churnlab.data.table import Table, map_columns
from churnlab.record import Array
from churnlab.text import format_count, quote_names, readable_name

T = TypeVar("T")

_PERSON = (
    r"(customer|cust|client|user|account|member|subscriber|company|org|tenant|household|buyer|shopper"
    r"|donor|player|kunden?|cliente|klant)"
)
CUSTOMER_ID_NAME = re.compile(
    rf"(id )?{_PERSON}[ .-]?(unique )?(id|no|nr|num|number|nummer|key|code|ref|#)?\.?|msno"
)
_ROW_ID = re.compile(r"id|index|(row|record) ?(id|number|no)?|unnamed: 0|column 1|index level 0")
_OTHER_ID = re.compile(
    r"(.* )?(id|uuid|guid|key)|(subscription|employee|policy|contract|patient|student) ?(id|no|number)"
)
_PHONE_NAME = re.compile(
    r"(.* )?(phone|mobile|telephone|tel|cell|fax|msisdn)( ?(number|no|nr))?\.?"
)
_PHONE = r"\+\d[\d ()./-]{7,}|(\(\d{2,5}\) ?|\d{2,5}[-. ])?\d{3}[-]\d{4}|0\d{1,4}[ /-]\d[\d -]{5,}"
_EMAIL = r"[^@\s]+@[^@\s]+\.\w+"
_PERSON_NAME = re.compile(
    rf"(({_PERSON}|first|last|full|given|family|middle|contact|sur|fore|vor|nach) ?)?name"
)
_PLACE_CODE = re.compile(r"(.* )?(zip|zip ?code|post(al)? ?code|plz|area code|cep)")
_SPLIT_NAME = re.compile(
    r"calibrat\w*|hold ?out|split|k? ?fold|partition|eval set|(is )?(train(ing)?|test)( set| flag)?"
)
_SPLIT_WORDS = r"train(ing)?|test(ing)?|val|valid(ation)?|hold-?out|calibration"
_NUMBER_SHARE = 0.9
# Beyond this many values, a column is judged by an even sample of them.
_JUDGED = 2000


def suggest_columns(table: Table) -> tuple[Column, ...]:
    def suggest(name: str) -> Column:
        return _suggest(name, DistinctValues(table.cells[name]), table.decimal, known)

    known = recognise_file(table.cells.columns)
    return table.memo("roles", lambda: tuple(map_columns(suggest, table.cells, len(table.cells))))


def choose_id_column(columns: tuple[Column, ...]) -> str | None:
    """Of the ID columns, the one that names the customer rather than the row."""
    ids = {
        column.name: readable_name(column.name).lower()
        for column in columns
        if column.role is Role.ID
    }
    return min(
        ids,
        key=lambda n: (not CUSTOMER_ID_NAME.fullmatch(ids[n]), bool(_ROW_ID.fullmatch(ids[n]))),
        default=None,
    )


def is_row_number_name(name: str) -> bool:
    """Whether an ID of this name only numbers the rows of its own file."""
    return name_key(name) != "id" and bool(_ROW_ID.fullmatch(readable_name(name).lower()))


def number_share(table: Table, name: str) -> float:
    """The share of the column's filled cells that are numbers."""
    values = DistinctValues(table.cells[name])
    return values.row_share(~np.isnan(values.numbers(table.decimal)))


def feature_role(table: Table, name: str) -> Role:
    """The role of a column that the analyst puts back."""
    values = DistinctValues(table.cells[name])
    return Role.NUMBER if _is_numeric(values, values.numbers(table.decimal)) else Role.CATEGORY


def _suggest(
    name: str, values: DistinctValues, decimal: DecimalMark, known: KnownFile | None
) -> Column:
    label = (known and _look_up(known.labels, name)) or readable_name(name)
    if known and (codes := _look_up(known.codes, name)):
        return Column(
            name=name, label=label, role=Role.CATEGORY, reason="Codes, shown by name", codes=codes
        )
    role, reason = _role(readable_name(name).lower(), values, decimal)
    if known and role is Role.NUMBER and name_key(name) in map(name_key, known.zero_is_unknown):
        return Column(
            name=name,
            label=label,
            role=role,
            reason=f"{reason}; 0 means not known",
            codes={"0": ""},
        )
    return Column(
        name=name,
        label=label,
        role=role,
        reason=reason,
        unit=(known and _look_up(known.units, name)) or "",
    )


def _look_up(facts: Mapping[str, T], name: str) -> T | None:
    return next((fact for key, fact in facts.items() if name_key(key) == name_key(name)), None)


def _role(words: str, values: DistinctValues, decimal: DecimalMark) -> tuple[Role, str]:
    distinct = int((~values.missing).sum())
    if distinct == 0:
        return Role.EXCLUDED, "Empty in every row"
    if len(values.text) <= 3 and len({value_key(text) for text in values.text.to_pylist()}) == 1:
        return Role.EXCLUDED, "The same value in every row"
    if 1 < distinct <= 10 and (_SPLIT_NAME.fullmatch(words) or _fits(values, _SPLIT_WORDS, 1)):
        return (
            Role.EXCLUDED,
            "Marks the sample that a row was drawn for, which can give the outcome away",
        )
    if not CUSTOMER_ID_NAME.fullmatch(words) and holds_dates(words, values):
        return Role.DATE, "Dates"
    numbers = values.numbers(decimal)
    numeric = _is_numeric(values, numbers)
    if personal := _personal(words, values, numbers[~np.isnan(numbers)] if numeric else None):
        return personal
    code = _PLACE_CODE.fullmatch(words) or (
        numeric and _fits(values, r"0\d{3,}", 0.2) and _fits(values, r"\d{4,}")
    )
    if numeric and not code:
        return Role.NUMBER, _number_reason(values, numbers)
    return _category(values)


def _fits(values: DistinctValues, pattern: str, least_share: float = 0.9) -> bool:
    judged = np.flatnonzero(~values.missing)[:: 1 + len(values.text) // _JUDGED]
    return bool(
        np.average(
            matches_pattern(values.text.take(judged), pattern), weights=values.counts[judged]
        )
        >= least_share
    )


def _is_numeric(values: DistinctValues, numbers: Array) -> bool:
    found = ~np.isnan(numbers)
    strays = ~found & ~values.missing
    # A few values such as “12 months” are the names of offers.
    if values.unit and found.sum() <= 12:
        return False
    if not strays.any():
        return bool(found.any())
    # In 0, 1, 2, 3+ the last is an answer, not a slip.
    if (
        found.sum() <= 12
        and matches_pattern(values.text.filter(strays), r"[<>≤≥]=? ?\d+|\d+ ?(\+|or more)").all()
    ):
        return False
    # Hundreds of amounts beside one word, such as "not billed", are still amounts.
    return values.row_share(found) >= _NUMBER_SHARE or (found.sum() >= 30 and strays.sum() <= 3)


def _personal(words: str, values: DistinctValues, numbers: Array | None) -> tuple[Role, str] | None:
    """IDs, and the other things that tell people apart without describing them."""
    if numbers is not None and (numbers % 1 != 0).any() and not CUSTOMER_ID_NAME.fullmatch(words):
        return None
    filled, distinct = values.count_rows(~values.missing), int((~values.missing).sum())
    share = distinct / len(values.codes)
    if CUSTOMER_ID_NAME.fullmatch(words) and (share > 0.9 or distinct > 50):
        return Role.ID, "Its name says that it identifies the customer"
    # A customer may have a row for each of many months. An ID that repeats still more names a shop or a plan.
    repeats_like_a_customer = share >= 1 / 40 and distinct > 50
    if (share > 0.9 or repeats_like_a_customer) and (
        _OTHER_ID.fullmatch(words) or _ROW_ID.fullmatch(words)
    ):
        return Role.ID, "Its name says that it is an ID"
    if (
        repeats_like_a_customer
        and share < 0.5
        and re.fullmatch("(account|company|organi[sz]ation) name", words)
    ):
        return Role.ID, "Names the customer, who has several rows"
    if distinct < 20:
        return None
    if _PERSON_NAME.fullmatch(words):
        return Role.EXCLUDED, "Names, which say nothing about what a customer will do"
    named_phone = _PHONE_NAME.fullmatch(words) and _fits(values, r"[\d ()+./x-]{7,}")
    if named_phone or _fits(values, _PHONE):
        return (
            Role.ID if repeats_like_a_customer or share > 0.9 else Role.EXCLUDED
        ), "Phone numbers"
    if numbers is None and _fits(values, _EMAIL):
        return (
            Role.ID if repeats_like_a_customer or share > 0.9 else Role.EXCLUDED
        ), "E-mail addresses"
    if share < 0.95:
        return None
    if numbers is None:
        return (
            None
            if _fits(values, ".* .*", 0.5)
            else (Role.ID, "A different code in nearly every row")
        )
    if np.ptp(numbers) < 1.5 * filled:
        return Role.ID, "Counts the rows"
    if MEASURE_NAME.search(words):
        return None
    lengths = pc.min_max(pc.binary_length(values.text.filter(~values.missing))).as_py()
    if lengths["min"] == lengths["max"] and (
        lengths["min"] >= 8 or _fits(values, r"0\d{3,}", 0.01)
    ):
        return Role.ID, "A different code of the same length in nearly every row"
    return None


def _category(values: DistinctValues) -> tuple[Role, str]:
    counts = np.sort(values.counts[~values.missing])[::-1]
    if len(counts) > max(50, counts.sum() / 2):
        wordy = _fits(values, r"(\S+\s+){3,}\S+", 0.5)
        return (
            Role.EXCLUDED,
            f"{'Free text' if wordy else 'Names or codes'}: most rows have a value of their own",
        )
    different = format_count(
        len({value_key(text) for text in values.text.to_pylist()} - {""}), "different value"
    )
    if counts[:MAX_LEVELS].sum() < 0.1 * counts.sum():
        return Role.EXCLUDED, f"{different}, none of them common enough to learn from"
    return Role.CATEGORY, different + f"; the {MAX_LEVELS} commonest get a column each" * (
        len(counts) > MAX_LEVELS
    )


def _number_reason(values: DistinctValues, numbers: Array) -> str:
    parts, strays = (
        ["Numbers" + (f" in {quote_names([values.unit])}" if values.unit else "")],
        np.isnan(numbers) & ~values.missing,
    )
    if empty := values.count_rows(values.missing):
        parts.append(f"{format_count(empty, 'cell')} empty or unknown")
    if strays.any():
        parts.append(
            f"{format_count(values.count_rows(strays), 'cell')} such as {quote_names(values.texts_of(strays, 1))} read as empty"
        )
    return "; ".join(parts)
