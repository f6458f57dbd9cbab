"""What the `replicate` command prints: its tables for people, and its JSON."""

from typing import Any, get_args

import click

from churnlab.cli.terminal import print_table, print_warning
from churnlab.research.cells import ClusteringCell
from churnlab.research.comparison import (
    MetricComparison,
    compare_with_published,
    format_published,
    paper_metrics,
    unbuilt_rivals,
)
from churnlab.research.experiment import Exhibit, Experiment
from churnlab.research.metrics import (
    CLUSTER_INDICES,
    RESEARCH_METRICS,
    at_validation_threshold,
    format_metric,
)
from churnlab.research.papers import PAPERS
from churnlab.research.thresholds import threshold_table
from churnlab.research.verdicts import Verdict, contrast_verdicts, rank_tests
from churnlab.workspace.records.runs import Replication
from churnlab.workspace.store import Workspace


def _file_name(workspace: Workspace, replication: Replication) -> str:
    """The name of the paper's dataset that this is, or else the name that it is stored under."""
    return replication.experiment.file or workspace.dataset(replication.dataset).name


def _failures(experiment: Experiment) -> list[str]:
    """The message of each cell that could not be measured."""
    return [result.failure for result in experiment.results if result.failure]


def replications_json(
    workspace: Workspace, paper: str, replications: list[Replication]
) -> dict[str, Any]:
    """All experiments' results in flat lists, in which each entry names its file."""
    metrics = [*paper_metrics(paper), *CLUSTER_INDICES]
    metrics = list(dict.fromkeys([*metrics, *map(at_validation_threshold, metrics)]))
    rows = []
    quoted_only = []
    stages = []
    tests = []
    files = []
    for replication in replications:
        experiment = replication.experiment
        file = _file_name(workspace, replication)
        for exhibit in get_args(Exhibit):
            for comparison in compare_with_published(experiment, exhibit, metrics):
                rows.append({"file": file, "exhibit": exhibit, **_comparison_json(comparison)})
        for metric in paper_metrics(paper):
            for label, figure in unbuilt_rivals(experiment, metric).items():
                quoted_only.append(
                    {
                        "file": file,
                        "label": label,
                        "metric": metric,
                        "published": figure.value,
                        "source": figure.source,
                    }
                )
        for verdict in contrast_verdicts(experiment):
            stages.append({"file": file, **_verdict_json(verdict)})
        for test in rank_tests(experiment):
            tests.append(
                {
                    "file": file,
                    "method": test.method,
                    "statistic": test.statistic,
                    "p_value": test.p_value,
                    "gain": test.gain,
                }
            )
        files.append(
            {
                "file": file,
                "cells": len(experiment.cells),
                "measured": len(experiment.results),
                "failures": _failures(experiment),
                "notes": experiment.notes,
                "seconds": replication.seconds,
            }
        )
    return {
        "paper": paper,
        "size": replications[0].request.size,
        "finished": not replications[-1].stopped,
        "rows": rows,
        "quoted_only": quoted_only,
        "stages": stages,
        "rank_tests": tests,
        "files": files,
    }


def _comparison_json(comparison: MetricComparison) -> dict[str, Any]:
    published = comparison.published
    line = comparison.line
    row = {
        "model": comparison.model,
        "label": line.label,
        "metric": comparison.metric,
        "published": published.value if published else None,
        "source": published.source if published else None,
        "quoted": published.is_quoted if published else False,
        "measured": comparison.measured,
        "interval": comparison.interval,
        "sound": comparison.is_sound,
        "cell": line.cell_number,
        "reductions": line.reductions,
    }
    if isinstance(line.cell, ClusteringCell):
        return {**row, "k": line.cell.k, "seed": line.cell.seed}
    return {**row, "learned": line.measurement.learned, "threshold": line.measurement.threshold}


def _verdict_json(verdict: Verdict) -> dict[str, Any]:
    return {
        "stage": verdict.contrast.label,
        "topic": verdict.contrast.topic,
        "metric": verdict.contrast.metric,
        "verdict": verdict.conclusion,
        "gain": verdict.gain,
        "interval": verdict.interval,
    }


def print_replication(workspace: Workspace, replication: Replication) -> None:
    """Print one experiment's notes and main tables."""
    file_name = _file_name(workspace, replication)
    experiment = replication.experiment
    click.echo("\n".join([f"\n{replication.name} on {file_name}", *experiment.notes, ""]))
    _print_scores(experiment, metric=PAPERS[replication.request.paper].metrics[0])
    _print_thresholds(experiment)
    _print_published_clusters(experiment)
    _print_stage_gains(experiment)
    _print_unsound_splits(experiment)
    failures = _failures(experiment)
    if failures:
        print_warning(f"{len(failures)} of the steps could not be measured: {failures[0]}")


def _print_scores(experiment: Experiment, metric: str) -> None:
    """Print each model's published and measured figure, if any has been measured."""
    rows = [
        (
            comparison.line.label,
            _describe_published(comparison),
            format_metric(metric, comparison.measured),
            "; ".join(comparison.line.reductions),
        )
        for comparison in compare_with_published(experiment, "scores", [metric])
    ]
    if not rows:
        return
    for label, figure in unbuilt_rivals(experiment, metric).items():
        published = f"{format_published(metric, figure)} ({figure.source}, quoted)"
        rows.append((label, published, "not built", ""))
    print_table([RESEARCH_METRICS[metric].label, "Published", "Measured", "Reductions"], rows)
    click.echo()


def _print_thresholds(experiment: Experiment) -> None:
    table = threshold_table(experiment)
    if not table.empty:
        print_table(list(table.columns), list(table.itertuples(index=False)))
        click.echo()


def _print_published_clusters(experiment: Experiment) -> None:
    """Print the silhouette of the paper's segment method at its own settings, beside the others."""
    rows = [
        (
            comparison.line.label,
            format_metric(comparison.metric, comparison.measured),
            "; ".join(comparison.line.reductions),
        )
        for comparison in compare_with_published(experiment, "published clusters", ["silhouette"])
    ]
    if rows:
        print_table(["Segment method", "Silhouette", "Reductions"], rows)
        click.echo()


def _describe_published(comparison: MetricComparison) -> str:
    """The published figure with its place in the paper, or nothing if there is none."""
    if comparison.published is None:
        return ""
    source = comparison.published.source
    if comparison.published.is_quoted:
        source += ", quoted"
    return f"{comparison.published_text} ({source})"


def _print_stage_gains(experiment: Experiment) -> None:
    rows = [
        (
            verdict.contrast.label,
            RESEARCH_METRICS[verdict.contrast.metric].label,
            format_metric(verdict.contrast.metric, verdict.gain, signed=True),
            verdict.conclusion,
        )
        for verdict in contrast_verdicts(experiment)
    ]
    print_table(["Stage", "Measure", "Gain", "Verdict"], rows)


def _print_unsound_splits(experiment: Experiment) -> None:
    """Print the AUC with sound and with unsound splits, if the experiment compares those."""
    rows = [
        (
            comparison.line.label,
            format_metric(comparison.metric, comparison.measured),
            "sound" if comparison.is_sound else "unsound",
        )
        for comparison in compare_with_published(experiment, "misleading", ["roc_auc"])
    ]
    if rows:
        click.echo()
        print_table(["How a score can mislead", "AUC", ""], rows)
