"""The New data page's last tab: how the model did on later outcomes."""

import streamlit as st

from churnlab.charts import performance
from churnlab.charts.frame import within
from churnlab.charts.style import BLUE
from churnlab.text import listed, percent
from churnlab.ui import parts
from churnlab.workflows import later
from churnlab.workflows.customers import Customers, Model


def show(customers: Customers) -> None:
    model, found = customers.model, later.held_up(customers)
    source, words = f"{customers.name} · {model.name}{within(model.window)}", model.outcome.words
    if found is None:
        _without_outcomes(customers, source)
        return
    st.markdown(
        f"{_verdict(model, found)} It expected a {words.rate} of {percent(found.rows.probability.mean())}, and the "
        f"file has {percent(found.rows.labels.mean())}."
    )
    if found.repeated > 0.1:
        st.caption(
            f"The first file already had {found.repeated:.0%} of these {words.people}, so this is no fresh test."
        )
    arguments = (found.rows, model.outcome, BLUE, f"{source} · {len(found.rows.labels):,} rows")
    parts.side_by_side(performance.lift(*arguments), performance.calibration(*arguments))


def _without_outcomes(customers: Customers, source: str) -> None:
    model, found = customers.model, later.held_up_by_absence(customers)
    if model.dataset.source.built:
        st.info("This file cannot test the first one's scores yet. Upload it on Data to test and train on it.")
    elif found is None:
        needed = f"ten customers or more of each kind in {listed([model.outcome.column])}"
        st.info(parts.md(f"This needs {needed}. Upload the file again with them, or together with a file of outcomes."))
    elif st.toggle(f"The {found.rows.labels.sum():,} customers who are no longer in the file have left"):
        st.markdown(f"{_verdict(model, found)} This tests the scores that they had in the first file.")
        about = f"{source} · {len(found.rows.labels):,} customers of the first file"
        parts.side_by_side(performance.lift(found.rows, model.outcome, BLUE, about))


def _verdict(model: Model, found: later.HeldUp) -> str:
    judged, (low, high) = model.report.assessment, found.interval
    verdict = "The model has weakened" if high < judged.intervals["roc_auc"][0] else "No clear loss of accuracy"
    return (
        f"**{verdict}**: its AUC here is {found.auc:.3f} (95% interval {low:.3f} to {high:.3f}), against "
        f"{judged.test['roc_auc']:.3f} on the test rows."
    )
