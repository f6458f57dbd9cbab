"""The tables of an upload, each made of the files or sheets that continue each other."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churnlab.data.files import limits
from churnlab.data.files.cells import DecimalMark, DistinctValues
from churnlab.data.files.dates import holds_dates
from churnlab.data.files.file_table import FileTable, clean_cells
from churnlab.data.files.input_file import errors_prefixed_with
from churnlab.data.inference.outcome_column import suggest_target
from churnlab.data.inference.vocabulary import plain_words
from churnlab.data.related.keys import KeyIndex
from churnlab.data.schema import find_name, name_key
from churnlab.data.sources.logs.sample import MIN_SHARE_READABLE
from churnlab.data.table import Table
from churnlab.text import (
    MONTH_NAME,
    readable_name,
    unique_name,
    upper_first,
    without_date,
    without_file_ending,
)

# Some rows of a table, by column.
Cells = dict[str, pa.Array]

KEY_WORDS = re.compile(r"\b(id|no|nr|num|number|key|code|ref|uuid|guid)\b")
# A column is a table's key if at least this share of its cells are distinct, give or take one. In
# a table without dates, a column that is named after the table needs less.
_MIN_SHARE_DISTINCT = 0.9
_MIN_SHARE_DISTINCT_IF_NAMED = 0.4
# A table with this many columns, all of which another has, may be that one without its outcome.
_MIN_SHARED_COLUMNS = 4
# The words by which the names of a table's parts differ, as in "Logins March 2025 (2)".
_PART_WORDS = re.compile(
    rf"\b(q[1-4]|h[12]|part|old|new|later|earlier|copy|export|{MONTH_NAME})\b|\d+|[()\-.]",
    re.IGNORECASE,
)


class UploadedTable:
    """One table, of which only the first rows have been read so far.

    Attributes
    ----------
    name
        What pages call it.
    parts
        Its files or sheets, in the order of the upload.
    """

    def __init__(self, name: str, parts: Sequence[FileTable]) -> None:
        self.name = name
        self.parts = list(parts)
        self._whole_columns: Cells = {}
        self._indexes: dict[str, KeyIndex] = {}

    @cached_property
    def widest(self) -> FileTable:
        """The part whose names and first rows stand for the table."""
        return max(self.parts, key=lambda part: len(part.column_names))

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns."""
        return tuple(self.widest.column_names)

    @property
    def sample(self) -> dict[str, DistinctValues]:
        """The values of each column in the first rows."""
        return self.widest.sample

    @cached_property
    def sample_table(self) -> Table:
        """The first rows, as a table of text cells."""
        cells = {
            name: values.text.take(values.codes).to_pandas() for name, values in self.sample.items()
        }
        return Table(pd.DataFrame(cells))

    @cached_property
    def max_rows(self) -> int:
        """An upper bound on the number of rows."""
        return sum(part.max_rows() for part in self.parts)

    @property
    def known_rows(self) -> int:
        """The number of rows if a whole column has been read, and otherwise `max_rows`."""
        return next((len(cells) for cells in self._whole_columns.values()), self.max_rows)

    @cached_property
    def date_columns(self) -> tuple[str, ...]:
        """The names of the columns that hold dates."""
        return tuple(
            name
            for name, values in self.sample.items()
            if not values.missing.all() and holds_dates(name, values, MIN_SHARE_READABLE)
        )

    def spelling_of(self, column: str) -> str | None:
        """Return this table's spelling of a column's name, or None if it has no such column."""
        return find_name(self.columns, column)

    def values(self, column: str) -> DistinctValues:
        """Return a column's values in the first rows."""
        return self.sample[str(self.spelling_of(column))]

    def decimal_mark(self, columns: Sequence[str]) -> DecimalMark:
        """Return the decimal mark that some columns of numbers have."""
        return self.widest.decimal_mark({name: self.values(name) for name in columns})

    def batches(self, columns: Sequence[str]) -> Iterator[tuple[int, Cells]]:
        """Yield some columns a batch of rows at a time, each with the position of its part."""
        for position, part in enumerate(self.parts):
            own_names = {column: find_name(part.column_names, column) for column in columns}
            present = list(dict.fromkeys(name for name in own_names.values() if name))
            for arrays in part.batches(present):
                cleaned = dict(zip(present, map(clean_cells, arrays), strict=True))
                empty = pa.repeat(pa.scalar("", pa.large_string()), len(arrays[0]) if arrays else 0)
                cells = {
                    column: cleaned[own] if own else empty for column, own in own_names.items()
                }
                yield position, cells

    def whole(self, columns: Sequence[str]) -> Cells:
        """Return some columns with all their rows, which then stay in memory.

        Raises
        ------
        InputError
            If the table has too many rows for that.
        """
        unread = [name for name in dict.fromkeys(columns) if name not in self._whole_columns]
        if unread:
            with errors_prefixed_with(self.widest.file_info.name):
                limits.check_lookup_rows(self.max_rows)
            batches = [cells for _, cells in self.batches(unread)]
            for name in unread:
                chunks = pa.chunked_array([cells[name] for cells in batches], pa.large_string())
                self._whole_columns[name] = chunks.combine_chunks()
        return {name: self._whole_columns[name] for name in columns}

    def index(self, column: str) -> KeyIndex:
        """Return the keys of a column, each with its first row."""
        if column not in self._indexes:
            self._indexes[column] = KeyIndex(self.whole([column])[column])
        return self._indexes[column]

    def distinct_keys(self, column: str) -> KeyIndex:
        """Return the keys of a column of any length. Their `rows` may not be the table's."""
        if self.max_rows <= limits.MAX_ROWS:
            return self.index(column)
        if column not in self._indexes:
            keys = pa.array([], pa.large_string())
            for _, cells in self.batches([column]):
                keys = pc.unique(pa.concat_arrays([keys, pc.unique(cells[column])]))
            self._indexes[column] = KeyIndex(keys)
        return self._indexes[column]

    def is_key_in_sample(self, column: str) -> bool:
        """Return whether nearly every one of the first rows has a value of its own in a column."""
        values = self.values(column)
        return self._are_enough_keys(column, int((~values.missing).sum()), len(values.codes))

    def is_key(self, column: str) -> bool:
        """Return whether nearly every row has a value of its own in a column."""
        if not self.is_key_in_sample(column) or self.max_rows > limits.MAX_ROWS:
            return False
        index = self.index(column)
        return self._are_enough_keys(column, len(index), len(index) + index.repeated_rows)

    def _are_enough_keys(self, column: str, distinct: int, rows: int) -> bool:
        is_named = not self.date_columns and is_named_after(column, self.name)
        share = _MIN_SHARE_DISTINCT_IF_NAMED if is_named else _MIN_SHARE_DISTINCT
        return distinct >= max(share * rows - 1, 2)


def group_tables(file_tables: Sequence[FileTable], target: str | None) -> list[UploadedTable]:
    """Make one table of the files that have the same columns, or all but the outcome."""
    groups: list[list[FileTable]] = []
    for part in sorted(file_tables, key=lambda part: -len(part.column_names)):
        group = next((group for group in groups if _continues(part, group[0], target)), None)
        if group is None:
            groups.append([part])
        else:
            group.append(part)
    groups = [sorted(group, key=file_tables.index) for group in groups]
    return name_tables(sorted(groups, key=lambda group: file_tables.index(group[0])))


def split_by_name(table: UploadedTable) -> list[list[FileTable]]:
    """Part the files that only share their columns, as logins and visits may, by their names."""
    groups: dict[str, list[FileTable]] = {}
    for part in table.parts:
        groups.setdefault(stem_of(title_of(part)), []).append(part)
    return list(groups.values())


def name_tables(groups: Sequence[Sequence[FileTable]]) -> list[UploadedTable]:
    """Make a table of each group of parts, and name it after them."""
    titles = []
    for first, *others in groups:
        title = title_of(first)
        titles.append((_without_part_words(title) or title) if others else title)
    # A table's name enters those of its features, which must hold for next month's export too.
    undated = [without_date(title) for title in titles]
    titles = [
        new if undated.count(new) == 1 else old for old, new in zip(titles, undated, strict=True)
    ]
    # The files of one export often start alike, as "Shop orders" and "Shop customers" do.
    by_position = zip(*(title.split() for title in titles), strict=False)
    shared_words = takewhile(lambda words: len(set(words)) == 1, by_position)
    shared_start = " ".join(words[0] for words in shared_words)
    has_more = all(re.search(r"[^\W\d]", title.removeprefix(shared_start)) for title in titles)
    tables: list[UploadedTable] = []
    for title, parts in zip(titles, groups, strict=True):
        name = upper_first(title.removeprefix(shared_start).strip()) if has_more else title
        tables.append(UploadedTable(unique_name(name, [table.name for table in tables]), parts))
    return tables


def find_table(tables: Sequence[UploadedTable], name: str) -> UploadedTable | None:
    """Return the table of this name, which may be given with the date that its file's name has."""
    by_name = {table.name: table for table in tables}
    own_name = find_name(by_name, name) or find_name(by_name, without_date(readable_name(name)))
    return by_name[own_name] if own_name else None


def is_named_after(column: str, table_name: str) -> bool:
    """Return whether a column is named after a table, as `product_id` is after "Products"."""
    stem = KEY_WORDS.sub("", plain_words(column)).strip()
    return bool(stem) and bool(re.search(rf"\b{re.escape(stem)}(e?s)?$", plain_words(table_name)))


def title_of(part: FileTable) -> str:
    """Return the words of a file's name or, in a workbook of several sheets, of the sheet's."""
    info = part.file_info
    if info.sheet and len(info.sheets) > 1:
        return readable_name(info.sheet)
    return readable_name(without_file_ending(info.name.rpartition("/")[2]) or "Table")


def stem_of(title: str) -> str:
    """Return what the titles of one table's parts have in common, in a form to compare."""
    return name_key(_without_part_words(title))


def _without_part_words(title: str) -> str:
    return " ".join(_PART_WORDS.sub(" ", title).split())


def _continues(part: FileTable, widest: FileTable, target: str | None) -> bool:
    """Return whether `part` has the columns of `widest`, or all but what may be its outcome."""
    own = set(map(name_key, part.column_names))
    others = set(map(name_key, widest.column_names))
    if own == others:
        return True
    if not own < others or len(others - own) > 1:
        return False
    outcome = target or suggest_target(UploadedTable("", [widest]).sample_table)
    if outcome is None:
        return len(own) >= _MIN_SHARED_COLUMNS
    return others - own == {name_key(outcome)}
