"""The five papers' prediction systems. docs/methods has a page for each, with its departures from the paper."""

from dataclasses import replace

from churnlab.models.entry import EPOCH, DiagramStage, Learner, ModelEntry, SwarmSize
from churnlab.models.features.selection import SelectionRecipe
from churnlab.models.published.baselines import (
    DRNN,
    DROPOUT,
    RATE,
    SPACE,
    STRENGTH,
    UNITS,
    network,
    recurrent,
)
from churnlab.search.space import CategoricalRange, NumericRange

_BUDGET = 120.0
_ACTIVATION = CategoricalRange("activation", "Activation", ("relu", "selu"), "relu")
_REGULARISER = CategoricalRange("regulariser", "Regulariser", ("l1", "l2", "elastic net"), "l2")
_METHOD = CategoricalRange("method", "Gradient method", ("adam", "rmsprop", "adagrad"), "adam")

_COMPOSITE = recurrent(
    "pso-composite",
    "Swarm-tuned composite",
    "A stack of recurrent and convolutional layers, whose settings a particle swarm chooses.",
    "composite",
    (
        _ACTIVATION,
        _REGULARISER,
        NumericRange("units", "Units", 16, 80, 32, log=True, integer=True),
        RATE,
        _METHOD,
    ),
    strength=5e-4,
    dropout=0.1,
)
# The paper's Table 4.
_GRID = (
    _ACTIVATION,
    _REGULARISER,
    CategoricalRange("units", "Units", (25, 50, 75, 100), 75),
    CategoricalRange("learning_rate", "Learning rate", (0.001, 0.005, 0.01), 0.005),
    _METHOD,
)
PSO_COMPOSITE = ModelEntry.of(
    _COMPOSITE,
    budget=_BUDGET,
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
).published(
    learner=_COMPOSITE.with_fixed_settings(_GRID, time_steps=0, averaging=0, steps=20),
    swarm=SwarmSize(50, 100),
)

_AUTOENCODER = network(
    "aoafs-hdlcp",
    "Archimedes autoencoder",
    "Keeps the columns that matter, compresses them in an autoencoder, and predicts from that code.",
    "autoencoder",
    time_steps=0,
    pretraining=3,
    steps=60,
    patience=5,
)
AOAFS_HDLCP = ModelEntry.of(
    _AUTOENCODER,
    optimizer="teo",
    budget=_BUDGET,
    selection=SelectionRecipe(alpha=0.99),
    stages=(
        DiagramStage("Archimedes", "chooses the columns"),
        DiagramStage("Autoencoder", "convolutions compress them"),
        DiagramStage("Classifier", "tuned by thermal exchange"),
    ),
    baselines=("logistic", "tree", "svm", "sgd", "rmsprop"),
).published(
    learner=_AUTOENCODER.with_fixed_settings(averaging=0),
    selection=SelectionRecipe(error="classified", informed=False),
    swarm=SwarmSize(8, 5),
)

_REFINED = replace(
    DRNN,
    name="boa-drnn",
    label="Butterfly recurrent network",
    summary="Finds fuzzy segments, feeds them to a deep recurrent network, and refines that by butterfly search.",
    estimator="published.refined_network:RefinedNetwork",
)
BOA_DRNN = ModelEntry.of(
    _REFINED,
    optimizer="butterfly",
    budget=_BUDGET,
    segment_methods=("hfc", "dbn-hbl"),
    stages=(
        DiagramStage("Fuzzy segments", "hierarchical and deep belief"),
        DiagramStage("Recurrent network", "two layers"),
        DiagramStage("Butterfly", "refines its last weights"),
    ),
    baselines=("knn", "svm", "dnn", "cnn", "drnn", "fuzzy-network", "ppfcm-ann"),
).published(
    # The paper's Table 2, for Telco.
    learner=_REFINED.with_fixed_settings(
        (),
        units=200,
        method="momentum",
        learning_rate=0.002,
        batch_size=256,
        steps=200,
        patience=15,
        averaging=0,
    )
)


def _inferrer(learner: Learner, **more: object) -> ModelEntry:
    settings = {
        "units": 32,
        "batch_size": 100,
        "learning_rate": 0.001,
        "rate_decay": 0.95,
        "dropout": 0.3,
    }
    entry = ModelEntry.of(learner, optimizer="cuckoo", budget=_BUDGET, segment_methods=("csvw",), **more)
    return entry.published(
        learner=learner.with_fixed_settings(
            (), **settings, time_steps=0, steps=60, patience=10, averaging=0
        )
    )


DEEP_INFERRER = _inferrer(
    recurrent(
        "deep-inferrer",
        "Deep inferrer",
        "Finds segments by cuckoo search, and predicts with convolutions, a two-way LSTM and a fuzzy last layer.",
        "inferrer",
        (replace(UNITS, default=16), *SPACE[1:]),
    ),
    stages=(
        DiagramStage("Cuckoo segments", "each with its own columns"),
        DiagramStage("Convolution, BiLSTM", "two layers of each"),
        DiagramStage("Fuzzy soft-max", "weighs each signal"),
    ),
    baselines=("plain-inferrer",),
)
PLAIN_INFERRER = _inferrer(
    recurrent(
        "plain-inferrer",
        "Inferrer with plain soft-max",
        "The deep inferrer, with an ordinary last layer.",
        "plain_inferrer",
        DEEP_INFERRER.learner.space,
    )
)

_ROUTED = Learner(
    "cvlv",
    "Value-by-risk routing",
    "Sorts customers by value and risk, and gives each quadrant its own model: networks for the valuable ones.",
    "published.routed_classifier:RoutedClassifier",
    (
        NumericRange("penalty", "Penalty of the regression", 0.1, 1000, 30, log=True),
        NumericRange("outside", "Weight of other quadrants", 0.1, 1, 0.5, log=True),
        RATE,
        replace(STRENGTH, high=0.03),
        DROPOUT,
    ),
    EPOCH,
    {"time_steps": 2, "steps": 40},
    reads_orders=True,
    reads_value=True,
)
CVLV = ModelEntry.of(
    _ROUTED,
    budget=_BUDGET,
    stages=(
        DiagramStage("Value and risk", "risk by XGBoost"),
        DiagramStage("Four quadrants", "route each customer"),
        DiagramStage("LSTM, ANN, regression", "one for each quadrant"),
    ),
    baselines=("ann-3", "ann-4", "ann-6", "rnn", "rnn-2"),
).published(
    learner=_ROUTED.with_fixed_settings(
        (),
        risk_cutoff=0.5,
        outside=0,
        penalty=1,
        learning_rate=0.001,
        strength=0.001,
        dropout=0.2,
        batch_size=64,
        steps=100,
        patience=15,
        averaging=0,
    ),
    uses_past_value=True,
)

SYSTEMS = {
    entry.name: entry for entry in (PSO_COMPOSITE, AOAFS_HDLCP, BOA_DRNN, DEEP_INFERRER, CVLV)
}
