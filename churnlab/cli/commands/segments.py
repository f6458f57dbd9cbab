"""Commands about segments: segment and assign."""

import re
from pathlib import Path
from typing import Any, get_args

import click

from churnlab.cli.options import (
    check_output_paths,
    dataset_options,
    file_options,
    out_option,
    seed_option,
)
from churnlab.cli.terminal import json_option, print_json, print_table, show_progress
from churnlab.data.files.export import to_csv
from churnlab.data.files.formats.base import InputFile
from churnlab.data.origin import ReadOptions
from churnlab.segments.catalogue import (
    DEFAULT_SEGMENT_METHOD,
    MAX_SEGMENTS,
    SEGMENT_METHODS,
    Preset,
)
from churnlab.segments.indices import QUALITY_INDICES
from churnlab.text import format_count, format_percent
from churnlab.workflows.datasets.spec import DatasetSpec
from churnlab.workflows.datasets.storing import open_dataset
from churnlab.workflows.scoring import segments
from churnlab.workflows.scoring.scores import read_for_scoring
from churnlab.workflows.training import runs
from churnlab.workspace.records.datasets import SegmentRequest, SegmentRun
from churnlab.workspace.store import Workspace


def _k_range(context: click.Context, parameter: click.Parameter, text: str) -> tuple[int, int]:
    ends = re.fullmatch(r"(\d+)(?:-(\d+))?", text)
    low, high = (int(ends[1]), int(ends[2] or ends[1])) if ends else (0, 0)
    if not 2 <= low <= high <= MAX_SEGMENTS:
        raise click.BadParameter(
            f"give a number or a rising range between 2 and {MAX_SEGMENTS}, such as 4 or 2-9."
        )
    return low, high


@click.command()
@dataset_options
@click.option(
    "--method",
    type=click.Choice(list(SEGMENT_METHODS)),
    default=DEFAULT_SEGMENT_METHOD,
    show_default=True,
)
@click.option(
    "--k",
    "ks",
    default="2-9",
    show_default=True,
    callback=_k_range,
    help="The numbers of segments to try.",
)
@click.option(
    "--column",
    "names",
    metavar="COLUMN",
    multiple=True,
    help="Segment on this column. Repeat for more.",
)
@click.option(
    "--preset",
    type=click.Choice(get_args(Preset)),
    default="quick",
    help="paper is as published, and slow.",
)
@seed_option
@json_option
def segment(
    given: DatasetSpec, ks: tuple[int, int], names: tuple[str, ...], as_json: bool, **settings: Any
) -> None:
    """Find segments, and store the run."""
    workspace = Workspace()
    with show_progress() as progress:
        upload, dataset = given.read()
        columns = runs.segment_columns(dataset.schema, names) if names else None
        stored = given.store(workspace, upload, dataset).id
        request = SegmentRequest(
            dataset=stored,
            roles=dataset.schema,
            smallest_k=ks[0],
            largest_k=ks[1],
            columns=columns,
            **settings,
        )
        run = runs.run_segmentation(workspace, request, progress)
    return print_json(_described(run)) if as_json else _print(run)


def _described(run: SegmentRun) -> dict[str, Any]:
    solution, columns = (
        run.sweep.solution(run.k),
        [column.name for column in run.request.used_columns],
    )
    found = {
        "k": run.k,
        "silhouette": solution.silhouette,
        "sizes": solution.sizes,
        "names": solution.names,
    }
    measured = {
        "indices": solution.scores,
        "measured_on": run.sweep.sample_size,
        "fuzzifier": solution.fuzzifier,
    }
    weights = [dict(zip(columns, row, strict=True)) for row in solution.weights] or None
    return {"run": run.id, **found, **measured, "columns": columns, "weights": weights}


def _print(run: SegmentRun) -> None:
    solution, sweep = run.sweep.solution(run.k), run.sweep
    weak = " The structure is weak." if solution.is_weak else ""
    click.echo(f"Run {run.id}: {run.k} segments, silhouette {solution.silhouette:.2f}.{weak}")
    if caveats := sweep.caveats(run.k):
        click.echo(caveats)
    rates = [
        "" if p.outcome_rate is None else format_percent(p.outcome_rate) for p in solution.profiles
    ]
    sizes = map("{:,}".format, solution.sizes)
    print_table(
        ["Segment", "Customers", "Outcome rate in the file"],
        zip(solution.names, sizes, rates, strict=True),
    )
    sample = (
        f"a sample of {sweep.sample_size:,}" if sweep.sample_size < sweep.customer_count else "all"
    )
    measured = [
        (QUALITY_INDICES[name], value)
        for name, value in solution.scores.items()
        if value is not None
    ]
    click.echo()
    print_table(
        ["Index", "Value", "Customers"],
        [
            (index.label, index.format_value(value), sample if index.sampled else "all")
            for index, value in measured
        ],
    )


@click.command()
@click.argument("run")
@file_options
@out_option
@click.option(
    "--k", type=int, help="The number of segments. By default the one chosen for the run."
)
@json_option
def assign(
    run: str, files: list[InputFile], reading: ReadOptions, out: Path, k: int | None, as_json: bool
) -> None:
    """Put the customers of a new file into a run's segments."""
    check_output_paths([out], files)
    with show_progress() as progress:
        progress.update(stage="Assigning")
        workspace = Workspace()
        found = segments.open_segment_run(workspace, run)
        table = read_for_scoring(workspace, run, files, reading)
        assigned = segments.assign_segments(
            workspace, found, open_dataset(workspace, found.request), table, k
        )
        progress.raise_if_stopped()
    out.write_bytes(to_csv(assigned))
    if as_json:
        return print_json({"run": run, "k": k or found.k, "rows": len(assigned), "out": str(out)})
    return click.echo(
        f"Assigned {format_count(assigned['segment'].count(), 'customer')} into {out}."
    )
