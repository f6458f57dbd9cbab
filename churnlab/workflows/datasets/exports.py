"""A project's newest stored export, and whether some files hold the same data as it."""

import filecmp
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import duckdb

from churnlab.data.files.archives import read_signature
from churnlab.data.files.formats.parquet import PARQUET_SIGNATURE
from churnlab.data.files.input_file import InputFile
from churnlab.data.origin import ReadOptions
from churnlab.workspace.records.datasets import LaterFile, StoredDataset
from churnlab.workspace.store import Workspace

# A sum does not depend on the order of the rows, which a database may change at any time.
_ROW_HASHES_QUERY = "SELECT count(*), sum(hash(rows)) FROM read_parquet(?) AS rows"


class StoredExport(NamedTuple):
    """An export as the workspace has it.

    Attributes
    ----------
    later_file
        The later file, or None if the export is the dataset's first file.
    day
        Its as-of day or, if it has none, the day on which it was stored.
    has_known_day
        Whether that is its as-of day.
    files
        Its files as they came. There are none if they were not kept.
    options
        What the analyst said about how to read a later file.
    """

    later_file: LaterFile | None
    day: date
    has_known_day: bool
    files: list[InputFile]
    options: ReadOptions


def newest_export(workspace: Workspace, stored: StoredDataset) -> StoredExport:
    """Return a dataset's newest later file or, if none is newer than it, its first file."""
    later_files = workspace.later_files.in_order(stored.id)
    newest = later_files[-1] if later_files else None
    if newest is None or (newest.as_of and stored.roles.as_of and newest.day < stored.day):
        has_day = stored.as_of is not None
        return StoredExport(None, stored.day, has_day, workspace.uploads(stored.id), ReadOptions())
    files = workspace.later_files.uploads(newest)
    return StoredExport(newest, newest.day, newest.as_of is not None, files, newest.reading)


def have_same_data(files: Sequence[InputFile], others: Sequence[InputFile]) -> bool:
    """Return whether each of some files holds the same as one of the others."""
    return all(any(_are_alike(file, other) for other in others) for file in files)


def _are_alike(file: InputFile, other: InputFile) -> bool:
    """Return whether two files have the same bytes, or are one table in two orders."""
    if filecmp.cmp(file.path, other.path, shallow=False):
        return True
    are_parquet = all(read_signature(each.path)[:4] == PARQUET_SIGNATURE for each in (file, other))
    if file.name != other.name or not are_parquet:
        return False
    try:
        return _summary(file) == _summary(other)
    except duckdb.Error:
        # Reading the file will say what is wrong with it.
        return False


def _summary(file: InputFile) -> object:
    with duckdb.connect() as db:
        columns = db.read_parquet(str(file.path)).columns
        return columns, db.execute(_ROW_HASHES_QUERY, [str(file.path)]).fetchone()
