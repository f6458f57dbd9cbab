"""Every clusterer against scikit-learn's checks and planted clusters, and formulas by hand."""

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from churnlab.errors import StoppedError
from churnlab.segments.assignment import AssignmentRule, fuzzy_memberships
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.segments.clusterers.base import FitContext, SharedWork
from churnlab.segments.clusterers.fuzzy import FuzzyCMeans, PossibilisticFuzzyCMeans
from churnlab.segments.clusterers.hierarchical import HierarchicalFuzzy
from churnlab.segments.clusterers.subspace import SubspaceClustering
from churnlab.segments.clusterers.subspace_objective import SubspaceObjective, WeightedClusters

every_method = pytest.mark.parametrize("method", SEGMENT_METHODS.values(), ids=SEGMENT_METHODS)
# scikit-learn's checks fit about a hundred times.
QUICK_SETTINGS = {"trials": 20, "epochs": 3, "layers": (16, 8), "learning_rate": 0.01}


@pytest.mark.slow
@every_method
def test_scikit_learns_estimator_checks(method):
    clusterer = method.build(3, seed=0)
    parameters = clusterer.get_params()
    settings = {name: value for name, value in QUICK_SETTINGS.items() if name in parameters}
    results = check_estimator(clusterer.set_params(**settings), on_skip=None)
    passed = [result["check_name"] for result in results if result["status"] == "passed"]
    assert "check_clustering" in passed


@pytest.mark.slow
@every_method
@pytest.mark.parametrize("seed", range(3))
def test_planted_clusters_are_recovered(method, seed):
    X, truth = make_blobs([300, 200, 100, 80], centers=7 * np.eye(4, 12), random_state=seed)
    clusterer = method.build(4, seed).fit(X[::2])
    assert adjusted_rand_score(truth, clusterer.predict(X)) >= 0.9
    stored = AssignmentRule.model_validate_json(clusterer.rule_.model_dump_json())
    assert stored.memberships(X) == pytest.approx(clusterer.memberships(X))
    assert stored.memberships(X).sum(axis=1) == pytest.approx(1)
    assert stored.memberships(X[:1]) == pytest.approx(stored.memberships(X)[:1])


@pytest.mark.slow
@every_method
@pytest.mark.parametrize("sizes", [(1900, 100), (1400, 400, 200), (1200, 400, 200, 50)], ids=str)
def test_small_clusters_beside_large_ones_are_recovered(method, sizes):
    directions, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(6, 6)))
    X, truth = make_blobs(list(sizes), centers=7 * directions[: len(sizes)], random_state=0)
    labels = method.build(len(sizes), seed=0).fit_predict(X / X.std(axis=0))
    assert adjusted_rand_score(truth, labels) >= 0.9


def test_k_means_finds_clusters_that_hundreds_of_noise_columns_hide():
    centres = np.pad(7 * np.eye(4), ((0, 0), (0, 396))) + 5
    X, truth = make_blobs([400, 300, 200, 100], centers=centres, random_state=0)
    clusterer = SEGMENT_METHODS["kmeans"].build(4, seed=0).fit(X)
    assert adjusted_rand_score(truth, clusterer.labels_) >= 0.95
    found_centres = clusterer.cluster_centers_[clusterer.predict(centres)]
    assert found_centres == pytest.approx(centres, abs=0.5)


@every_method
def test_outliers_get_no_cluster_of_their_own(method):
    X = np.random.default_rng(0).normal(size=(800, 3))
    X[:2] += 60
    assert np.bincount(KMeans(3, random_state=0).fit_predict(X)).min() == 2
    assert np.bincount(method.build(3, seed=0).fit_predict(X), minlength=3).min() >= 8


@every_method
def test_a_fit_can_be_stopped(method):
    def stop():
        raise StoppedError

    with pytest.raises(StoppedError):
        method.build(2, seed=0).fit(np.random.default_rng(0).normal(size=(60, 2)), on_step=stop)


def test_memberships_by_hand():
    memberships = fuzzy_memberships(np.array([[1.0, 4], [0, 4], [0, 0]]), fuzzifier=2)
    assert memberships.ravel() == pytest.approx([0.8, 0.2, 1, 0, 0.5, 0.5])
    firmer = fuzzy_memberships(np.array([[1.0, 4]]), fuzzifier=1.5)
    assert firmer.ravel() == pytest.approx([16 / 17, 1 / 17])


def textbook_distances_and_weights(X, centres):
    """Return the squared distances, and each point's weight in fuzzy c-means at m = 2."""
    distances = np.array([[np.linalg.norm(point - centre) for centre in centres] for point in X])
    memberships = [[1 / sum((distance / row) ** 2) for distance in row] for row in distances]
    return distances**2, np.array(memberships) ** 2


def test_the_fuzzy_methods_end_at_their_textbook_fixed_points():
    X, _ = make_blobs(150, centers=[[0, 0], [5, 0], [0, 5]], random_state=0)

    def weighted_means(weights):
        return pytest.approx(weights.T @ X / weights.sum(axis=0)[:, None], abs=1e-3)

    plain = FuzzyCMeans(3).fit(X)
    squared, weights = textbook_distances_and_weights(X, plain.cluster_centers_)
    assert plain.rule_.fuzzifier == 2
    assert plain.cluster_centers_ == weighted_means(weights)
    gamma = (weights * squared).sum(axis=0) / weights.sum(axis=0)

    possibilistic = PossibilisticFuzzyCMeans(3).fit(X)
    squared, weights = textbook_distances_and_weights(X, possibilistic.cluster_centers_)
    typicality = 1 / (1 + squared / gamma)
    assert possibilistic.rule_.fuzzifier == 2
    assert possibilistic.cluster_centers_ == weighted_means(weights + typicality**2)
    assert possibilistic.cluster_centers_ != pytest.approx(plain.cluster_centers_, abs=0.01)


def test_the_fuzzifier_falls_where_2_would_merge_the_centres():
    X, truth = make_blobs(900, centers=4.5 * np.eye(3, 80), random_state=0)
    assert FuzzyCMeans(3, fuzzifier=2).fit(X).memberships(X).max() < 0.35
    chosen = FuzzyCMeans(3).fit(X)
    assert chosen.rule_.fuzzifier < 2
    assert adjusted_rand_score(truth, chosen.labels_) >= 0.9


def test_complete_linkage_seeds_the_centres():
    # Single linkage would cut the widest gap, after 8.9. Complete linkage joins the points from 6
    # to 8.9 with those at 11, and not with those from 0 to 4.
    X = np.array([0, 1, 2.1, 4, 6.05, 7.5, 8.9, 11, 11.1])[:, None]
    context = FitContext(X, np.arange(1), np.random.default_rng(0), lambda: None, SharedWork())
    centres = HierarchicalFuzzy(2)._initial_centres(X, context)
    assert sorted(centres.ravel()) == pytest.approx([X[:4].mean(), X[4:].mean()])


def planted_subspaces(seed, n_clusters=3, own_columns=4, noise_columns=30):
    """Simulate clusters that are each tight in a block of columns, and ordinary in all others."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(n_clusters, size=600)
    X = rng.normal(size=(600, n_clusters * own_columns + noise_columns))
    for cluster in range(n_clusters):
        block = (truth == cluster, slice(own_columns * cluster, own_columns * (cluster + 1)))
        X[block] = rng.uniform(-1, 1, own_columns) + 0.15 * X[block]
    return (X - X.mean(axis=0)) / X.std(axis=0), truth


@pytest.mark.parametrize("seed", range(5))
def test_csvw_finds_subspaces_where_k_means_fails(seed):
    X, truth = planted_subspaces(seed)
    # This is plain k-means, which shows that the simulated clusters are hard to find.
    assert adjusted_rand_score(truth, KMeans(3, n_init=10, random_state=seed).fit_predict(X)) < 0.4
    clusterer = SEGMENT_METHODS["csvw"].build(3, seed).fit(X)
    assert adjusted_rand_score(truth, clusterer.labels_) >= 0.9
    for planted in range(3):
        cluster = np.bincount(clusterer.labels_[truth == planted]).argmax()
        weights = np.array(clusterer.rule_.weights[cluster])
        heaviest_first = np.argsort(-weights)
        assert set(heaviest_first[:4]) == set(range(4 * planted, 4 * planted + 4))
        assert weights[heaviest_first[3]] > 4 * weights[heaviest_first[4]]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["csvw", "gwo-weighted", "pso-weighted"])
def test_the_search_improves_on_its_starts(name):
    X = np.random.default_rng(0).integers(2, size=(400, 10))
    ratios = []
    for seed in range(6):
        clusterer = SEGMENT_METHODS[name].build(5, seed)
        cost_after_search = clusterer.fit(X).cost_
        cost_of_starts = clusterer.set_params(trials=8).fit(X).cost_
        ratios.append(cost_after_search / cost_of_starts)
    assert np.mean(ratios) < 0.99


def test_csvws_equations_by_hand():
    # Both columns have variance 5. Each cluster has variance 1 in the first, and 0 or 8 in the
    # second.
    X = np.array([[-3, 1], [-1, 1], [1, -1 - 8**0.5], [3, -1 + 8**0.5]])
    objective = SubspaceObjective(X, np.arange(2), exponent=2, temperatures=(1,), floor=0.1)
    start = WeightedClusters(weights=np.ones((2, 2)), centres=np.array([[-2.0, 1], [2, -1]]))
    dispersions = np.array([[0.3, 0.1], [0.3, 1.7]])
    assert objective.cost(start) == pytest.approx(dispersions.mean())

    improved = objective.improve(start, steps=1)
    proposed = np.exp(-dispersions) / np.exp(-dispersions).sum(axis=1, keepdims=True)
    assert improved.weights == pytest.approx(proposed)
    assert objective.cost(improved) == pytest.approx(((2 * proposed) ** 2 * dispersions).mean())

    # For beta = 2, weights in proportion to 1 / dispersion are the best, so equation 4 must leave
    # them alone.
    best = start._replace(weights=1 / dispersions)
    assert objective.improve(best, steps=1).weights == pytest.approx(best.weights)


def test_weights_follow_small_differences_too():
    rng = np.random.default_rng(0)
    side = rng.integers(2, size=(2000, 1))
    X = rng.normal(size=(2000, 60))
    X[:, :30] += 0.9 * side
    weights = np.array(SubspaceClustering(2).fit(X / X.std(axis=0)).rule_.weights)
    assert weights[:, :30].mean() > 1.1 * weights[:, 30:].mean()


def test_a_column_that_hardly_varies_earns_no_weight_and_a_category_gets_one():
    rng = np.random.default_rng(0)
    side = rng.integers(2, size=600)
    category = np.eye(2)[side]
    number = 2 * side + rng.normal(0, 0.1, 600)
    rare_flag = rng.random(600) < 0.01
    X = np.column_stack([category, number, rare_flag])
    weights = np.array(SubspaceClustering(2).fit(X, columns=np.array([0, 0, 1, 2])).rule_.weights)
    assert weights.shape == (2, 3)
    assert (weights[:, 2] < 0.1).all()
