"""The `replicate` command, which reruns a paper's experiment.

An experiment is a list of cells, each of which is one measurement of a model or a segment method.
An exhibit is one table or chart of their results. `research/experiment.py` defines both.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, get_args

import click

from churnlab.cli.input_options import dataset_options
from churnlab.cli.options import OUTPUT_PATH
from churnlab.cli.output_files import check_output_paths, write_files
from churnlab.cli.terminal import json_option, print_json, print_table, print_warning, show_progress
from churnlab.data.dataset import Dataset
from churnlab.data.intake import group_files_by_dataset
from churnlab.errors import InputError
from churnlab.research.cells import ClusteringCell
from churnlab.research.comparison import MetricComparison, compare_with_published, paper_metrics
from churnlab.research.experiment import Exhibit, Experiment
from churnlab.research.metrics import CLUSTER_INDICES, RESEARCH_METRICS, format_metric
from churnlab.research.papers import PAPERS
from churnlab.research.public_files import identify_public_file
from churnlab.research.verdicts import Verdict, contrast_verdicts, rank_tests
from churnlab.workflows.datasets.spec import DatasetSpec
from churnlab.workflows.training import research
from churnlab.workspace.records.requests import ResearchRequest
from churnlab.workspace.records.runs import Replication
from churnlab.workspace.store import Workspace


class _PreparedRequest(NamedTuple):
    """The request for one experiment, with its dataset, which need not be read again."""

    request: ResearchRequest
    dataset: Dataset


@click.command()
@click.argument("paper", type=click.Choice(list(PAPERS)), metavar="PAPER")
@dataset_options
@click.option(
    "--full", is_flag=True, help="More rows, candidates and seeds. It can take an hour for a file."
)
@click.option(
    "--cell",
    type=click.IntRange(0),
    help="Only run this cell again, and show it beside its stored figures.",
)
@click.option("--out", type=OUTPUT_PATH, help="Also write the results to this JSON file.")
@json_option
def replicate(
    spec: DatasetSpec, paper: str, full: bool, cell: int | None, out: Path | None, as_json: bool
) -> None:
    """Run a paper's experiment on each dataset among the files. After a stop, the same command
    goes on.

    PAPER is pso-composite, aoafs-hdlcp, dbn-hbl-boa-drnn, csvw-deep-inferrer or cvlv.
    """
    if out and cell is not None:
        raise InputError(
            "--out writes a whole run, and --cell runs one step of it. Give one of the two."
        )
    check_output_paths([out], spec.files)
    workspace = Workspace()
    prepared = _prepare_requests(workspace, spec, paper, full)
    if cell is not None:
        if len(prepared) > 1:
            raise InputError("A cell belongs to one dataset. Give only that dataset's files.")
        _rerun_cell(workspace, prepared[0].request, cell, as_json)
        return

    replications = _run_experiments(workspace, prepared)
    if out:
        write_files({out: research.replications_to_json(replications)})
    if as_json:
        print_json(_replications_json(workspace, paper, replications))
    else:
        for replication in replications:
            _print_replication(replication, _file_name(workspace, replication))


def _prepare_requests(
    workspace: Workspace, spec: DatasetSpec, paper: str, full: bool
) -> list[_PreparedRequest]:
    """Store each dataset among the files, and build the request for its experiment.

    All files are read and checked before any is stored, so that a mistake shows at once.
    """
    file_groups = group_files_by_dataset(spec.files, spec.read_options, identify_public_file)
    dataset_specs = [replace(spec, files=files) for files in file_groups]
    uploads_and_datasets = [dataset_spec.read() for dataset_spec in dataset_specs]
    for _, dataset in uploads_and_datasets:
        PAPERS[paper].check_schema(dataset.schema)
    prepared = []
    for dataset_spec, (upload, dataset) in zip(dataset_specs, uploads_and_datasets, strict=True):
        stored = dataset_spec.store(workspace, upload, dataset)
        prepared.append(_PreparedRequest(research.research_request(stored, paper, full), dataset))
    return prepared


def _run_experiments(workspace: Workspace, prepared: list[_PreparedRequest]) -> list[Replication]:
    """Run the experiments in turn. After Ctrl+C, the last one that is returned is unfinished."""
    replications = []
    for request, dataset in prepared:
        with show_progress(from_start=False) as progress:
            replication = research.replicate(workspace, request, progress, dataset)
        replications.append(replication)
        if replication.stopped:
            click.echo("Stopped. The same command goes on from here.", err=True)
            break
    return replications


def _rerun_cell(
    workspace: Workspace, request: ResearchRequest, cell_number: int, as_json: bool
) -> None:
    """Measure one cell again, and print its scores beside the stored ones."""
    with show_progress() as progress:
        stored, measured = research.rerun_cell(workspace, request, cell_number, progress)
    if as_json:
        print_json(
            {
                "cell": cell_number,
                "stored": stored.scores,
                "measured": measured.scores,
                "failure": measured.failure,
            }
        )
    elif measured.failure:
        click.echo(f"It could not be measured: {measured.failure}")
    else:
        rows = [
            (RESEARCH_METRICS[metric].label, str(stored.scores.get(metric, "–")), str(score))
            for metric, score in measured.scores.items()
        ]
        print_table(["Figure", "Stored", "Now"], rows)


def _file_name(workspace: Workspace, replication: Replication) -> str:
    """The name of the paper's dataset that this is, or else the name that it is stored under."""
    return replication.experiment.file or workspace.dataset(replication.dataset).name


def _failures(experiment: Experiment) -> list[str]:
    """The message of each cell that could not be measured."""
    return [result.failure for result in experiment.results if result.failure]


def _replications_json(
    workspace: Workspace, paper: str, replications: list[Replication]
) -> dict[str, Any]:
    """All experiments' results in flat lists, in which each entry names its file."""
    metrics = [*paper_metrics(paper), *CLUSTER_INDICES]
    rows = []
    stages = []
    tests = []
    files = []
    for replication in replications:
        experiment = replication.experiment
        file = _file_name(workspace, replication)
        for exhibit in get_args(Exhibit):
            for comparison in compare_with_published(experiment, exhibit, metrics):
                rows.append({"file": file, "exhibit": exhibit, **_comparison_json(comparison)})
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
    }
    if isinstance(line.cell, ClusteringCell):
        return {**row, "k": line.cell.k, "seed": line.cell.seed}
    return {**row, "learned": line.measurement.learned}


def _verdict_json(verdict: Verdict) -> dict[str, Any]:
    return {
        "stage": verdict.contrast.label,
        "metric": verdict.contrast.metric,
        "verdict": verdict.conclusion,
        "gain": verdict.gain,
        "interval": verdict.interval,
    }


def _print_replication(replication: Replication, file_name: str) -> None:
    experiment = replication.experiment
    click.echo("\n".join([f"\n{replication.name} on {file_name}", *experiment.notes, ""]))
    _print_scores(experiment, metric=PAPERS[replication.request.paper].metrics[0])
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
        )
        for comparison in compare_with_published(experiment, "scores", [metric])
    ]
    if rows:
        print_table([RESEARCH_METRICS[metric].label, "Published", "Measured"], rows)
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
            format_metric(verdict.contrast.metric, verdict.gain, signed=True),
            verdict.conclusion,
        )
        for verdict in contrast_verdicts(experiment)
    ]
    print_table(["Stage", "Gain", "Verdict"], rows)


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
