"""Find the outcome column and the value in it that counts, or say that the analyst must choose."""

import re

import numpy as np
import pandas as pd

from churnlab.data.cells import Values, matches, to_categories, value_key, value_keys
from churnlab.data.dates import is_date
from churnlab.data.known import recognise
from churnlab.data.schema import ANY_DATE, Outcome, OutcomeKind, name_key
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import counted, listed, readable

UNLABELLED = -1
NOT_KNOWN = "not known"
MOST_VALUES = 10
FEWEST_ROWS = 50
FEWEST_PER_CLASS = 10

_LOSS = (
    r"churn(ed|er)?|exit(ed)?|attrit(ion|ed)|cancel(l?ed|l?ation)?|left|leaver?|lost|lapsed|terminat(ed|ion)"
    r"|unsubscribed|defected|gekündigt|kündigung|abgewandert|résilié"
)
_GAIN = r"response|responded|converted|conversion|purchased?|bought"
_FIRST_STEP = r"visit(ed)?|click(ed)?|open(ed)?"
_STAYING = r"active|retained|renewed|stay(ed)?"
_STILL_HERE = re.compile(rf"({_STAYING}|existing|current|joined|new|aktiv)( customer)?|(not?|non)[ _-]?({_LOSS})")
_GOOD = rf"\b({_GAIN}|{_STAYING}|buy(er)?|visit(ed)?|click(ed)?|upgraded?|subscribed|accepted|won)\b"
_NEUTRAL = r"target|label|outcome|class|y"
_SUFFIX = (
    r"flag|flg|label|value|status|indicator|ind|yn|y n|yes no|1 0|0 1|next month|(in |within )?\d+ ?(d|m|days|months)"
)
_LOSS_DATE = (
    rf"(account |subscription )?({_LOSS}|closed?|closure|deactivat(ed|ion)) (date|at|on|dt)|date (of )?({_LOSS})"
)
_YES = re.compile(rf"yes|y|true\.?|t|\+?1|ja|oui|s[ií]|sim|wahr|vrai|да|是|はい|({_LOSS})( customer)?")
_NO = re.compile(r"no|n|false\.?|f|0|-1|nein|nee|non|não|falsch|faux|нет|否|いいえ")


def outcome_values(cells: pd.Series) -> list[str]:
    """The values that an outcome column holds, commonest first. All dates count as one."""
    values = Values(cells)
    if _is_dated(values):
        return [ANY_DATE]
    return list(to_categories(cells[~_unlabelled(values)[values.codes]]).value_counts().index)


def could_be_outcome(cells: pd.Series) -> bool:
    values = Values(cells)
    # Twice the limit leaves room for spellings of one value, and for words that mean "not known".
    return 1 < len(values.text) <= 2 * MOST_VALUES or _is_dated(values)


def suggest_target(table: Table) -> str | None:
    """A known file's outcome, or the column whose name or values say that it is one."""
    if known := recognise(table.cells.columns):
        wanted = name_key(known.outcome.column)
        if found := [name for name in table.cells if name_key(name) == wanted]:
            return found[0]
    losses, gains, neutral = (_named(table, words) for words in (_LOSS, _GAIN, _NEUTRAL))
    if churn := [name for name in losses if "churn" in name.lower()]:
        return churn[0]
    if len(named := losses + gains + neutral) == 1 and not gains:
        return named[0]
    if named:
        return _broadest(table, [*named, *_named(table, _FIRST_STEP)]) or (named[0] if len(named) == 1 else None)
    found = [name for name, cells in table.cells.items() if _is_status(cells)]
    found = found or [name for name in table.cells if re.fullmatch(_LOSS_DATE, _words(name))]
    return found[0] if len(found) == 1 else None


def suggest_positive(column: str, values: list[str]) -> str | None:
    """Only where the values leave no doubt: one of them says yes, and there is one other or the others say no."""
    if values == [ANY_DATE]:
        return ANY_DATE
    yes = [value for value in values if _YES.fullmatch(value_key(value))]
    others = [value_key(value) for value in values if value not in yes]
    if len(yes) != 1 or not others or (_names_staying(column) and not re.search(_LOSS, value_key(yes[0]))):
        return None
    # Beside 2, a 1 may as well mean no.
    plain_pair = len(others) == 1 and value_key(yes[0]) != "1"
    return (
        yes[0] if plain_pair or all(_NO.fullmatch(other) or _STILL_HERE.fullmatch(other) for other in others) else None
    )


def suggest_kind(column: str, positive: str) -> OutcomeKind:
    """A gain only where the value, or else the column's name, says that something good happened."""
    name, value = readable(column).lower(), value_key(positive)
    if _NO.fullmatch(value):
        return "gain" if re.search(_LOSS, name) else "loss"
    if re.search(rf"{_LOSS}|\b(no|not|non)\b", value):
        return "loss"
    return "gain" if re.search(_GOOD, value) or (re.search(_GOOD, name) and not re.search(_LOSS, name)) else "loss"


def doubt_about(column: str, cells: pd.Series) -> str | None:
    """The question to ask before this column can be the outcome, if there is one."""
    values, name = outcome_values(cells), listed([column])
    if not values:
        return f"{name} is empty in every row, so there is nothing to learn. Upload it with a file that has outcomes."
    if suggest_positive(column, values) is not None:
        return None
    if len(values) > 1:
        return f"{name} holds {listed(values)}. Say which one is the outcome."
    if _unlabelled(Values(cells)).any():
        return f"{name} holds only {listed(values)} and empty cells. Choose {listed(values)} if an empty cell means no."
    return (
        f"Every outcome in {name} is {listed(values)}. A model needs customers with and without the outcome: "
        "export both kinds."
    )


def define_outcome(table: Table, column: str, positive: str | None = None, kind: OutcomeKind | None = None) -> Outcome:
    """Check that a column can be the outcome, and fill in what was not given."""
    cells, name = table.cells[column], listed([column])
    values = outcome_values(cells)
    if len(values) > MOST_VALUES:
        raise InputError(f"{name} has {len(values):,} different values. Choose a column that holds a yes or a no.")
    if (positive is None or not values) and (doubt := doubt_about(column, cells)):
        raise InputError(f"{doubt} The value is chosen on the Data page, or with --positive." if values else doubt)
    positive = str(suggest_positive(column, values)) if positive is None else positive
    found = [value for value in values if value_key(value) == value_key(positive)]
    if not found:
        raise InputError(f"{name} never holds {listed([positive])}. Choose one of {listed(values)}.")
    known = recognise(table.cells.columns)
    its_own = known and (name_key(column) == name_key(known.outcome.column) or re.fullmatch(_NEUTRAL, _words(column)))
    if known and its_own and value_key(positive) == value_key(known.outcome.positive):
        kind = kind or known.outcome.kind
    kind = kind or suggest_kind(column, found[0])
    return Outcome(column=column, positive=found[0], kind=kind, empty_is_no=len(values) == 1)


def to_labels(cells: pd.Series, outcome: Outcome) -> Array:
    """1 for the outcome, 0 for any other value, and UNLABELLED where it is not known."""
    values = Values(cells)
    if outcome.empty_is_no and outcome.positive == ANY_DATE:
        positive = is_date(values)
    else:
        positive = np.array([value_key(text) == value_key(outcome.positive) for text in values.text.to_pylist()])
    unknown = matches(values.text, f"{NOT_KNOWN}|unknown") if outcome.empty_is_no else _unlabelled(values)
    return np.asarray(np.where(unknown, UNLABELLED, positive).astype(np.int8)[values.codes])


def check_learnable(labels: Array, outcome: Outcome) -> None:
    positives, negatives = int((labels == 1).sum()), int((labels == 0).sum())
    if positives + negatives < FEWEST_ROWS or min(positives, negatives) < FEWEST_PER_CLASS:
        raise InputError(
            f"{listed([outcome.column])} is {listed([outcome.positive])} for {counted(positives, 'customer')} and "
            f"something else for {negatives:,}. That is too few to test a model: export at least {FEWEST_ROWS} "
            f"customers with a known outcome, and {FEWEST_PER_CLASS} or more of each kind."
        )


def _words(name: str) -> str:
    return " ".join(re.sub(r"\W+", " ", readable(name).lower()).split())


def _named(table: Table, words: str) -> list[str]:
    pattern = re.compile(rf"((is|has|did|will) )?(customer )?({words})( ({_SUFFIX}))?")
    named = [name for name in table.cells if pattern.fullmatch(_words(name))]
    return [name for name in named if len(outcome_values(table.cells[name])) <= MOST_VALUES]


def _broadest(table: Table, names: list[str]) -> str | None:
    """Of steps such as visit and purchase, the one that all the others imply. The later ones would give it away."""
    positives = {name: suggest_positive(name, outcome_values(table.cells[name])) for name in names}
    if None in positives.values():
        return None
    rows = {name: (value_keys(table.cells[name]) == value_key(str(positives[name]))).to_numpy() for name in names}
    return next((name for name in names if all((other <= rows[name]).all() for other in rows.values())), None)


def _is_status(cells: pd.Series) -> bool:
    """Whether the values themselves name leavers and stayers, as Churned, Stayed and Joined do."""
    values = Values(cells.head(100_000))
    keys = [value_key(text) for text in values.text.to_pylist()] if len(values.text) <= MOST_VALUES else []
    leaves = any(re.fullmatch(rf"({_LOSS}|closed|inactive)( customer)?", key) for key in keys)
    return leaves and any(map(_STILL_HERE.fullmatch, keys))


def _is_dated(values: Values) -> bool:
    """Whether some rows have a date, and the others a blank or a word in its place."""
    if len(values.text) < 2 or not matches(values.text[:20], r".*\d\d.*[\d/.-].*\d.*|.*\pL{3}.*\d\d.*").any():
        return False
    dated = is_date(values)
    return bool(
        dated.any() and 0 < (~dated).sum() <= min(4, 3 * dated.sum()) and values.rows(~dated) >= FEWEST_PER_CLASS
    )


def _names_staying(column: str) -> bool:
    """In a column such as Active, the yes is not the outcome that an analyst of churn is after."""
    return bool(re.search(rf"\b({_STAYING}|not|non)\b", readable(column).lower()))


def _unlabelled(values: Values) -> Array:
    # "None" is an answer here, as in a column of cancellation types.
    return np.asarray(values.missing & ~matches(values.text, "none"))
