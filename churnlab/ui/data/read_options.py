"""Forms for how files are read. Each returns the new settings when it is sent."""

from datetime import date, timedelta
from typing import Any

import streamlit as st

from churnlab.data.origin import (
    ALL_SHEETS,
    ENCODINGS,
    NO_COLUMN,
    SEPARATORS,
    Origin,
    PurchaseLogInfo,
    ReadOptions,
    SubscriptionInfo,
)

_ROWS = {
    "customers": "Customers",
    "subscriptions": "Subscriptions",
    "invoices": "Regular invoices",
    "purchases": "Purchases",
}
_DECIMALS = {"point": "Point, as in 1,234.5", "comma": "Comma, as in 1.234,5"}
_ORDERS = {"day": "The day", "month": "The month", "year": "The year"}
_FOUND = "Found automatically"
_WINDOW = "A risk is the chance that an active customer leaves within so many days."


def file_form(key: str, reading: ReadOptions, origin: Origin | None) -> ReadOptions | None:
    """Without an `origin`, the files have not been read yet."""
    files = origin.files if origin else ()
    fields: dict[str, tuple[str, dict[str, str]]] = {}
    if not files or any(file.format == "text" for file in files):
        fields["encoding"] = ("Encoding", ENCODINGS)
        fields["separator"] = ("Separator", {name: name.capitalize() for name in SEPARATORS})
    if not files or any(file.format != "parquet" for file in files):
        fields["decimal"] = ("Decimal mark", _DECIMALS)
    if len(sheets := {sheet: sheet for file in files for sheet in file.sheets}) > 1:
        fields["sheet"] = ("Sheet", sheets | {ALL_SHEETS: "All with the same columns"})
    fields["rows"] = ("The rows are", _ROWS)
    with st.form(f"reading-{key}", border=False):
        row = st.container(horizontal=True, vertical_alignment="bottom")
        chosen = {
            name: _select(
                row, label, options, getattr(reading, name), placeholder=_FOUND, width=230
            )
            for name, (label, options) in fields.items()
        }
        if not row.form_submit_button("Read again"):
            return None
    # A log's columns were named under the old settings.
    same_kind = chosen["rows"] == reading.rows or (
        reading.rows is None and chosen["rows"] != "customers"
    )
    return reading.replace(**chosen) if same_kind else ReadOptions(**chosen)


def time_form(key: str, origin: Origin) -> ReadOptions | None:
    """The settings of a source with a window."""
    if origin.purchases:
        return _log_form(key, origin.reading, origin.purchases)
    if origin.subscriptions:
        return _subscriptions_form(key, origin.reading, origin.subscriptions)
    with st.form(f"tenure-{key}", border=False):
        days = origin.tenure.used.window if origin.tenure else None
        window = st.number_input("Window in days", 1, 3650, days, help=_WINDOW)
        return (
            origin.reading.replace(window=window)
            if st.form_submit_button("Work out again")
            else None
        )


def _subscriptions_form(
    key: str, reading: ReadOptions, found: SubscriptionInfo
) -> ReadOptions | None:
    used = found.used
    names = {name: name for name in found.columns}
    fields = {"start_column": "Start date", "end_column": "End date"}
    if used.date_column:
        fields = {"date_column": "Date", "amount": "Amount"}
    with st.form(f"subscriptions-{key}", border=False):
        left, right = st.columns(2)
        help_text = "The day of the export. Anything dated after it has not happened yet."
        earliest, latest = date(1950, 1, 1), date(2099, 1, 1)
        chosen: dict[str, Any] = {
            "as_of": left.date_input(
                "As of", used.as_of, earliest, latest, help=help_text, format="YYYY-MM-DD"
            ),
            "window": right.number_input("Window in days", 1, 3650, used.window, help=_WINDOW),
        }
        for place, (name, label) in zip((left, right), fields.items(), strict=True):
            chosen[name] = _select(
                place, label, names, getattr(used, name) or None, placeholder="None"
            )
        chosen["customer"] = _select(
            left, "Customer", names, used.customer, placeholder="Each row is one"
        )
        order = _select(
            right, "In 01/02/03, what is first", _ORDERS, reading.dates, placeholder=_FOUND
        )
        if not st.form_submit_button("Work out again"):
            return None
    changed = {
        name: value for name, value in chosen.items() if value != (getattr(used, name) or None)
    }
    return reading.replace(**changed, dates=order)


def _log_form(key: str, reading: ReadOptions, log: PurchaseLogInfo) -> ReadOptions | None:
    used, names = log.used, {name: name for name in log.columns}
    optional = {NO_COLUMN: "None"} | names
    with st.form(f"log-{key}", border=False):
        left, right = st.columns(2)
        help_text = "Features come from before this day. Left as it is, it moves with the window."
        first, last = log.first_day - timedelta(1), log.last_day + timedelta(1)
        chosen: dict[str, Any] = {
            "cutoff": left.date_input(
                "Cut-off", used.cutoff, first, last, help=help_text, format="YYYY-MM-DD"
            ),
            "window": right.number_input(
                "Days without a purchase that are churn", 1, 3650, used.window
            ),
            "customer": _select(left, "Customer", names, used.customer),
            "date_column": _select(right, "Date", names, used.date_column),
            "amount": _select(left, "Amount", optional, used.amount),
            "quantity": _select(right, "Quantity", optional, used.quantity),
            "dates": _select(
                left, "In 01/02/03, what is first", _ORDERS, reading.dates, placeholder=_FOUND
            ),
        }
        right.space(28)
        chosen["per_item"] = right.checkbox(
            "The amount is the price of one item", bool(used.per_item)
        )
        if not st.form_submit_button("Work out again"):
            return None
    changed = {name: value for name, value in chosen.items() if value != getattr(used, name)}
    if "cutoff" in changed:
        changed["window"] = chosen["window"]
    return reading.replace(**changed | {"dates": chosen["dates"]})


def _select(
    place: Any, label: str, options: dict[str, str], current: str | None, **look: Any
) -> Any:
    index = list(options).index(current) if current in options else None
    return place.selectbox(label, list(options), index, options.__getitem__, **look)
