"""The New data page's history: each export's forecast beside what then happened."""

from contextlib import suppress
from functools import partial

import streamlit as st

from churnlab.charts.trends.history import plot_leavers_history, plot_revenue_history
from churnlab.errors import WorkspaceError
from churnlab.report.wording import project_words
from churnlab.text import format_count
from churnlab.ui import cache
from churnlab.ui.widgets.charts import show_chart, show_side_by_side
from churnlab.ui.widgets.controls import action_button
from churnlab.ui.widgets.dataset_picker import open_earlier_dataset
from churnlab.ui.widgets.layout import Container
from churnlab.ui.widgets.text import escape_markdown, headline
from churnlab.workflows.datasets.projects import delete_project
from churnlab.workflows.projects.history import kept_by_campaigns, past_forecasts, update_history
from churnlab.workspace.leaderboard import build_leaderboard, comparable_runs
from churnlab.workspace.records.datasets import StoredDataset


def show(stored: StoredDataset, toolbar: Container) -> None:
    """Show the project's forecasts, and the datasets that its earlier models learned from."""
    workspace = cache.workspace()
    if runs := comparable_runs(stored, workspace.runs(stored.id)):
        # A workspace that is read-only shows the history as far as it has been stored.
        with st.spinner("Checking the forecasts"), suppress(WorkspaceError):
            update_history(cache.model(build_leaderboard(stored, runs)[0]))
    forecasts = past_forecasts(workspace, stored.id)
    kept = kept_by_campaigns(workspace, stored.id)
    if forecasts:
        headline(*project_words.history_headline(forecasts, kept))
    else:
        headline(
            "There is no forecast to check yet",
            "A forecast needs a model of who leaves, the period that it covers, and IDs.",
        )
    currency = stored.assumptions.currency
    if len(forecasts) > 1:
        caption = f"{stored.name} · {format_count(len(forecasts), 'export')}"
        if all(forecast.revenue for forecast in forecasts):
            show_side_by_side(
                plot_leavers_history(forecasts, kept, caption),
                plot_revenue_history(forecasts, currency, caption),
            )
        else:
            show_chart(plot_leavers_history(forecasts, kept, caption, span=2))
    if forecasts:
        st.dataframe(project_words.history_table(forecasts, kept, currency), hide_index=True)
    _show_datasets(stored)


def _show_datasets(stored: StoredDataset) -> None:
    """List the exports that were trained on, if there are several, and offer to delete them all."""
    workspace = cache.workspace()
    dataset_ids = workspace.projects.of(stored.id).datasets
    if len(dataset_ids) == 1:
        return
    with st.expander("The exports that models were trained on", type="compact"):
        st.caption("Each keeps its models, its results and the later files that they scored.")
        with st.container(horizontal=True):
            for dataset in workspace.datasets():
                if dataset.id in dataset_ids:
                    action_button(
                        escape_markdown(dataset.name),
                        partial(open_earlier_dataset, dataset.id),
                        key=f"open-{dataset.id}",
                        disabled=dataset.id == stored.id,
                    )
        is_confirmed = st.checkbox(
            "All of them go for good, with their campaigns, control groups and opt-outs",
            key=f"sure-project-{stored.id}",
        )
        action_button(
            "Delete the whole project",
            partial(delete_project, workspace, stored.id),
            key=f"delete-project-{stored.id}",
            icon=":material/delete:",
            disabled=not is_confirmed,
        )
