"""Stream a table of events into a Parquet file of numbers, which DuckDB then reads out of core.

The file has these columns:

- `customer`: the number of the row's customer.
- `day`: the number of the row's day.
- `part`: the position of its file among the table's.
- `date_0`, `date_1` and so on: its other dates, as day numbers or OPEN.
- `value_0`, `value_1` and so on: its attributes, as numbers or as the codes of categories.
"""

import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from churnlab.data.files.dates import DateOrder
from churnlab.data.related.attributes import NO_VALUE, CategoryCoder, day_parser, number_parser
from churnlab.data.related.keys import NOT_FOUND
from churnlab.data.related.layout import Layout
from churnlab.data.related.records import Attribute, Link
from churnlab.data.related.routes import Route, require_column
from churnlab.data.sources.logs.database import Database, fetch_counts, read_ahead
from churnlab.data.sources.subscriptions.snapshots.days import OPEN
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import quote_names

_SAMPLE_ROWS = 200_000


@dataclass
class EventCounts:
    """What became of a table's rows.

    Attributes
    ----------
    rows
        All its rows.
    orphans
        Those that lead to no customer.
    undated
        Those of the others that have no readable date.
    before_parent
        Those that are dated before the row that they belong to, and count from that row's date.
    overlapping
        Those that an earlier file of the table has too.
    matched
        For each link that was followed, the rows whose key was found.
    """

    rows: int = 0
    orphans: int = 0
    undated: int = 0
    before_parent: int = 0
    overlapping: int = 0
    matched: Counter[Link] = field(default_factory=Counter)


@dataclass(eq=False)
class Events:
    """A table of events on disk.

    Attributes
    ----------
    name
        The table's name.
    db, view
        The database, and the view through which it reads the file.
    date_fields, value_fields
        The file's column for each other date, and for each attribute.
    coders
        The codes of each attribute that is a category.
    counts
        What became of the table's rows.
    """

    name: str
    db: Database
    view: str
    date_fields: dict[str, str]
    value_fields: dict[Attribute, str]
    coders: dict[Attribute, CategoryCoder]
    counts: EventCounts

    def day_counts(self) -> pd.Series:
        """Count the events on each day that has any, in the order of the days."""
        query = f"SELECT day, count(*) AS events FROM {self.view} GROUP BY day ORDER BY day"
        return self.db.sql(query).df().set_index("day")["events"]

    def by_customer(self, customer_count: int) -> tuple[Array, Array]:
        """Return the day of each customer's first event, or OPEN, and their number of events."""
        found = self.db.sql(
            f"SELECT customer, min(day) AS day, count(*) AS events FROM {self.view} GROUP BY ALL"
        ).fetchnumpy()
        days = np.full(customer_count, OPEN)
        days[found["customer"]] = found["day"]
        counts = np.zeros(customer_count, dtype=int)
        counts[found["customer"]] = found["events"]
        return days, counts

    def sample(self) -> pd.DataFrame:
        """Return all the events of some customers, about 200,000 rows in all."""
        one_in = 1 + self.counts.rows // _SAMPLE_ROWS
        return self.db.sql(f"FROM {self.view} WHERE hash(customer) % {one_in} = 0").df()

    def count_from(self, day_sql: str) -> None:
        """Let every event count from another day, which an SQL expression of `day` gives."""
        view = _new_name()
        self.db.execute(
            f"CREATE VIEW {view} AS SELECT * REPLACE ({day_sql} AS day) FROM {self.view}"
        )
        self.view = view


@dataclass(frozen=True)
class EventLoader:
    """Loads an upload's tables of events.

    Attributes
    ----------
    layout
        The upload's tables.
    db, scratch
        The database that is to read them, and a folder for their files.
    date_order
        What comes first in dates, if the analyst has said so.
    start_columns
        For each table whose rows begin on a day, the column with that day.
    """

    layout: Layout
    db: Database
    scratch: Path
    date_order: DateOrder | None
    start_columns: dict[str, str]

    def load(
        self, to_customer: Route, other_dates: Sequence[str], attributes: Sequence[Attribute]
    ) -> Events:
        """Load the table that a route to the customers starts from, with some of its columns."""
        name = to_customer.table
        date_fields = {column: f"date_{number}" for number, column in enumerate(other_dates)}
        value_fields = {attribute: f"value_{number}" for number, attribute in enumerate(attributes)}
        coders = {attribute: CategoryCoder() for attribute in attributes if not attribute.is_number}
        routes = {
            "customer": to_customer,
            "day": self._day_route(to_customer, *self.layout.dated_by[name]),
        }
        for column, date_field in date_fields.items():
            routes[date_field] = self._day_route(to_customer, name, column)
        for attribute, value_field in value_fields.items():
            routes[value_field] = self._value_route(to_customer, attribute, coders.get(attribute))
        parent = to_customer.links[0].parent if to_customer.links else None
        if parent in self.start_columns and parent != self.layout.dated_by[name][0]:
            routes["parent_day"] = self._day_route(to_customer, parent, self.start_columns[parent])

        counts = EventCounts()
        view = _new_name()
        path = self.scratch / f"{view}.parquet"
        _write(self._batches(routes, counts), path, name)
        self.db.read_parquet(str(path)).create_view(view)
        if len(self.layout.tables[name].parts) > 1:
            view = self._without_overlap(view, counts)
        return Events(name, self.db, view, date_fields, value_fields, coders, counts)

    def _links_to(self, to_customer: Route, table: str, column: str) -> list[Link]:
        """Return the links to a table: the events' own, a lookup or one on the customers' way."""
        require_column(self.layout, table, column)
        if table == to_customer.table:
            return []
        parents = [link.parent for link in to_customer.links]
        if table in parents:
            return list(to_customer.links[: parents.index(table) + 1])
        links = self.layout.lookup_paths(to_customer.table).get(table)
        links = links or self.layout.path(to_customer.table, table, id_column=None)
        if links is None:
            raise InputError(
                f"{quote_names([to_customer.table])} can no longer be linked to "
                f"{quote_names([table])}. Export both with the columns that they had at first."
            )
        return links

    def _day_route(self, to_customer: Route, table: str, column: str) -> Route:
        links = self._links_to(to_customer, table, column)
        parse = day_parser(self.layout.tables[table], column, self.date_order)
        return Route(self.layout, to_customer.table, links, column, parse, OPEN)

    def _value_route(
        self, to_customer: Route, attribute: Attribute, coder: CategoryCoder | None
    ) -> Route:
        links = self._links_to(to_customer, attribute.table, attribute.column)
        if coder:
            return Route(self.layout, to_customer.table, links, attribute.column, coder, NO_VALUE)
        parse = number_parser(self.layout.tables[attribute.table], attribute.column)
        return Route(self.layout, to_customer.table, links, attribute.column, parse, np.nan)

    def _batches(self, routes: dict[str, Route], counts: EventCounts) -> Iterator[pa.Table]:
        """Yield the rows that have a customer and a day, and count the others."""
        to_customer = routes["customer"]
        table = self.layout.tables[to_customer.table]
        columns = list(dict.fromkeys(route.first_column for route in routes.values()))
        own_links = [link for link in self.layout.links if link.table == table.name]
        for part, cells in read_ahead(table.batches(columns)):
            parent_rows: dict[Link, Array] = {}
            fields = {name: route.values(cells, parent_rows) for name, route in routes.items()}
            has_customer = fields["customer"] != NOT_FOUND
            is_kept = has_customer & (fields["day"] != OPEN)
            counts.rows += len(is_kept)
            counts.orphans += int(np.sum(~has_customer))
            counts.undated += int(np.sum(has_customer & ~is_kept))
            for link in own_links:
                if link in parent_rows:
                    counts.matched[link] += int(np.sum(parent_rows[link] != NOT_FOUND))
                elif not to_customer.links and link.column == to_customer.column:
                    counts.matched[link] += int(np.sum(has_customer))
            if (parent_day := fields.pop("parent_day", None)) is not None:
                is_early = is_kept & (fields["day"] < parent_day) & (parent_day != OPEN)
                counts.before_parent += int(np.sum(is_early))
                fields["day"] = np.where(is_early, parent_day, fields["day"])
            fields["customer"] = fields["customer"].astype(np.int32)
            fields["part"] = np.full(len(is_kept), part, np.int16)
            arrays = {name: pa.array(values, from_pandas=True) for name, values in fields.items()}
            yield pa.table(arrays).filter(is_kept)

    def _without_overlap(self, view: str, counts: EventCounts) -> str:
        """Drop the rows that an earlier part has too, as overlapping exports have them."""
        fields = [name for name in self.db.table(view).columns if name != "part"]
        distinct_view = _new_name()
        path = self.scratch / f"{distinct_view}.parquet"
        self.db.sql(
            f"FROM {view} QUALIFY part = min(part) OVER (PARTITION BY {', '.join(fields)})"
        ).write_parquet(str(path))
        self.db.read_parquet(str(path)).create_view(distinct_view)
        query = f"SELECT (SELECT count(*) FROM {view}) - (SELECT count(*) FROM {distinct_view})"
        (counts.overlapping,) = fetch_counts(self.db, query)
        return distinct_view


def _write(batches: Iterator[pa.Table], path: Path, table_name: str) -> None:
    first = next(batches, None)
    if first is None:
        raise InputError(
            f"{quote_names([table_name])} has column names but no rows. Export it again, with its "
            "rows."
        )
    options = {"use_dictionary": False, "write_statistics": False, "compression": "lz4"}
    with parquet.ParquetWriter(path, first.schema, **options) as writer:
        writer.write_table(first)
        for batch in batches:
            writer.write_table(batch)


def _new_name() -> str:
    """Return a name for a view and its file. The analyst's own names never enter SQL."""
    return f"events_{uuid.uuid4().hex}"
