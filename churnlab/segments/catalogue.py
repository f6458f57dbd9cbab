"""The segment methods. Each builds a scikit-learn clusterer that learns `cluster_centers_`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sklearn.cluster import KMeans


@dataclass(frozen=True)
class SegmentMethod:
    name: str
    label: str
    summary: str
    build: Callable[[int, int], Any]


SEGMENT_METHODS = {
    method.name: method
    for method in (
        SegmentMethod(
            "kmeans",
            "k-means",
            "Puts each customer with the nearest of k typical customers.",
            lambda k, seed: KMeans(k, n_init=4, random_state=seed),
        ),
    )
}
DEFAULT_METHOD = "kmeans"
LARGEST_K = 12
