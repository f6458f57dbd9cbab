"""Row weights under which a table shows what would have happened without its campaigns.

A campaign that works keeps just those customers whom the model took for the riskiest. A model that
learns from those months as they were finds them safe, and forecasts too few leavers. The controls
show what the contacts would have done. So a campaign's members who left are weighted up, and those
who stayed down, until their rate is the controls'. No row is dropped, and no outcome changed.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from churnlab.record import Array


class ArmRows(NamedTuple):
    """The positions of a campaign's `contacts` and `controls` among one period's labelled rows."""

    contacts: Array
    controls: Array


def untreated_weights(labels: Array, campaigns: Sequence[Sequence[ArmRows]]) -> Array | None:
    """Return each row's weight, or None if the campaigns show no effect beyond chance.

    Parameters
    ----------
    labels
        Each row's outcome, 1 or 0.
    campaigns
        For each campaign, its members' rows in every period that it may have changed. The first
        is the period that it changed most. Both arms of each must have rows.
    """
    trust = _share_beyond_chance(labels, [periods[0] for periods in campaigns if periods])
    if not trust:
        return None
    weights = np.ones(len(labels))
    for periods in campaigns:
        for arms in periods:
            members = np.concatenate(arms)
            outcomes = labels[members]
            rate = outcomes.mean()
            if 0 < rate < 1:
                untreated_rate = rate + trust * (labels[arms.controls].mean() - rate)
                if_outcome = untreated_rate / rate
                otherwise = (1 - untreated_rate) / (1 - rate)
                weights[members] *= np.where(outcomes == 1, if_outcome, otherwise)
    return weights


def _share_beyond_chance(labels: Array, campaigns: Sequence[ArmRows]) -> float:
    """Return how much of the campaigns' summed effect to believe, from 0 to under 1.

    This is the empirical Bayes factor 1 - variance / effect². Without it, a campaign that did
    nothing would add the noise of its small control group to every later model.
    """
    effect = 0.0
    variance = 0.0
    for contacts, controls in campaigns:
        rate = labels[np.concatenate([contacts, controls])].mean()
        effect += len(contacts) * (labels[controls].mean() - labels[contacts].mean())
        variance += rate * (1 - rate) * len(contacts) * (1 + len(contacts) / len(controls))
    return float(1 - variance / effect**2) if effect**2 > variance else 0.0
