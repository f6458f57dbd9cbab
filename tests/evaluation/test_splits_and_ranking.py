"""The split, the bootstrap intervals, and the ranking of models."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from churnlab.errors import InputError
from churnlab.evaluation import intervals
from churnlab.evaluation.assessment import ScoredRows, assess
from churnlab.evaluation.intervals import bootstrap_metrics, percentile_interval
from churnlab.evaluation.ranking import pareto_front, rank_models
from churnlab.evaluation.splits import FOLDS, NO_FOLD, make_split


def test_the_split_is_stratified_and_keeps_copies_together():
    rng = np.random.default_rng(0)
    customer = np.concatenate([np.arange(3000), rng.integers(0, 300, 900)])
    labels = np.where(customer % 50 == 1, -1, customer % 10 == 0)
    split = make_split(labels, customer)
    rate = labels[labels >= 0].mean()
    assert split.test.sum() / split.labelled.sum() == pytest.approx(0.2, abs=0.01)
    for part in [split.test, *(split.development & (split.fold == fold) for fold in range(FOLDS))]:
        assert labels[part].mean() == pytest.approx(rate, abs=0.01)
    assert pd.DataFrame(vars(split)).groupby("customer").nunique().max().max() == 1
    assert ((split.fold == NO_FOLD) == (labels == -1)).all()
    assert (make_split(labels, customer).test == split.test).all()


def test_an_unlabelled_row_of_a_known_customer_keeps_their_fold():
    labels = np.concatenate([np.arange(100) % 2, np.full(101, -1)])
    split = make_split(labels, np.concatenate([np.arange(100), np.arange(101)]))
    assert split.fold[100:].tolist() == [*split.fold[:100], NO_FOLD]
    assert not (split.test | split.development)[100:].any()


def test_too_few_distinct_customers():
    with pytest.raises(InputError, match="repeated rows"):
        make_split(np.arange(400) % 4 // 3, np.arange(400) % 4)


def test_copies_do_not_narrow_an_interval():
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, 200)
    probability = rng.random(200)
    customer = np.arange(200)
    once = percentile_interval(bootstrap_metrics(labels, probability, 0.5, customer)["roc_auc"])
    assert percentile_interval(
        bootstrap_metrics(np.tile(labels, 6), np.tile(probability, 6), 0.5, np.tile(customer, 6))[
            "roc_auc"
        ]
    ) == pytest.approx(once)
    # Mann and Whitney's standard error for two classes of 100.
    assert once[1] - once[0] == pytest.approx(2 * 1.96 * np.sqrt(201 / (12 * 100 * 100)), rel=0.15)


def test_validation_sets_the_order_and_the_test_sets_the_ties():
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, 1500)

    def scored(strength):
        return ScoredRows(
            labels,
            1
            / (1 + np.exp(-strength * (strength * (labels - 0.5) + rng.normal(size=len(labels))))),
        )

    leader = scored(1.5)
    good = scored(1.0)
    pairs = [(scored(0.3), scored(0.3)), (leader, good), (good, good), (scored(0.6), scored(2.0))]
    standings = rank_models(
        [assess(validation, validation, test, np.arange(len(labels))) for validation, test in pairs]
    )
    assert [(standing.index, standing.verdict) for standing in standings] == [
        (1, "recommended"),
        (2, "tied"),
        (3, "ahead"),
        (0, "behind"),
    ]


@pytest.mark.parametrize("seed", range(20))
def test_the_pareto_front_equals_brute_force(seed):
    costs = np.random.default_rng(seed).integers(0, 6, (1 + seed * 2, 2)).astype(float)
    beaten = [
        any((other <= point).all() and (other < point).any() for other in costs) for point in costs
    ]
    assert (~pareto_front(costs)).tolist() == beaten


def test_bands_of_scores_keep_a_rare_outcome_apart():
    labels = (np.arange(25_000) < 15).astype(int)
    probability = 1 / (1 + np.exp(7 - 4.5 * labels - np.random.default_rng(0).normal(size=25_000)))
    low, high = percentile_interval(
        bootstrap_metrics(labels, probability, 0.5, np.arange(25_000), paired=False)[
            "average_precision"
        ]
    )
    assert low < average_precision_score(labels, probability) < high


def test_a_large_test_gets_the_same_intervals_from_bands_of_scores(monkeypatch):
    rng = np.random.default_rng(0)
    probability = rng.beta(2, 5, 6000).round(4)
    arguments = ((rng.random(6000) < probability).astype(int), probability, 0.3, np.arange(6000))
    exact = bootstrap_metrics(*arguments)
    monkeypatch.setattr(intervals, "_MAX_UNBANDED_ROWS", 1000)
    banded = bootstrap_metrics(*arguments)
    quick = bootstrap_metrics(*arguments, paired=False)
    for name in ("roc_auc", "f1", "log_loss"):
        assert banded[name] == pytest.approx(exact[name], abs=3e-4)
        assert percentile_interval(quick[name]) == pytest.approx(
            percentile_interval(exact[name]), abs=0.004
        )
