"""What each member of Auto's portfolio adds, by cross-validation on the development rows of many tables.

python -m benchmarks.portfolio DATA_FOLDER

The six files with a fixed split give only their training rows.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from threadpoolctl import threadpool_limits

from benchmarks.splits import FILES, fixed_split
from churnlab.data.breakdown import rank_auc
from churnlab.data.dataset import Dataset
from churnlab.data.simulated import simulate_customers
from churnlab.evaluation.splits import FOLDS, make_split
from churnlab.models.catalogue import AUTO, LEARNERS
from churnlab.models.training.cross_validation import CandidateFit, CrossValidator
from churnlab.models.training.folds import RowPool
from churnlab.models.training.inputs import FoldInputs
from churnlab.models.training.tuning.blending import choose_blend
from tests.support import RETAIL, WATSON, dataset_of, read_dataset


def simulated(kind: str, rows: int = 8000) -> pd.DataFrame:
    """An outcome that follows a smooth surface, a dozen rules, or one of 300 places."""
    rng = np.random.default_rng(len(kind))
    X, place = rng.normal(size=(rows, 24)), rng.zipf(1.3, rows) % 300
    pairs = rng.integers(12, size=(12, 2))
    log_odds = {
        "smooth": 1.2 * np.tanh(0.6 * X[:, :10] @ rng.normal(size=(10, 6))) @ rng.normal(size=6),
        "rules": sum(
            rng.normal(0, 1.6) * ((X[:, a] > 0) & (X[:, b] < rng.normal(0, 0.5))) for a, b in pairs
        ),
        "places": 0.7 * rng.normal(size=300)[place] + 0.4 * X[:, 2] - 0.4 * np.abs(X[:, 4]),
    }[kind]
    X[:, [2, 3, 7]] = np.exp(X[:, [2, 3, 7]])
    left = rng.random(rows) < expit(log_odds - np.mean(log_odds) - 1.7)
    return (
        pd.DataFrame(X.round(3))
        .add_prefix("x")
        .assign(Place=[f"Place {n}" for n in place], Churn=left.astype(int))
    )


def tables(data: Path) -> Iterator[tuple[str, Dataset]]:
    for name, about in FILES.items():
        yield (
            name,
            dataset_of(fixed_split(name, data).train, target=about.target, positive=about.positive),
        )
    yield (
        "Hillstrom",
        dataset_of(pd.read_csv(data / "hillstrom/hillstrom.csv", nrows=12_000), target="visit"),
    )
    for name, file in {
        "Watson": WATSON,
        "Retail": RETAIL,
        "Instacart": "instacart/3105_users/orders.csv",
    }.items():
        yield name, read_dataset({Path(file).name: data / file})
    yield "Simulated sample", dataset_of(simulate_customers(1200))
    for kind in ("smooth", "rules", "places"):
        yield f"Simulated {kind}", dataset_of(simulated(kind))


def blend_auc(fits: list[CandidateFit], fitter: CrossValidator) -> float:
    """The weights too are chosen without the fold that they score."""
    scores, members = np.empty(len(fitter.labels)), np.array([fit.out_of_fold for fit in fits])
    for own in (fitter.fold == k for k in range(FOLDS)):
        weights = choose_blend(fitter.labels[~own], list(members[:, ~own]))
        scores[own] = np.array(list(weights.values())) @ members[list(weights)][:, own]
    return rank_auc(fitter.labels, scores)


def measure(dataset: Dataset) -> pd.DataFrame:
    split = make_split(dataset.labels, dataset.customer_codes, dataset.period_ranks)
    source = RowPool(
        dataset.features, dataset.labels, split.fold, np.flatnonzero(split.development)
    )
    fitter = CrossValidator(
        source,
        FoldInputs(
            tuple(c.name for c in dataset.schema.model_features), uses_target_encoding=True
        ).fit_pipeline,
        0,
    )
    fits = [
        fitter.validate(candidate, lambda seconds: False, lambda curve: None)
        for candidate in AUTO.portfolio
    ]
    whole = blend_auc(fits, fitter)
    figures = {
        "alone": [rank_auc(fitter.labels, fit.out_of_fold) for fit in fits],
        "so far": [blend_auc(fits[: n + 1], fitter) for n in range(len(fits))],
        "needed": [
            whole - blend_auc([other for other in fits if other is not fit], fitter) for fit in fits
        ],
        "seconds": [fit.seconds for fit in fits],
    }
    return pd.DataFrame(figures)


def main(data: Path) -> None:
    with threadpool_limits(1):
        found = pd.concat({name: measure(dataset) for name, dataset in tables(data)})
    print(
        f"| Member | Mean AUC alone | With those above | Most lost without it | Share of the time |\n{'|---' * 5}|"
    )
    for candidate, (_, own) in zip(AUTO.portfolio, found.groupby(level=1), strict=True):
        settings, most = candidate.settings, own["needed"].droplevel(1)
        kind = (
            f", {settings['leaves']} leaves, {settings['cuts']} cuts"
            if "leaves" in settings
            else ""
        )
        cells = f"{own['alone'].mean():.4f} | {own['so far'].mean():.4f} | {most.max():.4f}, {most.idxmax()}"
        share = own["seconds"].sum() / found["seconds"].sum()
        print(f"| {LEARNERS[candidate.learner].label}{kind} | {cells} | {share:.0%} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
