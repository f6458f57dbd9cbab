"""The top of the Results page: its headline, and four figures from the test rows."""

from churnlab.charts.models.performance import describe_top_decile
from churnlab.evaluation.assessment import ScoredRows
from churnlab.evaluation.curves import decile_lift
from churnlab.evaluation.metrics import METRICS
from churnlab.ui import cache
from churnlab.ui.results.threshold import recall_and_precision
from churnlab.ui.widgets.figure_warnings import headline_if_unusable, show_figure_warnings
from churnlab.ui.widgets.model_picker import LeaderboardView
from churnlab.ui.widgets.text import headline, key_figures


def show_headline(leaderboard: LeaderboardView, test_scores: ScoredRows) -> None:
    """Say how much of the outcome the chosen model's top tenth holds, or that nothing was found."""
    entry = leaderboard.chosen
    customers = cache.model(entry).training_customers
    if not entry.report.assessment.beats_chance:
        headline_if_unusable(customers)
        return
    words = leaderboard.outcome.words
    within = f" within {leaderboard.window.length_text}" if leaderboard.window else ""
    sentences = [
        f"Measured on {len(test_scores.labels):,} test customers whom {entry.name} never saw, "
        f"{test_scores.labels.sum():,} of them {words.people}{within}."
    ]
    if leaderboard.dataset.assumptions.true_rate:
        sentences.append(f"Figures here are at the file's {words.rate}; Value uses the true one.")
    if note := cache.test_note(entry.run):
        sentences.append(note)
    headline(describe_top_decile(test_scores, leaderboard.outcome), " ".join(sentences))
    show_figure_warnings(customers, with_amounts=False)


def show_key_figures(leaderboard: LeaderboardView, test_scores: ScoredRows) -> None:
    """Show the chosen model's AUC, top-decile lift, recall and precision."""
    words = leaderboard.outcome.words
    assessment = leaderboard.chosen.report.assessment
    low, high = assessment.intervals["roc_auc"]
    # The deciles are numbered from 1, which is the one with the highest scores.
    top_decile_lift = decile_lift(test_scores)[1]
    key_figures(
        (
            "AUC",
            f"{assessment.test['roc_auc']:.3f}",
            f"{METRICS['roc_auc'].help} The 95% interval is {low:.3f} to {high:.3f}.",
        ),
        (
            f"Lift in the {words.likeliest} 10%",
            f"{top_decile_lift:.1f}×",
            f"Their {words.rate}, as a multiple of everyone's.",
        ),
        *recall_and_precision(leaderboard),
    )
