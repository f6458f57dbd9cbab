"""How `inspect` shows related tables and their links."""

from typing import Any

from churnlab.cli.terminal import print_table
from churnlab.data.related.links import column_path
from churnlab.data.related.records import RelatedTables
from churnlab.report.wording.table_words import TABLE_HEADINGS, table_rows


def print_related_tables(related: RelatedTables) -> None:
    """Print a row for each table, and one for each link."""
    print_table(list(TABLE_HEADINGS), table_rows(related))
    links = [
        (
            column_path(link.table, link.column),
            column_path(link.parent, link.parent_column),
            link.share_text,
        )
        for link in related.links
    ]
    if links:
        print_table(["Link from", "To", "Rows that match"], links)


def related_json(related: RelatedTables | None) -> dict[str, Any]:
    """Return the keys `tables`, `links` and `events_question`. The lists may be empty."""
    if related is None:
        return {"tables": [], "links": [], "events_question": None}
    gains = {gain.table: gain for gain in related.gains}
    tables = []
    for table in related.tables:
        gain = gains.get(table.name)
        tables.append(
            {
                **table.model_dump(mode="json", include={"name", "role", "rows", "span"}),
                "date": column_path(*table.dated_by) if table.dated_by else None,
                "columns": related.columns_from(table.name),
                "auc_gain": gain.model_dump(include={"gain", "low", "high"}) if gain else None,
                "helps": gain.helps if gain else None,
            }
        )
    return {
        "tables": tables,
        "links": [link.model_dump() | {"share": link.share} for link in related.links],
        "events_question": related.question.model_dump() if related.question else None,
    }
