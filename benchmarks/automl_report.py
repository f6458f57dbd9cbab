"""The tables and the chart of benchmarks.automl, from the scores that it wrote.

python -m benchmarks.automl_report OUT_FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from playwright.sync_api import sync_playwright
from sklearn.metrics import roc_auc_score

from churnlab.charts.chart import build_chart, padded_range
from churnlab.charts.style import BLUE, GREEN, ORANGE
from tests.browser.dashboard import launch

Entrant = tuple[str, int]
DUELS = [
    (("Auto", 24), ("AutoGluon", 120)),
    (("Auto", 120), ("AutoGluon", 120)),
    (("Auto", 24), ("FLAML", 24)),
    (("Auto", 120), ("FLAML", 120)),
]
_COLOURS = {"Auto": BLUE, "AutoGluon": ORANGE, "FLAML": GREEN}
_DRAWS = 1000


def by_file(scores: pd.DataFrame) -> pd.DataFrame:
    """AUC and seconds, as means over the folds."""
    runs = scores.groupby(["system", "budget", "file", "fold"], sort=False).apply(
        lambda rows: pd.Series(
            {"auc": roc_auc_score(rows["truth"], rows["score"]), "seconds": rows["seconds"].mean()}
        )
    )
    return runs.groupby(["system", "budget", "file"], sort=False).mean()


def lead(scores: pd.DataFrame, first: Entrant, second: Entrant) -> np.ndarray:
    """The first's lead in AUC on one file: as measured, and then on resamples of the test rows that both share."""
    rng, folds = np.random.default_rng(0), []
    for _, fold in scores.groupby("fold"):
        ours, theirs = (
            fold[(fold["system"] == name) & (fold["budget"] == budget)]
            for name, budget in (first, second)
        )
        truth, a, b = (
            values.to_numpy() for values in (ours["truth"], ours["score"], theirs["score"])
        )
        draws = [np.arange(len(truth)), *rng.integers(len(truth), size=(_DRAWS, len(truth)))]
        folds.append(
            [
                roc_auc_score(truth[rows], a[rows]) - roc_auc_score(truth[rows], b[rows])
                for rows in draws
            ]
        )
    return np.asarray(np.mean(folds, axis=0))


def print_tables(scores: pd.DataFrame) -> None:
    figures, files = by_file(scores), list(scores["file"].unique())
    print(
        f"| System, budget | {' | '.join(files)} | Mean | Seconds: mean, most |\n{'|---' * (len(files) + 3)}|"
    )
    for (system, budget), own in figures.groupby(["system", "budget"], sort=False):
        aucs, seconds = " | ".join(f"{auc:.3f}" for auc in own["auc"]), own["seconds"]
        times = f"{seconds.mean():.0f}, {seconds.max():.0f}"
        print(f"| {system}, {budget} s | {aucs} | {own['auc'].mean():.4f} | {times} |")
    print(
        f"\n| Lead in thousandths of AUC | {' | '.join(files)} | Mean |\n{'|---' * (len(files) + 2)}|"
    )
    for first, second in DUELS:
        leads = [1000 * lead(scores[scores["file"] == name], first, second) for name in files]
        cells = [
            "{:+.1f} ({:+.1f} to {:+.1f})".format(one[0], *np.percentile(one[1:], [2.5, 97.5]))
            for one in (*leads, np.mean(leads, axis=0))
        ]
        print(f"| {first[0]} {first[1]} s on {second[0]} {second[1]} s | {' | '.join(cells)} |")


def chart(scores: pd.DataFrame) -> go.Figure:
    means = by_file(scores).groupby(["system", "budget"]).mean().reset_index()
    lines = [
        go.Scatter(
            x=own["seconds"],
            y=own["auc"],
            mode="lines+markers+text",
            text=[
                f"<b>{system}</b>, {budget} s budget<br>{auc:.4f}"
                for budget, auc in own[["budget", "auc"]].itertuples(index=False)
            ],
            textposition="bottom center" if system == "AutoGluon" else "top center",
            textfont={"color": _COLOURS[system], "size": 12},
            line={"color": _COLOURS[system], "width": 2.5},
            marker={"size": 10},
        )
        for system, own in means.groupby("system")
    ]
    rows = "three folds of the training rows" if scores["fold"].max() else "the fixed test rows"
    return build_chart(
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
        yaxis={
            "title": "Mean AUC",
            "range": padded_range([means["auc"].min() - 0.003, means["auc"].max() + 0.003], 0.01),
        },
    ).figure


def main(out: Path) -> None:
    scores = pd.read_parquet(out / "scores.parquet")
    print_tables(scores)
    with sync_playwright() as playwright:
        page = launch(playwright).new_page(
            viewport={"width": 880, "height": 450}, device_scale_factor=2
        )
        page.set_content(chart(scores).to_html(config={"displayModeBar": False}))
        page.locator(".main-svg").first.screenshot(path=out / "quality-against-time.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
