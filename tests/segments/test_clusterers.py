import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from churnlab.errors import StoppedError
from churnlab.segments.assignment import AssignmentRule, fuzzy_memberships
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.segments.clusterers.fuzzy import FuzzyCMeans, PossibilisticFuzzyCMeans
from churnlab.segments.clusterers.hierarchical import HierarchicalFuzzy
from churnlab.segments.clusterers.subspace import Habitat, Landscape, SubspaceClustering

every_method = pytest.mark.parametrize("method", SEGMENT_METHODS.values(), ids=SEGMENT_METHODS)
# The checks fit about a hundred times.
BRIEF = {"trials": 20, "epochs": 3, "layers": (16, 8), "learning_rate": 0.01}


@every_method
def test_scikit_learns_estimator_checks(method):
    clusterer = method.build(3, 0)
    clusterer.set_params(
        **{name: value for name, value in BRIEF.items() if name in clusterer.get_params()}
    )
    results = check_estimator(clusterer, on_skip=None)
    assert "check_clustering" in [
        result["check_name"] for result in results if result["status"] == "passed"
    ]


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


@every_method
@pytest.mark.parametrize("sizes", [(1900, 100), (1400, 400, 200), (1200, 400, 200, 50)], ids=str)
def test_small_clusters_beside_large_ones_are_recovered(method, sizes):
    rng = np.random.default_rng(0)
    X, truth = make_blobs(
        list(sizes),
        centers=7 * np.linalg.qr(rng.normal(size=(6, 6)))[0][: len(sizes)],
        random_state=0,
    )
    assert (
        adjusted_rand_score(truth, method.build(len(sizes), 0).fit_predict(X / X.std(axis=0)))
        >= 0.9
    )


@every_method
def test_outliers_get_no_cluster_of_their_own(method):
    X = np.random.default_rng(0).normal(size=(800, 3))
    X[:2] += 60
    assert np.bincount(KMeans(3, random_state=0).fit_predict(X)).min() == 2
    assert np.bincount(method.build(3, 0).fit_predict(X), minlength=3).min() >= 8


@every_method
def test_a_fit_can_be_stopped(method):
    def stop():
        raise StoppedError

    with pytest.raises(StoppedError):
        method.build(2, 0).fit(np.random.default_rng(0).normal(size=(60, 2)), on_step=stop)


def test_memberships_by_hand():
    assert fuzzy_memberships(np.array([[1.0, 4], [0, 4], [0, 0]]), 2).ravel() == pytest.approx(
        [0.8, 0.2, 1, 0, 0.5, 0.5]
    )
    assert fuzzy_memberships(np.array([[1.0, 4]]), 1.5).ravel() == pytest.approx([16 / 17, 1 / 17])


def textbook_pulls(X, centres):
    distances = np.array([[np.linalg.norm(x - centre) for centre in centres] for x in X])
    return distances**2, np.array(
        [[1 / sum((d / row) ** 2) for d in row] for row in distances]
    ) ** 2


def test_the_fuzzy_methods_end_at_their_textbook_fixed_points():
    X, _ = make_blobs(150, centers=[[0, 0], [5, 0], [0, 5]], random_state=0)
    plain, possibilistic = (kind(3).fit(X) for kind in (FuzzyCMeans, PossibilisticFuzzyCMeans))
    assert plain.rule_.fuzzifier == possibilistic.rule_.fuzzifier == 2
    squared, pull = textbook_pulls(X, plain.cluster_centers_)
    assert plain.cluster_centers_ == pytest.approx(pull.T @ X / pull.sum(axis=0)[:, None], abs=1e-3)
    gamma = (pull * squared).sum(axis=0) / pull.sum(axis=0)
    squared, pull = textbook_pulls(X, possibilistic.cluster_centers_)
    pull += (1 / (1 + squared / gamma)) ** 2
    assert possibilistic.cluster_centers_ == pytest.approx(
        pull.T @ X / pull.sum(axis=0)[:, None], abs=1e-3
    )
    assert possibilistic.cluster_centers_ != pytest.approx(plain.cluster_centers_, abs=0.01)


def test_the_fuzzifier_falls_where_2_would_merge_the_centres():
    X, truth = make_blobs(900, centers=4.5 * np.eye(3, 80), random_state=0)
    assert FuzzyCMeans(3, fuzzifier=2).fit(X).memberships(X).max() < 0.35
    chosen = FuzzyCMeans(3).fit(X)
    assert chosen.rule_.fuzzifier < 2
    assert adjusted_rand_score(truth, chosen.labels_) >= 0.9


def test_complete_linkage_seeds_the_centres():
    # Single linkage would cut the widest gap, after 8.9. Complete linkage joins 6 to 8.9 with 11, not with 0 to 4.
    X = np.array([0, 1, 2.1, 4, 6.05, 7.5, 8.9, 11, 11.1])[:, None]
    assert sorted(HierarchicalFuzzy(2)._start(X).ravel()) == pytest.approx(
        [X[:4].mean(), X[4:].mean()]
    )


def planted_subspaces(seed, k=3, own=4, noise=30):
    """Cluster l is tight in columns own * l and the next few, and like everyone else in all others."""
    rng = np.random.default_rng(seed)
    truth, X = rng.integers(k, size=600), rng.normal(size=(600, k * own + noise))
    for cluster in range(k):
        block = (truth == cluster, slice(own * cluster, own * cluster + own))
        X[block] = rng.uniform(-1, 1, own) + 0.15 * X[block]
    return (X - X.mean(axis=0)) / X.std(axis=0), truth


@pytest.mark.parametrize("seed", range(5))
def test_csvw_finds_subspaces_where_k_means_fails(seed):
    X, truth = planted_subspaces(seed)
    found = SEGMENT_METHODS["csvw"].build(3, seed).fit(X)
    assert adjusted_rand_score(truth, KMeans(3, n_init=10, random_state=seed).fit_predict(X)) < 0.4
    assert adjusted_rand_score(truth, found.labels_) >= 0.9
    for cluster in range(3):
        weights = np.array(
            found.rule_.weights[np.bincount(found.labels_[truth == cluster]).argmax()]
        )
        assert set(np.argsort(-weights)[:4]) == set(range(4 * cluster, 4 * cluster + 4))
        assert np.sort(weights)[-4] > 4 * np.sort(weights)[-5]


@pytest.mark.parametrize("name", ["csvw", "gwo-weighted", "pso-weighted"])
def test_the_search_improves_on_its_starts(name):
    X = np.random.default_rng(0).integers(2, size=(400, 10))
    methods = [SEGMENT_METHODS[name].build(5, seed) for seed in range(6)]
    gains = [method.fit(X).cost_ / method.set_params(trials=8).fit(X).cost_ for method in methods]
    assert np.mean(gains) < 0.99


def test_csvws_equations_by_hand():
    # Both columns have variance 5. Each cluster has variance 1 in the first, and 0 or 8 in the second.
    X = np.array([[-3, 1], [-1, 1], [1, -1 - 8**0.5], [3, -1 + 8**0.5]])
    land = Landscape(X, np.arange(2), beta=2, h=(1,), floor=0.1)
    start = Habitat(np.ones((2, 2)), np.array([[-2.0, 1], [2, -1]]))
    spread = np.array([[0.3, 0.1], [0.3, 1.7]])
    assert land.cost(start) == pytest.approx(spread.mean())
    after, proposed = (
        land.improved(start, 1),
        np.exp(-spread) / np.exp(-spread).sum(axis=1, keepdims=True),
    )
    assert after.weights == pytest.approx(proposed)
    assert land.cost(after) == pytest.approx(((2 * proposed) ** 2 * spread).mean())
    # Weights in proportion to 1 / spread are the best for beta = 2, so equation 4 must leave them alone.
    assert land.improved(start._replace(weights=1 / spread), 1).weights == pytest.approx(1 / spread)


def test_weights_follow_small_differences_too():
    rng = np.random.default_rng(0)
    side = rng.integers(2, size=(2000, 1))
    X = rng.normal(size=(2000, 60)) + 0.9 * side * (np.arange(60) < 30)
    weights = np.array(SubspaceClustering(2).fit(X / X.std(axis=0)).rule_.weights)
    assert weights[:, :30].mean() > 1.1 * weights[:, 30:].mean()


def test_a_column_that_hardly_varies_earns_no_weight_and_a_category_gets_one():
    rng = np.random.default_rng(0)
    side = rng.integers(2, size=600)
    X = np.column_stack(
        [np.eye(2)[side], 2 * side + rng.normal(0, 0.1, 600), rng.random(600) < 0.01]
    )
    weights = np.array(SubspaceClustering(2).fit(X, columns=np.array([0, 0, 1, 2])).rule_.weights)
    assert weights.shape == (2, 3)
    assert (weights[:, 2] < 0.1).all()
