"""The schema of a table: what each column is for, and which one is the outcome.

These records are stored in workspaces, so their field names are part of the stored format.
"""

from collections.abc import Collection, Iterable
from datetime import date
from enum import StrEnum
from typing import Any, Literal, Self

import pandas as pd
from pydantic import Field

from churnlab.data.files.cells import value_key, value_keys
from churnlab.data.files.dates import DateOrder
from churnlab.data.files.durations import TimeUnit
from churnlab.data.outcome import Outcome
from churnlab.data.value_readings import ValueChoices, ValueFindings
from churnlab.errors import InputError
from churnlab.record import Record
from churnlab.text import column_label, quote_names, unique_labels

# The name under which a kind of source is listed in `data.sources.registry`, such as "purchases".
SourceKind = str
LeakCertainty = Literal["sure", "doubtful"]

# In a table of snapshots, this column holds the day of each row.
SNAPSHOT_DAY = "Snapshot day"

# The fields of a Column that hold, as data, what its `reason` says in words.
COLUMN_FINDING_FIELDS = {
    "chosen_by_user",
    "unreadable_cells",
    "unreadable_example",
    "leak_evidence",
}


class Role(StrEnum):
    """What a column is used for. Only numbers and categories are features."""

    ID = "id"
    TARGET = "target"
    NUMBER = "number"
    CATEGORY = "category"
    DATE = "date"
    EXCLUDED = "excluded"


class Column(Record):
    """One column of a table: its role, the reason for that role, and how its cells are read.

    Attributes
    ----------
    name
        The column's name in the file.
    label
        The name that pages show.
    role
        What the column is used for.
    reason
        Why it has that role, worded for the analyst. Code only ever shows this sentence. The
        facts that code needs are in the other fields.
    unit
        The unit that pages show beside the label.
    codes
        What coded values stand for, by their ``value_key``. A value that stands for "" is missing.
    leak
        Set if the column was left out for giving the outcome away. A "doubtful" one stays out
        until the analyst says whether it was known before the outcome.
    only_for
        Set if only models, or only segments, use the column by default.
    order_lag
        The lag, in orders, of a column that describes one earlier order of the customer's, or one
        earlier month. Only the networks that read a sequence use such a column.
    dates
        Set if the cells are dates, which as a feature are read as the days since each. The value
        says whether the day, the month or the year comes first.
    counts_down
        Whether those dates are read as the days until each, as for the end of a term.
    fixed
        Whether the role cannot be changed, because snapshots are worked out from the column.
    internal
        Whether the column is churnlab's own bookkeeping, which is never shown.
    chosen_by_user
        Whether the analyst set the role. Such a role is kept when roles are suggested afresh.
    unreadable_cells
        In a column that was found to hold numbers, how many filled cells are not numbers and are
        read as empty.
    unreadable_example
        The first of those cells, shortened for a message.
    leak_evidence
        For a column that was found to be a sure leak, the evidence without the verdict that
        ``reason`` starts with. A column that stays in use although it is suspected has its evidence
        here too, and no ``leak``.
    time_unit
        For a column of durations or times of day, the unit in which they are read as numbers.
    value_findings
        The values that are not taken at their word. With None, the values were never checked, and
        a later file's are not either.
    value_choices
        What the analyst has said about single values.
    from_events
        For a column that churnlab has worked out from a table of events, that table's name.
    """

    name: str
    label: str
    role: Role
    reason: str
    unit: str = ""
    codes: dict[str, str] = {}  # noqa: RUF012 (pydantic copies defaults)
    leak: LeakCertainty | None = None
    only_for: Literal["models", "segments"] | None = None
    order_lag: int | None = Field(default=None, alias="back")
    dates: DateOrder | None = None
    counts_down: bool = False
    fixed: bool = False
    internal: bool = False
    chosen_by_user: bool = False
    unreadable_cells: int = 0
    unreadable_example: str = ""
    leak_evidence: str = ""
    # These are stored only where they are set, so that they change the hash of no other column.
    time_unit: TimeUnit | None = Field(default=None, exclude_if=lambda unit: unit is None)
    value_findings: ValueFindings | None = Field(default=None, exclude_if=lambda found: not found)
    value_choices: ValueChoices = Field(
        default=ValueChoices(), exclude_if=lambda said: said.is_empty
    )
    from_events: str | None = Field(default=None, exclude_if=lambda table: table is None)

    @property
    def value_names(self) -> dict[str, str]:
        """What is read in place of some categories, by their ``value_key``. "" is an empty cell."""
        found = self.value_findings.spellings if self.value_findings else {}
        merged = self.value_choices.merged
        # A spelling follows the value that it stands for, if the analyst has merged that too.
        names = {
            key: merged.get(value_key(name), name) for key, name in (found | self.codes).items()
        }
        return names | merged

    @property
    def set_aside_numbers(self) -> tuple[float, ...]:
        """The implausible numbers about which the analyst has said nothing."""
        implausible = self.value_findings.implausible if self.value_findings else ()
        return self.value_choices.set_aside(implausible)

    @property
    def missing_numbers(self) -> tuple[float, ...]:
        """All numbers that are read as empty: those set aside, and those that the analyst named."""
        return self.set_aside_numbers + self.value_choices.missing_numbers

    def spell_out(self, cells: pd.Series) -> pd.Series:
        """Return cells as text, with codes and merged values replaced by what they stand for."""
        text = cells.astype("str")
        names = self.value_names
        if not names:
            return text
        return value_keys(text.fillna("")).map(names).astype("str").fillna(text)

    def reassigned(self, role: Role, reason: str, **changes: Any) -> Self:
        """Return a copy with a new role and reason, and without the findings behind the old ones.

        Parameters
        ----------
        role, reason
            The new role, and why the column has it.
        **changes
            Other fields to set, including the findings behind the new reason.
        """
        fields = type(self).model_fields
        cleared = {name: fields[name].default for name in ("leak", *COLUMN_FINDING_FIELDS)}
        return self.replace(role=role, reason=reason, **(cleared | changes))


class Schema(Record):
    """The role of every column of a table, its outcome, and how its rows lie in time.

    Attributes
    ----------
    columns
        Every column, in the table's order.
    outcome
        The event that models predict, if one has been found or chosen.
    id_column
        The name of the column that identifies the customer.
    period
        Where a customer has a row for each period, the names of the columns that put those rows
        in order. The coarsest comes first, as a year does before a month.
    outcome_days
        How many days one row's outcome covers, if that is known.
    built_from
        The kind of source that churnlab built the table from. None for an uploaded table of
        customers. Only ``data.sources`` should need to tell the kinds apart.
    no_outcome
        Why there is no outcome, worded for the analyst.
    as_of
        The day on which the customers are described.
    tests_latest
        Whether the latest period is the test set.
    embargo
        How many periods just before the test period have outcome windows that overlap it. They
        are kept out of the development rows, as they would leak the test's outcomes.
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
        """The numbers and categories that describe a customer, rather than one of their orders."""
        columns = self.with_role(Role.NUMBER, Role.CATEGORY)
        return tuple(column for column in columns if column.order_lag is None)

    @property
    def order_columns(self) -> tuple[Column, ...]:
        """The numbers that describe single earlier orders, which sequence networks read."""
        return tuple(column for column in self.with_role(Role.NUMBER) if column.order_lag)

    @property
    def columns_in_use(self) -> tuple[Column, ...]:
        """Every column that some model or segment method may read."""
        return self.features + self.order_columns

    @property
    def order_column_names(self) -> tuple[tuple[str, ...], ...]:
        """For each earlier order, oldest first, the names of its columns.

        The result is empty if no such column is in use. Otherwise it also names those that are
        left out, so that every order has the same columns.
        """
        if not self.order_columns:
            return ()
        steps_back = sorted(
            {column.order_lag for column in self.columns if column.order_lag}, reverse=True
        )
        return tuple(
            tuple(column.name for column in self.columns if column.order_lag == back)
            for back in steps_back
        )

    @property
    def model_features(self) -> tuple[Column, ...]:
        """The features that models read: all but those for segments only, unless none is left."""
        suitable = tuple(column for column in self.features if column.only_for != "segments")
        return suitable or self.features

    @property
    def segment_features(self) -> tuple[Column, ...]:
        """The features that segments use: all but those for models only, unless none is left."""
        suitable = tuple(column for column in self.features if column.only_for != "models")
        return suitable or self.features

    def with_role(self, *roles: Role) -> tuple[Column, ...]:
        """Return the columns that have one of these roles."""
        return tuple(column for column in self.columns if column.role in roles)

    def find_column(self, name: str) -> Column | None:
        """Return the column with this name, as `find_name` matches names, or None."""
        exact_name = find_name((column.name for column in self.columns), name)
        return next((column for column in self.columns if column.name == exact_name), None)

    def column(self, name: str) -> Column:
        """Return the column with this name, or raise an InputError that lists the choices."""
        for column in self.columns:
            if column.name == name:
                return column
        exact_name = required_name([column.name for column in self.columns], name)
        return next(column for column in self.columns if column.name == exact_name)

    def with_column(self, changed: Column) -> Self:
        """Return a copy in which `changed` replaces the column of the same name."""
        columns = [changed if column.name == changed.name else column for column in self.columns]
        return self.replace(columns=tuple(columns))

    def make_readable(self, table: pd.DataFrame) -> pd.DataFrame:
        """Prepare some of the file's columns for a reader: labels for names, and codes spelled out.

        Columns that the schema does not know keep their names.
        """
        labels = {}
        for column in self.columns:
            # The cells are still dates, so a label such as "Days since joined" would be wrong.
            labels[column.name] = column_label(column.name) if column.dates else column.label

        as_text = table.astype(dict.fromkeys(table.select_dtypes("category"), "str"))
        for column in self.columns:
            has_names = column.name in table and column.value_names
            if has_names and pd.api.types.is_string_dtype(as_text[column.name]):
                as_text[column.name] = column.spell_out(as_text[column.name])
        headings = unique_labels({name: labels.get(name, name) for name in table})
        return as_text.rename(columns=headings)

    def required_outcome(self) -> Outcome:
        """Return the outcome, or raise an InputError that says why there is none."""
        if self.outcome is not None:
            return self.outcome
        sentences = ["No outcome is chosen."]
        if self.no_outcome:
            sentences.append(self.no_outcome)
        if not self.built_from:
            sentences.append(
                "Choose the outcome on the Data page, or with --target and --positive."
            )
        raise InputError(" ".join(sentences))


def name_key(name: str) -> str:
    """Return the form in which column names are compared: without case, spaces or underscores."""
    return "".join(name.casefold().replace("_", " ").split())


def find_name(names: Iterable[str], name: str) -> str | None:
    """Return `name` as `names` spell it, or None. An exact match wins over one by `name_key`."""
    candidates = list(names)
    if name in candidates:
        return name
    wanted = name_key(name)
    return next((candidate for candidate in candidates if name_key(candidate) == wanted), None)


def required_name(names: Collection[str], name: str) -> str:
    """Return `name` as `names` spell it, or raise an InputError that lists the choices."""
    exact_name = find_name(names, name)
    if exact_name is None:
        raise InputError(
            f"There is no column {quote_names([name])}. "
            f"Choose one of {quote_names(names, max_names=25)}."
        )
    return exact_name
