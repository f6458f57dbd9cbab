"""Find the values that mark the outcome in its column, and turn that column into labels.

The positive class is never guessed. Where the values leave any doubt, the analyst is asked.
"""

import re
from collections.abc import Sequence
from functools import partial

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
from churnlab.data.inference.vocabulary import (
    BAD_NEWS_WORDS,
    END_DATE_WORDS,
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
from churnlab.data.known.known_files import recognise_file
from churnlab.data.outcome import ANY_DATE, ANY_VALUE, Outcome, OutcomeKind
from churnlab.data.schema import name_key
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import format_count, quote_names, readable_name

# The label of a row whose outcome is not known.
UNLABELLED = -1
# The cell that marks an unknown outcome in a column where an empty cell would mean no.
NOT_KNOWN = "unknown"

MAX_OUTCOME_VALUES = 10
# A model cannot be tested on fewer rows than these.
MIN_LABELLED_ROWS = 50
MIN_ROWS_PER_CLASS = 10

# "None" is an answer in an outcome column, as in one of cancellation types.
_UNKNOWN_OUTCOME = "|".join(map(re.escape, MISSING_WORDS - {"none"}))
# A quick first test for a date: a small number is none, nor is text with at most one digit.
_PLAINLY_NO_DATE = r"-?\d{1,3}(?:\.\d+)?|\D*\d?\D*"
# Beside dates, a column may have this many distinct stand-ins for "no date".
_MAX_STAND_INS = 4
_YEAR = r"(19|20)\d\d([.,]0+)?"
_STAND_IN_FOR_NO = rf"{NO_WORDS.pattern}|0[.,]0+"
_OPPOSITE_KIND: dict[OutcomeKind, OutcomeKind] = {"loss": "gain", "gain": "loss"}


def outcome_values(cells: pd.Series) -> list[str]:
    """Return the values of an outcome column, commonest first, without those for "not known".

    For a column of dates of leaving, the result is just ``ANY_DATE``.
    """
    values = DistinctValues(cells)
    if _holds_outcome_dates(values):
        return [ANY_DATE]
    known_cells = cells[~_is_unknown(values)[values.codes]]
    return list(to_categories(known_cells).value_counts().index)


def could_be_outcome(cells: pd.Series) -> bool:
    """Return whether a column may be the outcome: it has a few values, dates, or mostly gaps."""
    values = DistinctValues(cells)
    # Twice the limit leaves room for spellings of one value, and for words that mean "not known".
    has_few_values = 1 < len(values.text) <= 2 * MAX_OUTCOME_VALUES
    return has_few_values or _holds_outcome_dates(values) or _is_marked_by_filling(values)


def suggest_positive(column: str, values: list[str]) -> str | None:
    """Return the value that marks the outcome, or None unless the column leaves no doubt.

    There is no doubt if some values say yes, and there is one other or all the others say no.
    """
    if values == [ANY_DATE]:
        return ANY_DATE
    yes_values = [value for value in values if YES_WORDS.fullmatch(value_key(value))]
    other_keys = [value_key(value) for value in values if value not in yes_values]
    if not yes_values or not other_keys:
        return None

    positive = yes_values[0]
    # In a column such as Active, the yes is not the outcome that an analyst of churn is after.
    if _is_named_after_staying(column) and not re.search(LOSS_WORDS, value_key(positive)):
        return None
    # In a column coded 1 and 2, the 1 may just as well mean no.
    is_plain_pair = len(values) == 2 and value_key(positive) != "1"
    others_say_no = all(
        NO_WORDS.fullmatch(key) or STILL_HERE_WORDS.fullmatch(key) for key in other_keys
    )
    return positive if is_plain_pair or others_say_no else None


def stated_outcome_kind(column: str, positive: str) -> OutcomeKind | None:
    """Return the kind that the value, or else the column's name, tells of. None if neither does."""
    value = value_key(positive)
    name_kind = _kind_in_words(readable_name(column).lower())
    if NO_WORDS.fullmatch(value):
        return _OPPOSITE_KIND[name_kind] if name_kind else None
    if re.search(r"\b(no|not|non)\b", value):
        return "loss"
    if positive == ANY_DATE and re.search(END_DATE_WORDS, plain_words(column)):
        return "loss"
    return _kind_in_words(value) or name_kind


def suggest_outcome_kind(column: str, positive: str) -> OutcomeKind:
    """Return the `stated_outcome_kind`, or "loss" if none is stated."""
    return stated_outcome_kind(column, positive) or "loss"


def is_filled(values: DistinctValues) -> Array:
    """Return, for each distinct value, whether it is neither a blank nor a stand-in such as 0."""
    return np.asarray(~values.missing & ~matches_pattern(values.text, _STAND_IN_FOR_NO))


def holds_years(values: DistinctValues) -> bool:
    """Return whether every filled value is a year."""
    return bool(matches_pattern(values.text.filter(is_filled(values)), _YEAR).all())


def is_marked_by_filling(cells: pd.Series) -> bool:
    """Return whether a column is filled in for a minority, with details rather than a yes or no.

    The year or the reason of leaving is such a column. Two values are taken for a yes and a no in
    an unknown language, unless they are years. A 0 stands in for a blank only beside years, as
    many an ordinary amount is mostly 0.
    """
    return _is_marked_by_filling(DistinctValues(cells))


def _is_marked_by_filling(values: DistinctValues) -> bool:
    filled = is_filled(values)
    if not 0 < values.count_rows(filled) < len(values.codes) / 2:
        return False
    if holds_years(values):
        return True
    details = values.text.filter(filled)
    if len(details) <= 2 or (~filled & ~values.missing).any():
        return False
    return not matches_pattern(details, STILL_HERE_WORDS.pattern).any()


def question_about_outcome(column: str, cells: pd.Series) -> str | None:
    """Return what the analyst must settle before this column can be the outcome, if anything."""
    values = outcome_values(cells)
    name = quote_names([column])
    if not values:
        return (
            f"{name} is empty in every row, so there is nothing to learn. "
            "Upload it with a file that has outcomes."
        )
    if suggest_positive(column, values) is not None or is_marked_by_filling(cells):
        return None
    quoted_values = quote_names(values)
    if len(values) > 1:
        return f"{name} holds {quoted_values}. Say which one is the outcome."
    if _is_unknown(DistinctValues(cells)).any():
        return (
            f"{name} holds only {quoted_values} and empty cells. "
            f"Choose {quoted_values} if an empty cell means no."
        )
    return (
        f"Every outcome in {name} is {quoted_values}. A model needs customers with and without "
        "the outcome: export both kinds."
    )


def define_outcome(
    table: Table,
    column: str,
    positive: str | None = None,
    kind: OutcomeKind | None = None,
    also: Sequence[str] | None = None,
) -> Outcome:
    """Check that a column can be the outcome, and fill in what was not given.

    Parameters
    ----------
    table, column
        The table, and the exact name of its outcome column.
    positive
        The value that marks the outcome, in any case. It may be left out if there is no doubt.
        ``ANY_VALUE`` says that every filled cell marks it.
    kind
        Whether the outcome is a loss or a gain. By default it follows from the words used, and is
        marked as assumed if they do not say.
    also
        Other values that mark the outcome. By default they are the column's other ways to say yes.

    Raises
    ------
    InputError
        If the column has too many values, lacks a given one, or leaves `positive` in doubt.
    """
    outcome = _define_marking(table.cells[column], column, positive, also)
    kind = (
        kind
        or _known_kind(table, column, outcome.positive)
        or stated_outcome_kind(column, outcome.positive)
    )
    return outcome.with_kind(kind) if kind else outcome


def _define_marking(
    cells: pd.Series, column: str, positive: str | None, also: Sequence[str] | None
) -> Outcome:
    """Return the outcome with the values that mark it, and as yet with an assumed kind."""
    assumed = partial(Outcome, column=column, kind="loss", kind_is_assumed=True)
    name = quote_names([column])
    values = outcome_values(cells)
    if positive is None and values != [ANY_DATE] and is_marked_by_filling(cells):
        positive = ANY_VALUE
    if positive is not None and value_key(positive) == ANY_VALUE:
        return assumed(positive=ANY_VALUE, empty_is_no=True)
    if len(values) > MAX_OUTCOME_VALUES:
        raise InputError(
            f"{name} has {len(values):,} different values. "
            "Choose a column that holds a yes or a no."
        )
    if not values:
        raise InputError(question_about_outcome(column, cells))

    # An analyst who chose Cancelled may not mean Churned too, but Yes and 1 are always the same.
    synonyms = YES_WORDS if positive is None else PLAIN_YES_WORDS
    if positive is None:
        positive = suggest_positive(column, values)
    if positive is None:
        raise InputError(
            f"{question_about_outcome(column, cells)} "
            "The value is chosen on the Data page, or with --positive."
        )

    values_by_key = {value_key(value): value for value in values}
    # Stacked files may say Yes in one and 1 in the other. If the column also has a 2, its numbers
    # are codes, and no synonyms are added.
    if also is None and synonyms.fullmatch(value_key(positive)) and "2" not in values_by_key:
        also = [value for key, value in values_by_key.items() if synonyms.fullmatch(key)]
    wanted = [positive, *(also or ())]
    if absent := [value for value in wanted if value_key(value) not in values_by_key]:
        raise InputError(
            f"{name} never holds {quote_names(absent)}. Choose one of {quote_names(values)}."
        )

    # The values as the file spells them, each once.
    marking_values = list(dict.fromkeys(values_by_key[value_key(value)] for value in wanted))
    positive, *other_values = marking_values
    return assumed(
        positive=positive,
        also=tuple(other_values),
        # If every known value marks the outcome, only the empty cells are left to mean no.
        empty_is_no=len(marking_values) == len(values),
    )


def to_labels(cells: pd.Series, outcome: Outcome) -> Array:
    """Return 1 for each row with the outcome, 0 for any other, and ``UNLABELLED`` if unknown."""
    values = DistinctValues(cells)
    if outcome.empty_is_no and outcome.positive == ANY_DATE:
        is_positive = is_date(values)
    elif outcome.empty_is_no and outcome.positive == ANY_VALUE:
        is_positive = is_filled(values)
    else:
        positive_keys = {value_key(value) for value in (outcome.positive, *outcome.also)}
        is_positive = np.array(
            [value_key(text) in positive_keys for text in values.text.to_pylist()]
        )

    if outcome.empty_is_no:
        is_unknown = matches_pattern(values.text, NOT_KNOWN)
    else:
        is_unknown = _is_unknown(values)
    label_of_value = np.where(is_unknown, UNLABELLED, is_positive).astype(np.int8)
    return np.asarray(label_of_value[values.codes])


def check_learnable(labels: Array, outcome: Outcome) -> None:
    """Raise an InputError if there are too few rows, or too few of one class, to test a model."""
    positives = int((labels == 1).sum())
    negatives = int((labels == 0).sum())
    if positives + negatives < MIN_LABELLED_ROWS or min(positives, negatives) < MIN_ROWS_PER_CLASS:
        raise InputError(
            f"{quote_names([outcome.column])} is {outcome.quoted_values} for "
            f"{format_count(positives, 'customer')} and something else for {negatives:,}. That is "
            f"too few to test a model: export at least {MIN_LABELLED_ROWS} customers with a known "
            f"outcome, and {MIN_ROWS_PER_CLASS} or more of each kind."
        )


def _kind_in_words(words: str) -> OutcomeKind | None:
    """Return "loss" if some lower-case words tell of something bad, and "gain" if of good."""
    if re.search(BAD_NEWS_WORDS, words):
        return "loss"
    return "gain" if re.search(GOOD_NEWS_WORDS, words) else None


def _known_kind(table: Table, column: str, positive: str) -> OutcomeKind | None:
    """Return the documented kind if this is a known file's own outcome, even if called Target."""
    known_file = recognise_file(table.cells.columns)
    if known_file is None or value_key(positive) != value_key(known_file.outcome.positive):
        return None
    has_usual_name = name_key(column) == name_key(known_file.outcome.column)
    if has_usual_name or re.fullmatch(NEUTRAL_WORDS, plain_words(column)):
        return known_file.outcome.kind
    return None


def _holds_outcome_dates(values: DistinctValues) -> bool:
    """Return whether some rows have a date, and the others a blank or a word in its place."""
    # The first values rule most columns out, before all of them are parsed.
    first_values = values.text[:20]
    if matches_pattern(first_values, _PLAINLY_NO_DATE).sum() > _MAX_STAND_INS:
        return False
    if len(values.text) > 100 and (~is_date(DistinctValues(first_values))).sum() > _MAX_STAND_INS:
        return False
    is_date_value = is_date(values)
    date_count = is_date_value.sum()
    # These count distinct values. A stand-in for "no date" is a blank, "-", "active" or the like.
    stand_in_count = (~is_date_value).sum()
    return bool(0 < stand_in_count <= min(_MAX_STAND_INS, 3 * date_count))


def _is_named_after_staying(column: str) -> bool:
    """Return whether a column has a name such as Active or Not churned."""
    return bool(re.search(rf"\b({STAYING_WORDS}|not|non)\b", readable_name(column).lower()))


def _is_unknown(values: DistinctValues) -> Array:
    """Return, for each distinct value, whether it says that the outcome is not known."""
    return matches_pattern(values.text, _UNKNOWN_OUTCOME)
