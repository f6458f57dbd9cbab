"""Suggest each column's role from its name and its values, with a reason. The outcome plays no part here."""

import re
from collections.abc import Mapping
from typing import TypeVar

import pandas as pd

from churnlab.data.cells import is_missing, to_categories, to_numbers
from churnlab.data.known import KnownFile, recognise
from churnlab.data.reading import Table
from churnlab.data.schema import Column, Role, name_key
from churnlab.text import counted, listed, readable

T = TypeVar("T")

_PERSON = r"(customer|cust|client|user|account|member|subscriber|subscription|company|org|tenant|household)"
_CUSTOMER_ID = re.compile(rf"{_PERSON} ?(id|no|nr|num|number|key|code|ref)?\.?")
_ROW_ID = re.compile(r"id|index|(row|record) ?(id|number|no)?|unnamed: 0|column 1")
_OTHER_ID = re.compile(r"(.* )?(id|uuid|guid|key)|(phone|mobile)( ?(number|no))?")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{2,4}}|\d\d?[- ]{_MONTH}[- ,]+\d{{2,4}}"
    rf"|{_MONTH} \d\d?,? \d{{4}})([ t,]+\d\d?:\d\d.*)?"
)
_DATE_NAME = r"\b(date|joined|since|created|signup|signed|started|registered|birth)\b"
_SERIAL_DAYS = (7_000, 60_000)
_SPLIT_WORDS = {"train", "training", "test", "testing", "valid", "validation", "holdout"}
NUMBER_SHARE = 0.95


def suggest_columns(table: Table) -> tuple[Column, ...]:
    known = recognise(table.cells.columns)
    return tuple(suggest_column(table, name, known) for name in table.cells)


def suggest_column(table: Table, name: str, known: KnownFile | None) -> Column:
    label = (known and _look_up(known.labels, name)) or readable(name)
    if known and (reason := _look_up(known.excluded, name)):
        return Column(name=name, label=label, role=Role.EXCLUDED, reason=reason)
    if known and (codes := _look_up(known.codes, name)):
        return Column(name=name, label=label, role=Role.CATEGORY, reason="Codes, shown by name", codes=codes)
    role, reason = _role(table, name)
    if known and role is Role.NUMBER and name_key(name) in map(name_key, known.zero_is_unknown):
        return Column(name=name, label=label, role=role, reason=f"{reason}; 0 means not known", codes={"0": ""})
    return Column(name=name, label=label, role=role, reason=reason, unit=(known and _look_up(known.units, name)) or "")


def customer_id(columns: tuple[Column, ...]) -> str | None:
    """Of the ID columns, the one that names the customer rather than the row."""
    ids = {column.name: readable(column.name).lower() for column in columns if column.role is Role.ID}
    return min(ids, key=lambda n: (not _CUSTOMER_ID.fullmatch(ids[n]), bool(_ROW_ID.fullmatch(ids[n]))), default=None)


def number_share(table: Table, name: str) -> float:
    """The share of the column's filled cells that are numbers."""
    filled = (~is_missing(table.cells[name])).sum()
    return float(to_numbers(table.cells[name], table.decimal).count() / filled) if filled else 0.0


def _look_up(facts: Mapping[str, T], name: str) -> T | None:
    return next((fact for key, fact in facts.items() if name_key(key) == name_key(name)), None)


def _role(table: Table, name: str) -> tuple[Role, str]:
    cells = table.cells[name]
    filled = cells[~is_missing(cells)]
    if filled.empty:
        return Role.EXCLUDED, "Empty in every row"
    distinct = filled.drop_duplicates().str.lower().drop_duplicates()
    if len(distinct) == 1 and len(filled) == len(cells):
        return Role.EXCLUDED, "The same value in every row"
    if distinct.head(1000).str.fullmatch(_DATE).mean() > 0.9:
        return Role.DATE, "Dates, which models do not use"
    if len(distinct) > 1 and distinct.isin(_SPLIT_WORDS).all():
        return Role.EXCLUDED, "Marks training and test rows, and says nothing about the customer"
    numbers = to_numbers(filled, table.decimal)
    numeric = numbers.notna().mean() >= NUMBER_SHARE
    if numeric and re.search(_DATE_NAME, readable(name).lower()) and numbers.dropna().between(*_SERIAL_DAYS).all():
        return Role.DATE, "Dates saved as a spreadsheet's day numbers, which models do not use"
    if reason := _id_reason(name, filled, len(distinct) / len(cells), numbers if numeric else None):
        return Role.ID, reason
    if numeric:
        return Role.NUMBER, _number_reason(len(cells) - len(filled), filled[numbers.isna()])
    if len(distinct) > max(50, len(filled) / 2):
        return Role.EXCLUDED, "Names or free text: most rows have a value of their own"
    return Role.CATEGORY, counted(to_categories(cells).nunique(), "different value")


def _id_reason(name: str, filled: pd.Series, distinct_share: float, numbers: pd.Series | None) -> str | None:
    words = readable(name).lower()
    if numbers is not None and (numbers.dropna() % 1 != 0).any():
        return None
    if _CUSTOMER_ID.fullmatch(words) and (distinct_share > 0.9 or filled.nunique() > 50):
        return "Its name says that it identifies the customer"
    # A customer may have a row for each of many months. An ID that repeats still more names a shop or a plan.
    repeats_like_a_customer = distinct_share >= 1 / 25 and filled.nunique() > 50
    if (distinct_share > 0.9 or repeats_like_a_customer) and (_OTHER_ID.fullmatch(words) or _ROW_ID.fullmatch(words)):
        return "Its name says that it is an ID"
    if len(filled) < 20 or distinct_share < 0.95:
        return None
    if numbers is None:
        return None if filled.str.contains(" ").mean() > 0.5 else "A different code in nearly every row"
    return "Counts the rows" if numbers.max() - numbers.min() < 1.5 * len(numbers) else None


def _number_reason(empty: int, strays: pd.Series) -> str:
    parts = ["Numbers"]
    if empty:
        parts.append(f"{counted(empty, 'cell')} empty or unknown")
    if len(strays):
        parts.append(f"{counted(len(strays), 'cell')} such as {listed(strays.head(1))} read as empty")
    return "; ".join(parts)
