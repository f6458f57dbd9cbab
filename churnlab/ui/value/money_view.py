"""The Value page's first view: the money at stake, by group."""

import streamlit as st

from churnlab.campaigns.customer_tables import customer_list
from churnlab.charts import value as charts
from churnlab.report.wording import value_words
from churnlab.ui import parts
from churnlab.ui.value import group_cards
from churnlab.ui.widgets import file_picker
from churnlab.ui.widgets.money import value_settings
from churnlab.workflows.scoring.customers import ScoringModel


def show(model: ScoringModel) -> None:
    customers, top = file_picker.picked_beside_headline(model)
    if not file_picker.confirm_drift(customers):
        return
    current, dataset, outcome = model.stored_dataset, customers.dataset, model.outcome
    valuation = value_settings.valuation_or_ask(customers)
    value_map = valuation.value_map
    with top:
        parts.headline(
            value_words.headline(valuation, outcome), value_words.detail(valuation, outcome)
        )
    source = (
        f"{customers.name} · {model.name}, each scored unseen · {len(value_map.active):,} customers"
    )
    source += "" if model.report.assessment.beats_chance else " · no better than guessing"
    left, right = st.columns([1.35, 1])
    with left:
        if value_map.value_cutoff is None:
            parts.show_chart(charts.plot_value_at_risk(valuation, outcome, source))
            st.caption(
                "Every customer is worth the same, so they are grouped by probability alone."
            )
        else:
            parts.show_chart(charts.plot_quadrants(valuation, outcome, source))
        value_settings.cutoffs(current, valuation, outcome)
    with right:
        group_cards.cards(dataset, valuation, outcome, customers.name)

    left, right = st.columns([1.35, 1])
    with right:
        st.subheader("What these amounts assume", anchor=False)
        value_settings.true_rate_input(current, valuation, outcome)
        parts.bullet_list(value_words.describe_assumptions(current, valuation, outcome))
        everyone = value_map.customers.index
        parts.table_button(
            "Download all customers",
            lambda: customer_list(dataset, valuation, outcome.words, everyone),
            f"{customers.name} value",
        )
    if value_map.value_cutoff is not None:
        with left:
            parts.show_chart(charts.plot_value_at_risk(valuation, outcome, source))
    with st.expander("Change the value, margin, currency or horizon", icon=":material/tune:"):
        value_settings.assumptions_form(current, valuation)
