"""The forms in which the analyst overrides how files are read.

Each form returns new `ReadOptions` in the script run in which it is submitted, and None otherwise.
An option that is None is detected automatically. The forms for purchase logs and subscriptions
show what was detected, and store only the fields that were changed, so the others stay automatic.
"""

from datetime import date, timedelta
from typing import Any

import streamlit as st

from churnlab.data.origin import (
    ALL_SHEETS,
    ENCODINGS,
    MAX_HISTORY_MONTHS,
    NO_COLUMN,
    SEPARATORS,
    Origin,
    PurchaseLogInfo,
    ReadOptions,
    SubscriptionInfo,
)
from churnlab.text import quote_names
from churnlab.ui.widgets.controls import select_by_label
from churnlab.ui.widgets.layout import Container
from churnlab.ui.widgets.text import escape_markdown

_ROW_KIND_LABELS = {
    "customers": "Customers",
    "subscriptions": "Subscriptions",
    "changes": "Changes of plan",
    "invoices": "Regular invoices",
    "purchases": "Purchases",
}
_DECIMAL_LABELS = {"point": "Point, as in 1,234.5", "comma": "Comma, as in 1.234,5"}
_DATE_ORDER_LABELS = {"day": "The day", "month": "The month", "year": "The year"}
_AUTOMATIC = "Found automatically"
_MAX_WINDOW_DAYS = 3650
_EARLIEST_AS_OF = date(1950, 1, 1)
_LATEST_AS_OF = date(2099, 1, 1)


def file_options_form(key: str, options: ReadOptions, origin: Origin | None) -> ReadOptions | None:
    """Show the form for the encoding, the separator, the decimal mark, the sheet and the rows.

    Without an `origin`, the files have not been read yet, so their formats are not known.
    """
    fields = _file_fields(origin)
    chosen = {}
    with st.form(f"reading-{key}", border=False):
        row = st.container(horizontal=True, vertical_alignment="bottom")
        for name, (label, choices) in fields.items():
            is_encoding = name == "encoding"
            chosen[name] = select_by_label(
                label,
                choices,
                getattr(options, name),
                row,
                placeholder=_found_encoding(origin) if is_encoding else _AUTOMATIC,
                width=300 if is_encoding else 230,
            )
        if not row.form_submit_button("Read again"):
            return None
    # Naming a kind of row that was left to detection is no change, unless it is "customers".
    keeps_row_kind = chosen["rows"] == options.rows or (
        options.rows is None and chosen["rows"] != "customers"
    )
    if keeps_row_kind:
        return options.replace(**chosen)
    # The other options, such as a purchase log's columns, were set for rows of the former kind.
    return ReadOptions(**chosen)


def time_options_form(key: str, origin: Origin) -> ReadOptions | None:
    """Show the form of time settings for a purchase log, subscriptions, or snapshots by tenure."""
    if origin.purchases:
        return _purchase_log_form(key, origin.reading, origin.purchases)
    if origin.subscriptions:
        return _subscriptions_form(key, origin.reading, origin.subscriptions)
    with st.form(f"tenure-{key}", border=False):
        window = _window_input(st, origin.tenure.used.window if origin.tenure else None)
        if not st.form_submit_button("Work out again"):
            return None
    return origin.reading.replace(window=window)


def _file_fields(origin: Origin | None) -> dict[str, tuple[str, dict[str, str]]]:
    """Return the label and the choices of each read option that applies to these files."""
    files = origin.files if origin else ()
    fields: dict[str, tuple[str, dict[str, str]]] = {}
    if not files or any(file.format == "text" for file in files):
        fields["encoding"] = ("Encoding", ENCODINGS)
        fields["separator"] = ("Separator", {name: name.capitalize() for name in SEPARATORS})
    if not files or any(file.format != "parquet" for file in files):
        fields["decimal"] = ("Decimal mark", _DECIMAL_LABELS)
    sheets = {sheet: sheet for file in files for sheet in file.sheets}
    if len(sheets) > 1:
        fields["sheet"] = ("Sheet", sheets | {ALL_SHEETS: "All with the same columns"})
    fields["rows"] = ("The rows are", _ROW_KIND_LABELS)
    return fields


def _found_encoding(origin: Origin | None) -> str:
    """Name the encoding that was detected, if all the text files have the same one."""
    encodings = {file.encoding for file in origin.files if file.encoding} if origin else set()
    if len(encodings) != 1:
        return _AUTOMATIC
    (encoding,) = encodings
    return f"Found: {ENCODINGS.get(encoding, encoding.upper())}"


def _subscriptions_form(
    key: str, options: ReadOptions, subscriptions: SubscriptionInfo
) -> ReadOptions | None:
    """Show the form for subscriptions, or for the regular invoices from which they are inferred."""
    used = subscriptions.used
    columns = {name: name for name in subscriptions.columns}
    # Only invoices have a `date_column`. Subscriptions have a start and an end instead.
    if used.date_column:
        column_fields = {"date_column": "Date", "amount": "Amount"}
    elif used.plan_column:
        column_fields = {"start_column": "Day of the change", "plan_column": "Plan"}
    else:
        column_fields = {"start_column": "Start date", "end_column": "End date"}
    chosen: dict[str, Any] = {}
    with st.form(f"subscriptions-{key}", border=False):
        left, right = st.columns(2)
        chosen["as_of"] = left.date_input(
            "As of",
            value=used.as_of,
            min_value=_EARLIEST_AS_OF,
            max_value=_LATEST_AS_OF,
            help="The day of the export. Anything dated after it has not happened yet.",
            format="YYYY-MM-DD",
        )
        chosen["window"] = _window_input(right, used.window)
        for place, (name, label) in zip((left, right), column_fields.items(), strict=True):
            chosen[name] = select_by_label(
                label, columns, getattr(used, name) or None, place, placeholder="None"
            )
        chosen["customer"] = select_by_label(
            "Customer",
            _customer_choices(subscriptions),
            used.customer,
            left,
            placeholder="Each row is one",
        )
        date_order = _date_order_input(right, options)
        chosen["history"] = left.number_input(
            "Months to learn from",
            min_value=1,
            max_value=MAX_HISTORY_MONTHS,
            value=used.history,
            placeholder="Up to 36",
            help="They end where the test begins. Take fewer if your business has changed.",
        )
        if used.guests and not used.date_column:
            label = escape_markdown(f"{quote_names(used.guests)} is a real customer")
            chosen["guests"] = () if st.checkbox(label) else used.guests
        if not st.form_submit_button("Work out again"):
            return None
    if used.plan_column:
        options = options.replace(rows="changes")
    # An empty select box gives None, but `used` records "no column" as "". That is not a change.
    changes = {
        name: value for name, value in chosen.items() if value != (getattr(used, name) or None)
    }
    return options.replace(**changes, dates=date_order)


def _purchase_log_form(key: str, options: ReadOptions, log: PurchaseLogInfo) -> ReadOptions | None:
    """Show the form for a purchase log's cut-off, its window and the meaning of its columns."""
    used = log.used
    columns = {name: name for name in log.columns}
    columns_or_none = {NO_COLUMN: "None"} | columns
    chosen: dict[str, Any] = {}
    with st.form(f"log-{key}", border=False):
        left, right = st.columns(2)
        chosen["cutoff"] = left.date_input(
            "Cut-off",
            value=used.cutoff,
            min_value=log.first_day - timedelta(days=1),
            max_value=log.last_day + timedelta(days=1),
            help="Features come from before this day. Left as it is, it moves with the window.",
            format="YYYY-MM-DD",
        )
        chosen["window"] = right.number_input(
            "Days without a purchase that are churn",
            min_value=1,
            max_value=_MAX_WINDOW_DAYS,
            value=used.window,
        )
        chosen["customer"] = select_by_label(
            "Customer", _customer_choices(log), used.customer, left
        )
        chosen["date_column"] = select_by_label("Date", columns, used.date_column, right)
        chosen["amount"] = select_by_label("Amount", columns_or_none, used.amount, left)
        chosen["quantity"] = select_by_label("Quantity", columns_or_none, used.quantity, right)
        date_order = _date_order_input(left, options)
        chosen["per_item"] = st.checkbox(
            "The amount is the price of one item", value=bool(used.per_item)
        )
        if not st.form_submit_button("Work out again"):
            return None
    changes = {name: value for name, value in chosen.items() if value != getattr(used, name)}
    if "cutoff" in changes:
        # The cut-off was chosen to suit the window shown, so that window must not be re-detected.
        changes["window"] = chosen["window"]
    return options.replace(**changes, dates=date_order)


def _customer_choices(found: PurchaseLogInfo | SubscriptionInfo) -> dict[str, str]:
    """Return the file's columns, and the two joined ones by which its customers may be known."""
    return {name: name for name in (*found.columns, found.used.customer) if name}


def _window_input(place: Container, days: int | None) -> int | None:
    return place.number_input(
        "Window in days",
        min_value=1,
        max_value=_MAX_WINDOW_DAYS,
        value=days,
        help="A risk is the chance that an active customer leaves within so many days.",
    )


def _date_order_input(place: Container, options: ReadOptions) -> str | None:
    label = "In 01/02/03, what is first"
    return select_by_label(label, _DATE_ORDER_LABELS, options.dates, place, placeholder=_AUTOMATIC)
