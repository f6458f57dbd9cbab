"""Find the arms and the outcome in the table of a randomised test that was run elsewhere."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnlab.campaigns.readouts.answers import (
    ReadoutAnswers,
    as_choices,
    check_both_arms_have_outcomes,
    columns_with_few_values,
    labels_from_column,
)
from churnlab.campaigns.readouts.effect import TreatmentEffect, compare_arms, with_profit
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
from churnlab.data.outcome import Outcome
from churnlab.data.schema import required_name
from churnlab.data.table import Table
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.record import Array
from churnlab.text import format_count, quote_names
from churnlab.value.profit import OfferTerms

# Names of arm columns in which a yes marks the control group.
_CONTROL_FLAG_NAME = r"(is |in )?(control|hold ?out)( group| flag)?"
_ARM_COLUMN_NAME = (
    rf"{_CONTROL_FLAG_NAME}"
    r"|(is )?(treat(ment|ed)?|contacted|arm|variant|(test|campaign|treatment) (group|arm))( flag)?"
)
# Values that give away an arm column of any name.
_TELLTALE_VALUES = ["control", "holdout"]
# Values of an arm column that name the control group, such as "No E-Mail".
_CONTROL_VALUE = re.compile(r"(control|hold[ _-]?out)( group)?|untreated|none|not? \w.*")


@dataclass(frozen=True)
class AbTest:
    """The two arms of a test that are compared, with each of their customers once.

    Attributes
    ----------
    arm_column
        The column that holds the arms.
    treated, control
        That column's values for the contacts and for the controls.
    outcome
        The outcome that the test measures.
    labels, is_control
        Each customer's outcome, and whether they were held back.
    notes
        What a reader should know about how the table was read.
    """

    arm_column: str
    treated: str
    control: str
    outcome: Outcome
    labels: Array
    is_control: Array
    notes: tuple[str, ...]

    def effect(self, value: float, contact_cost: float, offer_cost: float) -> TreatmentEffect:
        """Measure the effect, with the profit unless `value`, the worth of one customer, is 0."""
        effect = compare_arms(self.labels, self.is_control, self.outcome.kind == "loss")
        if not value:
            return effect
        # The acceptance is only used for forecasts.
        terms = OfferTerms(
            contact_cost=contact_cost, offer_cost=offer_cost, acceptance=0, loss=effect.loss
        )
        values = np.full(len(self.labels), value)
        return with_profit(effect, self.labels, self.is_control, values, terms)


def parse_ab_test(table: Table, answers: ReadoutAnswers) -> AbTest:
    """Read a test from a table that has each customer's arm and outcome.

    Parameters
    ----------
    table
        The test's table. It may have more than two arms, and several rows for a customer.
    answers
        What the analyst has said about its columns so far.

    Raises
    ------
    AmbiguousInputError
        If the analyst has to say what a column or a value means.
    """
    arm_column = required_name(table.cells, answers.arm) if answers.arm else _find_arm_column(table)
    arms = to_categories(table.cells[arm_column])
    treated, control = _choose_arms(arm_column, list(arms.value_counts().index), answers)
    outcome = _find_outcome(table, arm_column, answers)
    row_labels = labels_from_column(table.cells[outcome.column], outcome.positive)
    customers = pd.DataFrame({"arm": arms, "label": row_labels})

    notes = []
    ids = _customer_ids(table)
    if ids is not None and ids.dropna().duplicated().any():
        customers = _one_row_per_customer(customers, ids)
        notes.append("A customer with several rows counts once.")
    without_arm = int(customers["arm"].isna().sum())
    if without_arm:
        notes.append(f"{format_count(without_arm, 'row')} without an arm: set aside.")
    notes.append("This holds only if customers were put in their arms at random.")

    customers = customers[customers["arm"].isin([treated, control])]
    labels = customers["label"].to_numpy()
    is_control = (customers["arm"] == control).to_numpy()
    check_both_arms_have_outcomes(labels, is_control)
    return AbTest(arm_column, treated, control, outcome, labels, is_control, tuple(notes))


def _find_arm_column(table: Table) -> str:
    """The one column whose name, or else whose values, say that it holds the arms."""
    candidates = columns_with_few_values(table)
    if not candidates:
        raise InputError(
            "No column has just a few values, so none can say who was contacted. Add one."
        )
    likely = [name for name in candidates if re.fullmatch(_ARM_COLUMN_NAME, plain_words(name))]
    if not likely:
        likely = [
            name
            for name in candidates
            if value_keys(table.cells[name]).isin(_TELLTALE_VALUES).any()
        ]
    if len(likely) == 1:
        return likely[0]
    raise AmbiguousInputError("Which column says who was contacted?", "arm", as_choices(candidates))


def _choose_arms(column: str, arms: Sequence[str], answers: ReadoutAnswers) -> tuple[str, str]:
    """The treated arm and the control arm, as the column spells them."""
    quoted_column = quote_names([column])
    if len(arms) < 2:
        content = f"holds only {quote_names(arms)}" if arms else "is empty"
        raise InputError(f"{quoted_column} {content}. A test needs contacts and controls.")
    spellings = {value_key(arm): arm for arm in arms}
    answered = [arm for arm in (answers.treated, answers.control) if arm]
    unknown = [arm for arm in answered if value_key(arm) not in spellings]
    if unknown:
        raise InputError(
            f"{quoted_column} never holds {quote_names(unknown)}. "
            f"Choose one of {quote_names(arms)}."
        )

    treated = spellings[value_key(answers.treated)] if answers.treated else None
    if answers.control:
        control = spellings[value_key(answers.control)]
    else:
        control = _find_control_arm(column, [arm for arm in arms if arm != treated])
    if not treated:
        other_arms = [arm for arm in arms if arm != control]
        treated = _only_one_or_ask(other_arms, "treated", "Which group is to be read out?")
    if treated == control:
        raise InputError(f"{quote_names([control])} cannot be both the contacts and the controls.")
    return treated, control


def _find_control_arm(column: str, arms: Sequence[str]) -> str:
    """The one arm that reads like a control group in a column of this name."""
    yes_is_control = re.fullmatch(_CONTROL_FLAG_NAME, plain_words(column))

    def reads_like_control(arm: str) -> bool:
        key = value_key(arm)
        if yes_is_control:
            return bool(PLAIN_YES_WORDS.fullmatch(key))
        return bool(NO_WORDS.fullmatch(key) or _CONTROL_VALUE.fullmatch(key))

    likely = [arm for arm in arms if reads_like_control(arm)]
    if len(likely) == 1:
        return likely[0]
    return _only_one_or_ask(arms, "control", "Which of these is the control group?")


def _only_one_or_ask(values: Sequence[str], setting: str, question: str) -> str:
    if len(values) > 1:
        raise AmbiguousInputError(question, setting, as_choices(values))
    return values[0]


def _find_outcome(table: Table, arm_column: str, answers: ReadoutAnswers) -> Outcome:
    """The test's outcome: its column, its value, and whether it is a loss or a gain."""
    other_columns = Table(table.cells.drop(columns=arm_column), table.decimal)
    column = _find_outcome_column(other_columns, answers)
    positive = _find_positive_value(column, table.cells[column], answers)
    if answers.kind:
        return Outcome(column=column, positive=positive, kind=answers.kind)

    wording = f"{plain_words(column)} {value_key(positive)}"
    if not re.search(rf"{LOSS_WORDS}|{GOOD_NEWS_WORDS}", wording):
        raise AmbiguousInputError(
            f"Is it good or bad for the business when {quote_names([column])} "
            f"is {quote_names([positive])}?",
            "kind",
            {"gain": "Good", "loss": "Bad"},
        )
    return Outcome(column=column, positive=positive, kind=suggest_outcome_kind(column, positive))


def _find_outcome_column(table: Table, answers: ReadoutAnswers) -> str:
    if answers.target:
        return required_name(table.cells, answers.target)
    column = suggest_target(table)
    if column is not None:
        return column
    candidates = columns_with_few_values(table)
    if not candidates:
        raise InputError("No column holds a yes or a no, so none can be the outcome. Add one.")
    raise AmbiguousInputError("Which column holds the outcome?", "target", as_choices(candidates))


def _find_positive_value(column: str, cells: pd.Series, answers: ReadoutAnswers) -> str:
    """The value of the outcome column that stands for the outcome."""
    if answers.positive:
        return answers.positive
    values = outcome_values(cells)
    doubt = question_about_outcome(column, cells)
    if doubt and not values:
        raise InputError(doubt)
    positive = None if doubt else suggest_positive(column, values)
    if positive is None:
        raise AmbiguousInputError(
            f"Which value of {quote_names([column])} is the outcome?",
            "positive",
            as_choices(values),
        )
    return positive


def _customer_ids(table: Table) -> pd.Series | None:
    """Each row's ID, with NaN where it is empty. None if the table has no ID column."""
    column = choose_id_column(suggest_columns(table))
    if not column:
        return None
    cells = table.cells[column]
    return cells.astype("str").mask(is_missing(cells))


def _one_row_per_customer(rows: pd.DataFrame, ids: pd.Series) -> pd.DataFrame:
    """Merge each customer's rows. They have the outcome if any of their rows has."""
    # A row without an ID is a customer of its own, under a key that no real ID has.
    stand_in_ids = pd.Series(rows.index).map("\0{}".format)
    by_customer = rows.groupby(ids.fillna(stand_in_ids))
    in_several_arms = by_customer["arm"].nunique() > 1
    if in_several_arms.any():
        example = quote_names(in_several_arms.index[in_several_arms][:1])
        raise InputError(
            f"{format_count(in_several_arms.sum(), 'customer')}, such as {example}, "
            "are in more than one arm. Give each the arm that was drawn for them."
        )
    return by_customer.agg({"arm": "first", "label": "max"})
