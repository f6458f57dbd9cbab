"""Read the outcomes in a later file, which may name and spell them differently from the first."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from churnlab.data.files.cells import value_key
from churnlab.data.inference.outcome_column import suggest_target
from churnlab.data.inference.outcome_values import (
    UNLABELLED,
    outcome_values,
    suggest_outcome_kind,
    suggest_positive,
    to_labels,
)
from churnlab.data.inference.vocabulary import NO_WORDS, PLAIN_YES_WORDS, YES_WORDS
from churnlab.data.outcome import ANY_DATE, ANY_VALUE, Outcome
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import quote_names

if TYPE_CHECKING:
    from churnlab.data.dataset import Dataset


def later_file_labels(later: "Dataset", first: "Dataset") -> Array:
    """Return the labels of a later file's rows, by the first file's outcome.

    The column may have another name, if that plainly means the same. Without the column, every
    row is ``UNLABELLED``. Values that the first file does not explain raise an InputError.
    """
    outcome = first.schema.required_outcome()
    cells = later.table.cells
    name: str | None = outcome.column
    if name not in cells:
        new_columns = cells.drop(columns=first.table.cells.columns, errors="ignore")
        name = _find_renamed_column(outcome, new_columns)
    if name is None or (cells[name] == "").all():
        return np.full(later.row_count, UNLABELLED)

    labels = later_column_labels(cells[name], outcome, first.outcome_values)
    if labels is None:
        raise InputError(
            f"{quote_names([name])} holds {quote_names(outcome_values(cells[name]))}, where the "
            f"first file has {quote_names(first.outcome_values)}. Export it like that, or not at "
            "all."
        )
    return labels


def later_column_labels(
    cells: pd.Series, outcome: Outcome, first_values: Sequence[str]
) -> Array | None:
    """Turn a later file's outcome column into labels, however it spells yes and no.

    Parameters
    ----------
    cells
        The later file's column.
    outcome, first_values
        The first file's outcome, and all the values that its column held.

    Returns
    -------
    numpy.ndarray or None
        None if the column has a new value whose meaning is not plain.
    """
    if outcome.positive in (ANY_DATE, ANY_VALUE):
        return to_labels(cells, outcome)
    first_keys = {value_key(value) for value in first_values}
    new_keys = {value_key(value) for value in outcome_values(cells)} - first_keys

    positive_key = value_key(outcome.positive)
    new_positives: set[str] = set()
    new_negatives: set[str] = set()
    if NO_WORDS.fullmatch(positive_key):
        # The outcome is a no, as in a column called Retained. There, Churned is not a yes.
        new_positives = {key for key in new_keys if NO_WORDS.fullmatch(key)}
        new_negatives = {key for key in new_keys if PLAIN_YES_WORDS.fullmatch(key)}
    elif YES_WORDS.fullmatch(positive_key):
        new_positives = {key for key in new_keys if YES_WORDS.fullmatch(key)}
        new_negatives = {key for key in new_keys if NO_WORDS.fullmatch(key)}
    if new_keys - new_positives - new_negatives:
        return None
    return to_labels(cells, outcome.replace(also=(*outcome.also, *new_positives)))


def _find_renamed_column(outcome: Outcome, new_columns: pd.DataFrame) -> str | None:
    """Return the name of a new column that plainly holds an outcome of the same kind."""
    if not len(new_columns.columns) or not YES_WORDS.fullmatch(value_key(outcome.positive)):
        return None
    name = suggest_target(Table(new_columns))
    if name is None:
        return None
    positive = suggest_positive(name, outcome_values(new_columns[name]))
    if positive is None or suggest_outcome_kind(name, positive) != outcome.kind:
        return None
    return name
