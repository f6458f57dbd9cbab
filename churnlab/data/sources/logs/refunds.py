"""Find the column with the money that was paid back on each line of a log."""

from collections.abc import Sequence

from churnlab.data.files.file_table import FileTable
from churnlab.data.origin import NO_COLUMN
from churnlab.data.sources.currencies.marks import names_closest_to
from churnlab.data.sources.logs.names import (
    QUALIFIER_WORDS,
    QUANTITY_WORDS,
    REFUND_WORDS,
    SIDE_AMOUNT_WORDS,
    TOTAL_WORDS,
    name_matches,
    names_matching,
)
from churnlab.data.sources.logs.sample import has_decimals, row_numbers

_NOT_MONEY_WORDS = rf"{QUANTITY_WORDS}|\b(id|no|number|code|count|days?|date|at|rate|reason)\b"
# Money is refunded on at most this share of the lines, and is hardly ever more than was paid.
_MAX_SHARE_REFUNDED = 0.5
_MIN_SHARE_WITHIN_AMOUNT = 0.98
# At least this share of refunds are of the whole amount, which tells them from discounts.
_MIN_SHARE_IN_FULL = 0.1


def is_named_as_refund(name: str) -> bool:
    """Return whether a name speaks of refunds, and not of an amount "after refunds"."""
    return name_matches(name, REFUND_WORDS) and not name_matches(name, QUALIFIER_WORDS)


def is_mostly_zero(log: FileTable, name: str) -> bool:
    """Return whether a column is 0 or empty on most lines, as a purchase's own amount is not."""
    return bool(row_numbers(log, name).fillna(0).ne(0).mean() < _MAX_SHARE_REFUNDED)


def refund_candidates(
    log: FileTable, amount: str, numeric: Sequence[str], are_names_understood: bool
) -> list[str]:
    """Return the column of refunds or NO_COLUMN or, in doubt, several with the likeliest first.

    Parameters
    ----------
    log
        The log.
    amount
        Its column of amounts.
    numeric
        Its other columns of numbers, or without any value yet.
    are_names_understood
        Whether churnlab can read the log's names, and so would know a column of refunds.
    """
    money = [
        name
        for name in numeric
        if not name_matches(name, f"{_NOT_MONEY_WORDS}|{SIDE_AMOUNT_WORDS}")
        and not _is_flag(log, name)
    ]
    named = [name for name in money if is_named_as_refund(name)]
    if named and name_matches(amount, rf"\bnet(to)?\b|{REFUND_WORDS}"):
        # The amount may be net of refunds already, or only of tax.
        return [NO_COLUMN, *named]
    if named:
        return names_closest_to(amount, names_matching(named, TOTAL_WORDS) or named)

    possible = [name for name in money if _fits_refunds(log, name, amount)]
    if likely := [name for name in possible if _is_often_in_full(log, name, amount)]:
        return [*likely, NO_COLUMN]
    if are_names_understood:
        return [NO_COLUMN]
    return [*(name for name in possible if has_decimals(log.sample[name])), NO_COLUMN]


def _is_flag(log: FileTable, name: str) -> bool:
    """Return whether a column has a 1, and otherwise only 0."""
    return set(row_numbers(log, name).dropna()) - {0} == {1}


def _fits_refunds(log: FileTable, name: str, amount: str) -> bool:
    refunds = row_numbers(log, name).abs()
    is_within_amount = (refunds <= row_numbers(log, amount).abs())[refunds > 0]
    return is_mostly_zero(log, name) and bool(is_within_amount.mean() > _MIN_SHARE_WITHIN_AMOUNT)


def _is_often_in_full(log: FileTable, name: str, amount: str) -> bool:
    refunds = row_numbers(log, name).abs()
    return bool((refunds == row_numbers(log, amount))[refunds > 0].mean() > _MIN_SHARE_IN_FULL)
