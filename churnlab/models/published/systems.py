"""The five papers' prediction systems, as entries of the catalogue.

Each has default settings that suit a time budget, and a paper preset with the published ones.
docs/methods has a page for each, with its departures from the paper. The settings, such as
`time_steps` and `averaging`, are explained in `classifiers.network.NetworkClassifier`.
"""

from dataclasses import replace
from typing import Any

from churnlab.models.entry import EPOCH, DiagramStage, Learner, ModelEntry, SwarmSize
from churnlab.models.features.selection import SelectionRecipe
from churnlab.models.published.baselines import (
    CVLV_NETWORKS,
    DRNN,
    DROPOUT,
    LEARNING_RATE,
    PENALTY_STRENGTH,
    UNITS,
    network_learner,
    recurrent_learner,
)
from churnlab.search.space import CategoricalRange, NumericRange, Settings

_BUDGET_SECONDS = 120.0
_ACTIVATION = CategoricalRange("activation", "Activation", ("relu", "selu"), default="relu")
_REGULARISER = CategoricalRange(
    "regulariser", "Regulariser", ("l1", "l2", "elastic net"), default="l2"
)
_GRADIENT_METHOD = CategoricalRange(
    "method", "Gradient method", ("adam", "rmsprop", "adagrad"), default="adam"
)

# PSO-composite: a particle swarm tunes a stack of recurrent and convolutional layers.

_COMPOSITE = recurrent_learner(
    name="pso-composite",
    label="Swarm-tuned composite",
    summary=(
        "A stack of recurrent and convolutional layers, whose settings a particle swarm chooses."
    ),
    architecture="composite",
    space=(
        _ACTIVATION,
        _REGULARISER,
        NumericRange("units", "Units", 16, 80, default=32, log=True, integer=True),
        LEARNING_RATE,
        _GRADIENT_METHOD,
    ),
    strength=5e-4,
    dropout=0.1,
)
# The paper's Table 4.
_PAPER_GRID = (
    _ACTIVATION,
    _REGULARISER,
    CategoricalRange("units", "Units", (25, 50, 75, 100), default=75),
    CategoricalRange("learning_rate", "Learning rate", (0.001, 0.005, 0.01), default=0.005),
    _GRADIENT_METHOD,
)
PSO_COMPOSITE = ModelEntry.for_learner(
    _COMPOSITE,
    published_name="PSO-composite",
    budget=_BUDGET_SECONDS,
    stages=(
        DiagramStage("Particle swarm", "chooses five settings"),
        DiagramStage("GRU", "reads the columns in steps"),
        DiagramStage("Convolution, LSTM", "twice over"),
    ),
    baselines=(
        "cnn-lstm",
        "lstm",
        "gru",
        "lstm-gru",
        "bilstm-cnn",
        "deep-ann",
        "knn",
        "tree",
        "xgboost",
    ),
).with_paper_preset(
    learner=_COMPOSITE.with_fixed_settings(space=_PAPER_GRID, time_steps=0, averaging=0, steps=20),
    swarm=SwarmSize(agents=50, iterations=100),
)

# AOAFS-HDLCP (Archimedes optimization algorithm-based feature selection with hybrid deep-learning
# churn prediction): column selection, an autoencoder, and tuning by thermal exchange optimization.

_AUTOENCODER = network_learner(
    name="aoafs-hdlcp",
    label="Archimedes autoencoder",
    summary=(
        "Keeps the columns that matter, compresses them in an autoencoder, and predicts "
        "from that code."
    ),
    architecture="autoencoder",
    time_steps=0,
    pretraining=3,
    steps=60,
    patience=5,
)
AOAFS_HDLCP = ModelEntry.for_learner(
    _AUTOENCODER,
    published_name="AOAFS-HDLCP",
    optimizer="teo",
    budget=_BUDGET_SECONDS,
    selection=SelectionRecipe(alpha=0.99),
    stages=(
        DiagramStage("Archimedes", "chooses the columns"),
        DiagramStage("Autoencoder", "convolutions compress them"),
        DiagramStage("Classifier", "tuned by thermal exchange"),
    ),
    baselines=("logistic", "tree", "svm", "sgd", "rmsprop"),
).with_paper_preset(
    learner=_AUTOENCODER.with_fixed_settings(averaging=0),
    selection=SelectionRecipe(error="classified", informed=False),
    swarm=SwarmSize(agents=8, iterations=5),
)

# BOA-DRNN (butterfly optimization algorithm, deep recurrent neural network): fuzzy segments feed
# the network, and butterfly search refines it.

_REFINED = replace(
    DRNN,
    name="boa-drnn",
    label="Butterfly recurrent network",
    summary=(
        "Finds fuzzy segments, feeds them to a deep recurrent network, and refines that "
        "by butterfly search."
    ),
    estimator="churnlab.models.published.refined_network:RefinedNetwork",
)
BOA_DRNN = ModelEntry.for_learner(
    _REFINED,
    published_name="DBN-HBL, BOA-DRNN",
    optimizer="butterfly",
    budget=_BUDGET_SECONDS,
    segment_methods=("hfc", "dbn-hbl"),
    stages=(
        DiagramStage("Fuzzy segments", "hierarchical and deep belief"),
        DiagramStage("Recurrent network", "two layers"),
        DiagramStage("Butterfly", "refines its last weights"),
    ),
    baselines=("knn", "svm", "dnn", "cnn", "drnn", "fuzzy-network", "ppfcm-ann"),
).with_paper_preset(
    # The paper's Table 2, for Telco.
    learner=_REFINED.with_fixed_settings(
        space=(),
        units=200,
        method="momentum",
        learning_rate=0.002,
        batch_size=256,
        steps=200,
        patience=15,
        averaging=0,
    )
)


# The deep inferrer: segments by cuckoo search, and a network with a fuzzy last layer.

# Its two poolings each halve the steps. Five are the fewest that leave two for its BiLSTMs, which
# would otherwise have nothing to recur over.
_INFERRER_STEPS = 5


def _inferrer_entry(learner: Learner, **fields: Any) -> ModelEntry:
    """Return the entry of the deep inferrer or of its baseline, which share all settings."""
    entry = ModelEntry.for_learner(
        learner, optimizer="cuckoo", budget=_BUDGET_SECONDS, segment_methods=("csvw",), **fields
    )
    published_learner = learner.with_fixed_settings(
        space=(),
        units=32,
        batch_size=100,
        learning_rate=0.001,
        rate_decay=0.95,
        dropout=0.3,
        time_steps=0,
        steps=60,
        patience=10,
        averaging=0,
    )
    return entry.with_paper_preset(learner=published_learner)


DEEP_INFERRER = _inferrer_entry(
    recurrent_learner(
        name="deep-inferrer",
        label="Deep inferrer",
        summary=(
            "Predicts with convolutions, a two-way LSTM and a fuzzy last layer. We add the "
            "paper's cuckoo segments as inputs."
        ),
        architecture="inferrer",
        space=(replace(UNITS, default=16), LEARNING_RATE, PENALTY_STRENGTH, DROPOUT),
        time_steps=_INFERRER_STEPS,
    ),
    published_name="CSVW, Bi-LSTM",
    stages=(
        DiagramStage("Cuckoo segments", "each with its own columns"),
        DiagramStage("Convolution, BiLSTM", "reads the row both ways"),
        DiagramStage("Fuzzy soft-max", "weighs each signal"),
    ),
    baselines=("plain-inferrer",),
)
PLAIN_INFERRER = _inferrer_entry(
    recurrent_learner(
        name="plain-inferrer",
        label="Inferrer with plain soft-max",
        summary="The deep inferrer, with an ordinary last layer.",
        architecture="plain_inferrer",
        space=DEEP_INFERRER.learner.space,
        time_steps=_INFERRER_STEPS,
    )
)

# CVLV (Customer Lifetime Value aware Churn): a customer's value and risk choose their model.

# How the paper trains all its networks.
_CVLV_TRAINING: Settings = {
    "learning_rate": 0.001,
    "strength": 0.001,
    "dropout": 0.2,
    "clip": 1.0,
    "batch_size": 64,
    "steps": 100,
    "patience": 15,
    "min_gain": 0.001,
    "averaging": 0,
}
# It gives a feed-forward network's dropout as "0.3/0.2", which we read as first and later layers.
_CVLV_FIRST_DENSE_DROPOUT = 0.3


def _cvlv_network_entry(learner: Learner) -> ModelEntry:
    """Return the entry of one of the paper's five networks, with its published settings."""
    settings = dict(_CVLV_TRAINING)
    if learner.fixed_settings["architecture"] == "feedforward":
        settings["first_dropout"] = _CVLV_FIRST_DENSE_DROPOUT
    published_learner = learner.with_fixed_settings((), **settings)
    return ModelEntry.for_learner(learner).with_paper_preset(learner=published_learner)


CVLV_BASELINES = tuple(_cvlv_network_entry(learner) for learner in CVLV_NETWORKS)

_ROUTED = Learner(
    name="cvlv",
    label="Value-by-risk routing",
    summary=(
        "Sorts customers by value and risk, and gives each quadrant its own model: "
        "networks for the valuable ones."
    ),
    estimator="churnlab.models.published.routed_classifier:RoutedClassifier",
    space=(
        NumericRange("penalty", "Penalty of the regression", 0.1, 1000, default=30, log=True),
        NumericRange("outside", "Weight of other quadrants", 0.1, 1, default=0.5, log=True),
        LEARNING_RATE,
        replace(PENALTY_STRENGTH, high=0.03),
        DROPOUT,
    ),
    step_name=EPOCH,
    fixed_settings={"time_steps": 2, "steps": 40},
    reads_orders=True,
    reads_value=True,
)
CVLV = ModelEntry.for_learner(
    _ROUTED,
    published_name="CVLV",
    budget=_BUDGET_SECONDS,
    stages=(
        DiagramStage("Value and risk", "risk by XGBoost"),
        DiagramStage("Four quadrants", "route each customer"),
        DiagramStage("LSTM, ANN, regression", "one for each quadrant"),
    ),
    baselines=tuple(entry.name for entry in CVLV_BASELINES),
).with_paper_preset(
    learner=_ROUTED.with_fixed_settings(
        space=(),
        risk_cutoff=0.5,
        outside=0,
        penalty=1,
        first_dropout=_CVLV_FIRST_DENSE_DROPOUT,
        **_CVLV_TRAINING,
    ),
    uses_past_value=True,
)

SYSTEMS = {
    entry.name: entry for entry in (PSO_COMPOSITE, AOAFS_HDLCP, BOA_DRNN, DEEP_INFERRER, CVLV)
}
