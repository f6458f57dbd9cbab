"""What is stored about related tables. The field names are part of the workspace format."""

from collections.abc import Collection
from datetime import date
from typing import Literal

from churnlab.data.schema import Column
from churnlab.record import Record

# What a table is for:
# - "main" gives the customers and the outcome.
# - "details" has one row for a row of the main table, and is joined to it.
# - "events" has dated rows that belong to customers.
# - "lookup" describes what events refer to, such as products.
TableRole = Literal["main", "details", "events", "lookup", "unused"]
ROLE_LABELS: dict[TableRole, str] = {
    "main": "Main table",
    "details": "Details",
    "events": "Events",
    "lookup": "Lookup",
    "unused": "Not used",
}
# Whether the main table is a log, which is streamed, or a table that is read whole.
MainKind = Literal["log", "table"]
FeatureKind = Literal[
    "count", "rate", "recency", "trend", "month", "sum", "average", "share", "variety", "delay"
]


class Link(Record):
    """A column whose values are keys of another table.

    Attributes
    ----------
    table, column
        The column that refers.
    parent, parent_column
        The column that it refers to.
    rows, matched
        The number of the table's rows, and of those whose key is found in the parent.
    """

    table: str
    column: str
    parent: str
    parent_column: str
    rows: int = 0
    matched: int = 0

    @property
    def share(self) -> float:
        """The share of the table's rows that match."""
        return self.matched / max(self.rows, 1)

    @property
    def share_text(self) -> str:
        """That share as a percentage. Only a link without a single orphan has 100%."""
        return "100%" if self.matched == self.rows else f"{min(self.share, 0.999):.1%}"

    def reversed(self) -> "Link":
        """Return the link from the parent to the table, without its counts."""
        return Link(
            table=self.parent,
            column=self.parent_column,
            parent=self.table,
            parent_column=self.column,
        )


class Attribute(Record):
    """A `column` that describes events. Its `table` is theirs, or a lookup table that they use."""

    table: str
    column: str
    is_number: bool


class HistoryFeature(Record):
    """One figure about a customer's events up to a day.

    Attributes
    ----------
    table
        The table of events.
    kind
        What is worked out. `features.describe_feature` explains each kind.
    days
        The length of the window. For a "month", the days back to its start.
    attribute
        The column that is summed, averaged or counted by, if there is one.
    value
        For a category, the value whose events are counted.
    counted_from
        The column with the day from which a cell counts, if that is later than the event's own.
    """

    table: str
    kind: FeatureKind
    days: int
    attribute: Attribute | None = None
    value: str | None = None
    counted_from: str | None = None

    @property
    def days_read(self) -> int:
        """The days of history that it needs. A trend compares two windows."""
        return 2 * self.days if self.kind == "trend" else self.days


class TableGain(Record):
    """What a table adds to the AUC of a quick model, cross-validated on the development rows.

    Attributes
    ----------
    table
        The table's name.
    auc_before
        The AUC with the main table, and with those that were added before this one.
    gain, low, high
        The rise in the AUC, and its 95% interval.
    """

    table: str
    auc_before: float
    gain: float
    low: float
    high: float

    @property
    def helps(self) -> bool:
        """Whether the rise is clear."""
        return self.low > 0


class TableSummary(Record):
    """One table of an upload, and how it is used.

    Attributes
    ----------
    name
        What pages call it. It comes from the name of its file or sheet.
    role
        What it is for.
    columns, date_columns
        The names of all its columns, and of those that hold dates.
    rows
        The number of its rows.
    dated_by
        For events, the table and the column that have their dates.
    span
        For events, the first and the last day.
    joined
        For details, the names of the columns that the main table got from them.
    """

    name: str
    role: TableRole
    columns: tuple[str, ...]
    date_columns: tuple[str, ...]
    rows: int
    dated_by: tuple[str, str] | None = None
    span: tuple[date, date] | None = None
    joined: tuple[str, ...] = ()


class CutQuestion(Record):
    """The open question of the day at which a flagged table's events are to be cut.

    Attributes
    ----------
    text
        The question.
    choices
        Likely values of `ReadOptions.events_until`, each with its label.
    """

    text: str
    choices: dict[str, str]


class RelatedTables(Record):
    """How an upload's tables are linked, and what was worked out from them.

    Attributes
    ----------
    tables
        Every table, the main one first.
    links
        The links between them.
    joins
        The links along which details are joined, each leading away from the main table.
    main_kind, customer_column
        What the main table is, and its column of customers, if it plainly has one.
    id_column
        The column with the customers' IDs, which events were traced to.
    features
        The features that were kept, by the names of their columns.
    columns
        The descriptions of those columns.
    gains
        What each table adds, in the order in which they were added.
    late_columns
        The table and the name of each column that was left out for being filled in later.
    cut_by
        For a flagged table whose events were cut at a column's dates: that column, and how many
        days before each date the last day that counts is.
    question
        For a flagged table, what the analyst has to say before its events can be used.
    """

    tables: tuple[TableSummary, ...]
    links: tuple[Link, ...]
    joins: tuple[Link, ...]
    main_kind: MainKind
    customer_column: str | None
    id_column: str | None
    features: dict[str, HistoryFeature] = {}  # noqa: RUF012 (pydantic copies defaults)
    columns: tuple[Column, ...] = ()
    gains: tuple[TableGain, ...] = ()
    late_columns: tuple[tuple[str, str], ...] = ()
    cut_by: tuple[str, int] | None = None
    question: CutQuestion | None = None

    @property
    def main(self) -> TableSummary:
        """The table that gives the customers and the outcome."""
        return self.tables[0]

    def limited_to(self, needed: Collection[str]) -> "RelatedTables":
        """Return a copy with only the features and the joined columns that have these names."""
        return self.replace(
            features={name: feature for name, feature in self.features.items() if name in needed},
            columns=[column for column in self.columns if column.name in needed],
            tables=[
                table.replace(joined=[name for name in table.joined if name in needed])
                for table in self.tables
            ],
        )

    def columns_from(self, table: str) -> list[str]:
        """Name the columns that a table gave, without the months that only some networks read."""
        names = [name for each in self.tables if each.name == table for name in each.joined]
        for name, feature in self.features.items():
            if feature.table == table and feature.kind != "month":
                names.append(name)
        return names
