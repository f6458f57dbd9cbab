"""Carry out a request to find segments or to train a model, and store its run."""

import importlib
import math
from typing import Any

import pandas as pd

from churnlab.data.dataset import Dataset, check_has_features
from churnlab.data.matching import conform_to_dataset
from churnlab.data.table import Table
from churnlab.errors import ChurnlabError, InputError
from churnlab.evaluation.splits import Split, split_dataset
from churnlab.models.catalogue import LEARNERS, MODELS
from churnlab.models.training import protocol
from churnlab.models.training.cluster.connection import (
    DaskCluster,
    configured_cluster_address,
    connect_to_cluster,
)
from churnlab.models.training.duration import estimate_training_seconds
from churnlab.models.training.plan import TrainPlan
from churnlab.progress import Progress
from churnlab.record import Array
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.segments.catalogue import RFM, SEGMENT_METHODS
from churnlab.segments.given_names import with_given_names
from churnlab.segments.rfm.columns import required_rfm_columns
from churnlab.segments.rfm.grouping import find_rfm_groups
from churnlab.segments.solutions import SweepTables
from churnlab.segments.sweep import SweepPlan, run_sweep
from churnlab.text import unique_name
from churnlab.workflows.datasets.storing import open_dataset
from churnlab.workflows.training.campaign_weights import campaign_weights
from churnlab.workflows.training.requests import (
    request_title,
)
from churnlab.workflows.training.research import replicate
from churnlab.workflows.training.versions import library_versions
from churnlab.workspace.identifiers import new_id, split_key
from churnlab.workspace.leaderboard import comparable_runs
from churnlab.workspace.records.base import utc_now
from churnlab.workspace.records.requests import (
    Request,
    ResearchRequest,
    SegmentRequest,
    TrainRequest,
)
from churnlab.workspace.records.runs import Replication, Run, SegmentRun, TrainRun
from churnlab.workspace.segment_runs import open_current_segment_run
from churnlab.workspace.store import Workspace


def run_request(
    workspace: Workspace,
    request: SegmentRequest | TrainRequest | ResearchRequest,
    progress: Progress,
    table: Table | None = None,
) -> Run | Replication:
    """Find segments, train a model or rerun an experiment, for a background job.

    A model is trained on the cluster that the dashboard was started with, if there is one. `table`
    is that of the request's dataset, if the caller has it at hand.
    """
    if isinstance(request, ResearchRequest):
        return replicate(workspace, request, progress)
    dataset = Dataset(table, request.roles) if table else None
    if isinstance(request, SegmentRequest):
        return run_segmentation(workspace, request, progress, dataset)
    with connect_to_cluster(configured_cluster_address()) as cluster:
        return run_training(workspace, request, progress, cluster, dataset, with_first_model=True)


def load_libraries(name: str) -> None:
    """Import what the model or the segment method of this name needs, ahead of its job."""
    if name == RFM.name:
        return
    if name in SEGMENT_METHODS:
        SEGMENT_METHODS[name].build(k=2, seed=0)
        return
    entry = MODELS[name]
    for learner in (entry.learner, *(LEARNERS[member.learner] for member in entry.portfolio)):
        learner.build({})
    if not entry.is_blend:
        OPTIMIZERS[entry.optimizer].build(seed=0)
    if entry.learner.needs_tensorflow:
        importlib.import_module("churnlab.neural.training")


def run_segmentation(
    workspace: Workspace,
    request: SegmentRequest,
    progress: Progress,
    dataset: Dataset | None = None,
) -> SegmentRun:
    """Find the RFM groups, or segments for each number k in the request's range, and store them.

    Parameters
    ----------
    workspace : Workspace
        It holds the request's dataset, and takes the run.
    request : SegmentRequest
        What to do.
    progress : Progress
        It takes the status, and may ask for an early stop.
    dataset : Dataset, optional
        The request's dataset, if the caller has it at hand. Otherwise it is loaded.

    Returns
    -------
    SegmentRun
        The stored run. Segments that the analyst has named before keep their names, and their k
        stays the chosen one. Otherwise that is the suggested k.
    """
    check_has_features(request.roles)
    dataset = dataset or open_dataset(workspace, request)
    if request.is_rfm:
        result = find_rfm_groups(dataset, required_rfm_columns(request.roles), progress)
    else:
        ks = range(request.smallest_k, request.largest_k + 1)
        method = SEGMENT_METHODS[request.method]
        plan = SweepPlan(method, request.used_columns, ks, request.seed, request.preset)
        result = run_sweep(dataset, plan, progress)

    progress.update(stage="Saving")
    run = SegmentRun(
        request=request,
        sweep=result.sweep,
        k=result.sweep.suggested_k,
        **_common_run_fields(workspace, request, progress, request_title(request)),
    )
    if not request.for_comparison:
        run = _with_earlier_names(workspace, run, result.tables, dataset)
    workspace.add_segment_run(run, result)
    return run


def _with_earlier_names(
    workspace: Workspace, run: SegmentRun, tables: SweepTables, dataset: Dataset
) -> SegmentRun:
    """Give a new run the names that the analyst gave to the same segments in the current one."""
    earlier = open_current_segment_run(workspace, run.request.dataset)
    if earlier is None:
        return _as_in_earlier_export(workspace, run, tables, dataset)
    sweep = with_given_names(run.sweep, tables, earlier.sweep, workspace.sweep_tables(earlier.id))
    if earlier.k in sweep.ks and sweep.solution(earlier.k).given_names:
        return run.replace(sweep=sweep, k=earlier.k)
    return run.replace(sweep=sweep)


def _as_in_earlier_export(
    workspace: Workspace, run: SegmentRun, tables: SweepTables, dataset: Dataset
) -> SegmentRun:
    """Give a dataset's first segments the number and the names of those of its project's last."""
    datasets = workspace.projects.of(run.request.dataset).datasets
    before = datasets[: datasets.index(run.request.dataset)]
    earlier = open_current_segment_run(workspace, before[-1]) if before else None
    if earlier is None or earlier.request.method != run.request.method:
        return run
    if earlier.k not in run.sweep.ks:
        return run
    # RFM groups are always the same ten. Other segments are matched by where the customers fall.
    earlier_tables = tables
    if not run.request.is_rfm:
        try:
            old = open_dataset(workspace, earlier.request)
            customers = conform_to_dataset(dataset.table, old, earlier.request.used_columns)
            segmenter = workspace.segmenter(earlier.id, earlier.k)
        except ChurnlabError:
            return run.replace(k=earlier.k)
        segments = segmenter.customer_memberships(customers.features).argmax(axis=1)
        earlier_tables = SweepTables(
            pd.DataFrame({f"segment_{earlier.k}": segments}), tables.sample
        )
    sweep = with_given_names(run.sweep, tables, earlier.sweep, earlier_tables)
    return run.replace(sweep=sweep, k=earlier.k)


def run_training(
    workspace: Workspace,
    request: TrainRequest,
    progress: Progress,
    cluster: DaskCluster | None = None,
    dataset: Dataset | None = None,
    with_first_model: bool = False,
    project_of: str | None = None,
) -> TrainRun:
    """Tune and test a model, and store it.

    Parameters
    ----------
    workspace : Workspace
        It holds the request's dataset, and takes the run.
    request : TrainRequest
        What to do.
    progress : Progress
        It takes the status, and may ask for an early stop. The time budget runs on its clock.
    cluster : DaskCluster, optional
        The cluster on which to fit the candidates.
    dataset : Dataset, optional
        The request's dataset, if the caller has it at hand. Otherwise it is loaded.
    with_first_model : bool, default False
        Whether Auto stores a first model as soon as it has one, if the dataset has no other yet.
    project_of : str, optional
        The ID of a dataset of the project whose campaigns are allowed for, if the request's dataset
        has not joined it yet.

    Returns
    -------
    TrainRun
        The stored run. After an early stop, it has the best model that was found until then.
    """
    check_has_features(request.roles)

    progress.update(stage="Setting test rows aside")
    dataset = dataset or open_dataset(workspace, request)
    split = stored_split(workspace, request.dataset, dataset)
    weights = campaign_weights(workspace, workspace.dataset(request.dataset), dataset, project_of)
    plan = _train_plan(request, cluster, weights)
    if request.preset == "paper" and math.isinf(plan.budget):
        # Without a time budget, the time remaining has to come from an estimate.
        progress.expect_remaining(estimate_training_seconds(plan.entry, dataset, request.trials))
    first_run: TrainRun | None = None

    def store(result: protocol.TrainingResult, title: str, **fields: Any) -> TrainRun:
        run = TrainRun(
            request=request,
            split=split_key(request.roles),
            models=tuple(model.report for model in result.models),
            trials=result.trials,
            failures=result.failures,
            selections=result.selections,
            **_common_run_fields(workspace, request, progress, title),
            **fields,
        )
        workspace.add_train_run(run, result.models, result.hazard)
        return run

    def store_first_model(result: protocol.TrainingResult) -> None:
        nonlocal first_run
        first_run = store(result, f"{request_title(request)} (first model)", is_first_model=True)
        progress.update(has_first_model=True)

    needs_first_model = with_first_model and not _has_model(workspace, request)
    result = protocol.train(
        dataset, split, plan, progress, store_first_model if needs_first_model else None
    )
    progress.update(stage="Saving")
    return store(result, request_title(request), replaces=first_run.id if first_run else None)


def stored_split(workspace: Workspace, dataset_id: str, dataset: Dataset) -> Split:
    """Return the split that all runs on a dataset share, which is made and stored if need be."""
    key = split_key(dataset.schema)
    return workspace.get_or_create_split(dataset_id, key, lambda: split_dataset(dataset))


def _has_model(workspace: Workspace, request: TrainRequest) -> bool:
    """Return whether pages already have a model to show for a request's dataset."""
    return bool(
        comparable_runs(workspace.dataset(request.dataset), workspace.runs(request.dataset))
    )


def expected_seconds(workspace: Workspace, request: TrainRequest) -> float:
    """Return how long training should take: the budget, or less if published settings need less.

    Raises
    ------
    InputError
        If the request has no time limit, and does not use the "paper" preset.
    """
    budget = request.seconds_allowed
    if request.preset == "paper":
        dataset = open_dataset(workspace, request)
        estimate = estimate_training_seconds(request.catalogue_entry, dataset, request.trials)
        return min(budget, estimate)
    if math.isinf(budget):
        raise InputError(
            "A number of trials lifts the time limit, so there is no estimate. Give a budget too."
        )
    return budget


def _train_plan(
    request: TrainRequest, cluster: DaskCluster | None, row_weights: Array | None
) -> TrainPlan:
    """Turn a stored request, which only names things, into the plan that `models` works from."""
    entry = request.catalogue_entry
    return TrainPlan(
        entry=entry,
        optimizer=OPTIMIZERS[entry.optimizer],
        seed=request.seed,
        segments=request.segments,
        selection=request.added_selection,
        budget=request.seconds_allowed,
        trials=request.trials,
        balance=request.balance,
        read_orders=request.read_orders,
        value=request.value,
        tenure=request.tenure,
        cluster=cluster,
        must_tune=entry.is_blend and request.optimizer is not None,
        row_weights=row_weights,
    )


def _common_run_fields(
    workspace: Workspace, request: Request, progress: Progress, title: str
) -> dict[str, Any]:
    """Return the fields that every kind of run has, for one that has just ended."""
    taken_names = [run.name for run in workspace.runs(request.dataset)]
    return {
        "id": new_id(),
        "name": unique_name(title, taken_names),
        "created": utc_now(),
        "seconds": progress.elapsed,
        "stopped": progress.stop_requested,
        "versions": library_versions(),
    }
