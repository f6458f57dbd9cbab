"""Who may be contacted: the analyst's filters, and the columns in which customers have said no."""

import re

import numpy as np
import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.data.files.cells import MISSING_WORDS, value_key, value_keys
from churnlab.data.inference.vocabulary import NO_WORDS, PLAIN_YES_WORDS, plain_words
from churnlab.data.schema import Column, Role
from churnlab.errors import InputError
from churnlab.record import Array, Record
from churnlab.text import quote_names

_CHANNEL = (
    r"(contact|mail|e ?mail|call|phone|sms|text|market|solicit|disturb|newsletter)(s|ed|ing|ings)?"
)
_OPTED = r"(?<!ad)opt(ed|s)? ?"
# mailflag is the name in Duke's Cell2Cell.
_REFUSAL = re.compile(
    rf"{_OPTED}out|unsub|\b(do ?not|don ?t) ?{_CHANNEL}|\bno ?{_CHANNEL}( flag| list)?$|\b(dnc|dnd|mailflag)\b"
    r"|suppress|\bblack ?list|werbesperre|werbewiderspruch"
)
_CONSENT = re.compile(
    rf"{_OPTED}in\b|consent|contactable|\b(ok to|may|can|allow|accepts?) {_CHANNEL}|einwilligung"
    rf"|{_CHANNEL} (permission|allowed|subscribed)"
)
_NEGATION = re.compile(
    r"\b(no|not|non|un|never|without)\b|declin|refus|withdr|revok|den(y|ied)|reject"
)
# Values that say by themselves what the customer wants. The first kind counts in a column of any name.
_SAID_NO = rf"{_OPTED}out|unsubscribed|do not {_CHANNEL}"
_SAID_YES = rf"{_OPTED}in|subscribed|granted|given|allowed|agreed|accepted|consented"
_DATE = r"\d+[-/. ](\d+|[^\W\d]{3,9})[-/. ]\d+([ t][\d:.+z -]*)?|\d{8}"


class CustomerFilter(Record):
    """Keeps the customers whose column has one of the `values`, or lies from `low` to `high`."""

    column: str
    values: tuple[str, ...] = ()
    low: float | None = None
    high: float | None = None

    def check(self, cells: pd.Series) -> None:
        """A slip in a value would quietly leave customers out."""
        name, held = quote_names([self.column]), cells.dropna().drop_duplicates().astype("str")
        if absent := [
            value for value in self.values if value_key(value) not in set(map(value_key, held))
        ]:
            raise InputError(
                f"{name} never holds {quote_names(absent)}. Filter by one of {quote_names(held)}."
            )
        if (self.low, self.high) != (None, None) and not pd.api.types.is_float_dtype(cells):
            raise InputError(f"{name} does not hold numbers. Filter it by its values.")

    def matches(self, cells: pd.Series) -> Array:
        kept = np.ones(len(cells), dtype=bool)
        if self.values:
            kept &= (
                value_keys(cells.astype("str").fillna(""))
                .isin(list(map(value_key, self.values)))
                .to_numpy()
            )
        if (self.low, self.high) == (None, None):
            return kept
        low, high = (
            -np.inf if self.low is None else self.low,
            np.inf if self.high is None else self.high,
        )
        return np.asarray(kept & cells.between(low, high).to_numpy())

    def describe(self, label: str) -> str:
        ends = [
            f"{word} {end:,.10g}"
            for word, end in (("at least", self.low), ("at most", self.high))
            if end is not None
        ]
        values = [" or ".join(quote_names([value]) for value in self.values)] * bool(self.values)
        return f"{label} is {' and '.join(values + ends)}"


def find_opt_outs(dataset: Dataset) -> dict[str, Array]:
    """For each column that records consent or its refusal, the rows that must not be contacted."""
    columns = (
        column for column in dataset.schema.columns if column.role not in (Role.ID, Role.TARGET)
    )
    found = {column.name: _refusals(column, dataset) for column in columns}
    return {name: rows for name, rows in found.items() if rows is not None}


def _refusals(column: Column, dataset: Dataset) -> Array | None:
    name, cells = plain_words(column.name), dataset.table.cells[column.name]
    if found := _REFUSAL.search(name) or _CONSENT.search(name):
        negated = bool(_NEGATION.search(f"{name[: found.start()]} {name[found.end() :]}"))
        yes_refuses = (found.re is _REFUSAL) != negated
        return np.asarray(
            cells.isin([value for value in cells.unique() if _refuses(value, yes_refuses)])
        )
    few = [] if column.role is Role.NUMBER else cells.unique()
    words = (
        [value for value in few if re.fullmatch(_SAID_NO, plain_words(value))]
        if len(few) <= 20
        else []
    )
    return np.asarray(cells.isin(words)) if words else None


def _refuses(value: str, yes_refuses: bool) -> bool:
    """Any mark, such as a date, is a refusal. Consent must be plain: a blank or an unknown word is none."""
    key, words = value_key(value), plain_words(value)
    if re.fullmatch(rf"{_SAID_YES}|not ({_SAID_NO})", words):
        return False
    if re.search(_SAID_NO, words) or (re.search(_SAID_YES, words) and _NEGATION.search(words)):
        return True
    if key in MISSING_WORDS or NO_WORDS.fullmatch(key) or key in ("inactive", "off", "never"):
        return not yes_refuses
    return yes_refuses or not re.fullmatch(
        rf"{PLAIN_YES_WORDS.pattern}|x|on|ok|active|agree|confirmed|{_DATE}", key
    )
