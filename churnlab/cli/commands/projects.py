"""The `project` command, which shows and sets up a project, and `refresh`, which runs its month."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, get_args

import click

from churnlab.cli.input_options import DATABASE_OPTIONS, DATE, PlaceType
from churnlab.cli.options import AmountType
from churnlab.cli.terminal import json_option, print_json, print_table, show_progress
from churnlab.cli.warning_output import warn_of_unkept_passwords
from churnlab.data.origin import ReadOptions
from churnlab.data.places import Place
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.refresh.questions import answer_question, forget_answers
from churnlab.report.wording import project_words
from churnlab.text import quote_names
from churnlab.workflows.datasets.projects import current_datasets, required_project
from churnlab.workflows.projects.history import kept_by_campaigns, past_forecasts
from churnlab.workflows.projects.retraining import keep_forecasts
from churnlab.workflows.projects.settings import set_outputs
from churnlab.workflows.projects.sources import set_source
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.projects import PastForecast, ReportFormat, TableFormat
from churnlab.workspace.store import Workspace


def _database_options(command: Callable[..., None]) -> Callable[..., None]:
    for add_option in reversed(DATABASE_OPTIONS):
        command = add_option(command)
    return command


@click.command()
@click.argument("name", required=False)
@click.option(
    "--source",
    "places",
    multiple=True,
    type=PlaceType(exists=True),
    metavar="PATH|URL",
    help="A database, a folder, or a file like which the newest are named. Repeat for more.",
)
@_database_options
@click.option("--out", "folder", metavar="FOLDER", help='Where the outputs go, or "" for nowhere.')
@click.option(
    "--table-format", type=click.Choice(get_args(TableFormat)), help="Of scores and lists."
)
@click.option("--report-format", type=click.Choice(get_args(ReportFormat)), help="Of the report.")
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="OURS=YOURS",
    help="Write a column under another name. With nothing after =, leave it out. Repeat for more.",
)
@click.option(
    "--new-lists/--no-new-lists",
    default=None,
    help="Whether a refresh makes a list once a month, with the Campaign page's settings.",
)
@click.option(
    "--spend",
    type=AmountType(),
    metavar="AMOUNT",
    help="The budget of each list, as on the Campaign page.",
)
@click.option(
    "--forget-answers", "forgets", is_flag=True, help="Let a refresh ask its questions anew."
)
@json_option
def project(
    name: str | None,
    places: tuple[Place, ...],
    tables: str | None,
    query: str | None,
    time_limit: int | None,
    columns: tuple[str, ...],
    spend: float | None,
    forgets: bool,
    as_json: bool,
    **output_settings: Any,
) -> None:
    """Show a project's settings and its history, after any changes. Without NAME, list them all."""
    workspace = Workspace()
    changes = {setting: value for setting, value in output_settings.items() if value is not None}
    options = ReadOptions(tables=tables, query=query, time_limit=time_limit)
    changes_source = bool(places) or options != ReadOptions()
    if name is None:
        if changes or changes_source or columns or forgets or spend is not None:
            raise InputError("Say which project is to be changed: churnlab project NAME ...")
        _list_projects(workspace, as_json)
        return
    stored = required_project(workspace, name)
    if columns:
        known = workspace.projects.of(stored.id).outputs.column_names
        changes["column_names"] = known | dict(map(_parse_column, columns))
    if changes:
        set_outputs(workspace, stored.id, **changes)
    if changes_source:
        _change_source(workspace, stored, places, options)
    if spend is not None:
        settings = stored.campaign_settings.replace(budget=spend)
        workspace.update_dataset(stored.id, campaign_settings=settings)
    if forgets:
        forget_answers(workspace, stored.id)
    _show_project(workspace, stored, as_json)


@click.command()
@click.argument("name", metavar="PROJECT")
@click.option("--as-of", type=DATE, help="The day of the export, if its dates do not say.")
@click.option("--answer", metavar="VALUE", help="The answer to the question that is waiting.")
@click.option(
    "--accept-changes",
    is_flag=True,
    help="Go on though a column seems to have changed its meaning, or many customers are missing.",
)
@json_option
def refresh(
    name: str, as_of: datetime | None, answer: str | None, accept_changes: bool, as_json: bool
) -> None:
    """Take in a project's newest data, and write its scores and its report.

    It is all or nothing, and does nothing if nothing has changed. Where a person must decide, it
    exits with 2, and the question waits in the dashboard.
    """
    # Importing Plotly at the top would slow the start of `project`.
    from churnlab.refresh.routine import refresh_project

    workspace = Workspace()
    stored = required_project(workspace, name)
    if answer is not None:
        answer_question(workspace, stored.id, answer)
    day = as_of.date() if as_of else None
    try:
        with show_progress() as progress:
            result = refresh_project(workspace, stored.id, progress, day, accept_changes)
    except AmbiguousInputError as question:
        message = f"{question} The question also waits on the dashboard's New data page."
        raise AmbiguousInputError(message, "answer", question.choices) from None
    outputs = [str(path) for path in result.outputs]
    if as_json:
        print_json(
            {
                "changed": result.changed,
                "run": result.run,
                "outputs": outputs,
                "notes": result.notes,
            }
        )
    elif result.changed:
        click.echo("\n".join([*result.notes, *(f"Wrote {path}" for path in outputs)]))
    else:
        click.echo("Nothing has changed since the last refresh.")


def _parse_column(text: str) -> tuple[str, str]:
    ours, equals_sign, theirs = text.partition("=")
    if not (equals_sign and ours.strip()):
        raise InputError(f"Write {quote_names([text])} like probability=Churn_Risk__c.")
    return ours.strip(), theirs.strip()


def _change_source(
    workspace: Workspace, stored: StoredDataset, places: tuple[Place, ...], options: ReadOptions
) -> None:
    """Set a project's source or, without `places`, what is read from the one that it has."""
    if places:
        set_source(workspace, stored, places, options)
        warn_of_unkept_passwords(places)
        return
    source = workspace.projects.of(stored.id).source
    if source is None:
        raise InputError("This project has no source yet. Give one with --source.")
    if options.tables or options.query:
        source = source.replace(tables=options.tables, query=options.query)
    source = source.replace(time_limit=options.time_limit or source.time_limit)
    workspace.projects.update(stored.id, source=source)


def _list_projects(workspace: Workspace, as_json: bool) -> None:
    datasets = current_datasets(workspace)
    projects = {stored.name: workspace.projects.of(stored.id) for stored in datasets}
    if as_json:
        print_json({"projects": [{"name": name} for name in projects]})
    elif projects:
        rows = [
            (name, project_words.describe_source(each.source), project_words.describe_state(each))
            for name, each in projects.items()
        ]
        print_table(["Project", "Source", "Refresh"], rows)
    else:
        click.echo("No projects yet. Start with: churnlab train FILE --project NAME")


def _show_project(workspace: Workspace, stored: StoredDataset, as_json: bool) -> None:
    keep_forecasts(workspace, stored)
    record = workspace.projects.of(stored.id)
    forecasts = past_forecasts(workspace, stored.id)
    if as_json:
        settings = record.model_dump(mode="json", include={"source", "outputs", "stop"})
        history = [_forecast_json(forecast) for forecast in forecasts]
        print_json({"name": stored.name, **settings, "history": history})
        return
    click.echo(f"Source: {project_words.describe_source(record.source)}")
    click.echo(f"Outputs: {project_words.describe_outputs(record.outputs)}")
    click.echo(f"Refresh: {project_words.describe_state(record)}")
    if record.stop:
        click.echo(record.stop.message)
    if forecasts:
        table = project_words.history_table(
            forecasts, kept_by_campaigns(workspace, stored.id), stored.assumptions.currency
        )
        print_table(list(table), table.to_numpy().tolist())


def _forecast_json(forecast: PastForecast) -> dict[str, Any]:
    return {
        "as_of": forecast.day.isoformat(),
        "window_days": forecast.window_days,
        "customers": forecast.customers,
        "leavers": forecast.leavers._asdict(),
        "monthly_revenue_lost": forecast.revenue._asdict() if forecast.revenue else None,
        "actual": forecast.actual.model_dump() if forecast.actual else None,
    }
