"""What a dataset's outcome is, and the words in which pages speak of it.

Finding the outcome in a file is the job of ``inference.outcome_column`` and
``inference.outcome_values``.
"""

from typing import Literal, Self

from pydantic import Field

from churnlab.record import Record
from churnlab.text import quote_names

# A loss is bad for the business, as leaving is. A gain is good, as buying is.
OutcomeKind = Literal["loss", "gain"]
KIND_LABELS: dict[OutcomeKind, str] = {
    "loss": "A loss, such as leaving",
    "gain": "A gain, such as buying",
}

# Stands for every date in a column such as "Cancelled on", where any date marks the outcome.
ANY_DATE = "a date"
# Stands for every filled cell in a column such as "Year of leaving", which is empty for the others.
ANY_VALUE = "any value"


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


LEAVING_WORDS = OutcomeWords(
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
_NEUTRAL_WORDS = OutcomeWords(
    rate="outcome rate",
    people="cases",
    verb="have the outcome",
    positive="Had the outcome",
    negative="Did not have it",
    chance="chance of the outcome",
    likeliest="likeliest",
    at_risk="at stake",
    remaining="have not had the outcome",
    already="already had the outcome",
)


class Outcome(Record):
    """The event that models predict, and how the table marks it.

    Attributes
    ----------
    column
        The name of the column that holds the outcome.
    positive
        The value that marks the outcome, ``ANY_DATE`` or ``ANY_VALUE``.
    kind
        Whether the outcome is a loss or a gain for the business.
    also
        Other values that mark the outcome, such as "Expired" beside "Cancelled".
    empty_is_no
        Whether the column is filled in only for the customers who have the outcome. Otherwise an
        empty cell means that the outcome is not known.
    pause
        Whether the outcome is a loss after which the customer came back.
    kind_is_assumed
        Whether neither the file nor the analyst has said what `kind` is, as for a column named
        "y". Models and segments do not depend on it. Words stay neutral, and amounts wait.
    """

    column: str
    positive: str
    kind: OutcomeKind
    also: tuple[str, ...] = ()
    empty_is_no: bool = False
    pause: bool = False
    # Written only if it is set, as an outcome's JSON feeds the IDs of stored experiments.
    kind_is_assumed: bool = Field(default=False, exclude_if=lambda is_assumed: not is_assumed)

    @property
    def stated_kind(self) -> OutcomeKind | None:
        """The kind if the file or the analyst has said it, and otherwise None."""
        return None if self.kind_is_assumed else self.kind

    def with_kind(self, kind: OutcomeKind) -> Self:
        """Return a copy with the analyst's answer to `kind_question`."""
        return self.replace(kind=kind, kind_is_assumed=False)

    def is_same_event(self, other: "Outcome | None") -> bool:
        """Return whether another outcome marks the same rows, be it as a loss or as a gain."""
        return other is not None and other.with_kind(self.kind) == self.with_kind(self.kind)

    @property
    def kind_question(self) -> str:
        """The question that settles an assumed kind."""
        return f"Is {self.quoted_values} in {quote_names([self.column])} a loss or a gain?"

    @property
    def words(self) -> OutcomeWords:
        """The phrases that suit this outcome."""
        if self.kind_is_assumed:
            return _NEUTRAL_WORDS
        if self.pause:
            return _PAUSE_WORDS
        return LEAVING_WORDS if self.kind == "loss" else _GAIN_WORDS

    @property
    def quoted_values(self) -> str:
        """The values that mark the outcome, for a sentence: “Cancelled” or “Expired”."""
        if self.positive == ANY_VALUE:
            return ANY_VALUE
        return " or ".join(quote_names([value]) for value in (self.positive, *self.also))
