"""The verdict on a later file, for simulated customers whose true risks are known."""

import numpy as np
import pytest

from churnlab.evaluation.assessment import ScoredRows, assess
from churnlab.evaluation.later_performance import measure_performance


def scored_truly(count, seed):
    """Rows whose probabilities are their true risks, which gives an AUC of about 0.82."""
    rng = np.random.default_rng(seed)
    risk = 1 / (1 + np.exp(-rng.normal(-1.3, 1.5, count)))
    return ScoredRows((rng.random(count) < risk).astype(int), risk)


@pytest.fixture(scope="module")
def assessment():
    rows = scored_truly(1400, seed=0)
    return assess(rows, rows, rows, np.arange(1400))


def measured(labels, probability):
    nobody = np.zeros(len(labels), dtype=bool)
    return measure_performance(ScoredRows(labels, probability), nobody, nobody)


def verdict(assessment, labels, probability):
    return measured(labels, probability).verdict(assessment)


def test_outcomes_that_ignore_or_reverse_the_scores_are_a_failure(assessment):
    rows = scored_truly(600, seed=1)
    assert verdict(assessment, rows.labels, rows.probability) == "held"
    assert verdict(assessment, rows.labels[::-1], rows.probability) == "failed"
    assert verdict(assessment, 1 - rows.labels, rows.probability) == "failed"


@pytest.mark.slow
def test_a_sound_model_never_fails_on_a_small_file(assessment):
    for seed in range(20):
        rows = scored_truly(130, seed)
        assert verdict(assessment, rows.labels, rows.probability) != "failed"


def test_noisy_outcomes_only_weaken_a_model(assessment):
    rows = scored_truly(2000, seed=2)
    is_wrong = np.random.default_rng(0).random(2000) < 0.25
    assert verdict(assessment, rows.labels ^ is_wrong, rows.probability) == "weakened"


def test_a_file_of_customers_with_one_level_of_risk_is_not_held_against_the_model(assessment):
    rows = scored_truly(8000, seed=3)
    are_alike = (rows.probability > 0.45) & (rows.probability < 0.55)
    performance = measured(rows.labels[are_alike], rows.probability[are_alike])
    assert performance.interval[1] < 0.62
    assert performance.verdict(assessment) not in ("failed", "weakened")
