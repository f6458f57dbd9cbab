"""Is my file understood?"""

import streamlit as st

from churnlab.data.dataset import check_usable
from churnlab.data.outcome import UNLABELLED
from churnlab.data.sample import SAMPLE_NAME
from churnlab.data.schema import Role
from churnlab.text import counted, listed, percent, upper_first
from churnlab.ui import intake, jobs, parts, rates, shell, stored
from churnlab.workspace.records import SegmentRequest, TrainRequest

current, toolbar = shell.enter()
workspace = stored.workspace()

if damaged := workspace.damaged():
    places = ", ".join(map(str, damaged))
    st.warning(
        parts.md(f"Some stored work is damaged and is not listed. Restore it from a backup, or delete it: {places}")
    )

if current is None:
    with st.columns([1, 3, 1])[1]:
        st.space("large")
        st.title("Who is about to leave, and what will it cost?", anchor=False)
        st.markdown(
            "Bring a table with one row for each customer and a column that says who left or bought. In a minute you "
            "have segments, a tested model and the money at risk. Your data stays on this computer."
        )
        intake.uploader("Your customer file, as CSV")
        intake.sample_button()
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
        warning="Its segments and models go with it, for good",
    )
    intake.sample_button()

left, right = st.columns([2.1, 1], gap="large")
with right:
    intake.uploader("Add another file, as CSV")
with left:
    notes = list(current.notes)
    if current.recognised_as == SAMPLE_NAME:
        notes.insert(0, "These customers are simulated.")
    elif current.recognised_as:
        notes.insert(0, f"Recognised as {current.recognised_as}.")
    if outcome is None:
        parts.headline(
            "Which column says who left or bought?", " ".join([*notes, f"The file has {counted(current.rows, 'row')}."])
        )
    else:
        positives, labelled = int((dataset.labels == 1).sum()), int((dataset.labels != UNLABELLED).sum())
        notes.append(f"The outcome is {listed([outcome.positive])} in {listed([schema.column(outcome.column).label])}.")
        if labelled < current.rows:
            notes.append(f"{counted(current.rows - labelled, 'row')} without an outcome: scored, but never trained on.")
        answer = f"{positives:,} of {labelled:,} customers have {outcome.words.positive.lower()}"
        if dataset.distinct_ids < current.rows:
            answer = f"{positives:,} of {labelled:,} rows have the outcome"
            notes.append(f"The rows belong to {dataset.distinct_ids:,} customers; rates and test figures count rows.")
        parts.headline(answer, " ".join(notes))
        with st.container(horizontal=True, vertical_alignment="center"):
            analyse = st.button("Analyse", type="primary", icon=":material/play_arrow:", width=150)
            st.caption("Finds segments and trains a model, in about a minute.")
        if analyse:
            check_usable(schema)
            jobs.submit(
                SegmentRequest(dataset=dataset_id, roles=schema), TrainRequest(dataset=dataset_id, roles=schema)
            )
            st.switch_page("pages/segments.py")

if outcome is None:
    intake.outcome_form(current, dataset.table)
else:
    parts.figures(
        ("Customers", f"{dataset.distinct_ids:,}", "The rows of the file. Rows that share an ID count once."),
        (upper_first(outcome.words.people), f"{positives:,}", "The rows that have the outcome."),
        (upper_first(outcome.words.rate), percent(positives / labelled), "Among the rows with a known outcome."),
        ("Columns used", f"{len(schema.features):,} of {len(schema.columns) - 1:,}", "Besides the outcome."),
    )
    with st.expander("Change the outcome"):
        intake.outcome_form(current, dataset.table)

if left_out := schema.with_role(Role.EXCLUDED):
    with st.expander(f"{counted(len(left_out), 'column')} left out", expanded=len(left_out) <= 5):
        st.markdown("\n".join(f"- **{parts.md(column.label)}**. {parts.md(column.reason)}." for column in left_out))

left, right = st.columns(2)
with left:
    st.markdown("**Columns** &ensp; :gray[Double-click a role to change it.]")
    intake.roles_editor(current, dataset)
with right:
    if outcome is not None and schema.features:
        rates.by_column(dataset, schema.features, stored.most_telling_column(dataset_id, schema), current.name)

st.markdown("**First rows**")
intake.preview(dataset)
