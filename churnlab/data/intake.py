"""The way in for data: read whatever was uploaded as one table of customers.

`files` opens the upload, and `sources` builds customers from a log or from dates. `related`
adds what other tables say about them. Where a file can be read in several ways, an
AmbiguousInputError asks the analyst which is meant.
"""

import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import pandas as pd

from churnlab.data.databases.export import with_databases_exported
from churnlab.data.dataset import Dataset
from churnlab.data.files.archives import Unpacker
from churnlab.data.files.combine import combine_tables
from churnlab.data.files.dialect import shown_decimal_mark
from churnlab.data.files.file_table import FileTable, clean_cells, open_file_tables
from churnlab.data.files.input_file import InputFile, NotATableError
from churnlab.data.files.opening import EMPTY_ARCHIVE, open_tables, read_as_one_table, read_parts
from churnlab.data.inference.infer_schema import infer_schema
from churnlab.data.inference.roles import choose_id_column, suggest_columns
from churnlab.data.ledger import Ledger
from churnlab.data.origin import Origin, ReadOptions
from churnlab.data.related.history import FeatureChooser, HistoryRequest, add_history
from churnlab.data.related.joining import log_files, read_with_details
from churnlab.data.related.later import later_layout
from churnlab.data.related.layout import Layout, find_layout, layout_of_log
from churnlab.data.related.records import RelatedTables
from churnlab.data.related.renaming import rename_columns
from churnlab.data.schema import Schema
from churnlab.data.sources.built import BuiltTable
from churnlab.data.sources.currencies.tables import in_one_currency
from churnlab.data.sources.exchange import ReadRequest
from churnlab.data.sources.instacart.tables import is_instacart_table, without_basket_tables
from churnlab.data.sources.later_options import with_known_values
from churnlab.data.sources.logs.detection import lone_orders_note
from churnlab.data.sources.registry import build_from_files, build_from_table
from churnlab.data.sources.subscriptions.snapshots.layout import rename_reserved_columns
from churnlab.data.sources.subscriptions.tenure.build import build_tenure_table
from churnlab.data.table import Table
from churnlab.errors import InputError

# Gives the name of the dataset that has these column names, or None if it knows of none.
DatasetNamer = Callable[[Sequence[str]], str | None]


@dataclass(frozen=True)
class Upload:
    """The result of reading some files.

    Attributes
    ----------
    table
        The customers.
    origin
        Which files they came from, and how those were read.
    schema
        The roles of a table that was built from a log or from dates. For any other table it is
        None, and `infer_schema` gives the roles.
    ledger
        The whole history of a file with dates, from which trends are counted.
    """

    table: Table
    origin: Origin
    schema: Schema | None = None
    ledger: Ledger | None = None


def read_upload(
    files: Sequence[InputFile],
    options: ReadOptions,
    target: str | None = None,
    scratch: Path | None = None,
    for_training: bool = True,
    earliest_as_of: date | None = None,
    first_tables: RelatedTables | None = None,
    choose: FeatureChooser | None = None,
) -> Upload:
    """Read files as one table of customers.

    Parameters
    ----------
    files
        Text files, workbooks, Parquet files, SQLite or DuckDB files, or archives of those.
    options
        The analyst's settings. What they leave open is detected.
    target
        The name of the outcome column, if the analyst has given it.
    scratch
        Where to put temporary files, which are removed again. By default, the system's folder.
    for_training
        Whether past snapshots are needed to learn from. If not, a file with dates gives only its
        customers as of its last day.
    earliest_as_of
        For subscriptions, the earliest that this last day can be.
    first_tables
        For later files, the related tables of the first ones, with the features to work out again.
    choose
        For first files, what chooses among the features of related tables. Without it, each table
        of events gives a few.

    Returns
    -------
    Upload
        The table, with its origin.

    Raises
    ------
    InputError
        If the files cannot be read. An AmbiguousInputError names the option that would settle it.
    """
    with tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as folder_name:
        folder = Path(folder_name)
        tables, notes = open_tables(files, options, folder)
        rename_columns(tables, options.renamed or ())
        if first_tables:
            layout = later_layout(tables, options, first_tables)
        else:
            layout = find_layout(tables, options, target)
        if layout:
            tables = layout.files_in_use()
        origin = Origin(
            uploads=tuple(file.name for file in files),
            reading=options,
            files=tuple(
                table.file_info.replace(decimal=shown_decimal_mark(table)) for table in tables
            ),
        )
        request = ReadRequest(
            file_tables=tables,
            options=options,
            target=target,
            scratch=folder,
            for_training=for_training,
            earliest_as_of=earliest_as_of,
            opening_notes=notes,
        )
        upload, joined = _read_main_table(request, origin, layout)
        layout = layout or (layout_of_log(tables, upload.origin) if for_training else None)
        if layout is None:
            return upload
        history = HistoryRequest(layout, request, upload.origin, joined, first_tables, choose)
        return _with_history(upload, history)


def _read_main_table(
    request: ReadRequest, origin: Origin, layout: Layout | None
) -> tuple[Upload, dict[str, tuple[str, ...]]]:
    """Read the table that gives the customers, and say which columns came from which details."""
    options = request.options
    if layout and layout.main.kind == "log":
        request = replace(request, file_tables=log_files(layout, options, request.scratch))
    elif layout:
        request = replace(request, file_tables=layout.main.table.parts)
    # The sources get two chances to claim the upload. A log must be claimed before loading, as it
    # may not fit into memory, while subscriptions are recognised only in the loaded table.
    if built := build_from_files(request):
        return _built_upload(built, origin), {}

    joined: dict[str, tuple[str, ...]] = {}
    if layout and layout.main.kind == "table":
        table, joined = read_with_details(layout, layout.joins, request.target)
        details = [part for name in layout.details for part in layout.tables[name].parts]
        request = replace(request, file_tables=[*request.file_tables, *details])
    else:
        table = read_as_one_table(request.file_tables, request.target)
    distinct_notes = tuple(dict.fromkeys([*request.opening_notes, *table.notes]))
    table = replace(table, notes=distinct_notes, as_of=options.as_of)
    # A later table is converted only if the model's own was, or if the analyst says so.
    if request.for_training or options.currency is not None:
        table, currencies = in_one_currency(table, options)
        origin = origin.replace(currencies=currencies)
    if built := build_from_table(table, request):
        return _built_upload(built, origin), joined
    if options.rows is None and (note := lone_orders_note(table)):
        table = replace(table, notes=(*table.notes, note))
    return Upload(table, with_known_values(origin)), joined


def _with_history(upload: Upload, request: HistoryRequest) -> Upload:
    """Add what the other tables say about each customer, and what a log's other columns do."""
    schema = upload.schema or _provisional_schema(upload.table, request.read)
    dataset, related = add_history(Dataset(upload.table, schema), request)
    if len(related.tables) == 1 and not related.features:
        return upload
    origin = upload.origin.replace(related=related)
    return Upload(dataset.table, origin, dataset.schema if upload.schema else None, upload.ledger)


def _provisional_schema(table: Table, request: ReadRequest) -> Schema:
    """Guess a plain table's roles. What is wrong with its outcome is said when they are settled."""
    if request.for_training:
        with suppress(InputError):
            return infer_schema(table, request.target)
    columns = suggest_columns(table)
    return Schema(columns=columns, id_column=choose_id_column(columns))


def as_tenure_snapshots(upload: Upload, schema: Schema, options: ReadOptions) -> Upload:
    """Turn a table whose flag means "has left at some time" into snapshots of its customers.

    Parameters
    ----------
    upload
        The table, as it was uploaded.
    schema
        Its roles, with that flag as the outcome.
    options
        They name the tenure column, and may give its unit and the window.
    """
    if rename_reserved_columns(upload.table) is not upload.table:
        raise InputError(
            "This table has columns that churnlab added. Upload the export that it was made from."
        )
    built = build_tenure_table(Dataset(upload.table, schema), options)
    return _built_upload(built, upload.origin.replace(reading=options))


def read_customer_list(files: Sequence[InputFile], options: ReadOptions, scratch: Path) -> Table:
    """Read files that name some customers: a table of them, or a bare list with one in each row.

    A bare list may have no header, so its first entry may have become the column's name. Whoever
    looks its entries up must try that name too.
    """
    unpacked = with_databases_exported(Unpacker(scratch).unpack(files), options, scratch)
    tables: list[FileTable] = []
    for file in unpacked:
        tables += open_file_tables(file, options, scratch, is_only_file=len(unpacked) == 1)
    if not tables:
        raise InputError(EMPTY_ARCHIVE)
    rename_columns(tables, options.renamed or ())
    tables = without_basket_tables(tables)
    if any(len(table.column_names) > 1 for table in tables):
        return combine_tables(read_parts(tables), target=None, keep_every_id=True)

    entries = []
    for table in tables:
        for (cells,) in table.batches(table.column_names):
            entries += [entry for entry in clean_cells(cells).to_pylist() if entry]
    first_name, *other_names = [table.column_names[0] for table in tables]
    return Table(pd.DataFrame({first_name: entries + other_names}, dtype="str"))


def group_files_by_dataset(
    files: Sequence[InputFile], options: ReadOptions, name_of: DatasetNamer
) -> list[list[InputFile]]:
    """Sort files into the datasets that they belong to.

    Parameters
    ----------
    files
        The files of several datasets. One without a table, such as a column of outcomes or a code
        book, goes with the file before it.
    options
        How to read them.
    name_of
        Names the dataset that has some columns. Tables that it does not know form one group.

    Returns
    -------
    list of list of InputFile
        The files of each dataset, in the order in which they were given.
    """
    if len(files) == 1:
        return [list(files)]
    names = [_dataset_name(file, options, name_of) for file in files]
    # Files without a table at the very start go with the first that has one.
    current_name = next((name for name in names if name is not None), "")
    groups: dict[str, list[InputFile]] = {}
    for file, name in zip(files, names, strict=True):
        if name is not None:
            current_name = name
        groups.setdefault(current_name, []).append(file)
    return list(groups.values())


def _dataset_name(file: InputFile, options: ReadOptions, name_of: DatasetNamer) -> str | None:
    """Return the name of a file's dataset: "" if that is not known, and None without a table."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            tables = open_tables([file], options, Path(folder)).tables
        except NotATableError:
            return None
    for table in tables:
        name = "Instacart" if is_instacart_table(table) else name_of(table.column_names)
        if name:
            return name
    return ""


def _built_upload(built: BuiltTable, origin: Origin) -> Upload:
    """Return a table that a source has built as an upload."""
    origin = with_known_values(origin.replace(**built.origin_fields))
    table = replace(built.table, is_built=True, set_aside_lines=origin.set_aside_amounts)
    return Upload(table, origin, built.schema, built.ledger)
