"""What a dataset assumes about money until the analyst says otherwise."""

import re

from churnlab.data.cells import currency_in
from churnlab.data.known import KnownFile, recognise
from churnlab.data.periods import MONTH_DAYS
from churnlab.data.schema import Role, Schema, name_key
from churnlab.data.table import Table
from churnlab.text import readable
from churnlab.value.assumptions import Assumptions, Period, ValueSource

_MONEY = r"(charges?|revenue|bill|spend|fees?|premium|price|value|payment|amount)"
_VALUE_NAMES: dict[Period, str] = {
    "monthly": rf"((avg|average) )?monthly {_MONEY}|{_MONEY} (per|a) month|mrr",
    "yearly": rf"((avg|average) )?(annual|yearly) {_MONEY}|{_MONEY} (per|a) year|arr",
    "lifetime": r"(customer )?lifetime value|clv|cltv|ltv",
}
_TENURE_NAMES = r"tenure \(?(in )?months\)?|months (in service|as customer|on book)"


def default_assumptions(schema: Schema) -> Assumptions:
    """A known file's facts, or a column whose name says both that it is money and for what period. Never a guess."""
    if known := recognise(column.name for column in schema.columns):
        return _known_assumptions(known, schema)
    names = {readable(column.name).lower(): column.name for column in schema.with_role(Role.NUMBER)}
    sources = (
        ValueSource(columns=(name,), period=period)
        for period, pattern in _VALUE_NAMES.items()
        for words, name in names.items()
        if re.fullmatch(pattern, words)
    )
    tenures = (name for words, name in names.items() if re.fullmatch(_TENURE_NAMES, words))
    assumptions = Assumptions(source=next(sources, None), tenure_column=next(tenures, None))
    if schema.outcome_days:
        return assumptions.replace(window_months=max(round(schema.outcome_days / MONTH_DAYS, 1), 0.1))
    return assumptions


def currency_of(source: ValueSource | None, table: Table) -> str:
    return currency_in(table.cells[source.columns[0]]) if source and source.columns else ""


def _known_assumptions(known: KnownFile, schema: Schema) -> Assumptions:
    columns = tuple(
        schema.column(name).name for name in ([known.monthly_value] if known.monthly_value else known.yearly_bands)
    )
    source = ValueSource(
        columns=columns, band_amounts=known.band_amounts, period="monthly" if known.monthly_value else "yearly"
    )
    tenure = schema.column(known.tenure).name if known.tenure else None
    assumptions = Assumptions(source=source, currency=known.currency, tenure_column=tenure)
    outcome = schema.outcome
    usual = outcome and outcome.kind == "loss" and name_key(outcome.column) == name_key(known.outcome.column)
    if known.true_monthly_rate and usual:
        return assumptions.replace(true_rate=known.true_monthly_rate, window_months=1)
    return assumptions
