"""The results of requests: segment runs, training runs and replications of papers."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from churnlab.models.features.selection import ColumnSelection
from churnlab.models.report import ModelReport
from churnlab.models.training.tuning.trials import FailedTrial, Trial
from churnlab.record import Record
from churnlab.research.experiment import Experiment
from churnlab.segments.solutions import SweepSummary
from churnlab.workspace.records.base import DatasetItem
from churnlab.workspace.records.requests import ResearchRequest, SegmentRequest, TrainRequest


class _BaseRun(Record):
    """What every kind of run has.

    Attributes
    ----------
    id : str
        The run's ID, by which commands name it.
    name : str
        What pages call the run.
    created : datetime
        When the run ended.
    seconds : float
        How long the user waited for it.
    stopped : bool
        Whether the analyst stopped it early, so that it holds the best that was found until then.
    versions : dict of str to str
        The versions of churnlab and of the libraries that the result depends on.
    """

    id: str
    name: str
    created: datetime
    seconds: float
    stopped: bool
    versions: dict[str, str]


class SegmentRun(_BaseRun):
    """The segments that were found for a request.

    Attributes
    ----------
    request : SegmentRequest
        What was asked for.
    sweep : SweepSummary
        The result of the sweep, which clusters once for each number of segments in the range.
    k : int
        The number of segments that the analyst has chosen. It starts as the suggested one.
    """

    kind: Literal["segment"] = "segment"
    request: SegmentRequest
    sweep: SweepSummary
    k: int


class TrainRun(_BaseRun):
    """The models that were trained for a request. The fitted models lie in the run's folder.

    Attributes
    ----------
    request : TrainRequest
        What was asked for.
    split : str
        The `split_key` of the split into folds and test rows.
    models : tuple of ModelReport
        The model that was asked for, followed by others that were trained on the way, such as the
        baseline.
    trials : tuple of Trial
        The candidates that the search tried.
    failures : tuple of FailedTrial
        The candidates that could not be fitted.
    selections : tuple of ColumnSelection
        The columns that were chosen for each fold. It is empty if no columns were chosen.
    is_first_model : bool
        Whether it was stored early in a search, for pages to show until that search had ended.
    replaces : str or None
        The ID of this run's first model, if it had one. That is no longer listed, and stays only
        for what was made with it in the meantime.
    """

    kind: Literal["train"] = "train"
    request: TrainRequest
    split: str
    models: tuple[ModelReport, ...]
    trials: tuple[Trial, ...]
    failures: tuple[FailedTrial, ...] = ()
    selections: tuple[ColumnSelection, ...] = ()
    is_first_model: bool = False
    replaces: str | None = None


Run = Annotated[SegmentRun | TrainRun, Field(discriminator="kind")]


class Replication(DatasetItem):
    """A rerun of a paper's experiment. It holds figures only: no model, and no customer's score.

    Attributes
    ----------
    request : ResearchRequest
        What was asked for.
    files : dict of str to str
        The SHA-256 of each uploaded file, by the file's name.
    versions : dict of str to str
        The versions of churnlab and of the libraries that the results depend on.
    experiment : Experiment
        The experiment's cells (the single measurements that it is made of), and the results of
        those that have been measured so far.
    """

    request: ResearchRequest
    files: dict[str, str]
    versions: dict[str, str]
    experiment: Experiment

    @property
    def stopped(self) -> bool:
        """Whether some cells have yet to be measured."""
        return not self.experiment.finished

    @property
    def seconds(self) -> float:
        """How long the measured cells took in all."""
        return sum(result.seconds for result in self.experiment.results)
