"""The points of ROC, precision-recall, gains and calibration curves."""

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_curve, roc_curve

from churnlab.evaluation.assessment import Scored

_MOST_POINTS = 400


def roc(rows: Scored) -> pd.DataFrame:
    false_alarms, caught, _ = roc_curve(rows.labels, rows.probability)
    return _thinned(pd.DataFrame({"x": false_alarms, "y": caught}))


def precision_recall(rows: Scored) -> pd.DataFrame:
    precision, recall, _ = precision_recall_curve(rows.labels, rows.probability, drop_intermediate=True)
    # Before the first hit, precision is a convention and not a measurement.
    return _thinned(pd.DataFrame({"x": recall, "y": precision})[recall > 0].iloc[::-1])


def gains(rows: Scored) -> pd.DataFrame:
    """For each whole percent `x` of customers, highest probability first, the share `y` of the outcomes among them."""
    # Customers with equal scores share their outcomes evenly, so that the file's order cannot flatter the curve.
    ties = pd.Series(rows.labels, dtype=float).groupby(-rows.probability).agg(["size", "sum"])
    reached = np.vstack([[0, 0], (ties.cumsum() / ties.sum()).to_numpy()])
    shares = np.arange(101) / 100
    return pd.DataFrame({"x": shares, "y": np.interp(shares, reached[:, 0], reached[:, 1])})


def lift(rows: Scored) -> pd.Series:
    """The outcome rate in each tenth of the customers, as a multiple of the overall rate."""
    return pd.Series(np.diff(gains(rows)["y"].to_numpy()[::10]) * 10, index=range(1, 11))


def reliability(rows: Scored) -> pd.DataFrame:
    """Predicted against observed rate in ten bins of about equal count."""
    frame = pd.DataFrame({"predicted": rows.probability, "observed": rows.labels})
    bins = (frame["predicted"].rank(method="min") - 1) * 10 // len(frame)
    return frame.groupby(bins).mean().assign(customers=bins.value_counts()).reset_index(drop=True)


def _thinned(points: pd.DataFrame) -> pd.DataFrame:
    return points.iloc[np.unique(np.linspace(0, len(points) - 1, _MOST_POINTS).round().astype(int))]
