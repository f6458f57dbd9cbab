"""The warnings that stand beside a model's figures, and the stop for scores that are of no use."""

from collections.abc import Sequence

import streamlit as st

from churnlab.evaluation.figure_warnings import AmountsSetAside, blocking_warning
from churnlab.report.wording.warning_words import WarningText, describe_warning
from churnlab.ui.widgets.layout import link_to_page
from churnlab.ui.widgets.money.set_aside import confirm_amounts_buttons
from churnlab.ui.widgets.text import escape_markdown, headline
from churnlab.workflows.scoring.customers import ScoredCustomers
from churnlab.workflows.scoring.figure_warnings import figure_warnings
from churnlab.workflows.scoring.valuation import value_scored_customers


def show_figure_warnings(customers: ScoredCustomers, with_amounts: bool = True) -> None:
    """Show every warning that belongs to these customers' figures. Call it below the headline."""
    warnings = figure_warnings(customers, with_amounts)
    model = customers.model
    if not warnings:
        # The elements below keep their place, and so their state, if a warning appears.
        st.empty()
        return
    with st.container(gap="xsmall"):
        for warning in warnings:
            text = describe_warning(warning, model.outcome.words)
            # Here a button takes the place of the sentence that says where to confirm an amount.
            has_button = isinstance(warning, AmountsSetAside)
            show_warning_texts([text._replace(repair="") if has_button else text])
        if any(isinstance(warning, AmountsSetAside) for warning in warnings):
            valuation = value_scored_customers(customers, model.assumptions)
            confirm_amounts_buttons(model.dataset_id, valuation.set_aside)


def show_warning_texts(texts: Sequence[WarningText]) -> None:
    """Show warnings that have been worded already."""
    for text in texts:
        body = f"**{escape_markdown(text.headline)}.** {escape_markdown(text.detail)}"
        st.warning(body, icon=":material/warning:")


def headline_if_unusable(customers: ScoredCustomers) -> bool:
    """If the scores are of no use, make that the page's headline. Return whether they are so."""
    warning = blocking_warning(figure_warnings(customers, with_amounts=False))
    if warning is None:
        return False
    text = describe_warning(warning, customers.model.outcome.words)
    headline(text.headline, text.detail)
    has_failed = warning.code == "failed_on_later_file"
    link_to_page("data", "Upload that file on Data" if has_failed else "Go to Data")
    return True


def confirm_scores(customers: ScoredCustomers, anyway_label: str, for_list: bool = False) -> bool:
    """Return whether money may be worked out from these scores, and if not, say why.

    Parameters
    ----------
    customers
        The file, with its model.
    anyway_label
        The label of the toggle with which the analyst goes on regardless.
    for_list
        Whether the page makes a contact list. A model that never beat guessing then has no toggle.
    """
    model = customers.model
    if blocking_warning(figure_warnings(customers, with_amounts=False)) is None:
        return True
    can_go_on = model.report.assessment.beats_chance or not for_list
    key = f"anyway-{anyway_label}-{model.run.id}-{model.report.key}"
    if not (can_go_on and st.session_state.get(key)):
        headline_if_unusable(customers)
    return can_go_on and st.toggle(anyway_label, key=key)
