"""The records of an uploaded dataset and of its later files."""

from datetime import date, datetime

from pydantic import Field

from churnlab.campaigns.settings import CampaignSettings
from churnlab.data.files.cells import DecimalMark
from churnlab.data.origin import Origin, ReadOptions
from churnlab.data.related.records import RelatedTables
from churnlab.explain.reason_choices import ReasonChoices
from churnlab.record import Record
from churnlab.workspace.records.base import DatasetItem
from churnlab.workspace.upgrade import StoredAssumptions, StoredSchema


class StoredDataset(Record):
    """What the workspace knows about an uploaded table, with the analyst's current choices.

    Attributes
    ----------
    id : str
        The hash of the table, so that the same table is stored only once. A second project that
        starts from the same table gets a copy under another ID.
    name : str
        What pages call the dataset.
    created : datetime
        When it was first uploaded.
    rows : int
        The number of rows in the table.
    decimal : DecimalMark
        The decimal mark in the table's cells, which are stored as text.
    notes : tuple of str
        What the analyst is told about how the files were read.
    recognised_as : str or None
        The name of the well-known public file that this is, if it is one.
    roles : Schema
        The current outcome and the current role of each column.
    assumptions : Assumptions
        The current assumptions about money.
    origin : Origin or None
        The uploaded files' names, and how they were read. With an origin, the files themselves are
        stored too. A dataset stored in workspace format 1 has none.
    campaign_settings : CampaignSettings
        What was last set on the Campaign page. It is stored as "brief".
    read_from : str or None
        The ID of the dataset whose files were read in another way to give this one, if that
        dataset was kept.
    reason_choices : ReasonChoices
        Which columns the firm can change, and the actions that go with reasons.
    """

    id: str
    name: str
    created: datetime
    rows: int
    decimal: DecimalMark
    notes: tuple[str, ...]
    recognised_as: str | None
    roles: StoredSchema
    assumptions: StoredAssumptions
    origin: Origin | None = None
    campaign_settings: CampaignSettings = Field(default=CampaignSettings(), alias="brief")
    read_from: str | None = None
    reason_choices: ReasonChoices = ReasonChoices()

    @property
    def as_of(self) -> date | None:
        """The day that its dates show or, failing that, which the analyst has given."""
        return self.roles.as_of or (self.origin.reading.as_of if self.origin else None)

    @property
    def day(self) -> date:
        """Its as-of day or, if it has none, the day on which it was stored."""
        return self.as_of or self.created.astimezone().date()

    @property
    def related(self) -> RelatedTables | None:
        """How its tables are linked, and what they gave, if it has related tables."""
        return self.origin.related if self.origin else None


class LaterFile(DatasetItem):
    """A later export of a dataset's customers, such as next month's. Its `id` is its table's hash.

    Attributes
    ----------
    decimal : DecimalMark
        The decimal mark in the table's cells.
    notes : tuple of str
        What the analyst is told about how the file was read.
    accepted : bool
        Whether the analyst has said that the columns which look broken have really changed.
    as_of : date or None
        The day on which the file describes its customers, if that is known.
    absent_have_left : bool
        Whether the analyst has said that the customers of earlier files who are not in this one
        have left.
    set_aside_lines : tuple of float
        For a log, the amount of each line that looked mistyped, and was counted as zero.
    uploads : tuple of str
        The names of its files as they came. Only a dataset's newest later file keeps those.
    reading : ReadOptions
        What the analyst said about how to read them.
    """

    decimal: DecimalMark
    notes: tuple[str, ...]
    accepted: bool = False
    as_of: date | None = None
    absent_have_left: bool = False
    set_aside_lines: tuple[float, ...] = ()
    uploads: tuple[str, ...] = ()
    reading: ReadOptions = ReadOptions()

    @property
    def day(self) -> date:
        """Its as-of day or, if it has none, the day on which it was stored."""
        return self.as_of or self.created.astimezone().date()
