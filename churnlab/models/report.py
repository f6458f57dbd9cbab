"""What training leaves behind for each model: its stored report, its fits and its scores."""

from dataclasses import dataclass

import pandas as pd
from pydantic import Field

from churnlab.evaluation.assessment import Assessment
from churnlab.models.ensemble import Ensemble, EnsembleMember
from churnlab.models.features.combinations import Combination
from churnlab.models.published.findings import SystemFindings
from churnlab.models.survival.carry_over import CarryOver
from churnlab.progress import LearningCurve
from churnlab.record import Record


class Driver(Record):
    """How much a model relies on one column: its permutation importance.

    Attributes
    ----------
    column
        The column's name, or None for the customer's segment.
    auc_lost
        How far the validation AUC falls when the column is shuffled.
    """

    column: str | None
    auc_lost: float


class ModelReport(Record):
    """Everything about one model that pages show.

    Attributes
    ----------
    key, label
        The model's name in the catalogue, and on a page.
    members
        The candidates that it blends.
    assessment
        Its threshold, metrics and intervals.
    drivers
        The columns that it relies on, the most important first.
    curve
        The first fold's learning curve, of the first member that learns in steps.
    seconds
        The time of all the candidates that were spent on it. Earlier stages are not in it.
    refitted
        Whether it was fitted again over all labelled rows, after the test.
    sample_rows
        The number of rows that each development fit learned from, if that was only a sample.
    findings
        What is particular to a published system.
    carry_over
        What joins the model to the run's hazard model, if the run has one.
    combinations
        The combinations of columns that any of its folds reads, beside the file's own.
    """

    key: str
    label: str
    members: tuple[EnsembleMember, ...]
    assessment: Assessment
    drivers: tuple[Driver, ...]
    curve: LearningCurve | None
    seconds: float
    refitted: bool = False
    sample_rows: int | None = Field(default=None, alias="sampled")
    findings: SystemFindings = SystemFindings()
    carry_over: CarryOver | None = None
    combinations: tuple[Combination, ...] = ()


@dataclass(frozen=True)
class TrainedModel:
    """One model of a run, ready to be stored.

    Attributes
    ----------
    report
        Its figures.
    ensemble
        Its fits, which score later files.
    predictions
        A row for each row of the dataset. `probability` comes from fits that never saw the
        customer. `test_probability` is the score behind the test figures, or NaN outside the test.
    """

    report: ModelReport
    ensemble: Ensemble
    predictions: pd.DataFrame
