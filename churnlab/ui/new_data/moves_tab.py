"""The tab "Who moved": the customers whose group of value and risk has changed."""

import streamlit as st

from churnlab.charts.data.changes import plot_group_transitions
from churnlab.models.valuation.projection import ChurnRateNeededError
from churnlab.ui.new_data.overview import both_files_have_ids, comparison_caption
from churnlab.ui.widgets.charts import show_chart
from churnlab.ui.widgets.downloads import table_button
from churnlab.ui.widgets.layout import link_to_page
from churnlab.value.outcome_kind import UnknownKindError
from churnlab.value.outcome_window import UnknownWindowError
from churnlab.workflows.scoring.customer_lists import moved_customer_list, moves_since_first_file
from churnlab.workflows.scoring.customers import ScoredCustomers
from churnlab.workflows.scoring.valuation import value_scored_customers


def show(customers: ScoredCustomers) -> None:
    """Chart the moves between groups, with a download, or say what is needed to find them."""
    model = customers.model
    if not both_files_have_ids(customers):
        st.info("Both files need a customer ID to show who has moved.")
        return
    if model.assumptions.source is None:
        link_to_page("value", "First say what a customer is worth")
        return
    try:
        moves = moves_since_first_file(customers)
    except UnknownKindError:
        link_to_page("value", "First say whether the outcome is a loss or a gain")
        return
    except (UnknownWindowError, ChurnRateNeededError):
        link_to_page("value", "First say when these customers left")
        return
    value_map = value_scored_customers(customers, model.assumptions).value_map
    group_names = [totals.group.name for totals in value_map.totals]
    show_chart(plot_group_transitions(moves, group_names, comparison_caption(customers)))
    table_button(
        "Download those who moved",
        lambda: moved_customer_list(customers, moves),
        f"{customers.name} movers",
    )
