"""What a run stores about its RFM groups, beside what all segments have."""

from churnlab.record import Record
from churnlab.segments.rfm.groups import RFM_GROUPS
from churnlab.segments.rfm.moves import GroupMoves
from churnlab.segments.rfm.scoring import RfmSegmenter
from churnlab.text import format_count


class RfmSummary(Record):
    """The cut points of a dataset's RFM groups, their spend, and who has moved between them.

    Attributes
    ----------
    segmenter : RfmSegmenter
        The cut points, which also place the customers of a later file.
    spend_shares : tuple of float
        Each group's share of all that was spent. It is empty if the dataset has no amounts.
    moves : GroupMoves or None
        The moves from the latest cut-off to the as-of day, if the dataset has a cut-off.
    """

    segmenter: RfmSegmenter
    spend_shares: tuple[float, ...] = ()
    moves: GroupMoves | None = None

    def definition(self, group: int) -> str:
        """Say who is in a group, as in "Bought in the last 24 days, 6 or more times in all"."""
        fewest_days, most_days = self.segmenter.recency_range(RFM_GROUPS[group].recency)
        fewest, most = self.segmenter.frequency_range(RFM_GROUPS[group].frequency)
        return f"{_describe_recency(fewest_days, most_days)}, {_describe_frequency(fewest, most)}"


def _describe_recency(fewest_days: int, most_days: int | None) -> str:
    if most_days is None:
        return f"Last bought over {format_count(fewest_days - 1, 'day')} ago"
    if most_days == 1:
        return "Bought on the last day"
    if fewest_days == 1:
        return f"Bought in the last {most_days:,} days"
    if fewest_days == most_days:
        return f"Last bought {most_days:,} days ago"
    return f"Last bought {fewest_days:,} to {most_days:,} days ago"


def _describe_frequency(fewest: int, most: int | None) -> str:
    if most is None:
        return f"{fewest:,} or more times in all"
    if most == 1:
        return "only once"
    if fewest == most:
        return f"{most:,} times in all"
    joint = "or" if most == fewest + 1 else "to"
    return f"{fewest:,} {joint} {most:,} times in all"
