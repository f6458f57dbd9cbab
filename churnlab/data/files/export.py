"""Write tables as CSV and Excel files that are safe to open in a spreadsheet.

Cells come from users' files, so text such as =1+1 must never be run as a formula.
"""

import codecs
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter

from churnlab.errors import InputError

# A sheet has 2**20 rows, and the first holds the names.
MAX_EXCEL_ROWS = 2**20 - 1

_FORMULA_START = r"[=+\-@\t\r]"
_PLAIN_NUMBER = r"[+-]?[0-9]+([.,][0-9]+)*%?"
_CHUNK_ROWS = 200_000
_MAX_COLUMN_PIXELS = 400


def to_csv(table: pd.DataFrame) -> bytes:
    """Return a table, without its index, as the content of a CSV file in UTF-8.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers stay numbers.
    """
    stream = BytesIO()
    names = _escape_formulas(table.columns.to_series()).tolist()
    # An empty table still needs one pass of the loop, to write its header.
    for start in range(0, max(len(table), 1), _CHUNK_ROWS):
        chunk = table.iloc[start : start + _CHUNK_ROWS].apply(_make_safe)
        header = names if start == 0 else False
        chunk.to_csv(stream, index=False, header=header, lineterminator="\n")

    content = stream.getvalue()
    # Excel needs a byte-order mark to read accents. Scripts trip over it, so ASCII goes without.
    return content if content.isascii() else codecs.BOM_UTF8 + content


def to_excel(table: pd.DataFrame) -> bytes:
    """Return a table, without its index, as the content of an .xlsx file.

    Each cell is written as a number or as text, and never as a formula or a link.
    """
    if len(table) > MAX_EXCEL_ROWS:
        raise InputError(
            f"Excel holds {MAX_EXCEL_ROWS:,} rows, and this table has {len(table):,}. Choose CSV."
        )
    stream = BytesIO()
    with xlsxwriter.Workbook(stream, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        bold = book.add_format({"bold": True})
        for column, (name, values) in enumerate(table.items()):
            _write_cell(sheet, 0, column, str(name), bold)
            for row, value in values.reset_index(drop=True).dropna().items():
                _write_cell(sheet, row + 1, column, value)
        sheet.freeze_panes(1, 0)
        sheet.autofit(_MAX_COLUMN_PIXELS)
    return stream.getvalue()


def _write_cell(sheet: Any, row: int, column: int, value: Any, *cell_format: Any) -> None:
    """Write one value. XlsxWriter takes an optional format as the last argument."""
    if not isinstance(value, str):
        sheet.write_number(row, column, value)
    elif value.startswith("<r>"):
        # XlsxWriter would take this for its own markup and store it unescaped, so it goes in parts.
        sheet.write_rich_string(row, column, *value.partition("r"), *cell_format)
    elif value:
        sheet.write_string(row, column, value, *cell_format)


def _make_safe(values: pd.Series) -> pd.Series:
    return values if pd.api.types.is_numeric_dtype(values) else _escape_formulas(values)


def _escape_formulas(values: pd.Series) -> pd.Series:
    """Return values as text, with an apostrophe before each that starts as a formula does."""
    if isinstance(values.dtype, pd.CategoricalDtype) and len(values.cat.categories) < len(values):
        # Each category is escaped once. A missing value has the code -1, and so gets the "".
        categories = _escape_formulas(values.cat.categories.to_series())
        spellings = np.append(categories.to_numpy(object), "")
        return pd.Series(spellings[values.cat.codes], values.index, object)

    text = values.astype("str").fillna("")
    starts_like_formula = text.str.match(_FORMULA_START)
    if not starts_like_formula.any():
        return text
    return text.mask(starts_like_formula & ~text.str.fullmatch(_PLAIN_NUMBER), "'" + text)
