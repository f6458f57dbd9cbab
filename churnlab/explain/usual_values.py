"""A customer's value beside the usual one, such as "Tenure: 2 months (usually 38 months)".

What is usual is taken from the active customers of the training file. It is therefore the same
for every later file, however few or special that file's customers are.
"""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.data.schema import Column, Role
from churnlab.explain.reason_choices import HIGH, LOW, NOT_KNOWN
from churnlab.record import Array
from churnlab.text import format_number

# A number is a usual one if its percentile is this close to the median's, so from 40 to 60.
_USUAL_PERCENTILE_DISTANCE = 0.1
# So many categories at most are named as the usual ones.
_MAX_USUAL_CATEGORIES = 2


@dataclass(frozen=True)
class _UsualNumbers:
    """The active customers' known values in order, their median in words, and the share unknown."""

    ordered: Array
    median_text: str
    unknown_share: float

    def compare(self, value: float) -> tuple[str, bool, str]:
        """Return a value's condition, whether it is usual, and the words to put beside it."""
        if np.isnan(value) and self.unknown_share > 0.5:
            return NOT_KNOWN, True, _like_share(self.unknown_share)
        if not len(self.ordered):
            return HIGH, False, f"usually {NOT_KNOWN}"
        usually = f"usually {self.median_text}"
        if np.isnan(value):
            return NOT_KNOWN, False, usually
        count = len(self.ordered)
        median = self.ordered[(count - 1) // 2]
        # Equal values share the middle of their ranks.
        rank = (self.ordered.searchsorted(value) + self.ordered.searchsorted(value, "right")) / 2
        is_usual = value == median or abs(rank / count - 0.5) <= _USUAL_PERCENTILE_DISTANCE
        return (HIGH if value > median else LOW), bool(is_usual), usually


@dataclass(frozen=True)
class _UsualCategories:
    """The share of the active customers in each category, the commonest first."""

    shares: pd.Series

    def compare(self, value: str | float) -> tuple[str, bool, str]:
        """Return a value's condition, whether it is usual, and the words to put beside it.

        "Usually" is only said of other categories that together hold most of the customers.
        """
        category = value if isinstance(value, str) else NOT_KNOWN
        share = float(self.shares.get(category, 0))
        commonest = self.shares.head(_MAX_USUAL_CATEGORIES + 1)
        others = commonest.drop(category, errors="ignore")
        for count in range(1, _MAX_USUAL_CATEGORIES + 1):
            if others.head(count).sum() > 0.5:
                return category, False, f"usually {' or '.join(others.index[:count])}"
        return category, share > 0.5, _like_share(share)


def compare_with_usual(dataset: Dataset, training: Dataset, name: str, rows: Array) -> pd.DataFrame:
    """Compare one column's value in each of some rows with the usual one.

    Parameters
    ----------
    dataset, training
        The customers' file, and the file that the model learned from. They may be the same.
    name
        The name of the column.
    rows
        The positions in `dataset` of the customers.

    Returns
    -------
    DataFrame
        For each of `rows`: the `condition` as in `ReasonAction`, whether the value `is_usual`, the
        `fact` such as "Tenure: 2 months", and the `text`, which adds the usual value to the fact.
    """
    column = dataset.schema.column(name)
    usual = training.memo(("usual values", name), lambda: _usual_values(training, name))
    values = dataset.features[name].iloc[rows]
    # Each distinct value is worded once, as a long list repeats most of them.
    codes, _ = pd.factorize(values, use_na_sentinel=False)
    _, first_positions = np.unique(codes, return_index=True)
    texts = _value_texts(dataset, column, rows[first_positions])
    comparisons = []
    for value, text in zip(values.iloc[first_positions], texts, strict=True):
        condition, is_usual, beside = usual.compare(value)
        fact = f"{column.label}: {text}"
        comparisons.append((condition, is_usual, fact, f"{fact} ({beside})"))
    distinct = pd.DataFrame(comparisons, columns=["condition", "is_usual", "fact", "text"])
    return distinct.iloc[codes].reset_index(drop=True)


def _usual_values(training: Dataset, name: str) -> _UsualNumbers | _UsualCategories:
    column = training.schema.column(name)
    rows = training.active_rows if len(training.active_rows) else training.latest_rows
    values = training.features[name].iloc[rows]
    if column.role is not Role.NUMBER:
        return _UsualCategories(values.astype("str").fillna(NOT_KNOWN).value_counts(normalize=True))
    known = values.dropna().sort_values()
    if known.empty:
        return _UsualNumbers(known.to_numpy(), NOT_KNOWN, 1.0)
    # The median is a real customer's value, so that it is written as all the others are.
    median_row = known.index[(len(known) - 1) // 2]
    (median_text,) = _value_texts(training, column, np.array([median_row]))
    # A unit in brackets is said once, after the customer's own value.
    median_text = median_text.removesuffix(f" ({column.unit})")
    return _UsualNumbers(known.to_numpy(), median_text, 1 - len(known) / len(values))


def _like_share(share: float) -> str:
    if share < 0.01:
        return "like under 1% of customers"
    return f"like {share:.0%} of customers"


def _value_texts(dataset: Dataset, column: Column, rows: Array) -> list[str]:
    """Word a column's value in each of some rows, such as "2 months"."""
    values = dataset.features[column.name].iloc[rows]
    if column.dates:
        # The model reads a date as a number of days.
        texts = values.map("{:,.0f}".format)
    elif column.from_events and column.role is Role.NUMBER:
        texts = values.map(format_number)
    elif column.role is Role.NUMBER:
        # A number is shown as it was typed.
        texts = dataset.table.cells[column.name].iloc[rows]
    else:
        texts = values
    return [
        _with_unit(text, column) if is_known else NOT_KNOWN
        for text, is_known in zip(texts, values.notna(), strict=True)
    ]


def _with_unit(text: str, column: Column) -> str:
    """Add its column's unit to a number that was typed without it."""
    unit = column.unit
    if column.role is not Role.NUMBER or unit in text:
        return text
    if unit == "$":
        # 42.3 becomes $42.30.
        return "$" + re.sub(r"([.,]\d)$", r"\g<1>0", text)
    if not unit.isalpha():
        return f"{text} ({unit})"
    if text == "1":
        return f"1 {unit.removesuffix('s')}"
    return f"{text} {unit}"
