"""What each column is for, and what the outcome means."""

from collections.abc import Collection, Iterable
from datetime import date
from enum import StrEnum
from typing import Literal, Self

import pandas as pd

from churnlab.data.files.dates import DateOrder
from churnlab.errors import InputError
from churnlab.record import Record
from churnlab.text import quote_names, readable_name, unique_labels


class Role(StrEnum):
    ID = "id"
    TARGET = "target"
    NUMBER = "number"
    CATEGORY = "category"
    DATE = "date"
    EXCLUDED = "excluded"


SourceKind = Literal["purchases", "instacart", "subscriptions", "invoices", "tenure"]
# In a table of snapshots, the column with each row's day.
SNAPSHOT_DAY = "Snapshot day"


class Column(Record):
    """`name` is the file's, `label` and `unit` are the pages', and `codes` says what coded values stand for.

    `leak` marks a column that was left out for giving the outcome away: surely, or until the analyst says otherwise.
    A column that describes the order so many `back` is only for the networks that read a sequence.

    A column with `dates`, in that order, is read as the days since each or, if it `counts_down`, until each. The role
    of a `fixed` column cannot be changed. An `internal` one is churnlab's own bookkeeping, and is never shown.
    """

    name: str
    label: str
    role: Role
    reason: str
    unit: str = ""
    codes: dict[str, str] = {}  # noqa: RUF012 (pydantic copies defaults)
    leak: Literal["sure", "doubtful"] | None = None
    only_for: Literal["models", "segments"] | None = None
    back: int | None = None
    dates: DateOrder | None = None
    counts_down: bool = False
    fixed: bool = False
    internal: bool = False


OutcomeKind = Literal["loss", "gain"]


class OutcomeWords(Record):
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
    "loss": OutcomeWords(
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
    "gain": OutcomeWords(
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
    "pause": OutcomeWords(
        rate="pause rate",
        people="pausing customers",
        verb="pause",
        positive="Paused",
        negative="Ordered sooner",
        chance="risk of a pause",
        likeliest="riskiest",
        stake="at risk",
        remaining="can still be kept",
        already="already paused",
    ),
}
ANY_DATE = "a date"


class Outcome(Record):
    """`positive` may be ANY_DATE. With `empty_is_no`, the column is filled in only for those who have the outcome.

    `also` has other values that mark the outcome. A `pause` is a loss after which the customer came back.
    """

    column: str
    positive: str
    kind: OutcomeKind
    also: tuple[str, ...] = ()
    empty_is_no: bool = False
    pause: bool = False

    @property
    def words(self) -> OutcomeWords:
        return _WORDS["pause" if self.pause else self.kind]

    @property
    def quoted_values(self) -> str:
        return " or ".join(quote_names([value]) for value in (self.positive, *self.also))


class Schema(Record):
    """Where a customer has a row for each period, the columns in `period` put them in order, the coarsest first.

    `outcome_days` is the time that one row's outcome covers, and `no_outcome` says why there is none.

    `as_of` is the day that the customers are described on. With `tests_latest`, the latest period is the test, and the
    outcomes of the `embargo` periods before it reach into it, so that no search may learn from them.
    """

    columns: tuple[Column, ...]
    outcome: Outcome | None = None
    id_column: str | None = None
    period: tuple[str, ...] = ()
    outcome_days: float | None = None
    built_from: SourceKind | None = None
    no_outcome: str | None = None
    as_of: date | None = None
    tests_latest: bool = True
    embargo: int = 0

    @property
    def shown_columns(self) -> tuple[Column, ...]:
        """The columns that pages and downloads show."""
        return tuple(column for column in self.columns if not column.internal)

    @property
    def features(self) -> tuple[Column, ...]:
        return tuple(
            column for column in self.with_role(Role.NUMBER, Role.CATEGORY) if column.back is None
        )

    @property
    def order_columns(self) -> tuple[Column, ...]:
        return tuple(column for column in self.with_role(Role.NUMBER) if column.back)

    @property
    def columns_in_use(self) -> tuple[Column, ...]:
        return self.features + self.order_columns

    @property
    def order_column_names(self) -> tuple[tuple[str, ...], ...]:
        """Each order's columns, the oldest first, if any is in use."""
        backs = sorted(
            {column.back for column in self.columns if column.back and self.order_columns},
            reverse=True,
        )
        return tuple(
            tuple(column.name for column in self.columns if column.back == back) for back in backs
        )

    @property
    def model_features(self) -> tuple[Column, ...]:
        return (
            tuple(column for column in self.features if column.only_for != "segments")
            or self.features
        )

    @property
    def segment_features(self) -> tuple[Column, ...]:
        return (
            tuple(column for column in self.features if column.only_for != "models")
            or self.features
        )

    def with_role(self, *roles: Role) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if column.role in roles)

    def find_column(self, name: str) -> Column | None:
        """A column by its name in the file, in any case."""
        found = find_name((column.name for column in self.columns), name)
        return next((column for column in self.columns if column.name == found), None)

    def column(self, name: str) -> Column:
        found = required_name([column.name for column in self.columns], name)
        return next(column for column in self.columns if column.name == found)

    def with_column(self, changed: Column) -> Self:
        return self.replace(
            columns=tuple(changed if c.name == changed.name else c for c in self.columns)
        )

    def make_readable(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table that has some of the file's columns, with their labels for names and their codes spelled out."""
        labels = {
            column.name: readable_name(column.name) if column.dates else column.label
            for column in self.columns
        }
        text = table.astype(dict.fromkeys(table.select_dtypes("category"), "str"))
        named = text.replace({column.name: column.codes for column in self.columns if column.codes})
        return named.rename(columns=unique_labels({name: labels.get(name, name) for name in table}))

    def required_outcome(self) -> Outcome:
        if self.outcome is None:
            how = (
                ""
                if self.built_from
                else " Choose the outcome on the Data page, or with --target and --positive."
            )
            raise InputError(f"No outcome is chosen. {self.no_outcome or ''}".strip() + how)
        return self.outcome


def name_key(name: str) -> str:
    """Column names that differ only in case, spaces or underscores are the same name."""
    return "".join(name.casefold().replace("_", " ").split())


def find_name(names: Iterable[str], name: str) -> str | None:
    """The column's name as `names` spell it. The exact spelling comes first."""
    if name in (names := list(names)):
        return name
    return next((own for own in names if name_key(own) == name_key(name)), None)


def required_name(names: Collection[str], name: str) -> str:
    if (found := find_name(names, name)) is None:
        raise InputError(
            f"There is no column {quote_names([name])}. Choose one of {quote_names(names, max_names=25)}."
        )
    return found
