"""The API's `trends` and `forecast`, and what the second returns."""

from dataclasses import dataclass
from datetime import date

import pandas as pd

from churnlab.api.arguments import (
    Data,
    ReadSettings,
    as_files,
    checked_kind,
    checked_left_within,
    checked_read_options,
)
from churnlab.api.customers import read_customers, warn_about_figures
from churnlab.data.outcome import OutcomeKind
from churnlab.progress import Progress
from churnlab.report.trend_tables import Trends, trend_tables
from churnlab.trends.forecast import Estimate
from churnlab.value.assumptions import LeftWithin
from churnlab.workflows.datasets.spec import DatasetSpec
from churnlab.workflows.scoring.customers import open_model
from churnlab.workflows.scoring.left_within import model_for_left_within
from churnlab.workflows.scoring.outcome_kind import model_with_kind
from churnlab.workflows.trends.dataset_trends import read_trends
from churnlab.workflows.trends.forecasts import (
    forecast_customers,
    forecast_tables,
    has_amounts_set_aside,
)
from churnlab.workspace.store import Workspace


@dataclass(frozen=True)
class Forecasted:
    """The result of `forecast`. An estimate has a ``value``, from ``low`` to ``high`` (95%).

    Attributes
    ----------
    window_days : int
        How many days the estimates cover.
    as_of : datetime.date or None
        The day from which those days count. None if the data has no dates.
    customers : int
        The number of customers who are active now.
    leavers : Estimate
        How many of them will leave.
    monthly_revenue_lost : Estimate or None
        What those pay a month, if that is known.
    revenue_missed : Estimate or None
        What they would have paid between leaving and the window's end.
    months : DataFrame
        For each ``month`` ahead, the ``leavers`` and the ``monthly_revenue_lost`` so far, each with
        its ``_low`` and ``_high``. It is empty for a shop.
    past : DataFrame
        For each past forecast: the day it is ``made_on``, its ``customers``, the ``forecast`` and
        the ``actual`` leavers, and whether it ``is_test``.
    """

    window_days: int
    as_of: date | None
    customers: int
    leavers: Estimate
    monthly_revenue_lost: Estimate | None
    revenue_missed: Estimate | None
    months: pd.DataFrame
    past: pd.DataFrame


def trends(
    data: Data,
    *,
    by: str | None = None,
    target: str | None = None,
    positive: object = None,
    left_within: LeftWithin | None = None,
    start: str | None = None,
    end: str | None = None,
    as_of: date | str | None = None,
    window: int | None = None,
    read: ReadSettings | None = None,
) -> Trends:
    """Show whether churn is rising, and where, as ``churnlab trends`` does. No model is needed.

    Parameters
    ----------
    data : DataFrame, dict of DataFrames, path or list of paths
        The customers, in any form that `train` takes.
    by : str, optional
        A column to split churn and survival by, or ``"Segment"`` for the stored segments.
    target, positive, left_within, start, end, as_of, window, read : optional
        As in `train`.

    Returns
    -------
    Trends
        Churn and revenue by month, cohorts, survival and pockets, as far as the data has them.

    Raises
    ------
    churnlab.errors.ChurnlabError
        If the data cannot be read, or has no column `by`.
    """
    workspace = Workspace()
    read_options = checked_read_options(
        read, start_column=start, end_column=end, as_of=as_of, window=window
    )
    with as_files(workspace, data, read_options) as files:
        spec = DatasetSpec(
            files,
            read_options,
            target=target,
            positive=() if positive is None else (str(positive),),
            left_within=checked_left_within(left_within),
        )
        opened = read_trends(workspace, spec)
    return trend_tables(opened, by)


def forecast(
    run: str,
    data: Data | None = None,
    *,
    kind: OutcomeKind | None = None,
    left_within: LeftWithin | None = None,
    accept_changes: bool = False,
    read: ReadSettings | None = None,
) -> Forecasted:
    """Forecast the leavers and the revenue that they take, as ``churnlab forecast`` does.

    Parameters
    ----------
    run : str
        The ID of a stored run, such as `Trained.run`.
    data : DataFrame, dict of DataFrames, path or list of paths, optional
        The customers to forecast. By default they are those that the run learned from.
    kind, left_within, accept_changes, read : optional
        As in `campaign`.

    Returns
    -------
    Forecasted
        The expected losses with their intervals, and how such forecasts did in the past.

    Raises
    ------
    churnlab.errors.ChurnlabError
        If there is no such run, its outcome is a gain, or its window is not known.
    """
    model = model_with_kind(open_model(Workspace(), run), checked_kind(kind))
    model = model_for_left_within(
        model, checked_left_within(left_within), checked_read_options(read), Progress()
    )
    customers = model.training_customers
    if data is not None:
        customers = read_customers(model, data, accept_changes, read)
    result = forecast_customers(customers)
    warn_about_figures(customers, has_amounts_set_aside(customers))
    months, past = forecast_tables(result)
    return Forecasted(
        window_days=result.window.whole_days,
        as_of=result.as_of,
        customers=result.customers,
        leavers=result.leavers,
        monthly_revenue_lost=result.revenue,
        revenue_missed=result.revenue_missed,
        months=months,
        past=past,
    )
