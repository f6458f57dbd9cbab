"""A project's history: each export's forecast, and what a later export says then happened.

A forecast is stored once, and never made again with a newer model.
"""

from contextlib import suppress
from datetime import date

import numpy as np
import pandas as pd

from churnlab.data.ledger import Ledger
from churnlab.data.matching import NO_MATCH, look_up_ids
from churnlab.data.sources.subscriptions.snapshots.days import day_number
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.trends.outcomes_since import left_between
from churnlab.workflows.scoring.customers import ScoredCustomers, ScoringModel
from churnlab.workflows.scoring.later_files import check_drift_accepted, open_customers
from churnlab.workflows.trends.campaign_effects import clear_effects
from churnlab.workflows.trends.forecasts import forecast_customers
from churnlab.workflows.trends.ledgers import open_later_ledger, open_ledger, revenue_projector
from churnlab.workspace.records.base import utc_now
from churnlab.workspace.records.datasets import LaterFile, StoredDataset
from churnlab.workspace.records.projects import ActualOutcome, PastForecast
from churnlab.workspace.store import Workspace

# Without dates, an export shows a forecast's outcome only if it was made when the window ended,
# give or take this share of the window.
_TOLERANCE = 0.15

Export = StoredDataset | LaterFile


def past_forecasts(workspace: Workspace, dataset_id: str) -> list[PastForecast]:
    """Return a project's forecasts, oldest first.

    Of several for one day the first counts, unless a corrected export has other customers.
    """
    forecasts = workspace.forecasts.undamaged(workspace.projects.of(dataset_id).datasets)
    by_day: dict[date, PastForecast] = {}
    for forecast in forecasts:
        first = by_day.setdefault(forecast.day, forecast)
        if (first.customers, first.window_days) != (forecast.customers, forecast.window_days):
            by_day[forecast.day] = forecast
    return [by_day[day] for day in sorted(by_day)]


def kept_by_campaigns(workspace: Workspace, dataset_id: str) -> dict[date, float]:
    """Return how many customers the campaigns of each export's day were measured to have kept."""
    forecasts = workspace.forecasts.undamaged(workspace.projects.of(dataset_id).datasets)
    days = {forecast.id: forecast.day for forecast in forecasts}
    kept: dict[date, float] = {}
    for proposal, customers in clear_effects(workspace, dataset_id):
        if day := days.get(proposal.table_hash):
            kept[day] = kept.get(day, 0) + customers
    return kept


def update_history(model: ScoringModel, newest: ScoredCustomers | None = None) -> None:
    """Store the forecast of each of a dataset's exports that has none, and the outcomes now known.

    Parameters
    ----------
    model
        The dataset's model.
    newest
        The customers of one of its exports, if they are open already.
    """
    workspace = model.workspace
    exports: list[Export] = [model.stored_dataset]
    exports += workspace.later_files.in_order(model.dataset_id)
    known_ids = {forecast.id for forecast in workspace.forecasts.undamaged(model.dataset_id)}
    for export in exports:
        needs_forecast = export.id not in known_ids and _can_forecast(model)
        if not (needs_forecast or _due_forecasts(model, export)):
            continue
        # An export that this model cannot read, or whose columns are in doubt, tells nothing.
        with suppress(InputError):
            is_open = newest is not None and newest.table_hash == export.id
            customers = newest if newest and is_open else open_customers(model, export.id)
            check_drift_accepted(customers)
            record_outcomes(customers, export)
            if needs_forecast:
                _record_forecast(customers, export)


def record_outcomes(customers: ScoredCustomers, export: Export) -> None:
    """Store what an export says became of the customers of earlier forecasts."""
    workspace = customers.workspace
    dataset = customers.dataset
    if dataset.ids is None:
        return
    rows = dataset.latest_rows
    ids = dataset.ids.iloc[rows].reset_index(drop=True).dropna()
    due = _due_forecasts(customers.model, export)
    ledger = _ledger_of(customers, export) if due else None
    for forecast in due:
        has_left = _who_has_left(customers, ledger, forecast)
        if has_left is None:
            continue
        members = workspace.forecasts.table(forecast)
        positions = look_up_ids(members["key"], ids)
        is_absent = positions == NO_MATCH
        # A shop's log has no line for those who bought nothing.
        absent_have_left = customers.absent_have_left or dataset.source.has_lapsed_customers
        is_leaver = np.where(is_absent, absent_have_left, has_left[positions])
        actual = ActualOutcome(
            leavers=is_leaver.sum(),
            revenue=members["amount"][is_leaver].sum() if forecast.revenue else None,
            unknown=0 if absent_have_left else is_absent.sum(),
        )
        workspace.forecasts.update(forecast, actual=actual, shown_by=_outcome_basis(export))


def correct_outcomes(customers: ScoredCustomers, file: LaterFile) -> None:
    """Let a later file replace the outcomes that another export of the same day has shown."""
    workspace = customers.workspace
    dataset_ids = workspace.projects.of(file.dataset).datasets
    exports: list[Export] = [*map(workspace.dataset, dataset_ids)]
    exports += workspace.later_files.undamaged(dataset_ids)
    replaced_ids = {export.id for export in exports if export.day == file.day} - {file.id}
    outdated = [
        forecast
        for forecast in workspace.forecasts.undamaged(dataset_ids)
        if forecast.shown_by and forecast.shown_by[0] in replaced_ids
    ]
    for forecast in outdated:
        workspace.forecasts.update(forecast, actual=None, shown_by=None)
    if outdated:
        record_outcomes(customers, file)


def _can_forecast(model: ScoringModel) -> bool:
    has_ids = model.dataset.schema.id_column is not None
    return has_ids and model.outcome.stated_kind == "loss" and model.window is not None


def _record_forecast(customers: ScoredCustomers, export: Export) -> None:
    model = customers.model
    dataset = customers.dataset
    if dataset.ids is None:
        return
    forecast = forecast_customers(customers, as_exported=True)
    rows = customers.rows_active_as_exported
    members = pd.DataFrame({"key": dataset.ids.iloc[rows].astype("str").fillna("")})
    if forecast.revenue:
        amounts = revenue_projector(model.dataset, model.assumptions).amounts(dataset)
        members["amount"] = np.nan_to_num(amounts[rows]).clip(0)
    record = PastForecast(
        id=export.id,
        dataset=model.dataset_id,
        name=model.name,
        created=utc_now(),
        day=export.day,
        window_days=forecast.window.whole_days,
        customers=forecast.customers,
        leavers=forecast.leavers,
        revenue=forecast.revenue,
    )
    workspace = customers.workspace
    with workspace.lock():
        # Another tab may have been quicker.
        if all(folder.name != record.id for folder in workspace.forecasts.folders(record.dataset)):
            workspace.forecasts.add(record, members)


def _due_forecasts(model: ScoringModel, export: Export) -> list[PastForecast]:
    """Return the forecasts whose outcome is still open, and which an export may show."""
    workspace = model.workspace
    is_dated = model.dataset.source.is_dated
    if is_dated and isinstance(export, LaterFile) and not export.uploads:
        return []
    return [
        forecast
        for forecast in past_forecasts(workspace, model.dataset_id)
        if _is_open_for(forecast, export) and _covers(export.day, forecast, is_dated)
    ]


def _is_open_for(forecast: PastForecast, export: Export) -> bool:
    """Whether a forecast has no outcome yet, or one from this export before an answer changed."""
    if forecast.shown_by is None:
        return True
    table_hash, _ = forecast.shown_by
    return table_hash == export.id and forecast.shown_by != _outcome_basis(export)


def _outcome_basis(export: Export) -> tuple[str, bool]:
    return export.id, isinstance(export, LaterFile) and export.absent_have_left


def _covers(day: date, forecast: PastForecast, is_dated: bool) -> bool:
    days_late = (day - forecast.last_day).days
    return days_late >= 0 if is_dated else abs(days_late) <= _TOLERANCE * forecast.window_days


def _ledger_of(customers: ScoredCustomers, export: Export) -> Ledger | None:
    if isinstance(export, LaterFile):
        return open_later_ledger(customers.workspace, export, customers.dataset)
    return open_ledger(customers.workspace, export, customers.dataset)


def _who_has_left(
    customers: ScoredCustomers, ledger: Ledger | None, forecast: PastForecast
) -> Array | None:
    """Return whether each of an export's customers left in a forecast's window, if it can tell."""
    dataset = customers.dataset
    rows = dataset.latest_rows
    if ledger:
        return left_between(
            ledger, len(rows), day_number(forecast.day), day_number(forecast.last_day)
        )
    has_left = customers.was_inactive[rows]
    # An export without a single leaver has no flag, and says nothing unless by who is absent.
    is_flagged = has_left.any() or customers.absent_have_left
    source = dataset.source
    return has_left if is_flagged and source.outcome_is_final and not source.is_dated else None
