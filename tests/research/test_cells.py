"""Single cells of an experiment: their splits, sound and unsound, and their figures."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, precision_score, recall_score, roc_auc_score, silhouette_score

from churnlab.evaluation.assessment import ScoredRows
from churnlab.evaluation.splits import make_split
from churnlab.models.catalogue import MODELS
from churnlab.models.training import protocol
from churnlab.models.training.plan import TrainPlan
from churnlab.progress import Progress
from churnlab.research.cells import ClusteringCell, Holdout, PredictionCell
from churnlab.research.design import ExperimentBuilder
from churnlab.research.metrics import Thresholds, prediction_scores, realised_profits
from churnlab.research.runner import ExperimentData, measure_cell
from churnlab.research.samples import draw_sample
from churnlab.research.sizes import EXPERIMENT_SIZES
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.segments.embedding import Embedding
from tests.support import (
    TELCO,
    TIC,
    WATSON,
    dataset_of,
    read_dataset,
    real_file,
    with_shuffled_column,
)


def measured(cell, dataset):
    measurement = measure_cell(cell, ExperimentData(dataset), Progress())
    assert measurement.failure is None
    return measurement


def quick_builder(has_copies):
    return ExperimentBuilder(
        EXPERIMENT_SIZES["quick"],
        file=None,
        has_outcome=True,
        has_copies=has_copies,
        has_rare_outcome=False,
        column_count=10,
    )


@pytest.mark.slow
def test_an_experiment_tests_a_model_as_training_does(customers):
    dataset = dataset_of(customers)
    plan = TrainPlan(MODELS["xgboost"], OPTIMIZERS["pso"], trials=2)
    split = make_split(dataset.labels, dataset.customer_numbers)
    trained = protocol.train(dataset, split, plan, Progress()).models[0]
    expected = trained.predictions["test_probability"].dropna().to_numpy()

    inputs = protocol.prepare_inputs(dataset, split, plan, Progress())
    result = protocol.train_for_experiment(dataset, split, inputs, plan, Progress())
    assert result.test.probability == pytest.approx(expected)
    holdout = Holdout()
    assert (draw_sample(dataset, holdout).split(holdout, holdout.held).test == split.test).all()


def test_a_sound_split_keeps_copies_together_and_an_unsound_one_does_not(customers):
    dataset = dataset_of(pd.concat([customers, customers]))

    def share_on_both_sides(holdout):
        sample = draw_sample(dataset, holdout)
        split = sample.split(holdout, holdout.held)
        true_customers = dataset.customer_numbers[sample.rows]
        return np.isin(true_customers[split.test], true_customers[split.development]).mean()

    assert share_on_both_sides(Holdout(customers=500, parts=10, held=(0, 5, 7))) == 0
    for flaw in ("copies", "doubled", "oversampled"):
        assert share_on_both_sides(Holdout(flaw=flaw)) > 0.7, flaw


def test_parts_have_the_files_rate_and_folds_test_everyone_once(customers):
    dataset = dataset_of(customers)
    holdout = Holdout(customers=600, parts=10, in_turn=True, share=0.5)
    sample = draw_sample(dataset, holdout)
    splits = [sample.split(holdout, held) for held in holdout.test_parts]
    assert np.sum([split.test for split in splits], axis=0).tolist() == [1] * 600
    for split in splits:
        assert split.test.sum() == 60
        assert split.development.sum() == 270
        rate = sample.labels[split.development].mean()
        assert rate == pytest.approx(dataset.labels.mean(), abs=0.01)


@pytest.mark.slow
def test_a_contrast_never_meets_the_test_rows(customers):
    dataset = dataset_of(customers)
    is_test = make_split(dataset.labels, dataset.customer_numbers).test
    with_altered_test_rows = dataset_of(customers.assign(Lines=customers["Lines"].mask(is_test, 9)))
    builder = quick_builder(has_copies=False)
    builder.add_contrast(
        "stage",
        label="",
        noun="",
        first=builder.model_cell("xgboost"),
        second=builder.clustering_cell("kmeans", 3),
    )
    for cell in builder.cells[:2]:
        sample = draw_sample(dataset, cell.holdout, for_segments=isinstance(cell, ClusteringCell))
        assert not is_test[sample.rows].any()
        assert measured(cell, dataset).scores == measured(cell, with_altered_test_rows).scores


@pytest.mark.slow
def test_only_an_unsound_split_finds_something_in_shuffled_outcomes(customers):
    dataset = dataset_of(with_shuffled_column(customers))
    deep_trees = PredictionCell(
        model="xgboost", settings={"depth": 8, "learning_rate": 0.2, "leaf_weight": 0.3}
    )
    sound = measured(deep_trees.replace(holdout=Holdout(parts=3, in_turn=True)), dataset)
    low, high = sound.intervals["roc_auc"]
    # No honest model can beat chance on shuffled outcomes.
    assert low < 0.5 < high
    assert sound.tested == 1200
    doubled = measured(deep_trees.replace(holdout=Holdout(flaw="doubled")), dataset)
    assert doubled.scores["roc_auc"] > 0.8


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "flaw", "unsound_floors", "honest_ceilings", "sound_auc_floor"),
    [
        (TELCO, "oversampled", {"roc_auc": 0.9, "f1": 0.85}, {"roc_auc": 0.88, "f1": 0.7}, 0.8),
        (TIC, "oversampled", {"accuracy": 0.96, "f1": 0.96}, {"accuracy": 0.945, "f1": 0.2}, 0.68),
        (WATSON, "copies", {"roc_auc": 0.99}, {"roc_auc": 0.85}, 0.68),
    ],
)
def test_unsound_splits_inflate_the_public_files(
    file, flaw, unsound_floors, honest_ceilings, sound_auc_floor
):
    dataset = read_dataset(real_file(file))
    builder = quick_builder(has_copies=True)
    builder.add_misleading_splits("logistic")
    trees = {cell.holdout.flaw: cell for cell in builder.cells if cell.model == "xgboost"}

    unsound_scores = measured(trees[flaw], dataset).scores
    for name, floor in unsound_floors.items():
        assert unsound_scores[name] > floor, name

    sound_scores = measured(trees[None], dataset).scores
    assert sound_scores["roc_auc"] > sound_auc_floor
    # These guard against a leak. They lie above what any honest model reaches on these files.
    for name, ceiling in honest_ceilings.items():
        assert sound_scores[name] < ceiling, name


def test_the_other_class_and_the_means_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    draws = rng.random(300)
    probability = rng.beta(2, 3, 300)
    labels = (draws < probability).astype(int)
    is_flagged = probability >= 0.5
    thresholds = Thresholds(papers=0.5, validation=0.3)
    scores = prediction_scores(ScoredRows(labels, probability), np.zeros(300), thresholds)
    assert scores["recall"] == pytest.approx(recall_score(labels, is_flagged))
    validated_f1 = f1_score(labels, probability >= 0.3)
    assert scores["f1_at_validation_threshold"] == pytest.approx(validated_f1)
    assert scores["roc_auc"] == pytest.approx(roc_auc_score(labels, probability))
    for name, metric in (("precision", precision_score), ("f1", f1_score)):
        assert scores[f"other_{name}"] == pytest.approx(metric(labels, is_flagged, pos_label=0))
        assert scores[f"mean_{name}"] == pytest.approx(metric(labels, is_flagged, average="macro"))


def rare_outcome(flip_test_rows=False):
    """Simulated customers of whom 5% leave, and whose true risk is never above 30%."""
    rng = np.random.default_rng(0)
    calls = rng.normal(size=4000).round(2)
    has_left = rng.random(4000) < 0.3 * expit(2 * calls - 2.7)
    frame = pd.DataFrame({"Calls": calls, "Churn": np.where(has_left, "Yes", "No")})
    frame["Spend"] = rng.uniform(10, 90, 4000).round(2)
    if flip_test_rows:
        dataset = dataset_of(frame)
        is_test = make_split(dataset.labels, dataset.customer_numbers).test
        frame.loc[is_test, "Calls"] *= -1
    return dataset_of(frame)


def test_a_rare_outcome_is_found_at_the_validation_threshold_and_with_class_weights():
    cell = PredictionCell(model="logistic")
    plain = measured(cell, rare_outcome())
    assert plain.scores["recall"] < 0.1
    assert plain.scores["recall_at_validation_threshold"] > 0.3

    # The outside truth is scikit-learn's weighted regression, cut at its own 50%.
    dataset = rare_outcome()
    split = make_split(dataset.labels, dataset.customer_numbers)
    reference = LogisticRegression(class_weight="balanced")
    reference.fit(dataset.features[split.development], dataset.labels[split.development])
    is_flagged = reference.predict(dataset.features[split.test])
    weighted = measured(cell.replace(class_weights=True), dataset)
    for name, metric, tolerance in (
        ("recall", recall_score, 0.08),
        ("precision", precision_score, 0.02),
    ):
        expected = metric(dataset.labels[split.test], is_flagged)
        assert weighted.scores[name] == pytest.approx(expected, abs=tolerance)

    flipped = measured(cell, rare_outcome(flip_test_rows=True))
    assert flipped.scores["roc_auc"] < 0.5
    assert flipped.threshold == plain.threshold


def test_profit_by_hand():
    rows = ScoredRows(np.array([1, 0, 1]), np.array([0.9, 0.9, 0.01]))
    profits = realised_profits(rows, np.array([30.0, 20, 10]), outcome_is_loss=True)
    # They are worth 300, 200 and 100. The first is kept three times in ten, the second takes the
    # offer, and the third is left alone.
    assert profits == pytest.approx([0.3 * 290 - 1, -11, 0])


def test_a_clustering_is_measured_in_the_common_space():
    truth = np.arange(300) % 3
    values = np.random.default_rng(0).normal(8 * np.eye(3)[truth]).round(2)
    dataset = dataset_of(pd.DataFrame(values, columns=["A", "B", "C"]))
    cell = ClusteringCell(method="kmeans", k=3, rows=100, holdout=Holdout(held=()))
    measurement = measured(cell, dataset)
    points = Embedding.fit(dataset.features).embed(dataset.features)
    expected = silhouette_score(points, truth)
    assert measurement.scores["silhouette"] == pytest.approx(expected, abs=1e-4)
    assert measurement.learned == 100
    assert measurement.tested == 300


def test_too_few_rows_fail_the_cell_and_not_the_experiment(customers):
    cell = PredictionCell(model="logistic", holdout=Holdout(customers=12))
    measurement = measure_cell(cell, ExperimentData(dataset_of(customers)), Progress())
    assert "too few customers" in measurement.failure
