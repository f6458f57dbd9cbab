"""The diagram of an upload's tables and their links, and the chart of what each table adds."""

from collections.abc import Sequence
from html import escape

import pandas as pd

from churnlab.charts.axes import bar_axis, row_axis
from churnlab.charts.chart import Chart, build_chart
from churnlab.charts.style import BLANK, BLUE, GREEN, INK, MUTED, ORANGE, PALE, RED, tint
from churnlab.charts.traces import horizontal_bars
from churnlab.data.related.records import ROLE_LABELS, RelatedTables, TableGain, TableRole
from churnlab.text import format_count, quote_names, shorten, xml_safe

_FILL_COLOURS: dict[TableRole, str] = {
    "main": tint(BLUE, 0.25),
    "details": tint(BLUE, 0.09),
    "events": tint(ORANGE, 0.2),
    "lookup": tint(GREEN, 0.14),
    "unused": BLANK,
}
_NAME_WIDTH = 32
# A link on which fewer rows than this match is drawn in red.
_MIN_SOUND_SHARE = 0.9


def draw_links(related: RelatedTables) -> str:
    """Draw a box for each table and an arrow for each link. Returns Graphviz source."""
    numbers = {table.name: number for number, table in enumerate(related.tables)}
    lines = [
        "rankdir=LR; nodesep=0.25; ranksep=0.35; bgcolor=transparent",
        f'node [shape=box, style="rounded,filled", color="{PALE}", fontcolor="{INK}", '
        'fontname=Arial, fontsize=11, margin="0.16,0.09"]',
        f'edge [color="{PALE}", fontname=Arial, fontsize=10, arrowsize=0.7]',
    ]
    for table in related.tables:
        detail = f"{ROLE_LABELS[table.role]} · {format_count(table.rows, 'row')}"
        label = f"{_text(table.name)}\\n{detail}"
        fill = _FILL_COLOURS[table.role]
        lines.append(f'{numbers[table.name]} [label="{label}", fillcolor="{fill}"]')
    for link in related.links:
        colour = MUTED if link.share >= _MIN_SOUND_SHARE else RED
        label = f"{_text(link.column)}\\n{link.share_text} match"
        ends = f"{numbers[link.table]} -> {numbers[link.parent]}"
        lines.append(f'{ends} [label="{label}", fontcolor="{colour}"]')
    return "digraph {\n" + "\n".join(lines) + "\n}"


def plot_table_gains(gains: Sequence[TableGain], main_table: str, caption: str) -> Chart:
    """Plot how much each table raises a quick model's AUC, on top of those above it."""
    # A main log is measured for what it has besides its customers, dates and amounts.
    other_columns = {"table": f"Other columns of {main_table}"}
    gains = [gain.replace(**other_columns) if gain.table == main_table else gain for gain in gains]
    table = pd.DataFrame(
        [(gain.table, gain.gain, gain.low, gain.high, gain.helps) for gain in gains],
        columns=["Table", "AUC added", "95% interval from", "To", "Clearly helps"],
    )
    lengths = [max(gain.gain, 0) for gain in gains]
    texts = [
        f"+{gain.gain:.3f} ({gain.low:.3f} to {gain.high:.3f})" if gain.helps else "Nothing clear"
        for gain in gains
    ]
    colours = [BLUE if gain.helps else PALE for gain in gains]
    alone = f"{quote_names([main_table])} alone gives an AUC of {gains[0].auc_before:.3f}"
    return build_chart(
        "table-gains",
        _gains_title(gains),
        f"{caption} · a quick model on development rows, with 95% intervals · {alone}",
        [horizontal_bars(lengths, texts, colours)],
        table,
        height=220 + 45 * len(gains),
        xaxis=bar_axis("AUC added to the tables above", max(*lengths, 0.01)),
        yaxis=row_axis(table["Table"]),
    )


def _gains_title(gains: Sequence[TableGain]) -> str:
    helping = sorted((gain for gain in gains if gain.helps), key=lambda gain: -gain.gain)
    if not helping:
        return "No other table clearly adds to the main one"
    title = f"The forecast gains from {quote_names((gain.table for gain in helping), max_names=3)}"
    others = [gain.table for gain in gains if not gain.helps]
    return f"{title}, and not clearly from {quote_names(others, max_names=3)}" if others else title


def _text(name: str) -> str:
    """Make a name safe inside a quoted label, where Graphviz reads entities and backslashes."""
    return escape(xml_safe(shorten(name, _NAME_WIDTH))).replace("\\", "\\\\")
