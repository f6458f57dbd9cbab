"""The hazard model: how likely a customer is to leave in each later month, given that they are still there.

It is a Poisson regression on customer-months. The logarithm of the hazard is a curve over tenure, with a term for each
month of the contract year, plus an effect of each column that may change with tenure, at renewals, with the time
since the snapshot, and with the other columns. Gaussian priors keep it smooth where leavers are few.
"""

from typing import Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from churnlab.data.breakdown import single_column_auc
from churnlab.data.dataset import Dataset
from churnlab.data.encoding import NumberEncoder, TableEncoder
from churnlab.data.sampling import subsample_rows
from churnlab.data.sources.subscriptions.snapshots.layout import (
    DAYS_OBSERVED,
    ENDS_IN_LEAVING,
    TENURE_MONTHS,
)
from churnlab.models.survival.customer_months import customer_months
from churnlab.record import Array, Record, rounded_floats
from churnlab.window import MONTH_DAYS

# The curve over tenure is straight between these months.
_KNOTS = np.array([1, 2, 3, 4, 6, 9, 12, 18, 24, 36, 48, 72, 120])
# Up to this month of tenure, each has a term of its own, as for the end of an introductory price.
_OWN_TERMS = 60
# A month of tenure is well observed if it has so many customers.
_WELL_OBSERVED = 40
_MOST_COLUMNS = 20
# The first so many encoded columns, which are the most telling, may change the effect of any other.
_MOST_PAIRED = 24
_JUDGED_ROWS = 20_000
_LONGEST_FOLLOW_UP = 36
_LARGEST_LOG_HAZARD = 3.0
# A rise is measured over so many months, and fades over as many.
_RISE_MONTHS = 24

# The priors' standard deviations, in the order of `_curve_terms` and of `_effect_terms`.
_YEAR_SPREAD = np.array([1.0, 0.6, *[0.15] * 10])
_CONTRACT_SPREAD = np.array([*_YEAR_SPREAD, 1.0, 1.5, 1.5, 0.5])
_SMOOTH_SPREAD = np.array([30.0, 0.5, *[0.3] * (len(_KNOTS) - 1)])
_CURVE_SPREAD = np.concatenate([_SMOOTH_SPREAD, _CONTRACT_SPREAD, np.full(_OWN_TERMS, 0.15), [0.3]])
_EFFECT_SPREAD = np.concatenate([[0.6, 0.15, 0.08, 0.2], 0.3 * _CONTRACT_SPREAD])
_PAIR_SPREAD = 0.12


class HazardModel(Record):
    """`curve` weighs the terms of tenure. `effects` has, for each encoded column, the weights of its own terms, and
    then of its products with the first columns.

    Beyond the `longest` well-observed month of tenure, the contract year goes on. A falling curve stays level
    there. One that rose by `rise` a month goes on rising, ever more slowly, as level would flatter a customer's value.
    """

    encoder: TableEncoder | None
    centres: tuple[float, ...]
    curve: tuple[float, ...]
    effects: tuple[tuple[float, ...], ...]
    longest: int
    rise: float

    @classmethod
    def fit(cls, dataset: Dataset) -> Self:
        """From all snapshots, also those whose window is not over."""
        rows, months_seen, leaves = follow_up(dataset)
        names = _traits(dataset)
        frame = dataset.features[names]
        # Where customers do not change, a later month of one snapshot is the first month of another.
        follow_up_months = (
            _LONGEST_FOLLOW_UP if _changes(frame.iloc[rows], dataset.customer_codes[rows]) else 1
        )
        months = customer_months(months_seen, leaves, 1, follow_up_months)
        # One month of a customer follows many snapshots, and must count about once in all.
        weight = 1 / months.month / np.sum(1 / np.arange(1, follow_up_months + 1))
        tenure = dataset.column_numbers(TENURE_MONTHS)[rows]
        learned = frame.iloc[rows[months.snapshot]]
        encoder = TableEncoder.fit(learned) if names else None
        matrix = _encoded(encoder, learned)
        centres = matrix.mean(axis=0)
        longest = _longest_observed(_tenure_month(tenure, 1))
        curve, effects = _solve(
            matrix - centres,
            np.column_stack([_tenure_month(tenure[months.snapshot], months.month), months.month]),
            longest,
            months.endings * weight,
            months.exposure * weight,
        )
        weights = {"curve": rounded_floats(curve), "effects": tuple(map(rounded_floats, effects))}
        return cls(
            encoder=encoder,
            centres=rounded_floats(centres),
            longest=longest,
            rise=_rise(curve, longest),
            **weights,
        )

    def cumulative_hazard(self, dataset: Dataset, rows: Array, months: int) -> Array:
        """The cumulative hazard of these rows at the end of each of the next months."""
        names = [code.name for code in self.encoder.codes] if self.encoder else []
        matrix = _encoded(self.encoder, dataset.features[names].iloc[rows]) - np.array(self.centres)
        paired = matrix[:, :_MOST_PAIRED]
        weighted = matrix @ np.array(self.effects).reshape(
            -1, len(_EFFECT_SPREAD) + paired.shape[1]
        )
        own, pairs = np.hsplit(weighted, [len(_EFFECT_SPREAD)])
        own[:, 0] += np.einsum("ij,ij->i", pairs, paired)
        first = _tenure_month(
            np.nan_to_num(dataset.column_numbers(TENURE_MONTHS)[rows], nan=self.longest), 1
        )
        ahead = np.arange(1, months + 1)
        log_hazard = np.empty((len(rows), months))
        for month, members in pd.Series(first).groupby(first).indices.items():
            tenure = month + ahead - 1
            shared = _curve_terms(tenure, ahead, self.longest) @ np.array(self.curve)
            shared -= (
                self.rise * _RISE_MONTHS * np.expm1(-(tenure - self.longest).clip(0) / _RISE_MONTHS)
            )
            log_hazard[members] = (
                shared + own[members] @ _effect_terms(tenure, ahead, self.longest).T
            )
        return np.asarray(np.exp(log_hazard.clip(max=_LARGEST_LOG_HAZARD)).cumsum(axis=1))


def follow_up(dataset: Dataset) -> tuple[Array, Array, Array]:
    """The rows of the past, the months for which each was then seen, and whether those end with leaving."""
    rows = np.delete(np.arange(dataset.row_count), dataset.latest_rows)
    leaves = (dataset.table.cells[ENDS_IN_LEAVING] == "Yes").to_numpy()
    return rows, dataset.column_numbers(DAYS_OBSERVED)[rows].clip(0.5) / MONTH_DAYS, leaves[rows]


def _traits(dataset: Dataset) -> list[str]:
    """The models' columns but for the clocks, which the model moves on itself. The most telling come first."""
    names = [
        column.name
        for column in dataset.schema.model_features
        if not dataset.source.changes_with_time(column)
    ]
    rows = subsample_rows(np.flatnonzero(dataset.labels >= 0), _JUDGED_ROWS)
    names.sort(
        key=lambda name: -single_column_auc(dataset.features[name].iloc[rows], dataset.labels[rows])
    )
    return names[:_MOST_COLUMNS]


def _changes(frame: pd.DataFrame, customer: Array) -> bool:
    """Whether more than a few customers differ between their snapshots."""
    if not frame.shape[1]:
        return False
    states = pd.util.hash_pandas_object(frame, index=False).groupby(customer).nunique()
    return bool((states > 1).mean() > 0.02)


def _encoded(encoder: TableEncoder | None, frame: pd.DataFrame) -> Array:
    """A number is clipped, so that one extreme value cannot swing a hazard, and spread about as widely as a flag."""
    if encoder is None:
        return np.zeros((len(frame), 0))
    matrix = encoder.transform(frame).astype(float)
    numbers = [
        encoder.column_slices()[code.name].start
        for code in encoder.codes
        if isinstance(code, NumberEncoder)
    ]
    matrix[:, numbers] = matrix[:, numbers].clip(-3, 3) / 2
    return np.asarray(matrix)


def _tenure_month(tenure: Array, ahead: Array | int) -> Array:
    """The monthly anniversary that falls into the month so far `ahead`. A yearly renewal is in month 12."""
    return np.asarray(np.floor(tenure).astype(int) + ahead)


def _longest_observed(tenure_month: Array) -> int:
    return int(np.flatnonzero(np.bincount(tenure_month) >= _WELL_OBSERVED).max(initial=1))


def _rise(curve: Array, longest: int) -> float:
    """How much the smooth part of the curve rose a month towards its end, or 0."""
    earlier = max(longest - _RISE_MONTHS, longest // 2, 1)
    terms = _smooth_terms(np.array([earlier, longest]))
    then, now = terms @ curve[: terms.shape[1]]
    return float(max(now - then, 0) / _RISE_MONTHS)


def _smooth_terms(tenure: Array) -> Array:
    slopes = ((tenure[:, None] - _KNOTS[:-1]) / np.diff(_KNOTS)).clip(0, 1)
    return np.column_stack([np.ones(len(tenure)), np.log(tenure / 12), slopes])


def _curve_terms(tenure: Array, ahead: Array, longest: int) -> Array:
    own_month = (tenure[:, None] == np.arange(1, _OWN_TERMS + 1)) & (tenure[:, None] <= longest)
    return np.column_stack(
        [
            _smooth_terms(np.minimum(tenure, longest)),
            _contract_terms(tenure),
            own_month,
            _fading(ahead),
        ]
    )


def _effect_terms(tenure: Array, ahead: Array, longest: int) -> Array:
    level = np.minimum(tenure, longest)
    early = np.exp(-(level - 1) / 3)
    smooth = [np.ones(len(tenure)), early, np.log(level / 12), _fading(ahead)]
    return np.column_stack([*smooth, _contract_terms(tenure)])


def _contract_terms(tenure: Array) -> Array:
    """Each month of the contract year, every second renewal, and being past a minimum term of one or two years."""
    month_of_year = tenure[:, None] % 12 == np.arange(12)
    return np.column_stack(
        [month_of_year, tenure % 24 == 0, tenure >= 12, tenure > 12, tenure > 24]
    )


def _fading(ahead: Array) -> Array:
    """0 in the month after a snapshot, and towards 1 as what it showed grows old."""
    return np.asarray(1 - np.exp(-(ahead - 1) / 4))


def _solve(
    matrix: Array, clocks: Array, longest: int, endings: Array, exposure: Array
) -> tuple[Array, Array]:
    """The likeliest curve and effects. `clocks` has each customer-month's month of tenure, and its month ahead."""
    distinct, clock = np.unique(
        clocks[:, 0] * (_LONGEST_FOLLOW_UP + 1) + clocks[:, 1], return_inverse=True
    )
    tenure, ahead = np.divmod(distinct, _LONGEST_FOLLOW_UP + 1)
    curve_terms = _curve_terms(tenure, ahead, longest)
    paired = matrix[:, :_MOST_PAIRED]
    # Single precision halves the time, and is far finer than the weights are known.
    matrix = matrix.astype(np.float32)
    effect_terms = np.hstack(
        [_effect_terms(tenure, ahead, longest)[clock], paired], dtype=np.float32
    )
    effect_spread = np.append(_EFFECT_SPREAD, np.full(paired.shape[1], _PAIR_SPREAD))
    average = np.log(max(endings.sum(), 0.5) / exposure.sum())
    precision = np.concatenate([_CURVE_SPREAD, np.tile(effect_spread, matrix.shape[1])]) ** -2

    def unpacked(weights: Array) -> tuple[Array, Array]:
        return weights[: len(_CURVE_SPREAD)], weights[len(_CURVE_SPREAD) :].reshape(
            -1, len(effect_spread)
        )

    def summed(per_month: Array, curve: Array, columns: Array, effects: Array) -> Array:
        """For each weight, the sum of `per_month` times the term that it weighs."""
        for_curve = np.bincount(clock, per_month, len(distinct)) @ curve
        return np.concatenate(
            [for_curve, ((columns.T * per_month.astype(np.float32)) @ effects).ravel()]
        )

    # Each weight is searched in units of its own uncertainty, which takes a fraction of the steps.
    information = summed(
        exposure * np.exp(average) + endings, curve_terms**2, matrix**2, effect_terms**2
    )
    unit = (information + precision) ** -0.5

    def loss(scaled: Array) -> tuple[float, Array]:
        weights = scaled * unit
        curve, effects = unpacked(weights)
        own = np.einsum("ij,ij->i", matrix @ effects.astype(np.float32), effect_terms)
        log_hazard = average + (curve_terms @ curve)[clock] + own
        expected = exposure * np.exp(log_hazard.clip(max=20))
        value = expected.sum() - endings @ log_hazard + precision @ weights**2 / 2
        slope = summed(expected - endings, curve_terms, matrix, effect_terms) + precision * weights
        return float(value), slope * unit

    found = minimize(
        loss,
        np.zeros(len(unit)),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": 100, "gtol": 0.03},
    )
    curve, effects = unpacked(found.x * unit)
    curve[0] += average
    return curve, effects
