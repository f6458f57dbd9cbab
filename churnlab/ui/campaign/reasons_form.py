"""The inputs for what the firm can change and for the actions. Each change is saved at once."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from churnlab.explain.reason_choices import ReasonChoices
from churnlab.report.wording.reason_words import format_share_of_contacts, reason_label
from churnlab.text import format_count, unique_labels
from churnlab.ui import cache
from churnlab.ui.widgets.controls import action_button, autosave, column_labels
from churnlab.ui.widgets.layout import Container
from churnlab.ui.widgets.text import escape_markdown
from churnlab.workflows.campaigns.contact_list import CampaignPlan
from churnlab.workflows.campaigns.list_reasons import replace_reasons, stored_contact_rows
from churnlab.workflows.scoring.customer_reasons import preview_reasons
from churnlab.workflows.scoring.customers import ScoredCustomers
from churnlab.workspace.records.campaigns import Campaign

# A reason's column, and its condition or None for any.
_Reason = tuple[str, str | None]

# So many of the commonest reasons have an input from the start.
_SUGGESTED_REASONS = 8
_MAX_ACTION_LENGTH = 300
_ROW_WIDTHS = [1.2, 0.8, 2]


def show(plan: CampaignPlan, campaign: Campaign | None) -> None:
    """Show the changeable columns, and the plan's commonest reasons with an action for each."""
    customers = plan.audience.customers
    choices = customers.model.stored_dataset.reason_choices
    _changeable_input(customers, choices)

    rows = stored_contact_rows(customers.workspace, campaign) if campaign else plan.contact_rows
    with st.spinner("Finding the contacts' reasons"):
        preview = preview_reasons(customers, rows, choices)
    notes: dict[_Reason, str] = {}
    for count in preview.counts:
        share = format_share_of_contacts(count.customers, len(preview.table))
        notes[count.column, count.condition] = f"{share}, shared" if count.is_shared else share
    _action_inputs(customers, choices, notes)
    if len(preview.table) < len(rows):
        sample = format_count(len(preview.table), "contact")
        st.caption(f"The shares are from a sample of {sample}.")


def show_update_offer(customers: ScoredCustomers, campaign: Campaign) -> None:
    """If a list was made with other choices than today's, say so, and offer to put those on it."""
    if campaign.readouts or campaign.was_made_with(customers.model.stored_dataset.reason_choices):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("This list still has its earlier reasons and actions.", width="content")
        action_button(
            "Update them on this list",
            partial(_update_list, customers, campaign.id),
            key="update-reasons",
            help="The contacts and the control group stay the same. Download the list again.",
        )


def _update_list(customers: ScoredCustomers, campaign_id: str) -> None:
    campaign = customers.workspace.campaigns.get(campaign_id)
    choices = customers.model.stored_dataset.reason_choices
    with st.spinner("Finding each contact's reasons"):
        replace_reasons(campaign, customers, choices)


def _save(customers: ScoredCustomers, change: Callable[[ReasonChoices], ReasonChoices]) -> None:
    workspace = cache.workspace()
    with workspace.lock():
        stored = customers.model.stored_dataset
        workspace.update_dataset(stored.id, reason_choices=change(stored.reason_choices))


def _changeable_input(customers: ScoredCustomers, choices: ReasonChoices) -> None:
    columns = [column for column in customers.model.input_columns if not column.order_lag]
    labels = column_labels(columns)
    marked = [column.name for column in columns if choices.is_changeable(column)]

    def save(names: list[str]) -> None:
        _save(customers, lambda stored: stored.with_changeable(names, columns))

    st.multiselect(
        "What you can change",
        labels,
        format_func=labels.__getitem__,
        placeholder="Nothing",
        help="Reasons from these columns come first. They start as a guess from the columns' "
        "names. No probability changes, and neither does who is on the list.",
        **autosave("changeable", marked, save),
    )


def _action_inputs(
    customers: ScoredCustomers, choices: ReasonChoices, notes: dict[_Reason, str]
) -> None:
    """Show a row for each common reason, each that has an action, and one more that is picked.

    `notes` says how many contacts have each reason, the commonest first.
    """
    shown = list(notes)[:_SUGGESTED_REASONS]
    shown += [(action.column, action.condition) for action in choices.actions]
    shown = list(dict.fromkeys(shown))
    if shown:
        headings = ("Reason", "Contacts who are given it", "Your action, which the list carries")
        for place, heading in zip(st.columns(_ROW_WIDTHS), headings, strict=True):
            place.caption(heading)
    schema = customers.dataset.schema
    for reason in shown:
        reason_place, note_place, action_place = _new_row()
        reason_place.markdown(escape_markdown(reason_label(schema, *reason)))
        note_place.markdown(_note(reason, notes))
        with action_place:
            _action_input(customers, choices, reason)

    whole_columns = [(column.name, None) for column in customers.model.input_columns]
    others = {repr(reason): reason for reason in [*notes, *whole_columns] if reason not in shown}
    labels = unique_labels({key: reason_label(schema, *reason) for key, reason in others.items()})
    reason_place, note_place, action_place = _new_row()
    picked = reason_place.selectbox(
        "Another reason",
        labels,
        index=None,
        format_func=labels.__getitem__,
        placeholder="Another reason",
        label_visibility="collapsed",
    )
    if picked:
        note_place.markdown(_note(others[picked], notes))
        with action_place:
            _action_input(customers, choices, others[picked])


def _new_row() -> list[Container]:
    return list(st.columns(_ROW_WIDTHS, vertical_alignment="center"))


def _note(reason: _Reason, notes: dict[_Reason, str]) -> str:
    _, condition = reason
    return notes.get(reason, "" if condition is None else "0%")


def _action_input(customers: ScoredCustomers, choices: ReasonChoices, reason: _Reason) -> None:
    column, condition = reason

    def save(text: str) -> None:
        _save(customers, lambda stored: stored.with_action(column, condition, text))

    label = reason_label(customers.dataset.schema, column, condition)
    column_action = choices.own_action(column, None)
    st.text_input(
        escape_markdown(f"Action for {label}"),
        max_chars=_MAX_ACTION_LENGTH,
        placeholder=column_action or "What should the agent do or offer?",
        label_visibility="collapsed",
        **autosave(f"action-{reason!r}", choices.own_action(column, condition), save),
    )
