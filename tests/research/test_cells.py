import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, precision_score, roc_auc_score, silhouette_score

from churnlab.evaluation.assessment import ScoredRows
from churnlab.evaluation.splits import make_split
from churnlab.models.catalogue import MODELS
from churnlab.models.training import protocol
from churnlab.progress import Progress
from churnlab.research import metrics
from churnlab.research.cells import ClusteringCell, Holdout, PredictionCell
from churnlab.research.design import EXPERIMENT_SIZES, ExperimentBuilder
from churnlab.research.runner import ExperimentData, measure_cell
from churnlab.research.samples import sample_of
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
    found = measure_cell(cell, ExperimentData(dataset), Progress())
    assert found.failure is None
    return found


def test_an_experiment_tests_a_model_as_training_does(customers):
    dataset, plan = (
        dataset_of(customers),
        protocol.TrainPlan(MODELS["xgboost"], OPTIMIZERS["pso"], trials=2),
    )
    split = make_split(dataset.labels, dataset.customer_codes)
    trained = (
        protocol.train(dataset, split, plan, Progress())
        .models[0]
        .predictions["test_probability"]
        .dropna()
    )
    inputs = protocol.prepare_inputs(dataset, split, plan, Progress())
    examined = protocol.train_for_experiment(dataset, split, inputs, plan, Progress())
    assert examined.test.probability == pytest.approx(trained.to_numpy())
    assert (sample_of(dataset, Holdout()).split(Holdout(), Holdout().held).test == split.test).all()


def test_a_sound_split_keeps_copies_together_and_an_unsound_one_does_not(customers):
    dataset = dataset_of(pd.concat([customers, customers]))

    def on_both_sides(holdout):
        sample = sample_of(dataset, holdout)
        split, who = sample.split(holdout, holdout.held), dataset.customer_codes[sample.rows]
        return np.isin(who[split.test], who[split.development]).mean()

    assert on_both_sides(Holdout(customers=500, parts=10, held=(0, 5, 7))) == 0
    assert all(
        on_both_sides(Holdout(flaw=flaw)) > 0.7 for flaw in ("copies", "doubled", "oversampled")
    )


def test_parts_have_the_files_rate_and_folds_test_everyone_once(customers):
    dataset, holdout = (
        dataset_of(customers),
        Holdout(customers=600, parts=10, in_turn=True, share=0.5),
    )
    sample = sample_of(dataset, holdout)
    splits = [sample.split(holdout, held) for held in holdout.tests]
    assert np.sum([split.test for split in splits], axis=0).tolist() == [1] * 600
    for split in splits:
        assert (split.test.sum(), split.development.sum()) == (60, 270)
        assert sample.labels[split.development].mean() == pytest.approx(
            dataset.labels.mean(), abs=0.01
        )


def test_a_contrast_never_meets_the_test_rows(customers):
    dataset = dataset_of(customers)
    test, designer = (
        make_split(dataset.labels, dataset.customer_codes).test,
        ExperimentBuilder(EXPERIMENT_SIZES["quick"], None, True, False, 10),
    )
    designer.contrast("stage", "", "", designer.model("xgboost"), designer.clustering("kmeans", 3))
    altered = dataset_of(customers.assign(Lines=customers["Lines"].mask(test, 9)))
    for cell in designer.cells[:2]:
        assert not test[
            sample_of(dataset, cell.holdout, isinstance(cell, ClusteringCell)).rows
        ].any()
        assert measured(cell, dataset).scores == measured(cell, altered).scores


def test_only_an_unsound_split_finds_something_in_shuffled_outcomes(customers):
    dataset, deep = (
        dataset_of(with_shuffled_column(customers)),
        {"depth": 8, "learning_rate": 0.2, "leaf_weight": 0.3},
    )
    sound, doubled = (
        measured(PredictionCell(model="xgboost", settings=deep, holdout=holdout), dataset)
        for holdout in (Holdout(parts=3, in_turn=True), Holdout(flaw="doubled"))
    )
    assert sound.intervals["roc_auc"][0] < 0.5 < sound.intervals["roc_auc"][1]
    assert (sound.tested, doubled.scores["roc_auc"] > 0.8) == (1200, True)


@pytest.mark.parametrize(
    ("file", "flaw", "careless", "sound"),
    [
        (TELCO, "oversampled", {"roc_auc": 0.9, "f1": 0.85}, {"roc_auc": 0.86, "f1": 0.62}),
        (TIC, "oversampled", {"accuracy": 0.96, "f1": 0.96}, {"accuracy": 0.945, "f1": 0.2}),
        (WATSON, "copies", {"roc_auc": 0.99}, {"roc_auc": 0.85}),
    ],
)
def test_unsound_splits_inflate_the_public_files(file, flaw, careless, sound):
    dataset, designer = (
        read_dataset(real_file(file)),
        ExperimentBuilder(EXPERIMENT_SIZES["quick"], None, True, True, 10),
    )
    designer.misleading("logistic")
    trees = {cell.holdout.flaw: cell for cell in designer.cells if cell.model == "xgboost"}
    unsound_scores, sound_scores = (measured(trees[one], dataset).scores for one in (flaw, None))
    assert all(unsound_scores[name] > least for name, least in careless.items()), unsound_scores
    assert all(sound_scores[name] < most for name, most in sound.items()), sound_scores


def test_the_other_class_and_the_means_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    labels = (rng.random(300) < (probability := rng.beta(2, 3, 300))).astype(int)
    found, flags = (
        metrics.scores(ScoredRows(labels, probability), np.zeros(300)),
        probability >= 0.5,
    )
    assert found["roc_auc"] == pytest.approx(roc_auc_score(labels, probability))
    for name, metric in (("precision", precision_score), ("f1", f1_score)):
        assert found[f"other_{name}"] == pytest.approx(metric(labels, flags, pos_label=0))
        assert found[f"mean_{name}"] == pytest.approx(metric(labels, flags, average="macro"))


def test_profit_by_hand():
    rows, value = (
        ScoredRows(np.array([1, 0, 1]), np.array([0.9, 0.9, 0.01])),
        np.array([30.0, 20, 10]),
    )
    # Worth 300, 200 and 100. The first is kept three times in ten, the second takes the offer, the third is left alone.
    assert metrics.profits(rows, value, loss=True) == pytest.approx([0.3 * 290 - 1, -11, 0])


def test_a_clustering_is_measured_in_the_common_space():
    rng, kind = np.random.default_rng(0), np.arange(300) % 3
    dataset = dataset_of(
        pd.DataFrame(rng.normal(8 * np.eye(3)[kind]).round(2), columns=["A", "B", "C"])
    )
    found = measured(
        ClusteringCell(method="kmeans", k=3, rows=100, holdout=Holdout(held=())), dataset
    )
    points = Embedding.fit(dataset.features).embed(dataset.features)
    assert found.scores["silhouette"] == pytest.approx(silhouette_score(points, kind), abs=1e-4)
    assert (found.learned, found.tested) == (100, 300)


def test_too_few_rows_fail_the_cell_and_not_the_experiment(customers):
    cell = PredictionCell(model="logistic", holdout=Holdout(customers=12))
    assert (
        "too few customers"
        in measure_cell(cell, ExperimentData(dataset_of(customers)), Progress()).failure
    )
