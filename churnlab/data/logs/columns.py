"""Tell a log of purchases from a table of customers, and find its customer, date, amount and quantity."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churnlab.data.cells import Values
from churnlab.data.dates import holds_dates, without_time
from churnlab.data.files.source import Source
from churnlab.data.origin import NO_COLUMN, Reading
from churnlab.data.outcome import suggest_target
from churnlab.data.roles import CUSTOMER_ID
from churnlab.data.schema import name_key
from churnlab.data.table import Table
from churnlab.errors import InputError, Question
from churnlab.text import listed, readable

_SALE = r"\b(invoice|order|purchase|transaction|trans|txn|sale|payment|booking|donation)"
_TOTAL = r"\b(amount|amt|total|revenue|sales|value|spend|spent|paid|gmv|betrag|umsatz|montant|importe)\b"
_PRICE = r"(price|preis|prix|precio)\b"
_ASIDE = r"\b(tax|vat|discount|shipping|freight|refund|cost|profit|fee)\b"
_QUANTITY = r"\b(quantity|qty|units|items|menge|anzahl|number of \w+)\b"
# A wider table without telling names is taken to describe customers.
_NARROW = 8


def find_log_columns(sources: Sequence[Source], reading: Reading, target: str | None) -> Reading | None:
    """`reading` with the log's columns filled in, or None if these are not logs."""
    told = reading.rows == "purchases" or any([reading.customer, reading.date_column, reading.cutoff, reading.window])
    if not told and (target is not None or not any(_looks_like_a_log(source) for source in sources)):
        return None
    source, keys = sources[0], [set(map(name_key, other.names)) for other in sources]
    if any(other != keys[0] for other in keys):
        raise InputError(
            f"{listed(other.about.name for other in sources)} include a log of purchases, but their columns differ. "
            "Upload the log by itself, or with files that continue it."
        )
    day = _chosen(source, reading.date_column, "date_column", "the date of the purchase", _dates(source))
    customer = _chosen(source, reading.customer, "customer", "the customer", _customers(source, day))
    numeric = [name for name in _numbers(source) if name not in (day, customer)]
    quantities = _called(numeric, _QUANTITY)[:1] or [NO_COLUMN]
    quantity = _chosen(source, reading.quantity, "quantity", "the quantity", quantities)
    amounts = _amounts(source, [name for name in numeric if name != quantity]) or [NO_COLUMN]
    amount = _chosen(source, reading.amount, "amount", "the amount", amounts)
    per_item = bool(_called([amount], _PRICE) and not _called([amount], _TOTAL))
    per_item = bool(quantity and amount) and (per_item if reading.per_item is None else reading.per_item)
    found = {"customer": customer, "date_column": day, "quantity": quantity, "amount": amount, "per_item": per_item}
    return reading.replace(rows="purchases", **found)


def _looks_like_a_log(source: Source) -> bool:
    """Customers come back on other days, there is money or little else, and no column holds an outcome."""
    narrow = len(source.names) <= _NARROW
    if not (narrow or _named_customers(source)) or not (days := _dates(source)):
        return False
    customers = _customers(source, days[0])
    if not customers or not (len(source.names) <= 3 or _amounts(source, _numbers(source))):
        return False
    head = pd.DataFrame({name: values.text.take(values.codes).to_pandas() for name, values in source.sample.items()})
    if suggest_target(
        Table(head.loc[:, [not _called([name], "status|cancel") or "churn" in name.lower() for name in head]])
    ):
        return False
    # A table of months has a few dates, each shared by most customers.
    monthly = len(pc.unique(without_time(source.sample[days[0]].text))) <= 40 and not _called(days[:1], _SALE)
    return (narrow or not monthly) and _comes_back(source, customers[0]) and not (monthly and _has_flag(source))


def _has_flag(source: Source) -> bool:
    return any((~values.missing).sum() == 2 for values in source.sample.values())


def _comes_back(source: Source, customer: str) -> bool:
    """Whether a tenth of the lines are of a customer who was seen before. A log sorted by date may show it late."""
    seen, lines = np.empty(0, np.uint64), 0
    for (cells,) in source.batches([customer]):
        values = Values(cells)
        seen = np.union1d(seen, pd.util.hash_array(values.text.filter(~values.missing).to_numpy(zero_copy_only=False)))
        lines += values.rows(~values.missing)
        if len(seen) < 0.9 * lines or lines > 3_000_000:
            break
    return len(seen) < 0.9 * lines


def _chosen(source: Source, given: str | None, setting: str, meaning: str, candidates: list[str]) -> str:
    name = listed([source.about.name])
    if given == NO_COLUMN and setting in ("amount", "quantity"):
        return NO_COLUMN
    if given is not None:
        if found := [column for column in source.names if name_key(column) == name_key(given)]:
            return found[0]
        raise Question(
            f"{name} has no column {listed([given])}. Which holds {meaning}?", setting, _choices(source, source.names)
        )
    if len(candidates) != 1:
        choices = _choices(source, candidates or source.names)
        raise Question(f"{name} is read as a log of purchases. Which column holds {meaning}?", setting, choices)
    return candidates[0]


def _choices(source: Source, names: Sequence[str]) -> dict[str, str]:
    examples = {name: source.sample[name].listing(~source.sample[name].missing, 1) for name in names}
    return {name: f"{name}, such as {listed(found)}" if found else name for name, found in examples.items()}


def _called(names: Sequence[str], pattern: str) -> list[str]:
    return [name for name in names if re.search(pattern, readable(name).lower())]


def _dates(source: Source) -> list[str]:
    dated = [name for name, values in source.sample.items() if holds_dates(name, values, 0.8)]
    dated = [name for name in dated if name not in _named_customers(source)]
    return _called(dated, _SALE) or dated


def _numbers(source: Source) -> list[str]:
    return [name for name, values in source.sample.items() if values.share(~np.isnan(values.numbers("."))) > 0.8]


def _fractional(values: Values) -> bool:
    return bool((np.nan_to_num(values.numbers(".")) % 1 != 0).any())


def _amounts(source: Source, numeric: list[str]) -> list[str]:
    own = [name for name in numeric if name not in _called(numeric, _ASIDE)]
    totals = [name for name in _called(own, _TOTAL) if name not in _called(own, _QUANTITY)]
    return totals or _called(own, _PRICE) or [name for name in own if _fractional(source.sample[name])]


def _named_customers(source: Source) -> list[str]:
    named = [name for name in source.names if CUSTOMER_ID.fullmatch(readable(name).lower())]
    return _called(named, "unique") or named or _called(source.names, r"^(customer |client )?(e-? ?mail|name)$")[:1]


def _customers(source: Source, day: str) -> list[str]:
    """By name, or else the columns of codes that come back on other days, as an invoice's number does not."""
    if not (found := _named_customers(source)):
        days = Values(without_time(pa.array(source.sample[day].text))).codes[source.sample[day].codes]
        found = [name for name, values in source.sample.items() if name != day and _returning(values, days)]
        found = [name for name in found if name not in _called(found, f"{_TOTAL}|{_PRICE}|{_QUANTITY}")]
        # A quantity or a shop has far fewer values.
        most = max((len(source.sample[name].text) for name in found), default=0)
        found = [name for name in found if len(source.sample[name].text) > most / 5]
    # Two numberings of the same customers are one answer.
    return list({source.sample[name].codes.tobytes(): name for name in reversed(found)}.values())[::-1]


def _returning(values: Values, days: np.ndarray) -> bool:
    visits = len(np.unique(values.codes.astype(np.int64) * (days.max() + 1) + days))
    return len(values.text) >= 20 and visits > 1.1 * len(values.text) and not _fractional(values)
