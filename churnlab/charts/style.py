"""The one palette and the one Plotly template.

The colours are Okabe and Ito's, extended with Paul Tol's, so that colour-blind readers can tell
them apart. An outcome, a segment, a model and a quadrant keep their colour on every page.
"""

from collections.abc import Sequence
from itertools import chain, cycle

import plotly.graph_objects as go

from churnlab.charts.fitting.text_size import Font
from churnlab.data.outcome import Outcome
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.workspace.leaderboard import LeaderboardEntry

# The greys, from dark to light.
INK = "#1C2733"  # Text.
MUTED = "#5B6B7B"  # Small print and axis labels.
PALE = "#8FA3B5"  # Axis lines, and the bars that others are compared with.
GRID = "#E8EDF2"  # Grid lines.
BLANK = "#F6F8FA"  # Backgrounds.

BLUE = "#0B63A5"
ORANGE = "#E69F00"
GREEN = "#009E73"
PINK = "#CC79A7"
SKY = "#56B4E9"
RED = "#D55E00"

_INDIGO = "#332288"
_OLIVE = "#999933"
_EXTRA_COLOURS = (_INDIGO, "#882255", _OLIVE, "#44AA99", "#661100", "#AA4499", "#117733", "#555555")

# By a segment's position, the largest first.
SEGMENT_COLOURS = (BLUE, ORANGE, GREEN, PINK, SKY, *_EXTRA_COLOURS)
# By a segment method's name. The catalogue's first method is INK, and the others follow in order.
METHOD_COLOURS = dict(zip(SEGMENT_METHODS, chain([INK], cycle(SEGMENT_COLOURS)), strict=False))
# By the rank of a group of customers on the Value page, the most urgent first.
GROUP_COLOURS = (RED, BLUE, ORANGE, PALE)
# By a model's name in the catalogue. `model_colours` finds a colour for the others.
MODEL_COLOURS = {
    "auto": BLUE,
    "logistic": MUTED,
    "xgboost": ORANGE,
    "spline": GREEN,
    "ann": PINK,
    "lightgbm": SKY,
    "catboost": _INDIGO,
    "naive-bayes": _OLIVE,
}
HEATMAP_SCALE = ((0, BLANK), (1, SKY))

# A system font, because the PNG download cannot see the page's web fonts. These three have
# the same widths, which `fitting/text_size.py` lists.
FONT = "Arial, Helvetica, Liberation Sans, sans-serif"
TITLE_FONT = Font(15, is_bold=True)
CAPTION_FONT = Font(11.5)
TEXT_FONT = Font(13)
TICK_FONT = Font(12)
LEGEND_FONT = Font(12)
# The pixels between a plot and its ticks' labels, and between those and the axis's title.
TICK_GAP = 5
AXIS_TITLE_GAP = 10

_AXIS = {
    "automargin": True,
    "gridcolor": GRID,
    "linecolor": PALE,
    "zeroline": False,
    "fixedrange": True,
    "ticks": "",
    # Plotly would drop a label without a word if it came close to the edge.
    "ticklabeloverflow": "allow",
    "ticklabelstandoff": TICK_GAP,
    "tickfont": {"size": TICK_FONT.size, "color": MUTED},
    "title": {"font": {"size": TEXT_FONT.size, "color": MUTED}, "standoff": AXIS_TITLE_GAP},
}
TEMPLATE = go.layout.Template(
    layout={
        "xaxis": _AXIS,
        "yaxis": _AXIS,
        "hoverlabel": {"bgcolor": "white", "font": {"family": FONT, "color": INK}},
        "legend": {
            "font": {"size": LEGEND_FONT.size},
            "bgcolor": "rgba(255,255,255,0.85)",
            "itemsizing": "constant",
        },
        "colorway": SEGMENT_COLOURS,
    }
)
# These are not in the template, as Streamlit overwrites them unless the figure itself sets them.
BASE_LAYOUT = {
    "font": {"family": FONT, "size": TEXT_FONT.size, "color": INK},
    "paper_bgcolor": "white",
    "plot_bgcolor": "white",
}
# A line that only helps to read a chart, such as a cut-off or the result of guessing.
GUIDE_LINE = {"color": MUTED, "width": 1.2, "dash": "dot"}
LEGEND_BELOW = {
    "orientation": "h",
    "x": 0,
    "xref": "container",
    "y": 0,
    "yref": "container",
    "yanchor": "bottom",
    # As a share of the chart's height. Plotly would hide the rest of a long legend, to scroll to.
    "maxheight": 1,
}


def outcome_colour(outcome: Outcome) -> str:
    """Red for a loss such as churn, and green for a gain such as a purchase."""
    return RED if outcome.kind == "loss" else GREEN


def model_colours(entries: Sequence[LeaderboardEntry]) -> dict[str, str]:
    """A colour for each entry of a leaderboard, by the entry's ID.

    The first XGBoost model, say, gets XGBoost's colour in MODEL_COLOURS. A second one, and any
    model that is not listed there, takes the next spare colour. Colours are given out in the order
    of training, so a new run recolours no earlier one.
    """
    unclaimed = dict(MODEL_COLOURS)
    spare_colours = cycle(
        colour for colour in _EXTRA_COLOURS if colour not in MODEL_COLOURS.values()
    )
    colours = {}
    for entry in sorted(entries, key=lambda entry: entry.training_order):
        if entry.report.key in unclaimed:
            colours[entry.id] = unclaimed.pop(entry.report.key)
        else:
            colours[entry.id] = next(spare_colours)
    return colours


def tint(colour: str, strength: float) -> str:
    """Mix a "#RRGGBB" colour with white: a `strength` of 0 gives white, and 1 the colour itself."""
    channels = bytes.fromhex(colour.removeprefix("#"))
    mixed = [round(255 - (255 - channel) * strength) for channel in channels]
    return "#" + "".join(f"{channel:02X}" for channel in mixed)
