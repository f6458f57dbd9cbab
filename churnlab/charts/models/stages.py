"""A system's stages as boxes and arrows, in SVG."""

from collections.abc import Sequence
from html import escape

from churnlab.charts.style import BLUE, FONT, INK, MUTED, PALE, tint
from churnlab.models.entry import DiagramStage

_WIDTH, _HEIGHT, _GAP = 200, 40, 16


def draw_stages(stages: Sequence[DiagramStage], across: bool = False) -> str:
    """From the top down or, with `across`, from the left."""
    step_x, step_y = (_WIDTH + _GAP, 0) if across else (0, _HEIGHT + _GAP)
    place = (
        f"translate({_WIDTH} {_HEIGHT / 2}) rotate(-90)"
        if across
        else f"translate({_WIDTH / 2} {_HEIGHT})"
    )
    arrow = f'<path transform="{place}" d="M0 2V13M-4 9L0 13L4 9" fill="none" stroke="{PALE}" stroke-width="1.5"/>'
    boxes = [
        f'<g transform="translate({n * step_x} {n * step_y})">{_box(stage)}{arrow * (n + 1 < len(stages))}</g>'
        for n, stage in enumerate(stages)
    ]
    width, height = _WIDTH + step_x * (len(stages) - 1), _HEIGHT + step_y * (len(stages) - 1)
    frame = f'viewBox="0 0 {width} {height}" font-family="{FONT}" text-anchor="middle"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>{"".join(boxes)}</svg>'


def describe_stages(stages: Sequence[DiagramStage]) -> str:
    return "; then ".join(f"{stage.title}: {stage.detail}" for stage in stages)


def _box(stage: DiagramStage) -> str:
    return (
        f'<rect width="{_WIDTH}" height="{_HEIGHT}" rx="7" fill="{tint(BLUE, 0.09)}"/>'
        f'<text x="{_WIDTH / 2}" y="17" font-size="13" font-weight="bold" fill="{INK}">{escape(stage.title)}</text>'
        f'<text x="{_WIDTH / 2}" y="32" font-size="12" fill="{MUTED}">{escape(stage.detail)}</text>'
    )
