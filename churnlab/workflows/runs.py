"""Carry out a request, and store its run."""

import math
from collections.abc import Iterable
from typing import Any

from churnlab.data.dataset import Dataset, check_usable
from churnlab.data.schema import Role, Schema
from churnlab.errors import InputError
from churnlab.evaluation.splits import split_of
from churnlab.models import estimate, protocol
from churnlab.models.balance import BALANCES
from churnlab.models.catalogue import find_model
from churnlab.models.entry import EPOCH
from churnlab.models.scheduler import Cluster, configured_address, connected
from churnlab.models.systems import SYSTEMS
from churnlab.progress import Progress
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.segments.catalogue import DEFAULT_METHOD, SEGMENT_METHODS
from churnlab.segments.segmenter import SegmentRecipe
from churnlab.segments.sweep import SweepPlan, sweep
from churnlab.text import counted, listed, lower_first, unused
from churnlab.workflows.datasets import open_dataset
from churnlab.workflows.research import replicate
from churnlab.workflows.versions import versions
from churnlab.workspace.records import (
    Replication,
    Request,
    ResearchRequest,
    Run,
    SegmentRequest,
    SegmentRun,
    StoredDataset,
    TrainRequest,
    TrainRun,
    now,
)
from churnlab.workspace.store import Workspace, new_id, split_key

_PLANNED = ("seed", "segments", "trials", "balance", "read_orders", "value", "tenure")


def carry_out(workspace: Workspace, request: Request, progress: Progress) -> Run | Replication:
    """A background job, which trains on the cluster that the dashboard was started with."""
    if isinstance(request, SegmentRequest):
        return segment(workspace, request, progress)
    if isinstance(request, ResearchRequest):
        return replicate(workspace, request, progress)
    with connected(configured_address()) as cluster:
        return train(workspace, request, progress, cluster)


def title(request: Request) -> str:
    """What a request's job and run are called."""
    if isinstance(request, ResearchRequest):
        return request.title
    if isinstance(request, SegmentRequest):
        columns = f" on {counted(len(request.columns), 'column')}" if request.columns else ""
        return ("Segments" if request.method == DEFAULT_METHOD else request.method_label) + columns
    extras = ["segments"] * bool(request.segments) + ["chosen columns"] * bool(request.added_selection)
    extras += [lower_first(BALANCES[request.balance])] if request.balance else []
    published = " (as published)" * (request.preset == "paper")
    return find_model(request.model).label + published + (f" with {' and '.join(extras)}" if extras else "")


def train_requests(stored: StoredDataset, model: str, with_baselines: bool, **settings: Any) -> list[TrainRequest]:
    """The model's request, and then those of its paper's baselines."""
    entry, money = find_model(model), stored.assumptions
    if settings.get("preset") == "paper" and entry.paper is None:
        raise InputError(f"{entry.label} has no published settings. Those that do are {listed(SYSTEMS)}.")
    if with_baselines and not entry.baselines:
        raise InputError(f"{entry.label} has no baselines of its own. Those that do are {listed(SYSTEMS)}.")
    if settings.get("epochs") and entry.tuned.step != EPOCH:
        raise InputError(f"{entry.label} has no epochs to set. Leave that out, or choose a network.")
    if settings.get("time_steps") is not None and "time_steps" not in entry.tuned.fixed:
        raise InputError(f"{entry.label} reads no time steps. Leave that out, or choose a recurrent network.")
    common = {"dataset": stored.id, "roles": stored.roles, **settings}
    value = {"value": money.source, "tenure": money.tenure_column} if entry.tuned.reads_value else {}
    others = [{"model": name} | ({} if find_model(name).paper else {"preset": "quick"}) for name in entry.baselines]
    owns: list[dict[str, Any]] = [{"model": model} | value, *others * with_baselines]
    return [TrainRequest.model_validate(common | own) for own in owns]


def segment(workspace: Workspace, request: SegmentRequest, progress: Progress) -> SegmentRun:
    check_usable(request.roles)
    ks = range(request.smallest_k, request.largest_k + 1)
    plan = SweepPlan(SEGMENT_METHODS[request.method], request.used_columns, ks, request.seed, request.preset)
    found = sweep(open_dataset(workspace, request), plan, progress)
    progress.update(stage="Saving")
    about = _about(workspace, request, progress)
    run = SegmentRun(request=request, sweep=found.sweep, k=found.sweep.suggested_k, **about)
    workspace.add_segment_run(run, found)
    return run


def train(
    workspace: Workspace,
    request: TrainRequest,
    progress: Progress,
    cluster: Cluster | None = None,
    opened: Dataset | None = None,
) -> TrainRun:
    """`opened` is the request's dataset, if the caller has it at hand."""
    check_usable(request.roles)
    entry = request.entry
    budget = request.seconds_allowed
    shared: dict[str, Any] = {name: getattr(request, name) for name in _PLANNED} | {"cluster": cluster}
    plan = protocol.TrainPlan(
        entry, OPTIMIZERS[entry.optimizer], selection=request.added_selection, budget=budget, **shared
    )
    progress.update(stage="Setting test rows aside")
    dataset, key = opened or open_dataset(workspace, request), split_key(request.roles)
    split = workspace.shared_split(request.dataset, key, lambda: split_of(dataset))
    if request.preset == "paper" and math.isinf(budget):
        progress.expect(estimate.expected_seconds(entry, dataset, request.trials))
    training = protocol.train(dataset, split, plan, progress)
    progress.update(stage="Saving")
    reports = tuple(model.report for model in training.models)
    search = {"trials": training.trials, "failures": training.failures, "selections": training.selections}
    run = TrainRun(request=request, split=key, models=reports, **search, **_about(workspace, request, progress))
    workspace.add_train_run(run, training.models, training.hazard)
    return run


def expected_seconds(workspace: Workspace, request: TrainRequest) -> float:
    """The budget, or what the published settings should take if that is less."""
    budget = request.seconds_allowed
    if request.preset == "paper":
        return min(budget, estimate.expected_seconds(request.entry, open_dataset(workspace, request), request.trials))
    if math.isinf(budget):
        raise InputError("A number of trials lifts the time limit, so there is no estimate. Give a budget too.")
    return budget


def segment_columns(roles: Schema, names: Iterable[str]) -> tuple[str, ...]:
    """The named columns, as the file spells them and in its order."""
    wanted = [roles.column(name) for name in names]
    if unusable := [column for column in wanted if column not in roles.features]:
        first = unusable[0]
        repair = "Add --include for it too." if first.role is Role.EXCLUDED else "Choose from the other columns."
        raise InputError(f"Segments cannot use {listed([first.name])} ({lower_first(first.reason)}). {repair}")
    return tuple(column.name for column in roles.features if column in wanted)


def segment_recipe(run: SegmentRun, roles: Schema) -> SegmentRecipe:
    """The run's method and k, on those of its columns that the model may see."""
    allowed = {column.name for column in roles.features}
    columns = tuple(column.name for column in run.request.used_columns if column.name in allowed)
    if not columns:
        raise InputError(f"None of the columns behind {listed([run.name])} is in use here. Find segments again.")
    return SegmentRecipe(method=run.request.method, k=run.k, columns=columns, preset=run.request.preset)


def _about(workspace: Workspace, request: Request, progress: Progress) -> dict[str, Any]:
    return {
        "id": new_id(),
        "name": unused(title(request), [run.name for run in workspace.runs(request.dataset)]),
        "created": now(),
        "seconds": progress.elapsed,
        "stopped": progress.stop_requested,
        "versions": versions(),
    }
