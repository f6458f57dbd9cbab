"""Bring the amounts in the table `lines` into one currency."""

import pyarrow as pa

from churnlab.data.origin import CurrencyInfo, ReadOptions
from churnlab.data.sources.currencies.choice import choose_currencies
from churnlab.data.sources.logs.database import Database, fetch_counts
from churnlab.text import format_count

_MARKS_QUERY = """
    SELECT coalesce(currency, ''), count(*) FROM lines SEMI JOIN calendar USING (date_text)
    WHERE customer IS NOT NULL AND (amount != 0 OR refund != 0) GROUP BY ALL"""
_CONVERT = """
    UPDATE lines SET amount = amount * rate, refund = refund * rate, is_left_out = rate = 0
    FROM rates WHERE coalesce(currency, '') = mark AND rate != 1"""
_LEFT_OUT_CUSTOMERS = """
    SELECT customer FROM lines WHERE customer IS NOT NULL GROUP BY customer
    HAVING bool_or(is_left_out) AND bool_and(is_left_out OR coalesce(amount, 0) = 0)"""


def convert_currencies(db: Database, options: ReadOptions) -> tuple[CurrencyInfo | None, list[str]]:
    """Convert the lines' amounts, and delete the customers who never pay in a currency that counts.

    Anyone else's lines in such a currency stay, without their money. If they were deleted, a
    customer who has changed currency would seem to have stopped buying.

    Returns
    -------
    tuple
        What was found about the currencies if the log names any, and notes for the analyst.
    """
    choice = choose_currencies(dict(db.execute(_MARKS_QUERY).fetchall()), options, "line")
    if choice is None:
        return None, []
    notes = list(choice.notes)
    if not choice.changes_amounts:
        return choice.info, notes

    rates = choice.rate_by_mark
    db.register("rates", pa.table({"mark": list(rates), "rate": list(rates.values())}))
    db.execute(_CONVERT)
    (customer_count,) = fetch_counts(db, f"SELECT count(*) FROM ({_LEFT_OUT_CUSTOMERS})")
    db.execute(f"DELETE FROM lines WHERE customer IN ({_LEFT_OUT_CUSTOMERS})")
    (line_count,) = fetch_counts(db, "SELECT count(customer) FROM lines WHERE is_left_out")
    if customer_count:
        customers = format_count(customer_count, "customer")
        notes.append(f"{customers} who paid only in {choice.left_out}: left out.")
    if line_count:
        notes.append(
            f"{format_count(line_count, 'line')} in {choice.left_out}, of customers who are kept: "
            "counted as purchases, without their amounts."
        )
    return choice.info, notes
