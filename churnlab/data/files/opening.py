"""Open the tables in an upload, and read them as one table of text cells."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from churnlab.data.databases.export import with_databases_exported
from churnlab.data.files import limits
from churnlab.data.files.archives import Unpacker
from churnlab.data.files.combine import TablePart, combine_tables
from churnlab.data.files.file_table import FileTable, open_file_tables
from churnlab.data.files.input_file import InputFile, NotATableError, errors_prefixed_with
from churnlab.data.inference.outcome_values import MAX_OUTCOME_VALUES
from churnlab.data.origin import ReadOptions
from churnlab.data.table import Table, compact_column, is_short_and_wide, map_columns
from churnlab.errors import InputError
from churnlab.text import quote_names

EMPTY_ARCHIVE = "The archive is empty."

# Such files come with a dataset and can look like tables. A contest's example of an entry even
# holds made-up outcomes.
_COMPANION_FILE_NAME = re.compile(
    r"submission|read.?me|licen[cs]e\b|dictionary|code.?book|\.md$", re.IGNORECASE
)


class OpenedFiles(NamedTuple):
    """The `tables` in an upload, and `notes` for the analyst about the files that hold none."""

    tables: list[FileTable]
    notes: list[str]


def open_tables(files: Sequence[InputFile], options: ReadOptions, scratch: Path) -> OpenedFiles:
    """Unpack an upload and open its tables, passing over any file that is not one.

    Parameters
    ----------
    files
        The uploaded files, which may be archives or databases.
    options
        The analyst's settings. What they leave open is detected.
    scratch
        A folder for what is unpacked, which must exist for as long as the tables are read.

    Raises
    ------
    InputError
        If a file is damaged, or none holds a table of several columns.
    """
    unpacked = with_databases_exported(Unpacker(scratch).unpack(files), options, scratch)
    tables: list[FileTable] = []
    passed_over: dict[str, NotATableError] = {}
    for file in unpacked:
        try:
            tables += _open_file(file, options, scratch, is_only_file=len(unpacked) == 1)
        except NotATableError as error:
            passed_over[file.name] = error

    if not any(len(table.column_names) > 1 for table in tables):
        if passed_over:
            raise next(iter(passed_over.values()))
        raise _one_column_error(tables[0]) if tables else InputError(EMPTY_ARCHIVE)

    notes = []
    if passed_over:
        notes.append(f"Not a table of customers, and not used: {quote_names(passed_over)}.")
    return OpenedFiles(tables, notes)


def read_as_one_table(tables: Sequence[FileTable], target: str | None) -> Table:
    """Read tables whole, and stack or join them into one that takes little memory.

    `target` is the name of the outcome column, if the analyst has given it.
    """
    table = compact_table(combine_tables(read_parts(tables), target))
    pa.default_memory_pool().release_unused()
    return table


def read_parts(tables: Sequence[FileTable]) -> list[TablePart]:
    """Read tables whole, once it is clear that they have names and will fit in memory together."""
    # Files of one width are stacked, so their rows add up.
    rows_by_width: Counter[int] = Counter()
    for table in tables:
        width = len(table.column_names)
        with errors_prefixed_with(table.file_info.name):
            if not table.has_header and width > 1:
                raise InputError(
                    "has no column names: its first row holds values such as "
                    f"{quote_names(table.head[0][:3])}. Add a first row that names each column."
                )
            rows_by_width[width] += table.max_rows()
            limits.check_table(rows_by_width[width], width)
    return [
        TablePart(table.file_info.name, table.read_table(), table.has_header) for table in tables
    ]


def _open_file(
    file: InputFile, options: ReadOptions, scratch: Path, is_only_file: bool
) -> list[FileTable]:
    """Open a file's tables, or raise NotATableError if it has nothing to say about customers."""
    if not is_only_file:
        is_empty = file.path.stat().st_size == 0
        if is_empty or _COMPANION_FILE_NAME.search(file.name):
            raise NotATableError(f"{quote_names([file.name])} is not a table of customers.")
    tables = open_file_tables(file, options, scratch, is_only_file)
    for table in tables:
        # Beside a table, a single column may hold its outcomes. Otherwise it is prose.
        if len(table.column_names) == 1 and (is_only_file or not _could_be_outcomes(table)):
            raise _one_column_error(table)
    return tables


def _could_be_outcomes(table: FileTable) -> bool:
    """Return whether the first rows of a single column repeat a few values."""
    distinct_values = {row[0] for row in table.head if row}
    return len(distinct_values) <= min(MAX_OUTCOME_VALUES, len(table.head) / 2)


def _one_column_error(table: FileTable) -> NotATableError:
    return NotATableError(
        f"{quote_names([table.file_info.name])} has only one column. If it holds outcomes, upload "
        "it together with its customers. If it is a table, save it with commas, semicolons or tabs "
        "between the columns."
    )


def compact_table(table: Table) -> Table:
    """Make the columns whose values repeat categorical."""
    cells = table.cells
    if is_short_and_wide(*cells.shape):
        return table
    columns = map_columns(lambda name: compact_column(pa.array(cells[name])), cells, len(cells))
    return replace(table, cells=pd.DataFrame(dict(zip(cells, columns, strict=True)), copy=False))
