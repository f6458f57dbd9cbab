"""The outcomes in a later file, which may name and spell them differently from the first."""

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
from churnlab.data.schema import ANY_DATE, Outcome
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import quote_names

if TYPE_CHECKING:
    from churnlab.data.dataset import Dataset


def later_file_labels(new: "Dataset", old: "Dataset") -> Array:
    """The column may have another name, if that plainly means the same."""
    outcome, earlier, cells = old.schema.required_outcome(), old.table.cells, new.table.cells
    extra = cells.drop(columns=earlier.columns, errors="ignore")
    name = outcome.column if outcome.column in cells else _renamed(outcome, extra)
    if name is None or (cells[name] == "").all():
        return np.full(new.row_count, UNLABELLED)
    if (labels := later_column_labels(cells[name], outcome, old.outcome_values)) is None:
        raise InputError(
            f"{quote_names([name])} holds {quote_names(outcome_values(cells[name]))}, where the first file has "
            f"{quote_names(old.outcome_values)}. Export it like that, or not at all."
        )
    return labels


def later_column_labels(cells: pd.Series, outcome: Outcome, earlier: Sequence[str]) -> Array | None:
    """A later file's outcomes, however it spells yes and no. None if it has values that `earlier` does not explain."""
    if outcome.positive == ANY_DATE:
        return to_labels(cells, outcome)
    now = {value_key(value) for value in outcome_values(cells)}
    known = {value_key(value) for value in earlier}
    unknown, positive = now - known, value_key(outcome.positive)
    yes, no = (
        {key for key in unknown if YES_WORDS.fullmatch(key)},
        {key for key in unknown if NO_WORDS.fullmatch(key)},
    )
    if NO_WORDS.fullmatch(positive):
        yes, no = no, {key for key in yes if PLAIN_YES_WORDS.fullmatch(key)}
    elif not YES_WORDS.fullmatch(positive) and unknown:
        return None
    if unknown - yes - no:
        return None
    return to_labels(cells, outcome.replace(also=(*outcome.also, *yes)))


def _renamed(outcome: Outcome, extra: pd.DataFrame) -> str | None:
    name = (
        suggest_target(Table(extra))
        if extra.shape[1] and YES_WORDS.fullmatch(value_key(outcome.positive))
        else None
    )
    positive = suggest_positive(name, outcome_values(extra[name])) if name else None
    return (
        name if name and positive and suggest_outcome_kind(name, positive) == outcome.kind else None
    )
