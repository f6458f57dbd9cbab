"""The networks that the papers compare their systems with, and the ranges that networks share."""

from dataclasses import replace

from churnlab.models.entry import EPOCH, Learner
from churnlab.search.space import CategoricalRange, NumericRange, SearchSpace, SettingValue

UNITS = CategoricalRange("units", "Units", (16, 32, 64), default=32)
LEARNING_RATE = NumericRange("learning_rate", "Learning rate", 0.001, 0.02, default=0.005, log=True)
PENALTY_STRENGTH = NumericRange("strength", "Penalty", 1e-5, 0.01, default=0.001, log=True)
DROPOUT = NumericRange("dropout", "Dropout", 0, 0.5, default=0.2)

_FIXED_WIDTH_SPACE = (LEARNING_RATE, PENALTY_STRENGTH, DROPOUT)
_DEFAULT_SPACE = (UNITS, *_FIXED_WIDTH_SPACE)


def network_learner(
    name: str,
    label: str,
    summary: str,
    architecture: str,
    space: SearchSpace = _DEFAULT_SPACE,
    **fixed_settings: SettingValue,
) -> Learner:
    """Return a learner for one of `neural.architectures`, with 30 epochs unless that is set."""
    return Learner(
        name=name,
        label=label,
        summary=summary,
        estimator="churnlab.models.classifiers.network:NetworkClassifier",
        space=space,
        step_name=EPOCH,
        fixed_settings={"architecture": architecture, "steps": 30, "patience": 3, **fixed_settings},
    )


def recurrent_learner(
    name: str,
    label: str,
    summary: str,
    architecture: str,
    space: SearchSpace = _DEFAULT_SPACE,
    **fixed_settings: SettingValue,
) -> Learner:
    """Return a network learner that reads a sequence: the real orders, or the row in two steps."""
    settings = {"time_steps": 2, **fixed_settings}
    learner = network_learner(name, label, summary, architecture, space, **settings)
    return replace(learner, reads_orders=True)


def _dense_learner(name: str, label: str, layers: int, units: int) -> Learner:
    """Return a feed-forward network of a fixed size."""
    summary = f"A feed-forward network with {layers} hidden layers, the first of {units} units."
    return network_learner(
        name, label, summary, "feedforward", _FIXED_WIDTH_SPACE, layers=layers, units=units
    )


def _linear_learner(method: str, method_label: str, rate: float) -> Learner:
    """Return a network without hidden layers, whose learning rate is searched around `rate`."""
    learning_rate = replace(LEARNING_RATE, low=rate / 10, high=rate * 10, default=rate)
    return network_learner(
        name=method,
        label=f"{method_label} classifier",
        summary=f"A linear classifier that learns in small steps, by {method_label}.",
        architecture="feedforward",
        space=(learning_rate, PENALTY_STRENGTH),
        layers=0,
        method=method,
        steps=60,
    )


DRNN = recurrent_learner(
    "drnn", "Deep recurrent network", "Two plain recurrent layers.", "deep_recurrent", layers=2
)
# The BOA-DRNN paper compares with PPFCM-ANN and IFNN, but does not give their equations.
PPFCM_ANN = network_learner(
    name="ppfcm-ann",
    label="PPFCM-ANN stand-in",
    summary=(
        "Possibilistic c-means, with one network for each cluster. It stands in for a method whose "
        "equations we lack."
    ),
    architecture="network_per_cluster",
)
_FUZZY_NETWORK = replace(
    network_learner(
        name="fuzzy-network",
        label="Fuzzy network stand-in",
        summary=(
            "Four fuzzy rules, each with a linear model. It stands in for IFNN, whose equations we "
            "lack."
        ),
        architecture="takagi_sugeno",
        space=(replace(LEARNING_RATE, high=0.05, default=0.02), PENALTY_STRENGTH),
    ),
    estimator="churnlab.models.published.fuzzy_network:FuzzyNetwork",
)

BASELINE_NETWORKS = (
    recurrent_learner("cnn-lstm", "CNN-LSTM", "A convolution, then an LSTM.", "cnn_lstm"),
    recurrent_learner("lstm", "LSTM", "One layer of long short-term memory.", "lstm"),
    recurrent_learner("gru", "GRU", "One layer of gated recurrent units.", "gru"),
    recurrent_learner("lstm-gru", "LSTM-GRU", "An LSTM, then gated recurrent units.", "lstm_gru"),
    recurrent_learner(
        "bilstm-cnn", "BiLSTM-CNN", "An LSTM in both directions, then a convolution.", "bilstm_cnn"
    ),
    _dense_learner("deep-ann", "Deep ANN", layers=5, units=256),
    _linear_learner("sgd", "SGD", rate=0.2),
    _linear_learner("rmsprop", "RMSProp", rate=0.01),
    _dense_learner("dnn", "DNN", layers=3, units=64),
    network_learner("cnn", "CNN", "Two convolutions, then a dense layer.", "cnn", time_steps=2),
    DRNN,
    _FUZZY_NETWORK,
)

# The five networks that the CVLV paper compares, with its limit of epochs and its patience.
CVLV_NETWORKS = tuple(
    learner.with_fixed_settings(steps=100, patience=15)
    for learner in (
        _dense_learner("ann-3", "ANN with 3 layers", layers=3, units=128),
        _dense_learner("ann-4", "ANN with 4 layers", layers=4, units=128),
        _dense_learner("ann-6", "ANN with 6 layers", layers=6, units=128),
        recurrent_learner("rnn", "Basic RNN", "One plain recurrent layer.", "rnn"),
        recurrent_learner(
            name="rnn-2",
            label="Two-layer RNN",
            summary="Two LSTM layers, of 64 and 32 units.",
            architecture="lstm",
            space=_FIXED_WIDTH_SPACE,
            layers=2,
            units=64,
        ),
    )
)
