"""The Value page's groups: a card for each, and the customers behind it."""

import streamlit as st

from churnlab.campaigns.customer_tables import customer_list
from churnlab.charts.value import value_at_risk_label
from churnlab.data.dataset import Dataset
from churnlab.data.schema import Outcome
from churnlab.text import format_count, format_money, upper_first
from churnlab.ui import parts
from churnlab.value.quadrants import GroupTotals
from churnlab.value.valuation import Valuation

_COLOURS = ("red", "blue", "orange", "gray")
_MOST_ROWS = 1000


def cards(dataset: Dataset, valuation: Valuation, outcome: Outcome, dataset_name: str) -> None:
    totals = valuation.value_map.totals
    # Quadrants lie as in the chart: high value above, high risk on the right.
    rows = (
        [(totals[1], totals[0]), (totals[3], totals[2])]
        if len(totals) == 4
        else [totals[:2], totals[2:]]
    )
    for row in rows:
        for column, group in zip(st.columns(2), row, strict=False):
            with column.container(
                border=True, height="stretch", gap="xsmall", key=f"group-{group.group.rank}"
            ):
                _card(group, valuation, outcome)
                if st.button(
                    "See the customers", key=f"open-{group.group.rank}", icon=":material/list:"
                ):
                    _customers(dataset, valuation, group, outcome, dataset_name)


def _card(totals: GroupTotals, valuation: Valuation, outcome: Outcome) -> None:
    group, words = totals.group, outcome.words
    st.markdown(
        f":{_COLOURS[group.rank]}-badge[**{group.name}**]  \n:small[:gray[{group.position}]]"
    )
    st.metric(
        value_at_risk_label(valuation, outcome),
        parts.escape_markdown(format_money(totals.value_at_risk, valuation.assumptions.currency)),
    )
    already = (
        f"  \n:gray[{totals.inactive:,} {gone}]" if (gone := _gone(valuation, outcome)) else ""
    )
    st.markdown(f"**{totals.customers:,}** {words.remaining}{already}")
    st.markdown(f":small[{group.action}]")
    st.space("stretch")


def _gone(valuation: Valuation, outcome: Outcome) -> str | None:
    """What a group's customers who are not active are called. None if such customers belong to no group."""
    if outcome.pause or valuation.basis == "hazard":
        return None
    return "lapsed" if valuation.basis == "spend" else outcome.words.already


@st.dialog("Customers", width="large")
def _customers(
    dataset: Dataset, valuation: Valuation, totals: GroupTotals, outcome: Outcome, dataset_name: str
) -> None:
    with parts.error_boundary():
        words, customers = outcome.words, valuation.value_map.customers
        st.markdown(f"**{totals.group.name}** · {totals.group.position}")
        labels = {False: f"{upper_first(words.remaining)} ({totals.customers:,})"}
        if gone := _gone(valuation, outcome):
            labels[True] = f"{upper_first(gone)} ({totals.inactive:,})"
        already = st.segmented_control(
            "Show",
            labels,
            default=False,
            required=True,
            format_func=labels.__getitem__,
            label_visibility="collapsed",
        )
        rows = customers.index[
            (customers["group"] == totals.group.rank) & (customers["already"] == already)
        ]
        first = customers.loc[rows].nlargest(_MOST_ROWS, ["stake", "value"]).index
        shown = customer_list(dataset, valuation, words, first).drop(columns=["Group", "Status"])
        formats = dict.fromkeys(shown.select_dtypes("float"), "%,.0f") | {"Probability": "%.1f%%"}
        config = {
            name: st.column_config.NumberColumn(format=pattern) for name, pattern in formats.items()
        }
        shown = dataset.schema.make_readable(shown.assign(Probability=shown["Probability"] * 100))
        st.dataframe(
            shown, hide_index=True, column_config=config, alt="The customers in this group"
        )
        if len(rows) > _MOST_ROWS:
            st.caption(f"The first {_MOST_ROWS:,} are shown. The download holds them all.")
        name = f"{dataset_name} {totals.group.name} {gone if already else ''}"
        parts.table_button(
            f"Download {format_count(len(rows), 'customer')}",
            lambda: customer_list(dataset, valuation, words, rows),
            name,
            type="primary",
        )
