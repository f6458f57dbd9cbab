"""The forms that say which of a log's lines count, and what to do with several currencies.

Like those in `read_options.py`, each returns new `ReadOptions` when it is submitted.
"""

from typing import Any

import streamlit as st

from churnlab.data.origin import NO_COLUMN, CurrencyInfo, Origin, ReadOptions
from churnlab.text import format_count, join_with_and
from churnlab.ui.widgets.controls import select_by_label
from churnlab.ui.widgets.own_answers import rates_input, unpaid_statuses_input
from churnlab.ui.widgets.text import escape_markdown

_SETTINGS_LABEL = "Guests, statuses, refunds and orders"
_AMOUNT_PER_LABELS = {"line": "The line", "order": "The whole order"}


def lines_form(key: str, origin: Origin) -> ReadOptions | None:
    """Show a log's statuses with a box to tick for each, and fold its rarer settings below them."""
    log = origin.purchases or origin.subscriptions
    assert log is not None
    used = log.used
    refund_rows = list(used.refund_rows or ())
    line_counts = {key: count for key, count in origin.statuses.items() if key not in refund_rows}
    has_own_controls = bool(line_counts or origin.set_aside_amounts or used.keep_large_amounts)
    # Where there is nothing to tick, the whole form is folded away, with its button.
    frame = st.container(border=True) if has_own_controls else st.expander(_SETTINGS_LABEL)
    with frame, st.form(f"lines-{key}", border=False):
        if line_counts:
            st.markdown("**Statuses that count as purchases**")
        unpaid = unpaid_statuses_input(line_counts, used.unpaid or ()) if line_counts else []
        chosen: dict[str, Any] = {}
        if origin.set_aside_amounts or used.keep_large_amounts:
            chosen["keep_large_amounts"] = st.checkbox(
                "The amounts that look mistyped are right", value=bool(used.keep_large_amounts)
            )
        with st.expander(_SETTINGS_LABEL, type="compact") if has_own_controls else st.container():
            chosen |= _log_settings(used, log.columns, list(origin.statuses))
        if not st.form_submit_button("Count again"):
            return None

    changes = {name: value for name, value in chosen.items() if value != _shown(used, name)}
    if "status" in changes:
        # The ticks were for the values of other columns.
        changes |= {"unpaid": None, "refund_rows": None}
    elif "refund_rows" in changes or set(unpaid) != set(used.unpaid or ()) & set(line_counts):
        changes["refund_rows"] = chosen["refund_rows"]
        changes["unpaid"] = [key for key in unpaid if key not in chosen["refund_rows"]]
        changes["known_statuses"] = None
    if "currency_column" in changes:
        changes["currency"] = None
    return origin.reading.replace(**changes)


def currency_form(key: str, options: ReadOptions, currencies: CurrencyInfo) -> ReadOptions | None:
    """Show the currency of the results, and a field for the rate of each other one."""
    rates = currencies.rates
    names = list(dict.fromkeys([*rates, *currencies.rows]))
    counts = [f"{format_count(count, 'row')} in {code}" for code, count in currencies.rows.items()]
    st.markdown(f"**Currencies** &ensp; :gray[{escape_markdown(join_with_and(counts))}]")
    stored_main = next((code for code in rates if rates[code] == 1), NO_COLUMN)
    main = select_by_label(
        "Amounts are shown in",
        {code: code for code in names} | {NO_COLUMN: "The file's own, unconverted"},
        stored_main,
        key=f"main-currency-{key}",
        width=280,
    )
    with st.form(f"currencies-{key}", border=False):
        typed = {}
        if main:
            # With another main currency, the stored rates still hold between any two.
            rebased = {code: rate / rates[main] for code, rate in rates.items() if main in rates}
            typed = rates_input([main, *(code for code in names if code != main)], rebased)
            st.caption("Customers who pay only in a currency without a rate are left out.")
        if not st.form_submit_button("Convert again"):
            return None
    return options.replace(currency=typed)


def _log_settings(
    used: ReadOptions, columns: tuple[str, ...], statuses: list[str]
) -> dict[str, Any]:
    columns_or_none = {NO_COLUMN: "None"} | {name: name for name in columns}
    left, middle, right = st.columns(3)
    chosen: dict[str, Any] = {}
    chosen["status"] = left.multiselect(
        "Status columns", columns, _shown(used, "status"), placeholder="None"
    )
    chosen["refund_rows"] = left.multiselect(
        "Statuses of lines that pay money back",
        statuses,
        [status for status in _shown(used, "refund_rows") if status in statuses],
        placeholder="None",
    )
    for name, label, place in (
        ("refund_column", "Money refunded", middle),
        ("currency_column", "Currency", middle),
        ("order_column", "Order number", right),
    ):
        chosen[name] = select_by_label(label, columns_or_none, _shown(used, name), place)
    chosen["amount_per"] = select_by_label(
        "The amount is that of", _AMOUNT_PER_LABELS, _shown(used, "amount_per"), right
    )
    chosen["guests"] = left.multiselect(
        "IDs that stand for guests",
        _shown(used, "guests"),
        _shown(used, "guests"),
        accept_new_options=True,
        placeholder="Type an ID",
        help="The lines with such an ID belong to nobody in particular, and are not used.",
    )
    return chosen


def _shown(used: ReadOptions, name: str) -> Any:
    """Return a setting as its control shows it, which has no None."""
    value = getattr(used, name)
    if name in ("status", "refund_rows", "guests"):
        return list(value or ())
    if name == "keep_large_amounts":
        return bool(value)
    if name == "amount_per":
        return value or "line"
    return value or NO_COLUMN
