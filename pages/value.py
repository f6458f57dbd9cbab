"""Where is the money at risk?"""

import streamlit as st

from churnlab.charts import value as charts
from churnlab.errors import InputError
from churnlab.text import money as amount
from churnlab.ui import groups, money, parts, shell, stored
from churnlab.ui.board import open_board, warn_if_nothing_found
from churnlab.workflows.valuation import customer_list, value_customers

current, toolbar = shell.enter_with_dataset()
board = open_board(current, toolbar)
entry, outcome, words = board.chosen, board.outcome, board.outcome.words

if warn_if_nothing_found(entry):
    st.page_link("pages/data.py", label="Go to Data", icon=":material/arrow_forward:")
    if not st.toggle("Show the groups anyway, as an illustration"):
        st.stop()

dataset = stored.dataset(current.id, current.roles)
probability = stored.predictions(entry.run.id, entry.report.key)["probability"].to_numpy()
try:
    valuation = value_customers(dataset, probability, current.assumptions)
except InputError as question:
    unpriced = current.roles.built_from == "instacart" and current.assumptions.source is None
    parts.headline(
        "What is a customer worth?", "The files have no prices. Give a typical one." if unpriced else str(question)
    )
    money.source_form(current)
    st.stop()

value_map, currency, measure = valuation.map, current.assumptions.currency, current.assumptions.measure
remaining, already = value_map.remaining, value_map.customers[value_map.customers["already"]]
detail = f"They are worth {amount(remaining['value'].sum(), currency)} in all."
if current.roles.built_from == "purchases":
    detail += f" {len(already):,} others have been silent for {current.roles.outcome_days:.0f} days, and count as left."
elif len(already):
    detail += f" {len(already):,} others have {words.already}, and are counted apart."
if current.assumptions.true_rate:
    detail += f" Amounts use the true {words.rate} of {current.assumptions.true_rate:.2%}."
if current.assumptions.source and current.assumptions.source.band_amounts:
    detail += " The file has no amounts, so today's premiums stand in for value."
stake = amount(value_map.stake, currency)
parts.headline(
    f"{stake} of {measure} is {words.stake} among the {len(remaining):,} customers who {words.remaining}", detail
)

source = f"{current.name} · {entry.name}, cross-fitted · {len(remaining):,} customers"
source += "" if entry.report.assessment.beats_chance else " · no better than guessing"
left, right = st.columns([1.35, 1])
with left:
    if value_map.value_cutoff is None:
        parts.show(charts.stakes(valuation, outcome, source))
        st.caption("Every customer is worth the same, so they are grouped by probability alone.")
    else:
        parts.show(charts.quadrants(valuation, outcome, source))
    money.cutoffs(current, valuation, outcome)
with right:
    groups.cards(dataset, valuation, outcome, current.name)

left, right = st.columns([1.35, 1])
with right:
    st.subheader("What these amounts assume", anchor=False)
    money.true_rate_question(current, valuation, outcome)
    st.markdown("\n".join(f"- {parts.md(line)}" for line in money.assumptions_in_words(current, valuation, outcome)))
    everyone = value_map.customers.index
    parts.download(
        "Download all customers", lambda: customer_list(dataset, valuation, everyone), f"{current.name} value"
    )
if value_map.value_cutoff is not None:
    with left:
        parts.show(charts.stakes(valuation, outcome, source))
with st.expander("Change the value, margin, currency or horizon", icon=":material/tune:"):
    money.settings(current, outcome)
