"""Recognise a customer number by its values, in a table where no column is plainly the ID.

A different whole number in every row may also be an income or a balance. `roles` therefore leaves
such a column a number, and it is judged here, where the outcome is known.
"""

import re

import numpy as np
import pandas as pd
import scipy

from churnlab.data.files.cells import DistinctValues, matches_pattern
from churnlab.data.files.dates import MEASURE_NAME
from churnlab.data.files.typed_columns import typed_column
from churnlab.data.inference.outcome_values import MIN_LABELLED_ROWS, UNLABELLED
from churnlab.data.inference.vocabulary import MONEY_WORDS, plain_words
from churnlab.data.sampling import subsample_rows
from churnlab.data.schema import Column, Role, Schema
from churnlab.data.table import Table
from churnlab.record import Array

_PLAIN_DIGITS = r"\d+(\.0)?"
_MAX_COMPARED_ROWS = 5000
# A few rows of an export may be there twice.
_MIN_DISTINCT_SHARE = 0.99
# Numbers cannot be measurements if at least this many would repeat by chance, and hardly any do.
_MIN_EXPECTED_REPEATS = 10
_MAX_SHARE_OF_EXPECTED_REPEATS = 0.1
# How closely the numbers lie is measured over this many neighbours.
_NEIGHBOURS = 10
# Codes of one length have at least this many digits.
_MIN_CODE_DIGITS = 5
# A difference from an even spread, or a correlation, is real if its p-value is below this.
_MAX_P_VALUE = 0.001


def with_unnamed_id(table: Table, schema: Schema, labels: Array | None) -> Schema:
    """Make the first number that only tells customers apart the ID, unless there is one already.

    `labels` holds each row's outcome, or is None if no outcome is known.
    """
    if schema.id_column or len(table.cells) < MIN_LABELLED_ROWS:
        return schema
    for column in schema.with_role(Role.NUMBER):
        if _is_customer_number(table, schema, column, labels):
            reason = "A different whole number in every row, which measures nothing"
            changed = schema.with_column(column.reassigned(Role.ID, reason))
            return changed.replace(id_column=column.name)
    return schema


def _is_customer_number(table: Table, schema: Schema, column: Column, labels: Array | None) -> bool:
    """Return whether numbers avoid repeating, or else look like codes and predict nothing."""
    words = plain_words(column.name)
    if column.dates or MEASURE_NAME.search(words) or re.search(rf"\b{MONEY_WORDS}\b", words):
        return False
    numbers = typed_column(table, column).to_numpy()
    if (numbers % 1 != 0).any() or len(pd.unique(numbers)) < _MIN_DISTINCT_SHARE * len(numbers):
        return False
    if not matches_pattern(DistinctValues(table.cells[column.name]).text, _PLAIN_DIGITS).all():
        return False
    if _avoids_repeats(numbers):
        return True

    digits = len(f"{numbers.max():.0f}")
    has_one_length = digits >= _MIN_CODE_DIGITS and digits == len(f"{numbers.min():.0f}")
    spread = scipy.stats.kstest(numbers, "uniform", args=(numbers.min(), np.ptp(numbers)))
    signs = [has_one_length, spread.pvalue > _MAX_P_VALUE, column == schema.columns[0]]
    return sum(signs) >= 2 and _predicts_nothing(table, schema, column, labels)


def _avoids_repeats(numbers: Array) -> bool:
    """Return whether whole numbers repeat far less than measurements as close together would."""
    distinct = np.unique(numbers)
    spans = distinct[_NEIGHBOURS:] - distinct[:-_NEIGHBOURS]
    # A number meets another on the same value as often as the values around it are taken. Each
    # such pair is counted from both sides.
    expected_repeats = np.sum(_NEIGHBOURS / spans) / 2
    repeats = len(numbers) - len(distinct)
    return bool(
        expected_repeats >= _MIN_EXPECTED_REPEATS
        and repeats <= _MAX_SHARE_OF_EXPECTED_REPEATS * expected_repeats
    )


def _predicts_nothing(table: Table, schema: Schema, column: Column, labels: Array | None) -> bool:
    """Return whether a number rises or falls with neither the outcome nor any other number."""
    rows = subsample_rows(np.arange(len(table.cells)), _MAX_COMPARED_ROWS)
    numbers = typed_column(table, column).to_numpy()[rows]
    others = [
        typed_column(table, other, schema.as_of).to_numpy()[rows]
        for other in schema.with_role(Role.NUMBER)
        if other.name != column.name
    ]
    if labels is not None:
        others.append(np.where(labels[rows] == UNLABELLED, np.nan, labels[rows]))
    for other in others:
        is_known = ~np.isnan(other)
        if len(np.unique(other[is_known])) < 2:
            continue
        # The more columns are tried, the likelier one of them correlates by chance.
        if scipy.stats.spearmanr(numbers[is_known], other[is_known]).pvalue < _MAX_P_VALUE / len(
            others
        ):
            return False
    return True
