"""The stored indices, and the Levenshtein distances of text, against their definitions."""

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
from churnlab.segments.indices import outcome_agreement
from churnlab.segments.levenshtein import SpellingEmbedding
from churnlab.segments.sweep import SweepPlan, run_sweep
from tests.support import dataset_of

# In these definitions, `groups` has the row numbers of each segment.


def textbook_silhouette(distances, groups):
    silhouettes = []
    for group in groups:
        other_groups = [other for other in groups if other is not group]
        for row in group:
            within = distances[row, group].sum() / (len(group) - 1)
            nearest = min(distances[row, other].mean() for other in other_groups)
            silhouettes.append((nearest - within) / max(within, nearest))
    return np.mean(silhouettes)


def textbook_davies_bouldin(points, groups):
    means = [points[group].mean(axis=0) for group in groups]
    widths = [
        np.linalg.norm(points[group] - mean, axis=1).mean()
        for group, mean in zip(groups, means, strict=True)
    ]

    def overlap(i, j):
        return (widths[i] + widths[j]) / np.linalg.norm(means[i] - means[j])

    numbers = range(len(groups))
    return np.mean([max(overlap(i, j) for j in numbers if j != i) for i in numbers])


def textbook_dunn(distances, groups):
    gap = min(distances[np.ix_(first, second)].min() for first, second in combinations(groups, 2))
    return gap / max(distances[np.ix_(group, group)].max() for group in groups)


def textbook_dice(segments, outcome):
    pairs = list(combinations(range(len(segments)), 2))
    same_segment = {(i, j) for i, j in pairs if segments[i] == segments[j]}
    same_outcome = {(i, j) for i, j in pairs if outcome[i] == outcome[j]}
    return 2 * len(same_segment & same_outcome) / (len(same_segment) + len(same_outcome))


def textbook_f_measure(groups, outcome):
    f_measure = 0
    for value in (0, 1):
        has_value = outcome == value
        f1_scores = []
        for group in groups:
            precision = has_value[group].mean()
            recall = has_value[group].sum() / has_value.sum()
            if precision > 0:
                f1_scores.append(2 * precision * recall / (precision + recall))
        f_measure += has_value.mean() * max(f1_scores)
    return f_measure


@pytest.mark.slow
@pytest.mark.parametrize("name", ["kmeans", "csvw", "hfc", "dbn-hbl"])
def test_every_method_is_measured_in_the_common_space(name, customers):
    dataset = dataset_of(customers.head(200))
    plan = SweepPlan(SEGMENT_METHODS[name], dataset.schema.segment_features, ks=[4])
    result = run_sweep(dataset, plan, Progress())
    solution = result.sweep.solution(4)
    segments = result.tables.members["segment_4"].to_numpy()

    points = Embedding.fit(dataset.features).embed(dataset.features).astype(float)
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    groups = [np.flatnonzero(segments == segment) for segment in range(4)]
    expected = {
        "silhouette": textbook_silhouette(distances, groups),
        "davies_bouldin": textbook_davies_bouldin(points, groups),
        "dunn": textbook_dunn(distances, groups),
        "rand": rand_score(dataset.labels, segments),
        "dice": textbook_dice(segments, dataset.labels),
        "f_measure": textbook_f_measure(groups, dataset.labels),
    }
    assert {key: solution.scores[key] for key in expected} == pytest.approx(expected, abs=1e-5)
    within = sum(points[group].var(axis=0).sum() * len(group) for group in groups)
    assert solution.spread == pytest.approx(within / points.var(axis=0).sum() / 200)


def test_the_irbook_example():
    """Manning, Raghavan and Schütze, Introduction to Information Retrieval, section 16.3.

    It gives a Rand index of 0.68, and an F on pairs, which is the Dice index, of 0.48.
    """
    classes = np.array(list("xxxxxo" + "xooood" + "xxddd"))
    clusters = np.repeat([0, 1, 2], [6, 6, 5])
    indices = outcome_agreement(classes, clusters)
    assert indices["rand"] == pytest.approx(0.68, abs=0.005)
    assert indices["dice"] == pytest.approx(0.48, abs=0.005)


@cache
def edit_distance(first, second):
    if not first or not second:
        return max(len(first), len(second))
    substitution_cost = 0 if first[0] == second[0] else 1
    return min(
        edit_distance(first[1:], second) + 1,
        edit_distance(first, second[1:]) + 1,
        edit_distance(first[1:], second[1:]) + substitution_cost,
    )


def test_text_lies_at_its_levenshtein_distance():
    words = ["kitten", "sitting", "mitten", "gold", "golden"]
    values = pd.Series(words, dtype="category")
    embedding = SpellingEmbedding.fit("Plan", values)
    points = embedding.transform(values)
    expected = [
        2 * edit_distance(first, second) / max(len(first), len(second))
        for first, second in combinations(words, 2)
    ]
    assert pdist(points, "sqeuclidean") == pytest.approx(expected, abs=1e-4)

    unseen = embedding.transform(pd.Series(["Siting", "GOLD", None], dtype="category"))
    nearest = np.linalg.norm(unseen[:2, None] - points, axis=2).argmin(axis=1)
    assert [words[index] for index in nearest] == ["sitting", "gold"]
    assert np.isfinite(unseen).all()
