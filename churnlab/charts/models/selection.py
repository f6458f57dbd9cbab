"""Charts of a choice of columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.chart import (
    LEGEND_BELOW,
    Chart,
    bar_axis,
    build_chart,
    horizontal_bars,
    padded_range,
    row_axis,
)
from churnlab.charts.style import BLUE, INK, PALE, RED
from churnlab.data.schema import Schema
from churnlab.evaluation.ranking import pareto_front
from churnlab.models.features.selection import ColumnSelection, times_kept
from churnlab.text import format_count

_MOST_BARS = 15


def plot_kept_columns(selections: Sequence[ColumnSelection], schema: Schema, source: str) -> Chart:
    times, fits, offered = times_kept(selections), len(selections), schema.model_features
    rows = [(column.label, times.get(column.name, 0)) for column in offered]
    table = pd.DataFrame(rows, columns=["Column", "Fits that kept it"])
    table = table.sort_values("Fits that kept it", ascending=False, kind="stable")
    labels, counts = table.head(min(len(times), _MOST_BARS)).to_numpy().T
    low, high = min(sizes := [len(selection.kept) for selection in selections]), max(sizes)
    always = sum(count == fits for count in times.values())
    size = f"{low}" if low == high else f"{low} to {high}"
    return build_chart(
        "kept-columns",
        f"Each fit kept {size} of {format_count(len(offered), 'column')}; all fits agree on {always or 'none'} of them",
        source + f" · {len(times) - len(labels)} more in the table" * (len(times) > len(labels)),
        [
            horizontal_bars(
                counts,
                [f"{count} of {fits}" for count in counts],
                [BLUE if count == fits else PALE for count in counts],
            )
        ],
        table,
        height=470,
        bargap=0.35 if len(labels) > 5 else 0.6,
        xaxis=bar_axis("Fits that kept the column", fits * 1.18, tickvals=list(range(fits + 1))),
        yaxis=row_axis(labels, 34, lines=1),
    )


def plot_subset_front(selection: ColumnSelection, source: str) -> Chart:
    table = pd.DataFrame(
        [(s.columns, s.roc_auc, s.fitness) for s in selection.tried],
        columns=["Columns", "AUC", "Fitness"],
    )
    table["On the front"] = pareto_front(table[["Columns", "AUC"]].to_numpy() * [1, -1])
    line, chosen = (
        table[table["On the front"]].sort_values("Columns"),
        table.loc[table["Fitness"].idxmin()],
    )
    best = line.iloc[-1]
    title = f"With {format_count(chosen['Columns'], 'column')} the AUC is {chosen['AUC']:.3f}"
    title += (
        f"; the highest, {best['AUC']:.3f}, takes {best['Columns']} columns"
        if best["AUC"] > chosen["AUC"]
        else ", the highest"
    )
    hover = {"hovertemplate": "%{x} columns: %{y:.3f}<extra></extra>"}
    ring = {"size": 20, "symbol": "circle-open", "color": RED, "line": {"width": 2.5}}
    dots = {"mode": "markers", "marker": {"color": PALE, "size": 6, "opacity": 0.6}}
    steps = {"mode": "lines+markers", "line": {"color": INK, "width": 1.5, "shape": "hv"}}
    ticks = np.unique(np.geomspace(1, table["Columns"].max(), 7).round())
    return build_chart(
        "columns-front",
        title,
        source,
        [
            go.Scatter(x=table["Columns"], y=table["AUC"], name="Each set tried", **dots, **hover),
            go.Scatter(x=line["Columns"], y=line["AUC"], name="Pareto front", **steps, **hover),
            go.Scatter(
                x=[chosen["Columns"]],
                y=[chosen["AUC"]],
                name="Kept",
                mode="markers",
                marker=ring,
                **hover,
            ),
        ],
        table,
        height=470,
        showlegend=True,
        legend={**LEGEND_BELOW, "itemsizing": "trace"},
        xaxis={
            "title": "Number of columns (log scale)",
            "type": "log",
            "tickvals": ticks,
            "showgrid": False,
        },
        yaxis={"title": "AUC of a small trial model", "range": padded_range(table["AUC"], 0.02)},
    )
