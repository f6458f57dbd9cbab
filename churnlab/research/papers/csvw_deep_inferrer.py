"""The csvw-deep-inferrer paper: cuckoo-weighted clusters, and a network with a fuzzy soft-max."""

from churnlab.research.design import ExperimentBuilder
from churnlab.research.metrics import at_validation_threshold
from churnlab.research.paper import (
    Paper,
    PublishedRankTests,
    PublishedStatistic,
    PublishedTable,
)
from churnlab.research.public_files import INSTACART, TIC

_SYSTEM = "deep-inferrer"
_PLAIN_SOFTMAX = "plain-inferrer"
# The rank tests take the first of these for the paper's own.
_SEGMENT_METHODS = ("csvw", "kmeans", "fcm", "gwo-weighted", "pso-weighted")
# The numbers of segments that the paper settles on: for TIC, and for its other dataset.
_TIC_SEGMENTS = 2
_OTHER_SEGMENTS = 4
_CLUSTERING_CLAIM = "silhouette"
# The paper claims a higher accuracy, precision, recall and F1 for its fuzzy soft-max. At 50%, no
# model flags anyone on TIC, so those could not tell two models apart.
_CLASSIFICATION_CLAIM = at_validation_threshold("f1")

_METRICS = (
    "accuracy",
    "precision",
    "recall",
    "f1",
    "other_precision",
    "specificity",
    "other_f1",
    "mean_precision",
    "balanced_accuracy",
    "mean_f1",
)
_TABLE_3 = {
    _PLAIN_SOFTMAX: (0.91, 0.86, 0.88, 0.87, 0.96, 0.96, 0.96, 0.91, 0.92, 0.91),
    _SYSTEM: (0.965, 0.96, 0.96, 0.95, 0.99, 0.99, 0.98, 0.97, 0.97, 0.96),
}
_RANK_TESTS = {
    INSTACART.name: PublishedRankTests(
        source="Table 4",
        friedman=PublishedStatistic(205.104, 0.0),
        wilcoxon={
            "kmeans": PublishedStatistic(2, 0.00002),
            "fcm": PublishedStatistic(88, 0.02005),
            "gwo-weighted": PublishedStatistic(75, 0.00511),
            "pso-weighted": PublishedStatistic(99, 0.40011),
        },
    ),
    TIC.name: PublishedRankTests(
        source="Table 4",
        friedman=PublishedStatistic(231.416, 0.0),
        wilcoxon={
            "kmeans": PublishedStatistic(24, 0.00031),
            "fcm": PublishedStatistic(99, 0.04121),
            "gwo-weighted": PublishedStatistic(90, 0.02973),
            "pso-weighted": PublishedStatistic(94, 0.03321),
        },
    ),
}


def _design(builder: ExperimentBuilder) -> None:
    if builder.has_outcome:
        _add_classification(builder)
    _add_clustering(builder)


def _add_classification(builder: ExperimentBuilder) -> None:
    builder.add_scores(
        builder.tuned_cell(_SYSTEM).replace(curves=True),
        as_published=builder.model_cell(_SYSTEM, preset="paper"),
        # The baseline differs only in its soft-max, so it is tuned as much as the system.
        baselines=[builder.tuned_cell(_PLAIN_SOFTMAX)],
    )
    builder.add_misleading_splits(_SYSTEM)

    system = builder.model_cell(_SYSTEM)
    builder.add_stage_contrast(
        label="Fuzzy soft-max, against a plain one",
        noun="the fuzzy soft-max",
        first=system,
        second=builder.model_cell(_PLAIN_SOFTMAX),
        claim=_CLASSIFICATION_CLAIM,
    )
    builder.add_contrast(
        "addition",
        label="Segments as columns, against none",
        noun="its segments",
        first=system,
        second=system.replace(clusters=()),
    )
    builder.add_time_steps_contrast(system)
    builder.add_tuning_contrasts(_SYSTEM, claim=None)
    builder.add_auto_contrast(
        label="Auto with these segments, against none",
        noun="cuckoo segments",
        clusters=system.clusters,
    )


def _add_clustering(builder: ExperimentBuilder) -> None:
    k = _TIC_SEGMENTS if builder.file == TIC.name else _OTHER_SEGMENTS
    builder.add_cluster_indices(_SEGMENT_METHODS, k)
    for seed in range(builder.size.repeats):
        for method in _SEGMENT_METHODS:
            builder.add_line("repeats", builder.clustering_cell(method, k, seed))

    cuckoo_weighting = builder.clustering_cell("csvw", k)
    builder.add_stage_contrast(
        label="Weighted segments, against k-means",
        noun="weighting the segments",
        first=cuckoo_weighting,
        second=builder.clustering_cell("kmeans", k),
        claim=_CLUSTERING_CLAIM,
    )
    builder.add_contrast(
        "addition",
        label="Cuckoo search for the weights, against random search",
        noun="cuckoo search",
        first=cuckoo_weighting,
        second=cuckoo_weighting.replace(optimizer="random"),
    )


PAPER = Paper(
    name="csvw-deep-inferrer",
    system=_SYSTEM,
    citation=(
        "Ghavidel, Yadollahzadeh-Tabari and GolsorkhTabariAmiri (2024). Customer analysis using a "
        "deep inferarer classifier and a variable-sensitive clustering algorithm optimized by the "
        "Cuckoo search method. Journal of Intelligent & Fuzzy Systems. doi:10.3233/JIFS-230675"
    ),
    files=(TIC, INSTACART),
    metrics=_METRICS,
    tables=(PublishedTable("Table 3", (TIC,), _METRICS, _TABLE_3),),
    design=_design,
    notes=(
        "The paper's text states neither its test rows, its widths nor its epochs, so those are "
        "ours. We test on a fifth of the customers.",
        "It picks the class with the higher score, which is a threshold of 50%. On TIC nobody "
        "reaches that, so we judge its fuzzy soft-max by F1 at our own validation threshold.",
        "Its fuzzy, grey wolf and swarm rivals are weighting methods from three other papers. We "
        "do not have them, so plain fuzzy c-means and our weighting with those two optimizers "
        "stand in.",
        "It draws its silhouettes without a table. We measure every method in one common space, on "
        "the same customers.",
        "It describes its clustering and its classifier apart. Giving the segments to the "
        "classifier, and tuning that by cuckoo search, are our additions.",
    ),
    file_notes={
        TIC.name: (
            "The paper describes TIC's 5,822 training and 4,000 evaluation customers, and may have "
            "tested on the latter. Our shipped run has only the 5,822. In both files 6% have the "
            "outcome, and Table 3 does not fit that rate: the two recalls of its plain soft-max "
            "would give a precision of 58%, not 86%."
        ),
        INSTACART.name: (
            "The paper describes all 206,209 Instacart customers, and not which columns it "
            "clusters. It gives no table of silhouettes to compare with."
        ),
    },
    needs_outcome=False,
    published_rank_tests=_RANK_TESTS,
)
