"""The window of a dataset's probabilities, and the one question about it that a bare flag raises."""

import re

from churnlab.data.inference.known_files import known_window_months
from churnlab.data.inference.vocabulary import plain_words
from churnlab.data.schema import Role, Schema
from churnlab.data.sources import data_source
from churnlab.errors import AmbiguousInputError
from churnlab.value.assumptions import EVER, Assumptions
from churnlab.window import Window

_ANSWERS = {
    "1": "In the last month",
    "3": "In the last quarter",
    "12": "In the last year",
    EVER: "At any time",
}
_TENURE = re.compile(
    r"(customer |account )?tenure( in)?( (days|weeks|months?|years))?|(days|weeks|months|years)( of)? tenure"
    r"|(days|weeks|months|years) (in service|as (a )?(customer|member|subscriber)|on books?|subscribed|active)"
    r"|(days|weeks|months|years) with (us|(the )?company)"
    r"|(subscription|membership|account) (length|duration|age)( in)?( (days|weeks|months|years))?"
)


class UnknownWindowError(AmbiguousInputError):
    """Amounts are asked for, and it is not known what period the table's flag covers."""

    def __init__(self) -> None:
        question = (
            "When did these customers leave: in the last month, quarter or year, or at any time?"
        )
        super().__init__(question, "left_within", _ANSWERS)


def window_of(schema: Schema, assumptions: Assumptions) -> Window | None:
    """None for a gain, and for a flag whose period is not known."""
    if schema.outcome_days:
        window = Window(schema.outcome_days)
        in_months = (
            not data_source(schema).is_built and abs(window.months - round(window.months)) < 0.1
        )
        return Window.of_months(round(window.months)) if in_months and window.days > 27 else window
    if schema.outcome is None or schema.outcome.kind != "loss":
        return None
    if assumptions.left_within == EVER:
        # Without a tenure, such a flag only ranks customers, and the analyst's monthly rate gives the level.
        return Window.of_months(1) if assumptions.true_rate else None
    months = assumptions.left_within or known_window_months(
        column.name for column in schema.columns
    )
    return Window.of_months(float(months)) if months else None


def needs_left_within(schema: Schema) -> bool:
    """Whether the window is for the analyst to say."""
    return schema.outcome is not None and schema.outcome.kind == "loss" and not schema.outcome_days


def find_tenure_column(schema: Schema, assumptions: Assumptions) -> str | None:
    """The column that says how long each has been a customer: the analyst's choice, or one that is named so."""
    if assumptions.tenure_column and schema.find_column(assumptions.tenure_column):
        return assumptions.tenure_column
    named = (
        c.name
        for c in schema.with_role(Role.NUMBER, Role.EXCLUDED)
        if _TENURE.fullmatch(plain_words(c.name))
    )
    return next(named, None)
