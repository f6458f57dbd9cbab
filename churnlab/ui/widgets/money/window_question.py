"""The one question about a table's flag: when did these customers leave?"""

from functools import partial
from typing import NoReturn

import streamlit as st

from churnlab.data.origin import ReadOptions
from churnlab.data.schema import Role
from churnlab.text import unique_labels
from churnlab.ui import cache, parts, shell
from churnlab.ui.widgets import jobs, uploads
from churnlab.value.assumptions import EVER
from churnlab.value.outcome_window import UnknownWindowError, find_tenure_column
from churnlab.window import Window
from churnlab.workflows.scoring.customers import ScoringModel
from churnlab.workflows.scoring.left_within import (
    add_tenure_snapshots,
    request_on_snapshots,
    store_left_within,
)
from churnlab.workspace.records.datasets import SegmentRequest, StoredDataset, TrainRun

_START = "train-by-tenure"


def ask(dataset: StoredDataset) -> NoReturn:
    """End the page with the question."""
    question = UnknownWindowError()
    detail = (
        "The file says who has left, but not over what time. Every amount follows from that, so it is asked once. "
        "“At any time” is for a file with everyone who has ever left."
    )
    parts.headline(str(question), detail)
    row = st.container(horizontal=True)
    for answer, label in question.choices.items():
        row.button(
            label,
            f"left-within-{answer}",
            on_click=parts.safe_callback(partial(_save, dataset, answer)),
        )
    st.stop()


def setting(dataset: StoredDataset, window: Window | None) -> None:
    """The answer, to be changed."""
    choices = dict(UnknownWindowError().choices)
    current = None
    if dataset.assumptions.left_within == EVER:
        current = str(EVER)
    elif window:
        current = f"{window.months:g}"
        choices.setdefault(current, f"In the last {window.length_text}")
    saved = parts.autosave("left-within", current, partial(_save, dataset))
    st.selectbox(
        "When the file's leavers left", list(choices), 0, choices.__getitem__, width=260, **saved
    )


def ask_for_pace(model: ScoringModel) -> NoReturn:
    """End the page with what “at any time” still needs: a tenure to learn from, or else a churn rate."""
    dataset = model.stored_dataset
    schema = model.dataset.schema
    parts.headline(
        "How fast do customers leave?",
        "A flag for leaving at any time does not say so. With each customer's tenure, a new model can learn it.",
    )
    labels = unique_labels(
        {c.name: c.label for c in schema.with_role(Role.NUMBER, Role.EXCLUDED) if not c.dates}
    )
    found = find_tenure_column(schema, dataset.assumptions)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        index = list(labels).index(found) if found in labels else None
        name = st.selectbox(
            "The time as a customer is in", list(labels), index, labels.__getitem__, width=320
        )
        if st.button("Learn from tenure", type="primary", disabled=name is None):
            st.session_state[_START] = dataset.id
    if name and st.session_state.get(_START) == dataset.id:
        uploads.run_with_questions(
            f"tenure-{dataset.id}-{name}",
            ReadOptions(tenure=name),
            partial(_switch_to_snapshots, model),
        )

    def save_rate(typed: float | None) -> None:
        latest = cache.workspace().dataset(dataset.id).assumptions
        cache.workspace().update_dataset(
            dataset.id, assumptions=latest.replace(true_rate=typed and typed / 100)
        )

    rate = parts.autosave("monthly-rate", None, save_rate)
    st.number_input(
        "Or type the share who leave in a month, in %", 0.01, 99.0, None, 0.5, width=320, **rate
    )
    setting(dataset, None)
    st.stop()


def _save(dataset: StoredDataset, answer: str) -> None:
    store_left_within(cache.workspace(), dataset.id, EVER if answer == EVER else float(answer))
    if answer == EVER and find_tenure_column(dataset.roles, dataset.assumptions):
        st.session_state[_START] = dataset.id


def _switch_to_snapshots(model: ScoringModel, reading: ReadOptions) -> None:
    workspace = cache.workspace()
    with st.spinner("Taking snapshots"):
        added = add_tenure_snapshots(workspace, model.stored_dataset, model.dataset.schema, reading)
    if not any(isinstance(run, TrainRun) for run in workspace.runs(added.id)):
        jobs.submit(
            SegmentRequest(dataset=added.id, roles=added.roles),
            request_on_snapshots(model.run.request, added),
        )
    del st.session_state[_START]
    shell.select_dataset(added.id)
    st.rerun()
