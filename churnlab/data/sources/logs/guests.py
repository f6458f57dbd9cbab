"""Find the IDs that stand for anyone who is not known, such as 0 or "Laufkunde".

Read as a customer, such an ID would be the best one by far, and head every list.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from churnlab.data.files.cells import id_keys
from churnlab.data.option_values import names_as_text
from churnlab.data.origin import ReadOptions
from churnlab.data.sources.logs.database import Database, fetch_counts
from churnlab.errors import AmbiguousInputError
from churnlab.text import format_count, quote_names

_MIN_CUSTOMERS = 20
_MAX_GUEST_IDS = 3
# An ID that is written like all others is in doubt if it has this many times anyone else's lines.
_FACTOR_IN_DOUBT = 5
# An ID that is written unlike the others needs only this factor, and is in no doubt.
_FACTOR_IF_UNUSUAL = 2
_MIN_LINES = 30
_MIN_DAYS_IF_NOT_MOST = 50
# A way of writing IDs is unusual if no more than this share of the others have it.
_MAX_SHARE_UNUSUAL = 0.01
# What systems write where they have no ID, such as 0, -1, C0000 and 99999.
FILLER_ID = re.compile(r"\D*0+|-\d+|\D*9{4,}|[0-]+")

_BUSIEST_QUERY = """
    SELECT customer, count(*) AS lines, count(DISTINCT date_text) AS days
    FROM lines WHERE customer IS NOT NULL
    GROUP BY customer ORDER BY lines DESC, customer LIMIT 200"""
# 0 and -1 are customers like any other only where their neighbours in the numbering exist.
_LONE_FILLERS_QUERY = """
    WITH numbered AS (
        SELECT customer, try_cast(customer AS BIGINT) AS number
        FROM (SELECT DISTINCT customer FROM lines)
        WHERE regexp_full_match(customer, '-1|0*\\d|-\\d'))
    SELECT customer FROM numbered
    WHERE (number = 0 AND NOT EXISTS (FROM numbered WHERE number > 0))
        OR (number = -1 AND NOT EXISTS (FROM numbered WHERE number < -1))
    ORDER BY customer"""
_REAL_ZERO_QUERY = "SELECT count(*) FROM lines WHERE regexp_full_match(customer, '0+|-1')"


class _Spelling(NamedTuple):
    """Which kinds of character an ID has."""

    has_digit: bool
    has_letter: bool
    has_at_sign: bool


def remove_guests(db: Database, options: ReadOptions) -> dict[str, int]:
    """Make the lines of guests anonymous in the table `lines`, and count them by their shared ID.

    Raises
    ------
    AmbiguousInputError
        If an ordinary-looking ID has far more lines than any other.
    """
    if options.guests is None:
        guests = _find_guests(db)
    else:
        guests = id_keys(pa.array(options.guests, pa.string())).to_pylist()
    statement = "UPDATE lines SET customer = NULL WHERE customer = ?"
    return {guest: fetch_counts(db, statement, [guest])[0] for guest in guests}


def guests_for_later_files(db: Database, guests: Sequence[str]) -> tuple[str, ...] | None:
    """Return the IDs that are guests' in later files too, or None if they are to be looked for.

    If 0 is a real customer here, it must stay one in a short log that lacks its neighbours.
    """
    (real_zero_lines,) = fetch_counts(db, _REAL_ZERO_QUERY)
    return tuple(guests) if guests or real_zero_lines else None


def _find_guests(db: Database) -> list[str]:
    busiest = db.sql(_BUSIEST_QUERY).df().set_index("customer")
    if len(busiest) < _MIN_CUSTOMERS:
        return []
    guests = [customer for (customer,) in db.execute(_LONE_FILLERS_QUERY).fetchall()]
    busiest = busiest.drop(guests, errors="ignore")

    usual_ids = list(busiest.index[_MAX_GUEST_IDS:])
    guests += [
        customer
        for customer in _far_beyond_others(busiest, _FACTOR_IF_UNUSUAL)
        if _is_unusual(customer, usual_ids)
    ]
    busiest = busiest.drop(guests, errors="ignore")
    if doubtful := _far_beyond_others(busiest, _FACTOR_IN_DOUBT):
        raise _question(busiest["lines"], doubtful, guests)
    return guests


def _far_beyond_others(busiest: pd.DataFrame, factor: float) -> list[str]:
    """Return the first few IDs, if each has `factor` times the lines of any other.

    They must also be there on more days than any other, or on very many, as one large order is not.
    """
    for count in range(_MAX_GUEST_IDS, 0, -1):
        leaders = busiest.iloc[:count].min()
        others = busiest.iloc[count:].max()
        has_more_lines = leaders["lines"] >= max(factor * others["lines"], _MIN_LINES)
        has_more_days = leaders["days"] > min(others["days"], _MIN_DAYS_IF_NOT_MOST)
        if has_more_lines and has_more_days:
            return list(busiest.index[:count])
    return []


def _is_unusual(customer: str, usual_ids: list[str]) -> bool:
    if FILLER_ID.fullmatch(customer):
        return True
    spelling = _spelling(customer)
    alike = sum(_spelling(other) == spelling for other in usual_ids)
    return alike <= _MAX_SHARE_UNUSUAL * len(usual_ids)


def _spelling(customer: str) -> _Spelling:
    return _Spelling(
        has_digit=any(character.isdigit() for character in customer),
        has_letter=any(character.isalpha() for character in customer),
        has_at_sign="@" in customer,
    )


def _question(lines: pd.Series, doubtful: list[str], guests: list[str]) -> AmbiguousInputError:
    message = (
        f"The log has {format_count(int(lines[doubtful].sum()), 'line')} for "
        f"{quote_names(doubtful)}, and at most {lines.drop(doubtful).max():,} for any other "
        "customer. Who is that?"
    )
    choices = {
        names_as_text([*guests, *doubtful]): "Guests or walk-in buyers: leave those lines out",
        names_as_text(guests): "A real customer: keep those lines",
    }
    return AmbiguousInputError(message, "guests", choices)
