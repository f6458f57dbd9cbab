"""The tab for reading out a test that was run without churnlab."""

from collections.abc import Sequence

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from churnlab.data.table import Table
from churnlab.retention.plan import MOST_MONEY
from churnlab.text import listed
from churnlab.ui import asking, parts, stored
from churnlab.ui.campaign.made import readout
from churnlab.workflows.answers import Answers, few_valued, read_outcomes
from churnlab.workflows.randomised import Prices, read_test


def show() -> None:
    top = st.container()
    label = "A row for each customer, with a column for who was contacted and one for the outcome. It is not stored."
    uploaded = st.file_uploader(label, accept_multiple_files=True, key="experiment")
    with top:
        if not uploaded:
            parts.headline("Did a test of your own work?", "Bring any test in which customers were split at random.")
            return
    key, name = asking.key_of(uploaded), uploaded[0].name

    def table(answers: Answers) -> Table:
        return _read(key, answers.reading.model_dump_json(), uploaded)

    first, second, third, fourth = st.columns(4)
    prices = Prices(
        second.number_input("Worth of a customer kept or won", 0.0, MOST_MONEY, None, placeholder="For the profit")
        or 0,
        third.number_input("Cost of a contact", 0.0, MOST_MONEY),
        fourth.number_input("Cost of the offer", 0.0, MOST_MONEY),
    )
    answers: Answers = st.session_state.get(key, Answers())
    st.button("Choose the arms again", on_click=lambda: st.session_state.pop(key, None), type="tertiary")
    with top:
        found = asking.answered(key, answers, lambda given: read_test(table(given), name, given, prices))
        if found is None:
            return
        outcome = found.outcome
        source = f"{name} · outcome: {listed([outcome.column])} is {outcome.quoted}"
        readout(found.readout, found.words, "", (found.treated, found.control), source)

    def choose(target: str) -> None:
        st.session_state[key] = answers.replace(target=target, positive=None, kind=None)

    columns = list(few_valued(table(answers), [found.arm]) | {outcome.column: ""})
    first.selectbox("Outcome", columns, **parts.saved("experiment-outcome", outcome.column, choose))


@st.cache_resource(show_spinner="Reading", max_entries=1, ttl=600)
def _read(files_key: str, reading: str, _uploaded: Sequence[UploadedFile]) -> Table:
    with asking.on_disk(_uploaded) as files:
        return read_outcomes(stored.workspace(), files, Answers.model_validate_json(reading))
