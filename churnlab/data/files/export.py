"""Write tables as CSV and Excel files that are safe to open in a spreadsheet.

Cells come from users' files, so text such as =1+1 must never be run as a formula.
"""

import codecs
import csv
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xlsxwriter
from pandas.api.types import is_float_dtype, is_numeric_dtype

from churnlab.data.files.cells import DecimalMark
from churnlab.errors import InputError

# A sheet has 2**20 rows, and the first holds the names.
MAX_EXCEL_ROWS = 2**20 - 1

# Spreadsheets may skip spaces before a formula, and East Asian ones also take the wide signs.
_FORMULA_START = r"(?:[\t\r]|\s*[-=+@＝＋－＠])"
_PLAIN_NUMBER = r"[+-]?[0-9]+([.,][0-9]+)*%?"
_CHUNK_ROWS = 200_000

# The widths of columns are in characters. A heading also needs room for its filter's button.
_MAX_COLUMN_WIDTH = 60
_COLUMN_PADDING = 2
_FILTER_BUTTON_WIDTH = 3
_MONEY_DECIMALS = 2
_SMALL_NUMBER_DECIMALS = 4


class CsvDialect(NamedTuple):
    """How a CSV file is written: the character between its cells, and its decimal mark."""

    separator: str = ","
    decimal: DecimalMark = "."


# The form that scripts expect.
PLAIN_CSV = CsvDialect()


class _NumberFormat(NamedTuple):
    """One way to show a number, as Excel's format code and as Python's."""

    excel: str
    python: str


def table_bytes(table: pd.DataFrame, ending: str) -> bytes:
    """Return a table in the format that a file's ending names. Any other ending gets CSV."""
    match ending.lower():
        case ".xlsx":
            return to_excel(table)
        case ".tsv":
            return to_csv(table, CsvDialect(separator="\t"))
        case ".parquet":
            return bytes(table.to_parquet(index=False))
        case _:
            return to_csv(table)


def to_csv(table: pd.DataFrame, dialect: CsvDialect = PLAIN_CSV) -> bytes:
    """Return a table, without its index, as the content of a CSV file in UTF-8.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers stay numbers.
    """
    safe_names = _escape_formulas(table.columns.to_series()).tolist()
    parts = []
    # An empty table still needs one pass of the loop, to write its header.
    for start in range(0, max(len(table), 1), _CHUNK_ROWS):
        chunk = table.iloc[start : start + _CHUNK_ROWS].apply(_make_safe)
        options = {
            "header": safe_names if start == 0 else False,
            "index": False,
            "sep": dialect.separator,
            "decimal": dialect.decimal,
            "lineterminator": "\n",
        }
        text = chunk.to_csv(**options)
        # Python does not quote a cell for a lone carriage return, at which readers start a new row.
        if "\r" in text:
            text = chunk.to_csv(**options, quoting=csv.QUOTE_NONNUMERIC)
        parts.append(text.encode())

    content = b"".join(parts)
    # Excel needs a byte-order mark to read accents. Scripts trip over it, so ASCII goes without.
    return content if content.isascii() else codecs.BOM_UTF8 + content


def to_excel(table: pd.DataFrame) -> bytes:
    """Return a table, without its index, as the content of an .xlsx file.

    Each cell is written as a number or as text, and never as a formula or a link. Numbers keep all
    their digits, and get a format that rounds them for the eye. The heading stays in view.
    """
    if len(table) > MAX_EXCEL_ROWS:
        raise InputError(
            f"Excel holds {MAX_EXCEL_ROWS:,} rows, and this table has {len(table):,}. Choose CSV."
        )
    stream = BytesIO()
    with xlsxwriter.Workbook(stream, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        bold = book.add_format({"bold": True, "bottom": 1})
        for position, (name, values) in enumerate(table.reset_index(drop=True).items()):
            heading = str(name)
            _write_text(sheet, 0, position, heading, bold)
            if is_numeric_dtype(values):
                cell_width = _write_numbers(book, sheet, position, heading, values)
            else:
                cell_width = _write_texts(sheet, position, values)
            width = max(cell_width, len(heading) + _FILTER_BUTTON_WIDTH) + _COLUMN_PADDING
            sheet.set_column(position, position, min(width, _MAX_COLUMN_WIDTH))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(table), len(table.columns) - 1)
    return stream.getvalue()


def _write_numbers(book: Any, sheet: Any, position: int, heading: str, values: pd.Series) -> int:
    """Write a column of numbers, and return the length of the longest as it is shown."""
    numbers = values.astype(float)
    numbers = numbers[np.isfinite(numbers)]
    if numbers.empty:
        return 0
    number_format = _number_format(heading, numbers, is_float_dtype(values))
    cell_format = book.add_format({"num_format": number_format.excel})
    for row, number in numbers.items():
        sheet.write_number(row + 1, position, number, cell_format)
    extremes = (numbers.min(), numbers.max())
    return max(len(format(number, number_format.python)) for number in extremes)


def _number_format(heading: str, numbers: pd.Series, has_decimals: bool) -> _NumberFormat:
    """Show a probability as a percentage, and other fractions with thousands and fixed decimals."""
    # A whole number may be a year or a postcode, which a separator of thousands would spoil.
    if not has_decimals:
        return _NumberFormat("0", ".0f")
    if heading.casefold().startswith("probability") and numbers.between(0, 1).all():
        return _NumberFormat("0.0%", ".1%")
    is_small = numbers.abs().max() <= 1 and (numbers != numbers.round(_MONEY_DECIMALS)).any()
    decimals = _SMALL_NUMBER_DECIMALS if is_small else _MONEY_DECIMALS
    return _NumberFormat(f"#,##{0:.{decimals}f}", f",.{decimals}f")


def _write_texts(sheet: Any, position: int, values: pd.Series) -> int:
    """Write a column of text, and return the length of the longest."""
    texts = values.dropna().astype("str")
    for row, text in texts.items():
        _write_text(sheet, row + 1, position, text)
    return 0 if texts.empty else int(texts.str.len().max())


def _write_text(sheet: Any, row: int, column: int, text: str, *cell_format: Any) -> None:
    """Write one cell. XlsxWriter takes an optional format as the last argument."""
    if text.startswith("<r>"):
        # XlsxWriter would take this for its own markup and store it unescaped, so it goes in parts.
        sheet.write_rich_string(row, column, *text.partition("r"), *cell_format)
    elif text:
        sheet.write_string(row, column, text, *cell_format)


def _make_safe(values: pd.Series) -> pd.Series:
    return values if is_numeric_dtype(values) else _escape_formulas(values)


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
