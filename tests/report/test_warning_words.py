"""A model that is not shown to beat guessing is explained, however high its test AUC."""

import numpy as np
import pytest

from churnlab.data.outcome import Outcome
from churnlab.evaluation.assessment import ScoredRows, assess
from churnlab.evaluation.figure_warnings import blocking_warning, warning_from_test
from churnlab.report.wording.warning_words import describe_warning

WORDS = Outcome(column="Churn", positive="Yes", kind="loss").words


def rows_with(positives, negatives, separation, seed=0):
    """Scores whose AUC is about Φ(separation / √2)."""
    labels = np.repeat([1, 0], [positives, negatives])
    scores = np.random.default_rng(seed).normal(separation * labels)
    return ScoredRows(labels, 1 / (1 + np.exp(-scores)))


def warning_for(validation, test):
    assessment = assess(validation, validation, test, np.arange(len(test.labels)))
    return warning_from_test(assessment, test, {"Visits": 0.2})


def test_a_high_auc_on_a_tiny_test_is_not_called_guessing_without_the_reason():
    warning = warning_for(rows_with(20, 100, 0), rows_with(5, 27, 3))
    assert warning.auc > 0.95
    assert blocking_warning([warning])
    text = describe_warning(warning, WORDS)
    assert "guessing" not in text.headline
    assert "32 test rows, 5 of them churners" in text.evidence
    assert f"cross-validation on the other rows it is {warning.validation_auc:.3f}" in text.evidence


@pytest.mark.parametrize(
    ("validation", "test", "headline"),
    [
        ((200, 800, 0), (50, 200, 0), "Nothing was found"),
        ((40, 160, 1.2), (4, 12, -0.3), "The model is not proven: its test does not rule out luck"),
        ((40, 160, 1.2), (5, 27, 3), "The test probably flatters the model"),
        ((200, 800, 3), (50, 200, 3), "The model may be too good to be true"),
    ],
)
def test_each_doubt_about_a_test_has_its_own_words(validation, test, headline):
    warning = warning_for(rows_with(*validation), rows_with(*test))
    assert describe_warning(warning, WORDS).headline.startswith(headline)


def test_an_ordinary_model_has_no_warning():
    assert warning_for(rows_with(200, 800, 1.4), rows_with(50, 200, 1.4)) is None
