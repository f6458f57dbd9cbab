"""Find the arms and the outcome in the table of a randomised test that was run elsewhere."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnlab.campaigns.readouts.amounts import amounts_in, holds_amounts
from churnlab.campaigns.readouts.answers import (
    ReadoutAnswers,
    as_choices,
    check_both_arms_have_outcomes,
    columns_with_few_values,
    labels_from_column,
)
from churnlab.campaigns.readouts.effect import (
    TreatmentEffect,
    compare_arms,
    compare_means,
    with_profit,
)
from churnlab.data.files.cells import is_missing, to_categories, value_key
from churnlab.data.inference.arms import control_like_arms, find_arm_columns, is_named_as_arm
from churnlab.data.inference.outcome_column import suggest_target
from churnlab.data.inference.outcome_values import (
    UNLABELLED,
    outcome_values,
    question_about_outcome,
    suggest_outcome_kind,
    suggest_positive,
)
from churnlab.data.inference.roles import choose_id_column, suggest_columns
from churnlab.data.inference.vocabulary import (
    GOOD_NEWS_WORDS,
    LOSS_WORDS,
    plain_words,
)
from churnlab.data.outcome import ANY_VALUE, Outcome
from churnlab.data.schema import Role, required_name
from churnlab.data.table import Table
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.record import Array
from churnlab.text import format_count, quote_names, readable_name
from churnlab.value.profit import OfferTerms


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
    amounts
        Each customer's amount, if the outcome is one. A label then says whether it is above zero.
    """

    arm_column: str
    treated: str
    control: str
    outcome: Outcome
    labels: Array
    is_control: Array
    notes: tuple[str, ...]
    amounts: Array | None = None

    def effect(self, value: float, contact_cost: float, offer_cost: float) -> TreatmentEffect:
        """Measure the effect, with the profit unless `value`, the worth of one customer, is 0.

        An amount is its own value, so its profit needs only a cost.
        """
        effect = compare_arms(self.labels, self.is_control, self.outcome.kind == "loss")
        if self.amounts is not None:
            amount = compare_means(
                self.amounts, self.is_control, readable_name(self.outcome.column)
            )
            effect = effect.replace(amount=amount.replace(is_loss=effect.loss))
            if not (contact_cost or offer_cost):
                return effect
            costs = contact_cost * effect.contacts.size + offer_cost * effect.contacts.events
            return effect.replace(profit=effect.gain.shifted_by(-costs))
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
    arm_column = find_arm_column(table, answers)
    arms = to_categories(table.cells[arm_column])
    arm_names = list(arms.value_counts().index)
    control, treated = choose_control(arm_column, arm_names, answers)
    offers = [arm for arm in arm_names if arm != control]
    treated = treated or _only_one_or_ask(offers, "treated", "Which group is to be read out?")
    column = find_outcome_column(table, arm_column, answers)
    is_amount = holds_amounts(table, column) and not answers.positive
    if is_amount:
        row_amounts = amounts_in(table, column)
        outcome = Outcome(column=column, positive=ANY_VALUE, kind=answers.kind or "gain")
        row_labels = np.where(np.isnan(row_amounts), UNLABELLED, row_amounts > 0)
    else:
        row_amounts = np.full(len(arms), np.nan)
        outcome = _find_outcome(table, column, answers)
        row_labels = labels_from_column(table.cells[column], outcome.positive)
    customers = pd.DataFrame({"arm": arms, "label": row_labels, "amount": row_amounts})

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
    amounts = customers["amount"].to_numpy() if is_amount else None
    return AbTest(arm_column, treated, control, outcome, labels, is_control, tuple(notes), amounts)


def find_arm_column(table: Table, answers: ReadoutAnswers) -> str:
    """The column that the analyst named, or else the one whose name or values say it has arms."""
    if answers.arm:
        return required_name(table.cells, answers.arm)
    candidates = columns_with_few_values(table)
    if not candidates:
        raise InputError(
            "No column has just a few values, so none can say who was contacted. Add one."
        )
    likely = find_arm_columns(table, suggest_columns(table))
    likely = likely or [name for name in candidates if is_named_as_arm(name)]
    if len(likely) == 1:
        return likely[0]
    raise AmbiguousInputError("Which column says who was contacted?", "arm", as_choices(candidates))


def choose_control(
    column: str, arms: Sequence[str], answers: ReadoutAnswers
) -> tuple[str, str | None]:
    """The control arm and, if the analyst named one, the treated arm, as the column spells them."""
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
        others = [arm for arm in arms if arm != treated]
        likely = control_like_arms(column, others)
        question = "Which of these is the control group, which got no offer?"
        control = likely[0] if len(likely) == 1 else _only_one_or_ask(others, "control", question)
    if treated == control:
        raise InputError(f"{quote_names([control])} cannot be both the contacts and the controls.")
    return control, treated


def _only_one_or_ask(values: Sequence[str], setting: str, question: str) -> str:
    if len(values) > 1:
        raise AmbiguousInputError(question, setting, as_choices(values))
    return values[0]


def _find_outcome(table: Table, column: str, answers: ReadoutAnswers) -> Outcome:
    """The outcome in a column: its value, and whether it is a loss or a gain."""
    positive = find_positive_value(column, table.cells[column], answers)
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


def find_outcome_column(table: Table, arm_column: str, answers: ReadoutAnswers) -> str:
    """The column that the analyst named, or else the one that is plainly a test's outcome."""
    table = Table(table.cells.drop(columns=arm_column), table.decimal)
    if answers.target:
        return required_name(table.cells, answers.target)
    column = suggest_target(table)
    if column is not None:
        return column
    candidates = possible_outcome_columns(table)
    if not candidates:
        raise InputError("No column holds a yes or a no, so none can be the outcome. Add one.")
    raise AmbiguousInputError("Which column holds the outcome?", "target", as_choices(candidates))


def possible_outcome_columns(table: Table) -> list[str]:
    """The columns that hold a few values, and then those that hold amounts."""
    few_valued = columns_with_few_values(table)
    numbers = [column.name for column in suggest_columns(table) if column.role is Role.NUMBER]
    return list(dict.fromkeys(few_valued + numbers))


def find_positive_value(column: str, cells: pd.Series, answers: ReadoutAnswers) -> str:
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
    merged = by_customer.agg({"arm": "first", "label": "max"})
    return merged.assign(amount=by_customer["amount"].sum(min_count=1))
