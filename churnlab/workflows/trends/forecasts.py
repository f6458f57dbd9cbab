"""Forecast how many of a file's active customers will leave, and the revenue that they take."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from churnlab.data.periods import period_names
from churnlab.data.sampling import subsample_rows
from churnlab.errors import InputError
from churnlab.models.valuation.projection import ValueProjector
from churnlab.record import Array
from churnlab.trends.forecast import (
    Estimate,
    Forecast,
    estimate_total,
    forecast_error,
)
from churnlab.trends.past_forecasts import TrackRecord, track_record
from churnlab.value.base_rate import shift_to_true_rate
from churnlab.value.outcome_kind import required_kind
from churnlab.window import Window
from churnlab.workflows.scoring.customers import ScoredCustomers, ScoringModel
from churnlab.workflows.trends.campaign_effects import (
    KeptCustomers,
    clear_effects,
    without_campaigns,
)
from churnlab.workflows.trends.ledgers import has_monthly_amounts

_MONTHS_AHEAD = 12
# The shape of the months is taken from a sample of this many customers. The totals use everyone.
_MAX_CURVES = 20_000


def forecast_customers(customers: ScoredCustomers, as_exported: bool = False) -> Forecast:
    """Forecast the losses among a file's active customers, with the model that scored them.

    The expected figures are those of the Value page. With `as_exported`, they are for all who were
    active in the file itself, whatever later files and readouts have shown since.

    Raises
    ------
    InputError
        If the outcome is a gain, or it is not known what period the outcome covers.
    """
    model = customers.model
    if required_kind(model.outcome) == "gain":
        raise InputError(
            "A forecast is of customers who leave, and this outcome is a gain. The Value page "
            "shows what there is to win."
        )
    projector = model.projector(model.assumptions.replace(margin=None))
    is_active = ~(customers.was_inactive if as_exported else customers.is_inactive)
    effects = clear_effects(model.workspace, model.dataset_id)
    return customers.memo(
        "forecast",
        lambda: _forecast(customers, projector, is_active, effects),
        depends_on=(projector.assumptions, is_active.tobytes(), effects),
    )


def has_amounts_set_aside(customers: ScoredCustomers) -> bool:
    """Return whether a forecast's revenue leaves out amounts that look mistyped.

    This is far quicker than valuing the customers, which the full warning needs.
    """
    assumptions = customers.model.assumptions
    if not has_monthly_amounts(assumptions):
        return False
    columns = customers.model.projector(assumptions).checked_amounts(customers.dataset).values()
    is_any_set_aside = any(column.is_set_aside.any() for column in columns)
    return is_any_set_aside or bool(customers.dataset.table.set_aside_lines)


def forecast_tables(forecast: Forecast) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the months ahead and the past forecasts, under the names that scripts read."""
    months = pd.DataFrame()
    by_name = {
        "leavers": forecast.monthly_leavers,
        "monthly_revenue_lost": forecast.monthly_revenue,
    }
    for name, table in by_name.items():
        if table is not None:
            months["month"] = table["month"]
            months[[name, f"{name}_low", f"{name}_high"]] = table[["value", "low", "high"]]
    past = forecast.past.rename(columns={"period": "made_on"})
    return months, past[["made_on", "customers", "forecast", "actual", "is_test"]]


def _forecast(
    customers: ScoredCustomers,
    projector: ValueProjector,
    is_active: Array,
    effects: list[KeptCustomers],
) -> Forecast:
    model = customers.model
    dataset = customers.dataset
    assumptions = projector.assumptions
    window = projector.required_window()
    rows = dataset.latest_rows[is_active[dataset.latest_rows]]
    probability = customers.classifier_probability[rows]
    true_probability = shift_to_true_rate(
        probability, model.dataset.outcome_rate, assumptions.true_rate
    )
    record = model.training_customers.memo("track record", lambda: _track_record(model))
    is_dated = model.dataset.source.is_dated
    fair_record = without_campaigns(record, effects, window.days) if is_dated else record
    error = forecast_error(model.dataset, model.split, fair_record)

    ones = np.ones(len(rows))
    forecast = Forecast(
        window=window,
        as_of=dataset.as_of,
        customers=len(rows),
        leavers=estimate_total(true_probability, ones, error),
        revenue=None,
        revenue_missed=None,
        monthly_leavers=None,
        monthly_revenue=None,
        past=record.past,
        error=error,
    )
    amounts = None
    if has_monthly_amounts(assumptions):
        amounts = np.nan_to_num(projector.amounts(dataset)[rows]).clip(0)
        forecast = replace(forecast, revenue=estimate_total(true_probability, amounts, error))
    if model.dataset.source.projection in ("spend", "pause") or not len(rows):
        return forecast

    sample = subsample_rows(np.arange(len(rows)), _MAX_CURVES)
    sampled = dataset if len(sample) == len(rows) else dataset.take(rows[sample])
    sampled_rows = rows if sampled is dataset else np.arange(len(sample))
    hazard = projector.cumulative_hazard(
        sampled, sampled_rows, probability[sample], true_probability[sample], window
    )
    left_by_month = -np.expm1(-hazard[:, : max(_MONTHS_AHEAD, math.ceil(window.months))])

    def by_month(weights: Array, total: Estimate) -> pd.DataFrame:
        in_sample = true_probability[sample] @ weights[sample]
        scale = total.value / in_sample if in_sample else 1
        estimates = [
            estimate_total(left, weights[sample], error, month / window.months, scale)
            for month, left in enumerate(left_by_month.T, start=1)
        ]
        return pd.DataFrame(estimates).assign(month=np.arange(1, len(estimates) + 1))

    forecast = replace(forecast, monthly_leavers=by_month(ones, forecast.leavers))
    if amounts is None or forecast.revenue is None:
        return forecast
    monthly_revenue = by_month(amounts, forecast.revenue)
    missed = _revenue_missed(forecast.revenue, monthly_revenue, window)
    return replace(forecast, monthly_revenue=monthly_revenue, revenue_missed=missed)


def _track_record(model: ScoringModel) -> TrackRecord:
    """Return the model's track record, with the name of each past forecast's `period`."""
    dataset = model.dataset
    ranked_columns = [driver.column for driver in model.report.drivers if driver.column]
    record = track_record(dataset, model.split, model.predictions, ranked_columns)
    names = (
        period_names(dataset.table, dataset.schema.period, as_months=False)
        if len(record.past)
        else []
    )
    return record._replace(
        past=record.past.assign(period=[names[rank] for rank in record.past["rank"]])
    )


def _revenue_missed(revenue: Estimate, by_month: pd.DataFrame, window: Window) -> Estimate:
    """Add up the monthly revenue that has been lost by each moment of the window."""
    inside = by_month[by_month["month"] < window.months]
    missed = np.trapezoid(
        [0, *inside["value"], revenue.value], [0, *inside["month"], window.months]
    )
    months_missed = missed / revenue.value if revenue.value else 0
    return Estimate(*(float(amount * months_missed) for amount in revenue))
