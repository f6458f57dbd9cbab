"""Find the outcome column and the value in it that counts, or say that the analyst must choose."""

import re

import numpy as np
import pandas as pd

from churnlab.data.cells import MISSING_WORDS, to_categories, value_key, value_keys
from churnlab.data.known import recognise
from churnlab.data.reading import Table
from churnlab.data.schema import Outcome, OutcomeKind, name_key
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import counted, listed, readable

UNLABELLED = -1
MOST_VALUES = 10
FEWEST_ROWS = 50
FEWEST_PER_CLASS = 10

_LOSS = r"churn(ed|er)?|exit(ed)?|attrit(ion|ed)|cancel(l?ed|lation)?|left|lost|lapsed|terminated"
_GAIN = r"response|responded|converted|conversion|purchased?|bought"
_STAYING = r"active|retained|renewed|stayed"
_GOOD = rf"\b({_GAIN}|{_STAYING}|buy(er)?|visit(ed)?|click(ed)?|upgraded?|subscribed|accepted|won)\b"
_NEUTRAL = r"target|label|outcome|class|y"
_OUTCOME_NAME = rf"((is|has|did) )?(customer )?({_LOSS}|{_GAIN}|{_NEUTRAL})( (flag|label|value|status|yn))?\??"
_YES = re.compile(rf"yes|y|true\.?|t|1|ja|oui|s[ií]|wahr|vrai|({_LOSS})( customer)?")
_NO = re.compile(r"no|n|false\.?|f|0|-1|nein|non|falsch|faux")


def outcome_values(cells: pd.Series) -> list[str]:
    """The values that an outcome column holds, commonest first."""
    return list(to_categories(cells[~_unlabelled(cells)]).value_counts().index)


def suggest_target(table: Table) -> str | None:
    """A known file's outcome, or the column whose name says that it is one."""
    if known := recognise(table.cells.columns):
        wanted = name_key(known.outcome.column)
        if found := [name for name in table.cells if name_key(name) == wanted]:
            return found[0]
    named = [name for name in table.cells if re.fullmatch(_OUTCOME_NAME, readable(name).lower())]
    named = [name for name in named if len(outcome_values(table.cells[name])) <= MOST_VALUES]
    churn = [name for name in named if "churn" in name.lower()]
    return churn[0] if churn else named[0] if len(named) == 1 else None


def suggest_positive(column: str, values: list[str]) -> str | None:
    """Only where the values leave no doubt: one of them says yes, and there is one other or the others say no."""
    yes = [value for value in values if _YES.fullmatch(value_key(value))]
    others = [value_key(value) for value in values if value not in yes]
    if len(yes) != 1 or _names_staying(column):
        return None
    # Beside 2, a 1 may as well mean no.
    plain_pair = len(others) == 1 and value_key(yes[0]) != "1"
    return yes[0] if plain_pair or all(_NO.fullmatch(other) for other in others) else None


def suggest_kind(column: str, positive: str) -> OutcomeKind:
    """A gain only where the value, or else the column's name, says that something good happened."""
    name, value = readable(column).lower(), value_key(positive)
    if _NO.fullmatch(value):
        return "gain" if re.search(_LOSS, name) else "loss"
    if re.search(rf"{_LOSS}|\b(no|not|non)\b", value):
        return "loss"
    return "gain" if re.search(_GOOD, value) or (re.search(_GOOD, name) and not re.search(_LOSS, name)) else "loss"


def _names_staying(column: str) -> bool:
    """In a column such as Active, the yes is not the outcome that an analyst of churn is after."""
    return bool(re.search(rf"\b({_STAYING})\b", readable(column).lower()))


def define_outcome(table: Table, column: str, positive: str | None = None, kind: OutcomeKind | None = None) -> Outcome:
    """Check that a column can be the outcome, and fill in what was not given."""
    values = outcome_values(table.cells[column])
    name = listed([column])
    if not values:
        raise InputError(f"{name} is empty in every row, so there is nothing to learn. Use a file with known outcomes.")
    if len(values) == 1:
        raise InputError(
            f"Every outcome in {name} is {listed(values)}. A model needs customers with and without the outcome: "
            "export both kinds. An empty cell counts as not known, so type No where it means no."
        )
    if len(values) > MOST_VALUES:
        raise InputError(f"{name} has {len(values):,} different values. Choose a column that holds a yes or a no.")
    positive = suggest_positive(column, values) if positive is None else positive
    if positive is None:
        raise InputError(
            f"{name} holds {listed(values)}. Say which one is the outcome, on the Data page or with --positive."
        )
    matches = [value for value in values if value_key(value) == value_key(positive)]
    if not matches:
        raise InputError(f"{name} never holds {listed([positive])}. Choose one of {listed(values)}.")
    known = recognise(table.cells.columns)
    if known and (name_key(column), value_key(positive)) == (
        name_key(known.outcome.column),
        value_key(known.outcome.positive),
    ):
        kind = kind or known.outcome.kind
    return Outcome(column=column, positive=matches[0], kind=kind or suggest_kind(column, matches[0]))


def to_labels(cells: pd.Series, positive: str) -> Array:
    """1 for the outcome, 0 for any other value, and UNLABELLED where it is not known."""
    labels = (value_keys(cells) == value_key(positive)).to_numpy().astype(np.int8)
    labels[_unlabelled(cells).to_numpy()] = UNLABELLED
    return labels


def check_learnable(labels: Array, outcome: Outcome) -> None:
    positives, negatives = int((labels == 1).sum()), int((labels == 0).sum())
    if positives + negatives < FEWEST_ROWS or min(positives, negatives) < FEWEST_PER_CLASS:
        raise InputError(
            f"{listed([outcome.column])} is {listed([outcome.positive])} for {counted(positives, 'customer')} and "
            f"something else for {negatives:,}. That is too few to test a model: export at least {FEWEST_ROWS} "
            f"customers with a known outcome, and {FEWEST_PER_CLASS} or more of each kind."
        )


def _unlabelled(cells: pd.Series) -> pd.Series:
    # "None" is an answer here, as in a column of cancellation types.
    return cells.str.lower().isin(MISSING_WORDS - {"none"})
