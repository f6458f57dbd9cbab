"""How forecasts would have done in the past, each made only from what was known on its day.

The latest is the model's own test. Fitting the model again for every earlier day would take
minutes, so a quick boosted model stands in for it there. Using today's model instead would flatter
the past, as it has learned how each cohort turned out.
"""

import numpy as np
import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.data.files.typed_columns import typed_columns
from churnlab.data.sampling import subsample_rows
from churnlab.evaluation.splits import Split
from churnlab.record import Array

COLUMNS = ["rank", "customers", "forecast", "actual", "variance", "is_test"]

# Forecasts from longer ago say little about the next one.
_MAX_WINDOWS = 8
# A past forecast needs this many earlier leavers to learn from.
_MIN_EARLIER_LEAVERS = 30
# The quick model learns from at most this many rows of each outcome, weighted to stand for all.
_MAX_ROWS_PER_OUTCOME = 15_000
_MAX_COLUMNS = 15
_ROUNDS = 30
_QUICK_MODEL = {
    "objective": "binary",
    "learning_rate": 0.2,
    "num_leaves": 8,
    "min_data_in_leaf": 40,
    "lambda_l2": 10,
    "max_bin": 63,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}


def past_forecasts(
    dataset: Dataset, split: Split, test_probability: Array, ranked_columns: list[str]
) -> pd.DataFrame:
    """Return the forecasts for the test window and for whole windows before it, oldest first.

    Parameters
    ----------
    dataset, split
        The snapshots, and their split. Unless it is by time, there are no past forecasts.
    test_probability
        The model's probability for each test row, from fits that saw nothing of that window.
    ranked_columns
        The model's strongest columns, which the quick model takes first.

    Returns
    -------
    pandas.DataFrame
        For each period's `rank`: its `customers`, the `forecast` and the `actual` number of
        leavers, the relative `variance` that chance and the number of earlier leavers account for,
        and whether it `is_test`.
    """
    ranks = dataset.period_ranks
    if ranks is None or not split.is_by_time:
        return pd.DataFrame(columns=COLUMNS)
    labels = dataset.labels
    is_usable = split.labelled
    # Windows overlap, so each leaver is counted at this many snapshots.
    overlap = dataset.schema.embargo + 1
    test_rank = int(ranks[split.test][0])
    leavers_so_far = np.bincount(ranks[is_usable], labels[is_usable]).cumsum() / overlap
    origins = [
        rank
        for rank in range(test_rank - overlap, overlap - 1, -overlap)[: _MAX_WINDOWS - 1]
        if leavers_so_far[rank - overlap] >= _MIN_EARLIER_LEAVERS
    ]

    forecasts = {test_rank: (np.flatnonzero(split.test), test_probability[split.test])}
    if origins:
        forecasts |= _quick_forecasts(dataset, is_usable, origins, overlap, ranked_columns)
    rows = []
    for rank, (customers, probability) in sorted(forecasts.items()):
        expected = probability.sum()
        chance = probability @ (1 - probability) / expected**2
        learning = 1 / max(leavers_so_far[rank - overlap], 1)
        actual = int(labels[customers].sum())
        rows.append((rank, len(customers), expected, actual, chance + learning, rank == test_rank))
    return pd.DataFrame(rows, columns=COLUMNS)


def _quick_forecasts(
    dataset: Dataset, is_usable: Array, origins: list[int], overlap: int, ranked_columns: list[str]
) -> dict[int, tuple[Array, Array]]:
    """Return the rows of each period in `origins`, with their probabilities from its past."""
    import lightgbm

    ranks = dataset.period_ranks
    labels = dataset.labels
    assert ranks is not None
    is_past = is_usable & (ranks <= max(origins) - overlap)
    by_outcome = [np.flatnonzero(is_past & (labels == outcome)) for outcome in (0, 1)]
    samples = [subsample_rows(rows, _MAX_ROWS_PER_OUTCOME) for rows in by_outcome]
    weights = np.array(
        [len(rows) / len(sample) for rows, sample in zip(by_outcome, samples, strict=True)]
    )
    learned = np.sort(np.concatenate(samples))
    scored = np.flatnonzero(is_usable & np.isin(ranks, origins))

    places = {name: place for place, name in enumerate(ranked_columns)}
    columns = sorted(dataset.schema.model_features, key=lambda each: places.get(each.name, np.inf))
    both = dataset.take(np.concatenate([learned, scored]))
    features = typed_columns(both.table, columns[:_MAX_COLUMNS], dataset.schema.as_of)
    categories = [position for position, dtype in enumerate(features.dtypes) if dtype == "category"]
    matrix = np.column_stack(
        [
            values.cat.codes if values.dtype == "category" else values
            for _, values in features.items()
        ]
    ).astype(np.float32)
    learned_matrix, scored_matrix = np.vsplit(matrix, [len(learned)])

    forecasts = {}
    for origin in origins:
        is_known = ranks[learned] <= origin - overlap
        is_scored = ranks[scored] == origin
        known_labels = labels[learned][is_known]
        if not is_scored.any() or len(np.unique(known_labels)) < 2:
            continue
        known = lightgbm.Dataset(
            learned_matrix[is_known],
            known_labels,
            weight=weights[known_labels],
            categorical_feature=categories,
        )
        booster = lightgbm.train(_QUICK_MODEL, known, _ROUNDS)
        forecasts[origin] = (
            scored[is_scored],
            np.asarray(booster.predict(scored_matrix[is_scored])),
        )
    return forecasts
