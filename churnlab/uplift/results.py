"""What is stored about a learned test, and can be read without its learners."""

from churnlab.campaigns.readouts.effect import IntervalEstimate
from churnlab.record import Record


class Blend(Record):
    """How the learners' predictions become one offer's effect.

    Attributes
    ----------
    average
        The offer's average effect.
    weights
        The weight of each of `learners.LEARNERS`. They add up to 1.
    slope
        What the blend's distance from its centre is multiplied by. It is 0 if customers are not
        found to differ in this offer's effect.
    evidence
        The z-score for their differing.
    """

    average: float
    weights: tuple[float, ...]
    slope: float
    evidence: float


class MovedGroup(Record):
    """Customers whom an offer moves more than most, or less.

    Attributes
    ----------
    offer, name
        The offer, and the rule that describes the customers.
    is_most_moved
        Whether it describes the highest predicted effects, and not the lowest.
    share
        The share of the test's customers whom it describes.
    effect
        Their effect, measured on the test rows.
    """

    offer: str
    name: str
    is_most_moved: bool
    share: float
    effect: IntervalEstimate
