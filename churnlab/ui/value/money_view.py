"""The Value page's first view: the money at risk, by group of value and risk."""

import streamlit as st

from churnlab.charts.value import plot_quadrants, plot_value_at_risk
from churnlab.data.outcome import Outcome
from churnlab.report.wording import value_words, warning_words
from churnlab.text import format_percent
from churnlab.ui.value import group_cards
from churnlab.ui.widgets.charts import show_chart
from churnlab.ui.widgets.downloads import table_button
from churnlab.ui.widgets.figure_warnings import show_figure_warnings
from churnlab.ui.widgets.file_picker import confirm_file, pick_file_beside_headline
from churnlab.ui.widgets.money import value_settings
from churnlab.ui.widgets.money.saving import autosave_assumption, autosave_percentage
from churnlab.ui.widgets.text import bullet_list, headline
from churnlab.value.valuation import Valuation
from churnlab.workflows.scoring.customer_lists import value_list
from churnlab.workflows.scoring.customers import ScoredCustomers, ScoringModel
from churnlab.workflows.scoring.figure_warnings import figure_warnings
from churnlab.workspace.records.datasets import StoredDataset

_COLUMN_WIDTHS = (1.35, 1)
# CVLV is the name by which readers of the paper know these quadrants.
_QUADRANTS_NAME = "Value-by-risk (CVLV) quadrants"
# The slider for the risk cut-off ends at about this many times the base rate, and at 99% at most,
# so that it can be set finely where the outcome is rare.
_RISK_SLIDER_REACH = 5


def show(model: ScoringModel) -> None:
    """Show the groups as a chart and as cards, and below them what the amounts assume."""
    customers, headline_place = pick_file_beside_headline(model)
    if not confirm_file(customers):
        return
    stored = model.stored_dataset
    outcome = model.outcome
    valuation = value_settings.valuation_or_ask(customers)
    with headline_place:
        headline(value_words.headline(valuation, outcome), value_words.detail(valuation, outcome))
    show_figure_warnings(customers)

    caption = _caption(customers, valuation)
    has_quadrants = valuation.value_map.value_cutoff is not None
    left, right = st.columns(_COLUMN_WIDTHS)
    with left:
        if has_quadrants:
            show_chart(plot_quadrants(valuation, outcome, f"{_QUADRANTS_NAME} · {caption}"))
        else:
            show_chart(plot_value_at_risk(valuation, outcome, caption))
            st.caption(
                "Every customer is worth the same, so they are grouped by probability alone."
            )
        _cutoff_sliders(stored, valuation, outcome)
    with right:
        group_cards.show(customers, valuation)

    st.subheader("What these amounts assume", anchor=False)
    left, right = st.columns(_COLUMN_WIDTHS)
    with left:
        bullet_list(value_words.describe_assumptions(stored, valuation, outcome))
        table_button(
            "Download all customers",
            lambda: value_list(customers, valuation),
            f"{customers.name} value",
            help="Those who must not be contacted are marked, and come last.",
        )
    with right:
        value_settings.true_rate_input(stored, valuation, outcome)
    with st.expander("Change the value, margin, currency or horizon", icon=":material/tune:"):
        value_settings.assumptions_form(stored, valuation)


def _caption(customers: ScoredCustomers, valuation: Valuation) -> str:
    model = customers.model
    active_count = len(valuation.value_map.active)
    caption = f"{customers.name} · {model.name}, cross-validated · {active_count:,} customers"
    return caption + warning_words.caption_suffix(figure_warnings(customers))


def _cutoff_sliders(stored: StoredDataset, valuation: Valuation, outcome: Outcome) -> None:
    """Show the sliders for where high value and high risk begin."""
    value_place, risk_place = st.columns(2, gap="large")
    if valuation.value_map.value_cutoff is not None:
        value_place.slider(
            "High value starts at this percentile",
            min_value=1,
            max_value=99,
            **autosave_assumption(stored, "value_percentile"),
        )
    base_rate = stored.assumptions.true_rate or valuation.file_rate
    stored_cutoff = stored.assumptions.risk_cutoff or 0
    reach_in_percent = max(base_rate * (100 * _RISK_SLIDER_REACH), stored_cutoff * 100)
    slider_end = min(99.0, float(round(reach_in_percent + 1)))
    # Changing a slider's range fires a spurious `on_change`, so each range has its own key.
    key_suffix = f"-{stored.id}-{base_rate}-{slider_end}"
    risk_place.slider(
        f"A high {outcome.words.chance} starts at",
        min_value=0.01,
        max_value=slider_end,
        step=0.01,
        format="%.2f%%",
        help=f"By default the base rate, {format_percent(base_rate)}.",
        **autosave_percentage(stored, "risk_cutoff", default=base_rate, key_suffix=key_suffix),
    )
