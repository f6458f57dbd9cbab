"""Build requests from what the analyst asks for, and give them their titles."""

from collections.abc import Iterable
from typing import Any

from churnlab.data.dataset import check_has_features
from churnlab.data.schema import Role, Schema
from churnlab.errors import InputError
from churnlab.models.catalogue import AUTO, find_model
from churnlab.models.classifiers.balancing import BALANCING_LABELS
from churnlab.models.entry import EPOCH, ModelEntry
from churnlab.models.published.systems import SYSTEMS
from churnlab.segments.catalogue import DEFAULT_SEGMENT_METHOD, RFM
from churnlab.segments.rfm.columns import find_rfm_columns, required_rfm_columns
from churnlab.segments.segmenter import SegmentRecipe
from churnlab.text import format_count, lower_first, quote_names
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.requests import (
    RefreshRequest,
    Request,
    ResearchRequest,
    SegmentRequest,
    TrainRequest,
)
from churnlab.workspace.records.runs import SegmentRun
from churnlab.workspace.segment_runs import open_current_segment_run, renewed_request
from churnlab.workspace.store import Workspace

# Up to this size, tuning takes a few seconds, and a first model is on show meanwhile.
_MAX_CELLS_ALWAYS_TUNED = 1_000_000


def analysis_requests(workspace: Workspace, dataset_id: str) -> list[Request]:
    """Build the requests behind Analyse: segments and, if there is an outcome, an Auto model.

    Segments that still fit the dataset's roles are kept, with the names that they have been given.

    Raises
    ------
    InputError
        If no column is in use.
    """
    stored = workspace.dataset(dataset_id)
    roles = stored.roles
    check_has_features(roles)
    requests: list[Request] = []
    segment_run = open_current_segment_run(workspace, dataset_id)
    if segment_run is None:
        method = choose_segment_method(roles)
        requests.append(SegmentRequest(dataset=dataset_id, roles=roles, method=method))
    elif renewed := renewed_request(segment_run, roles):
        requests.append(renewed)
    if roles.outcome:
        is_small = stored.rows * len(roles.model_features) <= _MAX_CELLS_ALWAYS_TUNED
        optimizer = AUTO.optimizer if is_small else None
        requests.append(TrainRequest(dataset=dataset_id, roles=roles, optimizer=optimizer))
    return requests


def train_requests(
    stored: StoredDataset, model: str, with_baselines: bool, **settings: Any
) -> list[TrainRequest]:
    """Build the request to train a model on a dataset, with the dataset's current roles.

    Parameters
    ----------
    stored : StoredDataset
        The dataset.
    model : str
        The model's name in the catalogue.
    with_baselines : bool
        Whether also to train the baselines that a published system's paper compares it with.
    **settings
        Further fields of `TrainRequest`.

    Returns
    -------
    list of TrainRequest
        The model's request, followed by those of any baselines.

    Raises
    ------
    InputError
        If a setting does not apply to this model.
    """
    entry = find_model(model)
    _check_settings_apply(entry, with_baselines, settings)
    common = {"dataset": stored.id, "roles": stored.roles, **settings}

    fields = common | {"model": model}
    if entry.learner.reads_value:
        fields["value"] = stored.assumptions.source
        fields["tenure"] = stored.assumptions.tenure_column
    requests = [TrainRequest.model_validate(fields)]

    if with_baselines:
        for baseline in entry.baselines:
            fields = common | {"model": baseline}
            if find_model(baseline).paper_preset is None:
                fields["preset"] = "quick"
            requests.append(TrainRequest.model_validate(fields))
    return requests


def _check_settings_apply(
    entry: ModelEntry, with_baselines: bool, settings: dict[str, Any]
) -> None:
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


def request_on_snapshots(request: TrainRequest, stored: StoredDataset) -> TrainRequest:
    """Return a request for the same model and search, on the snapshots made from its table."""
    return request.replace(dataset=stored.id, roles=stored.roles, segments=None, tenure=None)


def choose_segment_method(
    roles: Schema, method: str | None = None, has_k_or_columns: bool = False
) -> str:
    """Return the method that was asked for, or else the dataset's default.

    Parameters
    ----------
    roles : Schema
        The dataset's columns.
    method : str, optional
        A key of `METHOD_DESCRIPTIONS`.
    has_k_or_columns : bool, default False
        Whether a number of segments or some columns were chosen, as only clusterers allow.

    Returns
    -------
    str
        The default is RFM groups wherever they are possible, and otherwise k-means.

    Raises
    ------
    InputError
        If RFM groups are asked for where they are not possible.
    """
    if method is None:
        suits_rfm = find_rfm_columns(roles) is not None and not has_k_or_columns
        return RFM.name if suits_rfm else DEFAULT_SEGMENT_METHOD
    if method == RFM.name:
        required_rfm_columns(roles)
        if has_k_or_columns:
            raise InputError(
                "RFM groups are always the same ten, on recency and frequency. Leave out the "
                "number of segments and the columns, or choose another method, such as k-means."
            )
    return method


def segment_columns(roles: Schema, names: Iterable[str]) -> tuple[str, ...]:
    """Return the named columns for a `SegmentRequest`, as the file spells them and in its order.

    Raises
    ------
    InputError
        If a name is not a column's, or if its column is not a feature.
    """
    wanted = [roles.column(name) for name in names]
    features = roles.features
    for column in wanted:
        if column in features:
            continue
        if column.role is Role.EXCLUDED:
            repair = "Add --include for it too."
        else:
            repair = "Choose from the other columns."
        reason = lower_first(column.reason)
        raise InputError(f"Segments cannot use {quote_names([column.name])} ({reason}). {repair}")
    return tuple(column.name for column in features if column in wanted)


def segment_recipe(run: SegmentRun, roles: Schema) -> SegmentRecipe:
    """Return the settings with which a model refits a run's segments, for a `TrainRequest`.

    They have the run's method and number of segments, k, and those of the run's columns that are
    features in `roles`.
    """
    if run.request.is_rfm:
        columns = required_rfm_columns(roles).names
        return SegmentRecipe(
            method=RFM.name, k=run.k, columns=columns, window_days=roles.outcome_days
        )
    feature_names = {column.name for column in roles.features}
    columns = tuple(
        column.name for column in run.request.used_columns if column.name in feature_names
    )
    if not columns:
        raise InputError(
            f"None of the columns behind {quote_names([run.name])} is in use here. "
            "Find segments again."
        )
    return SegmentRecipe(
        method=run.request.method, k=run.k, columns=columns, preset=run.request.preset
    )


def request_title(request: Request) -> str:
    """Return what a request's job and run are called, such as "XGBoost with segments"."""
    if isinstance(request, RefreshRequest):
        return "Refresh"
    if isinstance(request, ResearchRequest):
        return request.title
    if isinstance(request, SegmentRequest):
        return _segment_title(request)
    return _train_title(request)


def _segment_title(request: SegmentRequest) -> str:
    title = "Segments" if request.method == DEFAULT_SEGMENT_METHOD else request.method_label
    if request.columns:
        title += f" on {format_count(len(request.columns), 'column')}"
    return title


def _train_title(request: TrainRequest) -> str:
    title = find_model(request.model).label
    if request.preset == "paper":
        title += " (as published)"
    extras = []
    if request.segments:
        extras.append("segments")
    if request.added_selection:
        extras.append("chosen columns")
    if request.balance:
        extras.append(lower_first(BALANCING_LABELS[request.balance]))
    if extras:
        title += f" with {' and '.join(extras)}"
    return title
