"""The New data page's last tab: how the model did on later outcomes."""

import streamlit as st

from churnlab.charts.chart import window_suffix
from churnlab.charts.models import performance
from churnlab.charts.style import BLUE
from churnlab.text import format_percent, quote_names
from churnlab.ui import parts
from churnlab.workflows.scoring import later_files
from churnlab.workflows.scoring.customers import ScoredCustomers, ScoringModel


def show(customers: ScoredCustomers) -> None:
    model, found = customers.model, later_files.later_performance(customers)
    source, words = (
        f"{customers.name} · {model.name}{window_suffix(model.window)}",
        model.outcome.words,
    )
    if found is None:
        _without_outcomes(customers, source)
        return
    st.markdown(
        f"{_verdict(model, found)} It expected a {words.rate} of {format_percent(found.scores.probability.mean())}, and the "
        f"file has {format_percent(found.scores.labels.mean())}."
    )
    if found.repeated_share > 0.1:
        st.caption(
            f"The first file already had {found.repeated_share:.0%} of these {words.people}, so this is no fresh test."
        )
    arguments = (found.scores, model.outcome, BLUE, f"{source} · {len(found.scores.labels):,} rows")
    parts.show_side_by_side(
        performance.plot_lift(*arguments), performance.plot_calibration(*arguments)
    )


def _without_outcomes(customers: ScoredCustomers, source: str) -> None:
    model, found = customers.model, later_files.later_performance_by_absence(customers)
    if model.dataset.source.is_built:
        st.info(
            "This file cannot test the first one's scores yet. Upload it on Data to test and train on it."
        )
    elif found is None:
        needed = f"ten customers or more of each kind in {quote_names([model.outcome.column])}"
        st.info(
            parts.escape_markdown(
                f"This needs {needed}. Upload the file again with them, or together with a file of outcomes."
            )
        )
    elif st.toggle(
        f"The {found.scores.labels.sum():,} customers who are no longer in the file have left"
    ):
        st.markdown(
            f"{_verdict(model, found)} This tests the scores that they had in the first file."
        )
        about = f"{source} · {len(found.scores.labels):,} customers of the first file"
        parts.show_side_by_side(performance.plot_lift(found.scores, model.outcome, BLUE, about))


def _verdict(model: ScoringModel, found: later_files.LaterPerformance) -> str:
    judged, (low, high) = model.report.assessment, found.interval
    verdict = (
        "The model has weakened"
        if high < judged.intervals["roc_auc"][0]
        else "No clear loss of accuracy"
    )
    return (
        f"**{verdict}**: its AUC here is {found.auc:.3f} (95% interval {low:.3f} to {high:.3f}), against "
        f"{judged.test['roc_auc']:.3f} on the test rows."
    )
