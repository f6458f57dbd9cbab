"""Charts of what is particular to a published system."""

from collections.abc import Sequence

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
from churnlab.charts.style import BLUE, GROUP_COLOURS, MUTED, PALE, outcome_colour
from churnlab.data.schema import Outcome
from churnlab.models.published.findings import ClusterProfiles, QuadrantRoute
from churnlab.models.published.refined_network import WeightRefinement
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.text import format_count, format_percent, upper_first
from churnlab.value.quadrants import quadrant_groups

EXPERT_LABELS = {
    "lstm": "Two-layer LSTM",
    "ann": "Three-layer ANN",
    "logistic": "Logistic regression",
}
_HEIGHT = 370


def plot_clusters(found: ClusterProfiles, outcome: Outcome, source: str) -> Chart:
    profiles = sorted(found.profiles, key=lambda profile: -(profile.outcome_rate or 0))
    rates, everyone = [p.outcome_rate or 0 for p in profiles], sum(p.size for p in profiles)
    shares, rate = [p.size / everyone for p in profiles], upper_first(outcome.words.rate)
    texts = [
        f"{format_percent(own)} · {share:.0%} of customers"
        for own, share in zip(rates, shares, strict=True)
    ]
    return build_chart(
        f"clusters-{found.method}",
        f"{SEGMENT_METHODS[found.method].label} found {format_count(len(profiles), 'segment')}, with a "
        f"{outcome.words.rate} from {format_percent(rates[-1])} to {format_percent(rates[0])}",
        f"{source} · first fold",
        [horizontal_bars(rates, texts, outcome_colour(outcome))],
        pd.DataFrame(
            {"Segment": [p.name for p in profiles], "Share of customers": shares, rate: rates}
        ),
        height=_HEIGHT,
        bargap=0.45,
        xaxis=bar_axis(rate, rates[0] * 2.1 or 1, tickformat=".0%"),
        yaxis=row_axis((profile.name for profile in profiles), 28, 3),
    )


def plot_refinements(found: Sequence[WeightRefinement], source: str) -> Chart:
    fits, changes = (
        [f"Fit {n}" for n in range(1, len(found) + 1)],
        [one.after / one.before - 1 for one in found],
    )
    texts = [f"{change:+.2%} · {'kept' if change < 0 else 'not kept'}" for change in changes]
    reach = 2.2 * max(*map(abs, changes), 0.001)
    table = pd.DataFrame(
        [(one.before, one.after, one.was_kept) for one in found],
        columns=["Before", "After", "Kept"],
    )
    return build_chart(
        "refinement",
        f"Butterfly search improved {sum(one.was_kept for one in found)} of {format_count(len(found), 'fit')}",
        f"{source} · on a tenth of each fit's rows, set aside",
        [horizontal_bars(changes, texts, [BLUE if one.was_kept else PALE for one in found])],
        table.assign(Fit=fits)[["Fit", *table]],
        height=_HEIGHT,
        bargap=0.45,
        xaxis=bar_axis(
            "Change in log loss", reach, tickformat="+.1%", zeroline=True, zerolinecolor=PALE
        )
        | {"range": [-reach, reach]},
        yaxis=row_axis(fits),
    )


def plot_reconstruction_errors(errors: Sequence[float], source: str) -> Chart:
    table = pd.DataFrame({"Epoch": range(1, len(errors) + 1), "Mean squared error": errors})
    return build_chart(
        "rebuilding",
        f"Learning to rebuild its input, the autoencoder's error went from {errors[0]:.3f} to {errors[-1]:.3f}",
        f"{source} · first fold, before it saw any outcome",
        [
            go.Scatter(
                x=table["Epoch"], y=errors, mode="lines+markers", line={"color": BLUE, "width": 2.5}
            )
        ],
        table,
        height=_HEIGHT,
        xaxis={"title": "Epochs of pretraining", "dtick": 1, "showgrid": False},
        yaxis={"title": "Mean squared error", "rangemode": "tozero", "hoverformat": ".4f"},
    )


def route_table(found: Sequence[QuadrantRoute], outcome: Outcome) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Quadrant": group.position,
            "Model": EXPERT_LABELS[route.model],
            "Customers": route.customers,
            upper_first(outcome.words.people): route.positives,
            "AUC": route.roc_auc,
            "AUC of plain regression": route.baseline_auc,
            "Seconds to train": route.training_seconds,
            "Seconds to score a million": route.scoring_seconds,
        }
        for group, route in zip(quadrant_groups(outcome.kind == "loss"), found, strict=True)
    )


def plot_routes(found: Sequence[QuadrantRoute], outcome: Outcome, source: str) -> Chart:
    table = route_table(found, outcome)
    own, plain, rows = (
        table["AUC"].astype(float),
        table["AUC of plain regression"].astype(float),
        list(table.index),
    )
    ahead, judged = int((own > plain)[:2].sum()), int(own[:2].notna().sum())
    title = f"A network is ahead of plain logistic regression in {ahead} of {format_count(judged, 'high-value quadrant')}"
    dots = {"y": rows, "mode": "markers", "hovertemplate": "%{x:.3f}"}
    ring = {"size": 19, "symbol": "circle-open", "color": MUTED, "line": {"width": 2}}
    return build_chart(
        "routes",
        title
        if judged
        else "No high-value quadrant has both outcomes, so its network cannot be judged",
        source,
        [
            go.Scatter(
                x=own,
                name="The quadrant's own model",
                marker={"size": 13, "color": GROUP_COLOURS},
                **dots,
            ),
            go.Scatter(x=plain, name="Plain logistic regression", marker=ring, **dots),
        ],
        table,
        height=_HEIGHT,
        showlegend=True,
        legend=LEGEND_BELOW,
        xaxis={
            "title": "AUC within the quadrant",
            "range": padded_range([0.5, *own.dropna(), *plain.dropna()], 0.1),
        },
        yaxis=row_axis(
            (f"{a}: {b}" for a, b in zip(table["Quadrant"], table["Model"], strict=True)), 24, 3
        )
        | {"showgrid": True},
    )
