"""The `train` command, which tunes and tests a model, and on request its paper's baselines."""

import math
from typing import Any

import click

from churnlab.cli.input_options import dataset_options, project_option
from churnlab.cli.options import cluster_option, seed_option
from churnlab.cli.terminal import (
    json_option,
    print_json,
    print_table,
    print_warning,
    show_progress,
    window_json,
)
from churnlab.cli.warning_output import print_figure_warnings, warn_of_unkept_passwords
from churnlab.data.dataset import Dataset
from churnlab.errors import StoppedError
from churnlab.evaluation.assessment import Assessment
from churnlab.models.catalogue import AUTO, MODELS
from churnlab.models.classifiers.balancing import BALANCING_LABELS
from churnlab.models.features.selection import DEFAULT_SUBSETS, SelectionRecipe, times_kept
from churnlab.models.training.cluster.connection import connect_to_cluster
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.text import format_count, format_duration, format_rough_duration, quote_names
from churnlab.value.assumptions import EVER
from churnlab.value.outcome_window import window_of
from churnlab.workflows.datasets.spec import DatasetSpec
from churnlab.workflows.projects.retraining import store_in_project
from churnlab.workflows.scoring.customers import open_model
from churnlab.workflows.scoring.segments import open_segment_run
from churnlab.workflows.training.requests import segment_recipe, train_requests
from churnlab.workflows.training.runs import expected_seconds, run_training
from churnlab.workspace.records.requests import TrainRequest
from churnlab.workspace.records.runs import TrainRun
from churnlab.workspace.store import Workspace


def _check_seconds(
    context: click.Context, parameter: click.Parameter, seconds: float | None
) -> float | None:
    """Refuse a budget that is not a finite number above zero. Click lets "nan" and "inf" pass."""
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
    callback=_check_seconds,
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
@click.option(
    "--segments",
    "segment_run_id",
    metavar="RUN",
    help="Give the model this run's segments as a column.",
)
@click.option("--select-columns", is_flag=True, help="Keep only the columns that earn their place.")
@click.option(
    "--subsets",
    type=click.IntRange(1),
    help=f"How many sets of columns to try. By default {DEFAULT_SUBSETS}.",
)
@project_option
@cluster_option
@seed_option
@json_option
def train(
    spec: DatasetSpec, estimate: bool, cluster: str | None, as_json: bool, **options: Any
) -> None:
    """Tune and test a model, and store the run."""
    workspace = Workspace()
    # Click closes the connection when the command ends. An estimate needs none.
    connection = connect_to_cluster(None if estimate else cluster)
    workers = click.get_current_context().with_resource(connection)

    with show_progress() as progress:
        dataset, requests = _prepare_requests(workspace, spec, **options)
        main_request, *baseline_requests = requests
        if estimate or main_request.preset == "paper":
            seconds = sum(expected_seconds(workspace, request) for request in requests)
            # Only the result of a plain --estimate goes to standard output.
            is_the_result = estimate and not as_json
            click.echo(f"This should take {format_rough_duration(seconds)}.", err=not is_the_result)
        if estimate:
            if as_json:
                print_json({"expected_seconds": seconds})
            return
        runs = [run_training(workspace, main_request, progress, workers, dataset)]

    # Each baseline has a budget of its own. After Ctrl+C, no further one is started.
    for request in baseline_requests:
        if runs[-1].stopped:
            break
        try:
            with show_progress(from_start=False) as progress:
                runs.append(run_training(workspace, request, progress, workers, dataset))
        except StoppedError:
            break

    _warn_of_failures(runs)
    main_run, *baseline_runs = runs
    model = open_model(workspace, main_run.id, open_dataset=lambda *_: dataset)
    warnings = print_figure_warnings(model.training_customers, with_amounts=False)
    if as_json:
        window = window_of(dataset.schema, workspace.dataset(main_request.dataset).assumptions)
        baselines = [_run_json(run) for run in baseline_runs]
        result = {**_run_json(main_run), **window_json(window, dataset.as_of)}
        print_json({**result, "baselines": baselines, "warnings": warnings})
    else:
        _print_runs(main_run, baseline_runs)


def _prepare_requests(
    workspace: Workspace,
    spec: DatasetSpec,
    project: str | None,
    segment_run_id: str | None,
    select_columns: bool,
    subsets: int | None,
    **settings: Any,
) -> tuple[Dataset, list[TrainRequest]]:
    """Read and store the dataset, and build the model's request, followed by any baselines'.

    `settings` are the command's other options, which `train_requests` takes under the same names.
    """
    upload, dataset = spec.read()
    # This raises if there is no outcome, before anything is stored.
    outcome = dataset.schema.required_outcome()
    if outcome.kind_is_assumed:
        print_warning(f"amounts wait for an answer. {outcome.kind_question} Say so with --kind.")
    if spec.left_within == EVER and not dataset.source.is_built:
        print_warning(
            "no tenure column was found, so the scores only rank. Name one with --tenure."
        )
    segments = None
    if segment_run_id:
        segments = segment_recipe(open_segment_run(workspace, segment_run_id), dataset.schema)
    if project:
        stored = store_in_project(workspace, project, spec, upload, dataset)
        warn_of_unkept_passwords(spec.places)
    else:
        stored = spec.store(workspace, upload, dataset)
    selection = None
    if select_columns or subsets:
        selection = SelectionRecipe(subsets=subsets or DEFAULT_SUBSETS)
    return dataset, train_requests(stored, segments=segments, selection=selection, **settings)


def _warn_of_failures(runs: list[TrainRun]) -> None:
    for run in runs:
        if run.failures:
            candidates = format_count(len(run.failures), "candidate")
            print_warning(f"{candidates} failed: {run.failures[0].message}")


def _run_json(run: TrainRun) -> dict[str, Any]:
    # A run's first model is the one that was asked for. The others are there for comparison.
    assessment = run.models[0].assessment
    kept_columns = times_kept(run.selections)
    return {
        "run": run.id,
        "model": run.request.model,
        "metrics": assessment.test,
        "intervals": assessment.intervals,
        "threshold": assessment.threshold,
        "beats_chance": assessment.beats_chance,
        "trials": len(run.trials),
        "seconds": run.seconds,
        "failed": len(run.failures),
        "kept": kept_columns or None,
        "subsets": len(run.selections[0].tried) if kept_columns else None,
    }


def _print_runs(run: TrainRun, baseline_runs: list[TrainRun]) -> None:
    """Sum up the run, and list the test AUC of its models and of each baseline."""
    candidates = format_count(len(run.trials), "candidate")
    click.echo(f"Run {run.id}: {candidates} in {format_duration(run.seconds)}.")
    kept_columns = times_kept(run.selections)
    if kept_columns:
        names = quote_names(kept_columns, max_names=30)
        click.echo(f"Kept by at least one of the {len(run.selections)} fits: {names}.")
    rows = [_auc_row(model.label, model.assessment) for model in run.models]
    for baseline in baseline_runs:
        rows.append(_auc_row(f"{baseline.name} (run {baseline.id})", baseline.models[0].assessment))
    print_table(["Model", "Test AUC", "95% interval"], rows)


def _auc_row(name: str, assessment: Assessment) -> tuple[str, str, str]:
    low, high = assessment.intervals["roc_auc"]
    return name, f"{assessment.test['roc_auc']:.3f}", f"{low:.3f} to {high:.3f}"
