"""The pso-composite paper: a stack of networks tuned by particle swarm, against nine baselines."""

from churnlab.models.published.systems import PSO_COMPOSITE
from churnlab.research.design import ExperimentBuilder
from churnlab.research.paper import Paper, PublishedSettings, PublishedTable
from churnlab.research.public_files import CELL2CELL, REWORKED_TELCO, TELCO
from churnlab.search.space import Settings

_SYSTEM = "pso-composite"
_METRICS = ("roc_auc", "f1", "recall", "precision", "accuracy")
# The paper claims a gain in all five metrics, and its stages are judged by the first.
_CLAIM = _METRICS[0]
_TELCO_FILES = (TELCO, REWORKED_TELCO)
_QUOTED_MODELS = ("knn", "xgboost", "deep-ann", "bilstm-cnn", "tree")
# Tables 9 and 10 print the same figures for these networks. Each row is in the order of _METRICS.
_IN_BOTH_TABLES = {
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
_CHOSEN_FOR_BOTH_FILES: Settings = {"activation": "relu", "regulariser": "l2", "method": "adam"}
_CHOSEN_FOR_TELCO = PublishedSettings(
    "Table 6", _CHOSEN_FOR_BOTH_FILES | {"units": 80, "learning_rate": 0.0045}
)


def _design(builder: ExperimentBuilder) -> None:
    # The paper's Table 2 gives Telco's number of customers for both files.
    papers_holdout = builder.holdout(customers=TELCO.customers)
    as_published = builder.model_cell(_SYSTEM, trials=None, preset="paper", time_steps=2)
    builder.add_scores(builder.tuned_cell(_SYSTEM), as_published.replace(holdout=papers_holdout))
    builder.add_misleading_splits(_SYSTEM)

    builder.add_tuning_contrasts(_SYSTEM, _CLAIM, claims_optimizer=True)
    system = builder.model_cell(_SYSTEM)
    builder.add_stage_contrast(
        label="The stack, against one GRU layer",
        noun="the stack",
        first=system,
        second=builder.model_cell("gru"),
        claim=_CLAIM,
    )
    builder.add_time_steps_contrast(system)
    trees = builder.tuned_cell("lightgbm")
    builder.add_contrast(
        "for auto",
        label="Particle swarm tuning of Auto's trees, against random search",
        noun="the particle swarm",
        first=trees,
        second=trees.replace(optimizer="random"),
    )


PAPER = Paper(
    name="pso-composite",
    system=_SYSTEM,
    citation=(
        "Sedighimanesh, Sedighimanesh and Zandhessami (2025). Optimizing Hyperparameters for "
        "Customer Churn Prediction with PSO-Enhanced Composite Deep Learning Techniques. "
        "doi:10.61186/jist.48088.13.50.91"
    ),
    files=(*_TELCO_FILES, CELL2CELL),
    metrics=_METRICS,
    tables=(
        PublishedTable(
            "Table 9", (CELL2CELL,), _METRICS, _IN_BOTH_TABLES | _TABLE_9, quoted=_QUOTED_MODELS
        ),
        PublishedTable(
            "Table 10", _TELCO_FILES, _METRICS, _IN_BOTH_TABLES | _TABLE_10, quoted=_QUOTED_MODELS
        ),
    ),
    design=_design,
    notes=(
        "The paper states neither its split, its threshold nor its epochs. We test on a fifth of "
        "the customers.",
        "Tables 9 and 10 give four networks the same figures on both files. We read XGBoost's "
        "“072” as 0.72 and its “.085” as 0.85, and “LSRM_GRU” as LSTM-GRU. For Cell2Cell, Table 7 "
        "gives the system's accuracy as 93.24%, and Table 9 as 0.832.",
        "A full run adds “published settings”: the paper's grid and swarm, on at most 7,043 "
        "customers, the number that its Table 2 gives for both files. It reads a row in two steps.",
    ),
    file_notes={
        TELCO.name: (
            "It is uncertain which Telco the paper used. Its Table 2 fits this classic one, with "
            "21 columns, but its section 4-1 describes a reworked one."
        ),
        REWORKED_TELCO.name: (
            "It is uncertain which Telco the paper used. Its section 4-1 describes its own version "
            "of this reworked one, but its Table 2 fits the classic one. We leave out three "
            "columns that give the outcome away, yet the file is still easier than real data: the "
            "reworking raised the monthly charge of 1,756 leavers by 4%, and of nobody who stayed."
        ),
        CELL2CELL.name: (
            "This file has the 58 columns and the 28.8% churn of the paper's Table 2. It has "
            "51,047 customers, where that table says 7,043 and section 4-1 about 71,047."
        ),
    },
    # The length of its sequence is the number of features, by section 4-4-6.
    stated_settings={_SYSTEM: {"time_steps": 0}},
    swarm=PSO_COMPOSITE.for_preset("paper").swarm,
    published_settings={
        CELL2CELL.name: PublishedSettings(
            "Table 5", _CHOSEN_FOR_BOTH_FILES | {"units": 75, "learning_rate": 0.005}
        ),
        TELCO.name: _CHOSEN_FOR_TELCO,
        REWORKED_TELCO.name: _CHOSEN_FOR_TELCO,
    },
)
