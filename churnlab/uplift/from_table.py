"""Find a randomised test in a table, and leave out what was measured after the offer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from churnlab.campaigns.readouts.ab_test import (
    choose_control,
    find_arm_column,
    find_outcome_column,
    find_positive_value,
)
from churnlab.campaigns.readouts.amounts import amounts_in, holds_amounts
from churnlab.campaigns.readouts.answers import ReadoutAnswers, labels_from_column
from churnlab.data.dataset import Dataset
from churnlab.data.files.cells import to_categories, value_key
from churnlab.data.files.typed_columns import typed_columns
from churnlab.data.inference.arms import ARM_REASON, MAX_ARMS, columns_that_differ
from churnlab.data.inference.date_features import as_date_feature, latest_date
from churnlab.data.inference.leaks import check_for_leak
from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.data.inference.roles import choose_id_column, suggest_columns
from churnlab.data.inference.vocabulary import BAD_NEWS_WORDS, plain_words
from churnlab.data.outcome import Outcome
from churnlab.data.schema import Role, Schema
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import format_count, quote_names, readable_name
from churnlab.uplift.randomised_test import (
    CONTROL,
    Measure,
    RandomisedTest,
    arm_shares,
    check_size,
)

# Names of what is measured after an offer, unless they also say that it was before.
_AFTER_WORDS = re.compile(
    r"^(out|y) |\b(after|post|outcome|next|later|subsequent|follow ?up|redeem\w*|redemption"
    r"|convert\w*|conversion|unsubscribed|clicked|opened|churn(ed)?)\b|respon(se|ded)"
)
_BEFORE_WORDS = re.compile(r"\b(before|pre|prior|prev\w*|past|last|histor\w*|baseline|ever)\b")
# Names that say so only if the arms differ in them, or if they go with the outcome.
_RESULT_WORDS = re.compile(
    r"\b(visit\w*|click\w*|opens?|purchase\w*|bought|orders?|spen[dt]\w*|revenue|sales|profit)\b"
)
# Two columns are steps of one funnel if under this share of the rarer one's rows lack the other.
_MAX_SHARE_OUTSIDE_FUNNEL = 0.002
_MIN_FUNNEL_ROWS = 20


@dataclass(frozen=True)
class TestInTable:
    """A test, with the table that it was found in.

    Attributes
    ----------
    test
        The test.
    schema
        The table's roles, in which only columns from before the offer are in use.
    rows
        The table's row of each of the test's customers.
    arm_column, outcome_column
        The columns with the arms and with the outcome.
    left_out
        The reason for each column that was left out for coming after the offer, by its label.
    notes
        What a reader should know about how the table was read.
    """

    test: RandomisedTest
    schema: Schema
    rows: Array
    arm_column: str
    outcome_column: str
    left_out: dict[str, str]
    notes: tuple[str, ...]


def find_test(
    table: Table, answers: ReadoutAnswers, exclude: Sequence[str] = (), include: Sequence[str] = ()
) -> TestInTable:
    """Read a test from a table with a row for each customer.

    Parameters
    ----------
    table
        The table, with each customer's arm, outcome and traits.
    answers
        What the analyst has said about its columns. With `treated`, only that offer is used.
    exclude, include
        Columns to leave out, and columns that she says are from before the offer.

    Raises
    ------
    InputError
        If there is no control group, an arm is tiny, or the arms are plainly not random. An
        AmbiguousInputError asks what a column or a value means.
    """
    arm_column = find_arm_column(table, answers)
    arm, arm_names = _number_arms(table, arm_column, answers)
    outcome_column = find_outcome_column(table, arm_column, answers)
    values, measure, outcome = _read_outcome(table, outcome_column, answers)

    columns = suggest_columns(table)
    schema = Schema(columns=columns, id_column=choose_id_column(columns), outcome=outcome)
    schema = _with_dates_as_features(table, schema)
    schema = schema.with_column(schema.column(arm_column).reassigned(Role.EXCLUDED, ARM_REASON))
    outcome_role = Role.TARGET if outcome else Role.EXCLUDED
    schema = schema.with_column(
        schema.column(outcome_column).reassigned(outcome_role, "The test's outcome")
    )
    for name in exclude:
        schema = schema.with_column(schema.column(name).reassigned(Role.EXCLUDED, "Your choice"))

    rows = np.flatnonzero((arm >= 0) & ~np.isnan(values))
    notes = []
    if without_outcome := int(((arm >= 0) & np.isnan(values)).sum()):
        notes.append(f"{format_count(without_outcome, 'row')} without an outcome: set aside.")
    _check_one_row_each(Dataset(table, schema), rows)
    features = typed_columns(table, schema.features, schema.as_of).iloc[rows].reset_index(drop=True)
    test = RandomisedTest(
        features,
        arm[rows],
        arm_names,
        arm_shares(arm[rows], len(arm_names)),
        values[rows],
        measure,
        np.arange(len(rows)),
    )
    check_size(test)

    kept = {schema.column(name).name for name in include}
    differing = columns_that_differ(features, test.arm)
    reasons = {}
    for name in features:
        reason = None if name in kept else _why_after(name, test, outcome_column, name in differing)
        if reason:
            reasons[name] = reason
            schema = schema.with_column(schema.column(name).reassigned(Role.EXCLUDED, reason))
    _check_random(schema, [name for name in differing if name not in reasons])
    if not schema.features:
        raise InputError(
            "No column describes the customers as they were before the offer. Add some, such as "
            "their tenure or their past spend."
        )
    return TestInTable(
        test=replace(test, features=features.drop(columns=list(reasons))),
        schema=schema,
        rows=rows,
        arm_column=arm_column,
        outcome_column=outcome_column,
        left_out={schema.column(name).label: reason for name, reason in reasons.items()},
        notes=tuple(notes),
    )


def _number_arms(
    table: Table, column: str, answers: ReadoutAnswers
) -> tuple[Array, tuple[str, ...]]:
    """Return each row's arm, which is -1 if it has none or is not wanted, and the arms' names."""
    arms = to_categories(table.cells[column])
    names = sorted(arms.cat.categories)
    if len(names) > MAX_ARMS:
        raise InputError(
            f"{quote_names([column])} has {len(names):,} values, and a test has at most {MAX_ARMS} "
            "arms. Choose the column that says who got which offer."
        )
    control, treated = choose_control(column, names, answers)
    offers = [treated] if treated else [name for name in names if name != control]
    return arms.cat.set_categories([control, *offers]).cat.codes.to_numpy(int), (control, *offers)


def _read_outcome(
    table: Table, column: str, answers: ReadoutAnswers
) -> tuple[Array, Measure, Outcome | None]:
    """Return each row's outcome or NaN, what it measures, and the `Outcome` of a yes or a no."""
    is_amount = holds_amounts(table, column) and not answers.positive
    positive = "" if is_amount else find_positive_value(column, table.cells[column], answers)
    sounds_bad = re.search(BAD_NEWS_WORDS, f"{plain_words(column)} {value_key(positive)}")
    kind = answers.kind or ("loss" if sounds_bad else "gain")
    measure = Measure(label=readable_name(column), is_loss=kind == "loss", is_amount=is_amount)
    if is_amount:
        return amounts_in(table, column), measure, None
    labels = labels_from_column(table.cells[column], positive)
    values = np.where(labels == UNLABELLED, np.nan, labels)
    return values, measure, Outcome(column=column, positive=positive, kind=kind)


def _with_dates_as_features(table: Table, schema: Schema) -> Schema:
    """Make features of the dates on which customers began. Any other may lie after the offer."""
    starts = [
        column
        for column in schema.with_role(Role.DATE)
        if re.search(r"\b(start|sign|join|regist|birth)", plain_words(column.name))
    ]
    if not starts:
        return schema
    schema = schema.replace(as_of=latest_date(table, starts))
    for column in starts:
        schema = schema.with_column(as_date_feature(table, column))
    return schema


def _check_one_row_each(dataset: Dataset, rows: Array) -> None:
    """Refuse a table that repeats customers, as they would count twice."""
    if dataset.ids is not None:
        ids = dataset.ids.iloc[rows].dropna()
        repeated = ids[ids.duplicated()]
        if len(repeated):
            raise InputError(
                f"{format_count(repeated.nunique(), 'customer')}, such as "
                f"{quote_names(repeated[:1])}, have several rows. Export one row for each."
            )


def _why_after(name: str, test: RandomisedTest, outcome_column: str, differs: bool) -> str | None:
    """Return the reason to think that a column was measured after the offer, if there is one."""
    values = test.features[name]
    words = plain_words(name)
    is_before = bool(_BEFORE_WORDS.search(words))
    if _AFTER_WORDS.search(words) and not is_before:
        return "Its name says that it was measured after the offer"
    in_control = values[test.arm == CONTROL]
    if differs and in_control.nunique(dropna=False) == 1:
        return "It is the same for the whole control group, so it gives the arm away"
    has_outcome = test.outcome != 0
    if _is_in_funnel(values, has_outcome):
        return f"It and {quote_names([outcome_column])} are steps of one result"
    if differs and _RESULT_WORDS.search(words) and not is_before:
        return "The arms differ in it, and its name says that it is a result"
    is_high = (test.outcome > np.median(test.outcome)) if has_outcome.all() else has_outcome
    leak = check_for_leak(name, values, is_high.astype(int))
    # What a customer spent before may well foretell an amount almost perfectly.
    if leak and leak.leak == "sure" and not (test.measure.is_amount and is_before):
        return f"It gives the outcome away: {leak.evidence}"
    return None


def _is_in_funnel(values: pd.Series, has_outcome: Array) -> bool:
    """Return whether a number is above zero only with the outcome, or the outcome only with it."""
    if not pd.api.types.is_float_dtype(values):
        is_set = values.astype("str").str.fullmatch("yes|y|true", case=False).to_numpy(bool)
    else:
        is_set = (values.fillna(0) != 0).to_numpy()
    for inner, outer in ((is_set, has_outcome), (has_outcome, is_set)):
        by_chance = inner.sum() * (~outer).mean()
        outside = (inner & ~outer).sum()
        if by_chance >= _MIN_FUNNEL_ROWS and outside <= _MAX_SHARE_OUTSIDE_FUNNEL * by_chance:
            return True
    return False


def _check_random(schema: Schema, differing: Sequence[str]) -> None:
    if differing:
        labels = quote_names([schema.column(name).label for name in differing], max_names=4)
        raise InputError(
            f"The arms are not random: they differ in {labels} "
            "far more than chance allows, so a difference in the outcome need not be the offer's. "
            "If that was measured after the offer, leave it out. Otherwise run a test in which "
            "the arms are drawn at random."
        )
