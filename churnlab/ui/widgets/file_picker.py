"""The New data page's parts, and the choice of a file that the Campaign page shares with it."""

from typing import Any

import streamlit as st

from churnlab.charts.data import changes as charts
from churnlab.data.files.formats.base import InputFile
from churnlab.data.matching import NEW_CUSTOMER
from churnlab.data.origin import ReadOptions
from churnlab.errors import InputError
from churnlab.text import format_count, format_percent, quote_names
from churnlab.ui import cache, parts
from churnlab.ui.widgets import column_rates, uploads
from churnlab.value.base_rate import shift_to_true_rate
from churnlab.value.outcome_window import UnknownWindowError
from churnlab.workflows.scoring import later_files
from churnlab.workflows.scoring.customers import ScoredCustomers, ScoringModel
from churnlab.workflows.scoring.projection import ChurnRateNeededError
from churnlab.workflows.scoring.valuation import value_scored_customers


def _choose(dataset_id: str, table: str) -> None:
    st.session_state[f"file-{dataset_id}"] = table


def uploader(label: str, model: ScoringModel) -> None:
    def store(files: list[InputFile], reading: ReadOptions) -> None:
        customers = later_files.read_later_customers(model, files, reading)
        if not customers.is_later:
            raise InputError(
                "This is the file that the model learned from. Its scores are on the Value page."
            )
        customers.check_outcomes()
        later_files.store_later_file(customers)
        _choose(model.dataset_id, customers.table_hash)

    uploads.upload_and_store(label, f"later-{model.dataset_id}", ReadOptions(), store)


def pick_file(model: ScoringModel, toolbar: Any, with_first: bool) -> str | None:
    """The hash of the newest file, until the analyst picks another."""
    dataset = model.dataset_id
    names = {
        file.id: file.name
        for file in reversed(
            later_files.oldest_first(model.workspace.later_files.undamaged(dataset))
        )
    }
    names |= {dataset: "The first file"} if with_first else {}
    chosen = next(
        (key for key in (st.session_state.get(f"file-{dataset}"), *names) if key in names), None
    )
    if len(names) > 1:
        look = {"label_visibility": "collapsed", "icon": ":material/calendar_month:", "width": 200}
        setting = parts.autosave("file-box", chosen, lambda table: _choose(dataset, table))
        toolbar.selectbox("File", names, format_func=names.get, **look, **setting)
    return chosen


def picked_beside_headline(model: ScoringModel) -> tuple[ScoredCustomers, Any]:
    """For a page whose toolbar is full. Also returns the place for its headline."""
    row = st.container(horizontal=True, vertical_alignment="center")
    top = row.container()
    return cache.customers(model, pick_file(model, row, with_first=True) or model.dataset_id), top


def confirm_drift(customers: ScoredCustomers) -> bool:
    """Scores from a column that no longer means what it did are held back until the analyst vouches for it."""
    broken = [drift.sentence for drift in customers.drifts if drift.state == "broken"]
    if not broken:
        return True
    st.warning(
        parts.escape_markdown(
            f"{' '.join(broken)} Unless that is real, the scores are wrong: export the file like the first."
        )
    )
    shelf = cache.workspace().later_files
    file = shelf.get(customers.table_hash, customers.model.dataset_id)
    setting = parts.autosave(
        "accepted", file.accepted, lambda accepted: shelf.update(file, accepted=accepted)
    )
    return st.checkbox("These changes are real: use the scores", **setting)


def answer(customers: ScoredCustomers, accepted: bool) -> None:
    changed = [drift for drift in customers.drifts if drift.state != "steady"]
    count = format_count(len(customers.dataset.latest_rows), "customer")
    labels = quote_names((drift.column.label for drift in changed), max_names=3)
    if not accepted and any(drift.state == "broken" for drift in changed):
        parts.headline(
            "This file cannot be compared with the first as it is", f"{customers.name} has {count}."
        )
    elif changed:
        advice = (
            "Scores are less sure for customers unlike the first ones. If it lasts, train again."
        )
        parts.headline(
            f"Scored {count}; {labels} {'has' if len(changed) == 1 else 'have'} changed",
            f"{changed[0].sentence} {advice}",
        )
    else:
        detail = f"None of the {len(customers.drifts)} columns in use has clearly changed."
        parts.headline(f"Scored {count}; the file looks like the first", detail)


def figures(customers: ScoredCustomers) -> None:
    model, words = customers.model, customers.model.outcome.words

    def mean(scored: ScoredCustomers) -> str:
        rows = scored.dataset.latest_rows[~scored.is_inactive[scored.dataset.latest_rows]]
        probability = shift_to_true_rate(
            scored.probability[rows], model.dataset.outcome_rate, model.assumptions.true_rate
        )
        return format_percent(probability.mean()) if len(rows) else "None"

    rows = customers.dataset.latest_rows
    absent = later_files.missing_from_later_file(customers).sum()
    matched = [
        (
            "New customers",
            f"{(customers.training_rows[rows] == NEW_CUSTOMER).sum():,}",
            "Their ID is not in the first file.",
        ),
        (
            "No longer in the file",
            f"{absent:,}",
            f"Of those who {words.remaining} in the first file.",
        ),
    ]
    about = f"Of those who {words.remaining}."
    ahead = f" {model.window.ahead_text}" if model.window else ""
    parts.key_figures(
        (f"Average {words.chance}{ahead}", mean(customers), about),
        ("In the first file", mean(model.training_customers), about),
        *(matched if _has_ids(customers) else []),
    )


def _has_ids(customers: ScoredCustomers) -> bool:
    return customers.dataset.ids is not None and customers.model.dataset.ids is not None


def _source(customers: ScoredCustomers) -> str:
    return f"{customers.name} against {customers.model.stored_dataset.name} · {len(customers.dataset.latest_rows):,} customers"


def changes(customers: ScoredCustomers) -> None:
    drifts, old, new = (
        {drift.column.name: drift for drift in customers.drifts},
        customers.model.dataset,
        customers.dataset,
    )
    left, right = st.columns(2)
    with left:
        parts.show_chart(charts.plot_drift(customers.drifts, _source(customers)))
    with right:
        name = column_rates.pick_column(
            "Look at one column", [drift.column for drift in customers.drifts], next(iter(drifts))
        )
        drift, words = drifts[name], customers.model.outcome.words
        before, after = (
            one.column_values(drift.column).iloc[rows]
            for one, rows in zip((old, new), drift.compared_rows, strict=True)
        )
        remaining = (
            old.is_inactive[old.current_rows].any()
            and not old.is_inactive[drift.compared_rows[0]].any()
        )
        source = _source(customers) + f" · the first without those who had {words.already}" * bool(
            remaining
        )
        parts.show_chart(charts.plot_column_change(drift, before, after, source))


def moves(customers: ScoredCustomers) -> None:
    model = customers.model
    if not _has_ids(customers):
        st.info("Both files need a customer ID to show who has moved.")
        return
    if model.assumptions.source is None:
        st.page_link(
            "pages/value.py",
            label="First say what a customer is worth",
            icon=":material/arrow_forward:",
        )
        return
    try:
        before, after = (
            value_scored_customers(scored, model.assumptions)
            for scored in (model.training_customers, customers)
        )
    except (UnknownWindowError, ChurnRateNeededError):
        st.page_link(
            "pages/value.py",
            label="First say when these customers left",
            icon=":material/arrow_forward:",
        )
        return
    found = later_files.group_moves(customers, before, after)
    parts.show_chart(
        charts.plot_group_transitions(
            found, [totals.group.name for totals in before.value_map.totals], _source(customers)
        )
    )
    parts.table_button(
        "Download those who moved",
        lambda: later_files.moved_customer_list(customers, found),
        f"{customers.name} movers",
    )
