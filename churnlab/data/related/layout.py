"""The layout of an upload: its tables, their links, and what each table is for."""

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from churnlab.data.files import limits
from churnlab.data.files.file_table import FileTable
from churnlab.data.inference.outcome_column import suggest_target
from churnlab.data.inference.vocabulary import CHANGING_DATE_WORDS, END_DATE_WORDS, plain_words
from churnlab.data.origin import ALL_SHEETS, Origin, ReadOptions
from churnlab.data.related.links import (
    choose_links,
    find_matches,
    matches_to,
    required_column,
    with_corrections,
    with_foreign_keys,
)
from churnlab.data.related.main_table import (
    MainTable,
    choose_main_table,
    names_activity,
    names_leavers,
)
from churnlab.data.related.records import Link, TableRole
from churnlab.data.related.tables import UploadedTable, group_tables, name_tables, split_by_name
from churnlab.data.schema import name_key
from churnlab.data.sources.instacart.tables import find_instacart_tables
from churnlab.data.sources.logs.parts import have_same_columns
from churnlab.data.sources.logs.sample import row_days
from churnlab.errors import InputError
from churnlab.text import quote_names

# A date that is known beforehand, or that says nothing of when a row came to be.
PLANNED_DATE_WORDS = r"\b(due|estimat|limit|expect|plan|schedul|deadline|expir|valid|birth)"
_START_WORDS = r"\b(start|begin|sent|launch)"
# A table with dates describes the customers only if it has a row for this share of them.
_MIN_SHARE_DESCRIBED = 0.5
# An event's own date is filled in for at least this share of the rows.
_MIN_SHARE_DATED = 0.9


@dataclass
class Layout:
    """How the tables of an upload hang together.

    Attributes
    ----------
    main
        The table that gives the customers and the outcome.
    tables
        All tables by their names, the main one first.
    links
        The links between them.
    joins
        The links along which details are joined to the main table, each leading away from it.
    dated_by
        For each table of events, the table and the column that have their dates.
    """

    main: MainTable
    tables: dict[str, UploadedTable]
    links: list[Link]
    joins: list[Link] = field(default_factory=list)
    dated_by: dict[str, tuple[str, str]] = field(default_factory=dict)

    @property
    def main_name(self) -> str:
        """The name of the main table."""
        return self.main.table.name

    @property
    def details(self) -> list[str]:
        """The names of the tables that describe the main table's rows or customers."""
        return [link.parent for link in self.joins]

    def files_in_use(self) -> list[FileTable]:
        """Return the files and sheets of all tables, the main table's first."""
        return [part for table in self.tables.values() for part in table.parts]

    def role(self, name: str) -> TableRole:
        """Return what a table is for."""
        if name == self.main_name:
            return "main"
        if name in self.details:
            return "details"
        if name in self.dated_by:
            return "events"
        sources = [*self.dated_by, self.main_name] if self.main.kind == "log" else self.dated_by
        is_lookup = any(name in self.lookup_paths(source) for source in sources)
        return "lookup" if is_lookup else "unused"

    def lookup_paths(self, name: str) -> dict[str, list[Link]]:
        """Return the links from a table to each lookup table that it uses, directly or not."""
        others = {name, self.main_name, *self.details, *self.dated_by}
        return self._paths(name, [link for link in self.links if link.parent not in others])

    def path(self, name: str, goal: str, id_column: str | None) -> list[Link] | None:
        """Return the links that lead from each row of a table to one row of `goal`, if any do.

        The last link may also lead to several rows, which all have one value of `id_column`.
        """
        if name == goal:
            return []

        def leads_to_one(link: Link) -> bool:
            is_to_id = link.parent == goal and link.parent_column == id_column
            return is_to_id or self.tables[link.parent].is_key(link.parent_column)

        # A link also leads back, from a row to the one row that refers to it.
        backwards = [link.reversed() for link in self.links]
        backwards = [link for link in backwards if link.parent in (self.main_name, *self.details)]
        return self._paths(name, list(filter(leads_to_one, self.links + backwards))).get(goal)

    @staticmethod
    def _paths(start: str, links: Sequence[Link]) -> dict[str, list[Link]]:
        """Return the shortest path along some links to each table that they lead to."""
        paths: dict[str, list[Link]] = {start: []}
        waiting = deque([start])
        while waiting:
            name = waiting.popleft()
            for link in links:
                if link.table == name and link.parent not in paths:
                    paths[link.parent] = [*paths[name], link]
                    waiting.append(link.parent)
        del paths[start]
        return paths


def find_layout(
    file_tables: Sequence[FileTable], options: ReadOptions, target: str | None
) -> Layout | None:
    """Find how an upload's tables hang together.

    Parameters
    ----------
    file_tables
        The opened files. A workbook's other sheets take part too, unless a sheet is named.
    options, target
        The analyst's settings, and her outcome column.

    Returns
    -------
    Layout or None
        None if the upload is one table, or if nothing can be linked to its main table.

    Raises
    ------
    InputError
        If a correction names no table or column, or the tables are too many.
    """
    parts = with_other_sheets(file_tables, options)
    if not can_be_related(parts):
        return None
    tables = group_tables(parts, target)
    if len(tables) == 1:
        return None
    layout = _link_tables(tables, options, target)
    main_table = layout.main.table
    groups = [
        group
        for table in tables
        for group in ([table.parts] if table is main_table else split_by_name(table))
    ]
    if len(groups) > len(tables):
        layout = _link_tables(name_tables(groups), options, target)

    layout.joins = _find_joins(layout)
    layout.dated_by = _find_event_dates(layout, options)
    is_corrected = bool(options.links or options.main_table)
    if not is_corrected and all(layout.role(name) in ("main", "unused") for name in layout.tables):
        return None
    for part in file_tables:
        if part.other_sheets:
            # Its note says that the other sheets went unread.
            part.notes = ()
    if len(layout.tables) > limits.MAX_TABLES:
        raise InputError(
            f"The upload has {len(layout.tables)} different tables, and at most "
            f"{limits.MAX_TABLES} can be linked. Leave some out."
        )
    return layout


def layout_of_log(file_tables: Sequence[FileTable], origin: Origin) -> Layout | None:
    """Return the layout of a log that came alone, whose other columns may give features."""
    found = origin.purchases or origin.subscriptions
    is_log = found is not None and found.used.date_column is not None
    if not (is_log and have_same_columns(file_tables) and can_be_related(file_tables)):
        return None
    (table,) = name_tables([file_tables])
    customer = table.spelling_of(str(found.used.customer)) if found else None
    return Layout(MainTable(table, "log", customer), {table.name: table}, links=[])


def with_other_sheets(file_tables: Sequence[FileTable], options: ReadOptions) -> list[FileTable]:
    """Add the unread sheets of workbooks that hold tables, unless the analyst has named a sheet."""
    parts = list(file_tables)
    if options.sheet in (None, ALL_SHEETS):
        for file_table in file_tables:
            sheets = file_table.other_sheets
            parts += [sheet for sheet in sheets if _has_named_columns(sheet) and sheet.head]
    return parts


def can_be_related(parts: Sequence[FileTable]) -> bool:
    """Return whether files have named columns, and are not Instacart's, which has its own rules."""
    return all(map(_has_named_columns, parts)) and find_instacart_tables(parts) is None


def _has_named_columns(part: FileTable) -> bool:
    return part.has_header and len(part.column_names) > 1


def _link_tables(
    tables: Sequence[UploadedTable], options: ReadOptions, target: str | None
) -> Layout:
    matches = with_foreign_keys(find_matches(tables), tables)
    main = choose_main_table(tables, matches, options, target)
    if main.customer and not main.table.is_key(main.customer):
        matches += matches_to(main.table, main.customer, tables, must_be_key=False)
        matches = with_foreign_keys(matches, tables)
    links = choose_links(matches, tables, main.table)
    by_name = {table.name: table for table in (main.table, *tables)}
    links = [link for link in links if not _is_copy(by_name[link.table], by_name[link.parent])]
    return Layout(main, by_name, with_corrections(links, options.links or (), tables))


def _is_copy(table: UploadedTable, other: UploadedTable) -> bool:
    """Return whether two sheets of a workbook share most columns, as a filtered copy does."""
    if table.widest.file_info.name != other.widest.file_info.name:
        return False
    shared = set(map(name_key, table.columns)) & set(map(name_key, other.columns))
    return len(shared) > max(2, min(len(table.columns), len(other.columns)) / 2)


def _find_joins(layout: Layout) -> list[Link]:
    """Find the tables that describe the main table's rows, and then those that describe these."""
    joins: list[Link] = []
    reached = [layout.main_name]
    for name in reached:
        outwards = [link for link in layout.links if link.table == name]
        outwards += [link.reversed() for link in layout.links if link.parent == name]
        for link in outwards:
            if link.parent not in reached and _describes(link, layout):
                joins.append(link)
                reached.append(link.parent)
    return joins


def _describes(link: Link, layout: Layout) -> bool:
    """Return whether a link's parent has standing facts about the rows that refer to it."""
    table = layout.tables[link.table]
    parent = layout.tables[link.parent]
    if not parent.is_key(link.parent_column):
        return False
    if layout.main.kind == "log":
        # What else a log refers to, such as products, describes its lines and not its customers.
        is_of_customers = link.table != layout.main_name or link.column == layout.main.customer
        if not is_of_customers or names_leavers(parent):
            return False
    if not parent.date_columns:
        return True
    is_unique = parent.index(link.parent_column).repeated_rows == 0
    if is_unique and suggest_target(parent.sample_table) and not names_activity(parent):
        return True
    is_referred_to = link in layout.links and not table.is_key(link.column)
    described = len(parent.index(link.parent_column)) / len(table.distinct_keys(link.column))
    has_most = described >= _MIN_SHARE_DESCRIBED
    return not names_activity(parent) and (is_referred_to or has_most)


def _find_event_dates(layout: Layout, options: ReadOptions) -> dict[str, tuple[str, str]]:
    """Find the tables whose rows lead to a customer, and the date that each row counts from."""
    tables = list(layout.tables.values())
    chosen = dict(required_column(path, tables) for path in options.event_dates or ())
    for name, column in chosen.items():
        if column not in layout.tables[name].date_columns:
            raise InputError(f"{quote_names([column])} in {quote_names([name])} holds no dates.")
    # She may say that a table which looks like standing facts holds events.
    layout.joins = [link for link in layout.joins if link.parent not in chosen]

    def own_date(name: str) -> str | None:
        if name == layout.main_name and options.date_column:
            return layout.main.table.spelling_of(options.date_column)
        return chosen.get(name) or event_date_column(layout.tables[name])

    dated_by = {}
    for name in layout.tables:
        path = layout.path(name, layout.main_name, layout.main.customer)
        if not path or name in layout.details:
            continue
        # A line has the date of its order, and a mailing that of its campaign's start.
        sources = [name, *(link.parent for link in path if _dates_rows(link, layout))]
        dates = [(source, own_date(source)) for source in sources]
        for lookup in layout.lookup_paths(name):
            starts = _named(layout.tables[lookup].date_columns, _START_WORDS)
            dates += [(lookup, start) for start in starts if names_activity(layout.tables[lookup])]
        if found := next(((source, column) for source, column in dates if column), None):
            dated_by[name] = found
    return dated_by


def _dates_rows(link: Link, layout: Layout) -> bool:
    """Return whether rows share the date of a link's parent, as an order's lines do."""
    name = link.parent
    if name == layout.main_name:
        return layout.main.kind == "log" and link.parent_column != layout.main.customer
    return name not in layout.details and names_activity(layout.tables[name])


def event_date_column(table: UploadedTable) -> str | None:
    """Return the column with the day on which each row came to be: the first that nearly all have.

    A date that is planned, or that is overwritten as time goes on, is never that.
    """
    unfit = _named(table.date_columns, f"{PLANNED_DATE_WORDS}|{CHANGING_DATE_WORDS}")
    days = {name: row_days(table.widest, name) for name in table.date_columns if name not in unfit}
    filled = [name for name in days if days[name].notna().mean() >= _MIN_SHARE_DATED]
    openings = [name for name in filled if name not in _named(filled, END_DATE_WORDS)] or filled
    # A customer's own dates may be repeated on each of their rows.
    own = [name for name in openings if name not in _named(openings, r"\b(sign|join|regist)")]
    return min(own or openings, key=lambda name: days[name].mean(), default=None)


def _named(columns: Sequence[str], pattern: str) -> list[str]:
    return [name for name in columns if re.search(pattern, plain_words(name))]
