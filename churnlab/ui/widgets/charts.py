"""Placing a finished `Chart` on a page."""

import streamlit as st

from churnlab.charts.chart import Chart
from churnlab.ui.widgets.downloads import table_button

# A saved picture has this many pixels for each one on the screen, so it stays sharp on a slide.
_PNG_SCALE = 3


def show_chart(chart: Chart, key: str | None = None) -> None:
    """Show a chart in a frame, with a camera button that saves a PNG and a download of its data.

    A `key` is needed only where two charts of one name are on the same page.
    """
    config = {
        "displaylogo": False,
        "modeBarButtons": [["toImage"]],
        "toImageButtonOptions": {
            "format": "png",
            "scale": _PNG_SCALE,
            "filename": chart.name,
            # None stands for the size that the chart has on the screen.
            "width": None,
            "height": None,
        },
    }
    key = key or chart.name
    with st.container(border=True, gap=None):
        st.plotly_chart(chart.figure, theme=None, config=config, key=key, alt=chart.title)
        with st.container(horizontal_alignment="right"):
            table_button(
                "Table", lambda: chart.table, chart.name, key=f"{key}-table", type="tertiary"
            )


def show_side_by_side(*charts: Chart) -> None:
    """Show one or two charts, each in half of the width."""
    for column, chart in zip(st.columns(2), charts, strict=False):
        with column:
            show_chart(chart)
