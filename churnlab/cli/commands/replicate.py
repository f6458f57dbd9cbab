"""The replicate command."""

from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import click

from churnlab.cli.options import OUTPUT_PATH, check_output_paths, dataset_options
from churnlab.cli.terminal import json_option, print_json, print_table, show_progress
from churnlab.data.dataset import Dataset
from churnlab.data.intake import group_files_by_dataset
from churnlab.errors import InputError
from churnlab.research.cells import ClusteringCell
from churnlab.research.comparison import MetricComparison, compare_with_published, paper_metrics
from churnlab.research.experiment import Exhibit
from churnlab.research.metrics import CLUSTER_INDICES, RESEARCH_METRICS, format_metric
from churnlab.research.paper import identify_public_file
from churnlab.research.papers import PAPERS
from churnlab.research.verdicts import contrast_verdicts, rank_tests
from churnlab.workflows.datasets.spec import DatasetSpec
from churnlab.workflows.training import research
from churnlab.workspace.records.datasets import Replication, ResearchRequest
from churnlab.workspace.store import Workspace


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
    given: DatasetSpec, paper: str, full: bool, cell: int | None, out: Path | None, as_json: bool
) -> None:
    """Run a paper's experiment on each dataset among the files. After a stop, the same command goes on.

    PAPER is pso-composite, aoafs-hdlcp, dbn-hbl-boa-drnn, csvw-deep-inferrer or cvlv.
    """
    if out and cell is not None:
        raise InputError(
            "--out writes a whole run, and --cell runs one step of it. Give one of the two."
        )
    check_output_paths([out], given.files)
    workspace, done = Workspace(), []
    asked = _requests(workspace, given, paper, full)
    if cell is not None:
        return _one_cell(workspace, [request for request, _ in asked], cell, as_json)
    for request, dataset in asked:
        with show_progress(from_start=False) as progress:
            done.append(research.replicate(workspace, request, progress, dataset))
        if done[-1].stopped:
            click.echo("Stopped. The same command goes on from here.", err=True)
            break
    if out:
        out.write_bytes(research.replications_to_json(done))
    named = {one.id: one.experiment.file or workspace.dataset(one.dataset).name for one in done}
    if as_json:
        return print_json(_figures(paper, done, named))
    for one in done:
        _print(one, named[one.id])
    return None


def _requests(
    workspace: Workspace, given: DatasetSpec, paper: str, full: bool
) -> list[tuple[ResearchRequest, Dataset]]:
    """All files are read before the first experiment, so that a mistake shows at once."""
    groups = [
        replace(given, files=files)
        for files in group_files_by_dataset(given.files, given.read_options, identify_public_file)
    ]
    read = [(group, *group.read()) for group in groups]
    for _, _, dataset in read:
        PAPERS[paper].check_schema(dataset.schema)
    return [
        (research.research_request(group.store(workspace, upload, dataset), paper, full), dataset)
        for group, upload, dataset in read
    ]


def _one_cell(
    workspace: Workspace, requests: list[ResearchRequest], number: int, as_json: bool
) -> None:
    if len(requests) > 1:
        raise InputError("A cell belongs to one dataset. Give only that dataset's files.")
    with show_progress() as progress:
        stored, again = research.rerun_cell(workspace, requests[0], number, progress)
    if as_json:
        return print_json(
            {
                "cell": number,
                "stored": stored.scores,
                "measured": again.scores,
                "failure": again.failure,
            }
        )
    if again.failure:
        return click.echo(f"It could not be measured: {again.failure}")
    rows = [
        (RESEARCH_METRICS[n].label, f"{stored.scores.get(n, '–')}", f"{value}")
        for n, value in again.scores.items()
    ]
    return print_table(["Figure", "Stored", "Now"], rows)


def _figures(paper: str, done: list[Replication], named: dict[str, str]) -> dict[str, Any]:
    parts: dict[str, list[dict[str, Any]]] = {
        "rows": [],
        "stages": [],
        "rank_tests": [],
        "files": [],
    }
    for one in done:
        experiment, file = one.experiment, {"file": named[one.id]}
        for exhibit in get_args(Exhibit):
            found = compare_with_published(
                experiment, exhibit, [*paper_metrics(paper), *CLUSTER_INDICES]
            )
            parts["rows"] += [file | {"exhibit": exhibit} | _row(each) for each in found]
        for verdict in contrast_verdicts(experiment):
            about = {
                "stage": verdict.contrast.label,
                "metric": verdict.contrast.metric,
                "verdict": verdict.conclusion,
            }
            parts["stages"].append(
                file | about | {"gain": verdict.gain, "interval": verdict.interval}
            )
        parts["rank_tests"] += [file | vars(test) for test in rank_tests(experiment)]
        failures = [result.failure for result in experiment.results if result.failure]
        counts = {
            "cells": len(experiment.cells),
            "measured": len(experiment.results),
            "failures": failures,
        }
        parts["files"].append(file | counts | {"notes": experiment.notes, "seconds": one.seconds})
    return {"paper": paper, "size": done[0].request.size, "finished": not done[-1].stopped, **parts}


def _row(found: MetricComparison) -> dict[str, Any]:
    printed, cell = found.published, found.line.cell
    return {
        "model": found.model,
        "label": found.line.label,
        "metric": found.metric,
        "published": printed and printed.value,
        "source": printed and printed.source,
        "quoted": bool(printed and printed.is_quoted),
        "measured": found.measured,
        "interval": found.interval,
        "sound": found.is_sound,
        "cell": found.line.cell_number,
        **(
            {"k": cell.k, "seed": cell.seed}
            if isinstance(cell, ClusteringCell)
            else {"learned": found.line.measurement.learned}
        ),
    }


def _print(one: Replication, name: str) -> None:
    experiment, metric = one.experiment, PAPERS[one.request.paper].metrics[0]
    click.echo("\n".join([f"\n{one.name} on {name}", *experiment.notes, ""]))
    if scores := compare_with_published(experiment, "scores", [metric]):
        rows = [(c.line.label, _published(c), format_metric(metric, c.measured)) for c in scores]
        print_table([RESEARCH_METRICS[metric].label, "Published", "Measured"], rows)
        click.echo()
    gains = [
        (v.contrast.label, format_metric(v.contrast.metric, v.gain, signed=True), v.conclusion)
        for v in contrast_verdicts(experiment)
    ]
    print_table(["Stage", "Gain", "Verdict"], gains)
    if flawed := compare_with_published(experiment, "misleading", ["roc_auc"]):
        click.echo()
        rows = [
            (
                c.line.label,
                format_metric(c.metric, c.measured),
                "sound" if c.is_sound else "unsound",
            )
            for c in flawed
        ]
        print_table(["How a score can mislead", "AUC", ""], rows)
    if failures := [result.failure for result in experiment.results if result.failure]:
        click.echo(
            f"Warning: {len(failures)} of the steps could not be measured: {failures[0]}", err=True
        )


def _published(found: MetricComparison) -> str:
    if (printed := found.published) is None:
        return ""
    return f"{found.published_text} ({printed.source}{', quoted' * printed.is_quoted})"
