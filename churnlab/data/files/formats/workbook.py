"""The sheets of Excel and OpenDocument workbooks, read by calamine."""

from collections.abc import Iterator, Sequence
from itertools import islice

import pandas as pd
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from churnlab.data.files.formats.base import HEAD_ROWS, Grid, InputFile, NotATableError, OnOddRow
from churnlab.data.files.layout import find_layout
from churnlab.data.inference.outcome_column import suggest_target
from churnlab.data.inference.outcome_values import MIN_LABELLED_ROWS
from churnlab.data.origin import ALL_SHEETS, FileInfo, ReadOptions
from churnlab.data.schema import name_key
from churnlab.data.table import Table
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.text import quote_names

_BATCH_CELLS = 500_000


class SheetGrid(Grid):
    def __init__(self, file_name: str, sheet: CalamineSheet, choices: Sequence[str]) -> None:
        self._sheet = sheet
        self.head = [
            [_text(cell).strip() for cell in row] for row in sheet.to_python(nrows=HEAD_ROWS)
        ]
        self.about = FileInfo(
            name=file_name, format="workbook", sheet=sheet.name, sheets=tuple(choices)
        )

    def most_rows(self) -> int:
        return self._sheet.height

    def batches(
        self, start: int, width: int, columns: Sequence[int], on_odd: OnOddRow
    ) -> Iterator[list[pa.Array]]:
        # Unlike `head`, these rows start at the top of the sheet.
        rows = islice(self._sheet.iter_rows(), start + (self._sheet.start or (0, 0))[0], None)
        while batch := list(islice(rows, 1 + _BATCH_CELLS // width)):
            yield [
                pa.array([_text(row[position]) for row in batch], pa.string())
                for position in columns
            ]


def open_sheets(file: InputFile, reading: ReadOptions, alone: bool) -> list[SheetGrid]:
    """The chosen sheet, else the largest visible table, if possible with an outcome. Sheets alike raise a question."""
    sheets, hidden = _load(file)
    grids = {
        sheet.name: SheetGrid(file.name, sheet, [other.name for other in sheets])
        for sheet in sheets
    }
    if reading.sheet in grids:
        return [grids[reading.sheet]]
    # Among several files, the chosen sheet may be another workbook's.
    if alone and reading.sheet not in (None, ALL_SHEETS):
        raise AmbiguousInputError(
            f"has no sheet {quote_names([str(reading.sheet)])}.",
            "sheet",
            {name: name for name in grids},
        )
    # A sheet may span cells that hold only spaces or empty formulas.
    sheets = [sheet for sheet in sheets if any(map(any, grids[sheet.name].head))] or sheets[:1]
    visible = [sheet for sheet in sheets if sheet.name not in hidden] or sheets
    with_outcome = [
        sheet
        for sheet in visible
        if sheet.height > MIN_LABELLED_ROWS and _outcome(grids[sheet.name])
    ]
    largest = grids[
        max(with_outcome or visible, key=lambda sheet: _filled_cells(grids[sheet.name])).name
    ]
    alike = [sheet.name for sheet in visible if _continues(grids[sheet.name], largest)]
    if len(alike) > 1 and reading.sheet != ALL_SHEETS:
        choices = {name: name for name in alike} | {ALL_SHEETS: "All of them, one below the other"}
        raise AmbiguousInputError(
            f"has the same columns on the sheets {quote_names(alike)}. Which is to be read?",
            "sheet",
            choices,
        )
    if others := [name for name in grids if name not in alike]:
        largest.notes = (
            f"The customers seem to be on the sheet {quote_names(alike)}, so {quote_names(others)} went unread.",
        )
    return [grids[name] for name in alike]


def _load(file: InputFile) -> tuple[list[CalamineSheet], set[str]]:
    try:
        with file.path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            listing = [
                sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet
            ]
            sheets = [
                book.get_sheet_by_name(sheet.name, load_merged_cells=False) for sheet in listing
            ]
    except PasswordError:
        raise InputError("is protected by a password. Save a copy without one.") from None
    except CalamineError as error:
        if "limit" in str(error):
            raise InputError(
                "has a sheet that spans more than 100 million cells, which is the most that is read. "
                "Delete stray cells far from the table, or save it as CSV."
            ) from None
        raise NotATableError(
            "is not a workbook that opens: it may be damaged, locked or another kind of document."
        ) from None
    if not (filled := [sheet for sheet in sheets if sheet.height]):
        raise InputError("is empty: none of its sheets holds a value.")
    return filled, {sheet.name for sheet in listing if sheet.visible != SheetVisibleEnum.Visible}


def _outcome(grid: SheetGrid) -> str | None:
    layout = find_layout(grid.head)
    return suggest_target(
        Table(pd.DataFrame(grid.head[layout.start :], columns=layout.names, dtype="str"))
    )


def _filled_cells(grid: SheetGrid) -> float:
    return sum(bool(cell) for row in grid.head for cell in row) / len(grid.head) * grid.most_rows()


def _continues(grid: SheetGrid, main: SheetGrid) -> bool:
    """Whether it has the same columns, or all but the outcome."""
    own, wanted = (
        {name_key(name) for name in find_layout(sheet.head).given if name} for sheet in (grid, main)
    )
    return own == wanted or (own < wanted and wanted - own == {name_key(_outcome(main) or "")})


def _text(cell: object) -> str:
    if isinstance(cell, float):
        # Spreadsheets show 15 digits, so that 0.1 + 0.2 is 0.3.
        text = str(int(cell)) if cell.is_integer() and abs(cell) < 1e18 else f"{cell:.15g}"
        # A fourth decimal keeps a true 1.234 apart from text in which that means a thousand and more.
        return f"{text}0" if text[-4:-3] == "." and 1 <= abs(cell) < 1000 else text
    return str(cell)
