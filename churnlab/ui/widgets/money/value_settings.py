"""The valuation that a page works with, and the controls for the assumptions behind it."""

import streamlit as st

from churnlab.data.outcome import Outcome
from churnlab.data.sources.registry import data_source
from churnlab.errors import InputError
from churnlab.models.valuation.projection import ChurnRateNeededError
from churnlab.text import format_percent
from churnlab.ui.widgets.kind_question import ask_loss_or_gain
from churnlab.ui.widgets.layout import Container, column_grid
from churnlab.ui.widgets.money import window_question
from churnlab.ui.widgets.money.amount_source import (
    CURRENCY_PLACEHOLDER,
    MAX_CURRENCY_LENGTH,
    amount_source_form,
    number_column_labels,
)
from churnlab.ui.widgets.money.saving import autosave_assumption, autosave_percentage
from churnlab.ui.widgets.text import headline
from churnlab.value.outcome_kind import UnknownKindError
from churnlab.value.outcome_window import UnknownWindowError, needs_left_within
from churnlab.value.valuation import Valuation
from churnlab.workflows.scoring.customers import ScoredCustomers
from churnlab.workflows.scoring.valuation import value_scored_customers
from churnlab.workspace.records.datasets import StoredDataset


def valuation_or_ask(customers: ScoredCustomers) -> Valuation:
    """Return what the customers are worth, or end the page with the question that is still open.

    The question is what a customer is worth, when the file's leavers left, or how fast customers
    leave. The answer is stored, so the next run of the page gets further.
    """
    stored = customers.model.stored_dataset
    customers.check_outcomes()
    try:
        return value_scored_customers(customers, stored.assumptions)
    except UnknownKindError:
        ask_loss_or_gain(stored.id, customers.model.outcome)
    except UnknownWindowError:
        window_question.ask_when_they_left(stored)
    except ChurnRateNeededError:
        window_question.ask_how_fast_they_leave(customers.model)
    except InputError as error:
        if data_source(stored.roles).count_columns and stored.assumptions.source is None:
            detail = "The files have no prices. Give a typical one."
        else:
            detail = str(error)
        headline("What is a customer worth?", detail)
        amount_source_form(stored)
        st.stop()


def assumptions_form(stored: StoredDataset, valuation: Valuation) -> None:
    """Show the controls for a customer's value, the margin, the currency and the time horizon."""
    amount_source_form(stored)
    margin_place, currency_place, horizon_place, discount_place, tenure_place, _ = column_grid(6, 3)
    margin_place.number_input(
        "Margin in %",
        min_value=0.1,
        max_value=100.0,
        value=None,
        step=5.0,
        format="%.1f",
        placeholder="None: amounts are revenue",
        **autosave_percentage(stored, "margin"),
    )
    currency_place.text_input(
        "Currency",
        max_chars=MAX_CURRENCY_LENGTH,
        placeholder=CURRENCY_PLACEHOLDER,
        **autosave_assumption(stored, "currency"),
    )
    if valuation.basis == "spend":
        # Customers who are valued by expected spend need no horizon, discount rate or tenure.
        horizon_place.number_input(
            "Expected spend over so many days",
            min_value=1,
            max_value=3650,
            **autosave_assumption(stored, "spend_days"),
        )
        return
    horizon_place.number_input(
        "Horizon in months",
        min_value=1,
        max_value=600,
        **autosave_assumption(stored, "horizon_months"),
    )
    discount_place.number_input(
        "Discount rate in % a month",
        min_value=0.0,
        max_value=100.0,
        step=0.1,
        **autosave_percentage(stored, "monthly_discount"),
    )
    if needs_left_within(stored.roles):
        labels = number_column_labels(stored)
        tenure_place.selectbox(
            "Months as a customer are in",
            labels,
            index=None,
            format_func=labels.__getitem__,
            placeholder="No such column",
            **autosave_assumption(stored, "tenure_column"),
        )


def true_rate_input(stored: StoredDataset, valuation: Valuation, outcome: Outcome) -> None:
    """Show the input for the business's real outcome rate, which may differ from the file's.

    If the table's churn flag has no dates, a select box for when its leavers left follows.
    """
    words = outcome.words
    rate_name = words.rate
    if valuation.window:
        rate_name += f" over {valuation.window.length_text}"
    if valuation.assumptions.true_rate:
        label = f"Your real {rate_name}, in %"
    else:
        file_rate = format_percent(valuation.file_rate)
        label = f"Is {file_rate} your real {rate_name}? If not, type it in %"
    st.number_input(
        label,
        min_value=0.01,
        max_value=99.0,
        value=None,
        step=0.5,
        placeholder="Yes, it is real",
        help=f"Files often hold extra {words.people} on purpose, which would inflate every amount.",
        **autosave_percentage(stored, "true_rate"),
    )
    if needs_left_within(stored.roles):
        window_question.left_within_input(stored, valuation.window)


def kept_months_input(stored: StoredDataset, place: Container) -> None:
    """Show the input for how many months an accepted offer keeps a customer."""
    place.number_input(
        "Months it holds",
        min_value=1,
        max_value=120,
        help=(
            "How long an accepted offer keeps a customer: 12 for one that comes with a year's "
            "contract."
        ),
        **autosave_assumption(stored, "kept_months"),
    )
