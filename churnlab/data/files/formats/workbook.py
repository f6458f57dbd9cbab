"""Excel and OpenDocument workbooks, read by calamine, and the choice of the sheet to read."""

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

from churnlab.data.files.formats.grid import HEAD_ROWS, Grid, RaggedRowHandler
from churnlab.data.files.input_file import InputFile, NotATableError
from churnlab.data.files.layout import find_layout
from churnlab.data.inference.outcome_column import suggest_target
from churnlab.data.inference.outcome_values import MIN_LABELLED_ROWS
from churnlab.data.origin import ALL_SHEETS, FileInfo, ReadOptions
from churnlab.data.schema import name_key
from churnlab.data.table import Table
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.text import quote_names

# How an .xls file starts. The newer formats are zip archives.
OLD_EXCEL_SIGNATURE = b"\xd0\xcf\x11\xe0"

_BATCH_CELLS = 500_000
_MAX_WHOLE_NUMBER = 1e18


class SheetGrid(Grid):
    """One sheet of a workbook. `sheet_names` are all the sheets that could be chosen instead."""

    def __init__(self, file_name: str, sheet: CalamineSheet, sheet_names: Sequence[str]) -> None:
        self._sheet = sheet
        self.head = [
            [_as_text(cell).strip() for cell in row] for row in sheet.to_python(nrows=HEAD_ROWS)
        ]
        self.file_info = FileInfo(
            name=file_name, format="workbook", sheet=sheet.name, sheets=tuple(sheet_names)
        )

    def max_rows(self) -> int:
        """Return the height of the part of the sheet that is in use."""
        return self._sheet.height

    def batches(
        self, start: int, width: int, columns: Sequence[int], on_ragged_row: RaggedRowHandler
    ) -> Iterator[list[pa.Array]]:
        """Read some columns as text. The rows of a sheet cannot be ragged."""
        # `head` starts at the first row in use, but these rows start at the top of the sheet.
        first_row_in_use, _ = self._sheet.start or (0, 0)
        rows = islice(self._sheet.iter_rows(), first_row_in_use + start, None)
        while batch := list(islice(rows, 1 + _BATCH_CELLS // width)):
            yield [
                pa.array([_as_text(row[position]) for row in batch], pa.string())
                for position in columns
            ]


def open_sheets(file: InputFile, options: ReadOptions, is_only_file: bool) -> list[SheetGrid]:
    """Open the sheet that `options` names, or else the one that seems to hold the customers.

    If other sheets have the same columns, the analyst is asked whether to read one or all.
    """
    sheets, hidden_names = _load_sheets(file)
    names = [sheet.name for sheet in sheets]
    grids = {sheet.name: SheetGrid(file.name, sheet, names) for sheet in sheets}
    if options.sheet in grids:
        return [grids[options.sheet]]
    # Among several files, the chosen sheet may be another workbook's.
    if is_only_file and options.sheet not in (None, ALL_SHEETS):
        question = f"has no sheet {quote_names([str(options.sheet)])}."
        raise AmbiguousInputError(question, "sheet", {name: name for name in names})

    # A sheet may span cells that hold only spaces or empty formulas.
    filled = [name for name in names if any(map(any, grids[name].head))] or names[:1]
    visible = [name for name in filled if name not in hidden_names] or filled
    main = _likeliest_sheet([grids[name] for name in visible])
    alike = [name for name in visible if _has_same_columns(grids[name], main)]
    if len(alike) > 1 and options.sheet != ALL_SHEETS:
        question = f"has the same columns on the sheets {quote_names(alike)}. Which is to be read?"
        choices = {name: name for name in alike} | {ALL_SHEETS: "All of them, one below the other"}
        raise AmbiguousInputError(question, "sheet", choices)
    if unread := [name for name in names if name not in alike]:
        main.notes = (
            f"The customers seem to be on the sheet {quote_names(alike)}, "
            f"so {quote_names(unread)} went unread.",
        )
    main.other_sheets = [grids[name] for name in visible if name not in alike]
    return [grids[name] for name in alike]


def _load_sheets(file: InputFile) -> tuple[list[CalamineSheet], set[str]]:
    """Return the worksheets that hold any cell, and the names of the hidden ones."""
    try:
        with file.path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            listed = [
                entry for entry in book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet
            ]
            sheets = [
                book.get_sheet_by_name(entry.name, load_merged_cells=False) for entry in listed
            ]
    except PasswordError:
        raise InputError("is protected by a password. Save a copy without one.") from None
    except CalamineError as error:
        # calamine has no class for this error, so only its message tells it from damage.
        if "limit" in str(error):
            raise InputError(
                "has a sheet that spans more than 100 million cells, which is the most that is "
                "read. Delete stray cells far from the table, or save it as CSV."
            ) from None
        raise NotATableError(
            "is not a workbook that opens: it may be damaged, locked or another kind of document."
        ) from None

    sheets = [sheet for sheet in sheets if sheet.height]
    if not sheets:
        raise InputError("is empty: none of its sheets holds a value.")
    hidden_names = {entry.name for entry in listed if entry.visible != SheetVisibleEnum.Visible}
    return sheets, hidden_names


def _likeliest_sheet(grids: list[SheetGrid]) -> SheetGrid:
    """Return the largest sheet that has an outcome to learn from, or else the largest of all."""
    with_outcome = [
        grid for grid in grids if grid.max_rows() > MIN_LABELLED_ROWS and _outcome_column(grid)
    ]
    return max(with_outcome or grids, key=_estimate_filled_cells)


def _outcome_column(grid: SheetGrid) -> str | None:
    """Return the name of the column that looks like the outcome in the sheet's first rows."""
    layout = find_layout(grid.head)
    cells = pd.DataFrame(grid.head[layout.start :], columns=layout.column_names, dtype="str")
    return suggest_target(Table(cells))


def _estimate_filled_cells(grid: SheetGrid) -> float:
    filled_in_head = sum(bool(cell) for row in grid.head for cell in row)
    return filled_in_head / len(grid.head) * grid.max_rows()


def _has_same_columns(grid: SheetGrid, main: SheetGrid) -> bool:
    """Return whether a sheet has the columns of the main one, or all but its outcome."""
    columns = _name_keys(grid)
    main_columns = _name_keys(main)
    if columns < main_columns:
        return main_columns - columns == {name_key(_outcome_column(main) or "")}
    return columns == main_columns


def _name_keys(grid: SheetGrid) -> set[str]:
    return {name_key(name) for name in find_layout(grid.head).header if name}


def _as_text(cell: object) -> str:
    """Spell a typed cell as a spreadsheet would show it."""
    if not isinstance(cell, float):
        return str(cell)
    if cell.is_integer() and abs(cell) < _MAX_WHOLE_NUMBER:
        return str(int(cell))
    # Spreadsheets show 15 digits, so that 0.1 + 0.2 is 0.3.
    text = f"{cell:.15g}"
    # 1.234 is written as 1.2340, so that its point cannot be taken for a thousands separator.
    has_three_decimals = text[-4:-3] == "."
    if has_three_decimals and 1 <= abs(cell) < 1000:
        return f"{text}0"
    return text
