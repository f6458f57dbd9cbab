"""Placing a name beside each point of a scatter plot, clear of the points and of the other names.

Each name in turn takes the best place that is free, and a thin line leads from it to its point.
Where lines then run through names, other orders are tried.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from churnlab.charts.fitting.axis_labels import axis_shares, axis_units
from churnlab.charts.fitting.margins import PlotSize
from churnlab.charts.fitting.wrapping import wrap_text
from churnlab.charts.labels import escape_lines
from churnlab.charts.style import TICK_FONT
from churnlab.record import Array

# More names than this would hide the points.
_MAX_NAMES = 16

# All sizes are in pixels.
_LABEL_WIDTH = 175
_MAX_LABEL_LINES = 3
_LABEL_PADDING = 2
_POINT_RADIUS = 9
# The distances from a point at which its name is tried, and the directions, from the best.
_DISTANCES = (13, 24, 38, 54, 72, 92, 115, 140, 170, 200)
_DIRECTIONS_IN_DEGREES = (0, 180, 90, 270, *range(10, 360, 20))
# A leading line is tested for overlaps at these shares of its length.
_LINE_SAMPLES = np.linspace(0.1, 1, 16)
# In a wide window or on a slide, a plot is up to this many times as wide and as high as at its
# narrowest. Its points move apart, while each name keeps its distance from its point.
_MAX_STRETCH = np.array([3.0, 1.5])

# A place costs its distance from the point, and this much for each line through a name or a point.
_COST_OF_LINE_THROUGH_NAME = 300
_COST_OF_LINE_THROUGH_POINT = 25
_COST_OF_NO_PLACE = 2000
# These keep the search quick: the places tried for a name, and the names placed in all orders.
_MAX_PLACES = 120
_MAX_NAMES_TRIED = 80

# The side of a name at which its line ends, by the sign of the name's offset from its point.
_X_ANCHORS = {-1: "right", 0: "center", 1: "left"}
_Y_ANCHORS = {-1: "bottom", 0: "middle", 1: "top"}

# A box is three pairs of x and y: its point, its centre's offset from there, and half of its size.
_POINT = 0
_OFFSET = 1
_HALF_SIZE = 2


class _Places(NamedTuple):
    """The boxes that one point's name could take, and what each costs while no other is taken."""

    boxes: Array
    costs: Array


def place_point_labels(
    points: pd.DataFrame, layout: dict[str, Any], plot: PlotSize
) -> list[dict[str, Any]]:
    """Make an annotation for each point that has a label, if there is a free place for it.

    Parameters
    ----------
    points
        A row for each point, with its `x` and `y`, its `label` as plain text, its `colour`, and
        whether it `is_joined` to others by a line from left to right. The first 16 labels are
        drawn. Any other point is only kept uncovered.
    layout
        The chart's layout, in which both axes have a range.
    plot
        The size of the plot when the chart is at its narrowest.
    """
    x_axis = layout["xaxis"]
    y_axis = layout["yaxis"]
    plot_size = np.array([plot.width, plot.height])
    # Pixels count from the top left corner.
    shares = [axis_shares(x_axis, points["x"]), 1 - axis_shares(y_axis, points["y"])]
    positions = np.column_stack(shares) * plot_size
    point_boxes = _boxes(positions, 0, _POINT_RADIUS)
    drawn_line = _joining_line(positions[points["is_joined"].to_numpy()])

    lines = [wrap_text(text, _LABEL_WIDTH, _MAX_LABEL_LINES, TICK_FONT) for text in points["label"]]
    named_rows = [row for row, label_lines in enumerate(lines) if label_lines][:_MAX_NAMES]
    places = {
        row: _price_places(_places_around(positions[row], lines[row], plot_size), point_boxes, row)
        for row in named_rows
    }

    xs = axis_units(x_axis, points["x"])
    ys = axis_units(y_axis, points["y"])
    annotations = [
        _annotation(xs[row], ys[row], lines[row], points["colour"].iloc[row], place)
        for row, place in _best_arrangement(places, drawn_line).items()
    ]
    # The longest lines are drawn first, so that one which has to cross a name passes behind it.
    return sorted(annotations, key=lambda note: -np.hypot(note["ax"], note["ay"]))


def _price_places(boxes: Array, point_boxes: Array, row: int) -> _Places:
    """Keep the nearest places for one point's name, of those that cover no point."""
    boxes = boxes[~_overlaps(boxes, point_boxes).any(axis=1)][:_MAX_PLACES]
    other_points = np.delete(point_boxes, row, axis=0)
    crosses_point = _overlaps(_leading_lines(boxes), other_points).any(axis=(1, 2))
    distances = np.linalg.norm(_line_ends(boxes), axis=1).round()
    return _Places(boxes, distances + _COST_OF_LINE_THROUGH_POINT * crosses_point)


def _best_arrangement(places: dict[int, _Places], drawn_line: Array) -> dict[int, Array]:
    """Choose one of each point's `places`. The choice is the same every time."""
    rng = np.random.default_rng(0)
    order = list(places)
    arrangements = []
    for _ in range(max(1, _MAX_NAMES_TRIED // max(1, len(order)))):
        chosen, costs = _arrange({row: places[row] for row in order}, drawn_line)
        arrangements.append((sum(costs), chosen))
        if max(costs, default=0) < _COST_OF_LINE_THROUGH_NAME:
            break
        rng.shuffle(order)
    _, best = min(arrangements, key=lambda arrangement: arrangement[0])
    return best


def _arrange(places: dict[int, _Places], drawn_line: Array) -> tuple[dict[int, Array], list[float]]:
    """Give each point in turn its cheapest free place. Returns the places, and their costs."""
    name_boxes = drawn_line[:0]
    line_boxes = drawn_line
    chosen = {}
    costs: list[float] = []
    for row, around in places.items():
        is_free = ~_overlaps(around.boxes, name_boxes).any(axis=1)
        if not is_free.any():
            costs.append(_COST_OF_NO_PLACE)
            continue
        free = around.boxes[is_free]
        leads = _leading_lines(free)
        names_crossed = _overlaps(leads, name_boxes).any(axis=1).sum(axis=1)
        is_crossed = _overlaps(free, line_boxes).any(axis=1)
        cost = around.costs[is_free] + _COST_OF_LINE_THROUGH_NAME * (names_crossed + is_crossed)
        cheapest = cost.argmin()
        chosen[row] = free[cheapest]
        costs.append(cost[cheapest])
        name_boxes = np.concatenate([name_boxes, [free[cheapest]]])
        line_boxes = np.concatenate([line_boxes, leads[cheapest]])
    return chosen, costs


def _boxes(positions: Any, offsets: Any, half_sizes: Any) -> Array:
    """Boxes from their three parts, of which any may be the same for all."""
    return np.stack(np.broadcast_arrays(positions, offsets, half_sizes), axis=-2).astype(float)


def _places_around(position: Array, lines: list[str], plot_size: Array) -> Array:
    """The boxes inside the plot that a point's name could take, the nearest first."""
    size = np.array([TICK_FONT.widest(lines), len(lines) * TICK_FONT.line_height])
    half_size = size / 2 + _LABEL_PADDING
    angles = np.radians(_DIRECTIONS_IN_DEGREES)
    directions = np.column_stack([np.cos(angles), -np.sin(angles)]).round(3)
    # The distance is to the box's nearest side or corner, and not to its centre.
    to_centre = np.sign(directions) * half_size
    offsets = np.concatenate([directions * distance + to_centre for distance in _DISTANCES])
    centres = position + offsets
    is_inside = ((centres >= half_size) & (centres <= plot_size - half_size)).all(axis=1)
    return _boxes(position, offsets[is_inside], half_size)


def _overlaps(boxes: Array, others: Array) -> Array:
    """For each box and each of the others, whether they overlap at any stretch of the plot."""
    boxes = boxes[..., np.newaxis, :, :]
    apart = boxes[..., _POINT, :] - others[:, _POINT]
    offset = boxes[..., _OFFSET, :] - others[:, _OFFSET]
    reach = boxes[..., _HALF_SIZE, :] + others[:, _HALF_SIZE]
    narrow = apart + offset
    stretched = apart * _MAX_STRETCH + offset
    meet = (np.minimum(narrow, stretched) < reach) & (np.maximum(narrow, stretched) > -reach)
    return meet.all(axis=-1)


def _line_ends(places: Array) -> Array:
    """For each place, the offset from its point to its nearest side or corner."""
    offsets = places[..., _OFFSET, :]
    return offsets - np.sign(offsets) * places[..., _HALF_SIZE, :]


def _leading_lines(places: Array) -> Array:
    """For each place, tiny boxes along the line to it from its point."""
    offsets = _line_ends(places)[:, np.newaxis] * _LINE_SAMPLES[:, np.newaxis]
    return _boxes(places[:, np.newaxis, _POINT], offsets, 1)


def _joining_line(positions: Array) -> Array:
    """Tiny boxes along the line that joins these points from left to right."""
    in_order = positions[positions[:, 0].argsort()]
    samples = [np.linspace(start, end, len(_LINE_SAMPLES)) for start, end in pairwise(in_order)]
    return _boxes(np.reshape(samples, (-1, 2)), 0, 1)


def _annotation(x: float, y: float, lines: list[str], colour: str, place: Array) -> dict[str, Any]:
    offset_x, offset_y = _line_ends(place).round()
    return {
        "x": x,
        "y": y,
        "ax": offset_x,
        "ay": offset_y,
        "xanchor": _X_ANCHORS[np.sign(offset_x)],
        "yanchor": _Y_ANCHORS[np.sign(offset_y)],
        "text": escape_lines(lines),
        "font": {"size": TICK_FONT.size},
        "bgcolor": "rgba(255,255,255,0.9)",
        "borderpad": 0,
        "arrowcolor": colour,
        "arrowwidth": 1,
        "arrowhead": 0,
        "standoff": _POINT_RADIUS - 2,
    }
