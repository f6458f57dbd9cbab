"""What a readout has to ask about a file, and the analyst's answers.

A question is raised as an `AmbiguousInputError` that names a field of `ReadoutAnswers`. The page or
the command then tries again with that field filled in.
"""

from collections.abc import Collection, Sequence
from typing import Literal

import pandas as pd

from churnlab.data.files.cells import value_key, value_keys
from churnlab.data.inference.outcome_values import could_be_outcome, outcome_values, to_labels
from churnlab.data.origin import NO_COLUMN, ReadOptions
from churnlab.data.outcome import ANY_DATE, Outcome, OutcomeKind
from churnlab.data.table import Table
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.record import Array
from churnlab.text import quote_names

# Whether the customers who are absent from a readout's file had the outcome.
AbsentOutcome = Literal["yes", "no", "unknown"]


class ReadoutAnswers(ReadOptions):
    """How to read a readout's file, and what its columns mean. None is a question not yet asked.

    Attributes
    ----------
    id_column
        The column that holds the customers' IDs.
    target
        The column that holds the outcome, or NO_COLUMN if the file is a bare list of customers.
    positive
        The value that stands for the outcome, or NO_COLUMN if none of the column's values does.
    kind
        Whether the outcome of an A/B test is a loss or a gain.
    missing
        Whether the customers who are absent from the file had the outcome.
    empty
        Whether an empty cell means no outcome, or one that is not known yet.
    arm, treated, control
        The column that holds the arms of an A/B test, and its values for contacts and controls.
    compare
        For a campaign, a column with an amount to compare too, such as what each has spent since.
    """

    id_column: str | None = None
    target: str | None = None
    positive: str | None = None
    kind: OutcomeKind | None = None
    missing: AbsentOutcome | None = None
    empty: Literal["no", "unknown"] | None = None
    arm: str | None = None
    treated: str | None = None
    control: str | None = None
    compare: str | None = None

    @property
    def read_options(self) -> ReadOptions:
        """Only the answers about how to read the file, such as its sheet."""
        return ReadOptions(**{name: getattr(self, name) for name in ReadOptions.model_fields})


def columns_with_few_values(table: Table, excluding: Collection[str | None] = ()) -> list[str]:
    """The names of the columns that could hold an outcome or an arm."""
    return [
        name
        for name, cells in table.cells.items()
        if name not in excluding and (could_be_outcome(cells) or cells.nunique() == 1)
    ]


def as_choices(values: Sequence[str]) -> dict[str, str]:
    """The choices of a question in which each answer is its own label."""
    return {value: value for value in values}


def labels_from_column(cells: pd.Series, positive: str | None, meaning: str = "") -> Array:
    """Turn a column of outcomes into labels.

    If a column's only value stands for the outcome, its empty cells count as no.

    Parameters
    ----------
    cells
        The column.
    positive
        The value that stands for the outcome. If it is None, the analyst is asked, unless the
        column holds dates: then any date is the outcome.
    meaning
        The end of that question, such as "means that a customer left".
    """
    column = str(cells.name)
    quoted_column = quote_names([column])
    values = outcome_values(cells)
    if not values:
        raise InputError(
            f"{quoted_column} is empty in every row. Give a file that has the outcomes."
        )
    if values == [ANY_DATE]:
        positive = ANY_DATE
    if positive is None:
        choices = as_choices(values)
        if len(values) == 1:
            choices[NO_COLUMN] = "None does"
        raise AmbiguousInputError(f"Which value of {quoted_column} {meaning}?", "positive", choices)

    names_a_value = positive not in (ANY_DATE, NO_COLUMN)
    if names_a_value and not (value_keys(cells) == value_key(positive)).any():
        raise InputError(
            f"{quoted_column} never holds {quote_names([positive])}. "
            f"Choose one of {quote_names(values)}."
        )
    empty_is_no = len(values) == 1 and positive != NO_COLUMN
    # Labels are the same for a loss and for a gain.
    outcome = Outcome(column=column, positive=positive, kind="loss", empty_is_no=empty_is_no)
    return to_labels(cells, outcome)


def check_both_arms_have_outcomes(labels: Array, is_control: Array) -> None:
    """Raise InputError unless at least one contact and one control have a known outcome."""
    is_known = labels >= 0
    if not (is_known[is_control].any() and is_known[~is_control].any()):
        raise InputError(
            "The file has no outcome for the contacts, or none for the controls. "
            "It must cover both."
        )
