"""Auto finds planted combinations, invents none, explains them, and stops when nothing pays."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from churnlab.evaluation.splits import FOLDS
from churnlab.explain.reasons import DERIVED_FEATURES, ensemble_contributions
from churnlab.models.catalogue import AUTO
from churnlab.models.features.tree_encoder import TreeColumn
from churnlab.models.training.tuning.combination_search import find_combinations
from churnlab.models.training.tuning.stopping import StoppingRule
from churnlab.models.training.tuning.trials import Trial
from churnlab.progress import Progress
from churnlab.workflows.training.requests import analysis_requests
from churnlab.workflows.training.runs import run_training
from tests.models.support import customers_with_combinations, split_frame, train_frame
from tests.support import dataset_of, store_dataset, with_shuffled_column

BILLS = {"Last bill", "Monthly bill"}


@pytest.fixture(scope="module")
def planted():
    frame = customers_with_combinations(3000)
    return frame, train_frame(frame, AUTO, trials=9)


@pytest.mark.slow
def test_a_planted_ratio_and_planted_codes_are_found_and_pay(planted):
    _, training = planted
    report = training.models[0].report
    found = {(found.operation, frozenset(found.columns)) for found in report.combinations}
    assert {("ratio", frozenset(BILLS)), ("values", frozenset({"Agent code"}))} <= found
    plain, combined = training.trials[1:3]
    assert (plain.candidate.matrix, combined.candidate.matrix) == ("trees", "combinations")
    assert combined.roc_auc > plain.roc_auc + 0.1
    assert report.assessment.test["roc_auc"] > 0.83


@pytest.mark.slow
def test_drivers_and_reasons_name_the_files_own_columns(planted):
    frame, training = planted
    features = dataset_of(frame).features
    for model in training.models:
        reasons = ensemble_contributions(
            model.ensemble, features[:80], split_frame(frame).fold[:80], typical=features[80:400]
        )
        assert reasons.total == pytest.approx(model.predictions["probability"][:80], abs=1e-5)
        assert list(reasons.by_column) == [*features, DERIVED_FEATURES]
        assert not reasons.by_column[DERIVED_FEATURES].any()
        if model.report.combinations:
            strengths = reasons.by_column.abs().mean()
            assert strengths[[*BILLS, "Agent code"]].min() > 2 * strengths[["Age", "Region"]].max()
    drivers = [driver.column for driver in training.models[0].report.drivers]
    assert set(drivers[:3]) == {*BILLS, "Agent code"}


@pytest.mark.slow
def test_the_test_rows_have_no_say_in_the_combinations(planted):
    frame, training = planted
    split = split_frame(frame)
    altered = frame.copy()
    altered.loc[split.test, "Churn"] = np.where(frame["Age"][split.test] > 50, "Yes", "No")
    report = train_frame(altered, AUTO, split, trials=3).models[0].report
    assert report.combinations == training.models[0].report.combinations


@pytest.mark.slow
def test_shuffled_labels_give_chance_and_no_combinations():
    frame = with_shuffled_column(customers_with_combinations(3000))
    training = train_frame(frame, AUTO)
    model = training.models[0]
    assert not model.report.combinations
    assert not model.report.assessment.beats_chance
    assert len(training.trials) == len(AUTO.portfolio)
    has_left = frame["Churn"] == "Yes"
    assert roc_auc_score(has_left, model.predictions["probability"]) == pytest.approx(0.5, abs=0.04)


def test_a_folds_own_rows_do_not_choose_its_combinations():
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=(2, 8000)).astype(np.float32)
    fold = np.arange(8000) % FOLDS
    # The product matters in folds 0 and 1, so only folds 2 and 3 have two others that agree.
    labels = np.where(fold < 2, first * second > 0, rng.random(8000) < 0.5).astype(int)
    columns = [(TreeColumn(name="a"), first), (TreeColumn(name="b"), second)]
    by_fold = find_combinations(columns, labels, np.full(8000, 0.5), fold, lambda: None)
    has_product = [any(one.operation == "product" for one in found) for found in by_fold]
    assert has_product == [False, False, True, True]


def candidates_tried(rows, losses, budget=60.0):
    """Count how far a search on 50 columns gets, if its blend has these losses in turn."""
    rule = StoppingRule(AUTO, None, budget, rows, columns=50)
    tuned = [AUTO.learner.candidate(leaves=leaves) for leaves in range(13, 40)]
    trials = []
    for number, candidate in enumerate([*AUTO.portfolio, *tuned]):
        if number >= 2 and rule.has_stopped_gaining(trials, candidate):
            break
        loss = losses[min(number, len(losses) - 1)]
        figures = {"steps": None, "roc_auc": 0.7, "accuracy": 0.7, "seconds": 0}
        trials.append(Trial(candidate=candidate, log_loss=loss, best_log_loss=loss, **figures))
    return len(trials)


@pytest.mark.slow
def test_an_optimizer_that_is_named_gets_its_turn_and_analyse_names_one(workspace, customers):
    stored = store_dataset(workspace, customers)
    *_, from_analyse = analysis_requests(workspace, stored.id)

    def tuned_settings(optimizer):
        run = run_training(workspace, from_analyse.replace(optimizer=optimizer), Progress())
        candidates = [trial.candidate.replace(matrix="standard") for trial in run.trials]
        return [each.settings for each in candidates if each not in AUTO.portfolio]

    by_default = tuned_settings(from_analyse.optimizer)
    by_grey_wolf = tuned_settings("gwo")
    assert min(len(by_default), len(by_grey_wolf)) >= 16
    assert by_default != by_grey_wolf


def test_time_goes_where_it_pays():
    flat = [0.5, 0.4]
    falling = 0.5 * 0.98 ** np.arange(len(AUTO.portfolio))
    assert candidates_tried(3000, flat) == len(AUTO.portfolio)
    assert candidates_tried(120_000, flat) < candidates_tried(30_000, flat) < len(AUTO.portfolio)
    assert candidates_tried(30_000, flat) < candidates_tried(30_000, falling)
    assert candidates_tried(3000, falling) > len(AUTO.portfolio)
    assert candidates_tried(3000, flat, budget=120) > len(AUTO.portfolio)
