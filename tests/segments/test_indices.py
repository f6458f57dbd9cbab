"""The stored indices against their definitions, written out pair by pair, and Levenshtein against its recursion."""

from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from sklearn.metrics import rand_score

from churnlab.progress import Progress
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.segments.embedding import Embedding
from churnlab.segments.indices import against_outcome
from churnlab.segments.levenshtein import Spelling
from churnlab.segments.sweep import SweepPlan, run_sweep
from tests.support import dataset_of


def by_definition(points, segment, outcome):
    distance = np.linalg.norm(points[:, None] - points, axis=2)
    groups = [np.flatnonzero(segment == number) for number in np.unique(segment)]
    silhouettes = []
    for row, own in enumerate(segment):
        a = distance[row, groups[own]].sum() / (len(groups[own]) - 1)
        b = min(distance[row, group].mean() for number, group in enumerate(groups) if number != own)
        silhouettes.append((b - a) / max(a, b))
    means = [points[group].mean(axis=0) for group in groups]
    widths = [
        np.linalg.norm(points[group] - mean, axis=1).mean()
        for group, mean in zip(groups, means, strict=True)
    ]
    numbers = range(len(groups))
    worst = [
        max(
            (widths[i] + widths[j]) / np.linalg.norm(means[i] - means[j]) for j in numbers if j != i
        )
        for i in numbers
    ]
    gap = min(distance[np.ix_(a, b)].min() for a, b in combinations(groups, 2))
    pairs = list(combinations(range(len(points)), 2))
    same_segment, same_outcome = (
        {p for p in pairs if label[p[0]] == label[p[1]]} for label in (segment, outcome)
    )
    f_measure = 0
    for value in (0, 1):
        hits = [
            ((outcome[g] == value).mean(), (outcome[g] == value).sum() / (outcome == value).sum())
            for g in groups
        ]
        f_measure += (outcome == value).mean() * max(2 * p * r / (p + r) for p, r in hits if p)
    return {
        "silhouette": np.mean(silhouettes),
        "davies_bouldin": np.mean(worst),
        "dunn": gap / max(distance[np.ix_(group, group)].max() for group in groups),
        "rand": rand_score(outcome, segment),
        "dice": 2 * len(same_segment & same_outcome) / (len(same_segment) + len(same_outcome)),
        "f_measure": f_measure,
    }


@pytest.mark.parametrize("name", ["kmeans", "csvw", "hfc", "dbn-hbl"])
def test_every_method_is_measured_in_the_common_space(name, customers):
    dataset = dataset_of(customers.head(200))
    found = run_sweep(
        dataset, SweepPlan(SEGMENT_METHODS[name], dataset.schema.segment_features, [4]), Progress()
    )
    points = Embedding.fit(dataset.features).embed(dataset.features).astype(float)
    segment, solution = found.tables.members["segment_4"].to_numpy(), found.sweep.solution(4)
    expected = by_definition(points, segment, dataset.labels)
    assert {key: solution.scores[key] for key in expected} == pytest.approx(expected, abs=1e-5)
    within = sum(points[segment == s].var(axis=0).sum() * (segment == s).sum() for s in range(4))
    assert solution.spread == pytest.approx(within / points.var(axis=0).sum() / 200)


def test_the_irbook_example():
    """Manning, Raghavan and Schütze, Introduction to Information Retrieval, 16.3: Rand 0.68, and F on pairs 0.48."""
    classes, clusters = (
        np.array(list("xxxxxo" + "xooood" + "xxddd")),
        np.repeat([0, 1, 2], [6, 6, 5]),
    )
    found = against_outcome(classes, clusters)
    assert (found["rand"], found["dice"]) == pytest.approx((0.68, 0.48), abs=0.005)


@cache
def lev(a, b):
    if not a or not b:
        return max(len(a), len(b))
    return min(lev(a[1:], b) + 1, lev(a, b[1:]) + 1, lev(a[1:], b[1:]) + (a[0] != b[0]))


def test_text_lies_at_its_levenshtein_distance():
    words = ["kitten", "sitting", "mitten", "gold", "golden"]
    values = pd.Series(words, dtype="category")
    spelling = Spelling.fit("Plan", values)
    expected = [2 * lev(a, b) / max(len(a), len(b)) for a, b in combinations(words, 2)]
    assert pdist(spelling.transform(values), "sqeuclidean") == pytest.approx(expected, abs=1e-4)
    unseen = spelling.transform(pd.Series(["Siting", "GOLD", None], dtype="category"))
    nearest = np.linalg.norm(unseen[:2, None] - spelling.transform(values), axis=2).argmin(axis=1)
    assert (nearest.tolist(), np.isfinite(unseen).all()) == ([1, 3], True)
