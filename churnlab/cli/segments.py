"""Commands about segments: segment and assign."""

import re
from pathlib import Path
from typing import Any, get_args

import click

from churnlab.cli.options import check_output, given_options, out_option, reading_options, seed_option
from churnlab.cli.terminal import json_option, print_json, print_table, watched
from churnlab.data.export import to_csv
from churnlab.data.files.grid import File
from churnlab.data.origin import Reading
from churnlab.segments.catalogue import DEFAULT_METHOD, LARGEST_K, SEGMENT_METHODS, Preset
from churnlab.segments.indices import INDICES
from churnlab.text import counted, percent
from churnlab.workflows import runs, segments
from churnlab.workflows.datasets import open_dataset
from churnlab.workflows.given import Given
from churnlab.workflows.scoring import read_for_scoring
from churnlab.workspace.records import SegmentRequest, SegmentRun
from churnlab.workspace.store import Workspace


def _k_range(context: click.Context, parameter: click.Parameter, text: str) -> tuple[int, int]:
    ends = re.fullmatch(r"(\d+)(?:-(\d+))?", text)
    low, high = (int(ends[1]), int(ends[2] or ends[1])) if ends else (0, 0)
    if not 2 <= low <= high <= LARGEST_K:
        raise click.BadParameter(f"give a number or a rising range between 2 and {LARGEST_K}, such as 4 or 2-9.")
    return low, high


@click.command()
@given_options
@click.option("--method", type=click.Choice(list(SEGMENT_METHODS)), default=DEFAULT_METHOD, show_default=True)
@click.option("--k", "ks", default="2-9", show_default=True, callback=_k_range, help="The numbers of segments to try.")
@click.option("--column", "names", metavar="COLUMN", multiple=True, help="Segment on this column. Repeat for more.")
@click.option("--preset", type=click.Choice(get_args(Preset)), default="quick", help="paper is as published, and slow.")
@seed_option
@json_option
def segment(given: Given, ks: tuple[int, int], names: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Find segments, and store the run."""
    workspace = Workspace()
    with watched() as progress:
        upload, dataset = given.read()
        columns = runs.segment_columns(dataset.schema, names) if names else None
        stored = given.store(workspace, upload, dataset).id
        request = SegmentRequest(
            dataset=stored, roles=dataset.schema, smallest_k=ks[0], largest_k=ks[1], columns=columns, **settings
        )
        run = runs.segment(workspace, request, progress)
    return print_json(_described(run)) if as_json else _print(run)


def _described(run: SegmentRun) -> dict[str, Any]:
    solution, columns = run.sweep.solution(run.k), [column.name for column in run.request.used_columns]
    found = {"k": run.k, "silhouette": solution.silhouette, "sizes": solution.sizes, "names": solution.names}
    measured = {"indices": solution.scores, "measured_on": run.sweep.measured, "fuzzifier": solution.fuzzifier}
    weights = [dict(zip(columns, row, strict=True)) for row in solution.weights] or None
    return {"run": run.id, **found, **measured, "columns": columns, "weights": weights}


def _print(run: SegmentRun) -> None:
    solution, sweep = run.sweep.solution(run.k), run.sweep
    weak = " The structure is weak." if solution.weak else ""
    click.echo(f"Run {run.id}: {run.k} segments, silhouette {solution.silhouette:.2f}.{weak}")
    if caveats := sweep.caveats(run.k):
        click.echo(caveats)
    rates = ["" if p.outcome_rate is None else percent(p.outcome_rate) for p in solution.profiles]
    sizes = map("{:,}".format, solution.sizes)
    print_table(["Segment", "Customers", "Outcome rate in the file"], zip(solution.names, sizes, rates, strict=True))
    sample = f"a sample of {sweep.measured:,}" if sweep.measured < sweep.customers else "all"
    measured = [(INDICES[name], value) for name, value in solution.scores.items() if value is not None]
    click.echo()
    print_table(
        ["Index", "Value", "Customers"],
        [(index.label, index.text(value), sample if index.sampled else "all") for index, value in measured],
    )


@click.command()
@click.argument("run")
@reading_options
@out_option
@click.option("--k", type=int, help="The number of segments. By default the one chosen for the run.")
@json_option
def assign(run: str, files: list[File], reading: Reading, out: Path, k: int | None, as_json: bool) -> None:
    """Put the customers of a new file into a run's segments."""
    check_output([out], files)
    with watched() as progress:
        progress.update(stage="Assigning")
        workspace = Workspace()
        found = segments.segment_run(workspace, run)
        table = read_for_scoring(workspace, run, files, reading)
        assigned = segments.assign(workspace, found, open_dataset(workspace, found.request), table, k)
        progress.raise_if_stopped()
    out.write_bytes(to_csv(assigned))
    if as_json:
        return print_json({"run": run, "k": k or found.k, "rows": len(assigned), "out": str(out)})
    return click.echo(f"Assigned {counted(assigned['segment'].count(), 'customer')} into {out}.")
