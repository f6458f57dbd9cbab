"""Each stage of each system must leave its mark: these tests fail if one is bypassed."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from churnlab.data.inference.role_changes import change_role
from churnlab.data.schema import Role
from churnlab.evaluation.metrics import log_loss
from churnlab.models.catalogue import LEARNERS, MODELS
from churnlab.models.classifiers.balancing import Balancing
from churnlab.models.classifiers.base import TrainingRows
from churnlab.models.classifiers.network import NetworkClassifier
from churnlab.models.classifiers.xgboost_classifier import XGBoostClassifier
from churnlab.models.entry import SwarmSize
from churnlab.models.published.refined_network import RefinedNetwork
from churnlab.neural.layers import Layers
from churnlab.search.algorithms import base
from churnlab.value.assumptions import AmountSource
from churnlab.workflows.datasets.storing import open_dataset
from churnlab.workflows.training.requests import train_requests
from churnlab.workspace.leaderboard import build_leaderboard
from tests.models.support import train_frame
from tests.support import dataset_of, score_with_run, store_dataset, train_run

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("catalogue")]
RNG = np.random.default_rng(0)
X = RNG.normal(size=(1500, 8)).astype(np.float32)
Y = (RNG.random(1500) < expit(1.5 * X[:, 0] - X[:, 1] - 1)).astype(int)


def run(frame, entry, trials=1, **options):
    return train_frame(frame, entry, trials=trials, **options)


def record_training_rows(classifier_class, monkeypatch):
    """Return a list that gains the training rows of every later fit of this class."""
    recorded = []
    original = classifier_class._fit

    def fit(classifier, rows, *arguments):
        recorded.append(rows)
        original(classifier, rows, *arguments)

    monkeypatch.setattr(classifier_class, "_fit", fit)
    return recorded


def build_classifier(name, **changes):
    return LEARNERS[name].build(LEARNERS[name].candidate(**changes).settings)


@pytest.mark.parametrize(
    ("name", "stack"),
    [
        ("pso-composite", "gru conv lstm conv lstm logit"),
        ("aoafs-hdlcp", "conv conv pool logit"),
        ("boa-drnn", "rnn rnn logit"),
        ("deep-inferrer", "conv pool conv pool lstm lstm lstm lstm fuzzy_softmax"),
        ("plain-inferrer", "conv pool conv pool lstm lstm lstm lstm softmax"),
    ],
)
def test_every_layer_is_there_and_moves_the_scores(name, stack, monkeypatch):
    network = build_classifier(name, time_steps=8).new_network(TrainingRows(X, Y, np.ones(len(Y))))
    called = []
    scores = network.log_odds(X[:50])
    used_count = len(network.weights)
    if name == "aoafs-hdlcp":
        # The last four arrays are the decoder's, which only pretraining uses.
        used_count -= 4
    for index in range(used_count):
        weights = list(network.weights)
        weights[index] = weights[index] + RNG.normal(size=weights[index].shape)
        assert abs(replace(network, weights=weights).log_odds(X[:50]) - scores).max() > 1e-6

    def recording(layer, original):
        def record_call(*arguments, **keywords):
            called.append(layer)
            return original(*arguments, **keywords)

        return record_call

    for layer in ("gru", "lstm", "rnn", "conv", "pool", "logit", "softmax", "fuzzy_softmax"):
        monkeypatch.setattr(Layers, layer, recording(layer, getattr(Layers, layer)))
    network.log_odds(X[:1])
    assert called == stack.split()


@pytest.mark.parametrize(
    ("name", "algorithm"),
    [
        ("pso-composite", "ParticleSwarm"),
        ("aoafs-hdlcp", "ThermalExchange"),
        ("deep-inferrer", "Cuckoo"),
    ],
)
def test_the_papers_optimizer_runs_its_whole_swarm(name, algorithm, customers, monkeypatch):
    moves = []
    original = base.PopulationAlgorithm.run_iteration
    entry = MODELS[name]

    def record_move(swarm, *arguments):
        moves.append(type(swarm).__name__)
        return original(swarm, *arguments)

    monkeypatch.setattr(base.PopulationAlgorithm, "run_iteration", record_move)
    learner = entry.learner.with_fixed_settings(None, steps=1, pretraining=0, activation="relu")
    small = replace(
        entry, learner=learner, swarm=SwarmSize(4, 2), selection=None, segment_methods=()
    )
    trials = run(customers.head(300), small, trials=None).trials
    assert set(moves) == {algorithm}
    assert len(trials) > 4
    assert all(
        len({trial.candidate.settings[axis.name] for trial in trials}) > 1 for axis in learner.space
    )


def test_aoafs_chooses_columns_and_pretrains(customers):
    entry = replace(
        MODELS["aoafs-hdlcp"],
        selection=MODELS["aoafs-hdlcp"].selection.replace(subsets=20, alpha=0.9),
    )
    training = run(customers, entry)
    model, baseline = training.models
    for fold, selection in zip(model.ensemble.folds, training.selections, strict=True):
        assert tuple(fold.pipeline.encoder.column_slices()) == selection.kept
        assert "Contract" in selection.kept and "Region" not in selection.kept
    assert "Region" in baseline.ensemble.folds[0].pipeline.encoder.column_slices()
    errors = model.report.findings.rebuilding_errors
    assert errors[-1] < 0.7 * errors[0]
    # The encoder that the classifier reads must be the pretrained one.
    first = [
        build_classifier("aoafs-hdlcp", pretraining=n, steps=1).fit(X, Y).learned_.weights[0]
        for n in (0, 3)
    ]
    assert abs(first[0] - first[1]).max() > 0.05


@pytest.mark.parametrize(
    ("name", "methods"),
    [("boa-drnn", ["hfc", "dbn-hbl"]), ("deep-inferrer", ["csvw"]), ("ppfcm-ann", ["pfcm"])],
)
def test_clusters_feed_the_network(name, methods, customers):
    model = run(customers.head(400), MODELS[name]).models[0]
    findings = model.report.findings
    assert [clusters.method for clusters in findings.clusters] == methods
    assert [len(clusters.profiles) for clusters in findings.clusters] == [4] * len(methods)
    assert len(findings.refinements) == (4 if name == "boa-drnn" else 0)

    fold = model.ensemble.folds[0]
    for method, segmenter in zip(methods, fold.pipeline.clusters, strict=True):
        assert bool(segmenter.layers) == (method == "dbn-hbl")
        if method != "dbn-hbl":
            assert bool(segmenter.scales) == (method == "csvw")

    frame = dataset_of(customers).features.tail(200)
    scores = fold.classifiers[0].decision_function(fold.pipeline.transform(frame))
    for index in range(len(methods)):
        segmenters = list(fold.pipeline.clusters)
        segmenters[index] = segmenters[index].take_clusters([1, 2, 3, 0])
        matrix = fold.pipeline.replace(clusters=segmenters).transform(frame)
        assert abs(fold.classifiers[0].decision_function(matrix) - scores).max() > 1e-3


def test_butterfly_refines_the_weights_only_where_unseen_rows_gain():
    # One epoch at a low rate leaves much to gain, and a long training nothing but noise.
    rough = build_classifier("boa-drnn", steps=1, learning_rate=0.0003)
    losses = [
        log_loss(Y, rough.set_params(flights=n).fit(X, Y).predict_proba(X)[:, 1]) for n in (1, 240)
    ]
    assert rough.refinement_.was_kept and losses[1] < losses[0] - 0.005
    verdicts = set()
    for seed in range(6):
        fits = [
            build_classifier("boa-drnn", steps=8, flights=n)
            .set_params(random_state=seed)
            .fit(X[:300], Y[:300])
            for n in (1, 240)
        ]
        kept = fits[1].refinement_.was_kept
        verdicts.add(kept)
        assert (fits[0].decision_function(X) != fits[1].decision_function(X)).any() == kept
    assert verdicts == {True, False}


def test_cvlv_routes_by_value_and_out_of_fold_risk():
    rng = np.random.default_rng(1)
    value = rng.uniform(size=len(X))
    matrix = np.column_stack([X, value])
    routed = build_classifier("cvlv", steps=3).fit(matrix, Y)
    lstm, ann = routed.unfitted_networks()
    assert [lstm.architecture, lstm.layers, lstm.units] == ["lstm", 2, 64]
    assert [ann.architecture, ann.layers, ann.units] == ["feedforward", 3, 128]

    valuable = value > np.percentile(value, 70)
    risky = routed.router_.predict_proba(X)[:, 1] >= Y.mean()
    rows_by_expert = {"lstm": valuable & risky, "ann": valuable & ~risky, "logistic": ~valuable}
    for name, rows in rows_by_expert.items():
        assert rows.sum() > 100
        expected = routed.experts()[name].decision_function(X[rows])
        assert routed.decision_function(matrix[rows]) == pytest.approx(expected)

    # With shuffled outcomes, only a risk that was fitted on a row can tell that row's outcome.
    noise = rng.permutation(Y)

    def rate_gap(quadrant):
        is_risky = quadrant % 2 == 0
        return noise[is_risky].mean() - noise[~is_risky].mean()

    noisy_rows = TrainingRows(matrix, noise, np.ones(len(Y)))
    assert rate_gap(routed._fit_router(noisy_rows, lambda losses: None)) < 0.07
    assert rate_gap(routed.quadrants(matrix)) > 0.2


def test_each_cvlv_model_learns_from_its_own_quadrant():
    value = np.random.default_rng(1).uniform(size=len(X))
    matrix = np.column_stack([X, value])
    flipped = np.where((value > 0.7) & (X[:, 2] > 0), 1 - Y, Y)
    fits = [
        build_classifier("cvlv", steps=1, penalty=0.1, outside=share).fit(matrix, flipped)
        for share in (0, 1)
    ]
    # The flipped outcomes of high values dilute the weight that low values have.
    assert fits[0].logistic_.weights_[0] > 1.3 * fits[1].logistic_.weights_[0] > 0


def test_cvlv_takes_the_datasets_value_and_survives_empty_quadrants(workspace, customers):
    stored = store_dataset(workspace, customers)
    (request,) = train_requests(stored, "cvlv", False)
    assert request.value == AmountSource(columns=("Monthly bill",))
    findings = run(customers, MODELS["cvlv"], value=request.value).models[0].report.findings
    assert findings.value.source == request.value
    assert sum(route.customers for route in findings.routes) == 960
    assert sum(route.customers for route in findings.routes[:2]) == pytest.approx(0.3 * 960, abs=15)
    no_numbers = customers[["Customer ID", "Contract", "Payment", "Region", "Churn"]]
    findings = run(no_numbers, MODELS["cvlv"], value=request.value).models[0].report.findings
    assert findings.value.source is None
    assert [(route.customers, route.roc_auc) for route in findings.routes[:2]] == [(0, None)] * 2


@pytest.mark.parametrize("balance", ["weights", "oversample", "undersample", "smote"])
def test_balancing_stays_in_the_training_rows_and_keeps_calibration(balance, monkeypatch):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(4000, 3)), columns=["a", "b", "c"])
    risk = expit(1.2 * frame["a"] - 3)
    fitted_rows = record_training_rows(NetworkClassifier, monkeypatch)
    frame["Churn"] = np.where(rng.random(4000) < risk, "Yes", "No")
    training = run(frame, MODELS["rmsprop"], balance=balance)
    model = training.models[0]
    assert [rows.outcome_rate for rows in fitted_rows] == pytest.approx([0.5] * 8)
    assert model.predictions["test_probability"].count() == 800
    assert abs(model.predictions["probability"] - risk).mean() < 0.015
    assert training.trials[0].log_loss < 0.3
    fold = model.ensemble.folds[0].classifiers[0]
    restored = build_classifier("rmsprop").restore(fold.state())
    assert restored.decision_function(X[:5, :3]) == pytest.approx(fold.decision_function(X[:5, :3]))


@pytest.mark.parametrize("name", ["boa-drnn", "cvlv"])
def test_inner_hold_outs_are_made_before_resampling(name, monkeypatch):
    seen = record_training_rows(XGBoostClassifier, monkeypatch)
    monkeypatch.setattr(RefinedNetwork, "_refine", lambda self: seen.append(self._held_out_rows))
    fitted = build_classifier(name, steps=6).fit(X, Y, balancing=Balancing("oversample", 0))
    assert seen and all(len(np.unique(rows.X, axis=0)) == len(rows.X) for rows in seen)
    assert fitted.shift < -0.5
    assert fitted.predict_proba(X)[:, 1].mean() == pytest.approx(Y.mean(), abs=0.04)


def test_balanced_noise_stays_noise():
    rng = np.random.default_rng(2)
    frame = (
        pd.DataFrame(rng.normal(size=(3000, 5)))
        .add_prefix("v")
        .assign(Churn=rng.choice(2, 3000, p=[0.9, 0.1]))
    )
    assessment = run(frame, MODELS["knn"], balance="oversample").models[0].report.assessment
    assert assessment.training["roc_auc"] > 0.62
    # The outcome is pure noise, so only a leak could pass this limit.
    assert max(assessment.validation["roc_auc"], assessment.test["roc_auc"]) < 0.58


def test_a_hopeless_network_is_pruned(customers):
    learner = LEARNERS["gru"]
    entry = replace(
        MODELS["gru"], portfolio=(learner.candidate(), learner.candidate(learning_rate=1e-5))
    )
    good, poor = run(customers, entry, trials=2).trials
    assert not (good.was_pruned)
    assert poor.was_pruned
    assert poor.best_log_loss == good.best_log_loss
    assert poor.log_loss > 1.04 * good.log_loss


def test_recurrent_networks_read_the_real_orders(workspace):
    """Only the fourth last purchase tells who leaves, and no summary figure shows it well."""
    rng = np.random.default_rng(0)
    spend = rng.uniform(5, 100, (700, 9)).round(2)
    log = pd.DataFrame({"Customer": np.repeat(np.arange(700), 9), "Amount": spend.ravel()})
    log["Date"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.tile(np.arange(9) * 20, 700), "D")
    log = log[(log.index % 9 < 8) | np.repeat(spend[:, 4] > 50, 9)]
    stored = store_dataset(workspace, log, cutoff="2024-05-21", window=20)
    with_orders = train_run(workspace, stored, "gru", read_orders=True)
    without_orders = train_run(workspace, stored, "gru", read_orders=False)
    assert with_orders.models[0].findings.orders == 8
    assert without_orders.models[0].findings.orders == 0
    assert with_orders.models[0].assessment.test["roc_auc"] > 0.9
    # The summary figures cannot give this much, so passing it would mean that the orders leaked in.
    assert without_orders.models[0].assessment.test["roc_auc"] < 0.8

    name = "Spend, purchase 4 back"
    pipeline = workspace.ensemble(with_orders.id, "gru").folds[0].pipeline
    dataset = open_dataset(workspace, with_orders.request)
    is_labelled = dataset.labels >= 0
    encoded = pipeline.transform(dataset.features[is_labelled])[:, pipeline.spans()[name][0]]
    true_spend = spend[dataset.ids[is_labelled].astype(int), 4]
    assert np.corrcoef(encoded, np.log1p(true_spend))[0, 1] > 0.9999
    assert not any("back" in driver.column for driver in with_orders.models[1].drivers)

    table = workspace.table(stored.id)
    roles = change_role(table, stored.roles, name, Role.EXCLUDED)
    leaderboard = build_leaderboard(stored.replace(roles=roles), [with_orders, without_orders])
    flagged = [entry.report for entry in leaderboard if entry.excluded_columns]
    assert flagged == [with_orders.models[0]]

    scores = score_with_run(workspace, with_orders.id, table)
    today = scores.query("status == 'active'")["probability"]
    stored_scores = workspace.predictions(with_orders.id, "gru")["probability"][today.index]
    assert len(today) > 100
    assert today.tolist() == pytest.approx(stored_scores.tolist())
