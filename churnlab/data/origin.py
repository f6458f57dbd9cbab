"""How an upload is to be read, and how it was read. These records are stored with a dataset."""

from datetime import date
from typing import Literal

from pydantic import Field

from churnlab.data.files.cells import DecimalMark
from churnlab.data.files.dates import DateOrder
from churnlab.data.schema import Outcome
from churnlab.record import Record

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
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
# No sheet can have this name, and no column is left with the next one.
ALL_SHEETS = "*"
NO_COLUMN = ""

TenureUnit = Literal["days", "weeks", "months", "years"]


class ReadOptions(Record):
    """The analyst's settings. What is None is found from the files. From `customer` on, they concern time.

    A `tenure` column says that the table's flag means “has left at some time”.
    """

    encoding: str | None = None
    separator: Literal["comma", "semicolon", "tab", "pipe", "space"] | None = None
    sheet: str | None = None
    decimal: Literal["point", "comma"] | None = None
    rows: Literal["customers", "purchases", "subscriptions", "invoices"] | None = None
    customer: str | None = None
    date_column: str | None = None
    amount: str | None = None
    quantity: str | None = None
    per_item: bool | None = None
    dates: DateOrder | None = None
    cutoff: date | None = None
    window: int | None = Field(None, ge=1, le=3650)
    start_column: str | None = None
    end_column: str | None = None
    as_of: date | None = None
    tenure: str | None = None
    tenure_unit: TenureUnit | None = None

    @property
    def decimal_mark(self) -> DecimalMark | None:
        return None if self.decimal is None else "." if self.decimal == "point" else ","


class FileInfo(Record):
    """One table in the upload. `sheets` lists the choices that its workbook offers."""

    name: str
    format: Literal["text", "workbook", "parquet"]
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()

    @property
    def description(self) -> str:
        if self.format == "text":
            separator = f"separated by {self.separator}s" if self.separator else "one column"
            return f"text in {ENCODINGS.get(str(self.encoding), str(self.encoding).upper())}, {separator}"
        return f"workbook, sheet “{self.sheet}”" if self.format == "workbook" else "Parquet"


class PurchaseLogInfo(Record):
    """What a log holds. `used` has every setting filled in; `gaps` counts the gaps of each length in days."""

    used: ReadOptions
    columns: tuple[str, ...]
    first_day: date
    last_day: date
    gaps: dict[int, int]


class SubscriptionInfo(Record):
    """What a file of subscriptions or invoices holds. `used` has every setting filled in."""

    used: ReadOptions
    columns: tuple[str, ...]
    monthly_rate: float | None


class TenureInfo(Record):
    """A table whose `flag` means “has left at some time”. With `rounded_down`, its tenure counts whole units only."""

    used: ReadOptions
    flag: Outcome
    flag_values: tuple[str, ...]
    rounded_down: bool


class Timeline(Record):
    """The first and the last day of the outcomes that are `learned` from, and of those that are `tested` on."""

    first_day: date
    learned: tuple[date, date]
    tested: tuple[date, date] | None
    as_of: date
    window: int


class Origin(Record):
    """`uploads` names the files as they came, and `files` the tables in them. `counts` and the rest concern time."""

    uploads: tuple[str, ...]
    reading: ReadOptions
    files: tuple[FileInfo, ...]
    counts: dict[str, int] = {}  # noqa: RUF012 (pydantic copies defaults)
    purchases: PurchaseLogInfo | None = None
    aisles: dict[str, int] = {}  # noqa: RUF012
    subscriptions: SubscriptionInfo | None = None
    tenure: TenureInfo | None = None
    timeline: Timeline | None = None
