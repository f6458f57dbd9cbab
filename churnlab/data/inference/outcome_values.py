"""Find the value in the outcome column that counts, or say that the analyst must choose."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from churnlab.data.files.cells import (
    MISSING_WORDS,
    DistinctValues,
    matches_pattern,
    to_categories,
    value_key,
)
from churnlab.data.files.dates import is_date
from churnlab.data.inference.known_files import recognise_file
from churnlab.data.inference.vocabulary import (
    GOOD_NEWS_WORDS,
    LOSS_WORDS,
    NEUTRAL_WORDS,
    NO_WORDS,
    PLAIN_YES_WORDS,
    STAYING_WORDS,
    STILL_HERE_WORDS,
    YES_WORDS,
    plain_words,
)
from churnlab.data.schema import ANY_DATE, Outcome, OutcomeKind, name_key
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import format_count, quote_names, readable_name

UNLABELLED = -1
NOT_KNOWN = "unknown"
MAX_OUTCOME_VALUES = 10
MIN_LABELLED_ROWS = 50
MIN_ROWS_PER_CLASS = 10


def outcome_values(cells: pd.Series) -> list[str]:
    """The values that an outcome column holds, commonest first. All dates count as one."""
    values = DistinctValues(cells)
    if _is_dated(values):
        return [ANY_DATE]
    return list(to_categories(cells[~_unlabelled(values)[values.codes]]).value_counts().index)


def could_be_outcome(cells: pd.Series) -> bool:
    values = DistinctValues(cells)
    # Twice the limit leaves room for spellings of one value, and for words that mean "not known".
    return 1 < len(values.text) <= 2 * MAX_OUTCOME_VALUES or _is_dated(values)


def suggest_positive(column: str, values: list[str]) -> str | None:
    """Only where the values leave no doubt: some say yes, and there is one other or the others say no."""
    if values == [ANY_DATE]:
        return ANY_DATE
    yes = [value for value in values if YES_WORDS.fullmatch(value_key(value))]
    others = [value_key(value) for value in values if value not in yes]
    if (
        not yes
        or not others
        or (_names_staying(column) and not re.search(LOSS_WORDS, value_key(yes[0])))
    ):
        return None
    # Beside 2, a 1 may as well mean no.
    plain_pair = len(values) == 2 and value_key(yes[0]) != "1"
    return (
        yes[0]
        if plain_pair
        or all(NO_WORDS.fullmatch(other) or STILL_HERE_WORDS.fullmatch(other) for other in others)
        else None
    )


def suggest_outcome_kind(column: str, positive: str) -> OutcomeKind:
    """A gain only where the value, or else the column's name, says that something good happened."""
    name, value = readable_name(column).lower(), value_key(positive)
    if NO_WORDS.fullmatch(value):
        return "gain" if re.search(LOSS_WORDS, name) else "loss"
    if re.search(rf"{LOSS_WORDS}|\b(no|not|non)\b", value):
        return "loss"
    return (
        "gain"
        if re.search(GOOD_NEWS_WORDS, value)
        or (re.search(GOOD_NEWS_WORDS, name) and not re.search(LOSS_WORDS, name))
        else "loss"
    )


def question_about_outcome(column: str, cells: pd.Series) -> str | None:
    """The question to ask before this column can be the outcome, if there is one."""
    values, name = outcome_values(cells), quote_names([column])
    if not values:
        return f"{name} is empty in every row, so there is nothing to learn. Upload it with a file that has outcomes."
    if suggest_positive(column, values) is not None:
        return None
    if len(values) > 1:
        return f"{name} holds {quote_names(values)}. Say which one is the outcome."
    if _unlabelled(DistinctValues(cells)).any():
        return f"{name} holds only {quote_names(values)} and empty cells. Choose {quote_names(values)} if an empty cell means no."
    return (
        f"Every outcome in {name} is {quote_names(values)}. A model needs customers with and without the outcome: "
        "export both kinds."
    )


def define_outcome(
    table: Table,
    column: str,
    positive: str | None = None,
    kind: OutcomeKind | None = None,
    also: Sequence[str] | None = None,
) -> Outcome:
    """Check that a column can be the outcome, and fill in what was not given."""
    cells, name = table.cells[column], quote_names([column])
    values = outcome_values(cells)
    if len(values) > MAX_OUTCOME_VALUES:
        raise InputError(
            f"{name} has {len(values):,} different values. Choose a column that holds a yes or a no."
        )
    if (positive is None or not values) and (doubt := question_about_outcome(column, cells)):
        raise InputError(
            f"{doubt} The value is chosen on the Data page, or with --positive."
            if values
            else doubt
        )
    alike = PLAIN_YES_WORDS if positive is not None else YES_WORDS
    positive = str(suggest_positive(column, values)) if positive is None else positive
    spelled = {value_key(value): value for value in values}
    # Files that were put together may say Yes in one and 1 in the other.
    if also is None and alike.fullmatch(value_key(positive)) and "2" not in spelled:
        also = [value for key, value in spelled.items() if alike.fullmatch(key)]
    if absent := [value for value in (positive, *(also or ())) if value_key(value) not in spelled]:
        raise InputError(
            f"{name} never holds {quote_names(absent)}. Choose one of {quote_names(values)}."
        )
    found = list(dict.fromkeys(spelled[value_key(value)] for value in (positive, *(also or ()))))
    known = recognise_file(table.cells.columns)
    its_own = known and (
        name_key(column) == name_key(known.outcome.column)
        or re.fullmatch(NEUTRAL_WORDS, plain_words(column))
    )
    if known and its_own and value_key(positive) == value_key(known.outcome.positive):
        kind = kind or known.outcome.kind
    kind = kind or suggest_outcome_kind(column, found[0])
    return Outcome(
        column=column,
        positive=found[0],
        kind=kind,
        also=tuple(found[1:]),
        empty_is_no=len(values) == len(found),
    )


def to_labels(cells: pd.Series, outcome: Outcome) -> Array:
    """1 for the outcome, 0 for any other value, and UNLABELLED where it is not known."""
    values = DistinctValues(cells)
    if outcome.empty_is_no and outcome.positive == ANY_DATE:
        positive = is_date(values)
    else:
        keys = {value_key(value) for value in (outcome.positive, *outcome.also)}
        positive = np.array([value_key(text) in keys for text in values.text.to_pylist()])
    unknown = (
        matches_pattern(values.text, NOT_KNOWN) if outcome.empty_is_no else _unlabelled(values)
    )
    return np.asarray(np.where(unknown, UNLABELLED, positive).astype(np.int8)[values.codes])


def check_learnable(labels: Array, outcome: Outcome) -> None:
    positives, negatives = int((labels == 1).sum()), int((labels == 0).sum())
    if positives + negatives < MIN_LABELLED_ROWS or min(positives, negatives) < MIN_ROWS_PER_CLASS:
        raise InputError(
            f"{quote_names([outcome.column])} is {outcome.quoted_values} for {format_count(positives, 'customer')} and "
            f"something else for {negatives:,}. That is too few to test a model: export at least {MIN_LABELLED_ROWS} "
            f"customers with a known outcome, and {MIN_ROWS_PER_CLASS} or more of each kind."
        )


def _is_dated(values: DistinctValues) -> bool:
    """Whether some rows have a date, and the others a blank or a word in its place."""
    if (
        len(values.text) < 2
        or not matches_pattern(values.text[:20], r".*\d\d.*[\d/.-].*\d.*|.*\pL{3}.*\d\d.*").any()
    ):
        return False
    if len(values.text) > 100 and not is_date(DistinctValues(values.text[:100])).any():
        return False
    dated = is_date(values)
    return bool(dated.any() and 0 < (~dated).sum() <= min(4, 3 * dated.sum()))


def _names_staying(column: str) -> bool:
    """In a column such as Active, the yes is not the outcome that an analyst of churn is after."""
    return bool(re.search(rf"\b({STAYING_WORDS}|not|non)\b", readable_name(column).lower()))


def _unlabelled(values: DistinctValues) -> Array:
    # "None" is an answer here, as in a column of cancellation types.
    return matches_pattern(values.text, "|".join(map(re.escape, MISSING_WORDS - {"none"})))
