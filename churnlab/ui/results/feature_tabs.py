"""The Results tabs about columns: which ones matter most, and which a feature selection kept."""

import pandas as pd
import streamlit as st

from churnlab.charts.data.links import plot_table_gains
from churnlab.charts.models.performance import plot_permutation_importance
from churnlab.charts.models.selection import plot_kept_columns, plot_subset_front
from churnlab.models.features.selection import SelectionRecipe
from churnlab.ui import cache
from churnlab.ui.widgets.charts import show_chart, show_side_by_side
from churnlab.ui.widgets.column_rates import pick_column, show_outcome_rates
from churnlab.ui.widgets.model_picker import LeaderboardView


def show_drivers(leaderboard: LeaderboardView) -> None:
    """Chart the columns' permutation importance, and the outcome rate by one of them."""
    drivers = leaderboard.chosen.report.drivers
    dataset = cache.run_dataset(leaderboard.chosen.run)
    left, right = st.columns(2)
    with left:
        colour = leaderboard.colour(leaderboard.chosen)
        caption = leaderboard.development_caption()
        show_chart(plot_permutation_importance(drivers, dataset.schema, colour, caption))
    with right:
        columns = [dataset.schema.column(driver.column) for driver in drivers if driver.column]
        label = f"{leaderboard.outcome.words.rate.capitalize()} by"
        name = pick_column(label, columns, default_name=columns[0].name)
        show_outcome_rates(dataset, name, leaderboard.dataset)
    st.caption(
        "These are associations, not causes. Columns that say the same thing share their "
        "importance."
    )


def show_table_gains(leaderboard: LeaderboardView) -> None:
    """Chart what each related table adds, and list the columns that it gave."""
    stored = leaderboard.dataset
    related = stored.related
    assert related is not None
    left, right = st.columns(2)
    with left:
        show_chart(plot_table_gains(related.gains, related.main.name, stored.name))
    with right:
        used = {
            column.name: column.label for column in leaderboard.chosen.run.request.roles.features
        }
        rows = [
            (table.name, used[name])
            for table in related.tables
            for name in related.columns_from(table.name)
            if name in used
        ]
        if rows:
            st.dataframe(pd.DataFrame(rows, columns=["Table", "Column"]), hide_index=True)
    st.caption(
        "Each table is measured on top of those above it, so one that only repeats another adds "
        "nothing. Next month, you need only the tables that gave columns. The test rows took no "
        "part in this, and the gains are a little optimistic, as the same rows chose the columns."
    )


def show_chosen_columns(leaderboard: LeaderboardView) -> None:
    """Chart the columns that the run's fits kept, and the subsets that one fit's search tried."""
    run = leaderboard.chosen.run
    recipe = run.request.catalogue_entry.selection or run.request.selection or SelectionRecipe()
    # The search minimises alpha * error + (1 - alpha) * the share of columns kept.
    error_weight = recipe.alpha / (1 - recipe.alpha)
    fit_count = len(run.selections)
    charts_place = st.container()
    fit_number = st.segmented_control(
        "The search of which fit?", range(1, fit_count + 1), default=1, required=True
    )
    st.caption(
        "A model is four fits, and each chose its columns from its own training rows, so the test "
        "stays fair. Archimedes search weighs error against the share of columns, "
        f"{error_weight:.0f} to 1. The AUC on the right guided that search and is optimistic; the "
        "model's own is at the top of the page."
    )
    caption = f"{leaderboard.dataset.name} · {run.name} · development rows"
    fit_caption = f"{caption} · fit {fit_number} of {fit_count}"
    with charts_place:
        show_side_by_side(
            plot_kept_columns(run.selections, run.request.roles, caption),
            plot_subset_front(run.selections[fit_number - 1], fit_caption),
        )
