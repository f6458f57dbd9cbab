"""The points of ROC, precision-recall, gains and calibration curves, ready to be drawn."""

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_curve, roc_curve

from churnlab.evaluation.assessment import ScoredRows
from churnlab.record import Array

_MAX_POINTS = 400
_RELIABILITY_BINS = 10


def roc(rows: ScoredRows) -> pd.DataFrame:
    """Return the ROC curve: the false positive rate `x`, and the true positive rate `y`."""
    false_positive_rate, true_positive_rate, _ = roc_curve(rows.labels, rows.probability)
    return _thin_out(pd.DataFrame({"x": false_positive_rate, "y": true_positive_rate}))


def precision_recall(rows: ScoredRows) -> pd.DataFrame:
    """Return the precision-recall curve: the recall `x` in rising order, and the precision `y`."""
    precision, recall, _ = precision_recall_curve(
        rows.labels, rows.probability, drop_intermediate=True
    )
    points = pd.DataFrame({"x": recall, "y": precision})
    # Before the first true positive, precision is a convention and not a measurement.
    return _thin_out(points[recall > 0].iloc[::-1])


def gains(rows: ScoredRows) -> pd.DataFrame:
    """Return the cumulative gains curve.

    `x` is each whole percent of the customers, taken from the highest probability down, and `y` is
    the share of all outcomes that lies among them.
    """
    # Customers with equal scores share their outcomes evenly, so that the file's order cannot
    # flatter the curve.
    customer_shares = _cumulative_shares(rows.groups.rows[::-1])
    outcome_shares = _cumulative_shares(rows.groups.positives[::-1])
    percents = np.arange(101) / 100
    return pd.DataFrame({"x": percents, "y": np.interp(percents, customer_shares, outcome_shares)})


def decile_lift(rows: ScoredRows) -> pd.Series:
    """Return the outcome rate in each tenth of the customers, as a multiple of the overall rate.

    The index runs from 1, the tenth with the highest probabilities, to 10.
    """
    gains_at_tenths = gains(rows)["y"].to_numpy()[::10]
    return pd.Series(np.diff(gains_at_tenths) * 10, index=range(1, 11))


def reliability(rows: ScoredRows) -> pd.DataFrame:
    """Return the calibration curve, in up to ten bins of about equal size.

    Each bin has its mean `predicted` probability, its `observed` rate and its `customers`.
    """
    groups = rows.groups
    totals = pd.DataFrame(
        {
            "predicted": groups.probability * groups.rows,
            "observed": groups.positives,
            "customers": groups.rows,
        }
    )
    rows_below = groups.rows.cumsum() - groups.rows
    bin_of_group = rows_below * _RELIABILITY_BINS // groups.rows.sum()
    bins = totals.groupby(bin_of_group).sum().reset_index(drop=True)
    return bins.assign(
        predicted=bins["predicted"] / bins["customers"],
        observed=bins["observed"] / bins["customers"],
    )


def _cumulative_shares(counts: Array) -> Array:
    """Return the running total as a share of the whole, starting with 0."""
    return np.asarray(np.append(0, counts.cumsum()) / counts.sum())


def _thin_out(points: pd.DataFrame) -> pd.DataFrame:
    """Keep at most `_MAX_POINTS` evenly spaced points, including the first and the last."""
    positions = np.linspace(0, len(points) - 1, _MAX_POINTS).round().astype(int)
    return points.iloc[np.unique(positions)]
