"""Episodes: the parts of a membership in which a customer stayed in one group, such as a plan.

Time counts for the group that the customer was in then. Grouping by the last plan instead would
credit a plan with the months that its customers had to stay in order to reach it.
"""

from typing import NamedTuple

import numpy as np

from churnlab.data.ledger import Ledger
from churnlab.record import Array


class Episodes(NamedTuple):
    """Spans that cover a ledger's memberships, in order. Each array has an entry for each.

    Attributes
    ----------
    membership
        The position of the membership that the episode is part of.
    start, end
        Its first day, and the first of the next episode or else the end of the membership.
    is_last
        Whether it ends with the membership.
    """

    membership: Array
    start: Array
    end: Array
    is_last: Array


def whole_memberships(ledger: Ledger) -> Episodes:
    """Return one episode for each membership, for groups that never change."""
    memberships = ledger.memberships
    is_last = np.ones(len(memberships), dtype=bool)
    return Episodes(np.arange(len(memberships)), memberships.start, memberships.end, is_last)


def episodes_by_group(ledger: Ledger, group_of_spell: Array) -> tuple[Episodes, Array]:
    """Start a new episode wherever a spell changes the group. Also returns those spells' positions.

    Of several spells at once, the newest decides.
    """
    membership = ledger.spells.membership_positions
    changes = (np.diff(membership, prepend=-1) != 0) | (np.diff(group_of_spell, prepend=0) != 0)
    membership = membership[changes]
    start = ledger.spells.start[changes]
    is_last = np.diff(membership, append=-1) != 0
    end = np.where(is_last, ledger.memberships.end[membership], np.roll(start, -1))
    return Episodes(membership, start, end, is_last), np.flatnonzero(changes)
