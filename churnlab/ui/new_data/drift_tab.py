"""The tab "What changed": how far each column has drifted from the first file."""

import streamlit as st

from churnlab.charts.data.changes import plot_column_change, plot_drift
from churnlab.explain.drift import ColumnDrift
from churnlab.ui.new_data.overview import comparison_caption
from churnlab.ui.widgets.charts import show_chart
from churnlab.ui.widgets.column_rates import pick_column
from churnlab.workflows.scoring.customers import ScoredCustomers


def show(customers: ScoredCustomers) -> None:
    """Chart the drift of every column, and one column's values in both files."""
    drifts = {drift.column.name: drift for drift in customers.drifts}
    left, right = st.columns(2)
    with left:
        show_chart(plot_drift(customers.drifts, comparison_caption(customers)))
    with right:
        columns = [drift.column for drift in customers.drifts]
        name = pick_column("Look at one column", columns, default_name=columns[0].name)
        _show_column_change(customers, drifts[name])


def _show_column_change(customers: ScoredCustomers, drift: ColumnDrift) -> None:
    first_file = customers.model.dataset
    first_rows, later_rows = drift.compared_rows
    before = first_file.column_values(drift.column).iloc[first_rows]
    after = customers.dataset.column_values(drift.column).iloc[later_rows]
    caption = comparison_caption(customers)
    # The caption says so if the comparison leaves out the first file's inactive customers.
    has_inactive = first_file.is_inactive[first_file.current_rows].any()
    if has_inactive and not first_file.is_inactive[first_rows].any():
        caption += f" · the first without those who had {customers.model.outcome.words.already}"
    show_chart(plot_column_change(drift, before, after, caption))
