"""Give a later upload the layout of the first one. Its files may have other names."""

from collections.abc import Sequence

from churnlab.data.files.file_table import FileTable
from churnlab.data.origin import ReadOptions
from churnlab.data.related.layout import Layout, can_be_related, with_other_sheets
from churnlab.data.related.main_table import MainTable
from churnlab.data.related.records import Link, RelatedTables, TableSummary
from churnlab.data.related.tables import UploadedTable, stem_of, title_of
from churnlab.data.schema import name_key
from churnlab.errors import InputError
from churnlab.text import quote_names

# A later table must have this share of a first table's columns to be taken for it.
_MIN_SHARE_OF_COLUMNS = 0.5


def later_layout(
    file_tables: Sequence[FileTable], options: ReadOptions, first: RelatedTables
) -> Layout | None:
    """Match later files with the first upload's tables, by their columns and then their names.

    Parameters
    ----------
    file_tables
        The later files.
    options
        The analyst's settings for them.
    first
        The first upload's tables, with only the features and the joined columns that are needed.

    Returns
    -------
    Layout or None
        None if the files are to be read as one table, as when she has joined them herself.

    Raises
    ------
    InputError
        If a table is missing that a needed column comes from.
    """
    parts = with_other_sheets(file_tables, options)
    parts_by_name: dict[str, list[FileTable]] = {}
    unknown = []
    for part in parts if can_be_related(parts) else ():
        if summary := _first_table_of(part, first.tables):
            parts_by_name.setdefault(summary.name, []).append(part)
        elif part in file_tables:
            unknown.append(part)
    _check_nothing_is_missing(first, parts_by_name, parts)
    if first.main.name not in parts_by_name or (len(parts) == 1 and not first.features):
        return None

    names = [summary.name for summary in first.tables if summary.name in parts_by_name]
    tables = {name: UploadedTable(name, parts_by_name[name]) for name in names}
    tables |= {title_of(part): UploadedTable(title_of(part), [part]) for part in unknown} | tables

    def is_present(link: Link) -> bool:
        ends = ((link.table, link.column), (link.parent, link.parent_column))
        return all(name in names and tables[name].spelling_of(column) for name, column in ends)

    return Layout(
        main=MainTable(tables[first.main.name], first.main_kind, first.customer_column),
        tables=tables,
        links=[link.replace(rows=0, matched=0) for link in first.links if is_present(link)],
        joins=[link for link in first.joins if is_present(link)],
        dated_by={
            summary.name: summary.dated_by
            for summary in first.tables
            if summary.dated_by and summary.name in names
        },
    )


def _first_table_of(part: FileTable, tables: Sequence[TableSummary]) -> TableSummary | None:
    """Return the first upload's table that a later file continues, if there is one."""
    own = set(map(name_key, part.column_names))

    def likeness(table: TableSummary) -> tuple[float, bool]:
        others = set(map(name_key, table.columns))
        is_named_alike = stem_of(table.name) in stem_of(title_of(part))
        return len(own & others) / len(own | others), is_named_alike

    def has_most_columns(table: TableSummary) -> bool:
        shared = own & set(map(name_key, table.columns))
        return len(shared) > max(1, _MIN_SHARE_OF_COLUMNS * min(len(own), len(table.columns)))

    fitting = sorted(filter(has_most_columns, tables), key=likeness, reverse=True)
    tied = [table for table in fitting if likeness(table) == likeness(fitting[0])]
    if len(tied) > 1 and all(table.role == "events" for table in tied):
        raise InputError(
            f"{quote_names([part.file_info.name])} has the columns of "
            f"{quote_names(table.name for table in tied)}. Name the file after one of them."
        )
    return fitting[0] if fitting else None


def _check_nothing_is_missing(
    first: RelatedTables, parts_by_name: dict[str, list[FileTable]], parts: Sequence[FileTable]
) -> None:
    """Refuse files that lack a table of events, as its customers would all look inactive."""
    needed = {feature.table for feature in first.features.values()}
    needed |= {feature.attribute.table for feature in first.features.values() if feature.attribute}
    if needed:
        needed.add(first.main.name)
    present_columns = {name_key(name) for part in parts for name in part.column_names}
    for table in first.tables:
        if table.role == "details" and not set(map(name_key, table.joined)) & present_columns:
            needed |= {table.name} if table.joined else set()
    missing = [table.name for table in first.tables if table.name in needed - set(parts_by_name)]
    if missing:
        raise InputError(
            f"The files lack {quote_names(missing)}, which this run needs. Give a new export of "
            "every table that it learned from, all at once."
        )
