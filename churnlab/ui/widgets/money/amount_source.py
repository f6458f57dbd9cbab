"""The form that says what a customer is worth: a column, a count times a price, or a constant."""

from typing import Literal, NamedTuple

import streamlit as st

from churnlab.data.schema import Role
from churnlab.data.sources.registry import data_source
from churnlab.ui import cache
from churnlab.ui.widgets.controls import column_labels, select_by_label
from churnlab.ui.widgets.errors import show_error
from churnlab.ui.widgets.money.saving import save_assumptions
from churnlab.value.assumptions import AmountPeriod, AmountSource
from churnlab.workflows.datasets.money_defaults import currency_of, default_assumptions
from churnlab.workspace.records.datasets import StoredDataset

MAX_CURRENCY_LENGTH = 5
CURRENCY_PLACEHOLDER = "Such as € or CHF"
_PERIOD_LABELS: dict[AmountPeriod, str] = {
    "monthly": "A month",
    "yearly": "A year",
    "lifetime": "The whole lifetime",
}


class _AmountChoice(NamedTuple):
    """One option of the select box.

    Attributes
    ----------
    kind : {"constant", "bands", "column", "count"}
        The amount is the same for everyone, the sum of the insurance premiums that a recognised
        dataset codes as bands, the number in a column, or the number in a column times a price.
    column : str
        The name of the column, for the last two kinds.
    """

    kind: Literal["constant", "bands", "column", "count"]
    column: str = ""

    @property
    def key(self) -> str:
        """The value that the select box holds for this option."""
        return f"{self.kind}:{self.column}" if self.column else self.kind


_CONSTANT = _AmountChoice("constant")


def number_column_labels(stored: StoredDataset) -> dict[str, str]:
    """Return, by name, the labels of the columns that could hold an amount or a tenure."""
    return column_labels(
        column
        for column in stored.roles.with_role(Role.NUMBER, Role.EXCLUDED)
        if not (column.dates or column.fixed or column.internal)
    )


def amount_source_form(stored: StoredDataset) -> None:
    """Show the form for where a customer's value comes from, and store what is submitted."""
    current_source = stored.assumptions.source
    default_source = default_assumptions(stored.roles).source
    # The choice is made outside the form, so that only the fields which it needs are offered.
    choice = _pick_choice(stored, default_source)
    if current_source and _choice_of(current_source) == choice:
        initial = current_source
    else:
        initial = AmountSource(period="monthly" if choice.column else "lifetime")

    amount = None
    period = initial.period
    currency = stored.assumptions.currency
    with (
        st.form(f"source-{stored.id}", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        if choice.kind in ("constant", "count"):
            amount = st.number_input(
                "Price of one" if choice.kind == "count" else "Amount for each customer",
                min_value=0.01,
                max_value=1e12,
                value=initial.constant or initial.price,
                width=200,
            )
        if choice.kind != "count":
            period = select_by_label("It covers", _PERIOD_LABELS, period, width=200)
        if current_source is None:
            currency = st.text_input(
                "Currency",
                value=currency,
                max_chars=MAX_CURRENCY_LENGTH,
                placeholder=CURRENCY_PLACEHOLDER,
                width=200,
            )
        if not st.form_submit_button("Use this value", type="primary"):
            return

    source = _build_source(choice, amount, period, default_source)
    if source is None:
        show_error("Type a price." if choice.column else "Type an amount, or choose a column.")
        return
    if not currency:
        currency = currency_of(source, cache.dataset(stored.id, stored.roles).table)
    save_assumptions(stored, source=source, currency=currency)
    st.rerun()


def _offered_choices(
    stored: StoredDataset, default_source: AmountSource | None
) -> dict[_AmountChoice, str]:
    """Return the options that suit the dataset, each with its label."""
    labels = number_column_labels(stored)
    # A source without prices lists its columns of item counts. Then no other column is offered.
    count_columns = data_source(stored.roles).count_columns
    choices = {
        _AmountChoice("count", name): f"{name}, times the price of one"
        for name in count_columns
        if name in labels
    }
    choices[_CONSTANT] = "The same amount for everyone"
    if default_source and default_source.band_amounts:
        choices[_AmountChoice("bands")] = "The sum of the premium bands"
    if not count_columns:
        for name, label in labels.items():
            choices[_AmountChoice("column", name)] = label
    return choices


def _pick_choice(stored: StoredDataset, default_source: AmountSource | None) -> _AmountChoice:
    """Show the select box. While it is empty, the choice is a constant amount."""
    offered = _offered_choices(stored, default_source)
    if stored.assumptions.source:
        initial_key: str | None = _choice_of(stored.assumptions.source).key
    else:
        initial_key = next((choice.key for choice in offered if choice.kind == "count"), None)
    labels = {choice.key: label for choice, label in offered.items()}
    picked_key = select_by_label("A customer's value comes from", labels, initial_key, width=420)
    return next((choice for choice in offered if choice.key == picked_key), _CONSTANT)


def _choice_of(source: AmountSource) -> _AmountChoice:
    """Return the option that stands for a stored source."""
    if source.band_amounts:
        return _AmountChoice("bands")
    if not source.columns:
        return _CONSTANT
    return _AmountChoice("count" if source.price else "column", source.columns[0])


def _build_source(
    choice: _AmountChoice,
    amount: float | None,
    period: AmountPeriod,
    default_source: AmountSource | None,
) -> AmountSource | None:
    """Turn the submitted form into a source. Return None if it needs an amount and has none."""
    if choice.kind == "bands" and default_source:
        return default_source.replace(period=period)
    if choice.kind == "column":
        return AmountSource(columns=(choice.column,), period=period)
    if not amount:
        return None
    if choice.kind == "count":
        return AmountSource(columns=(choice.column,), price=amount)
    return AmountSource(constant=amount, period=period)
