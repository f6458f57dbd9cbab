"""Commands that read customer files: inspect, segment, train and score."""

import math
import re
from pathlib import Path
from typing import Any

import click

from churnlab.cli.options import Given, given_options, reading_options
from churnlab.cli.terminal import json_option, print_json, print_table, watched
from churnlab.data.export import to_csv
from churnlab.data.files.grid import File
from churnlab.data.origin import Origin, Reading
from churnlab.data.summary import about_rows
from churnlab.errors import InputError
from churnlab.models.catalogue import AUTO, MODELS
from churnlab.search.optimizers import DEFAULT_OPTIMIZER, OPTIMIZERS
from churnlab.segments.catalogue import DEFAULT_METHOD, LARGEST_K, SEGMENT_METHODS
from churnlab.text import counted, duration, listed, percent
from churnlab.workflows import runs, scoring
from churnlab.workflows.datasets import add_upload
from churnlab.workspace.records import LARGEST_SEED, SegmentRequest, SegmentRun, TrainRequest
from churnlab.workspace.store import Workspace

_seed = click.option("--seed", type=click.IntRange(0, LARGEST_SEED), default=0, help="Fixes every random choice.")


@click.command()
@given_options
@json_option
def inspect(given: Given, as_json: bool) -> None:
    """Show how files are understood. Nothing is stored."""
    upload, dataset = given.read()
    schema, outcome = dataset.schema, dataset.schema.outcome
    positives = int((dataset.labels == 1).sum()) if outcome else None
    # A table built from a log holds each customer twice. The rows that models learn from are the ones to count.
    rows = int((dataset.labels >= 0).sum()) if schema.built_from and outcome else dataset.rows
    notes = [*dataset.table.notes, *about_rows(dataset), *filter(None, [schema.no_outcome] * (outcome is None))]
    if as_json:
        described = [column.model_dump(include={"name", "role", "reason"}) for column in schema.columns]
        about: dict[str, Any] = {
            "target": outcome and outcome.column,
            "positive": outcome and outcome.positive,
            "positives": positives,
        }
        about |= {"kind": outcome and outcome.kind, "customers": dataset.distinct_ids}
        about["leaks"] = [column.name for column in schema.columns if column.leak]
        return print_json({"rows": rows, **about, "columns": described, "notes": notes, **_about_files(upload.origin)})
    found = f"{outcome.column} is {outcome.positive}, a {outcome.kind}, in {positives:,}" if outcome else "no outcome"
    files = [f"{file.name}: {file.description}." for file in upload.origin.files]
    click.echo("\n".join([f"{counted(rows, 'row')}; {found}.", *files, *notes]))
    return print_table(["Column", "Role", "Reason"], [(c.name, c.role.value, c.reason) for c in schema.columns])


def _about_files(origin: Origin) -> dict[str, Any]:
    files = [file.model_dump(exclude={"sheets"}) for file in origin.files]
    chosen = origin.purchases.used.model_dump(mode="json", include={"cutoff", "window"}) if origin.purchases else {}
    return {"files": files, "log": origin.counts | chosen or None}


def _seconds(context: click.Context, parameter: click.Parameter, seconds: float | None) -> float | None:
    if seconds is not None and not 0 < seconds < math.inf:
        raise click.BadParameter("give a number of seconds above zero.")
    return seconds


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
@_seed
@json_option
def segment(given: Given, method: str, ks: tuple[int, int], seed: int, as_json: bool) -> None:
    """Find segments, and store the run."""
    workspace = Workspace()
    with watched() as progress:
        upload, dataset = given.read()
        stored = add_upload(workspace, upload, dataset.schema, given.files).id
        request = SegmentRequest(
            dataset=stored, roles=dataset.schema, method=method, smallest_k=ks[0], largest_k=ks[1], seed=seed
        )
        run = runs.segment(workspace, request, progress)
    solution = run.sweep.solution(run.k)
    sizes, names = [p.size for p in solution.profiles], [p.name for p in solution.profiles]
    if as_json:
        return print_json(
            {"run": run.id, "k": run.k, "silhouette": solution.silhouette, "sizes": sizes, "names": names}
        )
    weak = " The structure is weak." if solution.weak else ""
    click.echo(f"Run {run.id}: {run.k} segments, silhouette {solution.silhouette:.2f}.{weak}")
    rates = ["" if p.outcome_rate is None else percent(p.outcome_rate) for p in solution.profiles]
    return print_table(
        ["Segment", "Customers", "Outcome rate"], zip(names, map("{:,}".format, sizes), rates, strict=True)
    )


@click.command()
@given_options
@click.option("--model", type=click.Choice(list(MODELS)), default=AUTO.name, show_default=True)
@click.option("--optimizer", type=click.Choice(list(OPTIMIZERS)), default=DEFAULT_OPTIMIZER, show_default=True)
@click.option(
    "--budget", type=float, callback=_seconds, metavar="SECONDS", help="For the whole command. By default 60."
)
@click.option("--trials", type=click.IntRange(1), help="How many candidates to try. Alone, it lifts the budget.")
@click.option("--segments", metavar="RUN", help="Give the model this run's segments as a column.")
@_seed
@json_option
def train(given: Given, segments: str | None, as_json: bool, **settings: Any) -> None:
    """Tune and test a model, and store the run."""
    workspace = Workspace()
    with watched() as progress:
        upload, dataset = given.read()
        dataset.schema.required_outcome()
        recipe = runs.segment_recipe(_segment_run(workspace, segments), dataset.schema) if segments else None
        stored = add_upload(workspace, upload, dataset.schema, given.files).id
        request = TrainRequest(dataset=stored, roles=dataset.schema, segments=recipe, **settings)
        run = runs.train(workspace, request, progress)
    judged = run.models[0].assessment
    if as_json:
        figures = {"metrics": judged.test, "intervals": judged.intervals, "threshold": judged.threshold}
        about = {"beats_chance": judged.beats_chance, "trials": len(run.trials), "seconds": run.seconds}
        return print_json({"run": run.id, **figures, **about})
    click.echo(f"Run {run.id}: {counted(len(run.trials), 'candidate')} in {duration(run.seconds)}.")
    if not judged.beats_chance:
        click.echo("Nothing was found: this model cannot be told apart from guessing.")
    rows = [
        (model.label, model.assessment.test["roc_auc"], *model.assessment.intervals["roc_auc"]) for model in run.models
    ]
    return print_table(
        ["Model", "Test AUC", "95% interval"], [(m, f"{a:.3f}", f"{lo:.3f} to {hi:.3f}") for m, a, lo, hi in rows]
    )


def _segment_run(workspace: Workspace, run_id: str) -> SegmentRun:
    run = workspace.run(run_id)
    if not isinstance(run, SegmentRun):
        raise InputError(f"{listed([run.name])} is a model. --segments takes a run of churnlab segment.")
    return run


@click.command()
@click.argument("run")
@reading_options
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The CSV file to write.")
@click.option("--model", help="Score with one of the run's comparison models, such as logistic.")
@json_option
def score(run: str, files: list[File], reading: Reading, out: Path, model: str | None, as_json: bool) -> None:
    """Write each customer's probability of the outcome."""
    if out.exists() and any(out.samefile(file.path) for file in files):
        raise InputError(f"--out would overwrite {listed([out.name])}, the customer file. Give another name.")
    with watched() as progress:
        progress.update(stage="Scoring")
        workspace = Workspace()
        scores = scoring.score(workspace, run, scoring.read_for_scoring(workspace, run, files, reading), model)
        progress.raise_if_stopped()
    out.write_bytes(to_csv(scores))
    if as_json:
        return print_json({"run": run, "rows": len(scores), "out": str(out)})
    return click.echo(f"Scored {counted(len(scores), 'customer')} into {out}.")
