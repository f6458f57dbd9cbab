"""Measure what the optimizers, and single stages of the published methods, are worth.

python -m benchmarks.stages DATA_FOLDER
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.markdown import print_header, print_row
from benchmarks.segments import COMPARED_K, read_public_table
from churnlab.data.dataset import Dataset
from churnlab.evaluation.splits import make_split
from churnlab.models.features.selection import DEFAULT_SUBSETS, SelectionRecipe, select_columns
from churnlab.record import Array
from churnlab.search.minimise import SearchLimits, minimise
from churnlab.search.optimizers import OPTIMIZERS, Optimizer
from churnlab.search.space import SearchDomain
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.segments.embedding import Embedding

_DIMENSIONS = 10
_SEARCH_SEEDS = 15
_CANDIDATES = 720
# The functions' minima lie off the centre, as some optimizers drift there whatever the function.
_MINIMUM = np.resize([3, -2, 1.5, -3.5], _DIMENSIONS)

_CLUSTERING_SEEDS = 5
_CLUSTERED_ROWS = 4000
_TABLES = ("Telco", "TIC", "Cell2Cell")


def _sphere(x: Array) -> float:
    return float(np.square(x - 3).sum())


def _ellipsoid(x: Array) -> float:
    return float(np.square(x - _MINIMUM) @ np.logspace(0, 2, _DIMENSIONS))


def _rastrigin(x: Array) -> float:
    offset = x - _MINIMUM
    return float((np.square(offset) + 10 - 10 * np.cos(2 * np.pi * offset)).sum())


# Standard test functions for optimizers. The minimum of each is 0.
FUNCTIONS: dict[str, Callable[[Array], float]] = {
    "Sphere": _sphere,
    "Ellipsoid": _ellipsoid,
    "Rastrigin": _rastrigin,
}


def best_losses(optimizer: Optimizer, function: Callable[[Array], float]) -> Array:
    """Return the lowest value that an optimizer finds with each seed, on axes from -5 to 5."""
    no_starts = np.empty((0, _DIMENSIONS))
    domain = SearchDomain(no_starts, lambda position: 10 * position - 5, tuple)
    results = [
        minimise(domain, function, optimizer, seed, SearchLimits(_CANDIDATES))
        for seed in range(_SEARCH_SEEDS)
    ]
    return np.array([best.loss for best in results if best])


def mean_clustering_cost(dataset: Dataset, method: str, **settings: Any) -> str:
    """Return, as a table's cell, the mean cost that a method reaches on the first customers."""
    embedding = Embedding.fit(dataset.features)
    points = embedding.embed(dataset.features.head(_CLUSTERED_ROWS))
    costs = []
    for seed in range(_CLUSTERING_SEEDS):
        clusterer = SEGMENT_METHODS[method].build(COMPARED_K, seed).set_params(**settings)
        costs.append(clusterer.fit(points, columns=embedding.axis_columns()).cost_)
    return f"{np.mean(costs):.3f}"


def kept_columns(dataset: Dataset, **settings: Any) -> str:
    """Return, as a table's cell, how many columns a `SelectionRecipe` keeps, and their AUC."""
    split = make_split(dataset.labels, dataset.customer_numbers)
    rows = split.development
    selection = select_columns(
        dataset.features[rows],
        dataset.labels[rows],
        split.fold[rows],
        SelectionRecipe(**settings),
        0,
        SearchLimits(DEFAULT_SUBSETS),
    )
    assert selection
    best = min(selection.tried, key=lambda subset: subset.fitness)
    return f"{best.columns} of {dataset.features.shape[1]}, {best.roc_auc:.3f}"


def print_optimizers() -> None:
    """Print each optimizer's median loss. Those that churnlab repairs also appear as published."""
    optimizers = {f"`{name}`": optimizer for name, optimizer in OPTIMIZERS.items()}
    for name in ("archimedes", "teo", "butterfly"):
        optimizers[f"`{name}`, as published"] = OPTIMIZERS[name].with_parameters(published=True)
    print_header("Optimizer", *FUNCTIONS)
    for title, optimizer in optimizers.items():
        medians = [np.median(best_losses(optimizer, function)) for function in FUNCTIONS.values()]
        print_row(title, *(f"{median:.2f}" for median in medians))


def print_stages(data: Path) -> None:
    """Print the column selection with and without its changes, and what the csvw searches add."""
    datasets = [read_public_table(name, data) for name in _TABLES]

    def print_stage(title: str, measure: Callable[..., str], **settings: Any) -> None:
        print_row(title, *(measure(dataset, **settings) for dataset in datasets))

    print_header("Stage", *_TABLES)
    print_stage("Columns kept and their AUC", kept_columns)
    print_stage("… with random starts", kept_columns, informed=False)
    print_stage("… with the paper's error rate", kept_columns, error="classified")
    print_stage("F of `csvw`'s starts", mean_clustering_cost, method="csvw", trials=6)
    for method in ("csvw", "gwo-weighted", "pso-weighted"):
        print_stage(f"… after the search of `{method}`", mean_clustering_cost, method=method)


if __name__ == "__main__":
    print_optimizers()
    print()
    print_stages(Path(sys.argv[1]))
