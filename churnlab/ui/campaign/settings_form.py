"""The inputs of a plan's settings. Each change is saved with the dataset at once."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from churnlab.campaigns.eligibility import count_opt_outs
from churnlab.campaigns.filters import GROUP_COLUMN, SEGMENT_COLUMN, CustomerFilter
from churnlab.campaigns.settings import MAX_AMOUNT, MAX_CONTROL_SHARE, MAX_REST_DAYS
from churnlab.data.origin import ReadOptions
from churnlab.data.schema import Role
from churnlab.errors import ChurnlabError
from churnlab.text import format_count, format_money, unique_labels
from churnlab.ui import cache
from churnlab.ui.widgets import uploads
from churnlab.ui.widgets.controls import action_button, autosave
from churnlab.ui.widgets.errors import error_boundary
from churnlab.ui.widgets.layout import Container
from churnlab.ui.widgets.text import escape_markdown
from churnlab.value.profit import OfferTerms
from churnlab.workflows.campaigns.audience import Audience
from churnlab.workflows.campaigns.do_not_contact import add_do_not_contact, set_opt_out_column
from churnlab.workflows.scoring.customers import ScoredCustomers
from churnlab.workspace.records.datasets import StoredDataset

# A filter offers at most this many of a column's values, the most common ones.
_MAX_FILTER_VALUES = 1000


def save_settings(stored: StoredDataset, **changes: Any) -> None:
    """Change some of a dataset's `CampaignSettings`, and keep the others as they are stored now."""
    workspace = cache.workspace()
    settings = workspace.dataset(stored.id).campaign_settings
    workspace.update_dataset(stored.id, campaign_settings=settings.replace(**changes))


def terms_inputs(
    stored: StoredDataset, default_terms: OfferTerms, places: Sequence[Container], is_measured: bool
) -> None:
    """Show the budget, the two costs, the acceptance rate and the control share, in 5 `places`.

    A cost that is left empty shows its value in `default_terms` as a placeholder. If the effect
    `is_measured`, there is no acceptance rate to ask for.
    """
    budget_place, contact_place, offer_place, acceptance_place, control_place = places
    currency = stored.assumptions.currency
    _amount_input(
        budget_place,
        stored,
        "budget",
        label="Budget",
        placeholder="No limit",
        help_text="It sets the contact and the offer aside for each customer.",
    )
    _amount_input(
        contact_place,
        stored,
        "contact_cost",
        label="Cost of a contact",
        placeholder=f"≈ {format_money(default_terms.contact_cost, currency)}",
        help_text="The call, letter or message, for each customer. The grey figure is a guess.",
    )
    _amount_input(
        offer_place,
        stored,
        "offer_cost",
        label="Cost of the offer",
        placeholder=f"≈ {format_money(default_terms.offer_cost, currency)}",
        help_text="The whole discount or gift, for each who takes it. The grey figure is a guess.",
    )
    if default_terms.loss:
        label = "Share who accept"
        help_text = "Of those who would leave, the share who stay for the offer."
    else:
        label = "Extra buyers"
        help_text = "Those who buy for the offer, per 100 who would buy anyway."
    if is_measured:
        help_text = "It comes from a test. Change that under Offers and their effect."
        acceptance_place.text_input("Effect", "Measured", disabled=True, help=help_text)
    else:
        _share_input(acceptance_place, stored, "acceptance", label=label, help_text=help_text)
    _share_input(
        control_place,
        stored,
        "control_share",
        label="Control group",
        help_text="Of the chosen, those left alone to measure the effect.",
        max_share=MAX_CONTROL_SHARE,
    )


def filter_inputs(stored: StoredDataset, audience: Audience) -> None:
    """Show a multiselect of the columns to filter by, and below it the condition on each."""
    filters = {rule.column: rule for rule in stored.campaign_settings.filters}
    labels = _filter_labels(audience, list(filters))

    def save_columns(names: list[str]) -> None:
        rules = [filters.get(name, CustomerFilter(column=name)) for name in names]
        save_settings(stored, filters=rules)

    st.multiselect(
        "Only customers with a certain",
        labels,
        format_func=labels.__getitem__,
        placeholder="Everyone",
        **autosave("filter-columns", list(filters), save_columns),
    )
    for name, rule in filters.items():
        with error_boundary():
            cells = audience.filter_columns.cells(name)
            _condition_inputs(stored, rule, escape_markdown(labels[name]), cells)


def rest_input(stored: StoredDataset) -> None:
    """Show the input for how long the contacts of an earlier campaign stay off the plan."""

    def save(days: int) -> None:
        save_settings(stored, rest_days=days)

    st.number_input(
        "Days of rest after a campaign",
        min_value=0,
        max_value=MAX_REST_DAYS,
        step=30,
        help="A campaign's contacts stay off new lists for this long. The days count from its "
        "first clear readout or, without one, from the day of its list.",
        **autosave("rest_days", stored.campaign_settings.rest_days, save),
    )


def opt_out_checkboxes(stored: StoredDataset, customers: ScoredCustomers) -> None:
    """Show a checkbox for each column that seems to record opt-outs. Unticked, it is ignored."""
    ignored = stored.campaign_settings.not_opt_outs
    counts = {}
    # The plan fails for the same reason, and says so at the top of the page.
    with suppress(ChurnlabError):
        facts = customers.fact_loader.all_facts(customers.file_statuses, campaigns=(), rest_days=0)
        counts = count_opt_outs(facts, ignored, pd.Index(customers.dataset.latest_rows))

    for column, count in counts.items():
        save = partial(set_opt_out_column, cache.workspace(), stored.id, column)
        kept_off = format_count(count, "active customer")
        st.checkbox(
            escape_markdown(f"“{column}” records who has said no ({kept_off})"),
            **autosave(f"obey-{column}", column not in ignored, save),
        )


def do_not_contact_lists(stored: StoredDataset, customers: ScoredCustomers) -> None:
    """Show the dataset's do-not-contact lists, each with a way to remove it, and an uploader."""
    repository = cache.workspace().do_not_contact
    for stored_list in repository.undamaged(stored.id):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(escape_markdown(stored_list.summary), width="stretch")
            with st.popover("Remove", type="tertiary", key=f"remove-{stored_list.id}"):
                action_button(
                    "Let these customers be contacted again",
                    partial(repository.delete, stored_list),
                    key=f"sure-{stored_list.id}",
                )
    uploads.upload_and_store(
        "Add a do-not-contact list of IDs. It applies to every list, earlier or later.",
        f"block-{stored.id}",
        ReadOptions(),
        partial(add_do_not_contact, customers),
    )


def _amount_input(
    place: Container,
    stored: StoredDataset,
    setting: str,
    *,
    label: str,
    placeholder: str,
    help_text: str,
) -> None:
    """Show the input for one amount of the `CampaignSettings`, which may be left empty."""

    def save(amount: float | None) -> None:
        save_settings(stored, **{setting: amount})

    place.number_input(
        label,
        min_value=0.0,
        max_value=MAX_AMOUNT,
        value=None,
        step=1.0,
        format="%.2f",
        placeholder=placeholder,
        help=help_text,
        **autosave(setting, getattr(stored.campaign_settings, setting), save),
    )


def _share_input(
    place: Container,
    stored: StoredDataset,
    setting: str,
    *,
    label: str,
    help_text: str,
    max_share: float = 1.0,
) -> None:
    """Show the input for one share of the `CampaignSettings`, in per cent."""

    def save(percentage: float) -> None:
        save_settings(stored, **{setting: percentage / 100})

    place.number_input(
        f"{label} (%)",
        min_value=0.0,
        max_value=max_share * 100,
        step=5.0,
        format="%g",
        help=help_text,
        **autosave(setting, getattr(stored.campaign_settings, setting) * 100, save),
    )


def _filter_labels(audience: Audience, filtered_columns: list[str]) -> dict[str, str]:
    """Return, by name, the label of each column that can be filtered by or has a saved filter."""
    schema = audience.customers.dataset.schema
    derived_columns = [GROUP_COLUMN]
    if (audience.segments != "").any():
        derived_columns.append(SEGMENT_COLUMN)
    labels = {name: name for name in derived_columns if not schema.find_column(name)}
    # A saved filter may name a column that this file lacks. It is shown, so that it can be removed.
    labels.update({name: name for name in filtered_columns})
    for column in schema.with_role(Role.NUMBER, Role.CATEGORY, Role.EXCLUDED):
        if not (column.order_lag or column.internal):
            labels[column.name] = column.label
    return unique_labels(labels)


def _condition_inputs(
    stored: StoredDataset, rule: CustomerFilter, label: str, cells: pd.Series
) -> None:
    """Show the two limits of a filter on numbers, or the values of a filter on anything else."""

    def save_field(field: str, value: Any) -> None:
        filters = cache.workspace().dataset(stored.id).campaign_settings.filters
        changed = [
            other.replace(**{field: value}) if other.column == rule.column else other
            for other in filters
        ]
        save_settings(stored, filters=changed)

    def autosave_field(field: str, value: Any) -> dict[str, Any]:
        return autosave(f"filter-{field}-{rule.column}", value, partial(save_field, field))

    if pd.api.types.is_float_dtype(cells):
        low_place, high_place = st.columns(2)
        low_place.number_input(
            f"{label}: at least", value=None, format="%g", **autosave_field("low", rule.low)
        )
        high_place.number_input(
            f"{label}: at most", value=None, format="%g", **autosave_field("high", rule.high)
        )
    else:
        options = sorted({*cells.value_counts().index[:_MAX_FILTER_VALUES], *rule.values})
        st.multiselect(
            label, options, placeholder="Any", **autosave_field("values", list(rule.values))
        )
