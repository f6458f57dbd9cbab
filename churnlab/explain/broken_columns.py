"""Signs that a column of a new file no longer means what it did in the training file.

The column may be empty, be in another unit, or have other codes for its categories. Each
`describe_` function returns the rest of a sentence that starts with the column's name, or None if
it finds nothing wrong. `drift` calls them.
"""

import numpy as np
import pandas as pd

from churnlab.data.encoding import category_keys
from churnlab.data.matching import NO_MATCH
from churnlab.data.schema import Column, Role
from churnlab.record import Array
from churnlab.text import format_number, format_percent, quote_names

# In fewer rows, blanks and strange values can be chance. Measuring a scale takes more rows still.
_MIN_ROWS = 10
_MIN_ROWS_FOR_SCALE = 30
# A column was mostly filled in if more than this share of its cells were.
_MIN_FILLED_SHARE = 0.5
# A column with this many distinct numbers or fewer is a rating or a code, and has no unit.
_MAX_CODE_VALUES = 5

# Growth, a price rise or a longer purchase history can double a column's values. Values that have
# grown or shrunk by this factor or more are taken to be in another unit.
_UNIT_FACTOR = 3
# Two distributions have the same shape if the new-to-old ratios of these quantiles lie within this
# factor of each other. It is loose to allow for a file without its leavers, or a small noisy one.
_SHAPE_QUANTILES = [0.25, 0.5, 0.75, 0.9]
_SAME_SHAPE_FACTOR = 1.8
# Any shape means another unit if the median has moved by this factor, and out of the old range.
_FAR_MEDIAN_FACTOR = 20
# The same shape means another unit only if more than this share of the values left the old range.
_OUTSIDE_SHARE = 0.02
# A column mixes two units if enough values are over this many times the old maximum. Fewer than
# this count, or than one in this many, are only outliers.
_HUGE_FACTOR = 10
_MIN_HUGE_COUNT = 5
_VALUES_PER_HUGE_VALUE = 100
# A column has other codes if less than this share of its rows has a value that the old file had.
_KNOWN_SHARE = 0.1


def has_become_empty(new: pd.Series, old: pd.Series) -> bool:
    """Return whether a column that was mostly filled in is now blank throughout."""
    return bool(
        len(new) >= _MIN_ROWS
        and new.array.isna().all()
        and 1 - old.array.isna().mean() > _MIN_FILLED_SHARE
    )


def describe_breakage(column: Column, new: pd.Series, old: pd.Series) -> str | None:
    """Compare a column's distribution in the two files, and describe what is wrong."""
    if has_become_empty(new, old):
        return "is empty"
    known_counts = [np.count_nonzero(~values.array.isna()) for values in (new, old)]
    # Columns only for segments, such as aisle shares, are built by churnlab in a fixed unit.
    if min(known_counts) < _MIN_ROWS or column.only_for == "segments":
        return None
    if column.role is Role.NUMBER:
        return _describe_unit_change(np.abs(new.to_numpy()), np.abs(old.to_numpy()))
    return _describe_recoding(new.dropna(), old.dropna())


def describe_same_customers_change(new: pd.Series, old: pd.Series, old_rows: Array) -> str | None:
    """Describe a change of unit that shows in the customers who are in both files.

    This also finds a change that stays within the old range. For each of the `new` values,
    `old_rows` has the same customer's position in `old`, or `NO_MATCH`.
    """
    if len(new) < _MIN_ROWS_FOR_SCALE or not pd.api.types.is_float_dtype(new):
        return None
    new_numbers = new.to_numpy()
    old_numbers = old.to_numpy()[old_rows]
    is_comparable = (old_rows != NO_MATCH) & (new_numbers > 0) & (old_numbers > 0)
    if is_comparable.sum() < _MIN_ROWS_FOR_SCALE:
        return None
    factor = float(np.median(new_numbers[is_comparable] / old_numbers[is_comparable]))
    if not _is_another_unit(factor):
        return None
    return (
        "seems to be in another unit, "
        f"as the same customers have {format_number(factor)} times what they had"
    )


def scale_factor(new: Array, old: Array) -> float | None:
    """Return how many times larger the new numbers are, or None unless both have the same shape."""
    new = new[new > 0]
    old = old[old > 0]
    if min(len(new), len(old)) < _MIN_ROWS_FOR_SCALE or _is_a_code(new):
        return None
    ratios = np.quantile(new, _SHAPE_QUANTILES) / np.quantile(old, _SHAPE_QUANTILES)
    has_same_shape = ratios.max() / ratios.min() < _SAME_SHAPE_FACTOR
    return float(np.median(ratios)) if has_same_shape else None


def _is_another_unit(factor: float) -> bool:
    return not 1 / _UNIT_FACTOR < factor < _UNIT_FACTOR


def _is_a_code(numbers: Array) -> bool:
    return len(pd.unique(numbers)) <= _MAX_CODE_VALUES


def _describe_unit_change(new: Array, old: Array) -> str | None:
    """Describe a change of unit in all of a column's numbers, or in some of them."""
    new = new[new > 0]
    old = old[old > 0]
    if not len(old):
        return None
    # Each sign of another unit needs numbers outside the old range.
    is_outside = (new < old.min()) | (new > old.max())
    if not is_outside.any():
        return None
    is_rescaled = is_outside.mean() > _OUTSIDE_SHARE and _is_another_unit(
        scale_factor(new, old) or 1
    )
    if (is_rescaled or _has_far_median(new, old)) and not _is_a_code(new):
        return (
            f"seems to be in another unit, as it is typically {format_number(np.median(new))} "
            f"and was {format_number(np.median(old))}"
        )
    is_huge = new > _HUGE_FACTOR * old.max()
    if is_huge.sum() >= max(_MIN_HUGE_COUNT, len(new) / _VALUES_PER_HUGE_VALUE):
        return (
            f"seems to mix two units, as {format_percent(is_huge.mean())} of its values "
            "are over ten times the earlier largest"
        )
    return None


def _has_far_median(new: Array, old: Array) -> bool:
    """Return whether the new median lies outside the old range, and far from the old median.

    A file may hold only the largest or the smallest customers. Its median then moves a long way
    too, but stays within the old range.
    """
    highest = max(old.max(), _FAR_MEDIAN_FACTOR * np.median(old))
    lowest = min(old.min(), np.median(old) / _FAR_MEDIAN_FACTOR)
    return not lowest <= np.median(new) <= highest


def _describe_recoding(new: pd.Series, old: pd.Series) -> str | None:
    """Describe a change in which over 90% of rows have categories that the old file lacked."""
    # One new value for everyone is a real new category, such as a tariff that all have moved to.
    if new.nunique() < 2:
        return None
    new_keys, positions = category_keys(new)
    old_keys, _ = category_keys(old)
    row_is_known = pd.Series(new_keys).isin(old_keys).to_numpy()[positions]
    if row_is_known.mean() >= _KNOWN_SHARE:
        return None
    return f"has values such as {_commonest_values(new)} where there were {_commonest_values(old)}"


def _commonest_values(values: pd.Series) -> str:
    return quote_names(map(str, values.value_counts().index[:2]))
