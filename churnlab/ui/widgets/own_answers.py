"""The controls for an answer that no ready choice gives: a set of statuses, or exchange rates."""

from collections.abc import Collection, Mapping, Sequence

import streamlit as st

from churnlab.data.option_values import names_as_text, rates_as_text
from churnlab.data.sources.questions import CurrencyQuestion, StatusQuestion
from churnlab.errors import AmbiguousInputError
from churnlab.text import format_count
from churnlab.ui.widgets.text import escape_markdown

_SMALLEST_RATE = 1e-9


def ask_for_own_answer(question: AmbiguousInputError) -> str | None:
    """Show a form for a question that takes other answers than its own, and return the answer."""
    if isinstance(question, StatusQuestion):
        return _ask_for_statuses(question)
    if isinstance(question, CurrencyQuestion):
        return _ask_for_rates(question)
    return None


def unpaid_statuses_input(line_counts: Mapping[str, int], unpaid: Collection[str]) -> list[str]:
    """Show a box to tick for each status that counts, and return the statuses without a tick."""
    row = st.container(horizontal=True)
    unticked = []
    for status in sorted(line_counts, key=lambda status: -line_counts[status]):
        label = f"{escape_markdown(status)} :gray[({format_count(line_counts[status], 'line')})]"
        if not row.checkbox(label, value=status not in unpaid):
            unticked.append(status)
    return unticked


def rates_input(currencies: Sequence[str], rates: Mapping[str, float]) -> dict[str, float]:
    """Show a field for each currency's rate in the first one, and return those filled in."""
    main, *others = currencies
    row = st.container(horizontal=True)
    typed = {main: 1.0}
    for currency in others:
        rate = row.number_input(
            escape_markdown(f"1 {currency} in {main}"),
            min_value=_SMALLEST_RATE,
            value=rates.get(currency),
            format="%g",
            placeholder="Left out",
            width=170,
        )
        if rate:
            typed[currency] = rate
    return typed


def _ask_for_statuses(question: StatusQuestion) -> str | None:
    with st.form("own-statuses", width=720):
        st.markdown("**Or tick the statuses that count**")
        unpaid = unpaid_statuses_input(question.line_counts, question.likely_unpaid)
        if st.form_submit_button("Count these"):
            return names_as_text(unpaid)
    return None


def _ask_for_rates(question: CurrencyQuestion) -> str | None:
    with st.form("own-rates", width=720):
        st.markdown("**Or keep every customer, and type the exchange rates**")
        rates = rates_input(question.currencies, question.rates)
        if not st.form_submit_button("Convert"):
            return None
        if len(rates) == 1:
            st.error("No rate is filled in. Type one, or choose an answer above.")
            return None
    return rates_as_text(rates)
