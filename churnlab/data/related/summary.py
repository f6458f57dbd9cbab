"""Sum an upload's tables and links up, with their rows counted, for the record and for pages."""

from collections.abc import Mapping

from churnlab.data.related import notes
from churnlab.data.related.event_tables import EventTables
from churnlab.data.related.layout import Layout
from churnlab.data.related.records import Link, RelatedTables, TableSummary
from churnlab.data.related.routes import count_matches
from churnlab.data.sources.subscriptions.snapshots.days import to_date


def summarise_tables(
    layout: Layout, events: EventTables, joined: Mapping[str, tuple[str, ...]]
) -> RelatedTables:
    """Return the record of the tables, still without features, and add to the notes of `events`."""
    links = [_counted(link, layout, events) for link in layout.links]
    rows = {link.table: link.rows for link in links}
    summaries = []
    for name, table in layout.tables.items():
        role = layout.role(name)
        if role == "unused":
            events.notes.append(notes.describe_unused(layout, name))
        coverage = events.coverage.get(name)
        summaries.append(
            TableSummary(
                name=name,
                role="unused" if role == "events" and name not in events.names else role,
                columns=table.columns,
                date_columns=table.date_columns,
                rows=rows.get(name) or table.known_rows,
                dated_by=layout.dated_by.get(name),
                span=(to_date(coverage.first_day), to_date(coverage.last_day))
                if coverage
                else None,
                joined=joined.get(name, ()),
            )
        )
    for link in links:
        if layout.role(link.table) != "unused":
            events.notes += notes.describe_lookup(
                layout, link, layout.role(link.parent) == "lookup"
            )
    for link in layout.joins:
        events.notes += notes.describe_lookup(layout, link, has_lookup_role=False)
    return RelatedTables(
        tables=summaries,
        links=links,
        joins=layout.joins,
        main_kind=layout.main.kind,
        customer_column=layout.main.customer,
        id_column=None,
        late_columns=events.late_columns,
    )


def _counted(link: Link, layout: Layout, events: EventTables) -> Link:
    """Return a link with its counts, which loading its table may have given already."""
    counts = events.counts.get(link.table)
    if counts and link in counts.matched:
        return link.replace(rows=counts.rows, matched=counts.matched[link])
    return count_matches(layout, link)
