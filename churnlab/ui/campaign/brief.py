"""The Campaign page's settings, which are saved with the dataset: the amounts, and who is eligible."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from churnlab.data.origin import Reading
from churnlab.data.schema import Role
from churnlab.retention.eligibility import Filter
from churnlab.retention.plan import MOST_MONEY
from churnlab.text import counted, distinct_names, money
from churnlab.ui import asking, parts
from churnlab.ui.stored import workspace
from churnlab.value.profit import Terms
from churnlab.workflows.do_not_contact import add_do_not_contact
from churnlab.workflows.planning import GROUP, SEGMENT, Audience
from churnlab.workspace.records import StoredDataset

_MOST_VALUES = 1000


def save(dataset: StoredDataset, **changes: Any) -> None:
    workspace().update_dataset(dataset.id, brief=workspace().dataset(dataset.id).brief.replace(**changes))


def amounts(dataset: StoredDataset, guessed: Terms, places: list[Any]) -> None:
    currency = dataset.assumptions.currency

    def amount(place: Any, name: str, label: str, placeholder: str, help_text: str) -> None:
        setting = parts.saved(name, getattr(dataset.brief, name), lambda value: save(dataset, **{name: value}))
        place.number_input(
            label, 0.0, MOST_MONEY, None, 1.0, "%.2f", placeholder=placeholder, help=help_text, **setting
        )

    def share(place: Any, name: str, label: str, most: float, help_text: str) -> None:
        setting = parts.saved(
            name, getattr(dataset.brief, name) * 100, lambda value: save(dataset, **{name: value / 100})
        )
        place.number_input(f"{label} (%)", 0.0, most, step=5.0, format="%g", help=help_text, **setting)

    contact, offer = (f"Guess: {money(cost, currency)}" for cost in (guessed.contact_cost, guessed.offer_cost))
    amount(places[0], "budget", "Budget", "No limit", "It sets the contact and the offer aside for each customer.")
    amount(places[1], "contact_cost", "Cost of a contact", contact, "The call, letter or message, for each customer.")
    amount(places[2], "offer_cost", "Cost of the offer", offer, "The whole discount or gift, for each who takes it.")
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
            places[3], "acceptance", "Extra buyers", 100.0, "Those who buy for the offer, per 100 who would buy anyway."
        )
    share(places[4], "control_share", "Control group", 50.0, "Of the chosen, those left alone to measure the effect.")


def filters(dataset: StoredDataset, audience: Audience) -> None:
    schema, current = audience.customers.dataset.schema, {one.column: one for one in dataset.brief.filters}
    ours = [name for name in (GROUP, *[SEGMENT] * bool((audience.segments != "").any())) if not schema.find(name)]
    labels = {name: name for name in (*ours, *current)}
    labels |= {
        c.name: c.label
        for c in schema.with_role(Role.NUMBER, Role.CATEGORY, Role.EXCLUDED)
        if not (c.back or c.internal)
    }
    labels = distinct_names(labels)

    def choose(names: list[str]) -> None:
        save(dataset, filters=[current.get(name, Filter(column=name)) for name in names])

    setting = parts.saved("filter-columns", list(current), choose)
    st.multiselect("Only customers with a certain", labels, None, labels.__getitem__, placeholder="Everyone", **setting)
    for name, one in current.items():
        with parts.guard():
            _one_filter(dataset, one, parts.md(labels[name]), audience.cells(name))


def _one_filter(dataset: StoredDataset, one: Filter, label: str, cells: pd.Series) -> None:
    def field(name: str, shown: Any) -> dict[str, Any]:
        def change(value: Any) -> None:
            kept = workspace().dataset(dataset.id).brief.filters
            save(dataset, filters=[f.replace(**{name: value}) if f.column == one.column else f for f in kept])

        return parts.saved(f"filter-{name}-{one.column}", shown, change)

    if pd.api.types.is_float_dtype(cells):
        for place, end, word in zip(st.columns(2), ("low", "high"), ("at least", "at most"), strict=True):
            place.number_input(f"{label}: {word}", value=None, format="%g", **field(end, getattr(one, end)))
    else:
        options = sorted({*cells.value_counts().index[:_MOST_VALUES], *one.values})
        st.multiselect(label, options, placeholder="Any", **field("values", list(one.values)))


def refusals(dataset: StoredDataset, audience: Audience) -> None:
    customers = audience.customers
    found, ignored = customers.history.opted_out(), dataset.brief.not_opt_outs
    for name, rows in found.items():

        def obey(obeyed: bool, name: str = name) -> None:
            save(dataset, not_opt_outs=[other for other in ignored if other != name] + [name] * (not obeyed))

        label = f"“{name}” records who has said no ({counted(rows[customers.dataset.latest_rows].sum(), 'customer')})"
        st.checkbox(parts.md(label), **parts.saved(f"obey-{name}", name not in ignored, obey))
    for listing in workspace().do_not_contact.readable(dataset.id):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(parts.md(listing.summary), width="stretch")
            with st.popover("Remove", type="tertiary", key=f"remove-{listing.id}"):
                remove = parts.action(partial(workspace().do_not_contact.delete, listing))
                st.button("Let these customers be contacted again", f"sure-{listing.id}", on_click=remove)
    label = "Add a do-not-contact list of IDs. It applies to every later list too."
    asking.receive(label, f"block-{dataset.id}", Reading(), partial(add_do_not_contact, customers))
