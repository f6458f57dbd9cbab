"""The two sizes at which a paper's experiment can be run."""

from dataclasses import dataclass

from churnlab.models.features.selection import DEFAULT_SUBSETS


@dataclass(frozen=True)
class ExperimentSize:
    """How much work an experiment does.

    Attributes
    ----------
    customers : int
        The most customers in any cell.
    contrast_customers : int
        The most customers in a contrast.
    cluster_rows : int
        The most rows that a clusterer learns from.
    trials, baseline_trials, auto_trials : int
        The candidates with which a paper's system, a baseline and Auto are tuned.
    epochs : int or None
        The most epochs, or None to leave each network its own limit.
    subsets : int
        The subsets of columns that column selection tries.
    folds : int
        The folds, where a paper cross-validates.
    seeds : int
        The pairs of cells in a contrast.
    repeats : int
        The runs of each method in a rank test.
    ks : tuple of int
        The numbers of segments at which segment methods are compared.
    shares : tuple of float
        The shares of the customers at which the error is measured, for a learning curve.
    published : bool
        Whether the system is also run with the paper's own settings.
    """

    customers: int
    contrast_customers: int
    cluster_rows: int
    trials: int
    baseline_trials: int
    auto_trials: int
    epochs: int | None
    subsets: int
    folds: int
    seeds: int
    repeats: int
    ks: tuple[int, ...]
    shares: tuple[float, ...]
    published: bool


EXPERIMENT_SIZES = {
    "quick": ExperimentSize(
        customers=10_000,
        contrast_customers=2000,
        cluster_rows=1500,
        trials=12,
        baseline_trials=1,
        auto_trials=5,
        epochs=10,
        subsets=40,
        folds=3,
        seeds=3,
        repeats=8,
        ks=(2, 3, 4, 6),
        shares=(0.25, 1),
        published=False,
    ),
    "full": ExperimentSize(
        customers=100_000,
        contrast_customers=5000,
        cluster_rows=4000,
        trials=24,
        baseline_trials=4,
        auto_trials=10,
        epochs=None,
        subsets=DEFAULT_SUBSETS,
        folds=10,
        seeds=5,
        repeats=25,
        ks=tuple(range(2, 10)),
        shares=(0.1, 0.25, 0.5, 1),
        published=True,
    ),
}
