"""The Campaign page's settings, which are saved with the dataset: the amounts, and who is eligible."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from churnlab.campaigns.filters import CustomerFilter
from churnlab.campaigns.plan import MAX_AMOUNT
from churnlab.data.origin import ReadOptions
from churnlab.data.schema import Role
from churnlab.text import format_count, format_money, unique_labels
from churnlab.ui import parts
from churnlab.ui.cache import workspace
from churnlab.ui.widgets import uploads
from churnlab.value.profit import OfferTerms
from churnlab.workflows.campaigns.audience import GROUP, SEGMENT, Audience
from churnlab.workflows.campaigns.do_not_contact import add_do_not_contact
from churnlab.workspace.records.datasets import StoredDataset

_MOST_VALUES = 1000


def save(dataset: StoredDataset, **changes: Any) -> None:
    workspace().update_dataset(
        dataset.id,
        campaign_settings=workspace().dataset(dataset.id).campaign_settings.replace(**changes),
    )


def amounts(dataset: StoredDataset, guessed: OfferTerms, places: list[Any]) -> None:
    currency = dataset.assumptions.currency

    def amount(place: Any, name: str, label: str, placeholder: str, help_text: str) -> None:
        setting = parts.autosave(
            name,
            getattr(dataset.campaign_settings, name),
            lambda value: save(dataset, **{name: value}),
        )
        place.number_input(
            label,
            0.0,
            MAX_AMOUNT,
            None,
            1.0,
            "%.2f",
            placeholder=placeholder,
            help=help_text,
            **setting,
        )

    def share(place: Any, name: str, label: str, most: float, help_text: str) -> None:
        setting = parts.autosave(
            name,
            getattr(dataset.campaign_settings, name) * 100,
            lambda value: save(dataset, **{name: value / 100}),
        )
        place.number_input(
            f"{label} (%)", 0.0, most, step=5.0, format="%g", help=help_text, **setting
        )

    contact, offer = (
        f"Guess: {format_money(cost, currency)}"
        for cost in (guessed.contact_cost, guessed.offer_cost)
    )
    amount(
        places[0],
        "budget",
        "Budget",
        "No limit",
        "It sets the contact and the offer aside for each customer.",
    )
    amount(
        places[1],
        "contact_cost",
        "Cost of a contact",
        contact,
        "The call, letter or message, for each customer.",
    )
    amount(
        places[2],
        "offer_cost",
        "Cost of the offer",
        offer,
        "The whole discount or gift, for each who takes it.",
    )
    if guessed.loss:
        share(
            places[3],
            "acceptance",
            "Share who accept",
            100.0,
            "Of those who would leave, the share who stay for the offer.",
        )
    else:
        share(
            places[3],
            "acceptance",
            "Extra buyers",
            100.0,
            "Those who buy for the offer, per 100 who would buy anyway.",
        )
    share(
        places[4],
        "control_share",
        "Control group",
        50.0,
        "Of the chosen, those left alone to measure the effect.",
    )


def filters(dataset: StoredDataset, audience: Audience) -> None:
    schema, current = (
        audience.customers.dataset.schema,
        {one.column: one for one in dataset.campaign_settings.filters},
    )
    ours = [
        name
        for name in (GROUP, *[SEGMENT] * bool((audience.segments != "").any()))
        if not schema.find_column(name)
    ]
    labels = {name: name for name in (*ours, *current)}
    labels |= {
        c.name: c.label
        for c in schema.with_role(Role.NUMBER, Role.CATEGORY, Role.EXCLUDED)
        if not (c.back or c.internal)
    }
    labels = unique_labels(labels)

    def choose(names: list[str]) -> None:
        save(dataset, filters=[current.get(name, CustomerFilter(column=name)) for name in names])

    setting = parts.autosave("filter-columns", list(current), choose)
    st.multiselect(
        "Only customers with a certain",
        labels,
        None,
        labels.__getitem__,
        placeholder="Everyone",
        **setting,
    )
    for name, one in current.items():
        with parts.error_boundary():
            _one_filter(dataset, one, parts.escape_markdown(labels[name]), audience.cells(name))


def _one_filter(dataset: StoredDataset, one: CustomerFilter, label: str, cells: pd.Series) -> None:
    def field(name: str, shown: Any) -> dict[str, Any]:
        def change(value: Any) -> None:
            kept = workspace().dataset(dataset.id).campaign_settings.filters
            save(
                dataset,
                filters=[f.replace(**{name: value}) if f.column == one.column else f for f in kept],
            )

        return parts.autosave(f"filter-{name}-{one.column}", shown, change)

    if pd.api.types.is_float_dtype(cells):
        for place, end, word in zip(
            st.columns(2), ("low", "high"), ("at least", "at most"), strict=True
        ):
            place.number_input(
                f"{label}: {word}", value=None, format="%g", **field(end, getattr(one, end))
            )
    else:
        options = sorted({*cells.value_counts().index[:_MOST_VALUES], *one.values})
        st.multiselect(label, options, placeholder="Any", **field("values", list(one.values)))


def refusals(dataset: StoredDataset, audience: Audience) -> None:
    customers = audience.customers
    found, ignored = customers.history.opted_out(), dataset.campaign_settings.not_opt_outs
    for name, rows in found.items():

        def obey(obeyed: bool, name: str = name) -> None:
            save(
                dataset,
                not_opt_outs=[other for other in ignored if other != name] + [name] * (not obeyed),
            )

        label = f"“{name}” records who has said no ({format_count(rows[customers.dataset.latest_rows].sum(), 'customer')})"
        st.checkbox(
            parts.escape_markdown(label),
            **parts.autosave(f"obey-{name}", name not in ignored, obey),
        )
    for listing in workspace().do_not_contact.undamaged(dataset.id):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(parts.escape_markdown(listing.summary), width="stretch")
            with st.popover("Remove", type="tertiary", key=f"remove-{listing.id}"):
                remove = parts.safe_callback(partial(workspace().do_not_contact.delete, listing))
                st.button(
                    "Let these customers be contacted again", f"sure-{listing.id}", on_click=remove
                )
    label = "Add a do-not-contact list of IDs. It applies to every later list too."
    uploads.upload_and_store(
        label, f"block-{dataset.id}", ReadOptions(), partial(add_do_not_contact, customers)
    )
