"""RFM groups, and the moves between them, in words."""

import numpy as np

from churnlab.segments.rfm.groups import BEST_GROUPS, SLIPPED_GROUPS
from churnlab.segments.rfm.moves import GroupMoves
from churnlab.segments.solutions import SegmentSolution
from churnlab.text import format_count, format_date, format_percent, join_with_and
from churnlab.window import Window

# A smaller share of the customers is no finding.
_MIN_SHARE_IN_HEADLINE = 0.01


def headline(solution: SegmentSolution) -> str:
    """The group with the most spend, or else the frequent buyers, or else the largest group."""
    assert solution.rfm
    customer_count = sum(solution.sizes)
    if spend_shares := solution.rfm.spend_shares:
        top = int(np.argmax(spend_shares))
        return (
            f"“{solution.names[top]}” are {solution.sizes[top] / customer_count:.0%} of customers "
            f"and bring {spend_shares[top]:.0%} of the spend"
        )
    best_count = sum(solution.sizes[group] for group in BEST_GROUPS)
    slipped_count = sum(solution.sizes[group] for group in SLIPPED_GROUPS)
    if min(best_count, slipped_count) < _MIN_SHARE_IN_HEADLINE * customer_count:
        largest = int(np.argmax(solution.sizes))
        share = solution.sizes[largest] / customer_count
        return f"The largest group is “{solution.names[largest]}”, with {share:.0%} of customers"
    return (
        f"{best_count / customer_count:.0%} of customers are {_either(solution, BEST_GROUPS)}, "
        f"and {slipped_count / customer_count:.0%} are {_either(solution, SLIPPED_GROUPS)}"
    )


def detail(solution: SegmentSolution, window: Window | None) -> str:
    """How the groups were made, and what their rates are if they have any."""
    text = (
        "Customers are grouped by how recently and how often they bought (RFM). "
        "All that they bought on one day counts once."
    )
    return f"{text} {describe_rates(solution, window)}".strip()


def describe_rates(solution: SegmentSolution, window: Window | None) -> str:
    """What the groups' outcome rates measure, or "" if they have none."""
    assert solution.rfm
    moves = solution.rfm.moves
    if moves is None or all(profile.outcome_rate is None for profile in solution.profiles):
        return ""
    period = f" for {window.length_text}" if window else ""
    return (
        f"A rate is the share of the group's members on {format_date(moves.since)}, active or "
        f"lapsed, who then bought nothing{period}."
    )


def describe_spend(solution: SegmentSolution, group: int) -> str:
    """A group's share of the spend, such as "12.5% of spend", or "" without amounts."""
    assert solution.rfm
    shares = solution.rfm.spend_shares
    return f"{format_percent(shares[group])} of spend" if shares else ""


def moves_headline(solution: SegmentSolution, moves: GroupMoves) -> str:
    """How many of the best customers have slipped or, if none has, how many changed group."""
    slipped_count = moves.between(BEST_GROUPS, SLIPPED_GROUPS)
    if not slipped_count:
        grouped = format_count(moves.moved_count + moves.stayed_count, "customer")
        return f"{moves.moved_count:,} of {grouped} changed group"
    best_count = sum(sum(moves.counts[group]) for group in BEST_GROUPS)
    return (
        f"{slipped_count:,} of {format_count(best_count, 'customer')} in "
        f"{_either(solution, BEST_GROUPS)} slipped to {_either(solution, SLIPPED_GROUPS)}, "
        f"and {moves.between(SLIPPED_GROUPS, BEST_GROUPS):,} came back from there"
    )


def moves_detail(moves: GroupMoves) -> str:
    """A sentence in which every customer is counted once."""
    parts = [
        f"{format_count(moves.moved_count, 'customer')} changed group",
        f"{moves.stayed_count:,} stayed in theirs",
    ]
    if moves.new_count:
        parts.append(f"{moves.new_count:,} bought for the first time")
    text = f"From {moves_period(moves)}, {join_with_and(parts)}."
    if moves.absent_count:
        text += f" The later file lacks {format_count(moves.absent_count, 'earlier customer')}."
    if moves.unknown_count:
        text += (
            f" The earlier group is not known for {format_count(moves.unknown_count, 'customer')} "
            "who had lapsed, and then bought eight times or more."
        )
    return text


def moves_period(moves: GroupMoves) -> str:
    """The two days, such as "3 March 2025 to 1 June 2025"."""
    return f"{format_date(moves.since)} to {format_date(moves.until)}"


def _either(solution: SegmentSolution, groups: tuple[int, ...]) -> str:
    return " or ".join(f"“{solution.names[group]}”" for group in groups)
