"""Read a log's lines into the table `days`, which has a row for each customer and day."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from churnlab.data.cells import DecimalMark, Values, matches
from churnlab.data.dates import DateOrder, possible_orders, to_days, without_time
from churnlab.data.files.source import Source, cleaned
from churnlab.data.logs.engine import Batch, Database, load, row
from churnlab.data.origin import Reading
from churnlab.data.schema import name_key
from churnlab.errors import InputError, Question
from churnlab.text import counted, day_name, listed

_NOBODY = "guest|anonymous|walk-?in"
_ORDERS = {"day": "Day first", "month": "Month first", "year": "Year first"}
_LARGEST_AMOUNT = 1e13


@dataclass(frozen=True)
class Lines:
    count: int
    anonymous: int
    returns: int
    first_day: date
    last_day: date
    order: DateOrder
    notes: tuple[str, ...]


def load_lines(db: Database, sources: Sequence[Source], reading: Reading) -> Lines:
    db.execute("CREATE TABLE lines (customer TEXT, spelled TEXT, amount DOUBLE, quantity DOUBLE)")
    wanted = {
        "customer": reading.customer,
        "spelled": reading.date_column,
        "amount": reading.amount,
        "quantity": reading.quantity,
    }
    for source in sources:
        own = {name_key(name): name for name in source.names}
        columns = {ours: own[name_key(theirs)] for ours, theirs in wanted.items() if theirs}
        decimal = source.decimal(
            {columns[ours]: source.sample[columns[ours]] for ours in ("amount", "quantity") if ours in columns}
        )
        insert = "INSERT INTO lines BY NAME FROM batch WHERE customer IS NOT NULL OR spelled != ''"
        load(db, source, columns, insert, partial(_parse, decimal=decimal))
    order, strays = _load_calendar(db, reading)
    money = "amount * abs(quantity)" if reading.per_item else "amount"
    # Decimals add up to the same total in any order.
    db.execute(f"""
        CREATE TABLE days AS
        SELECT customer, day, min(line) AS line, bool_or(sale) AS bought, bool_or(back) AS returned,
            sum(if(sale, money, 0))::DECIMAL(38, 4) AS spent, sum(if(back, money, 0))::DECIMAL(38, 4) AS refunded,
            sum(if(sale, quantity, 0)) AS items
        FROM (
            SELECT customer, day, lines.rowid AS line, quantity,
                coalesce(try_cast(abs({money}) AS DECIMAL(18, 4)), 0) AS money,
                coalesce(amount < 0 OR quantity < 0, false) AS back, NOT back AND quantity IS DISTINCT FROM 0 AS sale
            FROM lines JOIN calendar USING (spelled) WHERE customer IS NOT NULL
        ) GROUP BY ALL""")
    first_day, last_day = db.execute("SELECT min(day), max(day) FROM days WHERE bought").fetchall()[0]
    if first_day is None:
        raise InputError(
            f"{listed([sources[0].about.name])} has no line with a customer, a date and an amount that is not "
            "negative. Check which columns were chosen for them."
        )
    count, anonymous, taken_back, refunds, unpriced = row(
        db,
        f"""SELECT count(*), count_if(customer IS NULL), count_if(quantity < 0),
            count_if(amount < 0 AND coalesce(quantity, 0) >= 0),
            count_if(customer IS NOT NULL AND ({money}) IS NULL) FROM lines SEMI JOIN calendar USING (spelled)""",
    )
    db.execute("DROP TABLE lines")
    notes = [_columns_used(reading, sources[0])]
    notes += [f"{counted(anonymous, 'line')} without a customer: not used."] * bool(anonymous)
    negative = [
        f"{counted(n, 'line')} with a negative {what}"
        for n, what in ((taken_back, "quantity"), (refunds, "amount"))
        if n
    ]
    notes += [f"{' and '.join(negative)}: returns, not purchases."] * bool(negative)
    notes += [f"{counted(unpriced, 'line')} without a readable amount: counted as 0."] * bool(
        unpriced and reading.amount
    )
    return Lines(count, anonymous, taken_back + refunds, first_day, last_day, order, (*notes, *strays))


def _parse(batch: Batch, decimal: DecimalMark) -> Batch:
    who, when = Values(cleaned(batch["customer"])), Values(cleaned(batch["spelled"]))
    parsed = {
        "customer": pc.if_else(who.missing | matches(who.text, _NOBODY), None, who.text).take(who.codes),
        "spelled": without_time(when.text).take(when.codes),
    }
    for name in batch.keys() - parsed.keys():
        values = Values(cleaned(batch[name]))
        numbers = values.numbers(decimal)[values.codes]
        parsed[name] = pa.array(numbers, mask=~(np.abs(numbers) < _LARGEST_AMOUNT))
    return parsed


def _load_calendar(db: Database, reading: Reading) -> tuple[DateOrder, list[str]]:
    """Make the table `calendar`, with the day of each spelling. The whole log settles whether days come first."""
    found = db.sql("SELECT spelled, count(*) AS n FROM lines GROUP BY spelled ORDER BY min(rowid)").to_arrow_table()
    spelled, counts = found["spelled"].combine_chunks(), found["n"].to_numpy()
    name = listed([str(reading.date_column)])
    order = reading.dates or _order(spelled, name)
    days = to_days(spelled, order)
    unread = np.isnat(days)
    examples = listed(spelled.filter(unread)[:2].to_pylist())
    if counts[unread].sum() >= max(0.05 * counts.sum(), min(3, counts.sum())):
        how = f" with the {order} first" if reading.dates else ""
        raise InputError(
            f"{counted(counts[unread].sum(), 'line')} in {name}, such as {examples}, "
            f"cannot be read as dates{how}. Save dates like 2024-12-31."
        )
    notes = [f"{counted(counts[unread].sum(), 'line')} with no readable date, such as {examples}: not used."] * bool(
        unread.any()
    )
    late = _far_too_late(days, counts * ~unread)
    if late.any():
        notes.append(
            f"{counted(counts[late].sum(), 'line')} dated long after all others, "
            f"such as {day_name(days[late][0].item())}: not used."
        )
    db.register("calendar", pa.table({"spelled": spelled, "day": days}).filter(~unread & ~late))
    return order, notes


def _order(spelled: pa.Array, name: str) -> DateOrder:
    orders = possible_orders(spelled)
    if not orders:
        raise InputError(
            f"{name} has some dates with the day first and some with the month first, as when a spreadsheet has "
            "converted part of them. Export it again, with dates like 2024-12-31."
        )
    if len(orders) > 1:
        read = {order: to_days(spelled, order) for order in orders}
        first, second = read[orders[0]], read[orders[1]]
        at = int(np.argmax((first != second) & ~np.isnat(first) & ~np.isnat(second)))
        choices = {
            str(order): f"{_ORDERS[order]}: it is {day_name(days[at].item())}"
            for order, days in read.items()
            if not np.isnat(days[at])
        }
        raise Question(
            f"{name} has dates such as {listed([spelled[at].as_py()])}. What comes first in them?", "dates", choices
        )
    return orders[0]


def _far_too_late(days: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """One mistyped year would move the end of the log, and make every customer look gone."""
    known = counts > 0
    numbers, weights = days[known].astype(float), counts[known]
    early, late = np.quantile(numbers, [0.01, 0.99], weights=weights, method="inverted_cdf")
    after = np.unique(numbers[numbers >= late])
    leaps = after[1:][np.diff(after) > max(60, (late - early) / 10)]
    return np.asarray(known & (days.astype(float) >= leaps.min(initial=np.inf)))


def _columns_used(reading: Reading, source: Source) -> str:
    parts = [f"The customer is {listed([str(reading.customer)])}", f"the date {listed([str(reading.date_column)])}"]
    if reading.amount:
        parts.append(
            f"the amount {listed([reading.amount])}"
            + f" times {listed([str(reading.quantity)])}" * bool(reading.per_item)
        )
    used = {reading.customer, reading.date_column, reading.amount, reading.quantity}
    others = [name for name in source.names if name not in used]
    return ", ".join(parts) + "." + f" Not used: {listed(others)}." * bool(others)
