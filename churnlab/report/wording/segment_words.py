"""Segments in words, for the Segments page and the report."""

from churnlab.segments.profiles import SegmentProfile
from churnlab.segments.solutions import SegmentSolution
from churnlab.text import format_percent
from churnlab.workflows.scoring.segments import ChosenSegments


def headline(segments: ChosenSegments) -> str:
    """How many segments there are and, if their rates clearly differ, which has the highest."""
    text = f"Your customers fall into {segments.run.k} segments"
    outcome = segments.outcome
    if outcome is None:
        return text
    if not segments.rates_differ:
        return f"{text}, whose {outcome.words.rate}s cannot be told apart"
    rates = [profile.outcome_rate or 0.0 for profile in segments.solution.profiles]
    highest_rate = max(rates)
    letter = SegmentSolution.letter(rates.index(highest_rate))
    return (
        f"{text}; segment {letter} has the highest {outcome.words.rate}, "
        f"{_format_rate(highest_rate, segments)}"
    )


def describe_size_and_rate(segments: ChosenSegments, segment: int) -> str:
    """One segment's size and rate, such as "412 customers (34%), with a churn rate of 9.5%"."""
    profile = segments.solution.profiles[segment]
    share = profile.size / sum(segments.solution.sizes)
    text = f"{profile.size:,} customers ({share:.0%})"
    outcome = segments.outcome
    if outcome is None or profile.outcome_rate is None:
        return text
    return f"{text}, with a {outcome.words.rate} of {_format_rate(profile.outcome_rate, segments)}"


def describe_traits(profile: SegmentProfile, trait_count: int) -> str:
    """A sentence for each of a segment's `trait_count` most distinctive traits."""
    top_traits = [profile.traits[trait_index] for trait_index in profile.top[:trait_count]]
    return " ".join(f"{trait.comparison_text}." for trait in top_traits)


def _format_rate(rate: float, segments: ChosenSegments) -> str:
    """A rate with the period that it covers, where that is known, such as "9.5% in 3 months"."""
    if segments.window is None:
        return format_percent(rate)
    return f"{format_percent(rate)} in {segments.window.length_text}"
