"""Deep belief clusters and a recurrent network: cluster indices, error by number of customers, and ten folds."""

from churnlab.neural.architectures import NETWORK_CLUSTERS
from churnlab.research.design import ExperimentBuilder
from churnlab.research.paper import KDD, TELCO, WATSON, Paper, PublishedTable

_SYSTEM = "boa-drnn"
_METRICS = ("accuracy", "recall", "specificity", "f1", "precision")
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
_MSE = {
    KDD: {"fuzzy-network": (0.075,), "ppfcm-ann": (0.0312,), _SYSTEM: (0.0124,)},
    TELCO: {"fuzzy-network": (0.079,), "ppfcm-ann": (0.031,), _SYSTEM: (0.0112,)},
    WATSON: {"fuzzy-network": (0.098,), "ppfcm-ann": (0.045,), _SYSTEM: (0.0103,)},
}


def _design(d: ExperimentBuilder) -> None:
    system, folds = d.model(_SYSTEM), d.holdout(parts=d.size.folds, held=(0,), in_turn=True)
    d.scores(system.replace(holdout=folds), d.model(_SYSTEM, preset="paper"), trials=1)
    d.by_k("dbn-hbl", "hfc", "pfcm", "kmeans")
    for name in (_SYSTEM, "knn", "svm", "dnn", "cnn", "logistic"):
        for share in d.size.shares:
            d.show("customers", d.model(name).replace(holdout=d.holdout(share=share)))
    d.misleading(_SYSTEM)
    deep = d.clustering("dbn-hbl", NETWORK_CLUSTERS)
    label = "Deep belief segments, against hierarchical fuzzy ones"
    d.contrast("stage", label, "the belief network", deep, d.clustering("hfc", NETWORK_CLUSTERS))
    unhebbed = deep.replace(settings={"hebbian_rate": 0})
    d.contrast("stage", "The Hebbian step, against none", "the Hebbian step", deep, unhebbed)
    d.contrast(
        "stage",
        "Segments as columns, against none",
        "its segments",
        system,
        system.replace(clusters=()),
    )
    unrefined = d.model("drnn").replace(clusters=system.clusters)
    d.contrast("stage", "Butterfly's refinement, against none", "refinement", system, unrefined)
    d.tuning(_SYSTEM, printed=True)
    d.for_auto("Auto with these segments, against none", "fuzzy segments", clusters=system.clusters)


PAPER = Paper(
    "dbn-hbl-boa-drnn",
    _SYSTEM,
    "Altameem and Hafez (2022). Behavior Analysis Using Enhanced Fuzzy Clustering and Deep Learning. Electronics "
    "11(19), 3172. doi:10.3390/electronics11193172",
    (TELCO, KDD, WATSON),
    (*_METRICS, "mse"),
    (
        *(
            PublishedTable("Table 3", (file,), _METRICS, rows, 100)
            for file, rows in _TABLE_3.items()
        ),
        *(
            PublishedTable("Table 4", (file,), _METRICS, rows, 100)
            for file, rows in _TABLE_4.items()
        ),
        *(PublishedTable("Table 4", (file,), ("mse",), rows) for file, rows in _MSE.items()),
    ),
    _design,
    (
        "The paper numbers its datasets. We take them in the order in which it lists them: KDD 2009, Telco, Watson.",
        "Every customer is tested once, and no model but Auto is tuned. A full run has the paper's ten folds, and "
        "adds “published settings” on one 80:20 split, with the default belief network.",
        "The equations of IFNN and PPFCM-ANN were not found, so their figures stand beside our stand-ins.",
        "The paper draws its cluster indices, and its error by number of customers, without a table.",
    ),
    epochs=200,
)
