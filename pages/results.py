"""How good is it, and which is best?"""

from collections.abc import Callable

from churnlab.charts.performance import top_tenth
from churnlab.evaluation.curves import lift
from churnlab.evaluation.metrics import METRICS
from churnlab.text import percent
from churnlab.ui import findings, parts, results, shell, stored
from churnlab.ui.board import Board, open_board, show_leaderboard, warn_if_nothing_found

TABS = {
    "Leaderboard": show_leaderboard,
    "Confusion matrix": results.confusion,
    "ROC and precision-recall": results.curves,
    "Lift and calibration": results.lift,
    "Drivers": results.drivers,
    "Pareto front": results.pareto,
    "All metrics": results.metrics,
    "Tuning": results.search,
}

current, toolbar = shell.enter_with_dataset()
board = open_board(current, toolbar)
entry, words = board.chosen, board.outcome.words
rows, judged = stored.test_rows(entry), entry.report.assessment
with toolbar:
    parts.manage_run(entry.run)

if not warn_if_nothing_found(entry):
    detail = f"Measured on {len(rows.labels):,} test customers whom {entry.name} never saw"
    detail += f", {rows.labels.sum():,} of them {words.people}"
    detail += f" within {board.window.length}." if board.window else "."
    if current.assumptions.true_rate:
        detail += f" Figures here are at the file's {words.rate}; Value uses the true one."
    if note := stored.test_note(entry.run):
        detail += f" {note}"
    parts.headline(top_tenth(rows, board.outcome), detail)

low, high = judged.intervals["roc_auc"]
at_threshold = f"At the default threshold of {percent(judged.threshold)}."
parts.figures(
    ("AUC", f"{judged.test['roc_auc']:.3f}", f"{METRICS['roc_auc'].help} The 95% interval is {low:.3f} to {high:.3f}."),
    (
        f"Lift in the {words.likeliest} 10%",
        f"{lift(rows)[1]:.1f}×",
        f"Their {words.rate}, as a multiple of everyone's.",
    ),
    (
        f"{words.people.capitalize()} found (recall)",
        percent(judged.test["recall"]),
        f"{METRICS['recall'].help} {at_threshold}",
    ),
    (
        "Flags that are right (precision)",
        percent(judged.test["precision"]),
        f"{METRICS['precision'].help} {at_threshold} Accuracy is under Confusion matrix.",
    ),
)

own: dict[str, Callable[[Board], None]] = {"Stages": findings.show} if findings.applies(entry) else {}
if entry.run.selections and (entry.run.request.added_selection or own):
    own["Chosen columns"] = results.columns
parts.tabs(TABS | own, "view", board)
