"""The tables of the Research page. Every cell is a formatted string."""

from collections.abc import Mapping, Sequence

import pandas as pd

from churnlab.models.catalogue import MODELS
from churnlab.research.cells import ClusteringCell, PredictionCell
from churnlab.research.comparison import MetricComparison, compare_with_published, format_published
from churnlab.research.experiment import Experiment, Topic
from churnlab.research.metrics import RESEARCH_METRICS, format_metric
from churnlab.research.paper import PublishedFigure
from churnlab.research.papers import PAPERS
from churnlab.research.verdicts import Verdict, rank_tests
from churnlab.search.space import Settings, format_setting
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.text import lower_first

_NO_VALUE = "–"
_SMALLEST_SHOWN_P_VALUE = 1e-4
_TOPIC_LABELS: dict[Topic, str] = {
    "stage": "The paper's claim",
    "check": "A second measure",
    "addition": "Our own question",
    "repair": "Our change",
    "for auto": "Use in Auto",
    "against auto": "The whole",
}
_UNSOUND_SPLIT_HEADINGS = {
    "roc_auc": "AUC",
    "f1": "F1",
    "accuracy": "Accuracy",
    "majority_accuracy": "Guessing the majority",
}


def published_and_measured_table(
    comparisons: Sequence[MetricComparison], unbuilt: Mapping[str, PublishedFigure]
) -> pd.DataFrame:
    """Return a row for each model, with its published figure beside the measured one.

    The paper's `unbuilt` rivals come last, with nothing measured.
    """
    rows = [
        (
            comparison.line.label,
            comparison.published_text,
            _describe_source(comparison.published),
            format_metric(comparison.metric, comparison.measured),
            _format_interval(comparison),
        )
        for comparison in comparisons
    ]
    for label, figure in unbuilt.items():
        published = format_published(comparisons[0].metric, figure)
        rows.append((label, published, _describe_source(figure), "Not built", ""))
    return pd.DataFrame(rows, columns=["Model", "Published", "From", "Measured", "95% interval"])


def published_clusters_table(experiment: Experiment, index: str) -> pd.DataFrame:
    """Return one index of the paper's segment method at its published settings, and the others'."""
    return pd.DataFrame(
        {
            f"At {line.cell.k} segments": line.label,
            RESEARCH_METRICS[index].label: format_metric(index, line.measurement.scores[index]),
        }
        for line in experiment.measured_lines("published clusters")
        if isinstance(line.cell, ClusteringCell) and index in line.measurement.scores
    )


def split_ratio_table(experiment: Experiment) -> pd.DataFrame:
    """Return a row for each metric, and a column for each ratio of training to test rows."""
    metrics = PAPERS[experiment.paper].metrics
    columns: dict[str, dict[str, str]] = {}
    for comparison in compare_with_published(experiment, "ratios", metrics):
        heading = comparison.line.label
        text = format_metric(comparison.metric, comparison.measured)
        if comparison.published:
            heading += f", {comparison.published.source}"
            text += f" ({comparison.published_text})"
        metric_label = RESEARCH_METRICS[comparison.metric].label
        columns.setdefault(heading, {})[metric_label] = text
    return pd.DataFrame(columns).rename_axis("Measured (published)").reset_index()


def verdict_table(verdicts: Sequence[Verdict]) -> pd.DataFrame:
    """Return a row for each comparison of two models, with their mean scores and the verdict."""
    return pd.DataFrame(
        {
            "Comparison": verdict.contrast.label,
            "It tests": _TOPIC_LABELS[verdict.contrast.topic],
            "The first": format_metric(verdict.contrast.metric, verdict.first_mean),
            "The second": format_metric(verdict.contrast.metric, verdict.second_mean),
            "Verdict": verdict.conclusion.capitalize(),
        }
        for verdict in verdicts
    )


def unsound_split_table(experiment: Experiment) -> pd.DataFrame:
    """Return the scores of the same models under sound splits and under splits that leak."""
    rows = []
    for line in experiment.measured_lines("misleading"):
        label = f"{line.label} (unsound)" if line.cell.holdout.flaw else line.label
        row = {"Model and split": label}
        for metric, heading in _UNSOUND_SPLIT_HEADINGS.items():
            row[heading] = format_metric(metric, line.measurement.scores[metric])
        rows.append(row)
    return pd.DataFrame(rows)


def settings_table(experiment: Experiment) -> pd.DataFrame:
    """Return a row for each tuned setting, with the paper's value and those our searches chose."""
    paper = PAPERS[experiment.paper]
    settings_by_heading: dict[str, Settings] = {}
    if published := paper.published_settings.get(experiment.file or ""):
        source, published_settings = published
        settings_by_heading[f"Published, {source}"] = published_settings
    for line in experiment.measured_lines("scores"):
        if isinstance(line.cell, PredictionCell) and line.cell.model == paper.system:
            search_space = "On its grid" if line.cell.preset == "paper" else "Our ranges"
            heading = f"{search_space}, best of {line.measurement.candidates}"
            settings_by_heading[heading] = line.measurement.settings
    rows = []
    for dimension in MODELS[paper.system].learner.space:
        row = {"Setting": dimension.label}
        for heading, settings in settings_by_heading.items():
            row[heading] = format_setting(settings.get(dimension.name, _NO_VALUE))
        rows.append(row)
    return pd.DataFrame(rows)


def rank_test_table(experiment: Experiment) -> pd.DataFrame:
    """Return a row for Friedman's test and for each Wilcoxon test, beside the published results."""
    published = PAPERS[experiment.paper].published_rank_tests.get(experiment.file or "")
    rows = []
    for test in rank_tests(experiment):
        if test.method:
            name = f"Wilcoxon, against {lower_first(SEGMENT_METHODS[test.method].label)}"
        else:
            name = "Friedman, among all"
        gain = (
            _NO_VALUE if test.gain is None else format_metric("silhouette", test.gain, signed=True)
        )
        row = {
            "Test": name,
            "Gain in silhouette": gain,
            "Statistic and p-value": _format_test_result(test.statistic, test.p_value),
        }
        if published:
            result = published.wilcoxon[test.method] if test.method else published.friedman
            row[f"Published, {published.source}"] = _format_test_result(*result)
        rows.append(row)
    return pd.DataFrame(rows)


def _describe_source(published: PublishedFigure | None) -> str:
    """Say where the paper prints a figure, and whether it quotes that from another work."""
    if not published:
        return ""
    return f"{published.source}, quoted" if published.is_quoted else published.source


def _format_interval(comparison: MetricComparison) -> str:
    """Return the measured figure's interval, with no-break spaces that keep it on one line."""
    if not comparison.interval:
        return ""
    return "\xa0to\xa0".join(format_metric(comparison.metric, end) for end in comparison.interval)


def _format_test_result(statistic: float, p_value: float) -> str:
    statistic_text = f"{statistic:,.1f}".removesuffix(".0")
    if p_value < _SMALLEST_SHOWN_P_VALUE:
        return f"{statistic_text}, p < {_SMALLEST_SHOWN_P_VALUE:.4f}"
    return f"{statistic_text}, p = {p_value:.4f}"
