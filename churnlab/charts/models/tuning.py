"""Charts of a search and of one fit, for a running job and for a finished run."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.chart import LEGEND_BELOW, Chart, build_chart, padded_range
from churnlab.charts.style import BLUE, PALE
from churnlab.models.training.tuning.trials import Trial
from churnlab.progress import LearningCurve
from churnlab.text import format_count

_HEIGHT = 370


def plot_convergence(losses: Sequence[float], best_losses: Sequence[float], source: str) -> Chart:
    count = len(losses)
    table = pd.DataFrame(
        {
            "Candidate": range(1, count + 1),
            "Validation log loss": losses,
            "Best so far": best_losses,
        }
    )
    x, gain = table["Candidate"], best_losses[0] - best_losses[-1]
    change = f"fell from {best_losses[0]:.4f} to" if gain >= 5e-5 else "is"
    return build_chart(
        "convergence",
        f"After {format_count(count, 'candidate')} the loss {change} {best_losses[-1]:.4f}",
        source,
        [
            go.Scatter(
                x=x,
                y=losses,
                mode="markers",
                name="Each candidate",
                marker={"color": PALE, "size": 8},
            ),
            go.Scatter(
                x=x,
                y=best_losses,
                mode="lines",
                name="Best so far",
                line={"color": BLUE, "width": 2.5, "shape": "hv"},
            ),
        ],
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
            "range": padded_range([*losses, *best_losses], 0.004),
            "hoverformat": ".4f",
        },
    )


def plot_trials(trials: Sequence[Trial], source: str) -> Chart:
    dropped = sum(trial.was_pruned for trial in trials)
    note = f" · {dropped} dropped early, with their loss estimated" * bool(dropped)
    return plot_convergence(
        [t.log_loss for t in trials], [t.best_log_loss for t in trials], source + note
    )


def plot_learning_curve(curve: LearningCurve, source: str) -> Chart:
    steps = np.arange(1, len(curve.training) + 1)
    table = pd.DataFrame(
        {curve.step: steps, "Training rows": curve.training, "Validation rows": curve.validation}
    )
    losses = f"{curve.validation[-1]:.3f} on unseen rows, {curve.training[-1]:.3f} in training"
    return build_chart(
        "learning-curve",
        f"{curve.model}: loss {losses}",
        f"{source} · first fold",
        [
            go.Scatter(
                x=steps,
                y=table[name],
                mode="lines",
                name=name,
                line={"color": colour, "width": 2.5},
            )
            for name, colour in (("Training rows", PALE), ("Validation rows", BLUE))
        ],
        table,
        height=_HEIGHT,
        showlegend=True,
        legend=LEGEND_BELOW,
        xaxis={
            "title": f"{curve.step}s",
            "showgrid": False,
            "dtick": 1 if len(steps) < 10 else None,
        },
        yaxis={"title": "Log loss", "hoverformat": ".4f"},
    )
