"""Is my file understood?"""

import streamlit as st

from churnlab.data.dataset import check_has_features
from churnlab.models.training.cluster.connection import configured_cluster_address
from churnlab.ui import cache, parts, shell
from churnlab.ui.data import column_roles, dataset_upload, overview
from churnlab.ui.widgets import jobs
from churnlab.workspace.records.datasets import SegmentRequest, TrainRequest

current, toolbar = shell.enter(timer=False)
workspace = cache.workspace()

parts.warn_of_damage()
with st.container():
    dataset_upload.open_question()

if current is None:
    with st.columns([1, 3, 1])[1]:
        st.space("large")
        st.title("Who is about to leave, and what will it cost?", anchor=False)
        st.markdown(
            "Bring a table of customers with a column that says who left or bought, their subscriptions with start and "
            "end dates, or a log of invoices or purchases. In a minute you have segments, a tested model and the "
            "money at risk. "
            + (
                "Models train on your cluster."
                if configured_cluster_address()
                else "Your data stays on this computer."
            )
        )
        dataset_upload.uploader(
            "CSV, Excel, Parquet or zip. Drop files that belong together at once."
        )
        dataset_upload.sample_buttons()
    st.stop()

dataset_id, schema, outcome = current.id, current.roles, current.roles.outcome
dataset = cache.dataset(dataset_id, schema)
with toolbar:
    parts.rename_or_delete(
        "dataset",
        dataset_id,
        current.name,
        rename=lambda name: workspace.update_dataset(dataset_id, name=name),
        delete=lambda: workspace.delete_dataset(dataset_id),
        warning="Its segments, models, campaigns, control groups and do-not-contact lists go with it, for good",
    )
    dataset_upload.sample_buttons()

left, right = st.columns([2.1, 1], gap="large")
with right:
    dataset_upload.uploader("Start another dataset")
with left:
    overview.answer(current, dataset)
    with st.container(horizontal=True, vertical_alignment="center"):
        settled = outcome or dataset.source.is_built
        analyse = st.button(
            "Analyse",
            f"analyse-{dataset_id}",
            type="primary" if settled else "secondary",
            icon=":material/play_arrow:",
            width=150,
        )
        st.caption(
            "Finds segments and trains a model, in about a minute."
            if outcome
            else "Finds segments only."
        )
    if analyse:
        check_has_features(schema)
        training = [TrainRequest(dataset=dataset_id, roles=schema)] if outcome else []
        jobs.submit(SegmentRequest(dataset=dataset_id, roles=schema), *training)
        st.switch_page("pages/segments.py")

if outcome:
    overview.figures(current, dataset)
if not dataset.source.is_built:
    with st.expander("Change the outcome") if outcome else st.container():
        column_roles.outcome_form(current, dataset.table)
overview.what_was_read(current)
overview.log(current)
column_roles.left_out(current, dataset.table)

if schema.features:
    overview.one_column(current, dataset)
left, right = st.columns(2)
with left:
    st.markdown("**Columns** &ensp; :gray[Double-click a role to change it.]")
    column_roles.roles_editor(current, dataset)
with right:
    st.markdown("**Missing values**")
    overview.empty_cells(current, dataset)

st.markdown("**First rows**")
column_roles.preview(dataset)
