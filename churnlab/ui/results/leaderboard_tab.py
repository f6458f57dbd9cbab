"""The Leaderboard tab: every model of the dataset, best first, as a table and as a chart."""

import pandas as pd
import streamlit as st

from churnlab.campaigns.backtest import expected_maximum_profit_per_customer
from churnlab.charts.models.comparison import plot_auc_intervals
from churnlab.errors import InputError
from churnlab.evaluation.figure_warnings import blocking_warning
from churnlab.evaluation.metrics import METRICS
from churnlab.text import format_count, format_duration, format_money
from churnlab.ui import cache
from churnlab.ui.widgets.charts import show_chart
from churnlab.ui.widgets.model_picker import LeaderboardView
from churnlab.ui.widgets.text import escape_markdown
from churnlab.workflows.scoring.figure_warnings import figure_warnings
from churnlab.workflows.scoring.valuation import value_scored_customers
from churnlab.workspace.leaderboard import LeaderboardEntry

_VERDICT_LABELS = {
    "recommended": "Recommended",
    "tied": "Tied",
    "behind": "Behind",
    "ahead": "Ahead on test",
}
_MAX_CHARTED_MODELS = 10
# Each profit needs its model's test scores, which a full workspace would take seconds to load.
_MAX_VALUED_MODELS = 30
_VERDICT_HELP = (
    "The order and the recommendation come from validation loss on the development rows; the test "
    "rows only report. “Tied” means that the 95% interval of a model's AUC difference from the "
    "recommended one, on the same resampled customers, includes zero; “Behind” and “Ahead on test” "
    "mean that it does not."
)
_PROFIT_HELP = (
    "Expected maximum profit for each customer in the file: what contacting down the ranking earns "
    "on the test rows, if you stop at the best point. It uses the Campaign page's costs, over "
    "acceptance rates around 30%. Without a margin, it is revenue less those costs. "
    f"It is given for the best {_MAX_VALUED_MODELS} models."
)
_TIME_HELP = (
    "The time of all the candidates that were tried for the model. For a model with segments, a "
    "choice of columns or other stages, the rest of its run counts too."
)


def show(leaderboard: LeaderboardView) -> None:
    """Show the table of models and, below it, the notes and the chart of their AUC intervals."""
    table = pd.DataFrame([_table_row(entry) for entry in leaderboard.entries])
    profit_heading = "Max. profit" if leaderboard.dataset.assumptions.margin else "Max. gain"
    if profits := _maximum_profits(leaderboard):
        table.insert(table.columns.get_loc("Test AUC") + 1, profit_heading, profits)
    # Unlike `st.dataframe`, this wraps a long name instead of cutting it. Its cells are Markdown.
    st.table(
        table.map(escape_markdown),
        hide_index=True,
        border="horizontal",
        alt="The models, best first",
    )
    notes = {
        "Verdict": _VERDICT_HELP,
        "Test AUC": METRICS["roc_auc"].help,
        profit_heading: _PROFIT_HELP,
        "Validation loss": METRICS["log_loss"].help,
        "Time": _TIME_HELP,
    }
    with st.expander("What the columns mean", type="compact"):
        for heading in table.columns.intersection(list(notes)):
            st.caption(f"**{heading}:** {notes[heading]}")
    charted_entries = leaderboard.entries[:_MAX_CHARTED_MODELS]
    models = [leaderboard.compared_model(entry) for entry in charted_entries]
    caption = leaderboard.test_caption(with_model=False)
    show_chart(plot_auc_intervals(models, _chart_title(leaderboard), caption))


def _table_row(entry: LeaderboardEntry) -> dict[str, str]:
    assessment = entry.report.assessment
    low, high = assessment.intervals["roc_auc"]
    if entry.excluded_columns:
        verdict = "Uses a left-out column"
    elif not assessment.beats_chance:
        verdict = "Not proven"
    else:
        verdict = _VERDICT_LABELS[entry.standing.verdict]
    return {
        "Model": entry.name,
        "Verdict": verdict,
        "Test AUC": _unbroken(f"{assessment.test['roc_auc']:.3f} ({low:.3f} to {high:.3f})"),
        "Validation loss": f"{assessment.validation['log_loss']:.4f}",
        "Time": _unbroken(format_duration(entry.seconds)),
    }


def _unbroken(figure: str) -> str:
    """Keep a figure on one line, so that it is a long name that wraps."""
    return figure.replace(" ", "\N{NO-BREAK SPACE}")


def _maximum_profits(leaderboard: LeaderboardView) -> list[str]:
    """Return each model's expected maximum profit, or nothing if amounts cannot be given."""
    model = cache.model(leaderboard.chosen)
    stored = leaderboard.dataset
    if blocking_warning(figure_warnings(model.training_customers)):
        return []
    try:
        valuation = value_scored_customers(model.training_customers, stored.assumptions)
    except InputError:
        return []
    terms = stored.campaign_settings.offer_terms(valuation.default_costs, model.predicts_loss)
    profits = [
        expected_maximum_profit_per_customer(valuation, terms, leaderboard.test_scores(entry))
        for entry in leaderboard.entries[:_MAX_VALUED_MODELS]
    ]
    cells = [format_money(profit, stored.assumptions.currency) for profit in profits]
    return cells + ["–"] * (len(leaderboard.entries) - len(cells))


def _chart_title(leaderboard: LeaderboardView) -> str:
    best = leaderboard.entries[0]
    if not best.report.assessment.beats_chance:
        return f"Even the best model, {best.name}, is not proven"
    if best.excluded_columns:
        return "Every model uses a column that is now left out"
    title = f"{best.name} is recommended"
    tied_count = sum(entry.standing.verdict == "tied" for entry in leaderboard.entries)
    if tied_count:
        title += f", and is tied with {format_count(tied_count, 'other model')}"
    return title
