"""Words for related tables: what each is for, and what it adds."""

from collections.abc import Sequence

from churnlab.data.related.records import RelatedTables, TableGain, TableRole, TableSummary
from churnlab.text import format_date, quote_names

ROLE_LABELS: dict[TableRole, str] = {
    "main": "Main table",
    "details": "Details",
    "events": "Events",
    "lookup": "Lookup",
    "unused": "Not used",
}
TABLE_HEADINGS = ("Table", "Used as", "Rows", "Dated by", "Covers", "Columns given", "Adds to AUC")
_NOTHING = "–"


def table_rows(related: RelatedTables) -> list[tuple[str, ...]]:
    """Describe each table in a row, under TABLE_HEADINGS."""
    gains = {gain.table: gain for gain in related.gains}
    return [
        (
            table.name,
            ROLE_LABELS[table.role],
            f"{table.rows:,}",
            _describe_date(table),
            " to ".join(map(format_date, table.span)) if table.span else _NOTHING,
            str(related.feature_count(table.name) or len(table.joined) or _NOTHING),
            describe_gain(gains[table.name]) if table.name in gains else _NOTHING,
        )
        for table in related.tables
    ]


def describe_gain(gain: TableGain) -> str:
    """Word what a table adds to the AUC, such as "+0.052"."""
    return f"+{gain.gain:.3f}" if gain.helps else "Nothing clear"


def gains_title(gains: Sequence[TableGain]) -> str:
    """Say which tables help and which do not."""
    helping = sorted((gain for gain in gains if gain.helps), key=lambda gain: -gain.gain)
    if not helping:
        return "No other table clearly adds to the main one"
    names = quote_names((gain.table for gain in helping), max_names=3)
    title = f"The forecast gains from {names}"
    others = [gain.table for gain in gains if not gain.helps]
    return f"{title}, and not clearly from {quote_names(others, max_names=3)}" if others else title


def _describe_date(table: TableSummary) -> str:
    if table.dated_by is None:
        return _NOTHING
    source, column = table.dated_by
    return column if source == table.name else f"{column} of {source}"
