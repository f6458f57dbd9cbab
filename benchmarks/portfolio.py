"""Measure what each member of Auto's portfolio adds, by cross-validation on many tables.

python -m benchmarks.portfolio DATA_FOLDER

Only development rows are used. The six files with a fixed split give only their training rows.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from threadpoolctl import threadpool_limits

from benchmarks.markdown import print_header, print_row
from benchmarks.splits import PUBLIC_TABLES, fixed_split
from churnlab.auc import roc_auc
from churnlab.data.dataset import Dataset
from churnlab.data.known.simulated import simulate_customers
from churnlab.evaluation.splits import FOLDS, make_split
from churnlab.models.catalogue import AUTO, LEARNERS
from churnlab.models.entry import Candidate
from churnlab.models.training.cross_validation import CandidateFit, CrossValidator
from churnlab.models.training.folds import RowPool
from churnlab.models.training.inputs import FoldInputs
from churnlab.models.training.tuning.blending import choose_blend
from tests.support import RETAIL, WATSON, dataset_of, read_dataset

_OTHER_FILES = {"Watson": WATSON, "Retail": RETAIL, "Instacart": "instacart/3105_users/orders.csv"}


def simulate_table(kind: str, rows: int = 8000) -> pd.DataFrame:
    """Simulate an outcome that follows a "smooth" surface, a dozen "rules", or 300 "places"."""
    rng = np.random.default_rng(len(kind))
    X = rng.normal(size=(rows, 24))
    place = rng.zipf(1.3, rows) % 300
    rule_columns = rng.integers(12, size=(12, 2))

    hidden_layer = np.tanh(0.6 * X[:, :10] @ rng.normal(size=(10, 6)))
    smooth = 1.2 * hidden_layer @ rng.normal(size=6)
    rules = np.zeros(rows)
    for first, second in rule_columns:
        effect = rng.normal(0, 1.6)
        threshold = rng.normal(0, 0.5)
        rules += effect * ((X[:, first] > 0) & (X[:, second] < threshold))
    places = 0.7 * rng.normal(size=300)[place] + 0.4 * X[:, 2] - 0.4 * np.abs(X[:, 4])
    log_odds = {"smooth": smooth, "rules": rules, "places": places}[kind]

    # A few columns are skewed, as amounts are.
    X[:, [2, 3, 7]] = np.exp(X[:, [2, 3, 7]])
    has_left = rng.random(rows) < expit(log_odds - np.mean(log_odds) - 1.7)
    table = pd.DataFrame(X.round(3)).add_prefix("x")
    return table.assign(Place=[f"Place {number}" for number in place], Churn=has_left.astype(int))


def all_datasets(data: Path) -> Iterator[tuple[str, Dataset]]:
    """Yield ten public and four simulated datasets, each with its name."""
    for name, table in PUBLIC_TABLES.items():
        training_rows = fixed_split(name, data).train
        yield name, dataset_of(training_rows, target=table.target, positive=table.positive)
    hillstrom = pd.read_csv(data / "hillstrom/hillstrom.csv", nrows=12_000)
    yield "Hillstrom", dataset_of(hillstrom, target="visit")
    for name, file in _OTHER_FILES.items():
        yield name, read_dataset({Path(file).name: data / file})
    yield "Simulated sample", dataset_of(simulate_customers(1200))
    for kind in ("smooth", "rules", "places"):
        yield f"Simulated {kind}", dataset_of(simulate_table(kind))


def blend_auc(fits: list[CandidateFit], validator: CrossValidator) -> float:
    """Return the AUC of a blend. Its weights too are chosen without the fold that they score."""
    labels = validator.labels
    predictions = np.array([fit.out_of_fold for fit in fits])
    blended = np.empty(len(labels))
    for fold in range(FOLDS):
        in_fold = validator.fold == fold
        weight_by_member = choose_blend(labels[~in_fold], list(predictions[:, ~in_fold]))
        weights = np.array(list(weight_by_member.values()))
        blended[in_fold] = weights @ predictions[list(weight_by_member)][:, in_fold]
    return roc_auc(labels, blended)


def measure_members(dataset: Dataset) -> pd.DataFrame:
    """Return a row for each member of the portfolio.

    It has the member's AUC `alone`, the AUC of the blend `so_far`, the AUC that the whole blend has
    `lost_without` it, and the member's `seconds`.
    """
    split = make_split(dataset.labels, dataset.customer_numbers, dataset.period_ranks)
    pool = RowPool(dataset.features, dataset.labels, split.fold, np.flatnonzero(split.development))
    names = tuple(column.name for column in dataset.schema.model_features)
    validator = CrossValidator(pool, FoldInputs(names, uses_target_encoding=True).fit_pipeline, 0)
    fits = [
        validator.validate(candidate, lambda seconds: False, lambda curve: None)
        for candidate in AUTO.portfolio
    ]
    whole_auc = blend_auc(fits, validator)
    rows = []
    for position, fit in enumerate(fits):
        others = fits[:position] + fits[position + 1 :]
        rows.append(
            {
                "alone": roc_auc(validator.labels, fit.out_of_fold),
                "so_far": blend_auc(fits[: position + 1], validator),
                "lost_without": whole_auc - blend_auc(others, validator),
                "seconds": fit.seconds,
            }
        )
    return pd.DataFrame(rows)


def _member_title(candidate: Candidate) -> str:
    title = LEARNERS[candidate.learner].label
    settings = candidate.settings
    if "leaves" in settings:
        title += f", {settings['leaves']} leaves, {settings['cuts']} cuts"
    return title


def main(data: Path) -> None:
    """Print a row for each member, over all the datasets."""
    with threadpool_limits(1):
        by_dataset = {name: measure_members(dataset) for name, dataset in all_datasets(data)}
    results = pd.concat(by_dataset, names=["dataset", "member"])
    print_header(
        "Member", "Mean AUC alone", "With those above", "Most lost without it", "Share of the time"
    )
    for position, candidate in enumerate(AUTO.portfolio):
        member = results.xs(position, level="member")
        lost = member["lost_without"]
        print_row(
            _member_title(candidate),
            f"{member['alone'].mean():.4f}",
            f"{member['so_far'].mean():.4f}",
            f"{lost.max():.4f}, {lost.idxmax()}",
            f"{member['seconds'].sum() / results['seconds'].sum():.0%}",
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
