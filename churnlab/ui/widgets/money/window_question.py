"""The question about a table whose churn flag has no dates: when did these customers leave?

The answer is a number of months, or "at any time". The latter gives no rate of leaving, so it
leads to a second question, which a tenure column or a typed monthly rate settles.
"""

from functools import partial
from typing import NoReturn

import streamlit as st

from churnlab.data.origin import ReadOptions
from churnlab.data.schema import Role
from churnlab.ui import cache
from churnlab.ui.widgets.controls import action_button, autosave, column_labels, select_by_label
from churnlab.ui.widgets.dataset_picker import select_dataset
from churnlab.ui.widgets.jobs.submit import submit_jobs
from churnlab.ui.widgets.money.saving import save_assumptions
from churnlab.ui.widgets.text import headline
from churnlab.ui.widgets.uploads import run_with_questions
from churnlab.value.assumptions import EVER
from churnlab.value.outcome_window import UnknownWindowError, find_tenure_column
from churnlab.window import Window
from churnlab.workflows.datasets.left_within import add_tenure_snapshots, store_left_within
from churnlab.workflows.scoring.customers import ScoringModel
from churnlab.workflows.training.requests import request_on_snapshots
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.requests import SegmentRequest
from churnlab.workspace.records.runs import TrainRun

# This session key holds the ID of a dataset that is to be turned into snapshots by tenure. The
# request must survive reruns, as taking the snapshots may raise questions of its own.
_LEARN_FROM_TENURE_KEY = "train-by-tenure"


def ask_when_they_left(stored: StoredDataset) -> NoReturn:
    """End the page with the question of when the leavers left, and a button for each answer."""
    # The error is not raised here. It holds the wording of the question and its possible answers.
    question = UnknownWindowError()
    headline(
        str(question),
        "The file says who has left, but not over what time. Every amount follows from that, so it "
        "is asked once. “At any time” is for a file with everyone who has ever left.",
    )
    row = st.container(horizontal=True)
    refusal_place = st.container()
    with row:
        for answer, label in question.choices.items():
            save = partial(_save_answer, stored, answer)
            action_button(label, save, key=f"left-within-{answer}", refusal_place=refusal_place)
    st.stop()


def left_within_input(stored: StoredDataset, window: Window | None) -> None:
    """Show the stored answer to when the leavers left, in a select box that changes it."""
    choices = dict(UnknownWindowError().choices)
    answer = None
    if stored.assumptions.left_within == EVER:
        answer = str(EVER)
    elif window:
        answer = f"{window.months:g}"
        # The command line can store a number of months that is not among the usual answers.
        choices.setdefault(answer, f"In the last {window.length_text}")
    st.selectbox(
        "When the file's leavers left",
        list(choices),
        format_func=choices.__getitem__,
        width=260,
        **autosave("left-within", answer, partial(_save_answer, stored)),
    )


def ask_how_fast_they_leave(model: ScoringModel) -> NoReturn:
    """End the page with what "at any time" still needs: a tenure to learn from, or a churn rate."""
    stored = model.stored_dataset
    headline(
        "How fast do customers leave?",
        "A flag for leaving at any time does not say so. With each customer's tenure, a new model "
        "can learn it.",
    )
    _offer_learning_from_tenure(model, stored)

    def save_monthly_rate(percentage: float | None) -> None:
        save_assumptions(stored, true_rate=None if percentage is None else percentage / 100)

    st.number_input(
        "Or type the share who leave in a month, in %",
        min_value=0.01,
        max_value=99.0,
        value=None,
        step=0.5,
        width=320,
        **autosave("monthly-rate", None, save_monthly_rate),
    )
    left_within_input(stored, window=None)
    st.stop()


def _save_answer(stored: StoredDataset, answer: str) -> None:
    """Store the answer. "At any time" goes straight on to the snapshots, if a tenure is found."""
    store_left_within(cache.workspace(), stored.id, EVER if answer == EVER else float(answer))
    if answer == EVER and find_tenure_column(stored.roles, stored.assumptions):
        _ask_for_snapshots(stored)


def _ask_for_snapshots(stored: StoredDataset) -> None:
    st.session_state[_LEARN_FROM_TENURE_KEY] = stored.id


def _offer_learning_from_tenure(model: ScoringModel, stored: StoredDataset) -> None:
    """Show the choice of a tenure column, and take the snapshots once they are asked for."""
    schema = model.dataset.schema
    labels = column_labels(
        column for column in schema.with_role(Role.NUMBER, Role.EXCLUDED) if not column.dates
    )
    likely_column = find_tenure_column(schema, stored.assumptions)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        tenure_column = select_by_label(
            "The time as a customer is in", labels, likely_column, width=320
        )
        action_button(
            "Learn from tenure",
            partial(_ask_for_snapshots, stored),
            key="learn-from-tenure",
            type="primary",
            disabled=tenure_column is None,
        )
    if tenure_column and st.session_state.get(_LEARN_FROM_TENURE_KEY) == stored.id:
        run_with_questions(
            f"tenure-{stored.id}-{tenure_column}",
            ReadOptions(tenure=tenure_column),
            partial(_switch_to_snapshots, model),
        )


def _switch_to_snapshots(model: ScoringModel, options: ReadOptions) -> None:
    """Store the table's snapshots by tenure as a new dataset, start analysing it, and show it."""
    workspace = cache.workspace()
    with st.spinner("Taking snapshots"):
        snapshots = add_tenure_snapshots(
            workspace, model.stored_dataset, model.dataset.schema, options
        )
    has_model = any(isinstance(run, TrainRun) for run in workspace.runs(snapshots.id))
    if not has_model:
        submit_jobs(
            SegmentRequest(dataset=snapshots.id, roles=snapshots.roles),
            request_on_snapshots(model.run.request, snapshots),
        )
    del st.session_state[_LEARN_FROM_TENURE_KEY]
    select_dataset(snapshots.id)
    st.rerun()
