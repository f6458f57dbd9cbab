"""A card for each group of value and risk, and the dialog that lists a group's customers."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from churnlab.campaigns.marks import CONTACT_COLUMN, STATUS_COLUMN, GroupPart, group_parts
from churnlab.charts.value import value_at_risk_label
from churnlab.data.outcome import Outcome
from churnlab.text import format_count, format_money, upper_first
from churnlab.ui.widgets.customer_table import figure_formats
from churnlab.ui.widgets.downloads import table_button
from churnlab.ui.widgets.errors import error_boundary
from churnlab.ui.widgets.layout import column_grid
from churnlab.ui.widgets.text import key_figure
from churnlab.value.quadrants import GroupTotals, ValueGroup
from churnlab.value.valuation import Valuation
from churnlab.workflows.scoring.customer_lists import group_list, value_list
from churnlab.workflows.scoring.customers import ScoredCustomers

# The colour of a group's badge, by its rank. The ranks are named in `churnlab.value.quadrants`.
_BADGE_COLOURS = ("red", "blue", "orange", "gray")
_MAX_LISTED_CUSTOMERS = 1000


def show(customers: ScoredCustomers, valuation: Valuation) -> None:
    """Show the cards, two in a row."""
    outcome = customers.model.outcome
    groups = _in_card_order(valuation.value_map.totals)
    for place, totals in zip(column_grid(len(groups), per_row=2), groups, strict=False):
        rank = totals.group.rank
        with place.container(border=True, height="stretch", gap="xsmall", key=f"group-{rank}"):
            _show_card(totals, valuation, outcome)
            if st.button("See the customers", key=f"open-{rank}"):
                _customers_dialog(customers, valuation, totals.group)


def _in_card_order(groups: Sequence[GroupTotals]) -> Sequence[GroupTotals]:
    """Order four quadrants as in the chart: high value above, and high risk on the right."""
    if len(groups) != 4:
        # These are bands of risk alone, as every customer is worth the same.
        return groups
    top_right, top_left, bottom_right, bottom_left = groups
    return top_left, top_right, bottom_left, bottom_right


def _show_card(totals: GroupTotals, valuation: Valuation, outcome: Outcome) -> None:
    group = totals.group
    badge = f":{_BADGE_COLOURS[group.rank]}-badge[**{group.name}**]"
    st.markdown(f"{badge}  \n:small[:gray[{group.position}]]")
    amount = format_money(totals.value_at_risk, valuation.assumptions.currency)
    key_figure(value_at_risk_label(valuation, outcome), amount)
    counts = f"**{totals.customers:,}** {outcome.words.remaining}"
    if inactive_label := _inactive_label(valuation, outcome):
        counts += f"  \n:gray[{totals.inactive:,} {inactive_label}]"
    st.markdown(counts)
    st.markdown(f":small[{group.action}]")
    st.space("stretch")


def _inactive_label(valuation: Valuation, outcome: Outcome) -> str | None:
    """Return what a group's inactive customers are called, or None if groups hold none."""
    if outcome.pause or valuation.basis == "hazard":
        return None
    return "lapsed" if valuation.basis == "spend" else outcome.words.already


@st.dialog("Customers", width="large")
def _customers_dialog(customers: ScoredCustomers, valuation: Valuation, group: ValueGroup) -> None:
    """List one part of a group, at first those who may be contacted, the most at risk on top."""
    with error_boundary():
        st.markdown(f"**{group.name}** · {group.position}")
        value_map = valuation.value_map
        parts = group_parts(value_map, group.rank, customers.contact_marks())
        names = _part_names(valuation, customers.model.outcome)
        labels = {
            part: f"{upper_first(name)} ({len(parts[part]):,})"
            for part, name in names.items()
            if len(parts[part]) or part is GroupPart.CONTACTABLE
        }
        part = st.segmented_control(
            "Show",
            labels,
            default=GroupPart.CONTACTABLE,
            required=True,
            format_func=labels.__getitem__,
            label_visibility="collapsed",
        )

        rows = parts[part]
        members = value_map.customers.loc[rows]
        top = members.nlargest(_MAX_LISTED_CUSTOMERS, ["value_at_risk", "value"])
        table = value_list(customers, valuation, top.index)
        _show_customer_table(table, with_reasons=part in (GroupPart.BARRED, GroupPart.INACTIVE))
        if len(rows) > _MAX_LISTED_CUSTOMERS:
            st.caption(
                f"The first {_MAX_LISTED_CUSTOMERS:,} are shown. The download holds them all."
            )

        download_name = f"{customers.name} {group.name}"
        if part is not GroupPart.CONTACTABLE:
            download_name += f" {names[part]}"
        table_button(
            f"Download {format_count(len(rows), 'customer')}",
            lambda: group_list(customers, valuation, group.rank, part),
            download_name,
            type="primary",
        )


def _part_names(valuation: Valuation, outcome: Outcome) -> dict[GroupPart, str]:
    """Return what each part of a group is called, for the parts that such a group can have."""
    names = {GroupPart.CONTACTABLE: "may be contacted", GroupPart.BARRED: "must not be contacted"}
    inactive_label = _inactive_label(valuation, outcome)
    if valuation.basis == "spend":
        names[GroupPart.WIN_BACK] = "lapsed, to win back"
        names[GroupPart.INACTIVE] = "lapsed, must not be contacted"
    elif inactive_label:
        names[GroupPart.INACTIVE] = inactive_label
    return names


def _show_customer_table(table: pd.DataFrame, with_reasons: bool) -> None:
    """Show a `value_list` without the columns that are the same in every row here."""
    table = table.drop(columns=["Group", STATUS_COLUMN])
    if not with_reasons:
        table = table.drop(columns=CONTACT_COLUMN)
    st.dataframe(
        table,
        hide_index=True,
        column_config=figure_formats(table),
        alt="The customers in this group",
    )
