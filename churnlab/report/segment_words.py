"""Segments in the words of their page and their slides."""

import numpy as np

from churnlab.data.schema import Outcome
from churnlab.segments.profiles import Profile
from churnlab.segments.solutions import Solution
from churnlab.text import percent
from churnlab.workspace.records import SegmentRun


def answer(run: SegmentRun, solution: Solution) -> str:
    text, outcome = f"Your customers fall into {run.k} segments", run.request.roles.outcome
    if outcome is None:
        return text
    if not run.sweep.solution(run.k).rates_differ:
        return f"{text}, whose {outcome.words.rate}s cannot be told apart"
    rates = [profile.outcome_rate or 0.0 for profile in solution.profiles]
    top = Solution.letter(int(np.argmax(rates)))
    return f"{text}; segment {top} has the highest {outcome.words.rate}, {percent(max(rates))}"


def facts(solution: Solution, index: int, outcome: Outcome | None) -> str:
    profile = solution.profiles[index]
    text = f"{profile.size:,} customers ({profile.size / sum(solution.sizes):.0%})"
    if outcome is None or profile.outcome_rate is None:
        return text
    return f"{text}, with a {outcome.words.rate} of {percent(profile.outcome_rate)}"


def traits(profile: Profile, most: int) -> str:
    return " ".join(f"{profile.traits[index].worded}." for index in profile.top[: min(most, 2)])
