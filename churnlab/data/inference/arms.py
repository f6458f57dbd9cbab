"""Recognise the column that says which arm of a randomised test each customer was in.

An arm is something that the firm did, and no trait of the customer, so no model reads it.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from churnlab.data.breakdown import group_values
from churnlab.data.files.cells import to_categories, value_key
from churnlab.data.files.typed_columns import typed_column
from churnlab.data.inference.vocabulary import NO_WORDS, PLAIN_YES_WORDS, plain_words
from churnlab.data.sampling import subsample_rows
from churnlab.data.schema import Column, Role
from churnlab.data.table import Table
from churnlab.record import Array

ARM_REASON = "The arm of a test, which is no trait of the customer. Campaign can learn from it"
MAX_ARMS = 12

# Names of arm columns in which a yes marks the control group.
_CONTROL_FLAG_NAME = r"(is |in )?(control|hold ?out)( group| flag)?"
# These names and values mean an arm in any file.
_SURE_NAME = re.compile(
    rf"{_CONTROL_FLAG_NAME}|(is )?(treat(ment|ed)?|arm|(test|ab|a b|treatment|experiment)"
    r" (group|arm|cell|variant))( flag)?"
)
_SURE_VALUE = re.compile(r"(control|hold[ _-]?out)( group)?|untreated")
# These may also describe a customer, or a campaign that picked its customers.
_POSSIBLE_NAME = re.compile(
    r"(is |was )?(contacted|mailed|emailed|exposed|variant|offer|promo(tion)?"
    r"|campaign( group| arm)?)( flag)?"
)
_POSSIBLE_VALUE = re.compile(
    r"not?[ _-](e-?mail|mail(ing)?|offer|contact(ed)?|treat(ment|ed)|call|coupon|discount|sms"
    r"|promo(tion)?|message|campaign)"
)
# In a column that is known to hold arms, these values name the control group too.
_CONTROL_VALUE = re.compile(r"none|not? \w.*")

_MAX_CHECKED_ROWS = 50_000
_MAX_CHECKED_COLUMNS = 100
# Arms differ in a column if chance would give that less often than this, among all the columns.
_DIFFERENCE_LEVEL = 0.001
# The difference must also be this large, as Cramér's V. A test that was drawn by household has
# small differences which chance alone, counted by person, would not give.
_MIN_ASSOCIATION = 0.05


def find_arm_columns(table: Table, columns: Sequence[Column]) -> list[str]:
    """Return the names of the columns that look like the arms of a test.

    A name such as "Treatment" or a value such as "Control" is enough. With "Offer" or "No e-mail",
    the arms must also look random.
    """
    features = [column for column in columns if column.role in (Role.NUMBER, Role.CATEGORY)]
    found = []
    for column in features:
        name = plain_words(column.name)
        is_named = bool(_SURE_NAME.fullmatch(name) or _POSSIBLE_NAME.fullmatch(name))
        if column.role is Role.NUMBER and not is_named:
            continue
        arms = to_categories(table.cells[column.name])
        keys = [value_key(value) for value in arms.cat.categories]
        if not 2 <= len(keys) <= MAX_ARMS:
            continue
        if _SURE_NAME.fullmatch(name) or any(map(_SURE_VALUE.fullmatch, keys)):
            found.append(column.name)
        elif is_named or any(map(_POSSIBLE_VALUE.fullmatch, keys)):
            others = [other for other in features if other is not column]
            if control_like_arms(column.name, keys) and _looks_random(table, others, arms):
                found.append(column.name)
    return found


def control_like_arms(column_name: str, arms: Sequence[str]) -> list[str]:
    """Return those of a column's `arms` that read like the control group."""
    if re.fullmatch(_CONTROL_FLAG_NAME, plain_words(column_name)):
        return [arm for arm in arms if PLAIN_YES_WORDS.fullmatch(value_key(arm))]
    patterns = (NO_WORDS, _SURE_VALUE, _POSSIBLE_VALUE, _CONTROL_VALUE)
    return [arm for arm in arms if any(pattern.fullmatch(value_key(arm)) for pattern in patterns)]


def is_named_as_arm(column_name: str) -> bool:
    """Return whether a name suits a column of arms, in a file that is known to be a test."""
    name = plain_words(column_name)
    return bool(_SURE_NAME.fullmatch(name) or _POSSIBLE_NAME.fullmatch(name))


def columns_that_differ(features: pd.DataFrame, arm: Array) -> list[str]:
    """Return the columns in which the arms differ by more than chance, the most first.

    `arm` numbers each row's arm from 0. Each column gets a chi-squared test of independence.
    """
    rows = subsample_rows(np.arange(len(arm)), _MAX_CHECKED_ROWS)
    arm = np.unique(arm[rows], return_inverse=True)[1]
    arm_count = arm.max(initial=0) + 1
    strengths = {}
    for name, values in features.items():
        groups = group_values(values.iloc[rows]).cat.codes.to_numpy(int)
        cells = np.bincount(groups * arm_count + arm, minlength=(groups.max() + 1) * arm_count)
        counts = cells.reshape(-1, arm_count)
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(rows)
        # The test does not hold for a value that only a few rows have.
        is_common = expected.min(axis=1) >= 2
        chi_squared = ((counts - expected)[is_common] ** 2 / expected[is_common]).sum()
        degrees = max(is_common.sum() - 1, 1) * (arm_count - 1)
        is_sure = degrees and chdtrc(degrees, chi_squared) < _DIFFERENCE_LEVEL / features.shape[1]
        if is_sure and (chi_squared - degrees) / len(rows) > _MIN_ASSOCIATION**2:
            strengths[str(name)] = chi_squared
    return sorted(strengths, key=lambda name: -strengths[name])


def _looks_random(table: Table, others: Sequence[Column], arms: pd.Series) -> bool:
    """Return whether the arms are alike in most other columns. Outcomes may well differ."""
    checked = others[:_MAX_CHECKED_COLUMNS]
    features = pd.DataFrame({column.name: typed_column(table, column) for column in checked})
    differing = columns_that_differ(features, arms.cat.codes.to_numpy())
    return len(differing) <= 1 + len(checked) // 10
