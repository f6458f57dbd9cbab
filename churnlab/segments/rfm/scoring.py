"""Score customers from 1 to 5 by fifths, and keep the cut points to score others alike."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd

from churnlab.data.sources.rfm_inputs import RfmColumns
from churnlab.record import Array, Record
from churnlab.segments.rfm.groups import GROUP_COUNT, TOP_SCORE, group_of_scores

_FIFTHS = (0.2, 0.4, 0.6, 0.8)
# Nobody counts as gone quiet after fewer days than this, unless the whole window is shorter.
_MIN_QUIET_DAYS = 30


class RfmSegmenter(Record):
    """The cut points between the five scores of each measure. A cut point ends its range.

    Attributes
    ----------
    recency_column, frequency_column, monetary_column : str
        The columns that are scored. The last is None if the dataset has no amounts.
    recency_cuts : tuple of int
        The most days since the last purchase that get the scores 5, 4, 3 and 2.
    frequency_cuts : tuple of int
        The most purchases that get the scores 1, 2, 3 and 4.
    monetary_cuts : tuple of float
        The largest spends that get the scores 1, 2, 3 and 4, or none without amounts.
    """

    recency_column: str
    frequency_column: str
    monetary_column: str | None = None
    recency_cuts: tuple[int, ...]
    frequency_cuts: tuple[int, ...]
    monetary_cuts: tuple[float, ...] = ()

    @classmethod
    def fit(cls, frame: pd.DataFrame, columns: RfmColumns, window_days: float) -> Self:
        """Find the cut points of some customers.

        Parameters
        ----------
        frame : DataFrame
            The customers, with at least the `columns`.
        columns : RfmColumns
            Which of them hold recency, frequency and monetary value.
        window_days : float
            The days without a purchase after which a customer has lapsed.

        Returns
        -------
        RfmSegmenter
        """
        monetary_cuts = []
        if columns.monetary:
            monetary_cuts = _quantiles(frame[columns.monetary].to_numpy(), _FIFTHS)
        return cls(
            recency_column=columns.recency,
            frequency_column=columns.frequency,
            monetary_column=columns.monetary,
            recency_cuts=_recency_cuts(frame[columns.recency].to_numpy(), int(window_days)),
            frequency_cuts=_frequency_cuts(frame[columns.frequency].to_numpy()),
            monetary_cuts=monetary_cuts,
        )

    @property
    def columns(self) -> list[str]:
        """The names of the columns that are scored, in the order R, F, M."""
        columns = RfmColumns(self.recency_column, self.frequency_column, self.monetary_column)
        return list(columns.names)

    @property
    def segment_count(self) -> int:
        """The number of groups, including any that are empty."""
        return GROUP_COUNT

    def scores(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return each customer's "Recency score", "Frequency score" and any "Monetary score"."""
        scores = {
            "Recency score": self._recency_scores(frame[self.recency_column]),
            "Frequency score": _rising_scores(frame[self.frequency_column], self.frequency_cuts),
        }
        if self.monetary_column:
            spend = frame[self.monetary_column]
            scores["Monetary score"] = _rising_scores(spend, self.monetary_cuts)
        return pd.DataFrame(scores, index=frame.index)

    def assign(self, recency: Array, frequency: Array) -> Array:
        """Return the number of the group of each customer with this recency and frequency."""
        frequency_scores = _rising_scores(frequency, self.frequency_cuts)
        return group_of_scores(self._recency_scores(recency), frequency_scores)

    def customer_memberships(self, frame: pd.DataFrame) -> Array:
        """Return a row for each customer, with 1 for their own group and 0 for the others."""
        groups = self.assign(frame[self.recency_column], frame[self.frequency_column])
        return np.asarray(np.eye(GROUP_COUNT, dtype=np.float32)[groups])

    def recency_range(self, scores: tuple[int, int]) -> tuple[int, int | None]:
        """Return the fewest and the most days that get these scores. None is no limit."""
        lowest, highest = scores
        return _value_range(self.recency_cuts, TOP_SCORE - highest, TOP_SCORE - lowest)

    def frequency_range(self, scores: tuple[int, int]) -> tuple[int, int | None]:
        """Return the fewest and the most purchases that get these scores. None is no limit."""
        lowest, highest = scores
        return _value_range(self.frequency_cuts, lowest - 1, highest - 1)

    def _recency_scores(self, recency: Array) -> Array:
        return TOP_SCORE + 1 - _rising_scores(recency, self.recency_cuts)


def _rising_scores(values: Array, cuts: Sequence[float]) -> Array:
    """Return 1 plus the number of cut points below each value, so equal values score the same."""
    return np.asarray(1 + np.searchsorted(cuts, values, side="left"))


def _value_range(cuts: Sequence[int], first_bin: int, last_bin: int) -> tuple[int, int | None]:
    """Return the whole numbers at which some of the five bins between cut points start and end."""
    starts = [1, *(cut + 1 for cut in cuts)]
    ends = [*cuts, None]
    return starts[first_bin], ends[last_bin]


def _quantiles(values: Array, shares: Sequence[float]) -> list[float]:
    """Return for each share the smallest value that at least this share does not exceed."""
    return [float(value) for value in np.nanquantile(values, shares, method="inverted_cdf")]


def _recency_cuts(recency: Array, window: int) -> list[int]:
    """Return the fifths of recency, unless they would make the groups' names untrue.

    The scores 1 and 2 mean that a customer has gone quiet. By plain fifths, a shop that has lost
    most of its customers would call some of those "Loyal", and a busy grocer would call last week's
    buyers "Hibernating". So that border stays between half a window and a whole one. If it has to
    move, the customers before it are cut into thirds, and those beyond it into halves.
    """
    cuts = _quantiles(recency, _FIFTHS)
    earliest_border = min(window, max(window // 2, _MIN_QUIET_DAYS))
    border = min(max(cuts[2], earliest_border), window)
    if border != cuts[2]:
        recent = recency[recency <= border]
        quiet = recency[recency > border]
        thirds = _quantiles(recent, (1 / 3, 2 / 3)) if len(recent) else [border / 3, border * 2 / 3]
        halves = _quantiles(quiet, (1 / 2,)) if len(quiet) else [2 * border]
        cuts = [*thirds, border, *halves]
    return _distinct_cuts(cuts, border)


def _distinct_cuts(cuts: Sequence[float], border: float) -> list[int]:
    """Move tied cut points of recency a day apart, so that every score has a range of days."""
    third = max(int(border), 3)
    second = min(max(int(cuts[1]), int(cuts[0]) + 1, 2), third - 1)
    first = min(max(int(cuts[0]), 1), second - 1)
    return [first, second, third, max(int(cuts[3]), third + 1)]


def _frequency_cuts(frequency: Array) -> list[int]:
    """Return the fifths of frequency, with a single purchase as the score 1.

    "New customers" have then always bought once. Where fifths are tied, each further score takes
    one more purchase, so that a second purchase makes no "Champion" in a shop of one-time buyers.
    """
    cuts = [1]
    for fifth in _quantiles(frequency, _FIFTHS[1:]):
        cuts.append(max(int(fifth), cuts[-1] + 1))
    return cuts
