"""What a dataset's outcome is, and the words in which pages speak of it.

Finding the outcome in a file is the job of ``inference.outcome_column`` and
``inference.outcome_values``.
"""

from typing import Literal

from churnlab.record import Record
from churnlab.text import quote_names

# A loss is bad for the business, as leaving is. A gain is good, as buying is.
OutcomeKind = Literal["loss", "gain"]

# Stands for every date in a column such as "Cancelled on", where any date marks the outcome.
ANY_DATE = "a date"


class OutcomeWords(Record):
    """The phrases from which pages build their sentences about one kind of outcome.

    Attributes
    ----------
    rate
        The name of the outcome's rate: "churn rate".
    people
        The customers who have the outcome: "churners".
    verb
        What those customers do: "leave".
    positive, negative
        The labels of the two classes: "Left" and "Stayed".
    chance
        The name of one customer's probability: "risk of leaving".
    likeliest
        Describes the customers with the highest probability: "riskiest".
    at_risk
        Follows an amount of money that the outcome would change: "at risk".
    remaining
        Follows a count of customers who have not had the outcome: "can still be kept".
    already
        Follows a count of customers who have had it: "already left".
    """

    rate: str
    people: str
    verb: str
    positive: str
    negative: str
    chance: str
    likeliest: str
    at_risk: str
    remaining: str
    already: str


_LOSS_WORDS = OutcomeWords(
    rate="churn rate",
    people="churners",
    verb="leave",
    positive="Left",
    negative="Stayed",
    chance="risk of leaving",
    likeliest="riskiest",
    at_risk="at risk",
    remaining="can still be kept",
    already="already left",
)
_GAIN_WORDS = OutcomeWords(
    rate="purchase rate",
    people="buyers",
    verb="buy",
    positive="Bought",
    negative="Did not buy",
    chance="chance of buying",
    likeliest="likeliest",
    at_risk="to win",
    remaining="have yet to buy",
    already="already bought",
)
_PAUSE_WORDS = OutcomeWords(
    rate="pause rate",
    people="pausing customers",
    verb="pause",
    positive="Paused",
    negative="Ordered sooner",
    chance="risk of a pause",
    likeliest="riskiest",
    at_risk="at risk",
    remaining="can still be kept",
    already="already paused",
)


class Outcome(Record):
    """The event that models predict, and how the table marks it.

    Attributes
    ----------
    column
        The name of the column that holds the outcome.
    positive
        The value that marks the outcome, or ``ANY_DATE``.
    kind
        Whether the outcome is a loss or a gain for the business.
    also
        Other values that mark the outcome, such as "Expired" beside "Cancelled".
    empty_is_no
        Whether the column is filled in only for the customers who have the outcome. Otherwise an
        empty cell means that the outcome is not known.
    pause
        Whether the outcome is a loss after which the customer came back.
    """

    column: str
    positive: str
    kind: OutcomeKind
    also: tuple[str, ...] = ()
    empty_is_no: bool = False
    pause: bool = False

    @property
    def words(self) -> OutcomeWords:
        """The phrases that suit this outcome."""
        if self.pause:
            return _PAUSE_WORDS
        return _LOSS_WORDS if self.kind == "loss" else _GAIN_WORDS

    @property
    def quoted_values(self) -> str:
        """The values that mark the outcome, for a sentence: “Cancelled” or “Expired”."""
        return " or ".join(quote_names([value]) for value in (self.positive, *self.also))
