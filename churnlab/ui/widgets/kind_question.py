"""The question about an outcome that does not say what it is: is it a loss or a gain?"""

from functools import partial
from typing import NoReturn

import streamlit as st

from churnlab.data.outcome import KIND_LABELS, Outcome
from churnlab.ui import cache
from churnlab.ui.widgets.controls import action_button
from churnlab.ui.widgets.text import escape_markdown, headline
from churnlab.workflows.datasets.outcome_kind import store_outcome_kind


def show_kind_question(dataset_id: str, outcome: Outcome) -> None:
    """Show the question in a box, on a page that goes on without the answer."""
    with st.container(border=True, key="kind-question"):
        st.markdown(
            f"**{escape_markdown(outcome.kind_question)}** "
            ":gray[Segments and models need not wait for the answer, but amounts of money do.]"
        )
        _answer_buttons(dataset_id, outcome)


def ask_loss_or_gain(dataset_id: str, outcome: Outcome) -> NoReturn:
    """End a page that shows amounts with the question."""
    headline(
        outcome.kind_question,
        "The file does not say. A loss puts money at risk, and a gain is money to win.",
    )
    _answer_buttons(dataset_id, outcome)
    st.stop()


def _answer_buttons(dataset_id: str, outcome: Outcome) -> None:
    with st.container(horizontal=True):
        for kind, label in KIND_LABELS.items():
            save = partial(
                store_outcome_kind, cache.workspace(), dataset_id, outcome.with_kind(kind)
            )
            action_button(label, save, key=f"kind-{kind}-{dataset_id}")
