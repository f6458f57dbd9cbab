"""Judge a model by the outcomes that a later file shows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from churnlab.auc import auc_from_counts, roc_auc
from churnlab.data.dataset import Dataset
from churnlab.data.inference.outcome_values import MIN_ROWS_PER_CLASS, UNLABELLED
from churnlab.evaluation.assessment import CHANCE_AUC, Assessment, ScoredRows
from churnlab.evaluation.intervals import Interval, bootstrap_metrics, percentile_interval
from churnlab.record import Array
from churnlab.value.base_rate import shift_to_true_rate

# What a later file says about a model. Its "edge" is how far its AUC should lie above 0.5.
#   "failed"    it has clearly lost over half of its edge, and is about as good as guessing
#   "weakened"  it is clearly worse than in its test
#   "held"      it has clearly kept over half of its edge, and is not clearly worse
#   "unclear"   the file is too small to say, or holds no new outcomes
LaterVerdict = Literal["failed", "weakened", "held", "unclear"]

# The bootstrap needs a threshold for its other metrics. The AUC does not depend on it.
_ANY_THRESHOLD = 0.5
# A model is not rejected on fewer rows of either class, as a handful may have been picked by hand.
_MIN_ROWS_TO_FAIL = 30
# In a large file, even an AUC this close to 0.5 differs from it. It is still of no use.
_USELESS_AUC = 0.55


@dataclass(frozen=True)
class LaterPerformance:
    """A model's performance on a later file.

    Attributes
    ----------
    scores
        The outcomes that it was measured on, with the probabilities that the model gave them.
    auc, interval
        The area under the ROC curve, and its bootstrap interval.
    known_rows
        How many rows have an outcome that the training file had already.
    contacted_rows
        How many other rows are a campaign's contacts, whose outcome the offer may have changed.
    is_fresh
        Whether `scores` are without both kinds of row. If too few others are left, all rows are
        measured, which is no fair test.
    """

    scores: ScoredRows
    auc: float
    interval: Interval
    known_rows: int = 0
    contacted_rows: int = 0
    is_fresh: bool = True

    @property
    def expected_auc(self) -> float:
        """The AUC that these rows would give if every probability were right."""
        groups = self.scores.groups
        positives = groups.rows * groups.probability
        return float(auc_from_counts(positives, groups.rows - positives))

    def verdict(self, assessment: Assessment) -> LaterVerdict:
        """Compare this with the model's own test, and say only what the interval bears out."""
        if not self.is_fresh:
            return "unclear"
        low, high = self.interval
        test_auc = assessment.test["roc_auc"]
        test_low, _ = assessment.intervals["roc_auc"]
        # Customers who are alike, such as those of one contact list, are harder to rank. A sound
        # model then expects a lower AUC itself.
        due_auc = min(test_auc, self.expected_auc)
        is_worse = high < due_auc - (test_auc - test_low)
        half_edge = (CHANCE_AUC + due_auc) / 2
        is_like_guessing = low <= CHANCE_AUC or self.auc < _USELESS_AUC
        has_enough_rows = _rows_of_rarer_class(self.scores.labels) >= _MIN_ROWS_TO_FAIL
        if is_worse and high < half_edge and is_like_guessing and has_enough_rows:
            return "failed"
        if is_worse:
            return "weakened"
        return "held" if low > half_edge else "unclear"


def can_be_measured(labels: Array) -> bool:
    """Return whether each class has enough rows for an AUC."""
    return _rows_of_rarer_class(labels) >= MIN_ROWS_PER_CLASS


def measure_performance(
    rows: ScoredRows, is_known: Array, is_contacted: Array, customer: Array | None = None
) -> LaterPerformance | None:
    """Measure the AUC on the new outcomes, with its bootstrap interval.

    Parameters
    ----------
    rows
        The later outcomes, with the model's probabilities.
    is_known, is_contacted
        For each row, whether the training file had its outcome already, and whether a campaign has
        contacted its customer. A good campaign keeps just those whom the model expects to leave.
    customer
        A number for each row's customer, if some have several rows. Those are resampled together.

    Returns
    -------
    LaterPerformance or None
        None unless each class has at least `MIN_ROWS_PER_CLASS` rows.
    """
    if not can_be_measured(rows.labels):
        return None
    if customer is None:
        customer = np.arange(len(rows.labels))

    is_fair = ~is_known & ~is_contacted
    is_fresh = can_be_measured(rows.labels[is_fair])
    if is_fresh:
        rows = ScoredRows(rows.labels[is_fair], rows.probability[is_fair])
        customer = customer[is_fair]
    draws = bootstrap_metrics(rows.labels, rows.probability, _ANY_THRESHOLD, customer, paired=False)
    return LaterPerformance(
        scores=rows,
        auc=roc_auc(rows.labels, rows.probability),
        interval=percentile_interval(draws["roc_auc"]),
        known_rows=int(is_known.sum()),
        contacted_rows=int((is_contacted & ~is_known).sum()),
        is_fresh=is_fresh,
    )


def known_outcomes(later: Dataset, training: Dataset, was_inactive: Array) -> Array:
    """Return, for each row of a later file, whether the training file had its outcome already.

    Parameters
    ----------
    later, training
        The two files.
    was_inactive
        For each later row, whether its customer had the outcome in training. All such rows are
        known, whatever they say now, since choosing rows by their outcome would bias the AUC.
    """
    period_columns = list(later.schema.period)
    if period_columns:
        labelled_cells = training.table.cells[period_columns][training.labels != UNLABELLED]
        periods = pd.MultiIndex.from_frame(later.table.cells[period_columns])
        return np.asarray(periods.isin(pd.MultiIndex.from_frame(labelled_cells.drop_duplicates())))
    return was_inactive


def at_rate_of_later_file(
    rows: ScoredRows, file_rate: float, true_rate: float | None
) -> ScoredRows:
    """Shift the probabilities to the true rate, if the later file is the real population.

    It may also be oversampled like the training file, whose rate is `file_rate`. It is taken for
    the real one if its own rate is nearer to the true rate.
    """
    later_rate = rows.labels.mean()
    if true_rate and abs(later_rate - true_rate) < abs(later_rate - file_rate):
        return ScoredRows(rows.labels, shift_to_true_rate(rows.probability, file_rate, true_rate))
    return rows


def _rows_of_rarer_class(labels: Array) -> int:
    return int(np.bincount(labels, minlength=2).min())
