"""The protocol: no choice sees the test rows, no fit scores its own rows, and a run repeats."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from churnlab.data.known.simulated import simulate_customers
from churnlab.errors import StoppedError
from churnlab.evaluation.ranking import rank_models
from churnlab.models.catalogue import MODELS
from churnlab.models.classifiers.logistic import LogisticClassifier
from churnlab.models.classifiers.rank_network import RankNetworkClassifier
from churnlab.models.classifiers.xgboost_classifier import XGBoostClassifier
from churnlab.models.features.selection import SelectionRecipe
from churnlab.progress import Progress
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.segments.segmenter import SegmentRecipe
from tests.models.support import split_frame, train_frame, trials_without_times
from tests.support import with_shuffled_column

pytestmark = pytest.mark.slow


def run(frame, model, split=None, progress=None, **options):
    return train_frame(frame, MODELS[model], split, progress, **options)


def choices(training):
    """Everything that was tuned or chosen."""
    models = [
        (
            model.report.members,
            model.report.assessment.threshold,
            model.report.assessment.validation,
            model.report.drivers,
            model.ensemble.calibration,
        )
        for model in training.models
    ]
    order = [
        standing.index
        for standing in rank_models([model.report.assessment for model in training.models])
    ]
    return models, order, trials_without_times(training)


def test_altering_the_test_rows_changes_no_choice(customers):
    customers["Town"] = [f"Town {n % 30}" for n in customers.index]
    split = split_frame(customers)
    altered = customers.copy()
    altered.loc[split.test, "Churn"] = np.where(
        customers["Churn"][split.test] == "Yes", "No", "Yes"
    )
    altered.loc[split.test, "Monthly bill"] *= 40
    altered.loc[split.test, "Payment"] = "Cheque"
    recipe = SegmentRecipe(method="kmeans", k=3, columns=("Monthly bill", "Payment", "Lines"))
    before, after = (
        run(frame, "auto", split, trials=10, segments=recipe) for frame in (customers, altered)
    )
    assert choices(before) == choices(after)
    learners = dict.fromkeys(candidate.learner for candidate in MODELS["auto"].portfolio)
    if all(member.candidate.learner != "extra-trees" for member in before.models[0].report.members):
        del learners["extra-trees"]
    assert [model.report.key for model in before.models] == ["auto", *learners]
    assert None in [driver.column for driver in before.models[0].report.drivers]
    aucs = [training.models[0].report.assessment.test["roc_auc"] for training in (before, after)]
    # The test outcomes were turned round, so a good model must now be worse than chance.
    assert aucs[0] > 0.75 > 0.5 > aucs[1]


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_labels_give_chance(seed):
    frame = with_shuffled_column(simulate_customers(3000), seed=seed)
    model = run(frame, "xgboost", trials=4).models[0]
    assert model.report.assessment.test["roc_auc"] == pytest.approx(0.5, abs=0.08)
    assert not model.report.assessment.beats_chance
    assert roc_auc_score(
        frame["Churn"] == "Yes", model.predictions["probability"]
    ) == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("budget", [np.inf, 0.0], ids=["refitted", "out of time"])
def test_no_customer_is_scored_by_a_fit_that_saw_them(customers, monkeypatch, budget):
    def memorise(self, rows, validation, on_step):
        self.seen = {row.tobytes() for row in rows.X}

    monkeypatch.setattr(LogisticClassifier, "_fit", memorise)
    monkeypatch.setattr(
        LogisticClassifier,
        "_log_odds",
        lambda self, X: np.array([row.tobytes() in self.seen for row in X]),
    )
    monkeypatch.setattr(LogisticClassifier, "is_additive", False)
    customers.loc[:19, "Churn"] = ""
    model = run(customers, "logistic", trials=1, budget=budget).models[0]
    assessment = model.report.assessment
    assert model.report.refitted == (budget > 0)
    assert assessment.training["log_loss"] != pytest.approx(
        assessment.validation["log_loss"], abs=1e-4
    )
    assert model.predictions["probability"].notna().all()
    assert model.predictions.stack().dropna().round(12).nunique() == 1


def test_reported_figures_drivers_and_calibration():
    frame = simulate_customers(6000)
    model = run(frame, "spline", trials=1).models[0]
    left = frame["Churn"] == "Yes"
    tested = model.predictions["test_probability"].dropna()
    assert model.report.assessment.test["roc_auc"] == pytest.approx(
        roc_auc_score(left[tested.index], tested)
    )
    assert model.report.assessment.beats_chance
    assert model.predictions["probability"].mean() == pytest.approx(left.mean(), abs=0.01)
    lost = {driver.column: driver.auc_lost for driver in model.report.drivers}
    assert min(lost["Contract"], lost["Support calls"]) > 0.02 > 0.005 > lost["Region"]


class Interrupted(Progress):
    """After three trials, the clock jumps past any budget or the analyst presses Stop."""

    def __init__(self, by):
        super().__init__()
        self.by = by

    @property
    def elapsed(self):
        return 10_000.0 if self.by == "clock" and len(self._status.losses) >= 3 else 0.0

    @property
    def stop_requested(self):
        return self.by == "stop" and len(self._status.losses) >= 3


@pytest.mark.parametrize("by", ["clock", "stop"])
def test_a_search_that_is_cut_short_keeps_its_best_and_repeats_from_its_trials(customers, by):
    cut = run(customers, "xgboost", progress=Interrupted(by), budget=1000)
    assert len(cut.trials) == 3
    assert (
        cut.models[0].report.members[0].candidate
        == min(cut.trials, key=lambda trial: trial.log_loss).candidate
    )
    assert choices(cut) == choices(run(customers, "xgboost", trials=3))


def test_a_search_without_limits_ends_when_it_stops_gaining(customers):
    assert 20 <= len(run(customers, "spline").trials) < 80


def test_a_stop_before_any_result(customers):
    progress = Progress()
    progress.request_stop()
    with pytest.raises(StoppedError):
        run(customers, "auto", progress=progress)


def test_a_failing_candidate_is_noted_and_only_all_failing_ends_the_run(customers, monkeypatch):
    failing = MODELS["xgboost"].learner.candidate(depth=-1)
    training = train_frame(customers, replace(MODELS["xgboost"], portfolio=(failing,)), trials=2)
    assert len(training.trials) == 2
    assert [failure.candidate for failure in training.failures] == [failing]
    assert "max_depth" in training.failures[0].message
    monkeypatch.setattr(XGBoostClassifier, "_fit", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run(customers, "xgboost")
    monkeypatch.setattr(RankNetworkClassifier, "_fit", lambda *_: 1 / 0)
    training = run(customers, "auto", trials=6)
    assert [failure.candidate.learner for failure in training.failures] == ["rank-network"]
    assert len(training.trials) == 6


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_any_optimizer_tunes_a_model(customers, name):
    trials = train_frame(customers, MODELS["spline"], optimizer=name, trials=14).trials
    assert len({trial.candidate.model_dump_json() for trial in trials}) == 14
    assert (
        pytest.approx(trials[-1].best_log_loss)
        == min(trial.log_loss for trial in trials)
        < trials[0].log_loss
    )


def test_a_fold_has_no_say_in_the_columns_and_segments_of_the_fit_that_scores_it(customers):
    split = split_frame(customers)
    altered = customers.copy()
    unseen = split.test | (split.fold == 0)
    altered.loc[unseen, "Lines"] = np.where(customers["Churn"][unseen] == "Yes", 3, 2)
    recipe = SegmentRecipe(method="hfc", k=3, columns=("Monthly bill", "Payment", "Lines"))
    options = {"trials": 1, "segments": recipe, "selection": SelectionRecipe(subsets=30)}
    before, after = (run(frame, "logistic", split, **options) for frame in (customers, altered))
    assert [
        first == second for first, second in zip(before.selections, after.selections, strict=True)
    ] == [True, False, False, False]
    folds = [training.models[0].ensemble.folds for training in (before, after)]
    assert [
        first.pipeline.segmenter == second.pipeline.segmenter
        for first, second in zip(*folds, strict=True)
    ] == [True, False, False, False]
    assert [tuple(fold.pipeline.encoder.column_slices()) for fold in folds[0]] == [
        selection.kept for selection in before.selections
    ]
    assert all(
        "Contract" in selection.kept and "Region" not in selection.kept
        for selection in before.selections
    )


def test_choosing_among_noise_columns_does_not_flatter_the_validation():
    rng = np.random.default_rng(0)
    frame = (
        pd.DataFrame(rng.normal(size=(500, 80)))
        .add_prefix("v")
        .assign(Churn=rng.choice(["Yes", "No"], 500))
    )
    training = run(frame, "logistic", trials=1, selection=SelectionRecipe(subsets=30))
    assert max(tried.roc_auc for tried in training.selections[0].tried) > 0.6
    # The outcome is pure noise, so only a leak could pass this limit.
    assert training.models[0].report.assessment.validation["roc_auc"] < 0.57


def test_a_choice_of_columns_that_the_clock_cuts_short_can_be_repeated(customers):
    cut = run(customers, "logistic", trials=1, budget=0.0, selection=SelectionRecipe())
    assert [len(selection.tried) for selection in cut.selections] == [1] * 4
    assert (
        cut.selections
        == run(customers, "logistic", trials=1, selection=SelectionRecipe(subsets=1)).selections
    )
