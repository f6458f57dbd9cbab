"""Words for related tables: what each is for, and what it adds."""

from churnlab.data.related.records import ROLE_LABELS, RelatedTables, TableGain, TableSummary
from churnlab.text import format_date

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
            str(len(related.columns_from(table.name)) or _NOTHING),
            _describe_gain(gains[table.name]) if table.name in gains else _NOTHING,
        )
        for table in related.tables
    ]


def _describe_gain(gain: TableGain) -> str:
    """Word what a table adds to the AUC, such as "+0.052"."""
    return f"+{gain.gain:.3f}" if gain.helps else "Nothing clear"


def _describe_date(table: TableSummary) -> str:
    if table.dated_by is None:
        return _NOTHING
    source, column = table.dated_by
    return column if source == table.name else f"{column} of {source}"
