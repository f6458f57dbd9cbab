"""The records that a `DataSource` is given and gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from churnlab.data.files.file_table import FileTable
from churnlab.data.files.input_file import InputFile
from churnlab.data.origin import Origin, ReadOptions
from churnlab.data.schema import Schema
from churnlab.data.table import Table
from churnlab.record import Array

if TYPE_CHECKING:
    from churnlab.data.intake import Upload


@dataclass(frozen=True)
class ReadRequest:
    """An upload's opened files, and how they are to be read.

    Attributes
    ----------
    file_tables
        The tables in the files. Their rows are not loaded yet.
    options
        The analyst's settings.
    target
        The column that the analyst named as the outcome, if any.
    scratch
        A folder for temporary files. It is removed after reading.
    for_training
        Whether rows of the past are wanted, for models to learn from. Otherwise the customers are
        needed only as they are on the as-of day.
    earliest_as_of
        For a later export of subscriptions, the day that it cannot be older than.
    opening_notes
        What opening the files had to tell the analyst, such as which ones were passed over.
    """

    file_tables: Sequence[FileTable]
    options: ReadOptions
    target: str | None
    scratch: Path
    for_training: bool
    earliest_as_of: date | None
    opening_notes: Sequence[str]

    @property
    def file_notes(self) -> list[str]:
        """The notes on opening the files, followed by each file's own."""
        notes = list(self.opening_notes)
        for file_table in self.file_tables:
            notes.extend(file_table.notes)
        return notes


@dataclass(frozen=True)
class LaterFiles:
    """Files that came after a dataset's own, with what is known about those first ones.

    Attributes
    ----------
    files
        The later files.
    options
        The settings that the analyst gave for them.
    read
        A function that reads any files as they are today, without rows to learn from.
    first_files
        The files that the dataset was read from.
    first_origin
        How those were read, if that is stored.
    first_schema
        The dataset's schema.
    """

    files: Sequence[InputFile]
    options: ReadOptions
    read: Callable[[Sequence[InputFile], ReadOptions], "Upload"]
    first_files: Sequence[InputFile]
    first_origin: Origin | None
    first_schema: Schema


@dataclass(frozen=True)
class ObservedOutcomes:
    """What a later file says happened to customers, for a campaign's readout.

    Attributes
    ----------
    ids
        The customers in the file.
    labels
        Each one's outcome, or None for a bare list, where being in the file is all that it says.
    notes
        Sentences that tell the analyst how the outcomes were worked out.
    is_unfinished
        Whether the file ends before the outcome's window does.
    is_sparse
        Whether only those who did something have a row, as in a log of purchases.
    table
        The file's table, with a row for each of the IDs, if there is one.
    opted_out
        For each column of that table that records consent, the IDs that have opted out.
    amounts
        Each one's amount, if a column of amounts is to be compared.
    """

    ids: pd.Series
    labels: Array | None
    notes: tuple[str, ...] = ()
    is_unfinished: bool = False
    is_sparse: bool = False
    table: Table | None = None
    opted_out: dict[str, list[str]] = field(default_factory=dict)
    amounts: Array | None = None


class Headline(NamedTuple):
    """The Data page's answer in one sentence (`title`), and the line below it (`detail`)."""

    title: str
    detail: str


class OutcomeCount(NamedTuple):
    """The outcome as `churnlab inspect` reports it.

    Attributes
    ----------
    column
        The column that holds the outcome.
    value
        The value that marks it.
    positives
        The number of customers who have it.
    customers
        The number of customers that were counted.
    """

    column: str
    value: str
    positives: int
    customers: int
