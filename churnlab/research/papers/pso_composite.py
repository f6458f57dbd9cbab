"""A swarm-tuned stack of networks, against nine baselines."""

from churnlab.research.design import ExperimentBuilder
from churnlab.research.paper import CELL2CELL, TELCO, Paper, PublishedTable
from churnlab.search.space import Settings

_SYSTEM = "pso-composite"
_METRICS = ("roc_auc", "f1", "recall", "precision", "accuracy")
_QUOTED = ("knn", "xgboost", "deep-ann", "bilstm-cnn", "tree")
_IN_BOTH = {
    "cnn-lstm": (0.77, 0.74, 0.81, 0.80, 0.81),
    "lstm": (0.79, 0.78, 0.85, 0.84, 0.83),
    "gru": (0.79, 0.75, 0.84, 0.83, 0.82),
    "lstm-gru": (0.81, 0.79, 0.86, 0.86, 0.82),
}
_TABLE_9 = {
    "knn": (0.63, 0.66, 0.72, 0.61, 0.63),
    "xgboost": (0.72, 0.72, 0.75, 0.7, 0.72),
    "deep-ann": (0.79, 0.81, 0.89, 0.72, 0.79),
    "bilstm-cnn": (0.66, 0.62, 0.61, 0.62, 0.78),
    "tree": (0.58, 0.57, 0.59, 0.56, 0.76),
    _SYSTEM: (0.932, 0.90, 0.91, 0.89, 0.832),
}
_TABLE_10 = {
    "knn": (0.76, 0.78, 0.84, 0.73, 0.76),
    "xgboost": (0.85, 0.86, 0.9, 0.81, 0.85),
    "deep-ann": (0.88, 0.88, 0.91, 0.84, 0.88),
    "bilstm-cnn": (0.70, 0.65, 0.64, 0.66, 0.81),
    "tree": (0.6, 0.59, 0.62, 0.57, 0.78),
    _SYSTEM: (0.93, 0.895, 0.905, 0.89, 0.93),
}
_CHOSEN: Settings = {"activation": "relu", "regulariser": "l2", "method": "adam"}


def _design(d: ExperimentBuilder) -> None:
    swarm = d.model(_SYSTEM, None, "paper", time_steps=2).replace(
        holdout=d.holdout(customers=TELCO.customers)
    )
    d.scores(d.tuned(_SYSTEM), swarm)
    d.misleading(_SYSTEM)
    d.tuning(_SYSTEM)
    stack = d.model(_SYSTEM)
    d.contrast("stage", "The stack, against one GRU layer", "the stack", stack, d.model("gru"))
    d.by_column(stack)
    trees = d.tuned("lightgbm")
    label = "Particle swarm tuning of Auto's trees, against random search"
    d.contrast("for auto", label, "the particle swarm", trees, trees.replace(optimizer="random"))


PAPER = Paper(
    "pso-composite",
    _SYSTEM,
    "Sedighimanesh, Sedighimanesh and Zandhessami (2025). Optimizing Hyperparameters for Customer Churn Prediction "
    "with PSO-Enhanced Composite Deep Learning Techniques. doi:10.61186/jist.48088.13.50.91",
    (TELCO, CELL2CELL),
    _METRICS,
    (
        PublishedTable("Table 9", (CELL2CELL,), _METRICS, _IN_BOTH | _TABLE_9, quoted=_QUOTED),
        PublishedTable("Table 10", (TELCO,), _METRICS, _IN_BOTH | _TABLE_10, quoted=_QUOTED),
    ),
    _design,
    (
        "The paper states neither its split nor its epochs. We test on a fifth of the customers.",
        "Tables 9 and 10 give four networks the same figures on both files. We read XGBoost's “072” as 0.72 and its "
        "“.085” as 0.85. For Cell2Cell, Table 7 gives the system's accuracy as 93.24%, and Table 9 as 0.832.",
        "A full run adds “published settings”: the paper's grid and swarm, on at most 7,043 customers, the number "
        "that its Table 2 gives for both files. It reads a row in two steps.",
    ),
    published_settings={
        CELL2CELL.name: ("Table 5", _CHOSEN | {"units": 75, "learning_rate": 0.005}),
        TELCO.name: ("Table 6", _CHOSEN | {"units": 80, "learning_rate": 0.0045}),
    },
)
