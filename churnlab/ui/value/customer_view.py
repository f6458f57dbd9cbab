"""The Value page's third view: the reasons for one customer's score, and a what-if."""

import numpy as np
import pandas as pd
import streamlit as st

from churnlab.campaigns.marks import contact_column
from churnlab.campaigns.status import ContactStatus
from churnlab.campaigns.suppression import customer_keys
from churnlab.charts.chart import window_suffix
from churnlab.charts.models.reasons import plot_customer_reasons
from churnlab.data.matching import NO_MATCH, look_up_ids
from churnlab.data.schema import Role
from churnlab.data.status import Status
from churnlab.explain.reasons import DERIVED_FEATURES
from churnlab.explain.top_reasons import SEPARATOR
from churnlab.explain.usual_values import compare_with_usual
from churnlab.record import Array
from churnlab.text import (
    format_percent,
    format_points,
    unique_labels,
    upper_first,
    with_unit,
)
from churnlab.ui.value.why_view import NOT_CAUSES
from churnlab.ui.widgets.charts import show_chart
from churnlab.ui.widgets.figure_warnings import show_figure_warnings
from churnlab.ui.widgets.file_picker import confirm_file, pick_file_beside_headline
from churnlab.ui.widgets.layout import column_grid
from churnlab.ui.widgets.text import bullet_list, escape_markdown, headline
from churnlab.workflows.scoring.customer_reasons import top_reasons
from churnlab.workflows.scoring.customers import ScoredCustomers, ScoringModel
from churnlab.workflows.scoring.explanations import explain_scores, what_if_probability

_SUGGESTED_CUSTOMERS = 50
_DEFAULT_WHAT_IF_COLUMNS = 4
# A what-if that moves the probability by no more than this is shown as no change.
_NEGLIGIBLE_CHANGE = 5e-5


def show(model: ScoringModel) -> None:
    """Let the analyst pick a customer, and show what raises and lowers that customer's score."""
    customers, headline_place = pick_file_beside_headline(model)
    if not confirm_file(customers):
        return
    show_figure_warnings(customers, with_amounts=False)
    marks = customers.contact_marks()
    left, right = st.columns([1.2, 1], gap="large")
    with right:
        row, who = _pick_customer(customers, marks)
    if row == NO_MATCH:
        with headline_place:
            headline(f"There is no {who}", "Check the spelling, or pick one from the list.")
        return
    status = Status(customers.statuses[row])
    if customers.is_unscored[row] or status is Status.LAPSED:
        with headline_place:
            headline(
                f"{upper_first(who)} has {status.label}",
                "Only active customers have reasons for a risk.",
            )
        return

    rows = np.array([row])
    explanation = explain_scores(customers, rows, model.assumptions.true_rate)
    probability = explanation.total[0]
    contributions = explanation.by_column.iloc[0]
    contributions = contributions[contributions != 0]
    facts = [_describe_value(customers, name, rows) for name in contributions.index]
    with headline_place, st.spinner("Finding the reasons"):
        reasons = top_reasons(customers, rows).table.iloc[0]
    with headline_place:
        chance = model.outcome.words.chance
        if model.window:
            chance += f" {model.window.ahead_text}"
        headline(
            f"The {chance} is {format_percent(probability)} for {who}",
            _describe_bar(customers, row, marks),
        )
        _show_reasons(reasons, may_be_contacted=marks[row] == ContactStatus.ACTIVE)
    with left:
        caption = (
            f"{customers.name} · {model.name}, cross-validated · {who}{window_suffix(model.window)}"
        )
        base_value = explanation.base_value[0]
        show_chart(plot_customer_reasons(facts, contributions, base_value, model.outcome, caption))
    with right:
        _show_what_if(customers, row, contributions, probability)


def _pick_customer(customers: ScoredCustomers, marks: Array) -> tuple[int, str]:
    """Show a select box that suggests the highest scores, and takes any typed ID.

    Returns the customer's row, which is `NO_MATCH` for an unknown ID, and the words that name
    the customer in a sentence.
    """
    dataset = customers.dataset
    id_column = dataset.schema.id_column
    rows = dataset.latest_rows
    ids = dataset.memo("keys", lambda: customer_keys(dataset, id_column).iloc[rows])
    # Taking 1 off the probability puts the barred behind all who may be contacted.
    is_barred = marks[rows] != ContactStatus.ACTIVE
    priority = pd.Series(customers.probability[rows] - is_barred, index=rows)
    suggested_rows = priority.nlargest(_SUGGESTED_CUSTOMERS).index
    likeliest = customers.model.outcome.words.likeliest
    label = f"Pick one of the {likeliest}, or type any {'ID' if id_column else 'row number'}"
    typed_id = st.selectbox(label, ids[suggested_rows].tolist(), accept_new_options=True)
    exact_matches = ids.index[ids == typed_id]
    if len(exact_matches):
        row = exact_matches[0]
    else:
        row = look_up_ids(pd.Series([typed_id.strip()], dtype="str"), ids)[0]
    noun = "customer" if id_column else "row"
    return int(row), f"{noun} {typed_id}"


def _describe_value(customers: ScoredCustomers, name: str, rows: Array) -> str:
    """Word a customer's value for the chart, such as "Tenure: 2 months"."""
    if name == DERIVED_FEATURES:
        return "Segment, and other columns together"
    compared = compare_with_usual(customers.dataset, customers.model.dataset, name, rows)
    return str(compared["fact"][0])


def _show_reasons(reasons: pd.Series, may_be_contacted: bool) -> None:
    """Show a customer's row of `top_reasons`, as an agent would find it on a list."""
    # The first shared reason may also stand in as the first reason, and is said only once.
    shared = reasons["shared_reasons"].removeprefix(reasons["reason_1"]).removeprefix(SEPARATOR)
    lines = [text for text in [*reasons.filter(like="reason_"), shared] if text]
    if not lines:
        st.markdown(":gray[No single column is a clear reason for a higher score.]")
        return
    with st.container(gap=None):
        st.markdown(":gray[What raises it, with what you can act on first:]")
        bullet_list(lines)
        if may_be_contacted and reasons.get("action"):
            st.markdown(f"**Your action:** {escape_markdown(reasons['action'])}")


def _describe_bar(customers: ScoredCustomers, row: int, marks: Array) -> str:
    """Say why the customer must not be contacted, if that is so."""
    if customers.is_inactive[row]:
        return f"This customer has {customers.model.outcome.words.already}."
    if marks[row] == ContactStatus.ACTIVE:
        return ""
    return f"May this customer be contacted? {contact_column(marks[[row]])[0]}."


def _show_what_if(
    customers: ScoredCustomers, row: int, contributions: pd.Series, probability: float
) -> None:
    """Let the analyst change some of the customer's values, and show the score that results."""
    model = customers.model
    labels = unique_labels(
        {column.name: with_unit(column.label, column.unit) for column in model.input_columns}
    )
    # Derived features, such as the segment, are not columns of the file and cannot be edited.
    column_contributions = contributions.drop(DERIVED_FEATURES, errors="ignore")
    choices = model.stored_dataset.reason_choices
    changeable = [column.name for column in model.input_columns if choices.is_changeable(column)]
    can_be_lowered = column_contributions.index.isin(changeable) & (column_contributions > 0)
    if can_be_lowered.any():
        column_contributions = column_contributions[can_be_lowered]
    most_raising = column_contributions.nlargest(_DEFAULT_WHAT_IF_COLUMNS).index
    with st.container(border=True):
        names = st.multiselect(
            "What if these were different?",
            labels,
            default=[name for name in most_raising if name in labels],
            format_func=labels.__getitem__,
        )
        changes = {}
        for place, name in zip(column_grid(len(names), per_row=2), names, strict=False):
            with place:
                changes[name] = _what_if_input(customers, row, name, labels[name])
        new_probability = what_if_probability(customers, row, changes, model.assumptions.true_rate)
        st.metric(
            f"The model would put the {model.outcome.words.chance} at",
            format_percent(new_probability),
            delta=_format_delta(new_probability - probability),
            delta_color="inverse" if model.predicts_loss else "normal",
        )
        st.caption(NOT_CAUSES)


def _what_if_input(
    customers: ScoredCustomers, row: int, name: str, label: str
) -> float | str | None:
    """Show the input for one column, which starts at the customer's own value."""
    values = customers.dataset.features[name]
    is_known = pd.notna(values[row])
    key = f"if-{customers.model.run.id}-{customers.table_hash}-{row}-{name}"
    if customers.dataset.schema.column(name).role is Role.NUMBER:
        # The input is limited to the column's range in the file shown. For a later file, that may
        # go beyond the values that the model learned from.
        has_range = values.notna().any()
        return st.number_input(
            escape_markdown(label),
            min_value=float(values.min()) if has_range else None,
            max_value=float(values.max()) if has_range else None,
            value=float(values[row]) if is_known else None,
            step=1.0,
            format="%g",
            key=key,
        )
    categories = values.cat.categories.tolist()
    index = categories.index(values[row]) if is_known else None
    return st.selectbox(escape_markdown(label), categories, index=index, key=key)


def _format_delta(change: float) -> str | None:
    if abs(change) > _NEGLIGIBLE_CHANGE:
        # `st.metric` points its arrow down only after a hyphen, not after a true minus sign.
        return f"{format_points(change).replace('−', '-')} points"
    return None
