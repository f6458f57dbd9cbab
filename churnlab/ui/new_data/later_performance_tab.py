"""The tab "How the model held up": the model's accuracy on the outcomes of a later file."""

import streamlit as st

from churnlab.charts.chart import window_suffix
from churnlab.charts.models.performance import plot_calibration, plot_lift
from churnlab.charts.style import BLUE
from churnlab.evaluation.later_performance import LaterPerformance
from churnlab.report.wording.warning_words import describe_auc
from churnlab.text import format_count, format_percent, quote_names
from churnlab.ui.new_data.overview import ABSENT_HAVE_LEFT
from churnlab.ui.widgets.charts import show_side_by_side
from churnlab.ui.widgets.text import escape_markdown
from churnlab.workflows.scoring.customers import ScoredCustomers, ScoringModel
from churnlab.workflows.scoring.later_performance import (
    later_performance,
    later_performance_by_absence,
)

_VERDICTS = {
    "failed": "The model has failed",
    "weakened": "The model has weakened",
    "held": "No clear loss of accuracy",
    "unclear": "This file cannot tell whether the model still works",
}


def show(customers: ScoredCustomers) -> None:
    """Compare the later AUC with the test's, and chart the later lift and calibration."""
    model = customers.model
    words = model.outcome.words
    caption = f"{customers.name} · {model.name}{window_suffix(model.window)}"
    performance = later_performance(customers)
    if performance is None:
        _show_without_outcomes(customers, caption)
        return
    scores = performance.scores
    expected_rate = format_percent(scores.probability.mean())
    observed_rate = format_percent(scores.labels.mean())
    st.markdown(
        f"{_verdict(model, performance)} It expected a {words.rate} of {expected_rate}, and these "
        f"rows have {observed_rate}."
    )
    _note_unfair_rows(performance)
    caption += f" · {len(scores.labels):,} rows"
    show_side_by_side(
        plot_lift(scores, model.outcome, BLUE, caption),
        plot_calibration(scores, model.outcome, BLUE, caption),
    )


def _show_without_outcomes(customers: ScoredCustomers, caption: str) -> None:
    """Offer to count absent customers as leavers, or say what a test of the scores would need."""
    model = customers.model
    performance = later_performance_by_absence(customers)
    if model.dataset.source.is_built:
        st.info(
            "This file cannot test each customer's score. **History** checks the forecast once its "
            "window is over, and **Train on the newest** tests a new model on the latest window."
        )
        return
    if performance is None:
        advice = (
            "This needs ten customers or more of each kind in "
            f"{quote_names([model.outcome.column])}. Upload the file again with them, or together "
            "with a file of outcomes."
        )
        st.info(escape_markdown(advice))
        return
    scores = performance.scores
    if not customers.absent_have_left:
        st.info(f"To test the model on those who are missing, tick “{ABSENT_HAVE_LEFT}” above.")
        return
    verdict = _verdict(model, performance)
    st.markdown(f"{verdict} This tests the scores that they had in the first file.")
    caption += f" · {len(scores.labels):,} customers of the first file"
    show_side_by_side(plot_lift(scores, model.outcome, BLUE, caption))


def _note_unfair_rows(performance: LaterPerformance) -> None:
    """Name the rows that are no test of the model, and say whether they were left out."""
    kinds = []
    if performance.known_rows:
        kinds.append(f"{format_count(performance.known_rows, 'outcome')} known from the first file")
    if performance.contacted_rows:
        kinds.append(f"{format_count(performance.contacted_rows, 'contact')} of a campaign")
    if not performance.is_fresh:
        st.caption(f"This is no fresh test, as it rests on {' and '.join(kinds)}.")
    elif kinds:
        st.caption(f"These are no test of the model, and are left out: {' and '.join(kinds)}.")


def _verdict(model: ScoringModel, performance: LaterPerformance) -> str:
    assessment = model.report.assessment
    verdict = _VERDICTS[performance.verdict(assessment)]
    return (
        f"**{verdict}**: its AUC here is {describe_auc(performance.auc, performance.interval)}, "
        f"against {assessment.test['roc_auc']:.3f} on the test rows."
    )
