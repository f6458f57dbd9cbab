"""From whatever was uploaded to one table of customers, or to one question."""

import re
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import pandas as pd
import pyarrow as pa

from churnlab.data.dataset import Dataset
from churnlab.data.files import limits
from churnlab.data.files.archives import Unpacker
from churnlab.data.files.combine import TablePart, combine_tables
from churnlab.data.files.file_table import FileTable, clean_cells, open_file_tables
from churnlab.data.files.formats.base import InputFile, NotATableError, errors_prefixed_with
from churnlab.data.inference.outcome_values import MAX_OUTCOME_VALUES
from churnlab.data.origin import Origin, ReadOptions
from churnlab.data.schema import Schema
from churnlab.data.sources.built import BuiltTable
from churnlab.data.sources.instacart import build
from churnlab.data.sources.instacart.tables import (
    find_instacart_tables,
    is_instacart_table,
    without_basket_tables,
)
from churnlab.data.sources.logs.columns import find_log_columns
from churnlab.data.sources.logs.database import open_database
from churnlab.data.sources.logs.detection import is_purchase_log, options_suggest_log
from churnlab.data.sources.logs.lines import load_lines
from churnlab.data.sources.purchases import build as purchases
from churnlab.data.sources.subscriptions import build as subscriptions
from churnlab.data.sources.subscriptions.date_columns import find_date_columns
from churnlab.data.sources.subscriptions.invoices import build as invoices
from churnlab.data.sources.subscriptions.snapshots.layout import rename_reserved_columns
from churnlab.data.sources.subscriptions.tenure import build as tenure
from churnlab.data.table import Table, compact_column, map_columns
from churnlab.errors import InputError
from churnlab.text import quote_names

# These can look like tables. A contest's example of an entry even holds made-up outcomes.
_COMPANION = re.compile(
    r"submission|read.?me|licen[cs]e\b|dictionary|code.?book|\.md$", re.IGNORECASE
)


@dataclass(frozen=True)
class Upload:
    """A table that was built from a log or from dates comes with its `schema`."""

    table: Table
    origin: Origin
    schema: Schema | None = None


def read_upload(
    files: Sequence[InputFile],
    options: ReadOptions,
    target: str | None = None,
    scratch: Path | None = None,
    for_training: bool = True,
    earliest_as_of: date | None = None,
) -> Upload:
    """Read files as one table. Drafts go in `scratch`, and are removed.

    Without `learn`, a source with dates gives only its customers as of its last day. For subscriptions, that day is no
    earlier than `earliest_as_of`.
    """
    with tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as name:
        folder = Path(name)
        sources, notes = _open(Unpacker(folder).unpack(files), options, folder)
        uploads = tuple(file.name for file in files)
        origin = Origin(
            uploads=uploads, reading=options, files=tuple(source.file_info for source in sources)
        )
        built = _from_log(sources, options, target, folder, for_training)
        if built is None:
            table = _compact(combine_tables(_parts(sources), target))
            pa.default_memory_pool().release_unused()
            table = replace(
                table, notes=tuple(dict.fromkeys([*notes, *table.notes])), as_of=options.as_of
            )
            file = rename_reserved_columns(table)
            if found := find_date_columns(file, options, target, for_training):
                return _upload(
                    subscriptions.build_subscription_table(
                        file, found, options, for_training, earliest_as_of
                    ),
                    origin,
                )
            if not options_suggest_log(options):
                return Upload(table, origin)
            built = _log(sources, options, folder, for_training)
        notes += [note for source in sources for note in source.notes]
        return _upload(built, origin, notes)


def _upload(built: BuiltTable, origin: Origin, notes: Sequence[str] = ()) -> Upload:
    table = replace(built.table, notes=(*built.table.notes, *notes), is_built=True)
    return Upload(table, origin.replace(**built.origin_fields), built.schema)


def as_tenure_snapshots(upload: Upload, schema: Schema, options: ReadOptions) -> Upload:
    """A table whose flag, the outcome of `schema`, means “has left at some time”, as snapshots of its customers."""
    if rename_reserved_columns(upload.table) is not upload.table:
        raise InputError(
            "This table has columns that churnlab added. Upload the export that it was made from."
        )
    return _upload(
        tenure.build_tenure_table(Dataset(upload.table, schema), options),
        upload.origin.replace(reading=options),
    )


def group_files_by_dataset(
    files: Sequence[InputFile], options: ReadOptions, name_of: Callable[[Sequence[str]], str | None]
) -> list[list[InputFile]]:
    """Tell datasets apart, by what `name_of` calls their columns. All the tables that it does not know are one.

    A file without a table, such as a column of outcomes or a code book, goes with the file before it.
    """
    if len(files) == 1:
        return [list(files)]
    names: list[str | None] = []
    for file in files:
        sources: list[FileTable] = []
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
            suppress(NotATableError),
        ):
            sources = _open(Unpacker(Path(folder)).unpack([file]), options, Path(folder))[0]
        known = (
            "Instacart" if is_instacart_table(source) else name_of(source.column_names)
            for source in sources
        )
        names.append(next(filter(None, known), "") if sources else None)
    owners = pd.Series(names, dtype="str").ffill().bfill().fillna("")
    return [[files[i] for i in owners.index[owners == owner]] for owner in owners.unique()]


def _compact(table: Table) -> Table:
    columns = map_columns(
        lambda name: compact_column(pa.array(table.cells[name])), table.cells, len(table.cells)
    )
    return replace(
        table, cells=pd.DataFrame(dict(zip(table.cells, columns, strict=True)), copy=False)
    )


def read_customer_list(files: Sequence[InputFile], options: ReadOptions, scratch: Path) -> Table:
    """A table of customers, or a bare list of them. The first entry of a list may have been taken for its name."""
    unpacked = Unpacker(scratch).unpack(files)
    sources = [
        source
        for file in unpacked
        for source in open_file_tables(file, options, scratch, len(unpacked) == 1)
    ]
    if not sources:
        raise InputError("The archive is empty.")
    sources = without_basket_tables(sources)
    if any(len(source.column_names) > 1 for source in sources):
        return combine_tables(_parts(sources), None, lose_none=True)
    entries = [
        cell
        for source in sources
        for batch in source.batches(source.column_names)
        for cell in clean_cells(batch[0])
    ]
    later_names = [source.column_names[0] for source in sources[1:]]
    listing = [*filter(None, (entry.as_py() for entry in entries)), *later_names]
    return Table(pd.DataFrame({sources[0].column_names[0]: listing}, dtype="str"))


def _open(
    files: Sequence[InputFile], reading: ReadOptions, scratch: Path
) -> tuple[list[FileTable], list[str]]:
    sources, passed_over = [], {}
    for file in files:
        try:
            if len(files) > 1 and (_COMPANION.search(file.name) or not file.path.stat().st_size):
                raise NotATableError(f"{quote_names([file.name])} is not a table of customers.")
            sources += [
                _checked(source, alone=len(files) == 1)
                for source in open_file_tables(file, reading, scratch, len(files) == 1)
            ]
        except NotATableError as error:
            passed_over[file.name] = error
    if not any(len(source.column_names) > 1 for source in sources):
        raise next(
            iter(passed_over.values()),
            _one_column(sources[0]) if sources else InputError("The archive is empty."),
        )
    return sources, [f"Not a table of customers, and not used: {quote_names(passed_over)}."] * bool(
        passed_over
    )


def _checked(source: FileTable, alone: bool) -> FileTable:
    """Beside a table, a single column may hold its outcomes. Otherwise it is prose, such as a code book."""
    if len(source.column_names) == 1:
        distinct = {row[0] for row in source.head if row}
        if alone or len(distinct) > min(MAX_OUTCOME_VALUES, len(source.head) / 2):
            raise _one_column(source)
    return source


def _one_column(source: FileTable) -> NotATableError:
    return NotATableError(
        f"{quote_names([source.file_info.name])} has only one column. If it holds outcomes, upload it together with its "
        "customers. If it is a table, save it with commas, semicolons or tabs between the columns."
    )


def _from_log(
    sources: list[FileTable], reading: ReadOptions, target: str | None, scratch: Path, learn: bool
) -> BuiltTable | None:
    if reading.rows in ("customers", "subscriptions"):
        return None
    if tables := find_instacart_tables(sources):
        return build.build_instacart_table(tables, scratch, learn)
    return (
        _log(sources, reading, scratch, learn)
        if is_purchase_log(sources, reading, target)
        else None
    )


def _log(sources: list[FileTable], reading: ReadOptions, scratch: Path, learn: bool) -> BuiltTable:
    """Payments at regular intervals are subscriptions, unless the analyst has said that they are purchases."""
    used = find_log_columns(sources, reading)
    id_name = str(used.customer) if sources[0].has_header else "Customer"
    with open_database(scratch) as db:
        lines = load_lines(db, sources, used)
        undecided = reading.rows is None and reading.cutoff is None
        regular = reading.rows == "invoices" or (undecided and invoices.are_invoices(db))
        build = invoices.build_invoice_table if regular else purchases.build_purchase_table
        return build(db, lines, used, id_name, tuple(sources[0].column_names), learn)


def _parts(sources: Sequence[FileTable]) -> list[TablePart]:
    rows: Counter[int] = Counter()
    for source in sources:
        with errors_prefixed_with(source.file_info.name):
            if not source.has_header and len(source.column_names) > 1:
                raise InputError(
                    f"has no column names: its first row holds values such as {quote_names(source.head[0][:3])}. "
                    "Add a first row that names each column."
                )
            # Files of one width are stacked, so their rows add up.
            rows[len(source.column_names)] += source.max_rows()
            limits.check_table(rows[len(source.column_names)], len(source.column_names))
    return [
        TablePart(source.file_info.name, source.read_table(), source.has_header)
        for source in sources
    ]
