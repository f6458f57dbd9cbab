"""The New data page's parts, and the choice of a file that the Campaign page shares with it."""

from typing import Any

import streamlit as st

from churnlab.charts import later as charts
from churnlab.data.files.grid import File
from churnlab.data.matching import NEW_CUSTOMER
from churnlab.data.origin import Reading
from churnlab.errors import InputError
from churnlab.text import counted, listed, percent
from churnlab.ui import asking, parts, rates, stored
from churnlab.value.lifetime import at_true_rate
from churnlab.workflows import later
from churnlab.workflows.customers import Customers, Model
from churnlab.workflows.projection import RateNeeded
from churnlab.workflows.valuation import value_scored
from churnlab.workflows.windows import WindowQuestion


def _choose(dataset_id: str, table: str) -> None:
    st.session_state[f"file-{dataset_id}"] = table


def uploader(label: str, model: Model) -> None:
    def store(files: list[File], reading: Reading) -> None:
        customers = later.read_later(model, files, reading)
        if not customers.is_later:
            raise InputError("This is the file that the model learned from. Its scores are on the Value page.")
        customers.check_outcomes()
        later.keep(customers)
        _choose(model.dataset_id, customers.table)

    asking.receive(label, f"later-{model.dataset_id}", Reading(), store)


def pick_file(model: Model, toolbar: Any, with_first: bool) -> str | None:
    """The hash of the newest file, until the analyst picks another."""
    dataset = model.dataset_id
    names = {file.id: file.name for file in reversed(later.by_age(model.workspace.later_files.readable(dataset)))}
    names |= {dataset: "The first file"} if with_first else {}
    chosen = next((key for key in (st.session_state.get(f"file-{dataset}"), *names) if key in names), None)
    if len(names) > 1:
        look = {"label_visibility": "collapsed", "icon": ":material/calendar_month:", "width": 200}
        setting = parts.saved("file-box", chosen, lambda table: _choose(dataset, table))
        toolbar.selectbox("File", names, format_func=names.get, **look, **setting)
    return chosen


def picked_beside_headline(model: Model) -> tuple[Customers, Any]:
    """For a page whose toolbar is full. Also returns the place for its headline."""
    row = st.container(horizontal=True, vertical_alignment="center")
    top = row.container()
    return stored.customers(model, pick_file(model, row, with_first=True) or model.dataset_id), top


def trusted(customers: Customers) -> bool:
    """Scores from a column that no longer means what it did are held back until the analyst vouches for it."""
    broken = [drift.sentence for drift in customers.drifts if drift.state == "broken"]
    if not broken:
        return True
    st.warning(
        parts.md(f"{' '.join(broken)} Unless that is real, the scores are wrong: export the file like the first.")
    )
    shelf = stored.workspace().later_files
    file = shelf.get(customers.table, customers.model.dataset_id)
    setting = parts.saved("accepted", file.accepted, lambda accepted: shelf.update(file, accepted=accepted))
    return st.checkbox("These changes are real: use the scores", **setting)


def answer(customers: Customers, accepted: bool) -> None:
    changed = [drift for drift in customers.drifts if drift.state != "steady"]
    count = counted(len(customers.dataset.latest_rows), "customer")
    labels = listed((drift.column.label for drift in changed), most=3)
    if not accepted and any(drift.state == "broken" for drift in changed):
        parts.headline("This file cannot be compared with the first as it is", f"{customers.name} has {count}.")
    elif changed:
        advice = "Scores are less sure for customers unlike the first ones. If it lasts, train again."
        parts.headline(
            f"Scored {count}; {labels} {'has' if len(changed) == 1 else 'have'} changed",
            f"{changed[0].sentence} {advice}",
        )
    else:
        detail = f"None of the {len(customers.drifts)} columns in use has clearly changed."
        parts.headline(f"Scored {count}; the file looks like the first", detail)


def figures(customers: Customers) -> None:
    model, words = customers.model, customers.model.outcome.words

    def mean(scored: Customers) -> str:
        rows = scored.dataset.latest_rows[~scored.already[scored.dataset.latest_rows]]
        probability = at_true_rate(scored.probability[rows], model.dataset.rate, model.assumptions.true_rate)
        return percent(probability.mean()) if len(rows) else "None"

    rows = customers.dataset.latest_rows
    absent = later.gone(customers).sum()
    matched = [
        (
            "New customers",
            f"{(customers.previous[rows] == NEW_CUSTOMER).sum():,}",
            "Their ID is not in the first file.",
        ),
        ("No longer in the file", f"{absent:,}", f"Of those who {words.remaining} in the first file."),
    ]
    about = f"Of those who {words.remaining}."
    ahead = f" {model.window.ahead}" if model.window else ""
    parts.figures(
        (f"Average {words.chance}{ahead}", mean(customers), about),
        ("In the first file", mean(model.own), about),
        *(matched if _has_ids(customers) else []),
    )


def _has_ids(customers: Customers) -> bool:
    return customers.dataset.ids is not None and customers.model.dataset.ids is not None


def _source(customers: Customers) -> str:
    return f"{customers.name} against {customers.model.stored.name} · {len(customers.dataset.latest_rows):,} customers"


def changes(customers: Customers) -> None:
    drifts, old, new = (
        {drift.column.name: drift for drift in customers.drifts},
        customers.model.dataset,
        customers.dataset,
    )
    left, right = st.columns(2)
    with left:
        parts.show(charts.drift(customers.drifts, _source(customers)))
    with right:
        name = rates.pick_column("Look at one column", [drift.column for drift in customers.drifts], next(iter(drifts)))
        drift, words = drifts[name], customers.model.outcome.words
        before, after = (one.values(drift.column).iloc[rows] for one, rows in zip((old, new), drift.rows, strict=True))
        remaining = old.already[old.current_rows].any() and not old.already[drift.rows[0]].any()
        source = _source(customers) + f" · the first without those who had {words.already}" * bool(remaining)
        parts.show(charts.then_and_now(drift, before, after, source))


def moves(customers: Customers) -> None:
    model = customers.model
    if not _has_ids(customers):
        st.info("Both files need a customer ID to show who has moved.")
        return
    if model.assumptions.source is None:
        st.page_link("pages/value.py", label="First say what a customer is worth", icon=":material/arrow_forward:")
        return
    try:
        before, after = (value_scored(scored, model.assumptions) for scored in (model.own, customers))
    except (WindowQuestion, RateNeeded):
        st.page_link("pages/value.py", label="First say when these customers left", icon=":material/arrow_forward:")
        return
    found = later.moves(customers, before, after)
    parts.show(charts.moves(found, [totals.group.name for totals in before.map.totals], _source(customers)))
    parts.download("Download those who moved", lambda: later.movers(customers, found), f"{customers.name} movers")
