"""How an upload is to be read (`ReadOptions`), and how it was read (`Origin`).

These records are stored with a dataset, so their field names are part of the workspace format.
"""

from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field

from churnlab.data.files.cells import DecimalMark
from churnlab.data.files.dates import DateOrder
from churnlab.data.option_values import Names, Rates
from churnlab.data.outcome import Outcome
from churnlab.data.related.records import RelatedTables
from churnlab.record import Record

# The separators of a text file, by the names that `ReadOptions.separator` takes.
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
# The encodings that pages offer: Python's name for each, and its label.
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western (Windows-1252)",
    "iso8859-1": "Western (Latin-1)",
    "mac-roman": "Western (Mac)",
    "cp850": "Western (DOS)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp1257": "Baltic (Windows-1257)",
    "cp874": "Thai (Windows-874)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Chinese (GB 18030)",
    "big5hkscs": "Chinese (Big5)",
    "cp949": "Korean (Windows-949)",
}
# The choice of every sheet in a workbook. No sheet can have this name.
ALL_SHEETS = "*"
# As the value of an option that names a column, this says that the file has no such column,
# whereas None asks for it to be detected. No column that was read has an empty name.
NO_COLUMN = ""
# The longest that reading a database may be allowed to take, which is a day, in seconds.
MAX_TIME_LIMIT = 86_400
MAX_HISTORY_MONTHS = 120

TenureUnit = Literal["days", "weeks", "months", "years"]


class ReadOptions(Record):
    """The analyst's settings for reading an upload. Whatever is None is found from the files.

    Attributes
    ----------
    encoding, separator
        How a text file is written.
    sheet
        The sheet of a workbook to read, or ALL_SHEETS.
    tables, query
        In a database, the tables to read, and a query whose rows are read. With neither, all its
        tables are.
    time_limit
        The seconds that reading a database may take.
    renamed
        Columns to read under the names that earlier exports gave them, each as "new=old".
    decimal
        The decimal mark of the file's numbers.
    rows
        What one row of the file stands for.
    customer
        In a log or a table of subscriptions, the column with the customer's ID.
    date_column
        In a log, the column with the date of each line.
    amount, quantity
        In a log, the columns with each line's money and number of items, or NO_COLUMN.
    per_item
        Whether the amount is the price of one item, and so is multiplied by the quantity.
    order_column
        In a log, the column with the number of each line's order, or NO_COLUMN.
    amount_per
        Whether the amount is each line's own, or the total of its order, which counts once.
    guests
        In a log, the IDs that stand for anyone who is not known, and not for one customer.
    status
        In a log, the columns that say what became of each line.
    unpaid, refund_rows
        The statuses of the lines that are no purchases, and of those that are money paid back.
    refund_column
        In a log, the column with the money that was paid back on each line, or NO_COLUMN.
    keep_large_amounts
        In a log, whether the amounts that look mistyped are right.
    currency_column
        The column with each row's currency, or NO_COLUMN.
    money
        In a table, the columns whose amounts are in each row's currency.
    currency
        The currencies that count, each with what one unit is worth in the currency of the results.
        If it is empty, all amounts are taken as they are.
    known_statuses, known_currencies
        Those that there were when `unpaid` and `currency` were chosen. Any other, in a later or an
        added file, is still open.
    dates
        What comes first in the file's dates: the day, the month or the year.
    cutoff
        In a log of purchases, the first day of the latest window that models learn from.
    window
        The number of days that the outcome covers.
    history
        For subscriptions and invoices, how many months before the test's window are learned from.
    start_column, end_column
        In a table of subscriptions, the columns with the day of starting and the day of leaving.
        An `end_column` of NO_COLUMN says that the table holds no subscriptions.
    plan_column, leaving
        In a history with a row for each change of plan, the column with the plan, and its values
        that mean leaving. The day of each change is the `start_column`.
    as_of
        The day on which the customers are to be described, usually that of the export.
    tenure
        The column with each customer's tenure. Naming one says that the table's churn flag means
        "has left at some time", rather than "left within one window".
    tenure_unit
        What that column counts.
    main_table
        Among related tables, the name of the one that gives the customers and the outcome.
    links
        Corrections to the links between them, each as "Table.column=Table.column". One with nothing
        after the equals sign takes a column's link away.
    event_dates
        For tables of events, the column that each one's rows count from, as "Table.column".
    known_at_once
        Columns of events, written in the same way, that are filled in with their row and never
        change, although they look as if they might.
    events_until
        For a flagged table, the last day whose events count, or the column that has it for each
        row. With NO_COLUMN, the events are left out.
    """

    encoding: str | None = None
    separator: Literal["comma", "semicolon", "tab", "pipe", "space"] | None = None
    sheet: str | None = None
    tables: Names | None = None
    query: str | None = None
    time_limit: int | None = Field(None, ge=1, le=MAX_TIME_LIMIT)
    renamed: Names | None = None
    decimal: Literal["point", "comma"] | None = None
    rows: Literal["customers", "purchases", "subscriptions", "invoices", "changes"] | None = None
    customer: str | None = None
    date_column: str | None = None
    amount: str | None = None
    quantity: str | None = None
    per_item: bool | None = None
    order_column: str | None = None
    amount_per: Literal["line", "order"] | None = None
    guests: Names | None = None
    status: Names | None = None
    unpaid: Names | None = None
    refund_rows: Names | None = None
    refund_column: str | None = None
    keep_large_amounts: bool | None = None
    currency_column: str | None = None
    money: Names | None = None
    currency: Rates | None = None
    known_statuses: tuple[str, ...] | None = None
    known_currencies: tuple[str, ...] | None = None
    dates: DateOrder | None = None
    cutoff: date | None = None
    window: int | None = Field(None, ge=1, le=3650)
    history: int | None = Field(None, ge=1, le=MAX_HISTORY_MONTHS)
    start_column: str | None = None
    end_column: str | None = None
    plan_column: str | None = None
    leaving: Names | None = None
    as_of: date | None = None
    tenure: str | None = None
    tenure_unit: TenureUnit | None = None
    main_table: str | None = None
    links: Names | None = None
    event_dates: Names | None = None
    known_at_once: Names | None = None
    events_until: Annotated[str, BeforeValidator(str)] | None = None

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some fields changed.

        A new choice of statuses or of currencies settles them all, so that none is still open.
        """
        for choice, known in (("unpaid", "known_statuses"), ("currency", "known_currencies")):
            if choice in changes and getattr(self, known):
                changes.setdefault(known, ())
        return super().replace(**changes)

    @property
    def decimal_mark(self) -> DecimalMark | None:
        """The chosen decimal mark as a character, or None if none was chosen."""
        if self.decimal is None:
            return None
        return "." if self.decimal == "point" else ","


class FileInfo(Record):
    """How one table in an upload was read.

    Attributes
    ----------
    name
        The name by which messages call the table.
    format
        The kind of file that held it.
    encoding, separator
        How a text file is written. A file with one column has no separator.
    sheet
        The sheet of a workbook that was read.
    sheets
        The sheets that the workbook offers to choose from.
    decimal
        The decimal mark that a text file's first rows show, if they show one. Downloads follow it.
    table
        The table of a database that the file was made from.
    """

    name: str
    format: Literal["text", "workbook", "parquet"]
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    decimal: DecimalMark | None = None
    table: str | None = None

    @property
    def description(self) -> str:
        """The format in words, such as "text in UTF-8, separated by commas"."""
        if self.table:
            return f"a database's table “{self.table}”"
        if self.format == "workbook":
            return f"workbook, sheet “{self.sheet}”"
        if self.format == "parquet":
            return "Parquet"
        encoding = ENCODINGS.get(str(self.encoding), str(self.encoding).upper())
        separator = f"separated by {self.separator}s" if self.separator else "one column"
        return f"text in {encoding}, {separator}"


class PurchaseLogInfo(Record):
    """What was found in a log of purchases.

    Attributes
    ----------
    used
        The options that the log was read with, including those that were found from it.
    columns
        The names of the log's own columns.
    first_day, last_day
        The day of the first purchase, and the as-of day.
    gaps
        For each number of days, how often a customer's next purchase came that much later.
    """

    used: ReadOptions
    columns: tuple[str, ...]
    first_day: date
    last_day: date
    gaps: dict[int, int]


class SubscriptionInfo(Record):
    """What was found in a table of subscriptions or in a log of invoices.

    Attributes
    ----------
    used
        The options that the file was read with, including those that were found from it.
    columns
        The names of the file's own columns.
    monthly_rate
        The share of active customers who left in an average month of the last year, if known.
    """

    used: ReadOptions
    columns: tuple[str, ...]
    monthly_rate: float | None


class TenureInfo(Record):
    """What was found in a table with a tenure, whose flag means "has left at some time".

    Attributes
    ----------
    used
        The options that the table was read with, including the tenure's unit and the window.
    flag
        The outcome as the table itself states it.
    flag_values
        The values that the flag's column holds.
    rounded_down
        Whether the tenure counts completed units only, so that a new customer has 0.
    """

    used: ReadOptions
    flag: Outcome
    flag_values: tuple[str, ...]
    rounded_down: bool


class CurrencyInfo(Record):
    """The currencies that a file's amounts are in.

    Attributes
    ----------
    rows
        The number of rows in each currency.
    rates
        The currencies that count, each with its rate. It is empty if amounts are taken as they are.
    symbol
        The sign or code that pages put before the resulting amounts, or "" if it is not known.
    columns
        For a table, the columns that hold those amounts.
    """

    rows: dict[str, int]
    rates: dict[str, float]
    symbol: str
    columns: tuple[str, ...] = ()


class Timeline(Record):
    """Which part of a dated file's history is learned from, and which part is the test.

    Attributes
    ----------
    first_day
        The day on which the history starts.
    learned
        The first and the last day of the outcomes that models learn from.
    tested
        The same for the test, or None if customers are set aside instead of a period.
    as_of
        The day on which the customers are scored.
    window
        The number of days that the outcome covers.
    """

    first_day: date
    learned: tuple[date, date]
    tested: tuple[date, date] | None
    as_of: date
    window: int


class Origin(Record):
    """Where a dataset came from, and what reading it found.

    The fields from `counts` on are filled in by the kind of source that built the table, if any.

    Attributes
    ----------
    uploads
        The names of the files as they were uploaded.
    reading
        The options that the analyst gave.
    files
        The tables in those files.
    counts
        Totals by name, such as those of "lines" and "customers". `churnlab inspect` reports them.
    purchases
        What was found in a log of purchases.
    aisles
        For Instacart, the number of items from each aisle, the most first.
    subscriptions
        What was found in subscriptions or invoices.
    tenure
        What was found in a table with a tenure.
    timeline
        For a file with dates, how its history is used.
    statuses
        For a log, the number of lines with each status.
    currencies
        The currencies of the amounts, if the file names any.
    set_aside_amounts
        For a log, the amount of each line that looks mistyped, and so counts as 0.
    related
        How the tables are linked, if there are several, and the features that their events gave.
    """

    uploads: tuple[str, ...]
    reading: ReadOptions
    files: tuple[FileInfo, ...]
    counts: dict[str, int] = {}  # noqa: RUF012 (pydantic copies defaults)
    purchases: PurchaseLogInfo | None = None
    aisles: dict[str, int] = {}  # noqa: RUF012
    subscriptions: SubscriptionInfo | None = None
    tenure: TenureInfo | None = None
    timeline: Timeline | None = None
    statuses: dict[str, int] = {}  # noqa: RUF012
    currencies: CurrencyInfo | None = None
    set_aside_amounts: tuple[float, ...] = ()
    related: RelatedTables | None = None

    @property
    def used(self) -> ReadOptions:
        """The options that the files were read with, including those that were found from them."""
        found = self.subscriptions or self.purchases or self.tenure
        return found.used if found else self.reading

    def with_same_tables(self, options: ReadOptions) -> ReadOptions:
        """Return options that read the same from a database as was read here, unless they say."""
        if options.tables or options.query:
            return options
        tables = [file.table for file in self.files if file.table]
        return options.replace(tables=tables or None, query=self.reading.query)

    def with_same_renamings(self, options: ReadOptions) -> ReadOptions:
        """Return options that rename the columns which were renamed here, besides their own."""
        renamed = dict.fromkeys([*(self.reading.renamed or ()), *(options.renamed or ())])
        return options.replace(renamed=tuple(renamed) or None)

    @property
    def currency_symbol(self) -> str:
        """The sign or code of the amounts as they were read, or "" if the file does not say."""
        return self.currencies.symbol if self.currencies else ""
