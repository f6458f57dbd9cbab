"""The train command."""

import math
from typing import Any

import click

from churnlab.cli.options import cluster_option, dataset_options, seed_option
from churnlab.cli.terminal import json_option, print_json, print_table, show_progress, window_json
from churnlab.data.dataset import Dataset
from churnlab.errors import StoppedError
from churnlab.models.catalogue import AUTO, MODELS
from churnlab.models.classifiers.balancing import BALANCING_LABELS
from churnlab.models.features.selection import DEFAULT_SUBSETS, SelectionRecipe, times_kept
from churnlab.models.training.cluster.connection import connect_to_cluster
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.text import format_count, format_duration, format_rough_duration, quote_names
from churnlab.value.assumptions import EVER
from churnlab.value.outcome_window import window_of
from churnlab.workflows.datasets.spec import DatasetSpec
from churnlab.workflows.scoring.segments import open_segment_run
from churnlab.workflows.training import runs
from churnlab.workspace.records.datasets import TrainRequest, TrainRun
from churnlab.workspace.store import Workspace


def _seconds(
    context: click.Context, parameter: click.Parameter, seconds: float | None
) -> float | None:
    if seconds is not None and not 0 < seconds < math.inf:
        raise click.BadParameter("give a number of seconds above zero.")
    return seconds


@click.command()
@dataset_options
@click.option(
    "--model",
    type=click.Choice(list(MODELS)),
    default=AUTO.name,
    metavar="NAME",
    help="See churnlab models.",
)
@click.option(
    "--optimizer", type=click.Choice(list(OPTIMIZERS)), help="By default the paper's, or else pso."
)
@click.option(
    "--budget",
    type=float,
    callback=_seconds,
    metavar="SECONDS",
    help="By default 60, or 120 for a paper's system.",
)
@click.option(
    "--trials",
    type=click.IntRange(1),
    help="How many candidates to try. Alone, it lifts the budget.",
)
@click.option(
    "--preset",
    type=click.Choice(["quick", "paper"]),
    default="quick",
    help="paper: published settings.",
)
@click.option(
    "--estimate", is_flag=True, help="Say how long the run would take, and do not start it."
)
@click.option(
    "--with-baselines",
    is_flag=True,
    help="Then train each of the paper's baselines, with the same options.",
)
@click.option(
    "--balance",
    type=click.Choice(list(BALANCING_LABELS)),
    help="Balance the outcomes, in training rows only.",
)
@click.option("--epochs", type=click.IntRange(1), help="The most epochs of a network.")
@click.option(
    "--time-steps",
    type=click.IntRange(0),
    help="Steps in which a network reads a row; 0 for one a column.",
)
@click.option(
    "--read-orders/--no-read-orders",
    default=True,
    help="In a log, recurrent networks read the last orders.",
)
@click.option("--segments", metavar="RUN", help="Give the model this run's segments as a column.")
@click.option("--select-columns", is_flag=True, help="Keep only the columns that earn their place.")
@click.option(
    "--subsets",
    type=click.IntRange(1),
    help=f"How many sets of columns to try. By default {DEFAULT_SUBSETS}.",
)
@cluster_option
@seed_option
@json_option
def train(
    given: DatasetSpec, estimate: bool, cluster: str | None, as_json: bool, **options: Any
) -> None:
    """Tune and test a model, and store the run."""
    workspace, done = Workspace(), []
    workers = click.get_current_context().with_resource(
        connect_to_cluster(None if estimate else cluster)
    )
    with show_progress() as progress:
        dataset, requests = _requests(workspace, given, **options)
        if estimate or requests[0].preset == "paper":
            seconds = sum(runs.expected_seconds(workspace, request) for request in requests)
            click.echo(
                f"This should take {format_rough_duration(seconds)}.", err=not estimate or as_json
            )
        if estimate:
            return print_json({"expected_seconds": seconds}) if as_json else None
        done.append(runs.run_training(workspace, requests[0], progress, workers, dataset))
    for request in requests[1:]:
        if done[-1].stopped:
            break
        try:
            with show_progress(from_start=False) as progress:
                done.append(runs.run_training(workspace, request, progress, workers, dataset))
        except StoppedError:
            break
    for run in (run for run in done if run.failures):
        click.echo(
            f"Warning: {format_count(len(run.failures), 'candidate')} failed: {run.failures[0].message}",
            err=True,
        )
    if as_json:
        window = window_of(dataset.schema, workspace.dataset(requests[0].dataset).assumptions)
        return print_json(
            _figures(done[0])
            | window_json(window, dataset.as_of)
            | {"baselines": [_figures(run) for run in done[1:]]}
        )
    return _print(done)


def _requests(
    workspace: Workspace,
    given: DatasetSpec,
    segments: str | None,
    select_columns: bool,
    subsets: int | None,
    **settings: Any,
) -> tuple[Dataset, list[TrainRequest]]:
    upload, dataset = given.read()
    dataset.schema.required_outcome()
    if given.left_within == EVER and not dataset.source.is_built:
        click.echo(
            "Warning: no tenure column was found, so the scores only rank. Name one with --tenure.",
            err=True,
        )
    recipe = (
        runs.segment_recipe(open_segment_run(workspace, segments), dataset.schema)
        if segments
        else None
    )
    stored = given.store(workspace, upload, dataset)
    selection = (
        SelectionRecipe(subsets=subsets or DEFAULT_SUBSETS) if select_columns or subsets else None
    )
    return dataset, runs.train_requests(stored, segments=recipe, selection=selection, **settings)


def _figures(run: TrainRun) -> dict[str, Any]:
    judged, kept = run.models[0].assessment, times_kept(run.selections)
    figures = {"metrics": judged.test, "intervals": judged.intervals, "threshold": judged.threshold}
    about = {"beats_chance": judged.beats_chance, "trials": len(run.trials), "seconds": run.seconds}
    chosen = (
        {"kept": kept, "subsets": len(run.selections[0].tried)}
        if kept
        else {"kept": None, "subsets": None}
    )
    return {
        "run": run.id,
        "model": run.request.model,
        **figures,
        **about,
        "failed": len(run.failures),
        **chosen,
    }


def _print(done: list[TrainRun]) -> None:
    first, *baselines = done
    click.echo(
        f"Run {first.id}: {format_count(len(first.trials), 'candidate')} in {format_duration(first.seconds)}."
    )
    if kept := times_kept(first.selections):
        click.echo(
            f"Kept by at least one of the {len(first.selections)} fits: {quote_names(kept, max_names=30)}."
        )
    if not first.models[0].assessment.beats_chance:
        click.echo("Nothing was found: this model cannot be told apart from guessing.")
    judged = [(model.label, model.assessment) for model in first.models]
    judged += [(f"{run.name} (run {run.id})", run.models[0].assessment) for run in baselines]
    rows = [(name, one.test["roc_auc"], *one.intervals["roc_auc"]) for name, one in judged]
    print_table(
        ["Model", "Test AUC", "95% interval"],
        [(m, f"{a:.3f}", f"{lo:.3f} to {hi:.3f}") for m, a, lo, hi in rows],
    )
