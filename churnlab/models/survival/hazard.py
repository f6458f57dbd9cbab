"""The hazard model: how likely a customer is to leave in each later month, if still there.

It is a Poisson regression on customer-months. The logarithm of the hazard is a curve over tenure,
with a term for each month of the contract year, plus an effect of each column. That effect may
change with tenure, at renewals, with the time since the snapshot, and with the other columns.
Gaussian priors keep it smooth where leavers are few.
"""

from typing import Self

import numpy as np
import pandas as pd

from churnlab.data.breakdown import single_column_auc
from churnlab.data.dataset import Dataset
from churnlab.data.encoding import NumberEncoder, TableEncoder
from churnlab.data.sampling import subsample_rows
from churnlab.data.sources.subscriptions.snapshots.layout import TENURE_MONTHS
from churnlab.models.survival.customer_months import customer_months, follow_up_of
from churnlab.models.survival.hazard_terms import (
    EFFECT_PRIOR_SD,
    MAX_INTERACTING_COLUMNS,
    curve_terms,
    effect_terms,
    smooth_terms,
)
from churnlab.models.survival.poisson import fit_hazard_weights
from churnlab.record import Array, Record, rounded_floats
from churnlab.window import Window

_MAX_COLUMNS = 20
_ROWS_FOR_RANKING_COLUMNS = 20_000
_MAX_FOLLOW_UP_MONTHS = 36
# Customers count as changing if more than this share of them differ between their snapshots.
_CHANGING_SHARE = 0.02
# A month of tenure is well observed if it has this many snapshots.
_WELL_OBSERVED_SNAPSHOTS = 40
# A monthly hazard of exp(3), or about 20, already makes leaving all but certain.
_MAX_LOG_HAZARD = 3.0
# Standardised numbers are limited to this many standard deviations.
_MAX_NUMBER = 3
# The curve's final rise is measured over this many months, and fades over as many.
_RISE_MONTHS = 24


class HazardModel(Record):
    """A fitted hazard model, as it is stored with its run.

    Beyond the longest well-observed tenure, the pattern of the contract year repeats. A falling
    hazard stays level there. A rising one goes on rising, ever more slowly, as holding it level
    would overstate a customer's value.

    Attributes
    ----------
    encoder
        The encoder of the columns that the model reads, or None if it reads none.
    centres
        The mean of each encoded column.
    curve
        The weights of `hazard_terms.curve_terms`, which give the baseline log-hazard.
    effects
        For each encoded column, the weights of `hazard_terms.effect_terms`, and then those of its
        interactions with the first `hazard_terms.MAX_INTERACTING_COLUMNS` columns.
    longest
        The last month of tenure that is well observed.
    rise
        The monthly rise of the log-hazard with which it goes on after `longest`, or 0 if it fell.
    """

    encoder: TableEncoder | None
    centres: tuple[float, ...]
    curve: tuple[float, ...]
    effects: tuple[tuple[float, ...], ...]
    longest: int
    rise: float

    @classmethod
    def fit(cls, dataset: Dataset, row_weights: Array | None = None) -> Self:
        """Learn from all past snapshots of a dataset, also those whose window is not over.

        `row_weights` say how much each snapshot's outcome counts, if not all count alike.
        """
        follow_up = follow_up_of(dataset)
        names = _choose_columns(dataset)
        frame = dataset.features[names]

        # Where customers do not change, a later month of one snapshot is the first month of
        # another, so the first months are enough.
        last_month = 1
        if _customers_change(frame.iloc[follow_up.rows], dataset.customer_numbers[follow_up.rows]):
            last_month = _MAX_FOLLOW_UP_MONTHS
        months = customer_months(follow_up, 1, last_month)
        # One month of a customer's life is month 1 after one snapshot, month 2 after the one
        # before, and so on. Weights of 1 / month, scaled to add up to 1, count it about once.
        weight = 1 / months.month / np.sum(1 / np.arange(1, last_month + 1))
        events = months.events
        if row_weights is not None:
            is_in_window = months.month <= Window(dataset.schema.outcome_days or 0).months + 0.5
            snapshot_weights = row_weights[follow_up.rows[months.snapshot]]
            events = events * np.where(is_in_window, snapshot_weights, 1)

        training_frame = frame.iloc[follow_up.rows[months.snapshot]]
        encoder = TableEncoder.fit(training_frame) if names else None
        matrix = _encode(encoder, training_frame)
        centres = matrix.mean(axis=0)

        tenure = dataset.column_numbers(TENURE_MONTHS)[follow_up.rows]
        longest = _longest_well_observed(_tenure_month(tenure, 1))
        curve, effects = fit_hazard_weights(
            matrix - centres,
            tenure=_tenure_month(tenure[months.snapshot], months.month),
            ahead=months.month,
            events=events * weight,
            exposure=months.exposure * weight,
            longest=longest,
        )
        return cls(
            encoder=encoder,
            centres=rounded_floats(centres),
            curve=rounded_floats(curve),
            effects=tuple(rounded_floats(weights) for weights in effects),
            longest=longest,
            rise=_final_rise(curve, longest),
        )

    def cumulative_hazard(self, dataset: Dataset, rows: Array, months: int) -> Array:
        """Return some customers' cumulative hazard at the end of each of the next months.

        Parameters
        ----------
        dataset
            A dataset of snapshots, with the columns that the model was fitted on.
        rows
            The positions of the snapshots to start from.
        months
            How many months to look ahead.

        Returns
        -------
        Array
            An array of shape (rows, months). The chance of staying is exp(-cumulative hazard).
        """
        term_weights = self._effect_term_weights(dataset, rows)
        tenure_now = np.nan_to_num(dataset.column_numbers(TENURE_MONTHS)[rows], nan=self.longest)
        next_month = _tenure_month(tenure_now, 1)
        ahead = np.arange(1, months + 1)
        log_hazard = np.empty((len(rows), months))
        # Customers of equal tenure share all their terms.
        for month, members in pd.Series(next_month).groupby(next_month).indices.items():
            tenure = month + ahead - 1
            column_effects = term_weights[members] @ effect_terms(tenure, ahead, self.longest).T
            log_hazard[members] = self._baseline_log_hazard(tenure, ahead) + column_effects
        return np.asarray(np.exp(log_hazard.clip(max=_MAX_LOG_HAZARD)).cumsum(axis=1))

    def _effect_term_weights(self, dataset: Dataset, rows: Array) -> Array:
        """Return each row's weight for each of the `effect_terms`, summed over its columns."""
        names = [column.name for column in self.encoder.codes] if self.encoder else []
        matrix = _encode(self.encoder, dataset.features[names].iloc[rows]) - np.array(self.centres)
        interacting = matrix[:, :MAX_INTERACTING_COLUMNS]
        term_count = len(EFFECT_PRIOR_SD)
        effects = np.array(self.effects).reshape(-1, term_count + interacting.shape[1])
        term_weights, interaction_weights = np.hsplit(matrix @ effects, [term_count])
        # Interactions do not change with time, so they join the first term, which is constant.
        term_weights[:, 0] += np.einsum("ij,ij->i", interaction_weights, interacting)
        return term_weights

    def _baseline_log_hazard(self, tenure: Array, ahead: Array) -> Array:
        """Return the curve in these months, with its fading rise beyond the longest tenure."""
        curve = curve_terms(tenure, ahead, self.longest) @ np.array(self.curve)
        months_beyond = (tenure - self.longest).clip(0)
        further_rise = -self.rise * _RISE_MONTHS * np.expm1(-months_beyond / _RISE_MONTHS)
        return np.asarray(curve + further_rise)


def _choose_columns(dataset: Dataset) -> list[str]:
    """Return the most predictive of the models' columns, the best first.

    Columns that change with time alone, such as tenure, are left out. They would be out of date in
    later months, and the model has its own terms for time.
    """
    names = [
        column.name
        for column in dataset.schema.model_features
        if not dataset.source.changes_with_time(column)
    ]
    rows = subsample_rows(np.flatnonzero(dataset.labels >= 0), _ROWS_FOR_RANKING_COLUMNS)
    labels = dataset.labels[rows]
    names.sort(key=lambda name: -single_column_auc(dataset.features[name].iloc[rows], labels))
    return names[:_MAX_COLUMNS]


def _customers_change(frame: pd.DataFrame, customer: Array) -> bool:
    """Say whether more than a few customers differ between their snapshots."""
    if not frame.shape[1]:
        return False
    distinct_states = pd.util.hash_pandas_object(frame, index=False).groupby(customer).nunique()
    return bool((distinct_states > 1).mean() > _CHANGING_SHARE)


def _encode(encoder: TableEncoder | None, frame: pd.DataFrame) -> Array:
    """Return the rows' matrix, which has no columns if there is no encoder."""
    if encoder is None:
        return np.zeros((len(frame), 0))
    matrix = encoder.transform(frame).astype(float)
    slices = encoder.column_slices()
    numbers = [
        slices[column.name].start for column in encoder.codes if isinstance(column, NumberEncoder)
    ]
    # Numbers are clipped, so that one extreme value cannot swing a hazard, and halved, so that
    # they are spread about as widely as a 0/1 column.
    matrix[:, numbers] = matrix[:, numbers].clip(-_MAX_NUMBER, _MAX_NUMBER) / 2
    return np.asarray(matrix)


def _tenure_month(tenure: Array, ahead: Array | int) -> Array:
    """Return the month of tenure that a customer reaches `ahead` months after the snapshot.

    At a tenure of 11.4 months, the next month is month 12, which holds the yearly renewal.
    """
    return np.asarray(np.floor(tenure).astype(int) + ahead)


def _longest_well_observed(tenure_month: Array) -> int:
    is_well_observed = np.bincount(tenure_month) >= _WELL_OBSERVED_SNAPSHOTS
    return int(np.flatnonzero(is_well_observed).max(initial=1))


def _final_rise(curve: Array, longest: int) -> float:
    """Return the monthly rise of the smooth part of the curve over its last 24 months, or 0.

    A curve of under 48 months is measured over its second half.
    """
    earlier = max(longest - _RISE_MONTHS, longest // 2, 1)
    terms = smooth_terms(np.array([earlier, longest]))
    at_earlier, at_longest = terms @ curve[: terms.shape[1]]
    return float(max(at_longest - at_earlier, 0) / max(longest - earlier, 1))
