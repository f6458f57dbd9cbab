"""A list's reasons in words, for the Campaign page, the command line and the report."""

from churnlab.data.schema import Schema
from churnlab.explain.top_reasons import ReasonCount
from churnlab.text import format_count, join_with_and
from churnlab.workspace.records.campaigns import Campaign, ListReasons

_MAX_REASONS_NAMED = 3


def reason_label(schema: Schema, column: str, condition: str | None) -> str:
    """Name a reason whoever has it, such as "Tenure: low" or "Contract: any value"."""
    known = schema.find_column(column)
    return f"{known.label if known else column}: {condition or 'any value'}"


def describe_list_reasons(campaign: Campaign) -> list[str]:
    """The sentences, if any, on what a list's contacts share, what differs, and the actions."""
    reasons = campaign.reasons
    if reasons is None:
        return []
    schema = campaign.proposal.roles
    if not reasons.counts:
        return ["No single column is a clear enough reason for any contact."]
    shared = [
        count
        for count in reasons.counts
        if count.is_shared and count.customers > reasons.contacts / 2
    ]
    particular = [count for count in reasons.counts if not count.is_shared]
    sentences = []
    if shared:
        sentences.append(f"Most contacts share {_list_counts(shared, reasons, schema)}.")
    if particular:
        named = _list_counts(particular[:_MAX_REASONS_NAMED], reasons, schema)
        start = "The commonest others:" if shared else "The commonest reasons:"
        sentences.append(f"{start} {named}.")
    if reasons.choices.actions:
        contacts = format_count(reasons.contacts, "contact")
        sentences.append(f"There is an action for {reasons.contacts_with_action:,} of {contacts}.")
    return sentences


def describe_unused_actions(campaign: Campaign) -> list[str]:
    """A sentence for each action whose reason no contact on the list has."""
    if campaign.reasons is None:
        return []
    counts = campaign.reasons.counts
    sentences = []
    for action in campaign.reasons.choices.actions:
        is_used = any(
            action.is_for(count.column, count.condition) or action.is_for(count.column, None)
            for count in counts
        )
        if not is_used:
            label = reason_label(campaign.proposal.roles, action.column, action.condition)
            sentences.append(f"No contact has the reason “{label}”, so its action is not used.")
    return sentences


def format_share_of_contacts(count: int, contacts: int) -> str:
    """Write a share in whole per cent, which is 100% only for all and 0% only for none."""
    if 0 < count < contacts / 100:
        return "under 1%"
    percent = round(100 * count / contacts)
    return f"{percent if count == contacts else min(percent, 99)}%"


def _list_counts(counts: list[ReasonCount], reasons: ListReasons, schema: Schema) -> str:
    parts = []
    for count in counts:
        label = reason_label(schema, count.column, count.condition)
        parts.append(f"“{label}” ({format_share_of_contacts(count.customers, reasons.contacts)})")
    return join_with_and(parts)
