"""Find the numbers in a column that cannot be meant: placeholders and typing errors.

Being large is no evidence, as many businesses have a few customers who are a hundred times the
typical one. But those customers form a tail, in which each has a neighbour not far below. A wrong
number stands alone, beyond a gap that the tail below it does not explain.

Numbers are compared by their size, which is their distance from zero.
"""

from typing import NamedTuple

import numpy as np

from churnlab.record import Array

# In fewer rows, nothing can be called unusual.
_MIN_USUAL_ROWS = 30
# The tail is this many of the largest sizes. A column with no more than these is a list of prices
# or of counts, whose steps say nothing about what may come next.
_TAIL_SIZES = 20
# In a Pareto tail, chance gives a gap of this many times the tail's index once in thousands of
# columns. No tail explains a size that is `_IMPOSSIBLE_RATIO` times the next.
_UNEXPLAINED_GAP = 10
_IMPOSSIBLE_RATIO = 1000

# How many times the largest usual size a number must be, by what else speaks against it.
_RATIO_WITH_TELLING_DIGITS = 3
_RATIO_ALONE = 20
# Several large numbers may be a class of customers, and so may the top of a price list.
_RATIO_IN_COMPANY = 100
_MAX_SIZES_ALONE = 2

# Typing errors are in at most this many rows or, in a larger file, this share of them.
_MAX_MISTYPED_ROWS = 5
_MAX_MISTYPED_SHARE = 0.05
# In a column that is mostly zeros, they are also few beside the rows that are not.
_MAX_SHARE_BEYOND_GAP = 0.2

# 999, 9999 and so on, also with the decimals .9 and .99, and the largest 16- and 32-bit integers.
_NINES = 10.0 ** np.arange(3, 16) - 1
_PLACEHOLDER_SIZES = np.concatenate(
    [_NINES, (_NINES + 0.9).round(1), (_NINES + 0.99).round(2), [2**16 - 1, 2**31 - 1, 2**32 - 1]]
)
# A placeholder below this size may as well be a price.
_LARGEST_LIKELY_PRICE = 1000
# Exports mark what is not known with -1, or with -9 or -99 and the codes next to those.
_NEGATIVE_NINES = -np.concatenate([[9, 99], _NINES])
_NEGATIVE_CODES = np.concatenate([[-1], _NEGATIVE_NINES, _NEGATIVE_NINES + 1, _NEGATIVE_NINES + 2])
# An agreed price is often a multiple of this. A number that has lost its decimal mark rarely is.
_ROUND_AMOUNT = 50
_CENTS = 100


class ImplausibleNumbers(NamedTuple):
    """The distinct numbers of a column that cannot be meant, by what speaks against them.

    Attributes
    ----------
    placeholders
        Numbers such as 9999 and -1, which stand for "not known".
    without_decimal_mark
        Numbers such as 2985 among 29.85 and 70.35.
    far_out
        Numbers that only their size speaks against.
    could_be_real
        Those of all three kinds that a very large customer might have, if other columns agree.
    """

    placeholders: Array
    without_decimal_mark: Array
    far_out: Array
    could_be_real: Array

    @property
    def numbers(self) -> Array:
        """The numbers of all kinds, in ascending order."""
        return np.sort(np.concatenate([self.placeholders, self.without_decimal_mark, self.far_out]))


def find_implausible(
    numbers: Array, counts: Array | None = None, trusted: Array | None = None
) -> ImplausibleNumbers:
    """Find the placeholders and the typing errors in a column.

    Parameters
    ----------
    numbers
        The column, with NaN for an empty cell. With `counts`, only its distinct numbers.
    counts
        The number of rows that have each of the `numbers`. By default, each stands for one row.
    trusted
        Numbers of the same column that are known to be right, such as an earlier file's. They show
        what is usual, and nothing up to their size is suspected.

    Returns
    -------
    ImplausibleNumbers
        The numbers that are found. Every array is empty for a sound column.
    """
    trusted = np.empty(0) if trusted is None else trusted[~np.isnan(trusted)]
    distinct, rows = _tally(numbers, counts, trusted)
    is_code = _is_negative_code(distinct, rows) & ~np.isin(distinct, trusted)

    sizes, position = np.unique(np.abs(distinct), return_inverse=True)
    usual_rows = np.bincount(position, rows * ~is_code, minlength=len(sizes))
    ladder = _SizeLadder(sizes, usual_rows, np.abs(trusted).max(initial=0))
    ladder.take_out_implausible()

    is_placeholder = ladder.is_placeholder[position] | is_code
    lacks_mark = ladder.lacks_mark[position]
    is_far = ladder.is_far[position]
    is_price_like = is_placeholder & (distinct > 0) & (distinct < _LARGEST_LIKELY_PRICE)
    is_possible = np.abs(distinct) < _IMPOSSIBLE_RATIO * ladder.largest_usual
    return ImplausibleNumbers(
        placeholders=distinct[is_placeholder],
        without_decimal_mark=distinct[lacks_mark],
        far_out=distinct[is_far],
        could_be_real=distinct[(is_price_like | lacks_mark | is_far) & is_possible],
    )


def _tally(numbers: Array, counts: Array | None, trusted: Array) -> tuple[Array, Array]:
    """Return the distinct numbers, with the trusted ones, and how many rows have each."""
    is_known = ~np.isnan(numbers)
    pooled = np.concatenate([numbers[is_known], trusted])
    if counts is None:
        return np.unique(pooled, return_counts=True)
    distinct, position = np.unique(pooled, return_inverse=True)
    weights = np.concatenate([counts[is_known], np.ones(len(trusted))])
    return distinct, np.bincount(position, weights, minlength=len(distinct))


def _is_negative_code(distinct: Array, rows: Array) -> Array:
    """Mark the negative numbers, if all are codes such as -1 in a column that has no others."""
    is_negative = distinct < 0
    negatives = distinct[is_negative]
    others = distinct[~is_negative]
    is_only_minus_one = negatives.tolist() == [-1]
    are_codes = np.isin(negatives, _NEGATIVE_CODES).all() and (
        is_only_minus_one or np.isin(negatives, _NEGATIVE_NINES).any()
    )
    if not are_codes or rows[~is_negative].sum() < _MIN_USUAL_ROWS:
        return np.zeros(len(distinct), dtype=bool)
    # Among a few small numbers, as in -1, 0 and 1, a -1 is one step of the scale.
    if is_only_minus_one and len(others) <= _TAIL_SIZES and others[0] <= 1:
        return np.zeros(len(distinct), dtype=bool)
    return is_negative


class _SizeLadder:
    """The distinct sizes in a column, in ascending order, from which the wrong ones are taken out.

    Attributes
    ----------
    is_placeholder, lacks_mark, is_far
        For each size, whether it has been taken out for that reason.
    """

    def __init__(self, sizes: Array, rows: Array, largest_trusted: float) -> None:
        self._sizes = sizes
        self._rows = rows
        self._is_trusted = sizes <= largest_trusted
        self._max_mistyped_rows = max(_MAX_MISTYPED_ROWS, _MAX_MISTYPED_SHARE * rows.sum())
        # Whatever looks like a placeholder is judged last, so that it hides no typing error.
        is_suspect = (rows > 0) & ~self._is_trusted
        self.is_placeholder = np.isin(sizes, _PLACEHOLDER_SIZES) & is_suspect
        self.lacks_mark = np.zeros(len(sizes), dtype=bool)
        self.is_far = np.zeros(len(sizes), dtype=bool)

    @property
    def largest_usual(self) -> float:
        """The largest size that has not been taken out."""
        return float(self._sizes[self._is_usual].max(initial=0))

    def take_out_implausible(self) -> None:
        """Apply all the rules."""
        self._take_out_lost_marks()
        self._take_out_far_sizes()
        if self.is_far.any():
            # A far number with decimals has made the whole numbers below it look usual.
            self._take_out_lost_marks()
        self._put_back_plausible_placeholders()

    @property
    def _is_usual(self) -> Array:
        is_taken_out = self.is_placeholder | self.lacks_mark | self.is_far
        return np.asarray((self._sizes > 0) & (self._rows > 0) & ~is_taken_out)

    def _take_out_lost_marks(self) -> None:
        """Where numbers have decimals, take out the whole ones that would fit with a mark."""
        is_usual = self._is_usual
        has_decimals = is_usual & (self._sizes % 1 != 0)
        if has_decimals.sum() <= max(_TAIL_SIZES, is_usual.sum() / 2):
            return
        sound = self._sizes[has_decimals | (is_usual & self._is_trusted)]
        limit = sound[-1] * max(_RATIO_WITH_TELLING_DIGITS, _largest_natural_ratio(sound))
        lacks_mark = is_usual & (self._sizes >= limit) & (self._sizes / _CENTS <= sound[-1])
        are_all_round = (self._sizes[lacks_mark] % _ROUND_AMOUNT == 0).all()
        rows = self._rows[lacks_mark].sum()
        # Some exports round large numbers. Most of those then lie just above the others.
        rows_between = self._rows[
            is_usual & (self._sizes > sound[-1]) & (self._sizes < limit)
        ].sum()
        if not are_all_round and rows_between <= rows <= self._max_mistyped_rows:
            self.lacks_mark |= lacks_mark

    def _take_out_far_sizes(self) -> None:
        """Take out all that lies beyond the first gap which nothing explains."""
        positions = np.flatnonzero(self._is_usual)
        sizes = self._sizes[positions]
        ratios = sizes[1:] / sizes[:-1]
        for first in np.flatnonzero(ratios >= _RATIO_ALONE) + 1:
            beyond = positions[first:]
            rows_beyond = self._rows[beyond].sum()
            rows_below = self._rows[positions[:first]].sum()
            is_rare = rows_beyond <= min(
                self._max_mistyped_rows, rows_below * _MAX_SHARE_BEYOND_GAP
            )
            if not is_rare or rows_below < _MIN_USUAL_ROWS or self._is_trusted[beyond[0]]:
                continue
            is_alone = len(beyond) <= _MAX_SIZES_ALONE and first > _TAIL_SIZES
            least_ratio = _RATIO_ALONE if is_alone else _RATIO_IN_COMPANY
            if ratios[first - 1] >= max(least_ratio, _largest_natural_ratio(sizes[:first])):
                self.is_far[beyond] = True
                return

    def _put_back_plausible_placeholders(self) -> None:
        """Keep a 999 or a 9999 that lies among the usual sizes, or is a next step above them."""
        for position in np.flatnonzero(self.is_placeholder):
            usual = self._sizes[self._is_usual]
            ratio = _RATIO_WITH_TELLING_DIGITS if len(usual) > _TAIL_SIZES else _RATIO_ALONE
            has_enough_rows = self._rows[~self.is_placeholder].sum() >= _MIN_USUAL_ROWS
            if not (has_enough_rows and len(usual)) or self._sizes[position] < ratio * usual[-1]:
                self.is_placeholder[position] = False


def _largest_natural_ratio(sizes: Array) -> float:
    """Return how many times the largest of these sizes the next could be, going by their tail."""
    if len(sizes) <= _TAIL_SIZES:
        return 1.0
    # This is Hill's estimate of the tail index.
    tail_index = np.log(sizes[-_TAIL_SIZES:] / sizes[-_TAIL_SIZES - 1]).mean()
    return float(np.exp(min(_UNEXPLAINED_GAP * tail_index, np.log(_IMPOSSIBLE_RATIO))))
