"""Each stage of each system must leave its mark: these tests fail if one is bypassed."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from churnlab.data.inference.infer_schema import change_role
from churnlab.data.schema import Role
from churnlab.evaluation.metrics import log_loss
from churnlab.evaluation.splits import make_split
from churnlab.models.catalogue import LEARNERS, MODELS
from churnlab.models.classifiers.balancing import Balancing
from churnlab.models.classifiers.base import TrainingRows
from churnlab.models.classifiers.network import NetworkClassifier
from churnlab.models.classifiers.xgboost_classifier import XGBoostClassifier
from churnlab.models.entry import SwarmSize
from churnlab.models.published.refined_network import RefinedNetwork
from churnlab.models.training import protocol
from churnlab.neural.layers import Layers
from churnlab.progress import Progress
from churnlab.search.algorithms import base
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.value.assumptions import AmountSource
from churnlab.workflows.datasets.storing import open_dataset
from churnlab.workflows.training.runs import train_requests
from churnlab.workspace.leaderboard import build_leaderboard
from tests.support import dataset_of, score_with_run, store_dataset, train_run

pytestmark = pytest.mark.xdist_group("catalogue")
RNG = np.random.default_rng(0)
X = RNG.normal(size=(1500, 8)).astype(np.float32)
Y = (RNG.random(1500) < expit(1.5 * X[:, 0] - X[:, 1] - 1)).astype(int)


def run(frame, entry, **options):
    dataset = dataset_of(frame)
    plan = protocol.TrainPlan(entry, OPTIMIZERS[entry.optimizer], **{"trials": 1, **options})
    return protocol.train(dataset, make_split(dataset.labels, dataset.customers), plan, Progress())


def built(name, **changes):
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
    network, called = built(name, time_steps=8).new_network(TrainingRows(X, Y, np.ones(len(Y)))), []
    scores = network.log_odds(X[:50])
    used = range(len(network.weights) - 4 * (name == "aoafs-hdlcp"))
    for index in used:
        weights = [
            weight + RNG.normal(size=weight.shape) * (n == index)
            for n, weight in enumerate(network.weights)
        ]
        assert abs(replace(network, weights=weights).log_odds(X[:50]) - scores).max() > 1e-6

    def noting(layer, original):
        return lambda *arguments: called.append(layer) or original(*arguments)

    for layer in ("gru", "lstm", "rnn", "conv", "pool", "logit", "softmax", "fuzzy_softmax"):
        monkeypatch.setattr(Layers, layer, noting(layer, getattr(Layers, layer)))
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
    moves, original, entry = [], base.PopulationAlgorithm.run_iteration, MODELS[name]
    monkeypatch.setattr(
        base.PopulationAlgorithm,
        "run_iteration",
        lambda *a: moves.append(type(a[0]).__name__) or original(*a),
    )
    tuned = entry.learner.with_fixed_settings(None, steps=1, pretraining=0, activation="relu")
    small = replace(entry, learner=tuned, swarm=SwarmSize(4, 2), selection=None, segment_methods=())
    trials = run(customers.head(300), small, trials=None).trials
    assert (set(moves), len(trials) > 4) == ({algorithm}, True)
    assert all(len({t.candidate.settings[axis.name] for t in trials}) > 1 for axis in tuned.space)


def test_aoafs_chooses_columns_and_pretrains(customers):
    entry = replace(
        MODELS["aoafs-hdlcp"],
        selection=MODELS["aoafs-hdlcp"].selection.replace(subsets=20, alpha=0.9),
    )
    training = run(customers, entry)
    model, baseline = training.models
    for fold, selection in zip(model.ensemble.folds, training.selections, strict=True):
        assert tuple(fold.features.encoder.spans()) == selection.kept
        assert "Contract" in selection.kept and "Region" not in selection.kept
    assert "Region" in baseline.ensemble.folds[0].features.encoder.spans()
    errors = model.report.findings.rebuilding_errors
    assert errors[-1] < 0.7 * errors[0]
    # The encoder that the classifier reads must be the pretrained one.
    first = [
        built("aoafs-hdlcp", pretraining=n, steps=1).fit(X, Y).learned_.weights[0] for n in (0, 3)
    ]
    assert abs(first[0] - first[1]).max() > 0.05


@pytest.mark.parametrize(
    ("name", "methods"),
    [("boa-drnn", ["hfc", "dbn-hbl"]), ("deep-inferrer", ["csvw"]), ("ppfcm-ann", ["pfcm"])],
)
def test_clusters_feed_the_network(name, methods, customers):
    model, frame = (
        run(customers.head(400), MODELS[name]).models[0],
        dataset_of(customers).features.tail(200),
    )
    assert [(c.method, len(c.profiles)) for c in model.report.findings.clusters] == [
        (m, 4) for m in methods
    ]
    fold = model.ensemble.folds[0]
    kinds = [
        "dbn-hbl" if s.layers else "csvw" if s.scales else "fuzzy" for s in fold.features.clusters
    ]
    assert kinds == [m if m in ("dbn-hbl", "csvw") else "fuzzy" for m in methods]
    scores = fold.classifiers[0].decision_function(fold.features.transform(frame))
    for index in range(len(methods)):
        mixed = [
            s.take([1, 2, 3, 0]) if n == index else s for n, s in enumerate(fold.features.clusters)
        ]
        changed = fold.classifiers[0].decision_function(
            fold.features.replace(clusters=mixed).transform(frame)
        )
        assert abs(changed - scores).max() > 1e-3
    assert len(model.report.findings.refinements) == 4 * (name == "boa-drnn")


def test_butterfly_refines_the_weights_only_where_unseen_rows_gain():
    # One epoch at a low rate leaves much to gain, and a long training nothing but noise.
    rough = built("boa-drnn", steps=1, learning_rate=0.0003)
    losses = [
        log_loss(Y, rough.set_params(flights=n).fit(X, Y).predict_proba(X)[:, 1]) for n in (1, 240)
    ]
    assert rough.refinement_.kept and losses[1] < losses[0] - 0.005
    verdicts = set()
    for seed in range(6):
        fits = [
            built("boa-drnn", steps=8, flights=n)
            .set_params(random_state=seed)
            .fit(X[:300], Y[:300])
            for n in (1, 240)
        ]
        verdicts.add(kept := fits[1].refinement_.kept)
        assert (fits[0].decision_function(X) != fits[1].decision_function(X)).any() == kept
    assert verdicts == {True, False}


def test_cvlv_routes_by_value_and_out_of_fold_risk():
    rng = np.random.default_rng(1)
    matrix = np.column_stack([X, value := rng.uniform(size=len(X))])
    routed = built("cvlv", steps=3).fit(matrix, Y)
    risk, high = routed.router_.predict_proba(X)[:, 1], value > np.percentile(value, 70)
    experts, risky = routed.experts(), risk >= Y.mean()
    assert [(e.architecture, e.layers, e.units) for e in routed.networks()] == [
        ("lstm", 2, 64),
        ("feedforward", 3, 128),
    ]
    for name, rows in {"lstm": high & risky, "ann": high & ~risky, "logistic": ~high}.items():
        assert rows.sum() > 100
        assert routed.decision_function(matrix[rows]) == pytest.approx(
            experts[name].decision_function(X[rows])
        )
    noise = rng.permutation(Y)
    risky = (
        routed._route(TrainingRows(matrix, noise, np.ones(len(Y))), lambda losses: None) % 2 == 0
    )
    in_sample = routed.quadrants(matrix) % 2 == 0
    assert (
        noise[risky].mean() - noise[~risky].mean()
        < 0.07
        < 0.2
        < noise[in_sample].mean() - noise[~in_sample].mean()
    )


def test_each_cvlv_model_learns_from_its_own_quadrant():
    value = np.random.default_rng(1).uniform(size=len(X))
    matrix, flipped = np.column_stack([X, value]), np.where((value > 0.7) & (X[:, 2] > 0), 1 - Y, Y)
    fits = [
        built("cvlv", steps=1, penalty=0.1, outside=share).fit(matrix, flipped) for share in (0, 1)
    ]
    # The flipped outcomes of high values dilute the weight that low values have.
    assert fits[0].logistic_.weights_[0] > 1.3 * fits[1].logistic_.weights_[0] > 0


def test_cvlv_takes_the_datasets_value_and_survives_empty_quadrants(workspace, customers):
    stored = store_dataset(workspace, customers)
    (request,) = train_requests(stored, "cvlv", False)
    assert request.value == AmountSource(columns=("Monthly bill",))
    found = run(customers, MODELS["cvlv"], value=request.value).models[0].report.findings
    assert (found.value.source, sum(route.customers for route in found.routes)) == (
        request.value,
        960,
    )
    assert sum(route.customers for route in found.routes[:2]) == pytest.approx(0.3 * 960, abs=15)
    no_numbers = customers[["Customer ID", "Contract", "Payment", "Region", "Churn"]]
    found = run(no_numbers, MODELS["cvlv"], value=request.value).models[0].report.findings
    assert (found.value.source, [(r.customers, r.roc_auc) for r in found.routes[:2]]) == (
        None,
        [(0, None)] * 2,
    )


@pytest.mark.parametrize("balance", ["weights", "oversample", "undersample", "smote"])
def test_balancing_stays_in_the_training_rows_and_keeps_calibration(balance, monkeypatch):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(4000, 3)), columns=["a", "b", "c"])
    risk, rates, original = expit(1.2 * frame["a"] - 3), [], NetworkClassifier._fit
    monkeypatch.setattr(
        NetworkClassifier,
        "_fit",
        lambda s, rows, *a: rates.append(rows.rate) or original(s, rows, *a),
    )
    frame["Churn"] = np.where(rng.random(4000) < risk, "Yes", "No")
    training = run(frame, MODELS["rmsprop"], balance=balance)
    model = training.models[0]
    assert rates == pytest.approx([0.5] * 8)
    assert model.predictions["test_probability"].count() == 800
    assert abs(model.predictions["probability"] - risk).mean() < 0.015
    assert training.trials[0].log_loss < 0.3
    fold = model.ensemble.folds[0].classifiers[0]
    restored = built("rmsprop").restore(fold.state())
    assert restored.decision_function(X[:5, :3]) == pytest.approx(fold.decision_function(X[:5, :3]))


@pytest.mark.parametrize("name", ["boa-drnn", "cvlv"])
def test_inner_hold_outs_are_made_before_resampling(name, monkeypatch):
    seen, original = [], XGBoostClassifier._fit
    monkeypatch.setattr(
        XGBoostClassifier, "_fit", lambda s, rows, *a: seen.append(rows) or original(s, rows, *a)
    )
    monkeypatch.setattr(RefinedNetwork, "_refine", lambda s: seen.append(s._rows[1]))
    fitted = built(name, steps=6).fit(X, Y, balancing=Balancing("oversample", 0))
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
    judged = run(frame, MODELS["knn"], balance="oversample").models[0].report.assessment
    assert (
        judged.training["roc_auc"]
        > 0.62
        > 0.58
        > max(judged.validation["roc_auc"], judged.test["roc_auc"])
    )


def test_a_hopeless_network_is_dropped_early(customers):
    learner = LEARNERS["gru"]
    entry = replace(
        MODELS["gru"], portfolio=(learner.candidate(), learner.candidate(learning_rate=1e-5))
    )
    good, poor = run(customers, entry, trials=2).trials
    assert (good.dropped, poor.dropped, poor.best_log_loss) == (False, True, good.best_log_loss)
    assert poor.log_loss > 1.04 * good.log_loss


def test_recurrent_networks_read_the_real_orders(workspace):
    """Only the fourth last purchase tells who leaves, which none of the summary figures show well."""
    rng = np.random.default_rng(0)
    spend = rng.uniform(5, 100, (700, 9)).round(2)
    log = pd.DataFrame({"Customer": np.repeat(np.arange(700), 9), "Amount": spend.ravel()})
    log["Date"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.tile(np.arange(9) * 20, 700), "D")
    log = log[(log.index % 9 < 8) | np.repeat(spend[:, 4] > 50, 9)]
    stored = store_dataset(workspace, log, cutoff="2024-05-21", window=20)
    reading, blind = (
        train_run(workspace, stored, "gru", read_orders=read) for read in (True, False)
    )
    assert [run.models[0].findings.orders for run in (reading, blind)] == [8, 0]
    assert (
        reading.models[0].assessment.test["roc_auc"]
        > 0.9
        > 0.8
        > blind.models[0].assessment.test["roc_auc"]
    )
    features, known = (
        workspace.ensemble(reading.id, "gru").folds[0].features,
        open_dataset(workspace, reading.request),
    )
    column = features.transform(known.features[known.labels >= 0])[
        :, features.spans()["Spend, purchase 4 back"]
    ]
    assert (
        np.corrcoef(column[:, 0], np.log1p(spend[known.ids[known.labels >= 0].astype(int), 4]))[
            0, 1
        ]
        > 0.9999
    )
    assert not any("back" in driver.column for driver in reading.models[1].drivers)
    roles = change_role(
        workspace.table(stored.id), stored.roles, "Spend, purchase 4 back", Role.EXCLUDED
    )
    board = build_leaderboard(stored.replace(roles=roles), [reading, blind])
    assert [entry.report for entry in board if entry.excluded_columns] == [reading.models[0]]
    today = score_with_run(workspace, reading.id, workspace.table(stored.id)).query(
        "status == 'active'"
    )["probability"]
    stored_scores = workspace.predictions(reading.id, "gru")["probability"][today.index]
    assert (len(today) > 100, today.tolist()) == (True, pytest.approx(stored_scores.tolist()))
