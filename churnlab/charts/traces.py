"""The bars, heatmaps, markers and shapes that several charts draw."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.labels import escape_lines, escape_text
from churnlab.charts.style import GUIDE_LINE, INK, TEXT_FONT

# It marks the traces of `side_labels`, for which `build_chart` makes room.
SIDE_LABELS = "side labels"
# More points make a scatter plot slower to draw, and no clearer.
_MAX_SCATTER_POINTS = 2000


def horizontal_bars(
    values: Iterable[float], texts: Iterable[str], colours: str | Sequence[str]
) -> go.Bar:
    """Bars for the positions of a `row_axis`, each with its text at its end.

    `colours` is one colour for all bars, or one for each.
    """
    lengths = list(values)
    return go.Bar(
        x=lengths,
        y=list(range(len(lengths))),
        orientation="h",
        marker_color=colours,
        text=[escape_text(text) for text in texts],
        textposition="outside",
        constraintext="none",
        cliponaxis=False,
        hoverinfo="text",
    )


def bars_with_notes(
    values: Iterable[float], texts: Iterable[str], colours: str | Sequence[str]
) -> list[Any]:
    """Like `horizontal_bars`, for texts of several lines, which a bar itself would centre."""
    lengths = list(values)
    return [horizontal_bars(lengths, [""] * len(lengths), colours), side_labels(lengths, texts)]


def side_labels(
    values: Iterable[float],
    texts: Iterable[str],
    on_left: Iterable[bool] | None = None,
    colour: str = INK,
) -> go.Scatter:
    """A text beside a value in each row of a `row_axis`. It may have several lines, or none.

    `on_left` says for each whether it stands to the left. By default those of negative values do.
    """
    xs = list(values)
    if on_left is None:
        on_left = [x < 0 for x in xs]
    return go.Scatter(
        x=xs,
        y=list(range(len(xs))),
        meta=SIDE_LABELS,
        # Plotly keeps a text clear of its marker, so an invisible marker makes the gap.
        mode="markers+text",
        marker={"size": 14, "opacity": 0},
        text=[escape_lines(text.splitlines()) for text in texts],
        textposition=["middle left" if is_on_left else "middle right" for is_on_left in on_left],
        textfont={"color": colour},
        hoverinfo="skip",
        showlegend=False,
    )


def heatmap(
    values: Any,
    texts: list[list[str]],
    colour_scale: Sequence[tuple[float, str]],
    low: float,
    high: float,
) -> go.Heatmap:
    """A grid for a `row_axis` and a `column_axis`, with a text in each cell.

    `values` is a matrix that only decides the cells' colours. The scale runs from `low` to `high`.
    """
    return go.Heatmap(
        z=values,
        zmin=low,
        zmax=high,
        colorscale=colour_scale,
        showscale=False,
        xgap=3,
        ygap=3,
        text=texts,
        texttemplate="%{text}",
        textfont={"size": TEXT_FONT.size, "color": INK},
        hoverinfo="skip",
    )


def ring_marker(colour: str, size: int = 20, line_width: float = 2.5) -> dict[str, Any]:
    """A marker that circles a point without hiding it."""
    return {"size": size, "symbol": "circle-open", "color": colour, "line": {"width": line_width}}


def vertical_guide(x: Any) -> dict[str, Any]:
    """A dotted line at `x`, over the plot's whole height, as a Plotly shape."""
    return {"type": "line", "x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper", "line": GUIDE_LINE}


def background_rectangle(x0: float, x1: float, y0: float, y1: float, colour: str) -> dict[str, Any]:
    """A filled rectangle without an outline, behind the traces, as a Plotly shape."""
    return {
        "type": "rect",
        "x0": x0,
        "x1": x1,
        "y0": y0,
        "y1": y1,
        "fillcolor": colour,
        "line": {"width": 0},
        "layer": "below",
    }


def sample_for_scatter(rows: pd.DataFrame) -> pd.DataFrame:
    """A random sample of at most 2,000 rows for a scatter plot. It is the same every time."""
    return rows.sample(min(_MAX_SCATTER_POINTS, len(rows)), random_state=0)
