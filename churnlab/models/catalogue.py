"""The models. Forms, command line and search all read their names and ranges from here."""

from churnlab.errors import InputError
from churnlab.models.entry import ModelEntry
from churnlab.models.learners import CLASSICAL, LOGISTIC, NETWORK, SPLINE, XGBOOST
from churnlab.models.networks import BASELINE_NETWORKS, PPFCM_ANN
from churnlab.models.systems import PLAIN_INFERRER, SYSTEMS
from churnlab.text import listed

BASELINE = LOGISTIC.candidate()
AUTO = ModelEntry(
    "auto",
    "Auto",
    "Tries regressions, boosted trees and a network, tunes the trees, and blends whatever helps.",
    tuned=XGBOOST,
    # The most useful for their time come first, so that a short budget or a large file still gets those.
    portfolio=(
        BASELINE,
        XGBOOST.candidate(),
        SPLINE.candidate(),
        XGBOOST.candidate(depth=6, learning_rate=0.06, column_share=0.6),
        NETWORK.candidate(),
        XGBOOST.candidate(depth=2, learning_rate=0.1),
    ),
    blends=True,
)
EVERYDAY = (AUTO, *map(ModelEntry.of, (LOGISTIC, SPLINE, XGBOOST, NETWORK)))
_BASELINES = (
    *map(ModelEntry.of, CLASSICAL + BASELINE_NETWORKS),
    ModelEntry.of(PPFCM_ANN, clusters=("pfcm",)),
    PLAIN_INFERRER,
)
MODELS = {entry.name: entry for entry in (*EVERYDAY, *SYSTEMS.values(), *_BASELINES)}
LEARNERS = {entry.tuned.name: entry.tuned for entry in MODELS.values()}


def find_model(name: str) -> ModelEntry:
    if name not in MODELS:
        raise InputError(f"There is no model {listed([name])}. Choose one of {listed(MODELS, most=50)}.")
    return MODELS[name]
