"""The points of ROC, precision-recall, gains and calibration curves."""

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_curve, roc_curve

from churnlab.evaluation.assessment import ScoredRows

_MOST_POINTS = 400


def roc(rows: ScoredRows) -> pd.DataFrame:
    false_alarms, caught, _ = roc_curve(rows.labels, rows.probability)
    return _thinned(pd.DataFrame({"x": false_alarms, "y": caught}))


def precision_recall(rows: ScoredRows) -> pd.DataFrame:
    precision, recall, _ = precision_recall_curve(
        rows.labels, rows.probability, drop_intermediate=True
    )
    # Before the first hit, precision is a convention and not a measurement.
    return _thinned(pd.DataFrame({"x": recall, "y": precision})[recall > 0].iloc[::-1])


def gains(rows: ScoredRows) -> pd.DataFrame:
    """For each whole percent `x` of customers, highest probability first, the share `y` of the outcomes among them."""
    # Customers with equal scores share their outcomes evenly, so that the file's order cannot flatter the curve.
    customers, outcomes = (
        np.append(0, counts[::-1].cumsum()) / counts.sum() for counts in rows.ties[1:]
    )
    shares = np.arange(101) / 100
    return pd.DataFrame({"x": shares, "y": np.interp(shares, customers, outcomes)})


def decile_lift(rows: ScoredRows) -> pd.Series:
    """The outcome rate in each tenth of the customers, as a multiple of the overall rate."""
    return pd.Series(np.diff(gains(rows)["y"].to_numpy()[::10]) * 10, index=range(1, 11))


def reliability(rows: ScoredRows) -> pd.DataFrame:
    """Predicted against observed rate in ten bins of about equal count."""
    probability, counts, outcomes = rows.ties
    sums = pd.DataFrame(
        {"predicted": probability * counts, "observed": outcomes, "customers": counts}
    )
    sums = (
        sums.groupby((counts.cumsum() - counts) * 10 // counts.sum()).sum().reset_index(drop=True)
    )
    return sums.assign(**sums[["predicted", "observed"]].div(sums["customers"], axis=0))


def _thinned(points: pd.DataFrame) -> pd.DataFrame:
    return points.iloc[np.unique(np.linspace(0, len(points) - 1, _MOST_POINTS).round().astype(int))]
