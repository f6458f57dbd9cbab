"""One palette and one template. The colours are Okabe and Ito's, extended with Paul Tol's, for colour-blind readers."""

from collections.abc import Sequence
from itertools import chain, cycle

import plotly.graph_objects as go

from churnlab.data.schema import Outcome
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.workspace.leaderboard import LeaderboardEntry

INK, MUTED, GRID, PALE, BLANK = "#1C2733", "#5B6B7B", "#E8EDF2", "#8FA3B5", "#F6F8FA"
BLUE, ORANGE, GREEN, PINK, SKY, RED = (
    "#0B63A5",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
)
_MORE = ("#332288", "#882255", "#999933", "#44AA99", "#661100", "#AA4499", "#117733", "#555555")

SEGMENT_COLOURS = (BLUE, ORANGE, GREEN, PINK, SKY, *_MORE)
METHOD_COLOURS = dict(zip(SEGMENT_METHODS, chain([INK], cycle(SEGMENT_COLOURS)), strict=False))
HEATMAP_SCALE = ((0, BLANK), (1, SKY))
GROUP_COLOURS = (RED, BLUE, ORANGE, PALE)
MODEL_COLOURS = {
    "auto": BLUE,
    "logistic": MUTED,
    "xgboost": ORANGE,
    "spline": GREEN,
    "ann": PINK,
    "lightgbm": SKY,
    "catboost": _MORE[0],
    "naive-bayes": _MORE[2],
}

# A system font, because the PNG download cannot see the page's web fonts.
FONT = "Helvetica Neue, Arial, sans-serif"
_AXIS = {
    "automargin": True,
    "gridcolor": GRID,
    "linecolor": PALE,
    "zeroline": False,
    "fixedrange": True,
    "ticks": "",
    "ticklabelstandoff": 5,
    "tickfont": {"color": MUTED},
    "title": {"font": {"size": 13, "color": MUTED}, "standoff": 10},
}
TEMPLATE = go.layout.Template(
    layout={
        "xaxis": _AXIS,
        "yaxis": _AXIS,
        "hoverlabel": {"bgcolor": "white", "font": {"family": FONT, "color": INK}},
        "legend": {
            "font": {"size": 12},
            "bgcolor": "rgba(255,255,255,0.85)",
            "itemsizing": "constant",
        },
        "colorway": SEGMENT_COLOURS,
    }
)
# Streamlit overwrites these unless the figure itself sets them.
BASE_LAYOUT = {
    "font": {"family": FONT, "size": 13, "color": INK},
    "paper_bgcolor": "white",
    "plot_bgcolor": "white",
}
GUIDE_LINE = {"color": MUTED, "width": 1.2, "dash": "dot"}


def outcome_colour(outcome: Outcome) -> str:
    return RED if outcome.kind == "loss" else GREEN


def model_colours(entries: Sequence[LeaderboardEntry]) -> dict[str, str]:
    """By entry ID. The first model of each kind gets that kind's colour; later ones take the spare colours."""
    spare, own, colours = (
        [colour for colour in _MORE if colour not in MODEL_COLOURS.values()],
        dict(MODEL_COLOURS),
        {},
    )
    used = 0
    for entry in sorted(entries, key=lambda entry: entry.training_order):
        colours[entry.id] = own.pop(entry.report.key, spare[used % len(spare)])
        used += colours[entry.id] in spare
    return colours


def tint(colour: str, strength: float) -> str:
    """The colour mixed with white."""
    channels = (round(255 - (255 - int(colour[i : i + 2], 16)) * strength) for i in (1, 3, 5))
    return "#" + "".join(f"{channel:02X}" for channel in channels)
