"""Segments in the words of their page and their slides."""

import numpy as np

from churnlab.segments.profiles import SegmentProfile
from churnlab.segments.solutions import SegmentSolution
from churnlab.text import format_percent
from churnlab.workflows.scoring.segments import ChosenSegments


def headline(found: ChosenSegments) -> str:
    text, outcome = (
        f"Your customers fall into {found.run.k} segments",
        found.run.request.roles.outcome,
    )
    if outcome is None:
        return text
    if not found.rates_differ:
        return f"{text}, whose {outcome.words.rate}s cannot be told apart"
    rates = [profile.outcome_rate or 0.0 for profile in found.solution.profiles]
    top = SegmentSolution.letter(int(np.argmax(rates)))
    return f"{text}; segment {top} has the highest {outcome.words.rate}, {format_percent(max(rates))}{_in_window(found)}"


def describe_size_and_rate(found: ChosenSegments, index: int) -> str:
    profile, outcome = found.solution.profiles[index], found.run.request.roles.outcome
    text = f"{profile.size:,} customers ({profile.size / sum(found.solution.sizes):.0%})"
    if outcome is None or profile.outcome_rate is None:
        return text
    return f"{text}, with a {outcome.words.rate} of {format_percent(profile.outcome_rate)}{_in_window(found)}"


def describe_traits(profile: SegmentProfile, most: int) -> str:
    return " ".join(
        f"{profile.traits[index].comparison_text}." for index in profile.top[: min(most, 2)]
    )


def _in_window(found: ChosenSegments) -> str:
    return f" in {found.window.length_text}" if found.window else ""
