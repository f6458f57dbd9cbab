"""The `replicate` command, which reruns a paper's experiment.

An experiment is a list of cells, each of which is one measurement of a model or a segment method.
An exhibit is one table or chart of their results. `research/experiment.py` defines both.
"""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import click

from churnlab.cli.input_options import dataset_options
from churnlab.cli.options import OUTPUT_PATH
from churnlab.cli.output_files import check_output_paths, write_files
from churnlab.cli.replication_output import print_replication, replications_json
from churnlab.cli.terminal import json_option, print_json, print_table, show_progress
from churnlab.data.dataset import Dataset
from churnlab.data.intake import group_files_by_dataset
from churnlab.errors import InputError
from churnlab.models.catalogue import MODELS
from churnlab.research.metrics import RESEARCH_METRICS
from churnlab.research.papers import PAPERS
from churnlab.research.public_files import identify_public_file
from churnlab.segments.catalogue import SEGMENT_METHODS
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
@click.option(
    "--reuse",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A file that --out wrote. Its results are taken over where the cells are the same.",
)
@click.option(
    "--again",
    type=click.Choice([*MODELS, *SEGMENT_METHODS]),
    multiple=True,
    metavar="NAME",
    help="With --reuse, measure this model or segment method again. It can be repeated.",
)
@click.option("--out", type=OUTPUT_PATH, help="Also write the results to this JSON file.")
@json_option
def replicate(
    spec: DatasetSpec,
    paper: str,
    full: bool,
    cell: int | None,
    reuse: Path | None,
    again: tuple[str, ...],
    out: Path | None,
    as_json: bool,
) -> None:
    """Run a paper's experiment on each dataset among the files. After a stop, the same command
    goes on.

    PAPER is pso-composite, aoafs-hdlcp, dbn-hbl-boa-drnn, csvw-deep-inferrer or cvlv.
    """
    if out and cell is not None:
        raise InputError(
            "--out writes a whole run, and --cell runs one step of it. Give one of the two."
        )
    if reuse and cell is not None:
        raise InputError("--reuse is for a whole run, and --cell runs one step of it. Give one.")
    if again and not reuse:
        raise InputError("--again names what not to take over. Give --reuse too.")
    check_output_paths([out], spec.files)
    earlier = research.EarlierResults(research.read_replications(reuse), again) if reuse else None
    workspace = Workspace()
    prepared = _prepare_requests(workspace, spec, paper, full)
    if cell is not None:
        if len(prepared) > 1:
            raise InputError("A cell belongs to one dataset. Give only that dataset's files.")
        _rerun_cell(workspace, prepared[0].request, cell, as_json)
        return

    replications = _run_experiments(workspace, prepared, earlier)
    if out:
        write_files({out: research.replications_to_json(replications)})
    if as_json:
        print_json(replications_json(workspace, paper, replications))
    else:
        for replication in replications:
            print_replication(workspace, replication)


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


def _run_experiments(
    workspace: Workspace, prepared: list[_PreparedRequest], earlier: research.EarlierResults | None
) -> list[Replication]:
    """Run the experiments in turn. After Ctrl+C, the last one that is returned is unfinished."""
    replications = []
    for request, dataset in prepared:
        with show_progress(from_start=False) as progress:
            replication = research.replicate(workspace, request, progress, dataset, earlier)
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
