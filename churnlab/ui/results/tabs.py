"""Which tabs the Results page has for a model."""

from collections.abc import Callable

from churnlab.ui.results import (
    comparison_tabs,
    feature_tabs,
    leaderboard_tab,
    performance_tabs,
    stages_tab,
    tuning_tab,
)
from churnlab.ui.widgets.model_picker import LeaderboardView


def tabs_for(leaderboard: LeaderboardView) -> dict[str, Callable[[LeaderboardView], None]]:
    """Return the label of each tab for the chosen model, and the function that draws it."""
    entry = leaderboard.chosen
    tabs: dict[str, Callable[[LeaderboardView], None]] = {
        "Leaderboard": leaderboard_tab.show,
        "Confusion matrix": performance_tabs.show_confusion_matrix,
        "ROC and precision-recall": comparison_tabs.show_curves,
        "Lift and calibration": performance_tabs.show_lift_and_calibration,
        "Drivers": feature_tabs.show_drivers,
        "Pareto front": comparison_tabs.show_pareto_front,
        "All metrics": performance_tabs.show_all_metrics,
        "Tuning": tuning_tab.show,
    }
    related = leaderboard.dataset.related
    if related and related.gains:
        tabs["Tables"] = feature_tabs.show_table_gains
    has_stages = stages_tab.has_stages(entry)
    if has_stages:
        tabs["Stages"] = stages_tab.show
    if entry.run.selections and (entry.run.request.added_selection or has_stages):
        tabs["Chosen columns"] = feature_tabs.show_chosen_columns
    return tabs
