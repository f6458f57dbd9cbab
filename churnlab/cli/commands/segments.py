"""The `segment` command, which finds segments, and `assign`, which applies them to a new file."""

import re
from pathlib import Path
from typing import Any, get_args

import click
from click.core import ParameterSource

from churnlab.cli import rfm_output
from churnlab.cli.input_options import dataset_options, file_options
from churnlab.cli.options import OUTPUT_PATH, out_option, seed_option
from churnlab.cli.output_files import (
    check_output_paths,
    check_table_format,
    check_table_paths,
    write_tables,
)
from churnlab.cli.terminal import json_option, print_json, print_table, show_progress
from churnlab.data.files.input_file import InputFile
from churnlab.data.origin import ReadOptions
from churnlab.errors import InputError
from churnlab.report.wording import rfm_words
from churnlab.segments.catalogue import MAX_SEGMENTS, METHOD_DESCRIPTIONS, RFM, Preset
from churnlab.segments.indices import QUALITY_INDICES
from churnlab.segments.solutions import SegmentSolution, SweepSummary
from churnlab.text import format_count, format_percent
from churnlab.value.outcome_window import window_of
from churnlab.window import Window
from churnlab.workflows.datasets.spec import DatasetSpec
from churnlab.workflows.datasets.storing import open_dataset
from churnlab.workflows.scoring.rfm_moves import moves_since_cutoff, moves_to_later_file
from churnlab.workflows.scoring.scores import read_for_scoring
from churnlab.workflows.scoring.segments import assign_segments, open_segment_run
from churnlab.workflows.training.requests import choose_segment_method, segment_columns
from churnlab.workflows.training.runs import run_segmentation
from churnlab.workspace.records.requests import SegmentRequest
from churnlab.workspace.records.runs import SegmentRun
from churnlab.workspace.store import Workspace

_movers_option = click.option(
    "--movers",
    "movers_path",
    type=OUTPUT_PATH,
    help="For RFM groups, also write the customers who changed group to this file.",
)
_MOVERS_NEED_RFM = "--movers lists who changed RFM group, and these segments are not RFM groups."


def _parse_k_range(
    context: click.Context, parameter: click.Parameter, text: str
) -> tuple[int, int]:
    """Turn "2-9", or a single number, into the smallest and the largest number of segments."""
    match = re.fullmatch(r"(?P<smallest>\d+)(?:-(?P<largest>\d+))?", text)
    if match:
        smallest = int(match["smallest"])
        largest = int(match["largest"] or smallest)
        if 2 <= smallest <= largest <= MAX_SEGMENTS:
            return smallest, largest
    raise click.BadParameter(
        f"give a number or a rising range between 2 and {MAX_SEGMENTS}, such as 4 or 2-9."
    )


@click.command()
@dataset_options
@click.option(
    "--method",
    type=click.Choice(list(METHOD_DESCRIPTIONS)),
    help="The default is kmeans, but rfm for a purchase log without --k or --column.",
)
@click.option(
    "--k",
    "k_range",
    default="2-9",
    show_default=True,
    callback=_parse_k_range,
    help="The numbers of segments to try.",
)
@click.option(
    "--column",
    "column_names",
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
@_movers_option
@json_option
def segment(
    spec: DatasetSpec,
    method: str | None,
    k_range: tuple[int, int],
    column_names: tuple[str, ...],
    preset: Preset,
    seed: int,
    movers_path: Path | None,
    as_json: bool,
) -> None:
    """Find segments, and store the run."""
    workspace = Workspace()
    smallest_k, largest_k = k_range
    has_k = click.get_current_context().get_parameter_source("k_range") != ParameterSource.DEFAULT
    if movers_path:
        check_output_paths([movers_path], spec.files)
        check_table_format(movers_path)
    with show_progress() as progress:
        upload, dataset = spec.read()
        # A column or a method that cannot be used is refused before the dataset is stored.
        columns = segment_columns(dataset.schema, column_names) if column_names else None
        method = choose_segment_method(dataset.schema, method, has_k or bool(columns))
        if movers_path and method != RFM.name:
            raise InputError(_MOVERS_NEED_RFM)
        stored = spec.store(workspace, upload, dataset)
        request = SegmentRequest(
            dataset=stored.id,
            roles=dataset.schema,
            smallest_k=smallest_k,
            largest_k=largest_k,
            columns=columns,
            method=method,
            preset=preset,
            seed=seed,
        )
        run = run_segmentation(workspace, request, progress, dataset)
    if movers_path:
        check_table_paths([movers_path], spec.files, workspace, run.id)
        moves = moves_since_cutoff(workspace, run, dataset, workspace.sweep_tables(run.id))
        if moves is None:
            raise InputError(
                "This log has no earlier day to compare with, so leave out --movers. To compare "
                f"it with a later log, use churnlab assign {run.id}."
            )
        write_tables({movers_path: moves.full_list(moves.rows())})
    if as_json:
        print_json(_run_json(run))
    elif run.request.is_rfm:
        _print_rfm_run(run, window_of(stored.roles, stored.assumptions))
    else:
        _print_run(run)


def _run_json(run: SegmentRun) -> dict[str, Any]:
    solution = run.sweep.solution(run.k)
    columns = [column.name for column in run.request.used_columns]
    weights = [dict(zip(columns, row, strict=True)) for row in solution.weights]
    return {
        "run": run.id,
        "method": run.request.method,
        "k": run.k,
        "silhouette": solution.silhouette,
        "sizes": solution.sizes,
        "names": solution.names,
        "indices": solution.scores,
        "measured_on": run.sweep.sample_size,
        "fuzzifier": solution.fuzzifier,
        "columns": columns,
        "weights": weights or None,
        "rfm": rfm_output.groups_json(solution),
        "moves": rfm_output.moves_json(solution, solution.rfm.moves if solution.rfm else None),
    }


def _print_rfm_run(run: SegmentRun, window: Window | None) -> None:
    solution = run.sweep.solution(run.k)
    assert solution.rfm
    click.echo(f"Run {run.id}: RFM groups. {rfm_words.headline(solution)}.")
    rfm_output.print_groups(solution, window)
    if solution.rfm.moves:
        rfm_output.print_moves(solution, solution.rfm.moves)


def _print_run(run: SegmentRun) -> None:
    solution = run.sweep.solution(run.k)
    summary = f"Run {run.id}: {run.k} segments, silhouette {solution.silhouette:.2f}."
    if solution.is_weak:
        summary += " The structure is weak."
    click.echo(summary)
    caveats = run.sweep.caveats(run.k)
    if caveats:
        click.echo(caveats)
    _print_segments(solution)
    click.echo()
    _print_indices(solution, run.sweep)


def _print_segments(solution: SegmentSolution) -> None:
    rows = []
    for name, profile in zip(solution.names, solution.profiles, strict=True):
        rate = "" if profile.outcome_rate is None else format_percent(profile.outcome_rate)
        rows.append((name, f"{profile.size:,}", rate))
    print_table(["Segment", "Customers", "Outcome rate in the file"], rows)


def _print_indices(solution: SegmentSolution, sweep: SweepSummary) -> None:
    """Print each index of cluster quality that the method has, and whom it was measured on."""
    rows = []
    for name, score in solution.scores.items():
        if score is None:
            continue
        index = QUALITY_INDICES[name]
        measured_on = "all"
        if index.sampled and sweep.sample_size < sweep.customer_count:
            measured_on = f"a sample of {sweep.sample_size:,}"
        rows.append((index.label, index.format_value(score), measured_on))
    print_table(["Index", "Value", "Customers"], rows)


@click.command()
@click.argument("run")
@file_options()
@out_option
@click.option(
    "--k", type=int, help="The number of segments. By default the one chosen for the run."
)
@_movers_option
@json_option
def assign(
    run: str,
    files: list[InputFile],
    read_options: ReadOptions,
    out: Path,
    k: int | None,
    movers_path: Path | None,
    as_json: bool,
) -> None:
    """Put the customers of a new file into a run's segments."""
    workspace = Workspace()
    check_table_paths([out, movers_path], files, workspace, run)
    with show_progress() as progress:
        progress.update(stage="Assigning")
        segment_run = open_segment_run(workspace, run)
        if movers_path and not segment_run.request.is_rfm:
            raise InputError(_MOVERS_NEED_RFM)
        table = read_for_scoring(workspace, run, files, read_options)
        first_dataset = open_dataset(workspace, segment_run.request)
        assignments = assign_segments(workspace, segment_run, first_dataset, table, k)
        tables = {out: assignments}
        moves = None
        if segment_run.request.is_rfm:
            moves = moves_to_later_file(workspace, segment_run, first_dataset, table)
            if movers_path:
                tables[movers_path] = moves.full_list(moves.rows())
        progress.raise_if_stopped()
    write_tables(tables)
    if as_json:
        print_json(
            {
                "run": run,
                "k": k or segment_run.k,
                "rows": len(assignments),
                "out": str(out),
                "moves": rfm_output.moves_json(moves.solution, moves.counts) if moves else None,
            }
        )
        return
    # A customer whose columns are all empty gets no segment, and is not counted.
    customers = format_count(assignments["segment"].count(), "customer")
    click.echo(f"Assigned {customers} into {out}.")
    if moves:
        rfm_output.print_moves(moves.solution, moves.counts)
