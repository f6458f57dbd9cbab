"""The Value page's first view: the money at stake, by group."""

import streamlit as st

from churnlab.charts import value as charts
from churnlab.report import value_words
from churnlab.ui import groups, later, money, parts
from churnlab.workflows.customers import Model
from churnlab.workflows.lists import customer_list


def show(model: Model) -> None:
    customers, top = later.picked_beside_headline(model)
    if not later.trusted(customers):
        return
    current, dataset, outcome = model.stored, customers.dataset, model.outcome
    valuation = money.valuation_or_ask(customers)
    value_map = valuation.map
    with top:
        parts.headline(value_words.answer(valuation, outcome), value_words.detail(valuation, outcome))
    source = f"{customers.name} · {model.name}, each scored unseen · {len(value_map.remaining):,} customers"
    source += "" if model.report.assessment.beats_chance else " · no better than guessing"
    left, right = st.columns([1.35, 1])
    with left:
        if value_map.value_cutoff is None:
            parts.show(charts.stakes(valuation, outcome, source))
            st.caption("Every customer is worth the same, so they are grouped by probability alone.")
        else:
            parts.show(charts.quadrants(valuation, outcome, source))
        money.cutoffs(current, valuation, outcome)
    with right:
        groups.cards(dataset, valuation, outcome, customers.name)

    left, right = st.columns([1.35, 1])
    with right:
        st.subheader("What these amounts assume", anchor=False)
        money.true_rate_question(current, valuation, outcome)
        parts.bullets(value_words.assumptions(current, valuation, outcome))
        everyone = value_map.customers.index
        parts.download(
            "Download all customers",
            lambda: customer_list(dataset, valuation, outcome.words, everyone),
            f"{customers.name} value",
        )
    if value_map.value_cutoff is not None:
        with left:
            parts.show(charts.stakes(valuation, outcome, source))
    with st.expander("Change the value, margin, currency or horizon", icon=":material/tune:"):
        money.settings(current, valuation)
