"""A card for each segment, with its size, its outcome rate and what sets it apart."""

import math

import streamlit as st

from churnlab.charts.style import SEGMENT_COLOURS
from churnlab.data.outcome import Outcome
from churnlab.report.wording import rfm_words
from churnlab.segments.profiles import SegmentProfile
from churnlab.segments.solutions import SegmentSolution
from churnlab.text import format_percent
from churnlab.ui.widgets.layout import column_grid
from churnlab.ui.widgets.text import escape_markdown

_TRAITS_ON_A_CARD = 3
_RFM_CARDS_PER_ROW = 5
# Unicode's invisible isolate marks keep right-to-left text from reordering the numbers after it.
_BEGIN_ISOLATE = "\u2068"
_END_ISOLATE = "\u2069"


def show(solution: SegmentSolution, outcome: Outcome | None) -> None:
    """Show the cards: up to four in one row, and more than that in rows of three."""
    customer_count = sum(solution.sizes)
    per_row = solution.k if solution.k <= 4 else 3
    places = column_grid(solution.k, per_row)
    for index, profile in enumerate(solution.profiles):
        with places[index].container(border=True, height="stretch", gap="xsmall"):
            st.markdown(f"##### {_dot_and_title(solution, index)}", anchors=False)
            st.markdown(_describe_size_and_rate(profile, customer_count, outcome))
            st.markdown(_describe_top_traits(profile))


def show_rfm_groups(solution: SegmentSolution, outcome: Outcome | None) -> None:
    """Show a card for each RFM group that has customers, in one row or two even ones."""
    assert solution.rfm
    groups = solution.filled_segments
    row_count = math.ceil(len(groups) / _RFM_CARDS_PER_ROW)
    places = column_grid(len(groups), per_row=math.ceil(len(groups) / row_count))
    for place, group in zip(places, groups, strict=False):
        profile = solution.profiles[group]
        share = format_percent(profile.size / sum(solution.sizes))
        lines = [f"**{profile.size:,}** customers ({share})"]
        if spend := rfm_words.describe_spend(solution, group):
            lines.append(spend)
        if outcome is not None and profile.outcome_rate is not None:
            lines.append(f"{format_percent(profile.outcome_rate)} {outcome.words.rate}")
        with place.container(border=True, height="stretch", gap="xsmall"):
            st.markdown(f"###### {_dot_and_title(solution, group)}", anchors=False)
            st.markdown("  \n".join(f":small[{line}]" for line in lines))
            st.caption(solution.rfm.definition(group))


def _dot_and_title(solution: SegmentSolution, segment: int) -> str:
    dot = f':color[●]{{foreground="{SEGMENT_COLOURS[segment]}"}}'
    return f"{dot} {escape_markdown(solution.titles[segment])}"


def _describe_size_and_rate(
    profile: SegmentProfile, customer_count: int, outcome: Outcome | None
) -> str:
    text = f"**{profile.size:,}** customers ({profile.size / customer_count:.0%})"
    if outcome is not None and profile.outcome_rate is not None:
        text += (
            f" · {outcome.words.rate}\N{NO-BREAK SPACE}**{format_percent(profile.outcome_rate)}**"
        )
    return text


def _describe_top_traits(profile: SegmentProfile) -> str:
    """Return a line for each of the most distinctive traits, with everyone's value beside it."""
    lines = []
    for index in profile.top[:_TRAITS_ON_A_CARD]:
        trait = profile.traits[index]
        title = f"{_BEGIN_ISOLATE}{escape_markdown(trait.title)}{_END_ISOLATE}"
        inside = trait.format_value(trait.inside)
        overall = trait.format_value(trait.overall)
        lines.append(f":small[{title} **{inside}** :gray[(all:&nbsp;{overall})]]")
    return "  \n".join(lines)
