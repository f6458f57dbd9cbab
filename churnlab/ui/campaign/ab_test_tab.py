"""The tab for reading out a test that was run without churnlab."""

from collections.abc import Sequence

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from churnlab.campaigns.plan import MAX_AMOUNT
from churnlab.campaigns.readouts.answers import ReadoutAnswers, few_valued, read_outcome_table
from churnlab.data.table import Table
from churnlab.text import quote_names
from churnlab.ui import cache, parts
from churnlab.ui.campaign.lists_tab import readout
from churnlab.ui.widgets import uploads
from churnlab.workflows.campaigns.ab_tests import AbTestPrices, read_out_ab_test


def show() -> None:
    top = st.container()
    label = "A row for each customer, with a column for who was contacted and one for the outcome. It is not stored."
    uploaded = st.file_uploader(label, accept_multiple_files=True, key="experiment")
    with top:
        if not uploaded:
            parts.headline(
                "Did a test of your own work?",
                "Bring any test in which customers were split at random.",
            )
            return
    key, name = uploads.answers_key_for(uploaded), uploaded[0].name

    def table(answers: ReadoutAnswers) -> Table:
        return _read(key, answers.read_options.model_dump_json(), uploaded)

    first, second, third, fourth = st.columns(4)
    prices = AbTestPrices(
        second.number_input(
            "Worth of a customer kept or won", 0.0, MAX_AMOUNT, None, placeholder="For the profit"
        )
        or 0,
        third.number_input("Cost of a contact", 0.0, MAX_AMOUNT),
        fourth.number_input("Cost of the offer", 0.0, MAX_AMOUNT),
    )
    answers: ReadoutAnswers = st.session_state.get(key, ReadoutAnswers())
    st.button(
        "Choose the arms again", on_click=lambda: st.session_state.pop(key, None), type="tertiary"
    )
    with top:
        found = uploads.run_with_questions(
            key, answers, lambda given: read_out_ab_test(table(given), name, given, prices)
        )
        if found is None:
            return
        outcome = found.outcome
        source = f"{name} · outcome: {quote_names([outcome.column])} is {outcome.quoted_values}"
        readout(found.readout, found.words, "", (found.treated, found.control), source)

    def choose(target: str) -> None:
        st.session_state[key] = answers.replace(target=target, positive=None, kind=None)

    columns = list(few_valued(table(answers), [found.arm]) | {outcome.column: ""})
    first.selectbox(
        "Outcome", columns, **parts.autosave("experiment-outcome", outcome.column, choose)
    )


@st.cache_resource(show_spinner="Reading", max_entries=1, ttl=600)
def _read(files_key: str, reading: str, _uploaded: Sequence[UploadedFile]) -> Table:
    with uploads.temporary_files(_uploaded) as files:
        return read_outcome_table(
            cache.workspace(), files, ReadoutAnswers.model_validate_json(reading)
        )
