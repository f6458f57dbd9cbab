"""What a dataset assumes about money until the analyst says otherwise."""

import re

from churnlab.data.files.cells import detect_currency
from churnlab.data.inference.known_files import KnownFile, recognise_file
from churnlab.data.inference.vocabulary import MONEY_WORDS
from churnlab.data.schema import Role, Schema, name_key
from churnlab.data.sources import data_source
from churnlab.data.table import Table
from churnlab.text import readable_name
from churnlab.value.assumptions import AmountPeriod, AmountSource, Assumptions

_VALUE_NAMES: dict[AmountPeriod, str] = {
    "monthly": rf"((avg|average) )?monthly {MONEY_WORDS}|{MONEY_WORDS} (per|a) month|mrr( amount)?",
    "yearly": rf"((avg|average) )?(annual|yearly) {MONEY_WORDS}|{MONEY_WORDS} (per|a) year|arr( amount)?",
    "lifetime": r"(customer )?lifetime value|clv|cltv|ltv",
}
_TENURE_NAMES = r"tenure \(?(in )?months\)?|months (in service|as customer|on book)"


def default_assumptions(schema: Schema) -> Assumptions:
    """A known file's facts, or a column whose name says both that it is money and for what period. Never a guess."""
    own_amount = data_source(schema).amount_column
    if own_amount and schema.find_column(own_amount):
        return Assumptions(source=AmountSource(columns=(own_amount,)))
    if known := recognise_file(column.name for column in schema.columns):
        return _known_assumptions(known, schema)
    names = {
        readable_name(column.name).lower(): column.name for column in schema.with_role(Role.NUMBER)
    }
    if data_source(schema).projection == "hazard":
        # An amount that is cleared on leaving is no use to a model, but still says what active customers pay.
        cleared = (column for column in schema.columns if column.leak)
        names |= {
            words: c.name
            for c in cleared
            if not re.fullmatch(_VALUE_NAMES["lifetime"], words := readable_name(c.name).lower())
        }
    sources = (
        AmountSource(columns=(name,), period=period)
        for period, pattern in _VALUE_NAMES.items()
        for words, name in names.items()
        if re.fullmatch(pattern, words)
    )
    tenures = (name for words, name in names.items() if re.fullmatch(_TENURE_NAMES, words))
    return Assumptions(source=next(sources, None), tenure_column=next(tenures, None))


def assumptions_for_another_outcome(assumptions: Assumptions, schema: Schema) -> Assumptions:
    """A window, a true rate and a risk cut-off belong to one outcome, so that of `schema` starts without them."""
    return assumptions.replace(
        left_within=None, true_rate=default_assumptions(schema).true_rate, risk_cutoff=None
    )


def currency_of(source: AmountSource | None, table: Table) -> str:
    return detect_currency(table.cells[source.columns[0]]) if source and source.columns else ""


def _known_assumptions(known: KnownFile, schema: Schema) -> Assumptions:
    columns = tuple(
        schema.column(name).name
        for name in ([known.monthly_value] if known.monthly_value else known.yearly_bands)
    )
    source = AmountSource(
        columns=columns,
        band_amounts=known.band_amounts,
        period="monthly" if known.monthly_value else "yearly",
    )
    tenure = schema.column(known.tenure).name if known.tenure else None
    assumptions = Assumptions(source=source, currency=known.currency, tenure_column=tenure)
    outcome = schema.outcome
    usual = (
        outcome
        and outcome.kind == "loss"
        and name_key(outcome.column) == name_key(known.outcome.column)
    )
    if known.true_monthly_rate and usual:
        return assumptions.replace(true_rate=known.true_monthly_rate)
    return assumptions
