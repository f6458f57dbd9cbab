"""The months that follow each snapshot, as a hazard model learns from them."""

from dataclasses import dataclass

import numpy as np

from churnlab.data.sampling import subsample_rows
from churnlab.record import Array

_MOST_MONTHS = 80_000
_MOST_ENDINGS = 20_000


@dataclass(frozen=True)
class CustomerMonths:
    """Each entry is the `month`, counted from 1, after the snapshot at position `snapshot`.

    It stands for so many `endings`, and for an `exposure` of so many months in which a customer could have left.
    """

    snapshot: Array
    month: Array
    endings: Array
    exposure: Array


def customer_months(months_seen: Array, leaves: Array, first: int, last: int) -> CustomerMonths:
    """The months from `first` to `last` after each snapshot. Everyone counts for as long as they were seen.

    Of a long history a sample is taken, and weights restore its totals.
    """
    reached = np.ceil(months_seen).astype(int)
    months = (np.minimum(reached, last) - first + 1).clip(0)
    total = int(months.sum())
    drawn = np.sort(np.random.default_rng(0).choice(total, min(total, _MOST_MONTHS), replace=False))
    ends = np.cumsum(months)
    snapshot = np.searchsorted(ends, drawn, side="right")
    month = first + drawn - (ends - months)[snapshot]
    exposure = (months_seen[snapshot] - (month - 1)).clip(0, 1) * total / max(len(drawn), 1)
    ending = np.flatnonzero(leaves & (reached >= first) & (reached <= last))
    ended = subsample_rows(ending, _MOST_ENDINGS)
    return CustomerMonths(
        snapshot=np.concatenate([snapshot, ended]),
        month=np.concatenate([month, reached[ended]]),
        endings=np.concatenate(
            [np.zeros(len(drawn)), np.full(len(ended), len(ending) / max(len(ended), 1))]
        ),
        exposure=np.concatenate([exposure, np.zeros(len(ended))]),
    )
