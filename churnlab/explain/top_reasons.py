"""A customer's strongest reasons for a high score, in the file's own words."""

import re

import numpy as np
import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.data.schema import Column, Role
from churnlab.explain.reasons import DERIVED_FEATURES
from churnlab.record import Array
from churnlab.text import format_number

REASONS_PER_CUSTOMER = 3
# A column that adds less than this share of the score is not given as a reason.
_MIN_SHARE_OF_SCORE = 0.005


def strongest_reasons(
    dataset: Dataset, rows: Array, by_column: pd.DataFrame, probability: Array
) -> Array:
    """Describe the values that raise each customer's score most.

    Parameters
    ----------
    dataset : Dataset
        The customers' file.
    rows : ndarray
        The positions in it of the customers.
    by_column : DataFrame
        Each column's contribution, with a row for each of `rows`.
    probability : ndarray
        The score of each of `rows`.

    Returns
    -------
    ndarray of str
        `REASONS_PER_CUSTOMER` reasons for each customer, the strongest first. Where fewer columns
        raise the score, the rest are "".
    """
    contributions = by_column.to_numpy()
    texts = np.column_stack([describe_values(dataset, name, rows) for name in by_column])
    texts[contributions < _MIN_SHARE_OF_SCORE * probability[:, None]] = ""
    strongest = np.argsort(-contributions, axis=1, kind="stable")[:, :REASONS_PER_CUSTOMER]
    reasons = np.full((len(rows), REASONS_PER_CUSTOMER), "", dtype=object)
    reasons[:, : strongest.shape[1]] = np.take_along_axis(texts, strongest, axis=1)
    return reasons


def describe_values(dataset: Dataset, name: str, rows: Array) -> Array:
    """Describe one column's value in each of some rows, such as "Tenure: 2 months"."""
    if name == DERIVED_FEATURES:
        return np.full(len(rows), "Segment, and other columns together", dtype=object)
    column = dataset.schema.column(name)
    values = dataset.features[name].iloc[rows]
    if column.dates:
        # The model reads a date as a number of days.
        texts = values.map("{:,.0f}".format)
    elif column.role is Role.NUMBER:
        # A number is shown as it was typed.
        texts = dataset.table.cells[name].iloc[rows]
    else:
        texts = values
    usually = _usually(dataset, name) if column.from_events else ""
    descriptions = []
    for text, is_known in zip(texts, values.notna(), strict=True):
        value = _with_unit(text, column) if is_known else "not known"
        descriptions.append(f"{column.label}: {value}{usually}")
    return np.array(descriptions, dtype=object)


def _usually(dataset: Dataset, name: str) -> str:
    """Word the median of today's active customers, which nobody knows by heart for such a count."""

    def word_median() -> str:
        values = dataset.features[name].iloc[dataset.active_rows].dropna()
        if values.empty:
            return ""
        return f" (usually {format_number(values.quantile(0.5, interpolation='lower'))})"

    return dataset.memo(("usually", name), word_median)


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
