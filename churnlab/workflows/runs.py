"""Carry out a request, and store its run."""

import math
from importlib.metadata import version
from typing import Any

from churnlab import __version__
from churnlab.data.dataset import check_usable
from churnlab.data.schema import Schema
from churnlab.errors import InputError
from churnlab.evaluation.splits import make_split
from churnlab.models import protocol
from churnlab.models.catalogue import find_model
from churnlab.models.features import SegmentRecipe
from churnlab.progress import Progress
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.segments.sweep import sweep
from churnlab.text import listed, unused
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
        return "Segments"
    return find_model(request.model).label + (" with segments" if request.segments else "")


def segment(workspace: Workspace, request: SegmentRequest, progress: Progress) -> SegmentRun:
    check_usable(request.roles)
    ks = range(request.smallest_k, request.largest_k + 1)
    dataset = open_dataset(workspace, request)
    result, tables = sweep(dataset, SEGMENT_METHODS[request.method], ks, request.seed, progress)
    progress.update(stage="Saving", saving=True)
    run = SegmentRun(request=request, sweep=result, k=result.suggested_k, **_about(workspace, request, progress))
    workspace.add_segment_run(run, tables)
    return run


def train(workspace: Workspace, request: TrainRequest, progress: Progress) -> TrainRun:
    check_usable(request.roles)
    budget = request.budget or (math.inf if request.trials else DEFAULT_BUDGET)
    entry, optimizer = find_model(request.model), OPTIMIZERS[request.optimizer]
    plan = protocol.Plan(entry, optimizer, request.seed, request.segments, budget, request.trials)
    progress.update(stage="Setting test rows aside")
    dataset, key = open_dataset(workspace, request), split_key(request.roles)
    split = workspace.shared_split(
        request.dataset, key, lambda: make_split(dataset.labels, dataset.customers, dataset.periods)
    )
    training = protocol.train(dataset, split, plan, progress)
    progress.update(stage="Saving")
    reports = tuple(model.report for model in training.models)
    about = _about(workspace, request, progress)
    run = TrainRun(request=request, split=key, models=reports, trials=training.trials, **about)
    workspace.add_train_run(run, training.models)
    return run


def segment_recipe(run: SegmentRun, roles: Schema) -> SegmentRecipe:
    """The run's method and k, on those of its columns that the model may see."""
    allowed = {column.name for column in roles.features}
    columns = tuple(column.name for column in run.request.roles.for_segments if column.name in allowed)
    if not columns:
        raise InputError(f"None of the columns behind {listed([run.name])} is in use here. Find segments again.")
    return SegmentRecipe(method=run.request.method, k=run.k, columns=columns)


def _about(workspace: Workspace, request: Request, progress: Progress) -> dict[str, Any]:
    return {
        "id": new_run_id(),
        "name": unused(title(request), [run.name for run in workspace.runs(request.dataset)]),
        "created": now(),
        "seconds": progress.elapsed,
        "stopped": progress.stop_requested,
        "versions": {"churnlab": __version__} | {library: version(library) for library in _LIBRARIES},
    }
