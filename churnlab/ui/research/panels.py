"""The layout of a Research tab. A panel is a chart or some tables, half of the page wide."""

from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple, TypeAlias

import pandas as pd
import streamlit as st

from churnlab.charts.chart import Chart
from churnlab.ui.research.replication_picker import ReplicationView
from churnlab.ui.widgets.charts import show_chart
from churnlab.ui.widgets.text import escape_markdown


class Table(NamedTuple):
    """A table of text, and the footnotes that stand under it."""

    cells: pd.DataFrame
    footnotes: str = ""


Panel: TypeAlias = Chart | list[Table]


def show_panels(
    views: Sequence[ReplicationView],
    make_panels: Callable[[ReplicationView], Iterable[Panel]],
    notes: Sequence[str] = (),
) -> None:
    """Show the same panels for each rerun, and notes below them.

    With two reruns, each has one side of the page, so that matching panels are side by side. The
    panels of a single rerun go two to a row. Empty tables are left out.
    """
    panels_by_view = [_without_empty_tables(make_panels(view)) for view in views]
    if not any(panels_by_view):
        st.caption("This run has no results for this yet.")
    is_comparison = len(views) > 1
    if is_comparison:
        left_panels, right_panels = panels_by_view
    else:
        left_panels = panels_by_view[0][::2]
        right_panels = panels_by_view[0][1::2]
    for row, pair in enumerate(zip_longest(left_panels, right_panels)):
        for side, (column, panel) in enumerate(zip(st.columns(2), pair, strict=True)):
            with column:
                if isinstance(panel, Chart):
                    show_chart(panel, key=f"{panel.name}-{row}-{side}")
                elif panel is not None:
                    # A chart names its rerun under its title, so only tables need a caption.
                    if is_comparison:
                        st.caption(escape_markdown(views[side].caption))
                    for table in panel:
                        _show_table(table)
    if notes:
        st.caption("  \n".join(escape_markdown(note) for note in notes if note))


def _without_empty_tables(panels: Iterable[Panel]) -> list[Panel]:
    kept: list[Panel] = []
    for panel in panels:
        if isinstance(panel, Chart):
            kept.append(panel)
        elif tables := [table for table in panel if not table.cells.empty]:
            kept.append(tables)
    return kept


def _show_table(table: Table) -> None:
    st.table(
        table.cells.map(escape_markdown),
        hide_index=True,
        border="horizontal",
        alt=", ".join(table.cells.columns),
    )
    if table.footnotes:
        st.caption(escape_markdown(table.footnotes))
