"""What each column is for, and what the outcome means."""

from enum import StrEnum
from typing import Literal, Self

import pandas as pd

from churnlab.errors import InputError
from churnlab.record import Record
from churnlab.text import distinct_names, listed


class Role(StrEnum):
    ID = "id"
    TARGET = "target"
    NUMBER = "number"
    CATEGORY = "category"
    DATE = "date"
    EXCLUDED = "excluded"


class Column(Record):
    """`name` is the file's, `label` and `unit` are the pages', and `codes` says what coded values stand for."""

    name: str
    label: str
    role: Role
    reason: str
    unit: str = ""
    codes: dict[str, str] = {}  # noqa: RUF012 (pydantic copies defaults)


OutcomeKind = Literal["loss", "gain"]


class Words(Record):
    """How pages speak of an outcome."""

    rate: str
    people: str
    verb: str
    positive: str
    negative: str
    chance: str
    likeliest: str
    stake: str
    remaining: str
    already: str


_WORDS = {
    "loss": Words(
        rate="churn rate",
        people="churners",
        verb="leave",
        positive="Left",
        negative="Stayed",
        chance="risk of leaving",
        likeliest="riskiest",
        stake="at risk",
        remaining="can still be kept",
        already="already left",
    ),
    "gain": Words(
        rate="purchase rate",
        people="buyers",
        verb="buy",
        positive="Bought",
        negative="Did not buy",
        chance="chance of buying",
        likeliest="likeliest",
        stake="to win",
        remaining="have yet to buy",
        already="already bought",
    ),
}


class Outcome(Record):
    column: str
    positive: str
    kind: OutcomeKind

    @property
    def words(self) -> Words:
        return _WORDS[self.kind]


class Schema(Record):
    columns: tuple[Column, ...]
    outcome: Outcome | None = None
    id_column: str | None = None

    @property
    def features(self) -> tuple[Column, ...]:
        return self.with_role(Role.NUMBER, Role.CATEGORY)

    def with_role(self, *roles: Role) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if column.role in roles)

    def column(self, name: str) -> Column:
        """Find a column by its name in the file, in any case."""
        exact = [column for column in self.columns if column.name == name]
        found = exact or [column for column in self.columns if name_key(column.name) == name_key(name)]
        if not found:
            known = listed((column.name for column in self.columns), most=25)
            raise InputError(f"There is no column {listed([name])}. Choose one of {known}.")
        return found[0]

    def with_column(self, changed: Column) -> Self:
        return self.replace(columns=tuple(changed if c.name == changed.name else c for c in self.columns))

    def readable(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table that has some of the file's columns, with their labels for names and their codes spelled out."""
        labels = {column.name: column.label for column in self.columns}
        named = table.replace({column.name: column.codes for column in self.columns if column.codes})
        return named.rename(columns=distinct_names({name: labels.get(name, name) for name in table}))

    def required_outcome(self) -> Outcome:
        if self.outcome is None:
            raise InputError(
                "No outcome is chosen. Name the column that says who left or bought, on the Data page or with --target."
            )
        return self.outcome


def name_key(name: str) -> str:
    """Column names that differ only in case, spaces or underscores are the same name."""
    return "".join(name.casefold().replace("_", " ").split())
