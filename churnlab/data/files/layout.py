"""Where a table starts among a file's first rows, and what its columns are called."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from churnlab.data.files.cells import DistinctValues
from churnlab.data.files.dates import holds_dates
from churnlab.data.files.limits import check_columns
from churnlab.data.inference import tic
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import unique_labels

# Enough to tell names from values, however wide the table.
_JUDGED_COLUMNS = 300


@dataclass(frozen=True)
class TableLayout:
    """Values start at row `start`. `given` has the file's names, and is all "" without any. `skipped` counts rows."""

    start: int
    given: tuple[str, ...]
    skipped: int = 0
    # Cells beyond this many have no place in the row of names.
    named_width: int | None = None

    @property
    def named(self) -> bool:
        return any(self.given)

    @property
    def names(self) -> list[str]:
        numbered = {
            f"Column {position}": " ".join(name.split())
            for position, name in enumerate(self.given, start=1)
        }
        return list(unique_labels({key: name or key for key, name in numbered.items()}).values())


def find_layout(head: list[list[str]]) -> TableLayout:
    rows = {number: row for number, row in enumerate(head) if any(row)}
    if not rows:
        raise InputError("holds separators but no values. Export it again.")
    width = max(Counter(map(len, rows.values())).items(), key=lambda item: (item[1], item[0]))[0]
    check_columns(max(map(len, rows.values())))
    filled = {number: sum(map(bool, row)) for number, row in rows.items()}
    enough = 0.6 * min(width, max(filled.values()))
    numbers = [
        number for number in rows if filled[number] > enough or rows[number] is head[-1]
    ] or list(rows)
    first = numbers[0]
    # In a narrow table, a title such as "Exported on, 1 May" fills most of a row.
    for number in numbers[1:3]:
        # In a list of IDs, 7590-VHVEG is no date.
        stamp = filled[first] <= 2 and any(
            re.search(r":$|^\d+\W" if width > 1 else ":$", c) for c in rows[first]
        )
        # A row of group names repeats some, and a report's heading has a date.
        heading = (
            filled[number] >= filled[first]
            and _is_heading(rows[first])
            and not _is_heading(rows[number])
        )
        if (filled[number] > filled[first] or stamp or heading) and _only_names(
            [rows[n] for n in rows if n >= number], width
        ):
            first = number
    table = [row for number, row in rows.items() if number >= first]
    titles = len(rows) - len(table)
    if names := tic.names_for(table):
        return TableLayout(first, tuple(names), titles)
    if _starts_with_values(table, width):
        return TableLayout(first, ("",) * width, titles)
    width = max(width, max(position for position, name in enumerate(table[0], start=1) if name))
    units = width > 1 and _starts_with_units(table[1:], width)
    start = list(rows)[titles + units] + 1
    return TableLayout(start, tuple(_fitted(table[0], width)), titles + units, len(table[0]))


def _is_heading(row: list[str]) -> bool:
    cells = list(filter(None, row))
    return len(set(cells)) < len(cells) or any(
        re.fullmatch(r"\d+[-/.]\d+[-/.]\d+.*", cell) for cell in cells
    )


def _fitted(row: list[str], width: int) -> list[str]:
    return (row + [""] * (width - len(row)))[:width]


def _parsed(rows: list[list[str]], width: int) -> tuple[Array, Array, Array]:
    """The cells, their numbers and where they are missing, as matrices."""
    cells = [_fitted(row, min(width, _JUDGED_COLUMNS)) for row in rows]
    values = DistinctValues([cell for row in cells for cell in row])
    codes = values.codes.reshape(len(rows), -1)
    return np.array(cells, dtype=object), values.numbers(".")[codes], values.missing[codes]


def _only_names(rows: list[list[str]], width: int) -> bool:
    """Whether the first row has no number, and no value that comes back below it."""
    cells, numbers, _ = _parsed(rows, width)
    return (
        len(rows) > 2
        and bool(np.isnan(numbers[0]).all())
        and not ((cells[1:] == cells[0]) & (cells[0] != "")).any()
    )


def _starts_with_values(rows: list[list[str]], width: int) -> bool:
    cells, numbers, _ = _parsed(rows, width)
    repeated = int((((cells[1:] == cells[0]) & (cells[0] != "")).sum(axis=0) > 1).sum())
    first = numbers[0][~np.isnan(numbers[0])]
    if width == 1:
        return bool(repeated or len(first))
    dated = (
        holds_dates("", DistinctValues(cells[:3, position].tolist()))
        for position in range(min(width, 12))
    )
    # Columns may be named by years or numbered, but their names do not come back as their values.
    numbered = len(set(first)) == len(first) and bool((first % 1 == 0).all())
    return any(dated) or (len(first) > 0 and (not numbered or repeated > 1))


def _starts_with_units(body: list[list[str]], width: int) -> bool:
    """Whether the first row has words, and no number, above the columns of numbers."""
    if len(body) < 2:
        return False
    cells, numbers, missing = _parsed(body, width)
    numeric = (~np.isnan(numbers[1:])).mean(axis=0) > 0.9
    if not numeric.any() or not np.isnan(numbers[0][numeric]).all():
        return False
    # A customer can have every number missing, but then has something in common with the others.
    familiar = ((cells[1:] == cells[0]).any(axis=0) & ~missing[0]).any()
    return not familiar and (not missing[0][numeric].all() or bool(missing[0].all()))
