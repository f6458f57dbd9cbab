"""The models. Forms, command line and search all read their names and ranges from here."""

from dataclasses import dataclass
from pkgutil import resolve_name

from churnlab.errors import InputError
from churnlab.models.base import Classifier
from churnlab.record import Record
from churnlab.search.space import Choice, Range, Settings, Space, defaults
from churnlab.text import listed


class Candidate(Record):
    """One learner with one choice of settings."""

    learner: str
    settings: Settings


@dataclass(frozen=True)
class Learner:
    """`estimator` is imported on first use. `step` names what it learns in, if it learns in steps."""

    name: str
    label: str
    summary: str
    estimator: str
    space: Space
    step: str | None = None

    def build(self, settings: Settings, seed: int = 0) -> Classifier:
        estimator: Classifier = resolve_name(self.estimator)(**settings)
        if "random_state" in estimator.get_params():
            estimator.set_params(random_state=seed)
        return estimator

    def candidate(self, **changes: float) -> Candidate:
        return Candidate(learner=self.name, settings=defaults(self.space) | changes)


@dataclass(frozen=True)
class ModelEntry:
    """What the analyst picks: the `portfolio` is tried in order, then the optimizer searches over `tuned`."""

    name: str
    label: str
    summary: str
    tuned: Learner
    portfolio: tuple[Candidate, ...] = ()
    blends: bool = False


LOGISTIC = Learner(
    "logistic",
    "Logistic regression",
    "One weight for each column. Quick, and the baseline that any other model must beat.",
    "churnlab.models.logistic:LogisticClassifier",
    (Range("penalty", "Penalty", 0.01, 3000, 10, log=True),),
)
SPLINE = Learner(
    "spline",
    "Spline regression",
    "Logistic regression in which the effect of each number may bend.",
    "churnlab.models.logistic:LogisticClassifier",
    (Range("penalty", "Penalty", 1, 3000, 30, log=True), Range("pieces", "Pieces", 3, 12, 8, whole=True)),
)
XGBOOST = Learner(
    "xgboost",
    "XGBoost",
    "Many small decision trees, each correcting the ones before. Usually the best single model.",
    "churnlab.models.boosted:BoostedClassifier",
    (
        Range("depth", "Tree depth", 1, 8, 4, whole=True),
        Range("learning_rate", "Learning rate", 0.02, 0.2, 0.08, log=True),
        Range("row_share", "Share of rows", 0.5, 1, 0.8),
        Range("column_share", "Share of columns", 0.15, 1, 0.5),
        Range("leaf_weight", "Smallest leaf weight", 0.3, 40, 2, log=True),
        Range("penalty", "Penalty", 0.3, 100, 5, log=True),
    ),
    step="Tree",
)
NETWORK = Learner(
    "ann",
    "Neural network",
    "A feed-forward Keras network. Slower to tune, and it errs differently from trees.",
    "churnlab.models.network:NetworkClassifier",
    (
        Range("layers", "Hidden layers", 1, 3, 2, whole=True),
        Choice("units", "Units in the first layer", (16, 32, 64, 128), 64),
        Range("dropout", "Dropout", 0, 0.5, 0.2),
        Range("learning_rate", "Learning rate", 0.0005, 0.01, 0.002, log=True),
        Range("weight_decay", "Weight decay", 0.001, 3, 0.1, log=True),
    ),
    step="Epoch",
)
LEARNERS = {learner.name: learner for learner in (LOGISTIC, SPLINE, XGBOOST, NETWORK)}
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
MODELS = {AUTO.name: AUTO} | {name: ModelEntry(name, e.label, e.summary, tuned=e) for name, e in LEARNERS.items()}


def find_model(name: str) -> ModelEntry:
    if name not in MODELS:
        raise InputError(f"There is no model {listed([name])}. Choose one of {listed(MODELS, most=50)}.")
    return MODELS[name]
