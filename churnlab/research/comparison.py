"""Set an experiment's measured figures beside those that its paper published."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from churnlab.evaluation.intervals import Interval
from churnlab.research.cells import ExperimentCell, PredictionCell
from churnlab.research.experiment import Exhibit, Experiment, MeasuredLine
from churnlab.research.metrics import RESEARCH_METRICS, at_papers_threshold
from churnlab.research.paper import PublishedFigure
from churnlab.research.papers import PAPERS

_METRICS_FOR_EVERY_PAPER = ("roc_auc", "accuracy", "majority_accuracy", "f1")

# How a measured figure stands to the published one.
Standing = Literal["reached", "within our interval", "not reached"]


@dataclass(frozen=True)
class MetricComparison:
    """One metric of one cell, with the paper's figure for it.

    Attributes
    ----------
    line : MeasuredLine
        The cell and its measurement.
    metric : str
        A key of RESEARCH_METRICS.
    measured : float
        Our value.
    interval : Interval or None
        Its 95% interval, where the cell has one.
    published : PublishedFigure or None
        The paper's value, if it has one. It is always None for a split with a deliberate leak.
    """

    line: MeasuredLine
    metric: str
    measured: float
    interval: Interval | None
    published: PublishedFigure | None

    @property
    def model(self) -> str:
        """The catalogue's key for the cell's model or segment method."""
        cell = self.line.cell
        return cell.model if isinstance(cell, PredictionCell) else cell.method

    @property
    def published_text(self) -> str:
        """The published figure with all the digits that the paper gives, or a dash."""
        return format_published(self.metric, self.published) if self.published else "–"

    @property
    def standing(self) -> Standing | None:
        """Whether the published figure was reached, or None if there is none."""
        if self.published is None:
            return None
        lead = self.measured - self.published.value
        if not RESEARCH_METRICS[self.metric].higher_is_better:
            lead = -lead
        if lead >= 0:
            return "reached"
        if self.interval and self.interval[0] <= self.published.value <= self.interval[1]:
            return "within our interval"
        return "not reached"

    @property
    def is_like_guessing(self) -> bool:
        """Whether this is an accuracy that is not clearly above guessing the majority."""
        if self.metric != "accuracy" or self.interval is None:
            return False
        return self.interval[0] <= self.line.measurement.scores["majority_accuracy"]

    @property
    def is_sound(self) -> bool:
        """Whether the cell's split is free of any deliberate leak."""
        return self.line.cell.holdout.flaw is None


def format_published(metric: str, figure: PublishedFigure) -> str:
    """Write a published figure with all the digits that the paper gives."""
    if RESEARCH_METRICS[metric].is_share:
        return f"{100 * figure.value:g}%"
    return f"{figure.value:g}"


def unbuilt_rivals(experiment: Experiment, metric: str) -> dict[str, PublishedFigure]:
    """Return the paper's figures for the models that churnlab cannot measure, by their names."""
    return PAPERS[experiment.paper].unbuilt_figures(experiment.file, at_papers_threshold(metric))


def paper_metrics(paper: str) -> list[str]:
    """Return the metrics to show for the paper of this name: its own first, then the usual ones."""
    return list(dict.fromkeys([*PAPERS[paper].metrics, *_METRICS_FOR_EVERY_PAPER]))


def compare_with_published(
    experiment: Experiment, exhibit: Exhibit, metrics: Iterable[str]
) -> list[MetricComparison]:
    """Pair the measured figures of one exhibit with the paper's.

    Parameters
    ----------
    experiment : Experiment
        It need not be finished.
    exhibit : str
        The exhibit whose lines are compared.
    metrics : iterable of str
        Keys of RESEARCH_METRICS.

    Returns
    -------
    list of MetricComparison
        For each metric in turn, one for each measured line that has it.
    """
    lines = experiment.measured_lines(exhibit)
    return [
        MetricComparison(
            line=line,
            metric=metric,
            measured=line.measurement.scores[metric],
            interval=line.measurement.intervals.get(metric),
            published=_published_figure(experiment, line.cell, metric),
        )
        for metric in metrics
        for line in lines
        if metric in line.measurement.scores
    ]


def headline_comparison(experiment: Experiment) -> MetricComparison | None:
    """Return the highest figure that the paper claims for its own work, in its first metric.

    Without such a figure, return the first line's, which is the paper's system. The result is None
    if no model has been measured.
    """
    first_metric = PAPERS[experiment.paper].metrics[0]
    comparisons = compare_with_published(experiment, "scores", [first_metric])
    return max(comparisons, key=_own_claim, default=None)


def _own_claim(comparison: MetricComparison) -> float:
    """Return the published value, or 0 if there is none or the paper only quotes it."""
    published = comparison.published
    return 0 if published is None or published.is_quoted else published.value


def _published_figure(
    experiment: Experiment, cell: ExperimentCell, metric: str
) -> PublishedFigure | None:
    """Return the paper's figure, but only for a model with no leak and all its training rows."""
    if not isinstance(cell, PredictionCell) or cell.holdout.flaw or cell.holdout.share != 1:
        return None
    return PAPERS[experiment.paper].published_figure(
        experiment.file, cell, at_papers_threshold(metric)
    )
