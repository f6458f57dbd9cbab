"""Which prediction window a dataset's probabilities cover.

A file with dates says so itself. A table with a bare churn flag does not, so the analyst is asked
when the flagged customers left. The answer is `Assumptions.left_within`: a number of months, or
`EVER` for "at any time".
"""

import re

from churnlab.data.inference.vocabulary import plain_words
from churnlab.data.known.known_files import known_window_months
from churnlab.data.schema import Role, Schema
from churnlab.data.sources.registry import data_source
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.value.assumptions import EVER, Assumptions, LeftWithin
from churnlab.window import Window

_LEFT_WITHIN_LABELS = {
    "1": "In the last month",
    "3": "In the last quarter",
    "12": "In the last year",
    EVER: "At any time",
}
_TENURE_NAME = re.compile(
    r"(customer |account )?tenure( in)?( (days|weeks|months?|years))?"
    r"|(days|weeks|months|years)( of)? tenure"
    r"|(days|weeks|months|years) "
    r"(in service|as (a )?(customer|member|subscriber)|on books?|subscribed|active)"
    r"|(days|weeks|months|years) with (us|(the )?company)"
    r"|(subscription|membership|account) (length|duration|age)( in)?( (days|weeks|months|years))?"
)
# A table's period counts as a whole number of months if it is within 0.1 months of one, and is
# longer than 27 days.
_MONTH_TOLERANCE = 0.1
_MAX_DAYS_BELOW_A_MONTH = 27


class UnknownWindowError(AmbiguousInputError):
    """Amounts are asked for, and it is not known what period the table's churn flag covers."""

    def __init__(self) -> None:
        question = (
            "When did these customers leave: in the last month, quarter or year, or at any time?"
        )
        super().__init__(question, "left_within", _LEFT_WITHIN_LABELS)


def window_of(schema: Schema, assumptions: Assumptions) -> Window | None:
    """Return the window that a dataset's probabilities cover.

    Parameters
    ----------
    schema : Schema
        The dataset's outcome and roles.
    assumptions : Assumptions
        They hold the analyst's answer, `left_within`.

    Returns
    -------
    Window or None
        Without dates, it is None for a gain, and for a churn flag whose period is not known.
    """
    if schema.outcome_days:
        return _window_from_dates(schema, schema.outcome_days)
    if not needs_left_within(schema):
        return None
    if assumptions.left_within == EVER:
        # A flag for leaving at any time has no window, and only ranks customers. A monthly churn
        # rate from the analyst (`true_rate`) scales the scores to probabilities for one month.
        return Window.of_months(1) if assumptions.true_rate else None
    column_names = (column.name for column in schema.columns)
    months = assumptions.left_within or known_window_months(column_names)
    return Window.of_months(float(months)) if months else None


def _window_from_dates(schema: Schema, days: float) -> Window:
    """Return a window of this many days. A table's periods of 31 days, say, count as one month."""
    window = Window(days)
    whole_months = round(window.months)
    is_in_months = (
        not data_source(schema).is_built
        and abs(window.months - whole_months) < _MONTH_TOLERANCE
        and days > _MAX_DAYS_BELOW_A_MONTH
    )
    return Window.of_months(whole_months) if is_in_months else window


def needs_left_within(schema: Schema) -> bool:
    """Return whether the analyst must give the window, as the churn flag comes without dates."""
    return schema.outcome is not None and schema.outcome.kind == "loss" and not schema.outcome_days


def check_left_within_applies(schema: Schema) -> None:
    """Raise `InputError` unless the analyst may say when this dataset's customers left."""
    if not needs_left_within(schema):
        raise InputError(
            "Only a table with a flag for who has left can be told when they left. This file's "
            "window follows from its dates, or its outcome is a gain. Leave --left-within out."
        )


def with_left_within(assumptions: Assumptions, left_within: LeftWithin) -> Assumptions:
    """Return the assumptions with a new answer to when the customers left.

    A churn rate and a risk cut-off that were typed for "at any time" do not hold for a period, nor
    the other way round. They are dropped when the answer changes from one kind to the other.
    """
    earlier = assumptions.left_within
    if earlier and (earlier == EVER) != (left_within == EVER):
        assumptions = assumptions.replace(true_rate=None, risk_cutoff=None)
    return assumptions.replace(left_within=left_within)


def find_tenure_column(schema: Schema, assumptions: Assumptions) -> str | None:
    """Return the column that says how long each customer has stayed, if there is one.

    The analyst's choice comes first, and then the first column whose name says so.
    """
    if assumptions.tenure_column and schema.find_column(assumptions.tenure_column):
        return assumptions.tenure_column
    for column in schema.with_role(Role.NUMBER, Role.EXCLUDED):
        if _TENURE_NAME.fullmatch(plain_words(column.name)):
            return column.name
    return None
