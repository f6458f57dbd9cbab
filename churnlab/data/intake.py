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
from churnlab.data.files.combine import Part, combine
from churnlab.data.files.grid import File, NotATable, naming
from churnlab.data.files.source import Source, cleaned, open_sources
from churnlab.data.logs import instacart, purchases
from churnlab.data.logs.built import Built
from churnlab.data.logs.columns import find_log_columns
from churnlab.data.logs.detect import is_log, suggests_a_log
from churnlab.data.logs.engine import database
from churnlab.data.logs.instacart_tables import find_tables, is_instacarts, without_baskets
from churnlab.data.logs.lines import load_lines
from churnlab.data.origin import Origin, Reading
from churnlab.data.outcome import MOST_VALUES
from churnlab.data.schema import Schema
from churnlab.data.snapshots import invoices, subscriptions, tenure
from churnlab.data.snapshots.columns import find_date_columns
from churnlab.data.snapshots.layout import with_free_names
from churnlab.data.table import Table, compacted, each_column
from churnlab.errors import InputError
from churnlab.text import listed

# These can look like tables. A contest's example of an entry even holds made-up outcomes.
_COMPANION = re.compile(r"submission|read.?me|licen[cs]e\b|dictionary|code.?book|\.md$", re.IGNORECASE)


@dataclass(frozen=True)
class Upload:
    """A table that was built from a log or from dates comes with its `schema`."""

    table: Table
    origin: Origin
    schema: Schema | None = None


def read_upload(
    files: Sequence[File],
    reading: Reading,
    target: str | None = None,
    scratch: Path | None = None,
    learn: bool = True,
    earliest_as_of: date | None = None,
) -> Upload:
    """Read files as one table. Drafts go in `scratch`, and are removed.

    Without `learn`, a source with dates gives only its customers as of its last day. For subscriptions, that day is no
    earlier than `earliest_as_of`.
    """
    with tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as name:
        folder = Path(name)
        sources, notes = _open(Unpacker(folder).unpack(files), reading, folder)
        uploads = tuple(file.name for file in files)
        origin = Origin(uploads=uploads, reading=reading, files=tuple(source.about for source in sources))
        built = _from_log(sources, reading, target, folder, learn)
        if built is None:
            table = _compact(combine(_parts(sources), target))
            pa.default_memory_pool().release_unused()
            table = replace(table, notes=tuple(dict.fromkeys([*notes, *table.notes])), as_of=reading.as_of)
            file = with_free_names(table)
            if found := find_date_columns(file, reading, target, learn):
                return _upload(subscriptions.build(file, found, reading, learn, earliest_as_of), origin)
            if not suggests_a_log(reading):
                return Upload(table, origin)
            built = _log(sources, reading, folder, learn)
        notes += [note for source in sources for note in source.notes]
        return _upload(built, origin, notes)


def _upload(built: Built, origin: Origin, notes: Sequence[str] = ()) -> Upload:
    table = replace(built.table, notes=(*built.table.notes, *notes), from_log=True)
    return Upload(table, origin.replace(**built.facts), built.schema)


def by_tenure(upload: Upload, schema: Schema, reading: Reading) -> Upload:
    """A table whose flag, the outcome of `schema`, means “has left at some time”, as snapshots of its customers."""
    if with_free_names(upload.table) is not upload.table:
        raise InputError("This table has columns that churnlab added. Upload the export that it was made from.")
    return _upload(tenure.build(Dataset(upload.table, schema), reading), upload.origin.replace(reading=reading))


def group_files(
    files: Sequence[File], reading: Reading, name_of: Callable[[Sequence[str]], str | None]
) -> list[list[File]]:
    """Tell datasets apart, by what `name_of` calls their columns. All the tables that it does not know are one.

    A file without a table, such as a column of outcomes or a code book, goes with the file before it.
    """
    if len(files) == 1:
        return [list(files)]
    names: list[str | None] = []
    for file in files:
        sources: list[Source] = []
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, suppress(NotATable):
            sources = _open(Unpacker(Path(folder)).unpack([file]), reading, Path(folder))[0]
        known = ("Instacart" if is_instacarts(source) else name_of(source.names) for source in sources)
        names.append(next(filter(None, known), "") if sources else None)
    owners = pd.Series(names, dtype="str").ffill().bfill().fillna("")
    return [[files[i] for i in owners.index[owners == owner]] for owner in owners.unique()]


def _compact(table: Table) -> Table:
    columns = each_column(lambda name: compacted(pa.array(table.cells[name])), table.cells, len(table.cells))
    return replace(table, cells=pd.DataFrame(dict(zip(table.cells, columns, strict=True)), copy=False))


def read_listing(files: Sequence[File], reading: Reading, scratch: Path) -> Table:
    """A table of customers, or a bare list of them. The first entry of a list may have been taken for its name."""
    unpacked = Unpacker(scratch).unpack(files)
    sources = [source for file in unpacked for source in open_sources(file, reading, scratch, len(unpacked) == 1)]
    if not sources:
        raise InputError("The archive is empty.")
    sources = without_baskets(sources)
    if any(len(source.names) > 1 for source in sources):
        return combine(_parts(sources), None, lose_none=True)
    entries = [cell for source in sources for batch in source.batches(source.names) for cell in cleaned(batch[0])]
    later_names = [source.names[0] for source in sources[1:]]
    listing = [*filter(None, (entry.as_py() for entry in entries)), *later_names]
    return Table(pd.DataFrame({sources[0].names[0]: listing}, dtype="str"))


def _open(files: Sequence[File], reading: Reading, scratch: Path) -> tuple[list[Source], list[str]]:
    sources, passed_over = [], {}
    for file in files:
        try:
            if len(files) > 1 and (_COMPANION.search(file.name) or not file.path.stat().st_size):
                raise NotATable(f"{listed([file.name])} is not a table of customers.")
            sources += [
                _checked(source, alone=len(files) == 1)
                for source in open_sources(file, reading, scratch, len(files) == 1)
            ]
        except NotATable as error:
            passed_over[file.name] = error
    if not any(len(source.names) > 1 for source in sources):
        raise next(
            iter(passed_over.values()), _one_column(sources[0]) if sources else InputError("The archive is empty.")
        )
    return sources, [f"Not a table of customers, and not used: {listed(passed_over)}."] * bool(passed_over)


def _checked(source: Source, alone: bool) -> Source:
    """Beside a table, a single column may hold its outcomes. Otherwise it is prose, such as a code book."""
    if len(source.names) == 1:
        distinct = {row[0] for row in source.head if row}
        if alone or len(distinct) > min(MOST_VALUES, len(source.head) / 2):
            raise _one_column(source)
    return source


def _one_column(source: Source) -> NotATable:
    return NotATable(
        f"{listed([source.about.name])} has only one column. If it holds outcomes, upload it together with its "
        "customers. If it is a table, save it with commas, semicolons or tabs between the columns."
    )


def _from_log(sources: list[Source], reading: Reading, target: str | None, scratch: Path, learn: bool) -> Built | None:
    if reading.rows in ("customers", "subscriptions"):
        return None
    if tables := find_tables(sources):
        return instacart.build(tables, scratch, learn)
    return _log(sources, reading, scratch, learn) if is_log(sources, reading, target) else None


def _log(sources: list[Source], reading: Reading, scratch: Path, learn: bool) -> Built:
    """Payments at regular intervals are subscriptions, unless the analyst has said that they are purchases."""
    used = find_log_columns(sources, reading)
    id_name = str(used.customer) if sources[0].named else "Customer"
    with database(scratch) as db:
        lines = load_lines(db, sources, used)
        undecided = reading.rows is None and reading.cutoff is None
        regular = reading.rows == "invoices" or (undecided and invoices.are_invoices(db))
        build = invoices.build if regular else purchases.build
        return build(db, lines, used, id_name, tuple(sources[0].names), learn)


def _parts(sources: Sequence[Source]) -> list[Part]:
    rows: Counter[int] = Counter()
    for source in sources:
        with naming(source.about.name):
            if not source.named and len(source.names) > 1:
                raise InputError(
                    f"has no column names: its first row holds values such as {listed(source.head[0][:3])}. "
                    "Add a first row that names each column."
                )
            # Files of one width are stacked, so their rows add up.
            rows[len(source.names)] += source.most_rows()
            limits.check_table(rows[len(source.names)], len(source.names))
    return [Part(source.about.name, source.table(), source.named) for source in sources]
