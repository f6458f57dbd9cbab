"""The separator and decimal mark in which the dashboard writes CSV files.

A spreadsheet opens a CSV file properly only in its own country's form. The analyst's upload is the
best sign of which form that is.
"""

from churnlab.data.files.cells import DecimalMark
from churnlab.data.files.export import PLAIN_CSV, CsvDialect
from churnlab.data.files.file_table import FileTable
from churnlab.data.origin import SEPARATORS, Origin


def shown_decimal_mark(table: FileTable) -> DecimalMark | None:
    """Return the decimal mark that a text file's first rows show, or None if they do not say."""
    separator = table.file_info.separator
    # Between commas, a decimal comma is rare, and the table that is read records it anyway.
    if separator in (None, "comma"):
        return None
    point_lead = sum(values.decimal_evidence().point_lead for values in table.sample.values())
    if point_lead == 0:
        # Spreadsheets write semicolons where the comma is taken for decimals.
        return "," if separator == "semicolon" else None
    return "." if point_lead > 0 else ","


def upload_dialect(origin: Origin | None, table_decimal: DecimalMark) -> CsvDialect:
    """Return the form of an upload's first text file, or plain CSV if it has none.

    Parameters
    ----------
    origin
        How the upload was read, if that is known.
    table_decimal
        The decimal mark of the table that it gave. A table built from a log always has a point.
    """
    if origin is None:
        return PLAIN_CSV
    for file in origin.files:
        # Spreadsheets do not split a CSV file at spaces.
        if file.separator and file.separator != "space":
            decimal = origin.reading.decimal_mark or file.decimal or table_decimal
            return CsvDialect(SEPARATORS[file.separator], decimal)
    return PLAIN_CSV
