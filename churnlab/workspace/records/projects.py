"""The records of a project, which is one business month after month, and of its past forecasts."""

from datetime import date, datetime, timedelta
from typing import Literal

from churnlab.campaigns.readouts.answers import ReadoutAnswers
from churnlab.record import Record
from churnlab.trends.forecast import Estimate
from churnlab.workspace.records.base import DatasetItem

TableFormat = Literal["csv", "xlsx", "tsv", "parquet"]
ReportFormat = Literal["html", "pptx"]


class ExportSource(Record):
    """Where a refresh finds a project's newest data.

    Attributes
    ----------
    places : tuple of str
        The URLs of database servers, without their passwords, and the absolute paths of database
        files and of folders.
    files : tuple of str
        In the folders, the names of files like which the newest ones are named.
    tables : tuple of str or None
        In a database, the tables to read. With neither these nor a query, all are read.
    query : str or None
        In a database, a query whose rows are read.
    time_limit : int or None
        The seconds that reading a database may take, if not the default.
    """

    places: tuple[str, ...]
    files: tuple[str, ...] = ()
    tables: tuple[str, ...] | None = None
    query: str | None = None
    time_limit: int | None = None


class OutputSettings(Record):
    """What a refresh writes, and where.

    Attributes
    ----------
    folder : str or None
        The absolute path of the folder that gets the files. The workspace keeps them in any case.
    table_format, report_format : str
        The endings of the scores and lists, and of the report.
    column_names : dict of str to str
        For some of churnlab's columns, the name to write instead. "" leaves the column out.
    new_lists : bool
        Whether to make a contact list once a month, with the settings of the Campaign page.
    """

    folder: str | None = None
    table_format: TableFormat = "csv"
    report_format: ReportFormat = "html"
    column_names: dict[str, str] = {}  # noqa: RUF012 (pydantic copies defaults)
    new_lists: bool = False


class Stop(Record):
    """Why the latest refresh did not go through. If it has `choices`, it is a question.

    Attributes
    ----------
    created : datetime
        When the refresh stopped.
    message : str
        The question or the error.
    setting : str or None
        What the answer settles: a field of `ReadoutAnswers`, or "accepted".
    choices : dict of str to str
        The possible answers, each with its label.
    template : str or None
        If other answers can be typed too, an example of one.
    """

    created: datetime
    message: str
    setting: str | None = None
    choices: dict[str, str] = {}  # noqa: RUF012
    template: str | None = None


class Refresh(Record):
    """A refresh that went through.

    Attributes
    ----------
    id : str
        Its ID, which also marks the drafts of its outputs.
    created : datetime
        When it ended.
    run : str
        The ID of the run that gave the scores.
    basis : str
        A hash of all that its outputs follow from. While that stays the same, they are up to date.
    files : tuple of str
        The names of its outputs.
    folder : str or None
        The folder that they were written to, besides the workspace.
    columns : tuple of str
        churnlab's own names for the columns of those files.
    notes : tuple of str
        Sentences on what it found and did.
    """

    id: str
    created: datetime
    run: str
    basis: str
    files: tuple[str, ...]
    folder: str | None
    columns: tuple[str, ...]
    notes: tuple[str, ...]


class Project(Record):
    """One business, month after month. It goes by the name of its current dataset.

    Attributes
    ----------
    id : str
        Its ID, or "" for a dataset that has nothing to store about its project yet.
    datasets : tuple of str
        The IDs of the exports that models were trained on. The last is the current dataset.
    source : ExportSource or None
        Where a refresh finds the newest data.
    outputs : OutputSettings
        What a refresh writes.
    answers : ReadoutAnswers
        What the analyst has answered when a refresh asked how to read its files.
    dropped_columns : tuple of str
        The columns that she has said are no longer exported.
    accepted : tuple of str
        The doubtful changes that she has said are real. They count for one refresh.
    history_after_shift : int or None
        The months that the model learns from, if a refresh has chosen those and not the analyst.
    stop : Stop or None
        Why the latest refresh did not go through, if it did not.
    last_refresh : Refresh or None
        The latest refresh that went through.
    """

    id: str = ""
    datasets: tuple[str, ...]
    source: ExportSource | None = None
    outputs: OutputSettings = OutputSettings()
    answers: ReadoutAnswers = ReadoutAnswers()
    dropped_columns: tuple[str, ...] = ()
    accepted: tuple[str, ...] = ()
    history_after_shift: int | None = None
    stop: Stop | None = None
    last_refresh: Refresh | None = None

    @property
    def current(self) -> str:
        """The ID of the dataset that pages show, and whose choices apply."""
        return self.datasets[-1]


class ActualOutcome(Record):
    """What became of the customers of a past forecast, within its window.

    Attributes
    ----------
    leavers : int
        How many of them left.
    revenue : float or None
        What those had paid a month, on the day of the forecast.
    unknown : int
        How many of them the later export lacks. They are not in `leavers`.
    """

    leavers: int
    revenue: float | None
    unknown: int


class PastForecast(DatasetItem):
    """What was expected of one export's active customers. Its `id` is that export's table's hash.

    Its table has each of those customers' `key` and monthly `amount`. Its `name` is the model's.

    Attributes
    ----------
    day : date
        The export's as-of day or, if it has none, the day on which it was stored.
    window_days : int
        The days after that which the forecast covers.
    customers : int
        The number of active customers.
    leavers : Estimate
        How many of them were expected to leave, with a 95% interval.
    revenue : Estimate or None
        What those were expected to have paid a month, if amounts are known.
    actual : ActualOutcome or None
        What then happened, once an export has shown it.
    shown_by : (str, bool) or None
        The hash of that export's table, and whether those absent from it counted as leavers.
    """

    day: date
    window_days: int
    customers: int
    leavers: Estimate
    revenue: Estimate | None
    actual: ActualOutcome | None = None
    shown_by: tuple[str, bool] | None = None

    @property
    def last_day(self) -> date:
        """The last day of its window."""
        return self.day + timedelta(days=self.window_days)
