"""Put a dataset's customers into the RFM groups, and describe and measure those."""

import time
from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from churnlab.data.dataset import Dataset
from churnlab.data.sources.rfm_inputs import CustomersAtCutoff, RfmColumns
from churnlab.errors import InputError
from churnlab.progress import Progress
from churnlab.record import Array, rounded_floats
from churnlab.segments.evaluator import SegmentationEvaluator
from churnlab.segments.indices import IndexValues
from churnlab.segments.profiles import SegmentProfile
from churnlab.segments.rfm.columns import rfm_values
from churnlab.segments.rfm.groups import GROUP_COUNT, RFM_GROUPS
from churnlab.segments.rfm.moves import NOT_KNOWN, NOT_YET_A_CUSTOMER, GroupMoves
from churnlab.segments.rfm.scoring import RfmSegmenter
from churnlab.segments.rfm.summary import RfmSummary
from churnlab.segments.solutions import (
    GROUP_AT_CUTOFF,
    SegmentSolution,
    SweepResult,
    SweepSummary,
    SweepTables,
)

_MIN_CUSTOMERS = 20
# A group that had fewer members at the cut-off gets no outcome rate.
_MIN_CUSTOMERS_FOR_RATE = 10
# Stability is measured as for the clusterers: against the cut points of bootstrap resamples.
_RESAMPLES = 3
_MAX_RESAMPLE_ROWS = 10_000


def find_rfm_groups(dataset: Dataset, columns: RfmColumns, progress: Progress) -> SweepResult:
    """Find the cut points among all of today's customers, and group them then and now.

    Parameters
    ----------
    dataset : Dataset
        The customers.
    columns : RfmColumns
        The columns that the dataset's source names.
    progress : Progress
        Is updated at each stage.

    Returns
    -------
    SweepResult
        One solution, with a segment for each of the ten groups, some of which may be empty.

    Raises
    ------
    InputError
        If the customers are too few, or all in one group.
    """
    progress.update(stage="Scoring the customers")
    window_days = dataset.schema.outcome_days
    assert window_days
    rows = dataset.current_rows
    frame = rfm_values(dataset, columns.names)
    customers = frame.iloc[rows]
    started = time.perf_counter()
    segmenter = RfmSegmenter.fit(customers, columns, window_days)
    seconds = time.perf_counter() - started
    groups = segmenter.assign(frame[columns.recency], frame[columns.frequency])
    evaluator = SegmentationEvaluator(dataset, [dataset.schema.column(name) for name in frame])
    if len(rows) < _MIN_CUSTOMERS or len(np.unique(groups[evaluator.sample_rows])) < 2:
        raise InputError(
            "These customers are too few, or too much alike, for RFM groups. Give a log of at "
            f"least {_MIN_CUSTOMERS} customers, who last bought on different days."
        )
    progress.raise_if_stopped()

    progress.update(stage="Describing the groups", saving=True)
    members = pd.DataFrame({f"segment_{GROUP_COUNT}": groups})
    moves = None
    rates: list[float | None] = [None] * GROUP_COUNT
    if at_cutoff := dataset.source.customers_at_cutoff(dataset):
        assert dataset.as_of
        before = _groups_at_cutoff(segmenter, at_cutoff)
        moves = GroupMoves.count(at_cutoff.as_of, dataset.as_of, before, groups[rows])
        members[GROUP_AT_CUTOFF] = pd.Series(before, index=rows, dtype="Int8")
        if dataset.schema.outcome:
            rates = _outcome_rates(before, at_cutoff.churned)
    sizes = np.bincount(groups[rows], minlength=GROUP_COUNT)
    profiles = [
        SegmentProfile(name=group.name, size=size, outcome_rate=rate, traits=(), top=())
        for group, size, rate in zip(RFM_GROUPS, sizes, rates, strict=True)
    ]
    spend_shares = _spend_shares(customers, columns, groups[rows])

    # The indices are not shown on a page, but commands report them for every method.
    filled_groups = _without_gaps(groups, sizes)
    filled_count = int(np.count_nonzero(sizes))
    sample, map_variance = evaluator.project_sample()
    silhouettes = evaluator.silhouettes(filled_groups)
    sample[f"silhouette_{GROUP_COUNT}"] = silhouettes
    stability = _stability(segmenter, customers, columns, window_days)
    solution = SegmentSolution(
        k=GROUP_COUNT,
        spread=evaluator.spreads({filled_count: filled_groups})[filled_count],
        silhouette=silhouettes.mean(),
        profiles=profiles,
        indices=IndexValues(**evaluator.indices(groups), stability=stability, seconds=seconds),
        rfm=RfmSummary(segmenter=segmenter, spend_shares=spend_shares, moves=moves),
    )
    summary = SweepSummary(
        solutions=[solution],
        suggested_k=GROUP_COUNT,
        elbow_k=GROUP_COUNT,
        map_variance=map_variance,
    )
    return SweepResult(summary, SweepTables(members, sample), segmenters={})


def _groups_at_cutoff(segmenter: RfmSegmenter, at_cutoff: CustomersAtCutoff) -> Array:
    """Return each customer's group at the cut-off, or NOT_YET_A_CUSTOMER or NOT_KNOWN."""
    groups = segmenter.assign(at_cutoff.recency, at_cutoff.frequency)
    groups[np.isnan(at_cutoff.recency)] = NOT_KNOWN
    groups[at_cutoff.is_new] = NOT_YET_A_CUSTOMER
    return groups


def _outcome_rates(groups_at_cutoff: Array, churned: Array) -> list[float | None]:
    """Return the share of each group's members at the cut-off who then bought nothing."""
    rates = []
    for group in range(GROUP_COUNT):
        outcomes = churned[(groups_at_cutoff == group) & ~np.isnan(churned)]
        rates.append(float(outcomes.mean()) if len(outcomes) >= _MIN_CUSTOMERS_FOR_RATE else None)
    return rates


def _spend_shares(customers: pd.DataFrame, columns: RfmColumns, groups: Array) -> Sequence[float]:
    """Return each group's share of the spend, or none if there is no spend to share out."""
    if columns.monetary is None:
        return ()
    spend = np.bincount(groups, customers[columns.monetary].fillna(0), minlength=GROUP_COUNT)
    return rounded_floats(spend / spend.sum()) if spend.sum() > 0 else ()


def _without_gaps(groups: Array, sizes: Array) -> Array:
    """Renumber the groups that have customers today as 0, 1, 2 and so on, for the evaluator."""
    numbers = np.cumsum(sizes > 0) - 1
    return np.asarray(numbers[groups])


def _stability(
    segmenter: RfmSegmenter, customers: pd.DataFrame, columns: RfmColumns, window_days: float
) -> float:
    """Return the mean adjusted Rand index against the groups that resamples would give."""
    size = min(len(customers), _MAX_RESAMPLE_ROWS)
    sample = customers.sample(size, random_state=0)
    recency = sample[columns.recency].to_numpy()
    frequency = sample[columns.frequency].to_numpy()
    groups = segmenter.assign(recency, frequency)
    agreements = []
    for seed in range(1, _RESAMPLES + 1):
        resample = customers.sample(size, replace=True, random_state=seed)
        other = RfmSegmenter.fit(resample, columns, window_days)
        agreements.append(adjusted_rand_score(groups, other.assign(recency, frequency)))
    return float(np.mean(agreements))
