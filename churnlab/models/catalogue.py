"""The models. Forms, command line and search all read their names and ranges from here."""

from churnlab.errors import InputError
from churnlab.models.entry import ModelEntry
from churnlab.models.learners import (
    BAYES,
    CATBOOST,
    CLASSICAL,
    EVERYDAY_LEARNERS,
    LIGHTGBM,
    LOGISTIC,
    NETWORK,
    SPLINE,
    XGBOOST,
)
from churnlab.models.published.baselines import BASELINE_NETWORKS, PPFCM_ANN
from churnlab.models.published.systems import PLAIN_INFERRER, SYSTEMS
from churnlab.text import quote_names

BASELINE_CANDIDATE = LOGISTIC.candidate()
AUTO = ModelEntry(
    "auto",
    "Auto",
    "Tries regressions, boosted trees and a network, tunes the trees while that pays, and blends whatever helps.",
    learner=LIGHTGBM,
    # The most useful for their time come first, so that a short budget or a large file still gets those.
    # benchmarks/portfolio.py measures what each one adds.
    portfolio=(
        BASELINE_CANDIDATE,
        LIGHTGBM.candidate(),
        BAYES.candidate(),
        LIGHTGBM.candidate(
            leaves=31, learning_rate=0.05, leaf_size=8, column_share=0.7, split_share=0.5, penalty=5
        ),
        SPLINE.candidate(),
        LIGHTGBM.candidate(
            cuts="random", leaves=6, learning_rate=0.12, leaf_size=20, column_share=0.3, penalty=30
        ),
        CATBOOST.candidate(),
        LIGHTGBM.candidate(
            cuts="random", leaves=24, learning_rate=0.08, leaf_size=3, column_share=0.7, penalty=3
        ),
        XGBOOST.candidate(),
        NETWORK.candidate(),
    ),
    is_blend=True,
    uses_target_encoding=True,
)
EVERYDAY_MODELS = (AUTO, *(ModelEntry.of(one, uses_target_encoding=True) for one in EVERYDAY_LEARNERS))
_BASELINES = (
    *map(ModelEntry.of, (*CLASSICAL, BAYES, *BASELINE_NETWORKS)),
    ModelEntry.of(PPFCM_ANN, segment_methods=("pfcm",)),
    PLAIN_INFERRER,
)
MODELS = {entry.name: entry for entry in (*EVERYDAY_MODELS, *SYSTEMS.values(), *_BASELINES)}
LEARNERS = {entry.learner.name: entry.learner for entry in MODELS.values()}


def find_model(name: str) -> ModelEntry:
    if name not in MODELS:
        raise InputError(
            f"There is no model {quote_names([name])}. Choose one of {quote_names(MODELS, max_names=50)}."
        )
    return MODELS[name]
