"""Find where a table starts among a file's first rows, and what its columns are called.

Exports often have titles above the row of names, which is called the header here, and a row of
units below it. Some have no header at all.
"""

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from churnlab.data.files.cells import DistinctValues
from churnlab.data.files.dates import holds_dates
from churnlab.data.files.limits import check_columns
from churnlab.data.known import tic
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import unique_labels

Row = list[str]

# This many columns are enough to tell names from values, however wide the table is.
_MAX_PARSED_COLUMNS = 300
_MAX_COLUMNS_TRIED_AS_DATES = 12
# A row at the top that fills at most this share of the table's width is a title.
_MAX_TITLE_FILL = 0.6
_NUMERIC_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+.*")


@dataclass(frozen=True)
class TableLayout:
    """Where a table lies in a file.

    Attributes
    ----------
    start
        The position of the first row of values.
    header
        The file's own name for each column, with "" where it has none.
    skipped_rows
        How many rows of titles or units are not part of the table.
    header_width
        How many cells the header row has, if there is one. A value further right has no name.
    """

    start: int
    header: tuple[str, ...]
    skipped_rows: int = 0
    header_width: int | None = None

    @property
    def has_header(self) -> bool:
        """Whether any column has a name of its own."""
        return any(self.header)

    @property
    def column_names(self) -> list[str]:
        """A distinct name for each column: "Column 3" for a blank one, "Plan 2" for a repeat."""
        names = {}
        for position, name in enumerate(self.header, start=1):
            numbered = f"Column {position}"
            names[numbered] = " ".join(name.split()) or numbered
        return list(unique_labels(names).values())


def find_layout(head: list[Row]) -> TableLayout:
    """Find the table among the first rows of a file."""
    positions = [position for position, row in enumerate(head) if any(row)]
    if not positions:
        raise InputError("holds separators but no values. Export it again.")
    rows = [head[position] for position in positions]
    row_widths = Counter(map(len, rows))
    check_columns(max(row_widths))
    # The table's width is the commonest one. In a tie, it is the larger.
    width = max(row_widths, key=lambda width: (row_widths[width], width))

    title_rows = _count_title_rows(rows, width)
    table = rows[title_rows:]
    if names := tic.header_for(table):
        return TableLayout(positions[title_rows], tuple(names), title_rows)
    if _starts_with_values(table, width):
        return TableLayout(positions[title_rows], ("",) * width, title_rows)

    header = table[0]
    last_named = max(position for position, name in enumerate(header, start=1) if name)
    width = max(width, last_named)
    skipped_rows = title_rows
    if width > 1 and starts_with_units(table[1:], width):
        skipped_rows += 1
    # The values come after the skipped rows and the header.
    start = positions[skipped_rows] + 1
    return TableLayout(start, tuple(_fit_to_width(header, width)), skipped_rows, len(header))


def starts_with_units(body: list[Row], width: int) -> bool:
    """Return whether the first row below the header holds units, such as "EUR" and "count".

    Such a row has words, and no number, above the columns of numbers.
    """
    if len(body) < 2:
        return False
    cells = _parse_cells(body, width)
    is_number = ~np.isnan(cells.numbers)
    is_numeric_column = is_number[1:].mean(axis=0) > 0.9
    if not is_numeric_column.any() or is_number[0][is_numeric_column].any():
        return False

    # A customer's row can lack every number too, but then some other cell of it recurs below.
    is_missing = cells.is_missing[0]
    comes_back = (cells.text[1:] == cells.text[0]).any(axis=0)
    if (comes_back & ~is_missing).any():
        return False
    has_words_above_numbers = not is_missing[is_numeric_column].all()
    has_only_dashes = bool(is_missing.all())
    return has_words_above_numbers or has_only_dashes


def _count_title_rows(rows: list[Row], width: int) -> int:
    """Count the rows above the table. `rows` holds no empty row."""
    filled = [sum(map(bool, row)) for row in rows]
    max_title_cells = _MAX_TITLE_FILL * min(width, max(filled))
    candidates = [position for position, cells in enumerate(filled) if cells > max_title_cells]

    # A title can fill most of a row too, so the next two rows get a chance to be the header.
    first = candidates[0]
    for position in candidates[1:3]:
        is_fuller = filled[position] > filled[first]
        follows_heading = (
            filled[position] == filled[first]
            and _is_heading(rows[first])
            and not _is_heading(rows[position])
        )
        follows_title = is_fuller or follows_heading or _is_stamp(rows[first], width)
        if follows_title and _starts_with_names(rows[position:], width):
            first = position
    return first


def _is_stamp(row: Row, width: int) -> bool:
    """Return whether a row is a stamp of one or two cells, such as "Exported on:" and "1 May"."""
    # In a list of IDs, which has one column, 7590-VHVEG is no date.
    pattern = r":$|^\d+\W" if width > 1 else r":$"
    return sum(map(bool, row)) <= 2 and any(re.search(pattern, cell) for cell in row)


def _is_heading(row: Row) -> bool:
    """Return whether a row looks like a heading above the header.

    Such a row repeats a name, as one that groups columns does, or has a date, as a title may.
    """
    cells = [cell for cell in row if cell]
    return len(set(cells)) < len(cells) or any(_NUMERIC_DATE.fullmatch(cell) for cell in cells)


def _starts_with_names(rows: list[Row], width: int) -> bool:
    """Return whether the first row has no number, and no value that comes back below it."""
    if len(rows) <= 2:
        return False
    cells = _parse_cells(rows, width)
    return bool(np.isnan(cells.numbers[0]).all()) and not _count_repeats_of_first_row(cells).any()


def _starts_with_values(rows: list[Row], width: int) -> bool:
    """Return whether the first row is a customer's, so that the table has no header."""
    cells = _parse_cells(rows, width)
    repeating_columns = int((_count_repeats_of_first_row(cells) > 1).sum())
    first_numbers = cells.numbers[0][~np.isnan(cells.numbers[0])]
    if width == 1:
        return bool(repeating_columns or len(first_numbers))

    for position in range(min(width, _MAX_COLUMNS_TRIED_AS_DATES)):
        if holds_dates("", DistinctValues(cells.text[:3, position].tolist())):
            return True
    if not len(first_numbers):
        return False
    # Columns may be named by years or numbered, but such names do not come back as values.
    are_distinct = len(set(first_numbers)) == len(first_numbers)
    could_be_names = are_distinct and bool((first_numbers % 1 == 0).all())
    return not could_be_names or repeating_columns > 1


class _ParsedCells(NamedTuple):
    """Some rows as matrices: their text, their numbers or NaN, and where they are missing."""

    text: Array
    numbers: Array
    is_missing: Array


def _parse_cells(rows: list[Row], width: int) -> _ParsedCells:
    fitted = [_fit_to_width(row, min(width, _MAX_PARSED_COLUMNS)) for row in rows]
    values = DistinctValues([cell for row in fitted for cell in row])
    codes = values.codes.reshape(len(rows), -1)
    return _ParsedCells(
        text=np.array(fitted, dtype=object),
        numbers=values.numbers(".")[codes],
        is_missing=values.missing[codes],
    )


def _count_repeats_of_first_row(cells: _ParsedCells) -> Array:
    """Count, for each column, how often its first cell comes back below. A blank never does."""
    first_row = cells.text[0]
    return np.asarray(((cells.text[1:] == first_row) & (first_row != "")).sum(axis=0))


def _fit_to_width(row: Row, width: int) -> Row:
    """Pad a row with empty cells, or cut it short."""
    return (row + [""] * (width - len(row)))[:width]
