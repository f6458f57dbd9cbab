"""Save a typed table in the many ways that people and their programs do."""

import csv
import gzip
import io
import zipfile
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import xlsxwriter

from tests.support import read_dataset

# The choices for each field of a Form. The first is the default.
HABITS = {
    "separator": [",", ";", "\t", "|"],
    "encoding": ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"],
    "line_end": ["\n", "\r\n", "\r"],
    "quoting": [csv.QUOTE_MINIMAL, csv.QUOTE_ALL],
    "decimal": [".", ","],
    "thousands": ["", "other mark", " ", "\u00a0", "'"],
    "sign": ["{}", "${}", "{} €", "£{}", "CHF {}", "{}%"],
    "date": [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%y",
        "%d-%b-%Y",
        "%B %d, %Y",
        "%Y%m%d",
        "%Y-%m-%dT%H:%M:%SZ",
    ],
    "missing": ["", " ", "NA", "N/A", "NULL", "NaN", "-", "?", "#N/A"],
    "titles": [False, True],
    "empty_rows": [False, True],
    "totals": [None, "Total", "", "Итого"],
    "margin": [False, True],
    "container": ["text", "gzip", "zip", "workbook", "later sheet", "parquet"],
}


@dataclass(frozen=True)
class Form:
    """One way to save a table: a choice for each of the `HABITS`."""

    separator: str = ","
    encoding: str = "utf-8"
    line_end: str = "\n"
    quoting: int = csv.QUOTE_MINIMAL
    decimal: str = "."
    thousands: str = ""
    sign: str = "{}"
    date: str = "%Y-%m-%d"
    missing: str = ""
    titles: bool = False
    empty_rows: bool = False
    totals: str | None = None
    margin: bool = False
    container: str = "text"

    @classmethod
    def random(cls, rng):
        """Draw a form that some real program could have saved."""
        form = cls(
            **{name: options[rng.integers(len(options))] for name, options in HABITS.items()}
        )
        # No program pairs a Windows code page with old Mac line ends, which are taken as a sign
        # of Mac Roman.
        return (
            replace(form, line_end="\r\n")
            if (form.encoding, form.line_end) == ("cp1252", "\r")
            else form
        )

    def read_back(self, frame):
        """Save a frame and read it again."""
        return read_dataset(self.save(frame))

    def save(self, frame):
        """Return the content of the file that holds a frame in this form."""
        if self.container == "parquet":
            return frame.to_parquet(index=False)
        if self.container in ("workbook", "later sheet"):
            notes = (
                {"Read me": [["About this export"], ["Made by", "CRM"]]}
                if self.container == "later sheet"
                else {}
            )
            return workbook(notes | {"Customers": self._rows(frame, typed=True)})
        text = io.StringIO()
        writer = csv.writer(
            text, delimiter=self.separator, lineterminator=self.line_end, quoting=self.quoting
        )
        writer.writerows(self._rows(frame, typed=False))
        content = text.getvalue().encode(self.encoding, "replace")
        if self.container == "zip":
            return zipped({"export/customers.csv": content, "__MACOSX/._customers.csv": b"\0\5"})
        return gzip.compress(content, 1) if self.container == "gzip" else content

    def _rows(self, frame, typed):
        def cell(value):
            if pd.isna(value):
                return self.missing
            if typed or not isinstance(value, float | pd.Timestamp):
                return value
            return self._amount(value) if isinstance(value, float) else value.strftime(self.date)

        rows = [[cell(value) for value in row] for row in frame.astype(object).to_numpy().tolist()]
        if self.totals is not None:
            sums = [
                cell(float(column.sum())) if column.dtype == float else ""
                for _, column in frame.items()
            ]
            rows.append([self.totals, *sums[1:]])
        if self.empty_rows:
            rows = [*rows[:3], [], [""] * frame.shape[1], *rows[3:], []]
        rows.insert(0, list(frame))
        if self.titles:
            rows = [["Customer export"], ["Made on:", "1 May 2024"], [], *rows]
        return [["", *row, ""] if self.margin and row else row for row in rows]

    def _amount(self, value):
        mark = (
            {".": ",", ",": "."}[self.decimal] if self.thousands == "other mark" else self.thousands
        )
        return self.sign.format(f"{value:,.2f}".translate({ord(","): mark, ord("."): self.decimal}))


def workbook(sheets, hidden=()):
    """Return an .xlsx file with these rows on each sheet, below one empty row."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(
        content, {"strings_to_formulas": False, "default_date_format": "dd/mm/yyyy"}
    ) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number + 1, 0, row)
            if name in hidden:
                sheet.hide()
    return content.getvalue()


def rows_of(frame):
    """Return a frame as the rows of a sheet, starting with its names."""
    return [list(frame), *frame.astype(object).replace({np.nan: ""}).to_numpy().tolist()]


def zipped(members):
    """Return a zip archive with these contents, by file name."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()
