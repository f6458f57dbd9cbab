"""Find the column that holds the outcome."""

import re

import pandas as pd

from churnlab.data.files.cells import DistinctValues, value_key, value_keys
from churnlab.data.inference.known_files import recognise_file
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
from churnlab.data.schema import name_key
from churnlab.data.table import Table

_SUFFIX = (
    r"churn|flag|flg|label|value|status|indicator|ind|yn|y n|yes no"
    r"|1 0|0 1|next month|(in |within )?\d+ ?(d|m|days|months)"
)
_LOSS_DATE = rf"(account |subscription )?({LOSS_WORDS}|closed?|closure|deactivat(ed|ion)) (date|at|on|dt)|date ?(of )?({LOSS_WORDS})"


def suggest_target(table: Table) -> str | None:
    """A known file's outcome, or the column whose name or values say that it is one."""
    if known := recognise_file(table.cells.columns):
        wanted = name_key(known.outcome.column)
        if found := [name for name in table.cells if name_key(name) == wanted]:
            return found[0]
    losses, gains, neutral = (
        _named(table, words) for words in (LOSS_WORDS, GAIN_WORDS, NEUTRAL_WORDS)
    )
    if churn := [name for name in losses if "churn" in name.lower()]:
        # Beside Churn, a column such as Churn 30d is a variant.
        return min(churn, key=lambda name: bool(re.search(r"\d", name)))
    statuses = [name for name, cells in table.cells.items() if is_status_column(cells)]
    # A response may be to last year's offer, and a cancellation may be of one order.
    if len(statuses) == 1 and all("cancel" in name.lower() for name in losses) and not neutral:
        return statuses[0]
    if len(named := losses + gains + neutral) == 1 and not gains:
        return named[0]
    if named:
        return _broadest(table, [*named, *_named(table, FIRST_STEP_WORDS)]) or (
            named[0] if len(named) == 1 else None
        )
    found = statuses or [
        name for name in table.cells if re.fullmatch(_LOSS_DATE, plain_words(name))
    ]
    return found[0] if len(found) == 1 else None


def _named(table: Table, words: str) -> list[str]:
    pattern = re.compile(rf"((is|has|did|will) )?(customer )?({words})( ({_SUFFIX}))?")
    named = [name for name in table.cells if pattern.fullmatch(plain_words(name))]
    return [name for name in named if len(outcome_values(table.cells[name])) <= MAX_OUTCOME_VALUES]


def _broadest(table: Table, names: list[str]) -> str | None:
    """Of steps such as visit and purchase, the one that all the others imply. The later ones would give it away."""
    positives = {name: suggest_positive(name, outcome_values(table.cells[name])) for name in names}
    if None in positives.values():
        return None
    rows = {
        name: (value_keys(table.cells[name]) == value_key(str(positives[name]))).to_numpy()
        for name in names
    }
    return next(
        (name for name in names if all((other <= rows[name]).all() for other in rows.values())),
        None,
    )


def is_status_column(cells: pd.Series) -> bool:
    """Whether the values themselves name leavers and stayers, as Churned, Stayed and Joined do."""
    values = DistinctValues(cells.head(100_000))
    keys = (
        [value_key(text) for text in values.text.to_pylist()]
        if len(values.text) <= MAX_OUTCOME_VALUES
        else []
    )
    leaves = any(re.fullmatch(rf"({LOSS_WORDS}|closed|inactive)( customer)?", key) for key in keys)
    return leaves and any(map(STILL_HERE_WORDS.fullmatch, keys))
