"""The "Read out any test" tab, for a randomised test that was run without churnlab."""

from collections.abc import Sequence

import streamlit as st
from streamlit.typing import UploadedFile

from churnlab.campaigns.readouts.ab_test import possible_outcome_columns
from churnlab.campaigns.readouts.answers import ReadoutAnswers
from churnlab.campaigns.settings import MAX_AMOUNT
from churnlab.data.table import Table
from churnlab.text import quote_names
from churnlab.ui import cache
from churnlab.ui.campaign.results import show_readout
from churnlab.ui.widgets import uploads
from churnlab.ui.widgets.controls import autosave
from churnlab.ui.widgets.layout import Container
from churnlab.ui.widgets.text import headline
from churnlab.workflows.campaigns.ab_tests import AbTestPrices, AbTestResult, read_out_ab_test
from churnlab.workflows.campaigns.readouts import read_outcome_table


def show() -> None:
    """Draw the tab. The analyst's answers about a file are kept in the session, not stored."""
    result_area = st.container()
    files = st.file_uploader(
        "A row for each customer, with a column for who was contacted and one for the outcome. "
        "It is not stored.",
        accept_multiple_files=True,
        key="experiment",
    )
    if not files:
        with result_area:
            headline(
                "Did a test of your own work?",
                "Bring any test in which customers were split at random.",
            )
        return

    file_name = files[0].name
    answers_key = uploads.answers_key_for(files)
    outcome_place, *price_places = st.columns(4)
    prices = _price_inputs(*price_places)
    answers: ReadoutAnswers = st.session_state.get(answers_key, ReadoutAnswers())
    st.button(
        "Choose the arms again",
        on_click=lambda: st.session_state.pop(answers_key, None),
        type="tertiary",
    )

    def read_table(answers: ReadoutAnswers) -> Table:
        return _read_cached(answers_key, answers.read_options.model_dump_json(), files)

    def read_out(answers: ReadoutAnswers) -> AbTestResult:
        return read_out_ab_test(read_table(answers), file_name, answers, prices)

    with result_area:
        result = uploads.run_with_questions(answers_key, answers, read_out)
        if result is None:
            return
        _show_result(result, file_name)

    def save_outcome_column(column: str) -> None:
        st.session_state[answers_key] = answers.replace(target=column, positive=None, kind=None)

    outcome_column = result.outcome.column
    columns = [name for name in possible_outcome_columns(read_table(answers)) if name != result.arm]
    if outcome_column not in columns:
        columns.append(outcome_column)
    outcome_place.selectbox(
        "Outcome", columns, **autosave("experiment-outcome", outcome_column, save_outcome_column)
    )


def _price_inputs(
    value_place: Container, contact_place: Container, offer_place: Container
) -> AbTestPrices:
    value = value_place.number_input(
        "Worth of a customer kept or won", 0.0, MAX_AMOUNT, value=None, placeholder="For the profit"
    )
    return AbTestPrices(
        value=value or 0,
        contact_cost=contact_place.number_input("Cost of a contact", 0.0, MAX_AMOUNT),
        offer_cost=offer_place.number_input("Cost of the offer", 0.0, MAX_AMOUNT),
    )


def _show_result(result: AbTestResult, file_name: str) -> None:
    outcome = result.outcome
    outcome_text = f"{quote_names([outcome.column])} is {outcome.quoted_values}"
    show_readout(
        result.readout,
        result.words,
        arm_names=(result.treated, result.control),
        caption=f"{file_name} · outcome: {outcome_text}",
    )


@st.cache_resource(show_spinner="Reading", max_entries=1, ttl=600)
def _read_cached(files_key: str, read_options_json: str, _files: Sequence[UploadedFile]) -> Table:
    """Read the upload once. Streamlit does not hash `_files`, so `files_key` stands for them."""
    answers = ReadoutAnswers.model_validate_json(read_options_json)
    with uploads.temporary_files(_files) as files:
        return read_outcome_table(cache.workspace(), files, answers)
