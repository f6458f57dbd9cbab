"""The settings behind a customer's value, which are saved with the dataset."""

import math
from typing import Any

import streamlit as st

from churnlab.data.schema import Outcome, Role
from churnlab.data.sources import data_source
from churnlab.errors import InputError
from churnlab.text import format_percent, unique_labels
from churnlab.ui import cache, parts
from churnlab.ui.widgets.money import window_question
from churnlab.value.assumptions import AmountPeriod, AmountSource
from churnlab.value.outcome_window import UnknownWindowError, needs_left_within
from churnlab.value.valuation import Valuation
from churnlab.workflows.datasets.money_defaults import currency_of, default_assumptions
from churnlab.workflows.scoring.customers import ScoredCustomers
from churnlab.workflows.scoring.projection import ChurnRateNeededError
from churnlab.workflows.scoring.valuation import value_scored_customers
from churnlab.workspace.records.datasets import StoredDataset

_PERIODS: dict[AmountPeriod, str] = {
    "monthly": "A month",
    "yearly": "A year",
    "lifetime": "The whole lifetime",
}
_CONSTANT, _BANDS = "constant", "bands"


def _save(dataset: StoredDataset, **changes: Any) -> None:
    workspace = cache.workspace()
    workspace.update_dataset(
        dataset.id, assumptions=workspace.dataset(dataset.id).assumptions.replace(**changes)
    )


def _field(dataset: StoredDataset, name: str) -> dict[str, Any]:
    return parts.autosave(
        name, getattr(dataset.assumptions, name), lambda value: _save(dataset, **{name: value})
    )


def _share(
    dataset: StoredDataset, name: str, otherwise: float | None = None, key: str = ""
) -> dict[str, Any]:
    """A field that is stored as a share and typed as a percentage."""
    share = getattr(dataset.assumptions, name)
    share = otherwise if share is None else share

    def save(typed: float | None) -> None:
        # A slider that is drawn anew can report the default that it was given, which is no choice.
        if typed is None or (otherwise is not None and math.isclose(typed / 100, otherwise)):
            _save(dataset, **{name: None})
        else:
            _save(dataset, **{name: typed / 100})

    return parts.autosave(name + key, None if share is None else share * 100, save)


def _number_columns(dataset: StoredDataset) -> dict[str, str]:
    columns = dataset.roles.with_role(Role.NUMBER, Role.EXCLUDED)
    return unique_labels(
        {
            column.name: column.label
            for column in columns
            if not (column.dates or column.fixed or column.internal)
        }
    )


def _key(source: AmountSource) -> str:
    if source.band_amounts or not source.columns:
        return _BANDS if source.band_amounts else _CONSTANT
    return f"{'count' if source.price else 'column'}:{source.columns[0]}"


def valuation_or_ask(customers: ScoredCustomers) -> Valuation:
    """Ends the page with the question if it is not known what a customer is worth, or over what time."""
    dataset = customers.model.stored_dataset
    customers.check_outcomes()
    try:
        return value_scored_customers(customers, dataset.assumptions)
    except UnknownWindowError:
        window_question.ask(dataset)
    except ChurnRateNeededError:
        window_question.ask_for_pace(customers.model)
    except InputError as question:
        unpriced = data_source(dataset.roles).count_columns and dataset.assumptions.source is None
        detail = "The files have no prices. Give a typical one." if unpriced else str(question)
        parts.headline("What is a customer worth?", detail)
        source_form(dataset)
        st.stop()


def source_form(dataset: StoredDataset) -> None:
    current, usual = dataset.assumptions.source, default_assumptions(dataset.roles).source
    options = {_CONSTANT: "The same amount for everyone"}
    if usual and usual.band_amounts:
        options[_BANDS] = "The sum of the premium bands"
    if priced_columns := data_source(dataset.roles).count_columns:
        counts = [name for name in priced_columns if name in _number_columns(dataset)]
        options = {f"count:{name}": f"{name}, times the price of one" for name in counts} | options
    else:
        options |= {f"column:{name}": label for name, label in _number_columns(dataset).items()}
    priced = next((key for key in options if key.startswith("count:")), None)
    picked = _key(current) if current else priced
    index = list(options).index(picked) if picked in options else None
    # Outside the form, so that only the fields which this choice needs are offered.
    label = "A customer's value comes from"
    choice = st.selectbox(label, list(options), index, options.__getitem__, width=420) or _CONSTANT
    kind, _, column = choice.partition(":")
    same = (
        current
        if current and _key(current) == choice
        else AmountSource(period="monthly" if column else "lifetime")
    )
    with (
        st.form(f"source-{dataset.id}", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        amount, period, currency = None, same.period, dataset.assumptions.currency
        if kind in (_CONSTANT, "count"):
            label = "Price of one" if column else "Amount for each customer"
            amount = st.number_input(label, 0.01, 1e12, same.constant or same.price, width=200)
        if kind != "count":
            period = st.selectbox(
                "It covers", _PERIODS, list(_PERIODS).index(period), _PERIODS.__getitem__, width=200
            )
        if current is None:
            currency = st.text_input(
                "Currency", currency, 5, placeholder="Such as € or CHF", width=200
            )
        if not st.form_submit_button("Use this value", type="primary"):
            return
    if kind == _BANDS and usual:
        source = usual.replace(period=period)
    elif kind == "column":
        source = AmountSource(columns=(column,), period=period)
    elif amount:
        source = (
            AmountSource(columns=(column,), price=amount)
            if column
            else AmountSource(constant=amount, period=period)
        )
    else:
        st.error(
            "Type a price." if column else "Type an amount, or choose a column.",
            icon=":material/error:",
        )
        return
    _save(
        dataset,
        source=source,
        currency=currency or currency_of(source, cache.dataset(dataset.id, dataset.roles).table),
    )
    st.rerun()


def assumptions_form(dataset: StoredDataset, valuation: Valuation) -> None:
    source_form(dataset)
    columns = iter([*st.columns(3), *st.columns(3)])
    next(columns).number_input(
        "Margin in %",
        0.1,
        100.0,
        None,
        5.0,
        "%.1f",
        placeholder="None: amounts are revenue",
        **_share(dataset, "margin"),
    )
    next(columns).text_input(
        "Currency", max_chars=5, placeholder="Such as € or CHF", **_field(dataset, "currency")
    )
    if valuation.basis == "spend":
        next(columns).number_input(
            "Expected spend over so many days", 1, 3650, **_field(dataset, "spend_days")
        )
        return
    next(columns).number_input("Horizon in months", 1, 600, **_field(dataset, "horizon_months"))
    next(columns).number_input(
        "Discount rate in % a month", 0.0, 100.0, step=0.1, **_share(dataset, "monthly_discount")
    )
    if needs_left_within(dataset.roles):
        labels = _number_columns(dataset)
        setting = _field(dataset, "tenure_column")
        next(columns).selectbox(
            "Months as a customer are in",
            labels,
            None,
            labels.__getitem__,
            placeholder="No such column",
            **setting,
        )


def cutoffs(dataset: StoredDataset, valuation: Valuation, outcome: Outcome) -> None:
    rate, words = dataset.assumptions.true_rate or valuation.file_rate, outcome.words
    first, second = st.columns(2, gap="large")
    if valuation.value_map.value_cutoff is not None:
        first.slider(
            "High value starts at this percentile", 1, 99, **_field(dataset, "value_percentile")
        )
    # The slider reaches a few times the base rate, so that it can be set finely where the outcome is rare.
    top = min(99.0, float(round(max(rate * 500, (dataset.assumptions.risk_cutoff or 0) * 100) + 1)))
    label, help_text = (
        f"A high {words.chance} starts at",
        f"By default the base rate, {format_percent(rate)}.",
    )
    # A slider whose range changes reports a move that nobody made, so each range has a slider of its own.
    setting = _share(dataset, "risk_cutoff", rate, key=f"-{dataset.id}-{rate}-{top}")
    second.slider(label, 0.01, top, step=0.01, format="%.2f%%", help=help_text, **setting)


def true_rate_input(dataset: StoredDataset, valuation: Valuation, outcome: Outcome) -> None:
    words = outcome.words
    over = f" over {valuation.window.length_text}" if valuation.window else ""
    label = f"Is {format_percent(valuation.file_rate)} your real {words.rate}{over}? If not, type it in %"
    if valuation.assumptions.true_rate:
        label = f"Your real {words.rate}{over}, in %"
    st.number_input(
        label,
        0.01,
        99.0,
        None,
        0.5,
        placeholder="Yes, it is real",
        help=f"Files often hold extra {words.people} on purpose, which would inflate every amount.",
        **_share(dataset, "true_rate"),
    )
    if needs_left_within(dataset.roles):
        window_question.setting(dataset, valuation.window)


def kept_months_input(dataset: StoredDataset, place: Any) -> None:
    help_text = (
        "How long an accepted offer keeps a customer: 12 for one that comes with a year's contract."
    )
    place.number_input("Months it holds", 1, 120, help=help_text, **_field(dataset, "kept_months"))
