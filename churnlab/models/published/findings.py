"""The stored figures that are particular to a published system, for the Results page.

`training.testing.system_findings` works them out, from the development rows alone.
"""

from churnlab.models.features.value_encoder import ValueEncoder
from churnlab.record import Record
from churnlab.segments.profiles import SegmentProfile


class ClusterProfiles(Record):
    """The segments that one of a system's segment methods found, for the first fold.

    Attributes
    ----------
    method
        A key of `segments.catalogue.SEGMENT_METHODS`.
    profiles
        A description of each segment.
    """

    method: str
    profiles: tuple[SegmentProfile, ...]


class WeightRefinement(Record):
    """What the butterfly search gained for one fit.

    Attributes
    ----------
    before, after
        The log loss before and after the search, on rows that neither gradient descent nor the
        search has seen.
    """

    before: float
    after: float

    @property
    def was_kept(self) -> bool:
        """Whether the search's weights replaced those of gradient descent."""
        return self.after < self.before


class QuadrantRoute(Record):
    """One quadrant of a `RoutedClassifier`, measured on rows that its expert model never saw.

    Attributes
    ----------
    model
        The name of the quadrant's expert.
    customers, positives
        The number of rows in the quadrant, and how many of them have the outcome.
    roc_auc, baseline_auc
        The AUC of the expert, and of plain logistic regression, in the quadrant. They are None if
        it lacks one of the two outcomes.
    training_seconds, scoring_seconds
        The time on one core to train the expert for all folds, and to score a million customers.
    """

    model: str
    customers: int
    positives: int
    roc_auc: float | None
    baseline_auc: float | None
    training_seconds: float
    scoring_seconds: float


class SystemFindings(Record):
    """What a model's own stages did. A field is empty if the model has no such stage.

    Attributes
    ----------
    clusters
        The segments of each segment method that feeds the model.
    refinements
        For each fold, what the butterfly search gained.
    rebuilding_errors
        The autoencoder's reconstruction error after each epoch of pretraining, in the first fold.
    routes
        The figures of each quadrant.
    value
        The customer value by which the rows were routed.
    orders
        The number of a customer's last orders that the model read as a sequence.
    """

    clusters: tuple[ClusterProfiles, ...] = ()
    refinements: tuple[WeightRefinement, ...] = ()
    rebuilding_errors: tuple[float, ...] = ()
    routes: tuple[QuadrantRoute, ...] = ()
    value: ValueEncoder | None = None
    orders: int = 0
