"""Cuckoo-weighted clusters against four other methods, and a fuzzy against a plain soft-max."""

from churnlab.research.design import ExperimentBuilder
from churnlab.research.paper import INSTACART, TIC, Paper, PublishedRankTests, PublishedTable

_SYSTEM, _PLAIN = "deep-inferrer", "plain-inferrer"
_METHODS = ("csvw", "kmeans", "fcm", "gwo-weighted", "pso-weighted")
_METRICS = (
    *("accuracy", "precision", "recall", "f1", "other_precision", "specificity", "other_f1"),
    *("mean_precision", "balanced_accuracy", "mean_f1"),
)
_TABLE_3 = {
    _PLAIN: (0.91, 0.86, 0.88, 0.87, 0.96, 0.96, 0.96, 0.91, 0.92, 0.91),
    _SYSTEM: (0.965, 0.96, 0.96, 0.95, 0.99, 0.99, 0.98, 0.97, 0.97, 0.96),
}
_TABLE_4 = {
    INSTACART.name: ((205.104, 0.0), ((2, 0.00002), (88, 0.02005), (75, 0.00511), (99, 0.40011))),
    TIC.name: ((231.416, 0.0), ((24, 0.00031), (99, 0.04121), (90, 0.02973), (94, 0.03321))),
}


def _design(d: ExperimentBuilder) -> None:
    if d.has_outcome:
        _classification(d)
    # The numbers that the paper settles on.
    k = 2 if d.file == TIC.name else 4
    d.by_k(*_METHODS)
    for seed in range(d.size.repeats):
        for method in _METHODS:
            d.show("repeats", d.clustering(method, k, seed=seed))
    cuckoo = d.clustering("csvw", k)
    d.contrast(
        "stage",
        "Weighted segments, against k-means",
        "weighting",
        cuckoo,
        d.clustering("kmeans", k),
    )
    label = "Cuckoo search for the weights, against random search"
    d.contrast("stage", label, "cuckoo search", cuckoo, cuckoo.replace(optimizer="random"))


def _classification(d: ExperimentBuilder) -> None:
    system = d.model(_SYSTEM)
    d.scores(
        d.tuned(_SYSTEM).replace(curves=True),
        d.model(_SYSTEM, preset="paper"),
        trials=d.size.trials,
    )
    d.misleading(_SYSTEM)
    d.contrast(
        "stage",
        "Fuzzy soft-max, against a plain one",
        "the fuzzy soft-max",
        system,
        d.model(_PLAIN),
    )
    d.contrast(
        "stage",
        "Segments as columns, against none",
        "its segments",
        system,
        system.replace(clusters=()),
    )
    d.by_column(system)
    d.tuning(_SYSTEM)
    d.for_auto(
        "Auto with these segments, against none", "cuckoo segments", clusters=system.clusters
    )


PAPER = Paper(
    "csvw-deep-inferrer",
    _SYSTEM,
    "Ghavidel, Yadollahzadeh-Tabari and GolsorkhTabariAmiri (2024). Customer analysis using a deep inferarer "
    "classifier and a variable-sensitive clustering algorithm optimized by the Cuckoo search method. Journal of "
    "Intelligent & Fuzzy Systems. doi:10.3233/JIFS-230675",
    (TIC, INSTACART),
    _METRICS,
    (PublishedTable("Table 3", (TIC,), _METRICS, _TABLE_3),),
    _design,
    (
        "The paper states neither its test rows nor its epochs. We test on a fifth of the customers.",
        "It draws its silhouettes without a table. We measure every method in one common space, on the same customers.",
        "Each cuckoo search judges 300 candidates, where the paper's 100 generations have about 68,000.",
    ),
    needs_outcome=False,
    published_rank_tests={
        file: PublishedRankTests(
            "Table 4", friedman, dict(zip(_METHODS[1:], wilcoxon, strict=True))
        )
        for file, (friedman, wilcoxon) in _TABLE_4.items()
    },
)
