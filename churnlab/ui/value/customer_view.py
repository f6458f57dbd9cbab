"""The Value page's views of reasons: for the whole file, and for one customer with a what-if."""

import numpy as np
import pandas as pd
import streamlit as st

from churnlab.campaigns.suppression import customer_keys
from churnlab.charts.chart import window_suffix
from churnlab.charts.models import reasons as charts
from churnlab.data.matching import NEW_CUSTOMER, look_up_ids
from churnlab.data.schema import Role
from churnlab.data.status import Status
from churnlab.explain.reasons import DERIVED_FEATURES
from churnlab.text import (
    format_percent,
    format_points,
    quote_names,
    unique_labels,
    upper_first,
    with_unit,
)
from churnlab.ui import cache, parts
from churnlab.ui.widgets import column_rates, file_picker
from churnlab.workflows.scoring.customers import ScoredCustomers, ScoringModel
from churnlab.workflows.scoring.explanations import (
    describe_values,
    explain_scores,
    what_if_probability,
)

_NOT_CAUSES = (
    "These are associations, not causes: changing a column need not change what a customer does."
)
_SUGGESTED, _OFFERED = 50, 4


def whole_file(model: ScoringModel) -> None:
    effects, schema, outcome = cache.driver_effects(model), model.dataset.schema, model.outcome
    rows = next(iter(effects.values()))["customers"].sum()
    source = f"{model.stored_dataset.name} · {model.name} · averages over a sample of {rows:,} customers{window_suffix(model.window)}"
    chart = charts.plot_strongest_effects(effects, schema, outcome, source)
    parts.headline(
        chart.title, f"Each bar is what the model adds to a typical customer's score. {_NOT_CAUSES}"
    )
    left, right = st.columns(2)
    with left:
        parts.show_chart(chart)
    with right:
        name = column_rates.pick_column(
            "How one column moves the score", list(map(schema.column, effects)), next(iter(effects))
        )
        parts.show_chart(
            charts.plot_column_effects(effects[name], schema.column(name), outcome, source)
        )


def one_customer(model: ScoringModel) -> None:
    customers, top = file_picker.picked_beside_headline(model)
    if not file_picker.confirm_drift(customers):
        return
    dataset, true_rate = customers.dataset, model.assumptions.true_rate
    left, right = st.columns([1.2, 1], gap="large")
    with right:
        row, who = _pick(customers)
    if row == NEW_CUSTOMER:
        with top:
            parts.headline(f"There is no {who}", "Check the spelling, or pick one from the list.")
        return
    status = Status(customers.statuses[row])
    if customers.is_unscored[row] or status is Status.LAPSED:
        with top:
            parts.headline(
                f"{upper_first(who)} has {status.label}",
                "Only active customers have reasons for a risk.",
            )
        return
    found = explain_scores(customers, np.array([row]), true_rate)
    own = found.by_column.iloc[0].loc[lambda parts: parts != 0]
    said = pd.Series(
        {name: describe_values(dataset, name, np.array([row]))[0] for name in own.index},
        dtype="str",
    )
    raising = said[own[own > 0].nlargest(3).index]
    detail = (
        f"What raises it most: {quote_names(raising, width=80)}."
        if len(raising)
        else "Nothing raises it."
    )
    with top:
        already = f" This customer has {model.outcome.words.already}." * bool(
            customers.is_inactive[row]
        )
        chance = model.outcome.words.chance + (
            f" {model.window.ahead_text}" if model.window else ""
        )
        parts.headline(
            f"The {chance} is {format_percent(found.total[0])} for {who}", detail + already
        )
    with left:
        source = (
            f"{customers.name} · {model.name}, scored unseen · {who}{window_suffix(model.window)}"
        )
        parts.show_chart(
            charts.plot_customer_reasons(
                list(said), own, found.base_value[0], model.outcome, source
            )
        )
    with right:
        _what_if(customers, row, own.drop(DERIVED_FEATURES, errors="ignore"), found.total[0])


def _pick(customers: ScoredCustomers) -> tuple[int, str]:
    dataset, words = customers.dataset, customers.model.outcome.words
    rows = dataset.latest_rows
    ids = dataset.memo("keys", lambda: customer_keys(dataset, dataset.schema.id_column).iloc[rows])
    first = (
        pd.Series(customers.probability[rows] - customers.is_inactive[rows], rows)
        .nlargest(_SUGGESTED)
        .index
    )
    noun = "customer" if dataset.schema.id_column else "row"
    label = f"Pick one of the {words.likeliest}, or type any {'ID' if dataset.schema.id_column else 'row number'}"
    typed = st.selectbox(label, ids[first].tolist(), accept_new_options=True)
    exact = ids.index[ids == typed]
    row = exact[0] if len(exact) else look_up_ids(pd.Series([typed.strip()], dtype="str"), ids)[0]
    return int(row), f"{noun} {typed}"


def _what_if(customers: ScoredCustomers, row: int, own: pd.Series, score: float) -> None:
    dataset, model = customers.dataset, customers.model
    labels = unique_labels(
        {column.name: with_unit(column.label, column.unit) for column in model.input_columns}
    )
    offered = [name for name in own.nlargest(_OFFERED).index if name in labels]
    with st.container(border=True):
        names = st.multiselect("What if these were different?", labels, offered, labels.__getitem__)
        changes: dict[str, float | str | None] = {}
        places = [place for _ in range(0, len(names), 2) for place in st.columns(2)]
        for place, name in zip(places, names, strict=False):
            values, label, key = (
                dataset.features[name],
                parts.escape_markdown(labels[name]),
                f"if-{model.run.id}-{customers.table_hash}-{row}-{name}",
            )
            known = pd.notna(values[row])
            if dataset.schema.column(name).role is Role.NUMBER:
                # The model knows nothing of values beyond those that it learned from.
                low, high = (
                    (float(values.min()), float(values.max()))
                    if values.notna().any()
                    else (None, None)
                )
                start = float(values[row]) if known else None
                changes[name] = place.number_input(label, low, high, start, 1.0, "%g", key)
            else:
                options = values.cat.categories.tolist()
                changes[name] = place.selectbox(
                    label, options, options.index(values[row]) if known else None, key=key
                )
        changed = what_if_probability(customers, row, changes, model.assumptions.true_rate)
        delta = (
            f"{format_points(changed - score).replace('−', '-')} points"
            if abs(changed - score) > 5e-5
            else None
        )
        label = f"The model would put the {model.outcome.words.chance} at"
        st.metric(
            label, format_percent(changed), delta, "inverse" if model.predicts_loss else "normal"
        )
        st.caption(_NOT_CAUSES)
