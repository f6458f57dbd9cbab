"""What the optimizers, and single stages of the methods, are worth.

python -m benchmarks.stages DATA_FOLDER
"""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.segments import FILES, K
from churnlab.data.dataset import Dataset
from churnlab.data.files.formats.base import InputFile
from churnlab.data.inference.infer_schema import infer_schema
from churnlab.data.intake import read_upload
from churnlab.data.origin import ReadOptions
from churnlab.evaluation.splits import make_split
from churnlab.models.features.selection import DEFAULT_SUBSETS, SelectionRecipe, select_columns
from churnlab.record import Array
from churnlab.search.minimise import SearchLimits, minimise
from churnlab.search.optimizers import OPTIMIZERS, Optimizer
from churnlab.search.space import SearchDomain
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.segments.embedding import Embedding

_SHIFT = np.resize([3, -2, 1.5, -3.5], 10)
FUNCTIONS: dict[str, Callable[[Array], float]] = {
    "Sphere": lambda x: np.square(x - 3).sum(),
    "Ellipsoid": lambda x: np.square(x - _SHIFT) @ np.logspace(0, 2, 10),
    "Rastrigin": lambda x: (
        np.square(x - _SHIFT) + 10 - 10 * np.cos(2 * np.pi * (x - _SHIFT))
    ).sum(),
}
_TABLES = ("Telco", "TIC", "Cell2Cell")


def best_losses(optimizer: Optimizer, function: Callable[[Array], float]) -> Array:
    """For each of 15 seeds, after 720 candidates in ten dimensions from -5 to 5."""
    domain = SearchDomain(np.empty((0, 10)), lambda position: 10 * position - 5, tuple)
    found = [minimise(domain, function, optimizer, seed, SearchLimits(720)) for seed in range(15)]
    return np.array([best.loss for best in found if best])


def fitted(dataset: Dataset, method: str, **settings: Any) -> list[tuple[Any, Array]]:
    """A clusterer for each of five seeds, on the first 4,000 customers."""
    embedding = Embedding.fit(dataset.features)
    points = embedding.embed(dataset.features.head(4000))
    clusterers = [
        SEGMENT_METHODS[method].build(K, seed).set_params(**settings) for seed in range(5)
    ]
    return [
        (clusterer.fit(points, columns=embedding.axis_columns()), points)
        for clusterer in clusterers
    ]


def cost(dataset: Dataset, method: str, **settings: Any) -> str:
    return f"{np.mean([found.cost_ for found, _ in fitted(dataset, method, **settings)]):.3f}"


def kept(dataset: Dataset, **settings: Any) -> str:
    split = make_split(dataset.labels, dataset.customer_codes)
    development = (
        dataset.features[split.development],
        dataset.labels[split.development],
        split.fold[split.development],
    )
    found = select_columns(
        *development, SelectionRecipe(**settings), 0, SearchLimits(DEFAULT_SUBSETS)
    )
    best = min(found.tried if found else (), key=lambda tried: tried.fitness)
    return f"{best.columns} of {dataset.features.shape[1]}, {best.roc_auc:.3f}"


def line(name: str, cells: Iterable[str]) -> None:
    print(f"| {' | '.join([name, *cells])} |", flush=True)


def main(data: Path) -> None:
    line("Optimizer", FUNCTIONS)
    forms = {f"`{name}`": optimizer for name, optimizer in OPTIMIZERS.items()}
    forms |= {
        f"`{n}`, as published": OPTIMIZERS[n].with_parameters(published=True)
        for n in ("archimedes", "teo", "butterfly")
    }
    for name, optimizer in forms.items():
        line(
            name,
            (
                f"{np.median(best_losses(optimizer, function)):.2f}"
                for function in FUNCTIONS.values()
            ),
        )

    tables = [
        read_upload([InputFile(FILES[name][0], data / FILES[name][0])], ReadOptions()).table
        for name in _TABLES
    ]
    datasets = [Dataset(table, infer_schema(table)) for table in tables]
    line("Stage", _TABLES)
    line("Columns kept and their AUC", map(kept, datasets))
    line("… with random starts", (kept(dataset, informed=False) for dataset in datasets))
    line(
        "… with the paper's error rate", (kept(dataset, error="classified") for dataset in datasets)
    )
    line("F of `csvw`'s starts", (cost(dataset, "csvw", trials=6) for dataset in datasets))
    for method in ("csvw", "gwo-weighted", "pso-weighted"):
        line(f"… after the search of `{method}`", (cost(dataset, method) for dataset in datasets))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
