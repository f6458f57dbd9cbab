"""What one training run is asked to do."""

import math
from dataclasses import dataclass

from churnlab.models.classifiers.balancing import BalancingMethod
from churnlab.models.entry import ModelEntry
from churnlab.models.features.selection import SelectionRecipe
from churnlab.models.training.cluster.connection import DaskCluster
from churnlab.record import Array
from churnlab.search.optimizers import Optimizer
from churnlab.segments.segmenter import SegmentRecipe
from churnlab.value.assumptions import AmountSource


@dataclass(frozen=True)
class TrainPlan:
    """The model to train, and the analyst's choices for this run.

    Attributes
    ----------
    entry
        The model.
    optimizer
        The optimizer that searches its settings.
    seed
        The seed of every random choice. With `trials`, it repeats a run.
    segments
        How to find segments whose memberships are added as columns, if any are.
    selection
        How to select columns, if the analyst asked for that.
    budget
        The time limit in seconds, on the clock of the run's Progress.
    trials
        The number of candidates to try. Without one, the search ends when it stops gaining.
    balance
        How to balance the two classes, if at all.
    read_orders
        Whether a recurrent network may read the customers' real orders.
    value, tenure
        The source of a customer's amount, and the column of their tenure, for a model that
        routes by value.
    cluster
        The Dask cluster that runs the search, if there is one.
    must_tune
        Whether a blend must use the optimizer, even where tuning is unlikely to pay.
    row_weights
        How much each row of the table counts in the final refit, if not all count alike. The
        search and the test go by the rows as they are.
    """

    entry: ModelEntry
    optimizer: Optimizer
    seed: int = 0
    segments: SegmentRecipe | None = None
    selection: SelectionRecipe | None = None
    budget: float = math.inf
    trials: int | None = None
    balance: BalancingMethod | None = None
    read_orders: bool = True
    value: AmountSource | None = None
    tenure: str | None = None
    cluster: DaskCluster | None = None
    must_tune: bool = False
    row_weights: Array | None = None
