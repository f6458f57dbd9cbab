"""The Value page's second view: which columns move the scores of the whole file, and how."""

import streamlit as st

from churnlab.charts.chart import window_suffix
from churnlab.charts.models.reasons import plot_column_effects, plot_strongest_effects
from churnlab.ui import cache
from churnlab.ui.widgets.charts import show_chart
from churnlab.ui.widgets.column_rates import pick_column
from churnlab.ui.widgets.figure_warnings import confirm_scores, show_figure_warnings
from churnlab.ui.widgets.file_picker import SHOW_ANYWAY
from churnlab.ui.widgets.text import headline
from churnlab.workflows.scoring.customers import ScoringModel

NOT_CAUSES = (
    "These are associations, not causes: changing a column need not change what a customer does."
)


def show(model: ScoringModel) -> None:
    """Chart the strongest effects on the score, and the effects of one column's values."""
    if not confirm_scores(model.training_customers, SHOW_ANYWAY):
        return
    schema = model.dataset.schema
    effects = cache.driver_effects(model)
    # The strongest column comes first. All tables cover the same sample, so any gives its size.
    columns = [schema.column(name) for name in effects]
    strongest_name = columns[0].name
    sample_size = effects[strongest_name]["customers"].sum()
    caption = (
        f"{model.stored_dataset.name} · {model.name} · averages over a sample of {sample_size:,} "
        f"customers{window_suffix(model.window)}"
    )
    chart = plot_strongest_effects(effects, schema, model.outcome, caption)
    headline(
        chart.title, f"Each bar is what the model adds to a typical customer's score. {NOT_CAUSES}"
    )
    show_figure_warnings(model.training_customers, with_amounts=False)
    left, right = st.columns(2)
    with left:
        show_chart(chart)
    with right:
        name = pick_column("How one column moves the score", columns, strongest_name)
        show_chart(plot_column_effects(effects[name], schema.column(name), model.outcome, caption))
