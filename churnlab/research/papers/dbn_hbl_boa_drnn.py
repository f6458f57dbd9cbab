"""The dbn-hbl-boa-drnn paper: deep belief clusters, and a recurrent network tuned by butterflies.

The name joins deep belief network, Hebbian learning, butterfly optimization algorithm and deep
recurrent neural network. The experiment has cross-validation (ten folds at full size), cluster
indices, and the error by the number of customers.
"""

from churnlab.models.catalogue import MODELS
from churnlab.neural.architectures import NETWORK_CLUSTERS
from churnlab.research.design import ExperimentBuilder
from churnlab.research.paper import Paper, PublishedTable
from churnlab.research.public_files import KDD, TELCO, WATSON
from churnlab.search.space import Settings

_SYSTEM = "boa-drnn"
_METRICS = ("accuracy", "recall", "specificity", "f1", "precision")
# The paper claims the best value of every index. Of the Davies-Bouldin index, it says that the
# belief network and the Hebbian step together lower it.
_CLUSTERING_CLAIM = "davies_bouldin"
_PREDICTION_CLAIM = "accuracy"
# Its Table 2, which is about the recurrent network with and without the butterflies.
_STATED_SIZE: Settings = {"units": 200, "steps": 200}
# Ten folds are slow, so these keep their default settings.
_UNTUNED_MODELS = (*MODELS[_SYSTEM].baselines, "logistic", "xgboost")
_TABLE_3 = {
    KDD: {
        "knn": (68.67, 67.56, 68.36, 67.46, 68.32),
        "svm": (83.73, 72.92, 79.63, 81.24, 81.02),
        "dnn": (76.23, 79.35, 77.99, 79.59, 77.34),
        "cnn": (85.29, 83.93, 84.24, 82.34, 82.31),
        "drnn": (93.93, 93.4, 94.82, 95.53, 94.23),
        _SYSTEM: (97.51, 96.87, 97.38, 98.28, 98.12),
    },
    TELCO: {
        "knn": (68.86, 68.94, 68.92, 68.34, 68.28),
        "svm": (83.21, 73.02, 79.21, 82.93, 81.23),
        "dnn": (77.34, 78.35, 78.34, 79.13, 76.28),
        "cnn": (85.62, 84.1, 84.134, 83.54, 82.39),
        "drnn": (94.22, 93.76, 94.21, 94.89, 95.39),
        _SYSTEM: (97.33, 96.98, 97.15, 97.98, 97.23),
    },
    WATSON: {
        "knn": (69.34, 67.34, 67.92, 68.84, 69.12),
        "svm": (82.86, 74.92, 80.24, 81.34, 83.22),
        "dnn": (78.35, 76.38, 79.38, 80.24, 79.28),
        "cnn": (85.83, 83.29, 85.244, 81.46, 80.39),
        "drnn": (94.12, 92.57, 93.82, 93.9, 93.12),
        _SYSTEM: (97.98, 97.34, 97.65, 98.23, 97.2),
    },
}
_TABLE_4 = {
    KDD: {
        "fuzzy-network": (86.34, 84.76, 83.92, 85.24, 84.11),
        "ppfcm-ann": (94.56, 93.76, 93.86, 95.12, 93.52),
    },
    TELCO: {
        "fuzzy-network": (86, 84.07, 83.17, 84.41, 83.73),
        "ppfcm-ann": (94.13, 93.12, 92.57, 94.53, 92.88),
    },
    WATSON: {
        "fuzzy-network": (85.23, 83.92, 84.26, 83.89, 84.09),
        "ppfcm-ann": (90, 90.41, 91.75, 91.47, 91.24),
    },
}
_TABLE_4_MSE = {
    KDD: {"fuzzy-network": (0.075,), "ppfcm-ann": (0.0312,), _SYSTEM: (0.0124,)},
    TELCO: {"fuzzy-network": (0.079,), "ppfcm-ann": (0.031,), _SYSTEM: (0.0112,)},
    WATSON: {"fuzzy-network": (0.098,), "ppfcm-ann": (0.045,), _SYSTEM: (0.0103,)},
}


def _design(builder: ExperimentBuilder) -> None:
    folds = builder.holdout(parts=builder.size.folds, held=(0,), in_turn=True)
    builder.add_scores(
        builder.model_cell(_SYSTEM).replace(holdout=folds),
        as_published=builder.model_cell(_SYSTEM, preset="paper"),
        baselines=[builder.model_cell(name) for name in _UNTUNED_MODELS],
    )
    builder.add_cluster_indices(("dbn-hbl", "hfc", "pfcm", "kmeans"), NETWORK_CLUSTERS)
    for name in (_SYSTEM, "knn", "svm", "dnn", "cnn", "logistic"):
        for share in builder.size.shares:
            cell = builder.model_cell(name).replace(holdout=builder.holdout(share=share))
            builder.add_line("customers", cell)
    builder.add_misleading_splits(_SYSTEM)
    _add_clustering_contrasts(builder)
    _add_prediction_contrasts(builder)


def _add_clustering_contrasts(builder: ExperimentBuilder) -> None:
    deep_belief = builder.clustering_cell("dbn-hbl", NETWORK_CLUSTERS)
    builder.add_stage_contrast(
        label="Deep belief segments, against hierarchical fuzzy ones",
        noun="the belief network",
        first=deep_belief,
        second=builder.clustering_cell("hfc", NETWORK_CLUSTERS),
        claim=_CLUSTERING_CLAIM,
    )
    builder.add_stage_contrast(
        label="The Hebbian step, against none",
        noun="the Hebbian step",
        first=deep_belief,
        second=deep_belief.replace(settings={"hebbian_rate": 0}),
        claim=_CLUSTERING_CLAIM,
    )


def _add_prediction_contrasts(builder: ExperimentBuilder) -> None:
    system = builder.model_cell(_SYSTEM)
    builder.add_stage_contrast(
        label="Segments as columns, against none",
        noun="its segments",
        first=system,
        second=system.replace(clusters=()),
        claim=_PREDICTION_CLAIM,
    )
    builder.add_stage_contrast(
        label="Butterfly's refinement, against none",
        noun="refinement",
        first=system,
        second=builder.model_cell("drnn").replace(clusters=system.clusters),
        claim=_PREDICTION_CLAIM,
    )
    builder.add_tuning_contrasts(_SYSTEM, _PREDICTION_CLAIM, optimizer_was_repaired=True)
    builder.add_auto_contrast(
        label="Auto with these segments, against none",
        noun="fuzzy segments",
        clusters=system.clusters,
    )


def _published_tables() -> tuple[PublishedTable, ...]:
    tables = []
    for file, rows in _TABLE_3.items():
        tables.append(PublishedTable("Table 3", (file,), _METRICS, rows, out_of=100))
    for file, rows in _TABLE_4.items():
        tables.append(PublishedTable("Table 4", (file,), _METRICS, rows, out_of=100))
    for file, errors in _TABLE_4_MSE.items():
        tables.append(PublishedTable("Table 4", (file,), ("mse",), errors))
    return tuple(tables)


PAPER = Paper(
    name="dbn-hbl-boa-drnn",
    system=_SYSTEM,
    citation=(
        "Altameem and Hafez (2022). Behavior Analysis Using Enhanced Fuzzy Clustering and Deep "
        "Learning. Electronics 11(19), 3172. doi:10.3390/electronics11193172"
    ),
    files=(TELCO, KDD, WATSON),
    metrics=(*_METRICS, "mse"),
    tables=_published_tables(),
    design=_design,
    notes=(
        "The paper numbers its datasets. We take them in the order in which it lists them: KDD "
        "2009, Telco, Watson. Its section 6.3 implies that they grow in size, which would be "
        "another order. Its system's three accuracies differ by under one point.",
        "It says that it predicts whether a customer will buy, and that it also studied "
        "attractiveness and upselling. It names no outcome column, and states no threshold.",
        "It tunes by grid search in every fold. In our folds, no model but Auto is tuned. A full "
        "run has its ten folds, and adds “published settings” on one 80:20 split. Those are "
        "Dataset 2's for every file, without its dropout.",
        "It trains the network with the butterfly search, and does not say which weights that "
        "moves. Ours moves only nine of the output's, after gradient descent.",
        "The equations of IFNN, PPFCM and PPFCM-ANN were not found, so we measure stand-ins. "
        "Possibilistic c-means is the one for PPFCM.",
        "The paper draws its cluster indices, and its error by number of customers, without a "
        "table. We compare its published belief network with the others at four segments.",
    ),
    file_notes={
        TELCO.name: (
            "The paper names IBM's Telco without its size, its columns or its outcome. This is the "
            "classic one, and we predict churn, which may not be what its tables measure."
        ),
        KDD.name: (
            "The paper names the small Orange set of KDD Cup 2009, without its size or its outcome "
            "column. We predict churn, which may not be what its tables measure. The whole set has "
            "50,000 customers and 7% churn, and our shipped run has a balanced sample. The paper "
            "does not say whether it balanced its data, but its precisions fit balanced classes."
        ),
        WATSON.name: (
            "The paper names this file without its outcome column. We predict the response. "
            "Its 1,308 responders are 218 customers, six times each, and we keep such copies on "
            "one side of a split."
        ),
    },
    stated_settings={_SYSTEM: _STATED_SIZE, "drnn": _STATED_SIZE},
    folds=10,
    tuning="a grid search in each fold",
)
