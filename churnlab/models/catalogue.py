"""Every model that can be trained. Forms, command line and search all read their names from here.

An ordinary model is added in `learners`, and appears here by itself.
"""

from churnlab.errors import InputError
from churnlab.models.entry import ModelEntry
from churnlab.models.learners import (
    CATBOOST,
    CLASSICAL_LEARNERS,
    EVERYDAY_LEARNERS,
    EXTRA_TREES,
    LIGHTGBM,
    LOGISTIC,
    NAIVE_BAYES,
    RANK_NETWORK,
    SPLINE,
)
from churnlab.models.published.baselines import BASELINE_NETWORKS, PPFCM_ANN
from churnlab.models.published.systems import CVLV_BASELINES, PLAIN_INFERRER, SYSTEMS
from churnlab.text import quote_names

# Every run also fits this, as the model that any other must beat.
BASELINE_CANDIDATE = LOGISTIC.candidate()

AUTO = ModelEntry(
    name="auto",
    label="Auto",
    summary=(
        "Tries regressions, trees, a network and combinations of columns for as long as that "
        "pays, and blends whatever helps."
    ),
    learner=LIGHTGBM,
    # The most useful for their time come first, so that a short budget or a large file still gets
    # those. benchmarks/portfolio.py measures what each one adds.
    portfolio=(
        BASELINE_CANDIDATE,
        LIGHTGBM.candidate(),
        NAIVE_BAYES.candidate(),
        CATBOOST.candidate(),
        RANK_NETWORK.candidate(),
        LIGHTGBM.candidate(leaves=64, leaf_size=5, column_share=0.6, split_share=0.5, penalty=5),
        SPLINE.candidate(),
        EXTRA_TREES.candidate(),
    ),
    is_blend=True,
    uses_target_encoding=True,
)

EVERYDAY_MODELS = (
    AUTO,
    *(ModelEntry.for_learner(learner, uses_target_encoding=True) for learner in EVERYDAY_LEARNERS),
)
_COMPARISON_MODELS = (
    *(ModelEntry.for_learner(learner) for learner in (*CLASSICAL_LEARNERS, *BASELINE_NETWORKS)),
    *CVLV_BASELINES,
    ModelEntry.for_learner(PPFCM_ANN, segment_methods=("pfcm",)),
    PLAIN_INFERRER,
)

# All models by name, in the order in which they are offered.
MODELS = {entry.name: entry for entry in (*EVERYDAY_MODELS, *SYSTEMS.values(), *_COMPARISON_MODELS)}
# All learners by name. A stored candidate finds its estimator here.
LEARNERS = {entry.learner.name: entry.learner for entry in MODELS.values()}


def find_model(name: str) -> ModelEntry:
    """Return the model of this name, or raise an InputError that lists the names there are."""
    if name not in MODELS:
        choices = quote_names(MODELS, max_names=50)
        raise InputError(f"There is no model {quote_names([name])}. Choose one of {choices}.")
    return MODELS[name]
