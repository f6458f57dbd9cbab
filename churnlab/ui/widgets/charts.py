"""Placing a finished `Chart` on a page."""

import streamlit as st

from churnlab.charts.chart import Chart
from churnlab.ui.widgets.downloads import table_button


def show_chart(chart: Chart, key: str | None = None, height: int | None = None) -> None:
    """Show a chart in a frame, with a camera button that saves a PNG and a download of its data.

    A `key` is needed only where two charts of one name are on the same page. A `height` in pixels
    makes the chart taller than its own.
    """
    key = key or chart.name
    with st.container(border=True, gap=None):
        st.plotly_chart(
            chart.figure,
            height=height or "content",
            theme=None,
            config=chart.plotly_config,
            key=key,
            alt=chart.title,
        )
        with st.container(horizontal_alignment="right"):
            table_button(
                "Table", lambda: chart.table, chart.name, key=f"{key}-table", type="tertiary"
            )


def show_side_by_side(*charts: Chart) -> None:
    """Show one or two charts, each in half of the width, and as tall as the taller one."""
    height = max(chart.figure.layout.height for chart in charts)
    for column, chart in zip(st.columns(2), charts, strict=False):
        with column:
            show_chart(chart, height=height)
