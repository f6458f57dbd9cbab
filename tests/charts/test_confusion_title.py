"""The confusion matrix's title holds for the real customers, also when the file is oversampled."""

import numpy as np

from churnlab.charts.models.performance import plot_confusion_matrix
from churnlab.evaluation.metrics import ConfusionMatrix
from tests.support import dataset_of


def test_the_title_gives_the_precision_at_the_real_rate(customers):
    outcome = dataset_of(customers).schema.outcome
    # Of 100 leavers 80 are flagged, and of 100 stayers 20.
    labels = np.repeat([1, 0], 100)
    scores = np.repeat([0.9, 0.1, 0.9, 0.1], [80, 20, 20, 80])
    matrix = ConfusionMatrix.from_predictions(labels, scores, 0.5)
    assert "80% of those it flags" in plot_confusion_matrix(matrix, 0.5, outcome, "").title
    # Of 1,000 real customers 100 leave, so 80 flags are right and 180 wrong.
    assert "30.8% of those it flags" in plot_confusion_matrix(matrix, 0.5, outcome, "", 0.1).title
