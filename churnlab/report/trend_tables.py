"""A dataset's trends as plain tables, for the Python API and the command line's JSON."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from churnlab.errors import InputError
from churnlab.report.wording import pocket_words, trend_words
from churnlab.trends.cohorts import CohortTriangle
from churnlab.trends.pockets import PocketList
from churnlab.trends.survival import SurvivalCurve
from churnlab.workflows.trends.dataset_trends import DatasetTrends, Gap
from churnlab.workflows.trends.pockets import list_pockets

# A survival table has a row for each step, and for each multiple of these numbers of days.
_ROUND_DAYS = (30, 365)


@dataclass(frozen=True)
class Trends:
    """What a file shows without a model. A table that the file cannot support is empty.

    Attributes
    ----------
    headline : str
        The main finding, in a sentence.
    trend : str or None
        What has happened to churn: ``"rising"`` or ``"falling"`` in behaviour, changed only by the
        ``"mix"`` of tenures or by the ``"season"``, changed but ``"unexplained"``, ``"steady"``,
        ``"unclear"``, or ``"too short"`` to say. None without a history.
    as_of : datetime.date or None
        The day that the file describes.
    months : DataFrame
        For each ``month``: the ``customers`` at its start, the ``lost``, their ``rate`` from
        ``low`` to ``high``, and whether it is ``unfinished``.
    revenue : DataFrame
        For each ``month``: recurring revenue at its ``start`` and ``end``, and between them
        ``new``, ``returning``, ``upgrades``, ``downgrades`` and ``churn``, with their signs.
        ``rate`` is revenue churn. A shop has the sales to ``new`` and ``returning`` customers.
    gross_retention, net_retention : float or None
        Of recurring revenue, over the last 12 finished months, or as many as there are.
    cohorts : DataFrame
        For each ``cohort`` of so many ``customers`` and each ``age`` in its ``unit``, the ``share``
        who are still there. For a shop it is the share who bought then, with the ``spend`` so far.
    survival : DataFrame
        The Kaplan-Meier curve: the ``share`` who are still there after so many ``days``, from
        ``low`` to ``high``, with the number ``at_risk``.
    median_lifetime_days : float or None
        The days after which half have left, if they have.
    groups : DataFrame
        With `by`: each ``group``, its ``customers``, ``leavers`` and ``median_lifetime_days``.
    survival_by : DataFrame
        With `by`: the curve of each ``group``.
    churn_by : DataFrame
        With `by`: each group's monthly churn ``rate`` in the ``recent`` and the ``earlier`` span.
    pockets : DataFrame
        Each pocket's ``rule`` and ``conditions``, its active ``customers``, its ``rate`` on the
        ``test_rows`` from ``low`` to ``high``, its ``lift``, and its ``monthly_revenue`` with the
        part of that which is ``at_risk``.
    notes : list of str
        What the file lacks for the other tables.
    """

    headline: str
    trend: str | None
    as_of: date | None
    months: pd.DataFrame
    revenue: pd.DataFrame
    gross_retention: float | None
    net_retention: float | None
    cohorts: pd.DataFrame
    survival: pd.DataFrame
    median_lifetime_days: float | None
    groups: pd.DataFrame
    survival_by: pd.DataFrame
    churn_by: pd.DataFrame
    pockets: pd.DataFrame
    notes: list[str]


def trend_tables(trends: DatasetTrends, by: str | None) -> Trends:
    """Work out all of a dataset's trends. `by` names a column to split by, or raises InputError."""
    if by is not None:
        trends.grouping(by)
    history = trends.churn
    revenue = trends.revenue
    curves = trends.survival()
    gaps = [history] if trends.is_shop else [history, revenue, curves]
    notes = [
        trend_words.describe_gap(gap)
        for gap in dict.fromkeys(g for g in gaps if isinstance(g, Gap))
    ]
    try:
        found = list_pockets(trends)
    except InputError as error:
        found = None
        notes.append(f"There are no pockets. {error}")

    words = trend_words.outcome_words(trends)
    whole = None if isinstance(curves, Gap) else curves[0]
    if not isinstance(history, Gap) and trends.trend:
        headline = trend_words.trend_headline(history, trends.trend, words)
    elif found:
        headline = pocket_words.pockets_headline(found, words)
    else:
        headline = "This file shows no trends"
    revenue_table = trends.sales if isinstance(revenue, Gap) else revenue.months
    retention = None if isinstance(revenue, Gap) else revenue.retention
    group_curves = trends.survival(by) if by and whole else []
    group_curves = [] if isinstance(group_curves, Gap) else group_curves
    churn_by = trends.churn_by(by) if by else None
    return Trends(
        headline=headline,
        trend=str(trends.trend.verdict) if trends.trend else None,
        as_of=trends.dataset.as_of,
        months=pd.DataFrame() if isinstance(history, Gap) else history.to_frame(),
        revenue=pd.DataFrame() if revenue_table is None else revenue_table,
        gross_retention=retention.gross if retention else None,
        net_retention=retention.net if retention else None,
        cohorts=_cohort_table(trends),
        survival=_survival_table(whole) if whole else pd.DataFrame(),
        median_lifetime_days=whole.median if whole else None,
        groups=pd.DataFrame(map(_group_row, group_curves)),
        survival_by=_stacked(
            [_survival_table(each).assign(group=each.name) for each in group_curves]
        ),
        churn_by=_stacked([] if churn_by is None else [churn_by]),
        pockets=_pocket_table(found) if found else pd.DataFrame(),
        notes=notes,
    )


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def _survival_table(curve: SurvivalCurve) -> pd.DataFrame:
    last_day = curve.exits[-1]
    round_days = [np.arange(0, last_day + 1, step) for step in _ROUND_DAYS]
    days = np.unique(np.ceil(np.concatenate([curve.steps["days"].clip(0), *round_days])))
    return curve.at(days.clip(max=last_day)).assign(days=days.astype(int))


def _group_row(curve: SurvivalCurve) -> dict[str, object]:
    return {
        "group": curve.name,
        "customers": len(curve.exits),
        "leavers": curve.leavers,
        "median_lifetime_days": curve.median,
    }


def _cohort_table(trends: DatasetTrends) -> pd.DataFrame:
    def cells(triangle: CohortTriangle, name: str) -> pd.DataFrame:
        values = triangle.values.stack().dropna().rename_axis(["cohort", "age"])
        table = values.reset_index(name=name)
        return table.assign(customers=table["cohort"].map(triangle.sizes), unit=triangle.unit)

    unit = trends.cohort_unit
    triangle = trends.cohorts(unit)
    if isinstance(triangle, Gap):
        return pd.DataFrame()
    spend = trends.cohort_spend(unit) if trends.is_shop else None
    if spend is None:
        return cells(triangle, "share")
    return cells(spend, "spend").merge(cells(triangle, "share"), how="left")


def _pocket_table(found: PocketList) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "rule": valued.pocket.name,
            "conditions": [each.model_dump(exclude_defaults=True) for each in valued.pocket.rule],
            "customers": len(valued.rows),
            "test_rows": valued.pocket.test_rows,
            "rate": valued.pocket.rate,
            "low": valued.pocket.low,
            "high": valued.pocket.high,
            "lift": valued.pocket.lift,
            "monthly_revenue": valued.monthly_revenue,
            "at_risk": valued.at_risk,
        }
        for valued in found.pockets
    )
