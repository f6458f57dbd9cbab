"""Charts of what is particular to a published system, as stored in its `SystemFindings`."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.axes import (
    PERCENT_TICKS,
    bar_axis,
    padded_range,
    row_axis,
    signed_bar_axis,
    step_axis,
)
from churnlab.charts.chart import Chart, build_chart
from churnlab.charts.style import BLUE, GROUP_COLOURS, LEGEND_BELOW, MUTED, PALE, outcome_colour
from churnlab.charts.traces import bars_with_notes, ring_marker
from churnlab.data.outcome import Outcome
from churnlab.models.published.findings import ClusterProfiles, QuadrantRoute, WeightRefinement
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.text import format_count, format_percent, upper_first
from churnlab.value.quadrants import quadrant_groups

# The CVLV system routes each quadrant's customers to a model of its own, which is called an expert.
_EXPERT_LABELS = {
    "lstm": "Two-layer LSTM",
    "ann": "Three-layer ANN",
    "logistic": "Logistic regression",
}
# The first two quadrants are those of high value, whose experts are neural networks.
_HIGH_VALUE_QUADRANT_COUNT = 2
# These charts stand side by side, so they have one height.
_HEIGHT = 370
_MIN_CHANGE_AXIS = 0.001


def plot_clusters(clusters: ClusterProfiles, outcome: Outcome, caption: str) -> Chart:
    """Plot the outcome's rate in each segment that a system found for itself, the highest first."""
    profiles = sorted(clusters.profiles, key=lambda profile: -(profile.outcome_rate or 0))
    customer_count = sum(profile.size for profile in profiles)
    names = [profile.name for profile in profiles]
    rates = [profile.outcome_rate or 0 for profile in profiles]
    shares = [profile.size / customer_count for profile in profiles]
    texts = [
        f"{format_percent(rate)}\n{share:.0%} of all"
        for rate, share in zip(rates, shares, strict=True)
    ]
    title = (
        f"{SEGMENT_METHODS[clusters.method].label} found {format_count(len(profiles), 'segment')}, "
        f"with a {outcome.words.rate} from {format_percent(min(rates))} "
        f"to {format_percent(max(rates))}"
    )
    rate_label = upper_first(outcome.words.rate)
    return build_chart(
        f"clusters-{clusters.method}",
        title,
        f"{caption} · first fold · under each rate: the segment's share of customers",
        bars_with_notes(rates, texts, outcome_colour(outcome)),
        pd.DataFrame({"Segment": names, "Share of customers": shares, rate_label: rates}),
        height=_HEIGHT,
        bargap=0.45,
        xaxis=bar_axis(rate_label, max(rates), tickformat=PERCENT_TICKS),
        yaxis=row_axis(names),
    )


def plot_refinements(refinements: Sequence[WeightRefinement], caption: str) -> Chart:
    """Plot the relative change in each fit's log loss from refining a network's weights.

    The refinement uses the butterfly optimization algorithm (BOA), after gradient descent.
    """
    rows = []
    changes = []
    texts = []
    for number, refinement in enumerate(refinements, start=1):
        change = refinement.after / refinement.before - 1
        rows.append((f"Fit {number}", refinement.before, refinement.after, refinement.was_kept))
        changes.append(change)
        texts.append(f"{change:+.2%}\n{'kept' if refinement.was_kept else 'not kept'}")
    table = pd.DataFrame(rows, columns=["Fit", "Log loss before", "Log loss after", "Kept"])
    colours = [BLUE if refinement.was_kept else PALE for refinement in refinements]
    kept_count = sum(refinement.was_kept for refinement in refinements)

    # The axis reaches at least this far to each side, so that tiny changes get tiny bars.
    axis_ends = [-_MIN_CHANGE_AXIS, _MIN_CHANGE_AXIS, *changes]
    return build_chart(
        "refinement",
        f"Butterfly search improved {kept_count} of {format_count(len(refinements), 'fit')}",
        f"{caption} · on a tenth of each fit's rows, set aside",
        bars_with_notes(changes, texts, colours),
        table,
        height=_HEIGHT,
        bargap=0.45,
        xaxis=signed_bar_axis("Change in log loss", axis_ends, tickformat="+.2~%"),
        yaxis=row_axis(table["Fit"]),
    )


def plot_reconstruction_errors(errors: Sequence[float], caption: str) -> Chart:
    """Plot an autoencoder's reconstruction error after each epoch of its pretraining."""
    table = pd.DataFrame({"Epoch": range(1, len(errors) + 1), "Mean squared error": errors})
    line = go.Scatter(
        x=table["Epoch"], y=errors, mode="lines+markers", line={"color": BLUE, "width": 2.5}
    )
    title = (
        "Learning to rebuild its input, the autoencoder's error went "
        f"from {errors[0]:.3f} to {errors[-1]:.3f}"
    )
    return build_chart(
        "rebuilding",
        title,
        f"{caption} · first fold, before it saw any outcome",
        [line],
        table,
        height=_HEIGHT,
        xaxis=step_axis("Epochs of pretraining", len(errors)),
        yaxis={"title": "Mean squared error", "rangemode": "tozero", "hoverformat": ".4f"},
    )


def route_table(routes: Sequence[QuadrantRoute], outcome: Outcome) -> pd.DataFrame:
    """A row for each quadrant of value and risk, with its model and that model's results."""
    quadrants = quadrant_groups(is_loss=outcome.kind == "loss")
    rows = [
        {
            "Quadrant": quadrant.position,
            "Model": _EXPERT_LABELS[route.model],
            "Customers": route.customers,
            upper_first(outcome.words.people): route.positives,
            "AUC": route.roc_auc,
            "AUC of plain regression": route.baseline_auc,
            "Seconds to train": route.training_seconds,
            "Seconds to score a million": route.scoring_seconds,
        }
        for quadrant, route in zip(quadrants, routes, strict=True)
    ]
    return pd.DataFrame(rows)


def plot_routes(routes: Sequence[QuadrantRoute], outcome: Outcome, caption: str) -> Chart:
    """Plot the AUC of each quadrant's own model, beside plain logistic regression's there.

    A quadrant whose customers all had the same outcome has no AUC, and so no points.
    """
    table = route_table(routes, outcome)
    expert_auc = table["AUC"].astype(float)
    baseline_auc = table["AUC of plain regression"].astype(float)
    positions = list(range(len(routes)))
    expert_points = go.Scatter(
        x=expert_auc,
        y=positions,
        name="The quadrant's own model",
        mode="markers",
        marker={"size": 13, "color": GROUP_COLOURS},
        hovertemplate="%{x:.3f}",
    )
    baseline_points = go.Scatter(
        x=baseline_auc,
        y=positions,
        name="Plain logistic regression",
        mode="markers",
        marker=ring_marker(MUTED, size=19, line_width=2),
        hovertemplate="%{x:.3f}",
    )
    labels = [
        f"{quadrant}: {model}"
        for quadrant, model in zip(table["Quadrant"], table["Model"], strict=True)
    ]
    auc_range = padded_range([0.5, *expert_auc.dropna(), *baseline_auc.dropna()], min_span=0.1)
    return build_chart(
        "routes",
        _routes_title(expert_auc, baseline_auc),
        caption,
        [expert_points, baseline_points],
        table,
        height=_HEIGHT,
        showlegend=True,
        legend=LEGEND_BELOW,
        xaxis={"title": "AUC within the quadrant", "range": auc_range},
        yaxis={**row_axis(labels), "showgrid": True},
    )


def _routes_title(expert_auc: pd.Series, baseline_auc: pd.Series) -> str:
    measured_count = int(expert_auc.head(_HIGH_VALUE_QUADRANT_COUNT).count())
    if not measured_count:
        return "No high-value quadrant has both outcomes, so its network cannot be judged"
    ahead_count = int((expert_auc > baseline_auc).head(_HIGH_VALUE_QUADRANT_COUNT).sum())
    return (
        f"A network is ahead of plain logistic regression in {ahead_count} "
        f"of {format_count(measured_count, 'high-value quadrant')}"
    )
