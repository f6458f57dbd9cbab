"""Charts of feature selection: which columns were kept, and what more columns would have gained."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.axes import bar_axis, log_axis, padded_range, row_axis
from churnlab.charts.chart import Chart, build_chart
from churnlab.charts.style import BLUE, INK, LEGEND_BELOW, PALE, RED
from churnlab.charts.traces import horizontal_bars, ring_marker
from churnlab.data.schema import Schema
from churnlab.evaluation.ranking import pareto_front
from churnlab.models.features.selection import ColumnSelection, times_kept
from churnlab.text import format_count

_MAX_COLUMNS_DRAWN = 15
_SUBSET_HOVER = "%{x} columns: %{y:.3f}<extra></extra>"


def plot_kept_columns(selections: Sequence[ColumnSelection], schema: Schema, caption: str) -> Chart:
    """Plot how many of a run's fits kept each column. Each fit has its own selection.

    A column that no fit kept is only in the table.
    """
    fit_count = len(selections)
    fits_by_column = times_kept(selections)
    offered = schema.model_features
    rows = [(column.label, fits_by_column.get(column.name, 0)) for column in offered]
    table = pd.DataFrame(rows, columns=["Column", "Fits that kept it"])
    table = table.sort_values("Fits that kept it", ascending=False, kind="stable")

    drawn = table.head(min(len(fits_by_column), _MAX_COLUMNS_DRAWN))
    if len(drawn) < len(fits_by_column):
        caption += f" · {len(fits_by_column) - len(drawn)} more in the table"
    counts = drawn["Fits that kept it"].tolist()
    texts = [f"{count} of {fit_count}" for count in counts]
    colours = [BLUE if count == fit_count else PALE for count in counts]

    sizes = [len(selection.kept) for selection in selections]
    size_range = f"{min(sizes)}" if min(sizes) == max(sizes) else f"{min(sizes)} to {max(sizes)}"
    always_kept = sum(count == fit_count for count in fits_by_column.values())
    title = (
        f"Each fit kept {size_range} of {format_count(len(offered), 'column')}; "
        f"all fits agree on {always_kept or 'none'} of them"
    )
    return build_chart(
        "kept-columns",
        title,
        caption,
        [horizontal_bars(counts, texts, colours)],
        table,
        height=470,
        bargap=0.35 if len(drawn) > 5 else 0.6,
        xaxis=bar_axis("Fits that kept the column", fit_count, dtick=1),
        yaxis=row_axis(drawn["Column"]),
    )


def plot_subset_front(selection: ColumnSelection, caption: str) -> Chart:
    """Plot the AUC of each set of columns that one fit tried, against the set's size."""
    rows = [(subset.columns, subset.roc_auc, subset.fitness) for subset in selection.tried]
    table = pd.DataFrame(rows, columns=["Columns", "AUC", "Fitness"])
    # `pareto_front` takes costs, in which lower is better, so the AUC changes its sign.
    costs = table[["Columns", "AUC"]].to_numpy() * [1, -1]
    table["On the front"] = pareto_front(costs)
    front = table[table["On the front"]].sort_values("Columns")
    # The fitness is a weighted sum of the error and the share of columns, so the lowest is best.
    kept = table.loc[table["Fitness"].idxmin()]
    most_accurate = front.iloc[-1]

    title = f"With {format_count(kept['Columns'], 'column')} the AUC is {kept['AUC']:.3f}"
    if round(most_accurate["AUC"], 3) > round(kept["AUC"], 3):
        title += (
            f"; the highest, {most_accurate['AUC']:.3f}, takes {most_accurate['Columns']} columns"
        )
    else:
        title += ", the highest"

    traces = [
        go.Scatter(
            x=table["Columns"],
            y=table["AUC"],
            name="Each set tried",
            mode="markers",
            marker={"color": PALE, "size": 6, "opacity": 0.6},
            hovertemplate=_SUBSET_HOVER,
        ),
        go.Scatter(
            x=front["Columns"],
            y=front["AUC"],
            name="Pareto front",
            mode="lines+markers",
            line={"color": INK, "width": 1.5, "shape": "hv"},
            hovertemplate=_SUBSET_HOVER,
        ),
        go.Scatter(
            x=[kept["Columns"]],
            y=[kept["AUC"]],
            name="Kept",
            mode="markers",
            marker=ring_marker(RED),
            hovertemplate=_SUBSET_HOVER,
        ),
    ]
    # The two sets that the title speaks of are named.
    named = table.loc[list(dict.fromkeys([kept.name, most_accurate.name]))]
    labels = pd.DataFrame({"x": table["Columns"], "y": table["AUC"], "label": "", "colour": PALE})
    labels.loc[named.index, "label"] = [format_count(size, "column") for size in named["Columns"]]
    labels["is_joined"] = table["On the front"]
    labels = labels[labels["is_joined"] | labels["label"].astype(bool)]
    return build_chart(
        "columns-front",
        title,
        caption,
        traces,
        table,
        height=470,
        point_labels=labels,
        showlegend=True,
        legend={**LEGEND_BELOW, "itemsizing": "trace"},
        xaxis={**log_axis("Number of columns (log scale)", table["Columns"]), "showgrid": False},
        yaxis={
            "title": "AUC of a small trial model",
            "range": padded_range(table["AUC"], min_span=0.02),
        },
    )
