"""Find the column that holds the outcome. Where several might, none is suggested."""

import re

import pandas as pd

from churnlab.data.files.cells import DistinctValues, value_key, value_keys
from churnlab.data.inference.outcome_values import (
    MAX_OUTCOME_VALUES,
    outcome_values,
    suggest_positive,
)
from churnlab.data.inference.vocabulary import (
    FIRST_STEP_WORDS,
    GAIN_WORDS,
    LOSS_WORDS,
    NEUTRAL_WORDS,
    STILL_HERE_WORDS,
    plain_words,
)
from churnlab.data.known.known_files import recognise_file
from churnlab.data.schema import name_key
from churnlab.data.table import Table

# What may stand before and after the outcome's word, as in "is churned" and "churn in 30 days".
_NAME_PREFIX = r"((is|has|did|will) )?(customer )?"
_NAME_SUFFIX = (
    r"churn|flag|flg|label|value|status|indicator|ind|yn|y n|yes no"
    r"|1 0|0 1|next month|(in |within )?\d+ ?(d|m|days|months)"
)
_LOSS_DATE_NAME = re.compile(
    rf"(account |subscription )?({LOSS_WORDS}|closed?|closure|deactivat(ed|ion)) (date|at|on|dt)"
    rf"|date ?(of )?({LOSS_WORDS})"
)
_LEFT_STATUS = re.compile(rf"({LOSS_WORDS}|closed|inactive)( customer)?")
_STATUS_SAMPLE_ROWS = 100_000


def suggest_target(table: Table) -> str | None:
    """Return the name of the outcome column, or None if no column plainly is that.

    In order of preference, it is a known file's outcome, a column named after churn, a status
    with values such as Churned and Stayed, a column with another outcome's name, or a date of
    leaving.
    """
    if known_file := recognise_file(table.cells.columns):
        for name in table.cells:
            if name_key(name) == name_key(known_file.outcome.column):
                return name

    losses = _columns_named(table, LOSS_WORDS)
    if churn_columns := [name for name in losses if "churn" in name.lower()]:
        # Beside Churn, a column such as Churn 30d is a variant.
        without_digits = [name for name in churn_columns if not re.search(r"\d", name)]
        return (without_digits or churn_columns)[0]

    gains = _columns_named(table, GAIN_WORDS)
    # A column named "Class" with many values is a plan or a cabin, and no outcome.
    neutral = [name for name in _columns_named(table, NEUTRAL_WORDS) if _is_flag(table, name)]
    statuses = [name for name, cells in table.cells.items() if is_status_column(cells)]
    # A status column wins over one named "Response", which may be to last year's offer, and over
    # one named "Cancelled", which may be about one order. Any other outcome's name is a rival.
    has_rival = bool(neutral) or any("cancel" not in name.lower() for name in losses)
    if len(statuses) == 1 and not has_rival:
        return statuses[0]

    named = losses + gains + neutral
    if len(named) == 1 and not gains:
        return named[0]
    if named:
        steps = [*named, *_columns_named(table, FIRST_STEP_WORDS)]
        return _first_step(table, steps) or _only(named)

    loss_dates = [name for name in table.cells if _LOSS_DATE_NAME.fullmatch(plain_words(name))]
    return _only(statuses or loss_dates)


def is_status_column(cells: pd.Series) -> bool:
    """Return whether a column's values name both leavers and stayers, as Churned and Stayed do."""
    values = DistinctValues(cells.head(_STATUS_SAMPLE_ROWS))
    if len(values.text) > MAX_OUTCOME_VALUES:
        return False
    keys = [value_key(text) for text in values.text.to_pylist()]
    names_leavers = any(_LEFT_STATUS.fullmatch(key) for key in keys)
    return names_leavers and any(STILL_HERE_WORDS.fullmatch(key) for key in keys)


def is_neutral_name(name: str) -> bool:
    """Return whether a name, such as "Target" or "Class", suits an outcome and much else too."""
    return _is_named(name, NEUTRAL_WORDS)


def _is_flag(table: Table, name: str) -> bool:
    """Return whether a column has at most two values, or else one that says yes."""
    values = outcome_values(table.cells[name])
    return len(values) <= 2 or suggest_positive(name, values) is not None


def _is_named(name: str, words: str) -> bool:
    pattern = rf"{_NAME_PREFIX}({words})( ({_NAME_SUFFIX}))?"
    return bool(re.fullmatch(pattern, plain_words(name)))


def _only(names: list[str]) -> str | None:
    """Return the one name in a list, or None if it has none or several."""
    return names[0] if len(names) == 1 else None


def _columns_named(table: Table, words: str) -> list[str]:
    """Return the columns that are named by one of these words, and have few enough values."""
    named = [name for name in table.cells if _is_named(name, words)]
    return [name for name in named if len(outcome_values(table.cells[name])) <= MAX_OUTCOME_VALUES]


def _first_step(table: Table, names: list[str]) -> str | None:
    """Return the first step of a funnel, such as the visit that every buyer also made, or None.

    That step becomes the outcome, and the check for leaks then finds the later steps.
    """
    took_step = {}
    for name in names:
        positive = suggest_positive(name, outcome_values(table.cells[name]))
        if positive is None:
            return None
        took_step[name] = (value_keys(table.cells[name]) == value_key(positive)).to_numpy()

    for name in names:
        if all(took_step[name][took_other].all() for took_other in took_step.values()):
            return name
    return None
