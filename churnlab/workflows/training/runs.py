"""Carry out a request, and store its run."""

import math
from collections.abc import Iterable
from typing import Any

from churnlab.data.dataset import Dataset, check_has_features
from churnlab.data.schema import Role, Schema
from churnlab.errors import InputError
from churnlab.evaluation.splits import split_dataset
from churnlab.models.catalogue import find_model
from churnlab.models.classifiers.balancing import BALANCING_LABELS
from churnlab.models.entry import EPOCH
from churnlab.models.published.systems import SYSTEMS
from churnlab.models.training import duration, protocol
from churnlab.models.training.cluster.connection import (
    DaskCluster,
    configured_cluster_address,
    connect_to_cluster,
)
from churnlab.progress import Progress
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.segments.catalogue import DEFAULT_SEGMENT_METHOD, SEGMENT_METHODS
from churnlab.segments.segmenter import SegmentRecipe
from churnlab.segments.sweep import SweepPlan, run_sweep
from churnlab.text import format_count, lower_first, quote_names, unique_name
from churnlab.workflows.datasets.storing import open_dataset
from churnlab.workflows.training.research import replicate
from churnlab.workflows.training.versions import library_versions
from churnlab.workspace.records.datasets import (
    Replication,
    Request,
    ResearchRequest,
    Run,
    SegmentRequest,
    SegmentRun,
    StoredDataset,
    TrainRequest,
    TrainRun,
    utc_now,
)
from churnlab.workspace.store import Workspace, new_id, split_key

_PLANNED = ("seed", "segments", "trials", "balance", "read_orders", "value", "tenure")


def run_request(workspace: Workspace, request: Request, progress: Progress) -> Run | Replication:
    """A background job, which trains on the cluster that the dashboard was started with."""
    if isinstance(request, SegmentRequest):
        return run_segmentation(workspace, request, progress)
    if isinstance(request, ResearchRequest):
        return replicate(workspace, request, progress)
    with connect_to_cluster(configured_cluster_address()) as cluster:
        return run_training(workspace, request, progress, cluster)


def request_title(request: Request) -> str:
    """What a request's job and run are called."""
    if isinstance(request, ResearchRequest):
        return request.title
    if isinstance(request, SegmentRequest):
        columns = f" on {format_count(len(request.columns), 'column')}" if request.columns else ""
        return (
            "Segments" if request.method == DEFAULT_SEGMENT_METHOD else request.method_label
        ) + columns
    extras = ["segments"] * bool(request.segments) + ["chosen columns"] * bool(
        request.added_selection
    )
    extras += [lower_first(BALANCING_LABELS[request.balance])] if request.balance else []
    published = " (as published)" * (request.preset == "paper")
    return (
        find_model(request.model).label
        + published
        + (f" with {' and '.join(extras)}" if extras else "")
    )


def train_requests(
    stored: StoredDataset, model: str, with_baselines: bool, **settings: Any
) -> list[TrainRequest]:
    """The model's request, and then those of its paper's baselines."""
    entry, money = find_model(model), stored.assumptions
    if settings.get("preset") == "paper" and entry.paper_preset is None:
        raise InputError(
            f"{entry.label} has no published settings. Those that do are {quote_names(SYSTEMS)}."
        )
    if with_baselines and not entry.baselines:
        raise InputError(
            f"{entry.label} has no baselines of its own. Those that do are {quote_names(SYSTEMS)}."
        )
    if settings.get("epochs") and entry.learner.step_name != EPOCH:
        raise InputError(
            f"{entry.label} has no epochs to set. Leave that out, or choose a network."
        )
    if settings.get("time_steps") is not None and "time_steps" not in entry.learner.fixed_settings:
        raise InputError(
            f"{entry.label} reads no time steps. Leave that out, or choose a recurrent network."
        )
    common = {"dataset": stored.id, "roles": stored.roles, **settings}
    value = (
        {"value": money.source, "tenure": money.tenure_column} if entry.learner.reads_value else {}
    )
    others = [
        {"model": name} | ({} if find_model(name).paper_preset else {"preset": "quick"})
        for name in entry.baselines
    ]
    owns: list[dict[str, Any]] = [{"model": model} | value, *others * with_baselines]
    return [TrainRequest.model_validate(common | own) for own in owns]


def run_segmentation(
    workspace: Workspace, request: SegmentRequest, progress: Progress
) -> SegmentRun:
    check_has_features(request.roles)
    ks = range(request.smallest_k, request.largest_k + 1)
    plan = SweepPlan(
        SEGMENT_METHODS[request.method], request.used_columns, ks, request.seed, request.preset
    )
    found = run_sweep(open_dataset(workspace, request), plan, progress)
    progress.update(stage="Saving")
    about = _about(workspace, request, progress)
    run = SegmentRun(request=request, sweep=found.sweep, k=found.sweep.suggested_k, **about)
    workspace.add_segment_run(run, found)
    return run


def run_training(
    workspace: Workspace,
    request: TrainRequest,
    progress: Progress,
    cluster: DaskCluster | None = None,
    dataset: Dataset | None = None,
) -> TrainRun:
    """`opened` is the request's dataset, if the caller has it at hand."""
    check_has_features(request.roles)
    entry = request.catalogue_entry
    budget = request.seconds_allowed
    shared: dict[str, Any] = {name: getattr(request, name) for name in _PLANNED} | {
        "cluster": cluster
    }
    plan = protocol.TrainPlan(
        entry,
        OPTIMIZERS[entry.optimizer],
        selection=request.added_selection,
        budget=budget,
        **shared,
    )
    progress.update(stage="Setting test rows aside")
    dataset, key = dataset or open_dataset(workspace, request), split_key(request.roles)
    split = workspace.get_or_create_split(request.dataset, key, lambda: split_dataset(dataset))
    if request.preset == "paper" and math.isinf(budget):
        progress.expect_remaining(
            duration.estimate_training_seconds(entry, dataset, request.trials)
        )
    training = protocol.train(dataset, split, plan, progress)
    progress.update(stage="Saving")
    reports = tuple(model.report for model in training.models)
    search = {
        "trials": training.trials,
        "failures": training.failures,
        "selections": training.selections,
    }
    run = TrainRun(
        request=request, split=key, models=reports, **search, **_about(workspace, request, progress)
    )
    workspace.add_train_run(run, training.models, training.hazard)
    return run


def expected_seconds(workspace: Workspace, request: TrainRequest) -> float:
    """The budget, or what the published settings should take if that is less."""
    budget = request.seconds_allowed
    if request.preset == "paper":
        return min(
            budget,
            duration.estimate_training_seconds(
                request.catalogue_entry, open_dataset(workspace, request), request.trials
            ),
        )
    if math.isinf(budget):
        raise InputError(
            "A number of trials lifts the time limit, so there is no estimate. Give a budget too."
        )
    return budget


def segment_columns(roles: Schema, names: Iterable[str]) -> tuple[str, ...]:
    """The named columns, as the file spells them and in its order."""
    wanted = [roles.column(name) for name in names]
    if unusable := [column for column in wanted if column not in roles.features]:
        first = unusable[0]
        repair = (
            "Add --include for it too."
            if first.role is Role.EXCLUDED
            else "Choose from the other columns."
        )
        raise InputError(
            f"Segments cannot use {quote_names([first.name])} ({lower_first(first.reason)}). {repair}"
        )
    return tuple(column.name for column in roles.features if column in wanted)


def segment_recipe(run: SegmentRun, roles: Schema) -> SegmentRecipe:
    """The run's method and k, on those of its columns that the model may see."""
    allowed = {column.name for column in roles.features}
    columns = tuple(column.name for column in run.request.used_columns if column.name in allowed)
    if not columns:
        raise InputError(
            f"None of the columns behind {quote_names([run.name])} is in use here. Find segments again."
        )
    return SegmentRecipe(
        method=run.request.method, k=run.k, columns=columns, preset=run.request.preset
    )


def _about(workspace: Workspace, request: Request, progress: Progress) -> dict[str, Any]:
    return {
        "id": new_id(),
        "name": unique_name(
            request_title(request), [run.name for run in workspace.runs(request.dataset)]
        ),
        "created": utc_now(),
        "seconds": progress.elapsed,
        "stopped": progress.stop_requested,
        "versions": library_versions(),
    }
