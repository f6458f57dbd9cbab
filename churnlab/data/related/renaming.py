"""Columns that a later export calls by other names: find them, and read them under their old ones.

A renaming is written "new=old". Among several tables it is "table.new=old", where the table is its
file's name without any date.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from churnlab.data.files.file_table import FileTable
from churnlab.data.related.tables import stem_of, title_of
from churnlab.data.schema import find_name


class LostColumn(NamedTuple):
    """A column that an earlier export had, and a later one lacks.

    Attributes
    ----------
    file_name, name
        The later file, and the column's name in the earlier one.
    renamings
        For each column that is new in that file, the renaming which says that it is this one.
    """

    file_name: str
    name: str
    renamings: dict[str, str]


def rename_columns(tables: Sequence[FileTable], renamings: Sequence[str]) -> None:
    """Give columns their old names, unless their table still has a column of that name."""
    for table in tables:
        names = list(table.column_names)
        for renaming in renamings:
            for position, name in enumerate(names):
                starts = (f"{name}=", f"{_stem(table)}.{name}=")
                start = next(filter(renaming.startswith, starts), None)
                old_name = renaming.removeprefix(start) if start else None
                if old_name and find_name(names, old_name) is None:
                    names[position] = old_name
        table.column_names = names


def lost_columns(earlier: Sequence[FileTable], later: Sequence[FileTable]) -> Iterator[LostColumn]:
    """Yield the columns of the `earlier` tables that the `later` table of the same name lacks."""
    for table in later:
        is_only_table = len(earlier) == len(later) == 1
        same = [each for each in earlier if is_only_table or _stem(each) == _stem(table)]
        if not same:
            continue
        # Of a table's several parts, the likest counts.
        before = min(same, key=lambda each: len(_missing(each, table)))
        prefix = "" if is_only_table else f"{_stem(table)}."
        new_names = _missing(table, before)
        for name in _missing(before, table):
            renamings = {new: f"{prefix}{new}={name}" for new in new_names}
            yield LostColumn(table.file_info.name, name, renamings)


def _missing(table: FileTable, other: FileTable) -> list[str]:
    """Return the columns of `table` that `other` lacks."""
    return [name for name in table.column_names if find_name(other.column_names, name) is None]


def _stem(table: FileTable) -> str:
    return stem_of(title_of(table))
