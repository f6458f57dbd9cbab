"""What `segment` and `assign` print about RFM groups, and about the moves between them."""

from typing import Any

import click

from churnlab.cli.terminal import print_table
from churnlab.report.wording import rfm_words
from churnlab.segments.rfm.moves import GroupMoves, earlier_labels, later_labels
from churnlab.segments.solutions import SegmentSolution
from churnlab.text import format_percent
from churnlab.window import Window

_MOVES_PRINTED = 10


def groups_json(solution: SegmentSolution) -> dict[str, Any] | None:
    """Return the cut points and each group's figures, or None if these are no RFM groups."""
    rfm = solution.rfm
    if rfm is None:
        return None
    groups = [
        {
            "segment": solution.letter(group),
            "name": solution.names[group],
            "definition": rfm.definition(group),
            "customers": profile.size,
            "spend_share": rfm.spend_shares[group] if rfm.spend_shares else None,
            "outcome_rate": profile.outcome_rate,
        }
        for group, profile in enumerate(solution.profiles)
    ]
    cut_points = {
        "recency": rfm.segmenter.recency_cuts,
        "frequency": rfm.segmenter.frequency_cuts,
        "monetary": rfm.segmenter.monetary_cuts or None,
    }
    return {"cut_points": cut_points, "groups": groups}


def moves_json(solution: SegmentSolution, moves: GroupMoves | None) -> dict[str, Any] | None:
    """Return the totals of the moves, and the count of each pair of groups that has any."""
    if moves is None:
        return None
    before_names = earlier_labels(solution.names)
    after_names = later_labels(solution.names)
    counts = [
        {"from": before_names[before], "to": after_names[after], "customers": count}
        for before, row in enumerate(moves.counts)
        for after, count in enumerate(row)
        if count
    ]
    return {
        "since": moves.since.isoformat(),
        "until": moves.until.isoformat(),
        "moved": moves.moved_count,
        "stayed": moves.stayed_count,
        "new": moves.new_count,
        "unknown": moves.unknown_count,
        "absent": moves.absent_count,
        "counts": counts,
    }


def print_groups(solution: SegmentSolution, window: Window | None) -> None:
    """Print each group's definition, size, share of the spend and outcome rate."""
    rfm = solution.rfm
    assert rfm
    rows = []
    for group in solution.filled_segments:
        profile = solution.profiles[group]
        spend = format_percent(rfm.spend_shares[group]) if rfm.spend_shares else ""
        rate = "" if profile.outcome_rate is None else format_percent(profile.outcome_rate)
        rows.append(
            (solution.titles[group], rfm.definition(group), f"{profile.size:,}", spend, rate)
        )
    print_table(["Segment", "Who", "Customers", "Share of spend", "Outcome rate"], rows)
    click.echo(rfm_words.detail(solution, window))


def print_moves(solution: SegmentSolution, moves: GroupMoves) -> None:
    """Print the finding about the moves, their totals, and the commonest ones."""
    click.echo()
    click.echo(f"{rfm_words.moves_headline(solution, moves)}.")
    click.echo(rfm_words.moves_detail(moves))
    rows = [
        (solution.names[before], solution.names[after], f"{count:,}")
        for before, after, count in moves.largest(_MOVES_PRINTED)
    ]
    if rows:
        print_table(["Commonest moves, from", "To", "Customers"], rows)
