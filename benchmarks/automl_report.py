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
from benchmarks.splits import PUBLIC_TABLES
from churnlab.auc import roc_auc
from churnlab.charts.axes import padded_range
from churnlab.charts.chart import build_chart
from churnlab.charts.style import BLUE, ORANGE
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


QUICK_AUTO = Entrant("Auto", 12)
SLOW_AUTO = Entrant("Auto", 120)
AUTOGLUON = Entrant("AutoGluon", 120)
STACKED_AUTOGLUON = Entrant("AutoGluon stacked", 600)

_COLOURS = {"Auto": BLUE, "AutoGluon": ORANGE}
_BOOTSTRAP_DRAWS = 500


def results_by_file(scores: pd.DataFrame) -> pd.DataFrame:
    """Return the `auc` and `seconds` of each entrant on each file."""

    def summarise(rows: pd.DataFrame) -> pd.Series:
        auc = roc_auc_score(rows["truth"], rows["score"])
        return pd.Series({"auc": auc, "seconds": rows["seconds"].mean()})

    return scores.groupby(["system", "budget", "file"], sort=False).apply(summarise)


def auc_lead(scores: pd.DataFrame, first: Entrant, second: Entrant) -> np.ndarray:
    """Return by how much the first entrant's AUC is higher, from the scores on one file.

    The first number is the lead as measured. The others are the lead on bootstrap resamples of the
    test rows, which both entrants share.
    """
    truth = first.rows_in(scores)["truth"].to_numpy()
    first_scores = first.rows_in(scores)["score"].to_numpy()
    second_scores = second.rows_in(scores)["score"].to_numpy()
    leads = [roc_auc_score(truth, first_scores) - roc_auc_score(truth, second_scores)]
    rng = np.random.default_rng(0)
    for _ in range(_BOOTSTRAP_DRAWS):
        rows = rng.integers(len(truth), size=len(truth))
        leads.append(
            roc_auc(truth[rows], first_scores[rows]) - roc_auc(truth[rows], second_scores[rows])
        )
    return np.array(leads)


def print_comparison(scores: pd.DataFrame, peer: Entrant) -> None:
    """Print the AUCs on each file that the peer has run on, and Auto's lead over it."""
    autos = (QUICK_AUTO, SLOW_AUTO)
    entrants = (*autos, peer)
    peers_files = set(peer.rows_in(scores)["file"])
    files = [name for name in PUBLIC_TABLES if name in peers_files]
    results = results_by_file(scores)
    by_entrant = [
        results.loc[entrant.system].loc[entrant.budget].loc[files] for entrant in entrants
    ]
    aucs = np.array([result["auc"] for result in by_entrant]).T
    leads = np.array(
        [[auc_lead(scores[scores["file"] == name], auto, peer) for auto in autos] for name in files]
    )

    lead_titles = [f"Lead at {auto.budget} s" for auto in autos]
    print_header("Table", *(entrant.label for entrant in entrants), *lead_titles)
    rows = zip([*files, "**Mean**"], [*aucs, aucs.mean(0)], [*leads, leads.mean(0)], strict=True)
    for name, row_aucs, row_leads in rows:
        lead_cells = [f"{1000 * lead[0]:+.1f} ± {1000 * lead[1:].std():.1f}" for lead in row_leads]
        print_row(name, *(f"{auc:.4f}" for auc in row_aucs), *lead_cells)
    times = [
        f"{result['seconds'].mean():.0f}, {result['seconds'].max():.0f}" for result in by_entrant
    ]
    print_row("Seconds: mean, most", *times)


def quality_against_time(scores: pd.DataFrame) -> go.Figure:
    """Draw each system's mean AUC against the time that it took, at each of its budgets."""
    means = results_by_file(scores).groupby(["system", "budget"]).mean().reset_index()
    lines = [_system_line(system, results) for system, results in means.groupby("system")]
    auc_limits = [means["auc"].min() - 0.003, means["auc"].max() + 0.003]
    chart = build_chart(
        "quality-against-time",
        "Accuracy against the time that training takes",
        f"Means over {scores['file'].nunique()} public tables · the fixed test rows · two cores",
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
    scores = pd.concat(map(pd.read_parquet, out.glob("*.parquet")), ignore_index=True)
    for peer in (AUTOGLUON, STACKED_AUTOGLUON):
        if not peer.rows_in(scores).empty:
            print_comparison(scores, peer)
            print()
    scores = scores[scores["system"] != STACKED_AUTOGLUON.system]
    with sync_playwright() as playwright:
        browser = launch(playwright)
        page = browser.new_page(viewport={"width": 880, "height": 450}, device_scale_factor=2)
        page.set_content(quality_against_time(scores).to_html(config={"displayModeBar": False}))
        page.locator(".main-svg").first.screenshot(path=out / "quality-against-time.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
