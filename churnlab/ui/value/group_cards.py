"""A card for each group of value and risk, and the dialog that lists a group's customers."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from churnlab.campaigns.customer_tables import customer_list
from churnlab.charts.value import value_at_risk_label
from churnlab.data.dataset import Dataset
from churnlab.data.outcome import Outcome
from churnlab.text import format_count, format_money, upper_first
from churnlab.ui.widgets.downloads import table_button
from churnlab.ui.widgets.errors import error_boundary
from churnlab.ui.widgets.layout import column_grid
from churnlab.ui.widgets.text import escape_markdown
from churnlab.value.quadrants import GroupTotals
from churnlab.value.valuation import Valuation

# The colour of a group's badge, by its rank. The ranks are named in `churnlab.value.quadrants`.
_BADGE_COLOURS = ("red", "blue", "orange", "gray")
_MAX_LISTED_CUSTOMERS = 1000


def show(dataset: Dataset, valuation: Valuation, outcome: Outcome, file_name: str) -> None:
    """Show the cards, two in a row. `file_name` is the start of the name of a group's download."""
    groups = _in_card_order(valuation.value_map.totals)
    for place, totals in zip(column_grid(len(groups), per_row=2), groups, strict=False):
        rank = totals.group.rank
        with place.container(border=True, height="stretch", gap="xsmall", key=f"group-{rank}"):
            _show_card(totals, valuation, outcome)
            if st.button("See the customers", key=f"open-{rank}", icon=":material/list:"):
                _customers_dialog(dataset, valuation, totals, outcome, file_name)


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
    st.metric(value_at_risk_label(valuation, outcome), escape_markdown(amount))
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
def _customers_dialog(
    dataset: Dataset, valuation: Valuation, totals: GroupTotals, outcome: Outcome, file_name: str
) -> None:
    """List a group's active or inactive customers, with the most value at risk first."""
    with error_boundary():
        words = outcome.words
        group = totals.group
        st.markdown(f"**{group.name}** · {group.position}")
        inactive_label = _inactive_label(valuation, outcome)
        labels = {False: f"{upper_first(words.remaining)} ({totals.customers:,})"}
        if inactive_label:
            labels[True] = f"{upper_first(inactive_label)} ({totals.inactive:,})"
        shows_inactive = st.segmented_control(
            "Show",
            labels,
            default=False,
            required=True,
            format_func=labels.__getitem__,
            label_visibility="collapsed",
        )

        customers = valuation.value_map.customers
        # The "already" column is True for inactive customers.
        is_listed = (customers["group"] == group.rank) & (customers["already"] == shows_inactive)
        rows = customers.index[is_listed]
        top = customers.loc[rows].nlargest(_MAX_LISTED_CUSTOMERS, ["value_at_risk", "value"])
        _show_customer_table(dataset, customer_list(dataset, valuation, words, top.index))
        if len(rows) > _MAX_LISTED_CUSTOMERS:
            st.caption(
                f"The first {_MAX_LISTED_CUSTOMERS:,} are shown. The download holds them all."
            )

        download_name = f"{file_name} {group.name}"
        if shows_inactive:
            download_name += f" {inactive_label}"
        table_button(
            f"Download {format_count(len(rows), 'customer')}",
            lambda: customer_list(dataset, valuation, words, rows),
            download_name,
            type="primary",
        )


def _show_customer_table(dataset: Dataset, table: pd.DataFrame) -> None:
    """Show a `customer_list` without the two columns that are the same in every row here."""
    table = table.drop(columns=["Group", "Status"])
    column_config = {
        name: st.column_config.NumberColumn(format="%,.0f") for name in table.select_dtypes("float")
    }
    column_config["Probability"] = st.column_config.NumberColumn(format="%.1f%%")
    table = table.assign(Probability=table["Probability"] * 100)
    st.dataframe(
        dataset.schema.make_readable(table),
        hide_index=True,
        column_config=column_config,
        alt="The customers in this group",
    )
