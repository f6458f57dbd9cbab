"""The tables of the Research page, as text."""

from collections.abc import Sequence

import pandas as pd

from churnlab.evaluation.intervals import Interval
from churnlab.models.catalogue import MODELS
from churnlab.research.cells import PredictionCell
from churnlab.research.comparison import MetricComparison, compare_with_published
from churnlab.research.experiment import Experiment
from churnlab.research.metrics import RESEARCH_METRICS, format_metric
from churnlab.research.papers import PAPERS
from churnlab.research.verdicts import Verdict, rank_tests
from churnlab.search.space import format_setting
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.text import lower_first

_NONE = "–"


def beside(found: Sequence[MetricComparison]) -> pd.DataFrame:
    rows = [
        (
            one.line.label,
            one.published_text,
            one.published.source + ", quoted" * one.published.is_quoted if one.published else "",
            format_metric(one.metric, one.measured),
            _span(one.metric, one.interval) if one.interval else "",
        )
        for one in found
    ]
    return pd.DataFrame(rows, columns=["Model", "Published", "From", "Measured", "95% interval"])


def by_ratio(experiment: Experiment) -> pd.DataFrame:
    table: dict[str, dict[str, str]] = {}
    for one in compare_with_published(experiment, "ratios", PAPERS[experiment.paper].metrics):
        printed = f" ({one.published_text})" * bool(one.published)
        heading = one.line.label + (f", {one.published.source}" if one.published else "")
        table.setdefault(heading, {})[RESEARCH_METRICS[one.metric].label] = (
            format_metric(one.metric, one.measured) + printed
        )
    return pd.DataFrame(table).rename_axis("Measured (published)").reset_index()


def stages(found: Sequence[Verdict]) -> pd.DataFrame:
    rows = [
        (
            v.contrast.label,
            *(format_metric(v.contrast.metric, mean) for mean in (v.first_mean, v.second_mean)),
            v.conclusion.capitalize(),
        )
        for v in found
    ]
    return pd.DataFrame(rows, columns=["Comparison", "The first", "The second", "Verdict"])


def misleading(experiment: Experiment) -> pd.DataFrame:
    names = {
        "roc_auc": "AUC",
        "f1": "F1",
        "accuracy": "Accuracy",
        "majority_accuracy": "Guessing the majority",
    }
    return pd.DataFrame(
        {
            "Model and split": line.label + " (unsound)" * bool(line.cell.holdout.flaw),
            **{
                heading: format_metric(name, line.measurement.scores[name])
                for name, heading in names.items()
            },
        }
        for line in experiment.measured_lines("misleading")
    )


def settings(experiment: Experiment) -> pd.DataFrame:
    paper = PAPERS[experiment.paper]
    chosen = {
        f"{'On its grid' if cell.preset == 'paper' else 'Our ranges'}, best of {found.candidates}": found.settings
        for _, _, cell, found in experiment.measured_lines("scores")
        if isinstance(cell, PredictionCell) and cell.model == paper.system
    }
    if printed := paper.published_settings.get(experiment.file or ""):
        chosen = {f"Published, {printed[0]}": printed[1]} | chosen
    return pd.DataFrame(
        {
            "Setting": axis.label,
            **{
                heading: format_setting(own.get(axis.name, _NONE))
                for heading, own in chosen.items()
            },
        }
        for axis in MODELS[paper.system].learner.space
    )


def tests(experiment: Experiment) -> pd.DataFrame:
    printed, rows = PAPERS[experiment.paper].published_rank_tests.get(experiment.file or ""), []
    for test in rank_tests(experiment):
        name = (
            f"Wilcoxon, against {lower_first(SEGMENT_METHODS[test.method].label)}"
            if test.method
            else "Friedman, among all"
        )
        row = {
            "Test": name,
            "Gain in silhouette": _NONE
            if test.gain is None
            else format_metric("silhouette", test.gain, True),
        }
        row["Statistic and p-value"] = _tested(test.statistic, test.p_value)
        if printed:
            theirs = printed.wilcoxon[test.method] if test.method else printed.friedman
            row[f"Published, {printed.source}"] = _tested(*theirs)
        rows.append(row)
    return pd.DataFrame(rows)


def _tested(statistic: float, p_value: float) -> str:
    return f"{statistic:,.1f}".removesuffix(".0") + (
        ", p < 0.0001" if p_value < 1e-4 else f", p = {p_value:.4f}"
    )


def _span(metric: str, interval: Interval) -> str:
    return "\xa0to\xa0".join(format_metric(metric, end) for end in interval)
