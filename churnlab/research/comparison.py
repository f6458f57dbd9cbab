"""Published beside measured."""

from collections.abc import Iterable
from dataclasses import dataclass

from churnlab.evaluation.intervals import Interval
from churnlab.research.cells import PredictionCell
from churnlab.research.experiment import Exhibit, Experiment, MeasuredLine
from churnlab.research.metrics import RESEARCH_METRICS
from churnlab.research.paper import PublishedFigure
from churnlab.research.papers import PAPERS

_ALWAYS = ("roc_auc", "accuracy", "majority_accuracy", "f1")


@dataclass(frozen=True)
class MetricComparison:
    """One figure of one cell. Nothing published stands beside an unsound one."""

    line: MeasuredLine
    metric: str
    measured: float
    interval: Interval | None
    published: PublishedFigure | None

    @property
    def model(self) -> str:
        return (
            self.line.cell.model
            if isinstance(self.line.cell, PredictionCell)
            else self.line.cell.method
        )

    @property
    def published_text(self) -> str:
        """The published figure, with all the digits that the paper gives."""
        if self.published is None:
            return "–"
        return (
            f"{100 * self.published.value:g}%"
            if RESEARCH_METRICS[self.metric].is_share
            else f"{self.published.value:g}"
        )

    @property
    def is_sound(self) -> bool:
        return self.line.cell.holdout.flaw is None


def paper_metrics(paper: str) -> list[str]:
    return list(dict.fromkeys([*PAPERS[paper].metrics, *_ALWAYS]))


def compare_with_published(
    experiment: Experiment, exhibit: Exhibit, metrics: Iterable[str]
) -> list[MetricComparison]:
    def published(line: MeasuredLine, metric: str) -> PublishedFigure | None:
        if (
            isinstance(line.cell, PredictionCell)
            and not line.cell.holdout.flaw
            and line.cell.holdout.share == 1
        ):
            return PAPERS[experiment.paper].published(experiment.file, line.cell, metric)
        return None

    return [
        MetricComparison(
            line,
            name,
            line.measurement.scores[name],
            line.measurement.intervals.get(name),
            published(line, name),
        )
        for name in metrics
        for line in experiment.measured_lines(exhibit)
        if name in line.measurement.scores
    ]


def headline_comparison(experiment: Experiment) -> MetricComparison | None:
    """The highest figure that the paper claims for its own work in its first metric, or else its system's figure."""
    found = compare_with_published(experiment, "scores", PAPERS[experiment.paper].metrics[:1])
    return max(
        found,
        key=lambda one: one.published.value if one.published and not one.published.is_quoted else 0,
        default=None,
    )
