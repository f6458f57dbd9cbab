"""Print the tables and draw the chart of `benchmarks.automl`, from the scores that it wrote.

python -m benchmarks.automl_report OUT_FOLDER
"""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from playwright.sync_api import sync_playwright
from sklearn.metrics import roc_auc_score

from benchmarks.markdown import print_header, print_row
from churnlab.charts.axes import padded_range
from churnlab.charts.chart import build_chart
from churnlab.charts.style import BLUE, GREEN, ORANGE
from tests.browser.dashboard import launch


class Entrant(NamedTuple):
    """An AutoML `system` with a time `budget` in seconds."""

    system: str
    budget: int

    @property
    def label(self) -> str:
        """The entrant's name in a table, such as "Auto 24 s"."""
        return f"{self.system} {self.budget} s"

    def rows_in(self, scores: pd.DataFrame) -> pd.DataFrame:
        """Return this entrant's part of the scores."""
        return scores[(scores["system"] == self.system) & (scores["budget"] == self.budget)]


COMPARED_PAIRS = [
    (Entrant("Auto", 24), Entrant("AutoGluon", 120)),
    (Entrant("Auto", 120), Entrant("AutoGluon", 120)),
    (Entrant("Auto", 24), Entrant("FLAML", 24)),
    (Entrant("Auto", 120), Entrant("FLAML", 120)),
]
_COLOURS = {"Auto": BLUE, "AutoGluon": ORANGE, "FLAML": GREEN}
_BOOTSTRAP_DRAWS = 1000


def results_by_file(scores: pd.DataFrame) -> pd.DataFrame:
    """Return the `auc` and `seconds` of each entrant on each file, as means over the folds."""

    def summarise(rows: pd.DataFrame) -> pd.Series:
        auc = roc_auc_score(rows["truth"], rows["score"])
        return pd.Series({"auc": auc, "seconds": rows["seconds"].mean()})

    runs = scores.groupby(["system", "budget", "file", "fold"], sort=False).apply(summarise)
    return runs.groupby(["system", "budget", "file"], sort=False).mean()


def auc_lead(scores: pd.DataFrame, first: Entrant, second: Entrant) -> np.ndarray:
    """Return by how much the first entrant's AUC is higher, from the scores on one file.

    The first number is the lead as measured. The others are the lead on bootstrap resamples of the
    test rows, which both entrants share.
    """
    rng = np.random.default_rng(0)
    leads_by_fold = []
    for _, fold in scores.groupby("fold"):
        truth = first.rows_in(fold)["truth"].to_numpy()
        first_scores = first.rows_in(fold)["score"].to_numpy()
        second_scores = second.rows_in(fold)["score"].to_numpy()
        resamples = rng.integers(len(truth), size=(_BOOTSTRAP_DRAWS, len(truth)))
        leads = [
            roc_auc_score(truth[rows], first_scores[rows])
            - roc_auc_score(truth[rows], second_scores[rows])
            for rows in [np.arange(len(truth)), *resamples]
        ]
        leads_by_fold.append(leads)
    return np.asarray(np.mean(leads_by_fold, axis=0))


def print_auc_table(scores: pd.DataFrame) -> None:
    """Print each entrant's AUC on each file, and its times."""
    print_header("System, budget", *scores["file"].unique(), "Mean", "Seconds: mean, most")
    by_entrant = results_by_file(scores).groupby(["system", "budget"], sort=False)
    for (system, budget), results in by_entrant:
        seconds = results["seconds"]
        print_row(
            f"{system}, {budget} s",
            *(f"{auc:.3f}" for auc in results["auc"]),
            f"{results['auc'].mean():.4f}",
            f"{seconds.mean():.0f}, {seconds.max():.0f}",
        )


def print_lead_table(scores: pd.DataFrame) -> None:
    """Print Auto's lead in each of `COMPARED_PAIRS`, with 95% intervals."""
    files = list(scores["file"].unique())
    print_header("Lead in thousandths of AUC", *files, "Mean")
    for first, second in COMPARED_PAIRS:
        leads = [1000 * auc_lead(scores[scores["file"] == name], first, second) for name in files]
        cells = [_with_interval(lead) for lead in (*leads, np.mean(leads, axis=0))]
        print_row(f"{first.label} on {second.label}", *cells)


def _with_interval(lead: np.ndarray) -> str:
    low, high = np.percentile(lead[1:], [2.5, 97.5])
    return f"{lead[0]:+.1f} ({low:+.1f} to {high:+.1f})"


def quality_against_time(scores: pd.DataFrame) -> go.Figure:
    """Draw each system's mean AUC against the time that it took, at each of its budgets."""
    means = results_by_file(scores).groupby(["system", "budget"]).mean().reset_index()
    lines = [_system_line(system, results) for system, results in means.groupby("system")]
    rows = "three folds of the training rows" if scores["fold"].max() else "the fixed test rows"
    auc_limits = [means["auc"].min() - 0.003, means["auc"].max() + 0.003]
    chart = build_chart(
        "quality-against-time",
        "Accuracy against the time that training takes",
        f"Means over {scores['file'].nunique()} public files · {rows} · two cores, one run",
        lines,
        means,
        span=1.6,
        xaxis={
            "title": "Seconds, whole command",
            "type": "log",
            "range": [0.8, 2.3],
            "tickvals": [10, 20, 50, 100],
        },
        yaxis={"title": "Mean AUC", "range": padded_range(auc_limits, 0.01)},
    )
    return chart.figure


def _system_line(system: str, results: pd.DataFrame) -> go.Scatter:
    labels = [
        f"<b>{system}</b>, {budget} s budget<br>{auc:.4f}"
        for budget, auc in zip(results["budget"], results["auc"], strict=True)
    ]
    return go.Scatter(
        x=results["seconds"],
        y=results["auc"],
        mode="lines+markers+text",
        text=labels,
        textposition="bottom center" if system == "AutoGluon" else "top center",
        textfont={"color": _COLOURS[system], "size": 12},
        line={"color": _COLOURS[system], "width": 2.5},
        marker={"size": 10},
    )


def main(out: Path) -> None:
    """Print both tables, and write quality-against-time.png beside the scores."""
    scores = pd.read_parquet(out / "scores.parquet")
    print_auc_table(scores)
    print()
    print_lead_table(scores)
    with sync_playwright() as playwright:
        browser = launch(playwright)
        page = browser.new_page(viewport={"width": 880, "height": 450}, device_scale_factor=2)
        page.set_content(quality_against_time(scores).to_html(config={"displayModeBar": False}))
        page.locator(".main-svg").first.screenshot(path=out / "quality-against-time.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
