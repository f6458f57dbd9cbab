"""Set aside the amounts in a log that cannot be meant, such as 999999 among orders of 50."""

import numpy as np

from churnlab.data.cleaning.implausible import find_implausible
from churnlab.data.sources.logs.database import Database, fetch_counts
from churnlab.text import format_count

_AMOUNTS_QUERY = """
    SELECT coalesce(currency, '') AS mark, amount, count(*) AS line_count
    FROM lines SEMI JOIN calendar USING (date_text)
    WHERE customer IS NOT NULL AND amount IS NOT NULL GROUP BY ALL ORDER BY ALL"""
# A negative placeholder is no return.
_SET_ASIDE = """
    UPDATE lines SET amount = 0, refund = NULL,
        is_return = is_return AND (amount > 0 OR coalesce(quantity < 0, false))
    WHERE customer IS NOT NULL AND coalesce(currency, '') = ? AND amount = ?"""


def set_aside_mistyped_amounts(db: Database) -> tuple[float, ...]:
    """Give 0 to the lines of the table `lines` whose amount is implausible, and return each amount.

    Each currency is judged by itself, as a usual amount in yen is an absurd one in euros.
    """
    set_aside: list[float] = []
    for mark, tally in db.sql(_AMOUNTS_QUERY).df().groupby("mark"):
        amounts = tally["amount"].to_numpy(float)
        wrong = find_implausible(amounts, tally["line_count"].to_numpy(float)).numbers
        # Where customers pay 99, a -99 is a refund and no code for "not known".
        is_refund = np.isin(-wrong, np.setdiff1d(amounts, wrong))
        for amount in wrong[~is_refund].tolist():
            (line_count,) = fetch_counts(db, _SET_ASIDE, [mark, amount])
            set_aside += [amount] * line_count
    return tuple(set_aside)


def describe_mistyped_amounts(amounts: tuple[float, ...]) -> list[str]:
    """Return a note on the amounts that were set aside, if there are any."""
    if not amounts:
        return []
    example = f"{max(amounts, key=abs):,.2f}".removesuffix(".00")
    lines = format_count(len(amounts), "line")
    return [f"{lines} with an amount that looks mistyped, such as {example}: counted as 0."]
