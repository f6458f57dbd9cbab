"""Charts of a hyperparameter search and of one fit, for a running job and for a finished run."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.axes import padded_range, step_axis
from churnlab.charts.chart import Chart, build_chart
from churnlab.charts.style import BLUE, LEGEND_BELOW, PALE
from churnlab.models.training.tuning.trials import Trial
from churnlab.progress import LearningCurve
from churnlab.text import format_count

# These charts stand side by side, so they have one height.
_HEIGHT = 370
# A smaller fall in the loss would not show in the title's four decimals.
_MIN_VISIBLE_GAIN = 5e-5


def plot_convergence(losses: Sequence[float], best_losses: Sequence[float], caption: str) -> Chart:
    """Plot each candidate's validation loss in the order tried, and the best loss up to there."""
    count = len(losses)
    table = pd.DataFrame(
        {
            "Candidate": range(1, count + 1),
            "Validation log loss": losses,
            "Best so far": best_losses,
        }
    )
    first_loss = best_losses[0]
    best_loss = best_losses[-1]
    if first_loss - best_loss >= _MIN_VISIBLE_GAIN:
        progress = f"fell from {first_loss:.4f} to {best_loss:.4f}"
    else:
        progress = f"is {best_loss:.4f}"
    candidates = go.Scatter(
        x=table["Candidate"],
        y=losses,
        name="Each candidate",
        mode="markers",
        marker={"color": PALE, "size": 8},
    )
    best_so_far = go.Scatter(
        x=table["Candidate"],
        y=best_losses,
        name="Best so far",
        mode="lines",
        line={"color": BLUE, "width": 2.5, "shape": "hv"},
    )
    return build_chart(
        "convergence",
        f"After {format_count(count, 'candidate')} the loss {progress}",
        caption,
        [candidates, best_so_far],
        table,
        height=_HEIGHT,
        showlegend=True,
        legend=LEGEND_BELOW,
        xaxis={
            "title": "Candidate",
            "range": [0.5, max(count, 5) + 0.5],
            "tickformat": "d",
            "showgrid": False,
        },
        yaxis={
            "title": "Validation log loss",
            "range": padded_range([*losses, *best_losses], min_span=0.004),
            "hoverformat": ".4f",
        },
    )


def plot_trials(trials: Sequence[Trial], caption: str) -> Chart:
    """Plot the convergence of a finished search, and say how many of its trials were pruned."""
    pruned_count = sum(trial.was_pruned for trial in trials)
    if pruned_count:
        caption += f" · {pruned_count} dropped early, with their loss estimated"
    losses = [trial.log_loss for trial in trials]
    best_losses = [trial.best_log_loss for trial in trials]
    return plot_convergence(losses, best_losses, caption)


def plot_learning_curve(curve: LearningCurve, caption: str) -> Chart:
    """Plot one fit's loss on its training and validation rows, after each epoch or other step."""
    steps = np.arange(1, len(curve.training) + 1)
    table = pd.DataFrame(
        {curve.step: steps, "Training rows": curve.training, "Validation rows": curve.validation}
    )
    colours = {"Training rows": PALE, "Validation rows": BLUE}
    traces = [
        go.Scatter(
            x=steps, y=table[name], name=name, mode="lines", line={"color": colour, "width": 2.5}
        )
        for name, colour in colours.items()
    ]
    title = (
        f"{curve.model}: loss {curve.validation[-1]:.3f} on unseen rows, "
        f"{curve.training[-1]:.3f} in training"
    )
    return build_chart(
        "learning-curve",
        title,
        f"{caption} · first fold",
        traces,
        table,
        height=_HEIGHT,
        showlegend=True,
        legend=LEGEND_BELOW,
        xaxis=step_axis(f"{curve.step}s", len(steps)),
        yaxis={"title": "Log loss", "hoverformat": ".4f"},
    )
