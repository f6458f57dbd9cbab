"""How good is it, and which is best?"""

from collections.abc import Callable

from churnlab.charts.models.performance import describe_top_decile
from churnlab.evaluation.curves import decile_lift
from churnlab.evaluation.metrics import METRICS
from churnlab.text import format_percent
from churnlab.ui import cache, parts, shell
from churnlab.ui.results import performance_tabs, stages_tab
from churnlab.ui.widgets.model_picker import (
    LeaderboardView,
    pick_model,
    show_leaderboard,
    warn_if_nothing_found,
)

TABS = {
    "Leaderboard": show_leaderboard,
    "Confusion matrix": performance_tabs.confusion,
    "ROC and precision-recall": performance_tabs.curves,
    "Lift and calibration": performance_tabs.lift,
    "Drivers": performance_tabs.drivers,
    "Pareto front": performance_tabs.pareto,
    "All metrics": performance_tabs.metrics,
    "Tuning": performance_tabs.search,
}

current, toolbar = shell.enter_with_dataset()
board = pick_model(current, toolbar)
entry, words = board.chosen, board.outcome.words
rows, judged = cache.test_rows(entry), entry.report.assessment
with toolbar:
    parts.rename_or_delete_run(entry.run)

if not warn_if_nothing_found(entry):
    detail = f"Measured on {len(rows.labels):,} test customers whom {entry.name} never saw"
    detail += f", {rows.labels.sum():,} of them {words.people}"
    detail += f" within {board.window.length_text}." if board.window else "."
    if current.assumptions.true_rate:
        detail += f" Figures here are at the file's {words.rate}; Value uses the true one."
    if note := cache.test_note(entry.run):
        detail += f" {note}"
    parts.headline(describe_top_decile(rows, board.outcome), detail)

low, high = judged.intervals["roc_auc"]
at_threshold = f"At the default threshold of {format_percent(judged.threshold)}."
parts.key_figures(
    (
        "AUC",
        f"{judged.test['roc_auc']:.3f}",
        f"{METRICS['roc_auc'].help} The 95% interval is {low:.3f} to {high:.3f}.",
    ),
    (
        f"Lift in the {words.likeliest} 10%",
        f"{decile_lift(rows)[1]:.1f}×",
        f"Their {words.rate}, as a multiple of everyone's.",
    ),
    (
        f"{words.people.capitalize()} found (recall)",
        format_percent(judged.test["recall"]),
        f"{METRICS['recall'].help} {at_threshold}",
    ),
    (
        "Flags that are right (precision)",
        format_percent(judged.test["precision"]),
        f"{METRICS['precision'].help} {at_threshold} Accuracy is under Confusion matrix.",
    ),
)

own: dict[str, Callable[[LeaderboardView], None]] = (
    {"Stages": stages_tab.show} if stages_tab.applies(entry) else {}
)
if entry.run.selections and (entry.run.request.added_selection or own):
    own["Chosen columns"] = performance_tabs.columns
parts.lazy_tabs(TABS | own, "view", board)
