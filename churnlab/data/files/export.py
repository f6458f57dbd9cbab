"""Tables as CSV and Excel files that are safe to open in a spreadsheet."""

import codecs
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter

from churnlab.errors import InputError

_FORMULA = r"[=+\-@\t\r]"
_PLAIN_NUMBER = r"[+-]?[0-9]+([.,][0-9]+)*%?"
MAX_EXCEL_ROWS = 2**20 - 1
_ROWS_AT_ONCE = 200_000


def to_csv(table: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers stay numbers."""
    content, header = BytesIO(), _as_text(table.columns.to_series()).tolist()
    for first in range(0, max(len(table), 1), _ROWS_AT_ONCE):
        part = table.iloc[first : first + _ROWS_AT_ONCE]
        safe = part.apply(
            lambda values: values if pd.api.types.is_numeric_dtype(values) else _as_text(values)
        )
        safe.to_csv(content, index=False, header=first == 0 and header, lineterminator="\n")
    # Excel needs the byte-order mark to read accents, and scripts trip over it, so plain ASCII goes without.
    text = content.getvalue()
    return text if text.isascii() else codecs.BOM_UTF8 + text


def to_excel(table: pd.DataFrame) -> bytes:
    """Each cell is written as a number or as text, and never as a formula or a link."""
    if len(table) > MAX_EXCEL_ROWS:
        raise InputError(
            f"Excel holds {MAX_EXCEL_ROWS:,} rows, and this table has {len(table):,}. Choose CSV."
        )
    with xlsxwriter.Workbook(content := BytesIO(), {"in_memory": True}) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        for column, (name, values) in enumerate(table.items()):
            _write(sheet, 0, column, str(name), bold)
            for row, value in values.reset_index(drop=True).dropna().items():
                _write(sheet, row + 1, column, value)
        sheet.freeze_panes(1, 0)
        sheet.autofit(400)
    return content.getvalue()


def _write(sheet: Any, row: int, column: int, value: Any, *look: Any) -> None:
    if not isinstance(value, str):
        sheet.write_number(row, column, value)
    elif value.startswith("<r>"):
        # XlsxWriter would take this for its own markup, and store it unescaped.
        sheet.write_rich_string(row, column, *value.partition("r"), *look)
    elif value:
        sheet.write_string(row, column, value, *look)


def _as_text(values: pd.Series) -> pd.Series:
    if isinstance(values.dtype, pd.CategoricalDtype) and len(values.cat.categories) < len(values):
        spellings = np.append(_as_text(values.cat.categories.to_series()).to_numpy(object), "")
        return pd.Series(spellings[values.cat.codes], values.index, object)
    text = values.astype("str").fillna("")
    if not (risky := text.str.match(_FORMULA)).any():
        return text
    return text.mask(risky & ~text.str.fullmatch(_PLAIN_NUMBER), "'" + text)
