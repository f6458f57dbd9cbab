"""Charts of what is particular to a published system."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.frame import LEGEND_BELOW, Chart, bar_axis, bars, compose, named_rows, padded
from churnlab.charts.style import BLUE, GROUPS, MUTED, PALE, outcome_colour
from churnlab.data.schema import Outcome
from churnlab.models.classifiers.refined import Refinement
from churnlab.models.findings import Clusters, Route
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.text import counted, percent, upper_first
from churnlab.value.quadrants import quadrants

EXPERT_LABELS = {"lstm": "Two-layer LSTM", "ann": "Three-layer ANN", "logistic": "Logistic regression"}
_HEIGHT = 370


def clusters(found: Clusters, outcome: Outcome, source: str) -> Chart:
    profiles = sorted(found.profiles, key=lambda profile: -(profile.outcome_rate or 0))
    rates, everyone = [p.outcome_rate or 0 for p in profiles], sum(p.size for p in profiles)
    shares, rate = [p.size / everyone for p in profiles], upper_first(outcome.words.rate)
    texts = [f"{percent(own)} · {share:.0%} of customers" for own, share in zip(rates, shares, strict=True)]
    return compose(
        f"clusters-{found.method}",
        f"{SEGMENT_METHODS[found.method].label} found {counted(len(profiles), 'segment')}, with a "
        f"{outcome.words.rate} from {percent(rates[-1])} to {percent(rates[0])}",
        f"{source} · first fold",
        [bars(rates, texts, outcome_colour(outcome))],
        pd.DataFrame({"Segment": [p.name for p in profiles], "Share of customers": shares, rate: rates}),
        height=_HEIGHT,
        bargap=0.45,
        xaxis=bar_axis(rate, rates[0] * 2.1 or 1, tickformat=".0%"),
        yaxis=named_rows((profile.name for profile in profiles), 28, 3),
    )


def refinements(found: Sequence[Refinement], source: str) -> Chart:
    fits, changes = [f"Fit {n}" for n in range(1, len(found) + 1)], [one.after / one.before - 1 for one in found]
    texts = [f"{change:+.2%} · {'kept' if change < 0 else 'not kept'}" for change in changes]
    reach = 2.2 * max(*map(abs, changes), 0.001)
    table = pd.DataFrame([(one.before, one.after, one.kept) for one in found], columns=["Before", "After", "Kept"])
    return compose(
        "refinement",
        f"Butterfly search improved {sum(one.kept for one in found)} of {counted(len(found), 'fit')}",
        f"{source} · on a tenth of each fit's rows, set aside",
        [bars(changes, texts, [BLUE if one.kept else PALE for one in found])],
        table.assign(Fit=fits)[["Fit", *table]],
        height=_HEIGHT,
        bargap=0.45,
        xaxis=bar_axis("Change in log loss", reach, tickformat="+.1%", zeroline=True, zerolinecolor=PALE)
        | {"range": [-reach, reach]},
        yaxis=named_rows(fits),
    )


def rebuilding(errors: Sequence[float], source: str) -> Chart:
    table = pd.DataFrame({"Epoch": range(1, len(errors) + 1), "Mean squared error": errors})
    return compose(
        "rebuilding",
        f"Learning to rebuild its input, the autoencoder's error went from {errors[0]:.3f} to {errors[-1]:.3f}",
        f"{source} · first fold, before it saw any outcome",
        [go.Scatter(x=table["Epoch"], y=errors, mode="lines+markers", line={"color": BLUE, "width": 2.5})],
        table,
        height=_HEIGHT,
        xaxis={"title": "Epochs of pretraining", "dtick": 1, "showgrid": False},
        yaxis={"title": "Mean squared error", "rangemode": "tozero", "hoverformat": ".4f"},
    )


def route_table(found: Sequence[Route], outcome: Outcome) -> pd.DataFrame:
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
        for group, route in zip(quadrants(outcome.kind == "loss"), found, strict=True)
    )


def routes(found: Sequence[Route], outcome: Outcome, source: str) -> Chart:
    table = route_table(found, outcome)
    own, plain, rows = table["AUC"].astype(float), table["AUC of plain regression"].astype(float), list(table.index)
    ahead, judged = int((own > plain)[:2].sum()), int(own[:2].notna().sum())
    title = f"A network is ahead of plain logistic regression in {ahead} of {counted(judged, 'high-value quadrant')}"
    dots = {"y": rows, "mode": "markers", "hovertemplate": "%{x:.3f}"}
    ring = {"size": 19, "symbol": "circle-open", "color": MUTED, "line": {"width": 2}}
    return compose(
        "routes",
        title if judged else "No high-value quadrant has both outcomes, so its network cannot be judged",
        source,
        [
            go.Scatter(x=own, name="The quadrant's own model", marker={"size": 13, "color": GROUPS}, **dots),
            go.Scatter(x=plain, name="Plain logistic regression", marker=ring, **dots),
        ],
        table,
        height=_HEIGHT,
        showlegend=True,
        legend=LEGEND_BELOW,
        xaxis={"title": "AUC within the quadrant", "range": padded([0.5, *own.dropna(), *plain.dropna()], 0.1)},
        yaxis=named_rows((f"{a}: {b}" for a, b in zip(table["Quadrant"], table["Model"], strict=True)), 24, 3)
        | {"showgrid": True},
    )
