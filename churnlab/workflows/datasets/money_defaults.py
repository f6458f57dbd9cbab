"""What a dataset assumes about money until the analyst says otherwise."""

import re

from churnlab.data.cleaning.choices import value_choices_of
from churnlab.data.files.cells import detect_currency
from churnlab.data.inference.vocabulary import MONEY_WORDS
from churnlab.data.known.known_files import KnownFile, recognise_file
from churnlab.data.schema import Role, Schema, name_key
from churnlab.data.sources.registry import data_source
from churnlab.data.table import Table
from churnlab.text import readable_name
from churnlab.value.assumptions import AmountPeriod, AmountSource, Assumptions

_AVERAGE = r"((avg|average) )?"
_MONTHLY_NAME = rf"{_AVERAGE}monthly {MONEY_WORDS}|{MONEY_WORDS} (per|a) month|mrr( amount)?"
_YEARLY_NAME = rf"{_AVERAGE}(annual|yearly) {MONEY_WORDS}|{MONEY_WORDS} (per|a) year|arr( amount)?"
_LIFETIME_NAME = r"(customer )?lifetime value|clv|cltv|ltv"
# Patterns for the names of amount columns. If several periods match, the first is taken.
_AMOUNT_NAMES: tuple[tuple[AmountPeriod, str], ...] = (
    ("monthly", _MONTHLY_NAME),
    ("yearly", _YEARLY_NAME),
    ("lifetime", _LIFETIME_NAME),
)
_TENURE_NAME = r"tenure \(?(in )?months\)?|months (in service|as customer|on book)"


def default_assumptions(schema: Schema) -> Assumptions:
    """The assumptions that follow from a dataset's columns. An amount is never guessed.

    The amount is the one that was built from a log, or that of a known public file, or a column
    whose name says both that it holds money and for what period. Otherwise there is none.
    """
    built_amount = data_source(schema).amount_column
    if built_amount and schema.find_column(built_amount):
        return Assumptions(source=AmountSource(columns=(built_amount,)))
    known_file = recognise_file(column.name for column in schema.columns)
    if known_file:
        return _assumptions_of_known_file(known_file, schema)
    candidates = _candidate_columns(schema)
    return Assumptions(
        source=_find_amount(candidates), tenure_column=_find_column(candidates, _TENURE_NAME)
    )


def assumptions_for_another_outcome(assumptions: Assumptions, schema: Schema) -> Assumptions:
    """Adapt assumptions that were made for another outcome to the outcome of `schema`.

    The churn flag's period, the true rate and the risk cut-off belong to one outcome, so they are
    reset.
    """
    return assumptions.replace(
        left_within=None, true_rate=default_assumptions(schema).true_rate, risk_cutoff=None
    )


def with_number_choices(assumptions: Assumptions, schema: Schema) -> Assumptions:
    """Return the assumptions with what the analyst has said about the numbers in these columns."""
    number_choices = {
        name: choices.replace(merged={})
        for name, choices in value_choices_of(schema).items()
        if choices.missing_numbers or choices.right_numbers
    }
    return assumptions.replace(number_choices=number_choices)


def currency_of(source: AmountSource | None, table: Table) -> str:
    """The currency sign that the cells of the amount column carry, or "" if there is none."""
    if source is None or not source.columns:
        return ""
    return detect_currency(table.cells[source.columns[0]])


def _candidate_columns(schema: Schema) -> dict[str, str]:
    """The columns that may hold an amount or a tenure, as {"monthly fee": "MonthlyFee"}."""
    candidates = {
        readable_name(column.name).lower(): column.name for column in schema.with_role(Role.NUMBER)
    }
    if data_source(schema).projection == "hazard":
        # In snapshots of subscriptions, an amount that is cleared on leaving is a leak, and so of
        # no use to a model. But it still says what active customers pay.
        for column in schema.columns:
            words = readable_name(column.name).lower()
            if column.leak and not re.fullmatch(_LIFETIME_NAME, words):
                candidates[words] = column.name
    return candidates


def _find_amount(candidates: dict[str, str]) -> AmountSource | None:
    for period, pattern in _AMOUNT_NAMES:
        name = _find_column(candidates, pattern)
        if name is not None:
            return AmountSource(columns=(name,), period=period)
    return None


def _find_column(candidates: dict[str, str], pattern: str) -> str | None:
    """The first of the candidates whose words match the pattern."""
    return next((name for words, name in candidates.items() if re.fullmatch(pattern, words)), None)


def _assumptions_of_known_file(known_file: KnownFile, schema: Schema) -> Assumptions:
    """What is published about a known file, with its columns as this copy spells them."""
    names = [known_file.monthly_value] if known_file.monthly_value else known_file.yearly_bands
    source = AmountSource(
        columns=tuple(schema.column(name).name for name in names),
        band_amounts=known_file.band_amounts,
        period="monthly" if known_file.monthly_value else "yearly",
    )
    tenure_column = schema.column(known_file.tenure).name if known_file.tenure else None
    assumptions = Assumptions(
        source=source, currency=known_file.currency, tenure_column=tenure_column
    )

    outcome = schema.outcome
    has_published_outcome = (
        outcome is not None
        and outcome.kind == "loss"
        and name_key(outcome.column) == name_key(known_file.outcome.column)
    )
    if known_file.true_monthly_rate and has_published_outcome:
        return assumptions.replace(true_rate=known_file.true_monthly_rate)
    return assumptions
