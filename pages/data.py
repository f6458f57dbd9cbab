"""Is my file understood?"""

import streamlit as st

from churnlab.data.dataset import check_usable
from churnlab.models.scheduler import configured_address
from churnlab.ui import columns, jobs, overview, parts, shell, stored, upload
from churnlab.workspace.records import SegmentRequest, TrainRequest

current, toolbar = shell.enter(timer=False)
workspace = stored.workspace()

parts.warn_of_damage()
with st.container():
    upload.open_question()

if current is None:
    with st.columns([1, 3, 1])[1]:
        st.space("large")
        st.title("Who is about to leave, and what will it cost?", anchor=False)
        st.markdown(
            "Bring a table of customers with a column that says who left or bought, their subscriptions with start and "
            "end dates, or a log of invoices or purchases. In a minute you have segments, a tested model and the "
            "money at risk. "
            + ("Models train on your cluster." if configured_address() else "Your data stays on this computer.")
        )
        upload.uploader("CSV, Excel, Parquet or zip. Drop files that belong together at once.")
        upload.sample_buttons()
    st.stop()

dataset_id, schema, outcome = current.id, current.roles, current.roles.outcome
dataset = stored.dataset(dataset_id, schema)
with toolbar:
    parts.manage(
        "dataset",
        dataset_id,
        current.name,
        rename=lambda name: workspace.update_dataset(dataset_id, name=name),
        delete=lambda: workspace.delete_dataset(dataset_id),
        warning="Its segments, models, campaigns, control groups and do-not-contact lists go with it, for good",
    )
    upload.sample_buttons()

left, right = st.columns([2.1, 1], gap="large")
with right:
    upload.uploader("Start another dataset")
with left:
    overview.answer(current, dataset)
    with st.container(horizontal=True, vertical_alignment="center"):
        settled = outcome or dataset.source.built
        analyse = st.button(
            "Analyse",
            f"analyse-{dataset_id}",
            type="primary" if settled else "secondary",
            icon=":material/play_arrow:",
            width=150,
        )
        st.caption("Finds segments and trains a model, in about a minute." if outcome else "Finds segments only.")
    if analyse:
        check_usable(schema)
        training = [TrainRequest(dataset=dataset_id, roles=schema)] if outcome else []
        jobs.submit(SegmentRequest(dataset=dataset_id, roles=schema), *training)
        st.switch_page("pages/segments.py")

if outcome:
    overview.figures(current, dataset)
if not dataset.source.built:
    with st.expander("Change the outcome") if outcome else st.container():
        columns.outcome_form(current, dataset.table)
overview.what_was_read(current)
overview.log(current)
columns.left_out(current, dataset.table)

if schema.features:
    overview.one_column(current, dataset)
left, right = st.columns(2)
with left:
    st.markdown("**Columns** &ensp; :gray[Double-click a role to change it.]")
    columns.roles_editor(current, dataset)
with right:
    st.markdown("**Missing values**")
    overview.empty_cells(current, dataset)

st.markdown("**First rows**")
columns.preview(dataset)
