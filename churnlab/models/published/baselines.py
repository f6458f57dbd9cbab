"""The networks that the papers compare their systems with."""

from dataclasses import replace

from churnlab.models.entry import EPOCH, Learner
from churnlab.search.space import CategoricalRange, NumericRange, SearchSpace, SettingValue

UNITS = CategoricalRange("units", "Units", (16, 32, 64), 32)
RATE = NumericRange("learning_rate", "Learning rate", 0.001, 0.02, 0.005, log=True)
STRENGTH = NumericRange("strength", "Penalty", 1e-5, 0.01, 0.001, log=True)
DROPOUT = NumericRange("dropout", "Dropout", 0, 0.5, 0.2)
SPACE = (UNITS, RATE, STRENGTH, DROPOUT)


def network(
    name: str,
    label: str,
    summary: str,
    architecture: str,
    space: SearchSpace = SPACE,
    **fixed: SettingValue,
) -> Learner:
    settings = {"architecture": architecture, "steps": 30, "patience": 3, **fixed}
    return Learner(
        name, label, summary, "classifiers.network:NetworkClassifier", space, EPOCH, settings
    )


def recurrent(
    name: str,
    label: str,
    summary: str,
    architecture: str,
    space: SearchSpace = SPACE,
    **fixed: SettingValue,
) -> Learner:
    return replace(
        network(name, label, summary, architecture, space, **{"time_steps": 2, **fixed}),
        reads_orders=True,
    )


def _dense(name: str, label: str, layers: int, units: int) -> Learner:
    summary = f"A feed-forward network with {layers} hidden layers, the first of {units} units."
    return network(name, label, summary, "feedforward", SPACE[1:], layers=layers, units=units)


def _linear(method: str, label: str, rate: float) -> Learner:
    space = (
        NumericRange("learning_rate", "Learning rate", rate / 10, rate * 10, rate, log=True),
        STRENGTH,
    )
    summary = f"A linear classifier that learns in small steps, by {label}."
    return network(
        method,
        f"{label} classifier",
        summary,
        "feedforward",
        space,
        layers=0,
        method=method,
        steps=60,
    )


DRNN = recurrent(
    "drnn", "Deep recurrent network", "Two plain recurrent layers.", "deep_recurrent", layers=2
)
PPFCM_ANN = network(
    "ppfcm-ann",
    "PPFCM-ANN stand-in",
    "Possibilistic c-means, with one network for each cluster. It stands in for a method whose equations we lack.",
    "network_per_cluster",
)
BASELINE_NETWORKS = (
    recurrent("cnn-lstm", "CNN-LSTM", "A convolution, then an LSTM.", "cnn_lstm"),
    recurrent("lstm", "LSTM", "One layer of long short-term memory.", "lstm"),
    recurrent("gru", "GRU", "One layer of gated recurrent units.", "gru"),
    recurrent("lstm-gru", "LSTM-GRU", "An LSTM, then gated recurrent units.", "lstm_gru"),
    recurrent(
        "bilstm-cnn", "BiLSTM-CNN", "An LSTM in both directions, then a convolution.", "bilstm_cnn"
    ),
    _dense("deep-ann", "Deep ANN", 5, 256),
    _linear("sgd", "SGD", 0.2),
    _linear("rmsprop", "RMSProp", 0.01),
    _dense("dnn", "DNN", 3, 64),
    network("cnn", "CNN", "Two convolutions, then a dense layer.", "cnn", time_steps=2),
    DRNN,
    replace(
        network(
            "fuzzy-network",
            "Fuzzy network stand-in",
            "Four fuzzy rules, each with a linear model. It stands in for IFNN, whose equations we lack.",
            "takagi_sugeno",
            (replace(RATE, high=0.05, default=0.02), STRENGTH),
        ),
        estimator="published.fuzzy_network:FuzzyNetwork",
    ),
    *(_dense(f"ann-{layers}", f"ANN with {layers} layers", layers, 128) for layers in (3, 4, 6)),
    recurrent("rnn", "Basic RNN", "One plain recurrent layer.", "rnn"),
    recurrent(
        "rnn-2",
        "Two-layer RNN",
        "Two LSTM layers, of 64 and 32 units.",
        "lstm",
        SPACE[1:],
        layers=2,
        units=64,
    ),
)
