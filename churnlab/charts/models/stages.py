"""The diagram of a published system's stages, as boxes and arrows in SVG."""

from collections.abc import Sequence
from html import escape

from churnlab.charts.style import BLUE, FONT, INK, MUTED, PALE, tint
from churnlab.models.entry import DiagramStage

_BOX_WIDTH = 200
_BOX_HEIGHT = 40
# The space between two boxes, which holds the arrow.
_GAP = 16
_DOWNWARD_ARROW_PATH = "M0 2V13M-4 9L0 13L4 9"


def draw_stages(stages: Sequence[DiagramStage], across: bool = False) -> str:
    """Draw the stages from the top down or, with `across`, from the left. Returns SVG source."""
    if across:
        step_x = _BOX_WIDTH + _GAP
        step_y = 0
        arrow = _arrow(f"translate({_BOX_WIDTH} {_BOX_HEIGHT / 2}) rotate(-90)")
    else:
        step_x = 0
        step_y = _BOX_HEIGHT + _GAP
        arrow = _arrow(f"translate({_BOX_WIDTH / 2} {_BOX_HEIGHT})")

    last_position = len(stages) - 1
    groups = []
    for position, stage in enumerate(stages):
        content = _box(stage)
        if position < last_position:
            content += arrow
        offset = f"translate({position * step_x} {position * step_y})"
        groups.append(f'<g transform="{offset}">{content}</g>')

    width = _BOX_WIDTH + step_x * last_position
    height = _BOX_HEIGHT + step_y * last_position
    attributes = f'viewBox="0 0 {width} {height}" font-family="{FONT}" text-anchor="middle"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {attributes}>{"".join(groups)}</svg>'


def describe_stages(stages: Sequence[DiagramStage]) -> str:
    """The stages in words, as the diagram's alternative text for screen readers."""
    return "; then ".join(f"{stage.title}: {stage.detail}" for stage in stages)


def _arrow(transform: str) -> str:
    """An arrow, which the SVG `transform` moves to the edge of a box."""
    return (
        f'<path transform="{transform}" d="{_DOWNWARD_ARROW_PATH}" '
        f'fill="none" stroke="{PALE}" stroke-width="1.5"/>'
    )


def _box(stage: DiagramStage) -> str:
    """A rounded box with the stage's title over its detail."""
    centre = _BOX_WIDTH / 2
    return (
        f'<rect width="{_BOX_WIDTH}" height="{_BOX_HEIGHT}" rx="7" fill="{tint(BLUE, 0.09)}"/>'
        f'<text x="{centre}" y="17" font-size="13" font-weight="bold" fill="{INK}">'
        f"{escape(stage.title)}</text>"
        f'<text x="{centre}" y="32" font-size="12" fill="{MUTED}">{escape(stage.detail)}</text>'
    )
