"""Commands that read customer files: inspect, train and score."""

import math
from pathlib import Path
from typing import Any

import click

from churnlab.cli.options import Given, check_output, given_options, out_option, reading_options, seed_option
from churnlab.cli.terminal import json_option, print_json, print_table, watched
from churnlab.data.export import to_csv
from churnlab.data.files.grid import File
from churnlab.data.origin import Origin, Reading
from churnlab.data.summary import about_rows
from churnlab.models.catalogue import AUTO, MODELS
from churnlab.models.selection import SUBSETS, SelectionRecipe, times_kept
from churnlab.search.optimizers import DEFAULT_OPTIMIZER, OPTIMIZERS
from churnlab.text import counted, duration, listed
from churnlab.workflows import runs, scoring
from churnlab.workflows.datasets import add_upload
from churnlab.workflows.segments import segment_run
from churnlab.workspace.records import TrainRequest
from churnlab.workspace.store import Workspace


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


@click.command()
@given_options
@click.option("--model", type=click.Choice(list(MODELS)), default=AUTO.name, show_default=True)
@click.option("--optimizer", type=click.Choice(list(OPTIMIZERS)), default=DEFAULT_OPTIMIZER, show_default=True)
@click.option(
    "--budget", type=float, callback=_seconds, metavar="SECONDS", help="For the whole command. By default 60."
)
@click.option("--trials", type=click.IntRange(1), help="How many candidates to try. Alone, it lifts the budget.")
@click.option("--segments", metavar="RUN", help="Give the model this run's segments as a column.")
@click.option("--select-columns", is_flag=True, help="Keep only the columns that earn their place.")
@click.option("--subsets", type=click.IntRange(1), help=f"How many sets of columns to try. By default {SUBSETS}.")
@seed_option
@json_option
def train(
    given: Given, segments: str | None, select_columns: bool, subsets: int | None, as_json: bool, **settings: Any
) -> None:
    """Tune and test a model, and store the run."""
    workspace = Workspace()
    with watched() as progress:
        upload, dataset = given.read()
        dataset.schema.required_outcome()
        recipe = runs.segment_recipe(segment_run(workspace, segments), dataset.schema) if segments else None
        stored = add_upload(workspace, upload, dataset.schema, given.files).id
        selection = SelectionRecipe(subsets=subsets or SUBSETS) if select_columns or subsets else None
        request = TrainRequest(dataset=stored, roles=dataset.schema, segments=recipe, selection=selection, **settings)
        run = runs.train(workspace, request, progress)
    judged, kept = run.models[0].assessment, times_kept(run.selections)
    if run.failures:
        click.echo(f"Warning: {counted(len(run.failures), 'candidate')} failed: {run.failures[0].message}", err=True)
    if as_json:
        figures = {"metrics": judged.test, "intervals": judged.intervals, "threshold": judged.threshold}
        about = {"beats_chance": judged.beats_chance, "trials": len(run.trials), "seconds": run.seconds}
        chosen = {"kept": kept, "subsets": len(run.selections[0].tried)} if kept else {"kept": None, "subsets": None}
        return print_json({"run": run.id, **figures, **about, "failed": len(run.failures), **chosen})
    click.echo(f"Run {run.id}: {counted(len(run.trials), 'candidate')} in {duration(run.seconds)}.")
    if kept:
        click.echo(f"Kept by at least one of the {len(run.selections)} fits: {listed(kept, most=30)}.")
    if not judged.beats_chance:
        click.echo("Nothing was found: this model cannot be told apart from guessing.")
    rows = [
        (model.label, model.assessment.test["roc_auc"], *model.assessment.intervals["roc_auc"]) for model in run.models
    ]
    return print_table(
        ["Model", "Test AUC", "95% interval"], [(m, f"{a:.3f}", f"{lo:.3f} to {hi:.3f}") for m, a, lo, hi in rows]
    )


@click.command()
@click.argument("run")
@reading_options
@out_option
@click.option("--model", help="Score with one of the run's comparison models, such as logistic.")
@json_option
def score(run: str, files: list[File], reading: Reading, out: Path, model: str | None, as_json: bool) -> None:
    """Write each customer's probability of the outcome."""
    check_output(out, files)
    with watched() as progress:
        progress.update(stage="Scoring")
        workspace = Workspace()
        scores = scoring.score(workspace, run, scoring.read_for_scoring(workspace, run, files, reading), model)
        progress.raise_if_stopped()
    out.write_bytes(to_csv(scores))
    if as_json:
        return print_json({"run": run, "rows": len(scores), "out": str(out)})
    return click.echo(f"Scored {counted(len(scores), 'customer')} into {out}.")
