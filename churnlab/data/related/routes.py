"""Follow links from the rows of one table to cells of another, such as a customer's ID."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from churnlab.data.related.keys import NOT_FOUND, KeyIndex, take_or
from churnlab.data.related.layout import Layout
from churnlab.data.related.records import Link
from churnlab.data.related.tables import Cells
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import quote_names


@dataclass(eq=False)
class Route:
    """The way from each row of a table to one value: along some links, and then to a column.

    Attributes
    ----------
    layout
        The upload's tables.
    table
        The table that the route starts from.
    links
        The links to follow. There are none if the column is the table's own.
    column
        The column to read in the last table.
    parse
        It turns that column's cells into values.
    missing
        The value of a row whose links lead nowhere.
    """

    layout: Layout
    table: str
    links: Sequence[Link]
    column: str
    parse: Callable[[pa.Array], Array]
    missing: float

    def __post_init__(self) -> None:
        require_column(self.layout, self.last_table, self.column)

    @property
    def last_table(self) -> str:
        """The table that has the column."""
        return self.links[-1].parent if self.links else self.table

    @property
    def first_column(self) -> str:
        """The one column of the first table that the route reads."""
        return self.links[0].column if self.links else self.column

    def values(self, cells: Cells, parent_rows: dict[Link, Array]) -> Array:
        """Return the value of each of some rows.

        `parent_rows` keeps the rows that a link leads to, so that other routes can share them.
        """
        if not self.links:
            return self.parse(cells[self.column])
        link = self.links[0]
        if link not in parent_rows:
            index = self.layout.tables[link.parent].index(link.parent_column)
            parent_rows[link] = index.first_rows(cells[link.column])
        return take_or(self._values_of_parent, parent_rows[link], self.missing)

    def all_values(self) -> Array:
        """Return the value of every row of the table."""
        return self.values(self.layout.tables[self.table].whole([self.first_column]), {})

    @cached_property
    def _values_of_parent(self) -> Array:
        first, *rest = self.links
        onwards = Route(self.layout, first.parent, rest, self.column, self.parse, self.missing)
        return onwards.all_values()


@dataclass(frozen=True)
class Customers:
    """The customers of the table that is being built.

    Attributes
    ----------
    id_table, id_column
        The uploaded table and column that their IDs come from.
    index
        Their IDs. A customer's number is their position there.
    of_row
        The number of each row's customer, or NOT_FOUND for a row without an ID.
    """

    id_table: str
    id_column: str
    index: KeyIndex
    of_row: Array

    def route_from(self, layout: Layout, table: str) -> Route | None:
        """Return the route from a table's rows to their customers' numbers, if there is one."""
        links = layout.path(table, self.id_table, self.id_column)
        if links is None:
            return None
        column = self.id_column
        if links and links[-1].parent_column == self.id_column:
            # The last link's own column holds the ID already.
            column = links.pop().column
        return Route(layout, table, links, column, self.index.positions, NOT_FOUND)


def require_column(layout: Layout, table: str, column: str) -> None:
    """Raise an InputError if a later upload lacks a table or a column that the first one had."""
    if table not in layout.tables or not layout.tables[table].spelling_of(column):
        raise InputError(
            f"The files lack {quote_names([column])} of {quote_names([table])}, which this run "
            "needs. Export that table again."
        )


def count_matches(layout: Layout, link: Link) -> Link:
    """Return a link with the number of its table's rows, and of those that match."""
    index = layout.tables[link.parent].distinct_keys(link.parent_column)
    rows = 0
    matched = 0
    for _, cells in layout.tables[link.table].batches([link.column]):
        positions = index.positions(cells[link.column])
        rows += len(positions)
        matched += int(np.count_nonzero(positions != NOT_FOUND))
    return link.replace(rows=rows, matched=matched)
