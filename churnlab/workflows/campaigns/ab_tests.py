"""Read out any randomised test, from a file that has each customer's arm and outcome."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from churnlab.campaigns.readouts.answers import ReadoutAnswers, ask_labels, check_arms, few_valued
from churnlab.campaigns.readouts.effect import compare_arms, with_profit
from churnlab.data.files.cells import is_missing, to_categories, value_key, value_keys
from churnlab.data.inference.outcome_column import suggest_target
from churnlab.data.inference.outcome_values import (
    outcome_values,
    question_about_outcome,
    suggest_outcome_kind,
    suggest_positive,
)
from churnlab.data.inference.roles import choose_id_column, suggest_columns
from churnlab.data.inference.vocabulary import (
    GOOD_NEWS_WORDS,
    LOSS_WORDS,
    NO_WORDS,
    PLAIN_YES_WORDS,
    plain_words,
)
from churnlab.data.schema import Outcome, OutcomeWords, required_name
from churnlab.data.table import Table
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.text import format_count, quote_names
from churnlab.value.profit import OfferTerms
from churnlab.workspace.records.datasets import Readout, utc_now

_HELD_BACK = r"(is |in )?(control|hold ?out)( group| flag)?"
_ARM = rf"{_HELD_BACK}|(is )?(treat(ment|ed)?|contacted|arm|variant|(test|campaign|treatment) (group|arm))( flag)?"
_CONTROL = re.compile(r"(control|hold[ _-]?out)( group)?|untreated|none|not? \w.*")


class AbTestPrices(NamedTuple):
    """What a customer kept or won is worth, and what a contact and an offer cost. No value, no profit."""

    value: float = 0
    contact_cost: float = 0
    offer_cost: float = 0


class AbTestResult(NamedTuple):
    readout: Readout
    outcome: Outcome
    arm: str
    treated: str
    control: str

    @property
    def words(self) -> OutcomeWords:
        """The outcome may be a visit or a click, so it goes by its column's name."""
        return self.outcome.words.replace(
            rate=f"{quote_names([self.outcome.column])} rate", positive="With the outcome"
        )


def read_out_ab_test(
    table: Table, name: str, answers: ReadoutAnswers, prices: AbTestPrices
) -> AbTestResult:
    arm = required_name(table.cells, answers.arm) if answers.arm else _arm_column(table)
    arms = to_categories(table.cells[arm])
    treated, control = _sides(arm, list(arms.value_counts().index), answers)
    outcome = _outcome(table, arm, answers)
    labels = ask_labels(table.cells[outcome.column], answers.replace(positive=outcome.positive), "")
    rows, notes = _customers(table, pd.DataFrame({"arm": arms, "label": labels}))
    if blank := int(rows["arm"].isna().sum()):
        notes.append(f"{format_count(blank, 'row')} without an arm: set aside.")
    rows = rows[rows["arm"].isin([treated, control])]
    labels, held = rows["label"].to_numpy(), (rows["arm"] == control).to_numpy()
    check_arms(labels, held)
    effect = compare_arms(labels, held, outcome.kind == "loss")
    if prices.value:
        terms = OfferTerms(
            contact_cost=prices.contact_cost,
            offer_cost=prices.offer_cost,
            acceptance=0,
            loss=effect.loss,
        )
        effect = with_profit(effect, labels, held, np.full(len(rows), prices.value), terms)
    notes.append("This holds only if customers were put in their arms at random.")
    return AbTestResult(
        Readout(file=name, created=utc_now(), effect=effect, notes=tuple(notes)),
        outcome,
        arm,
        treated,
        control,
    )


def _arm_column(table: Table) -> str:
    choices = few_valued(table, ())
    by_name = [name for name in choices if re.fullmatch(_ARM, plain_words(name))]
    by_value = [
        name for name in choices if value_keys(table.cells[name]).isin(["control", "holdout"]).any()
    ]
    if len(found := by_name or by_value) == 1:
        return found[0]
    if not choices:
        raise InputError(
            "No column has just a few values, so none can say who was contacted. Add one."
        )
    raise AmbiguousInputError("Which column says who was contacted?", "arm", choices)


def _sides(column: str, values: Sequence[str], answers: ReadoutAnswers) -> tuple[str, str]:
    spelled = {value_key(value): value for value in values}
    if len(values) < 2:
        raise InputError(
            f"{quote_names([column])} holds only {quote_names(values)}. A test needs contacts and controls."
        )
    if absent := [
        given
        for given in (answers.treated, answers.control)
        if given and value_key(given) not in spelled
    ]:
        raise InputError(
            f"{quote_names([column])} never holds {quote_names(absent)}. Choose one of {quote_names(values)}."
        )
    treated, control = (
        spelled[value_key(given)] if given else None for given in (answers.treated, answers.control)
    )
    if control is None:
        answer = PLAIN_YES_WORDS if re.fullmatch(_HELD_BACK, plain_words(column)) else NO_WORDS
        rest = [value for value in values if value != treated]
        likely = [
            v
            for v in rest
            if answer.fullmatch(value_key(v))
            or (answer is NO_WORDS and _CONTROL.fullmatch(value_key(v)))
        ]
        control = _one_of(
            likely if len(likely) == 1 else rest, "control", "Which of these is the control group?"
        )
    treated = treated or _one_of(
        [v for v in values if v != control], "treated", "Which group is to be read out?"
    )
    if treated == control:
        raise InputError(f"{quote_names([control])} cannot be both the contacts and the controls.")
    return treated, control


def _one_of(values: Sequence[str], setting: str, question: str) -> str:
    if len(values) > 1:
        raise AmbiguousInputError(question, setting, {value: value for value in values})
    return values[0]


def _outcome(table: Table, arm: str, answers: ReadoutAnswers) -> Outcome:
    others = Table(table.cells.drop(columns=arm), table.decimal)
    column = (
        required_name(others.cells, answers.target) if answers.target else suggest_target(others)
    )
    if column is None:
        if not (choices := few_valued(others, ())):
            raise InputError("No column holds a yes or a no, so none can be the outcome. Add one.")
        raise AmbiguousInputError("Which column holds the outcome?", "target", choices)
    cells, positive = table.cells[column], answers.positive
    if positive is None and (doubt := question_about_outcome(column, cells)):
        if not (values := outcome_values(cells)):
            raise InputError(doubt)
        raise AmbiguousInputError(
            f"Which value of {quote_names([column])} is the outcome?",
            "positive",
            {v: v for v in values},
        )
    positive = positive or str(suggest_positive(column, outcome_values(cells)))
    if answers.kind is None and not re.search(
        rf"{LOSS_WORDS}|{GOOD_NEWS_WORDS}", f"{plain_words(column)} {value_key(positive)}"
    ):
        question = f"Is it good or bad for the business when {quote_names([column])} is {quote_names([positive])}?"
        raise AmbiguousInputError(question, "kind", {"gain": "Good", "loss": "Bad"})
    return Outcome(
        column=column,
        positive=positive,
        kind=answers.kind or suggest_outcome_kind(column, positive),
    )


def _customers(table: Table, rows: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """A customer with several rows counts once, and has the outcome if any row has."""
    column = choose_id_column(suggest_columns(table))
    ids = (
        table.cells[column].astype("str").mask(is_missing(table.cells[column])) if column else None
    )
    if ids is None or not ids.dropna().duplicated().any():
        return rows, []
    each = rows.groupby(ids.fillna(pd.Series(rows.index).map("\0{}".format)))
    if (both := each["arm"].nunique() > 1).any():
        raise InputError(
            f"{format_count(both.sum(), 'customer')}, such as {quote_names(both.index[both][:1])}, are in more than one arm. "
            "Give each the arm that was drawn for them."
        )
    return each.agg({"arm": "first", "label": "max"}), ["A customer with several rows counts once."]
