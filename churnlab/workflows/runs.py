"""Carry out a request, and store its run."""

import math
from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

from churnlab import __version__
from churnlab.data.dataset import check_usable
from churnlab.data.schema import Role, Schema
from churnlab.errors import InputError
from churnlab.evaluation.splits import make_split
from churnlab.models import protocol
from churnlab.models.catalogue import find_model
from churnlab.progress import Progress
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.segments.catalogue import DEFAULT_METHOD, SEGMENT_METHODS
from churnlab.segments.segmenter import SegmentRecipe
from churnlab.segments.sweep import SweepPlan, sweep
from churnlab.text import counted, listed, lower_first, unused
from churnlab.workflows.datasets import open_dataset
from churnlab.workspace.records import (
    DEFAULT_BUDGET,
    Request,
    Run,
    SegmentRequest,
    SegmentRun,
    TrainRequest,
    TrainRun,
    now,
)
from churnlab.workspace.store import Workspace, new_run_id, split_key

_LIBRARIES = ("numpy", "pandas", "scikit-learn", "xgboost", "tensorflow", "keras", "niapy")


def carry_out(workspace: Workspace, request: Request, progress: Progress) -> Run:
    if isinstance(request, SegmentRequest):
        return segment(workspace, request, progress)
    return train(workspace, request, progress)


def title(request: Request) -> str:
    """What a request's job and run are called."""
    if isinstance(request, SegmentRequest):
        columns = f" on {counted(len(request.columns), 'column')}" if request.columns else ""
        return ("Segments" if request.method == DEFAULT_METHOD else request.method_label) + columns
    extras = ["segments"] * bool(request.segments) + ["chosen columns"] * bool(request.selection)
    return find_model(request.model).label + (f" with {' and '.join(extras)}" if extras else "")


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


def train(workspace: Workspace, request: TrainRequest, progress: Progress) -> TrainRun:
    check_usable(request.roles)
    budget = request.budget or (math.inf if request.trials else DEFAULT_BUDGET)
    entry, optimizer = find_model(request.model), OPTIMIZERS[request.optimizer]
    plan = protocol.Plan(entry, optimizer, request.seed, request.segments, request.selection, budget, request.trials)
    progress.update(stage="Setting test rows aside")
    dataset, key = open_dataset(workspace, request), split_key(request.roles)
    split = workspace.shared_split(
        request.dataset, key, lambda: make_split(dataset.labels, dataset.customers, dataset.periods)
    )
    training = protocol.train(dataset, split, plan, progress)
    progress.update(stage="Saving")
    reports = tuple(model.report for model in training.models)
    search = {"trials": training.trials, "failures": training.failures, "selections": training.selections}
    run = TrainRun(request=request, split=key, models=reports, **search, **_about(workspace, request, progress))
    workspace.add_train_run(run, training.models)
    return run


def segment_columns(roles: Schema, names: Iterable[str]) -> tuple[str, ...]:
    """The named columns, as the file spells them and in its order."""
    wanted = [roles.column(name) for name in names]
    if unusable := [column for column in wanted if column not in roles.features]:
        first = unusable[0]
        repair = "Add --include for it too." if first.role is Role.EXCLUDED else "Choose numbers and categories."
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
        "id": new_run_id(),
        "name": unused(title(request), [run.name for run in workspace.runs(request.dataset)]),
        "created": now(),
        "seconds": progress.elapsed,
        "stopped": progress.stop_requested,
        "versions": {"churnlab": __version__} | {library: version(library) for library in _LIBRARIES},
    }
