"""How forecasts would have done in the past, each made only from what was known on its day.

The latest is the model's own test. Fitting the model again for every earlier day would take
minutes, so a quick boosted model stands in for it there. Using today's model instead would flatter
the past, as it has learned how each cohort turned out.
"""

from typing import NamedTuple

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
_MAX_ROWS_OF_TODAY = 10_000
# A fit to n leavers misses the next total by a relative variance of about this number over n.
_LEARNING_VARIANCE = 2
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


class TrackRecord(NamedTuple):
    """What there is to judge a model's next forecast by.

    Attributes
    ----------
    past
        For each past window's `rank`, oldest first: its `customers`, the `forecast` and the
        `actual` number of leavers, the relative `variance` that chance and the number of earlier
        leavers account for, and whether it `is_test`.
    disagreement
        The logarithm of the model's expected leavers among today's customers, over the quick
        model's. It shows a model whose form does not fit, as a straight line may not.
    """

    past: pd.DataFrame
    disagreement: float


def track_record(
    dataset: Dataset, split: Split, predictions: pd.DataFrame, ranked_columns: list[str]
) -> TrackRecord:
    """Forecast the test window, whole windows before it, and the coming one with a quick model.

    Parameters
    ----------
    dataset, split
        The snapshots, and their split. Unless it is by time, there are no past forecasts.
    predictions
        The model's `probability` for each row, and its `test_probability` for each test row.
    ranked_columns
        The model's strongest columns, which the quick model takes first.
    """
    ranks = dataset.period_ranks
    if ranks is None or not split.is_by_time:
        return TrackRecord(pd.DataFrame(columns=COLUMNS), disagreement=0)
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

    today = subsample_rows(dataset.active_rows, _MAX_ROWS_OF_TODAY)
    # Each forecast is for some rows, and may learn from the periods up to some rank.
    tasks = [(np.flatnonzero(is_usable & (ranks == rank)), rank - overlap) for rank in origins]
    *earlier, for_today = _quick_forecasts(
        dataset, is_usable, [*tasks, (today, test_rank)], ranked_columns
    )
    forecasts = {
        test_rank: (
            np.flatnonzero(split.test),
            predictions["test_probability"].to_numpy()[split.test],
        )
    }
    for rank, (customers, _), probability in zip(origins, tasks, earlier, strict=True):
        if len(customers):
            forecasts[rank] = (customers, probability)

    rows = []
    for rank, (customers, probability) in sorted(forecasts.items()):
        expected = probability.sum()
        chance = probability @ (1 - probability) / expected**2
        learning = _LEARNING_VARIANCE / max(leavers_so_far[rank - overlap], 1)
        actual = int(labels[customers].sum())
        rows.append((rank, len(customers), expected, actual, chance + learning, rank == test_rank))
    model_total = predictions["probability"].to_numpy()[today].sum()
    disagreement = float(np.log(model_total / for_today.sum())) if len(today) else 0
    return TrackRecord(pd.DataFrame(rows, columns=COLUMNS), disagreement)


def _quick_forecasts(
    dataset: Dataset, is_usable: Array, tasks: list[tuple[Array, int]], ranked_columns: list[str]
) -> list[Array]:
    """For each task's rows, return the probabilities of a fit to the periods up to its rank."""
    import lightgbm

    ranks = dataset.period_ranks
    labels = dataset.labels
    assert ranks is not None
    by_outcome = [np.flatnonzero(is_usable & (labels == outcome)) for outcome in (0, 1)]
    samples = [subsample_rows(rows, _MAX_ROWS_PER_OUTCOME) for rows in by_outcome]
    weights = np.array(
        [len(rows) / len(sample) for rows, sample in zip(by_outcome, samples, strict=True)]
    )
    learned = np.sort(np.concatenate(samples))
    scored = np.concatenate([rows for rows, _ in tasks])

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
    sizes = [len(learned), *(len(rows) for rows, _ in tasks)]
    learned_matrix, *task_matrices = np.vsplit(matrix, np.cumsum(sizes)[:-1])

    forecasts = []
    for (_, last_rank), task_matrix in zip(tasks, task_matrices, strict=True):
        is_known = ranks[learned] <= last_rank
        if not len(task_matrix) or not is_known.any():
            forecasts.append(np.full(len(task_matrix), labels[learned].mean()))
            continue
        known_labels = labels[learned][is_known]
        known = lightgbm.Dataset(
            learned_matrix[is_known],
            known_labels,
            weight=weights[known_labels],
            categorical_feature=categories,
        )
        booster = lightgbm.train(_QUICK_MODEL, known, _ROUNDS)
        forecasts.append(np.asarray(booster.predict(task_matrix)))
    return forecasts
