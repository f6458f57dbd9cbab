"""The `trends` command, which needs no model, and the `forecast` command, which needs one."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

import click
import pandas as pd

from churnlab.cli.commands.score import check_drift
from churnlab.cli.input_options import dataset_options, file_options
from churnlab.cli.options import (
    OUTPUT_PATH,
    accept_changes_option,
    kind_option,
    left_within_option,
    model_option,
)
from churnlab.cli.output_files import check_output_paths, report_writer, write_files
from churnlab.cli.terminal import json_option, print_json, print_table, show_progress, window_json
from churnlab.cli.warning_output import print_figure_warnings
from churnlab.data.files.input_file import InputFile
from churnlab.data.origin import ReadOptions
from churnlab.data.outcome import OutcomeKind
from churnlab.report.trend_tables import Trends, trend_tables
from churnlab.report.wording import forecast_words, trend_words
from churnlab.text import format_money, format_percent
from churnlab.trends.survival import describe_days
from churnlab.value.assumptions import LeftWithin
from churnlab.workflows.datasets.spec import DatasetSpec
from churnlab.workflows.scoring.customers import open_model
from churnlab.workflows.scoring.later_files import read_later_customers
from churnlab.workflows.scoring.left_within import model_for_left_within
from churnlab.workflows.scoring.outcome_kind import model_with_kind
from churnlab.workflows.trends.dataset_trends import DatasetTrends, Gap, read_trends
from churnlab.workflows.trends.forecasts import (
    forecast_customers,
    forecast_tables,
    has_amounts_set_aside,
)
from churnlab.workspace.store import Workspace

_PRINTED_MONTHS = 12


@click.command()
@dataset_options
@click.option("--by", metavar="COLUMN", help="Split churn and survival by a column, or by Segment.")
@click.option("--out", type=OUTPUT_PATH, help="Also write the charts, as .html or as a .pptx deck.")
@json_option
def trends(spec: DatasetSpec, by: str | None, out: Path | None, as_json: bool) -> None:
    """Show whether churn is rising, and where. No model is needed."""
    to_bytes = report_writer(out) if out else None
    check_output_paths([out], spec.files)
    with show_progress() as progress:
        progress.update(stage="Counting")
        opened = read_trends(Workspace(), spec)
        tables = trend_tables(opened, by)
        progress.raise_if_stopped()
    if out and to_bytes:
        # Importing Plotly at the top would slow the command where it draws nothing.
        from churnlab.report.builder import build_trends_report

        write_files({out: to_bytes(build_trends_report(opened, by))})
    if as_json:
        values = {field.name: _plain(getattr(tables, field.name)) for field in fields(tables)}
        print_json(
            {"dataset": opened.stored.id, **values, **window_json(opened.window, tables.as_of)}
        )
    else:
        _print_trends(opened, tables)


@click.command()
@click.argument("run")
@file_options(required=False)
@kind_option
@left_within_option
@model_option
@accept_changes_option
@json_option
def forecast(
    run: str,
    files: list[InputFile],
    read_options: ReadOptions,
    kind: OutcomeKind | None,
    left_within: LeftWithin | None,
    model: str | None,
    accept_changes: bool,
    as_json: bool,
) -> None:
    """Forecast the leavers among a run's own customers, or among those of later FILES."""
    with show_progress() as progress:
        progress.update(stage="Forecasting")
        scoring_model = model_with_kind(open_model(Workspace(), run, model), kind)
        scoring_model = model_for_left_within(scoring_model, left_within, read_options, progress)
        customers = scoring_model.training_customers
        if files:
            customers = read_later_customers(scoring_model, files, read_options)
            check_drift(customers, accept_changes)
        result = forecast_customers(customers)
        warnings = print_figure_warnings(customers, has_amounts_set_aside(customers))
        progress.raise_if_stopped()

    months, past = forecast_tables(result)
    if as_json:
        estimates = {
            "leavers": result.leavers,
            "monthly_revenue_lost": result.revenue,
            "revenue_missed": result.revenue_missed,
        }
        print_json(
            {
                "run": scoring_model.run.id,
                **window_json(result.window, result.as_of),
                "customers": result.customers,
                **{name: each._asdict() if each else None for name, each in estimates.items()},
                "months": _plain(months),
                "past": _plain(past),
                "warnings": warnings,
            }
        )
        return
    words = scoring_model.outcome.words
    currency = scoring_model.assumptions.currency
    click.echo(f"{forecast_words.forecast_headline(result, words, currency)}.")
    for label, value, interval in forecast_words.forecast_figures(result, words, currency):
        click.echo(f"{label}: {value}. {interval}")
    click.echo(forecast_words.forecast_detail(result))
    if len(past):
        rows = past.tail(_PRINTED_MONTHS).itertuples()
        print_table(
            ["Made on", "Customers", "Forecast", "Happened"],
            (
                [row.made_on, f"{row.customers:,}", f"{row.forecast:,.0f}", f"{row.actual:,}"]
                for row in rows
            ),
        )


def _plain(value: Any) -> Any:
    """Turn a table into a list of objects, with null for an empty cell."""
    if isinstance(value, pd.DataFrame):
        return json.loads(value.to_json(orient="records"))
    return value


def _print_trends(opened: DatasetTrends, tables: Trends) -> None:
    click.echo(f"{tables.headline}.")
    history = opened.churn
    if not isinstance(history, Gap) and opened.trend:
        words = trend_words.outcome_words(opened)
        click.echo(trend_words.trend_detail(history, opened.trend, words))
        print_table(
            [history.unit.capitalize(), "Customers", "Lost", "Rate", ""],
            (
                [
                    row.month,
                    f"{row.customers:,}",
                    f"{row.lost:,}",
                    _percent(row.rate),
                    "unfinished" if row.unfinished else "",
                ]
                for row in tables.months.tail(_PRINTED_MONTHS).itertuples()
            ),
        )
    figures = trend_words.history_figures(opened)[1:]
    curves = opened.survival()
    if not isinstance(curves, Gap):
        figures += trend_words.survival_figures(curves[0])
    for label, value, _ in figures:
        click.echo(f"{label}: {value}.")
    if len(tables.groups):
        print_table(
            ["Group", "Customers", "Left", "Median lifetime"],
            (
                [
                    row.group,
                    f"{row.customers:,}",
                    f"{row.leavers:,}",
                    _median(row.median_lifetime_days),
                ]
                for row in tables.groups.itertuples()
            ),
        )
    if len(tables.pockets):
        currency = opened.stored.assumptions.currency
        print_table(
            ["Pocket", "Active", "Rate", "Lift", "Pay a month"],
            (
                [
                    row.rule,
                    f"{row.customers:,}",
                    _percent(row.rate),
                    f"{row.lift:.1f}",
                    _money(row.monthly_revenue, currency),
                ]
                for row in tables.pockets.itertuples()
            ),
        )
    for note in tables.notes:
        click.echo(note)


def _percent(share: float) -> str:
    return "–" if pd.isna(share) else format_percent(share)


def _money(amount: float | None, currency: str) -> str:
    return "–" if amount is None else format_money(amount, currency)


def _median(days: float | None) -> str:
    return "Not reached" if days is None or pd.isna(days) else describe_days(days)
