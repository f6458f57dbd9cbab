"""The files that make up one log: parts that continue each other, or orders and who placed them."""

from collections.abc import Sequence
from pathlib import Path

from churnlab.data.files.file_table import FileTable, open_file_tables
from churnlab.data.files.formats.dataframe import write_dataframe
from churnlab.data.origin import ReadOptions
from churnlab.data.schema import name_key
from churnlab.data.table import Table


def have_same_columns(file_tables: Sequence[FileTable]) -> bool:
    """Return whether files have the same columns, and so can continue each other."""
    column_sets = {frozenset(map(name_key, table.column_names)) for table in file_tables}
    return len(column_sets) == 1


def as_log(joined: Table, name: str, scratch: Path) -> FileTable:
    """Return files that were joined in memory as one file, which can be read like any log."""
    file = write_dataframe(joined.cells.astype("str"), scratch)
    (log,) = open_file_tables(file, ReadOptions(), scratch, is_only_file=True)
    log.file_info = log.file_info.replace(name=name)
    return log
