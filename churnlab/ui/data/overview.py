"""The top of the Data page: the welcome, a dataset's headline and figures, and Analyse."""

from contextlib import suppress
from functools import partial

import streamlit as st

from churnlab.data.dataset import Dataset
from churnlab.data.inference.outcome_candidates import outcome_candidates
from churnlab.data.known.simulated import DATED_SAMPLE_ID, SAMPLE_NAME
from churnlab.data.schema import Role
from churnlab.errors import InputError
from churnlab.models.training.cluster.connection import configured_cluster_address
from churnlab.text import format_count, format_percent, lower_first
from churnlab.ui import cache
from churnlab.ui.data import dataset_upload, outcome_form
from churnlab.ui.sharing import is_shared
from churnlab.ui.widgets.controls import action_button, rename_or_delete
from churnlab.ui.widgets.jobs.submit import submit_jobs
from churnlab.ui.widgets.kind_question import show_kind_question
from churnlab.ui.widgets.layout import page_path
from churnlab.ui.widgets.text import headline, key_figures
from churnlab.value.outcome_window import window_of
from churnlab.workflows.training.requests import analysis_requests
from churnlab.workflows.training.runs import stored_split
from churnlab.workspace.records.datasets import StoredDataset


def show_welcome() -> None:
    """Show what a new user sees first: what to bring, an uploader, and the samples."""
    if configured_cluster_address():
        where_data_goes = "Models train on your cluster."
    elif is_shared():
        where_data_goes = "Everyone who may sign in here sees your data."
    else:
        where_data_goes = "Your data stays on this computer."
    _, middle, _ = st.columns([1, 3, 1])
    with middle:
        st.space("large")
        st.title("Who is about to leave, and what will it cost?", anchor=False)
        st.markdown(
            "Bring a table of customers with a column that says who left or bought, their "
            "subscriptions with start and end dates, or a log of invoices or purchases. Add "
            "logins, tickets or any other tables that you have. In seconds you "
            f"have segments, a tested model and the money at risk. {where_data_goes}"
        )
        dataset_upload.uploader(
            "CSV, Excel, Parquet, SQLite or zip. Drop files that belong together at once."
        )
        with st.container(horizontal=True):
            dataset_upload.sample_buttons()
            dataset_upload.database_button()


def rename_or_delete_dataset(stored: StoredDataset) -> None:
    """Show the popover that renames the dataset, or deletes it with all that was made from it."""
    workspace = cache.workspace()
    rename_or_delete(
        "dataset",
        stored.id,
        stored.name,
        rename=lambda name: workspace.update_dataset(stored.id, name=name),
        delete=lambda: workspace.delete_dataset(stored.id),
        warning=(
            "Its segments, models, campaigns, control groups and do-not-contact lists go with it, "
            "for good"
        ),
        taken_names=[other.name for other in workspace.datasets()],
    )


def show_headline(stored: StoredDataset, dataset: Dataset) -> None:
    """Say how many customers have the outcome, or why no outcome is known, and ask what is open."""
    schema = dataset.schema
    has_likely_answers = False
    if schema.outcome is not None:
        answer, detail = dataset.source.headline(dataset)
        if true_rate := stored.assumptions.true_rate:
            detail += (
                f" The file's {format_percent(dataset.outcome_rate)} is not the real "
                f"{schema.outcome.words.rate}, so rates here are shifted to "
                f"{format_percent(true_rate)}. You can change that on Value."
            )
    elif dataset.source.is_built:
        answer = f"These {dataset.customer_count:,} rows can be segmented, but have no outcome"
        detail = str(schema.no_outcome)
    else:
        answer = "Which column says who left or bought?"
        advice = schema.no_outcome or ""
        has_likely_answers = bool(outcome_candidates(dataset.table))
        if has_likely_answers:
            advice = "The likeliest answer comes first. If none is right, choose another below."
        detail = f"The file has {format_count(stored.rows, 'row')}. {advice}"
    headline(answer, f"{_describe_recognition(stored)} {detail}")
    if has_likely_answers:
        outcome_form.show_likely_answers(stored.id, dataset.table)
    if schema.outcome and schema.outcome.kind_is_assumed:
        show_kind_question(stored.id, schema.outcome)


def analyse_button(stored: StoredDataset, dataset: Dataset) -> None:
    """Show the button that queues a search for segments and a model, and goes on to Segments."""
    schema = stored.roles
    # The button is only highlighted once there is no outcome left for the analyst to choose.
    is_outcome_settled = schema.outcome is not None or dataset.source.is_built
    row = st.container(horizontal=True, vertical_alignment="center")
    refusal_place = st.container()
    with row:
        has_started = action_button(
            "Analyse",
            partial(_start_analysis, stored.id),
            key=f"analyse-{stored.id}",
            refusal_place=refusal_place,
            type="primary" if is_outcome_settled else "secondary",
            icon=":material/play_arrow:",
            width=150,
        )
        if schema.outcome:
            st.caption("Finds segments and trains a model. First results come in seconds.")
        else:
            st.caption("Finds segments only.")
    if has_started:
        st.switch_page(page_path("segments"))


def _start_analysis(dataset_id: str) -> None:
    """Queue the jobs for the roles as they are stored now, which a last click may have changed."""
    workspace = cache.workspace()
    requests = analysis_requests(workspace, dataset_id)
    roles = workspace.dataset(dataset_id).roles
    if roles.outcome:
        # This page has found the copies of customers already, which a worker would do again. If
        # the customers are too few to split, the job says so.
        with suppress(InputError):
            stored_split(workspace, dataset_id, cache.dataset(dataset_id, roles))
    submit_jobs(*requests)


def show_key_figures(stored: StoredDataset, dataset: Dataset) -> None:
    """Show the counts of customers, the outcome rate, and how many columns are used."""
    schema = dataset.schema
    # Every kind of source gives its outcome rate as the last figure.
    *counts, (rate_label, rate, rate_help) = dataset.source.key_figures(dataset)
    if window := window_of(schema, stored.assumptions):
        rate_label += f" in {window.length_text}"
    if true_rate := stored.assumptions.true_rate:
        rate_label = f"Real {lower_first(rate_label)}"
        rate = format_percent(true_rate)
        rate_help = f"In the file it is {format_percent(dataset.outcome_rate)}."
    columns = [column for column in schema.shown_columns if column.role is not Role.TARGET]
    columns_used = f"{len(schema.columns_in_use):,} of {len(columns):,}"
    key_figures(
        *counts,
        (rate_label, rate, rate_help),
        ("Columns used", columns_used, "Besides the outcome."),
    )


def is_simulated_sample(stored: StoredDataset) -> bool:
    """Return whether the dataset is one of the two samples that churnlab simulates."""
    # The sample with dates is recognised by the name of its ID column.
    column_names = [column.name for column in stored.roles.columns]
    return stored.recognised_as == SAMPLE_NAME or DATED_SAMPLE_ID in column_names


def _describe_recognition(stored: StoredDataset) -> str:
    if is_simulated_sample(stored):
        return "These customers are simulated."
    if stored.recognised_as:
        return f"Recognised as {stored.recognised_as}."
    return ""
