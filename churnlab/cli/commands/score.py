"""Commands that read customer files: inspect and score."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from churnlab.cli.options import (
    accept_changes_option,
    check_output_paths,
    dataset_options,
    file_options,
    model_option,
    out_option,
    spend_days_option,
)
from churnlab.cli.terminal import json_option, print_json, print_table, show_progress, window_json
from churnlab.data.files.export import to_csv
from churnlab.data.files.formats.base import InputFile
from churnlab.data.origin import Origin, ReadOptions
from churnlab.data.row_notes import describe_rows
from churnlab.explain.drift import ColumnDrift
from churnlab.text import format_count, format_date
from churnlab.workflows.datasets.spec import DatasetSpec
from churnlab.workflows.scoring import scores as scoring
from churnlab.workflows.scoring.customers import ScoredCustomers, open_model
from churnlab.workflows.scoring.later_files import check_drift_accepted
from churnlab.workspace.store import Workspace


@click.command()
@dataset_options
@json_option
def inspect(given: DatasetSpec, as_json: bool) -> None:
    """Show how files are understood. Nothing is stored."""
    upload, dataset = given.read()
    schema, outcome = dataset.schema, dataset.schema.outcome
    count = dataset.source.outcome_count(dataset, upload.origin) if outcome else None
    rows = count.customers if count else len(dataset.current_rows)
    notes = [*dataset.table.notes, *describe_rows(dataset)]
    if outcome is None and schema.no_outcome:
        notes.append(schema.no_outcome)
    window = given.window(schema)
    if as_json:
        return print_json(
            {
                "rows": rows,
                "target": count and count.column,
                "positive": count and count.value,
                "positives": count and count.positives,
                "kind": outcome and outcome.kind,
                "customers": dataset.customer_count,
                "rate": dataset.outcome_rate if outcome else None,
                **window_json(window, dataset.as_of),
                "leaks": [column.name for column in schema.columns if column.leak],
                "columns": [
                    column.model_dump(include={"name", "role", "reason"})
                    for column in schema.shown_columns
                ],
                "notes": notes,
                **_about_files(upload.origin),
            }
        )
    found = "no outcome"
    if count and outcome:
        found = f"{count.column} is {count.value}, a {outcome.kind}, in {count.positives:,}"
    lines = [f"{format_count(rows, 'row')}; {found}."]
    if outcome and dataset.source.is_built:
        lines.append(f"{dataset.source.headline(dataset)[0]}.")
    lines += [f"{file.name}: {file.description}." for file in upload.origin.files]
    click.echo("\n".join([*lines, *notes]))
    return print_table(
        ["Column", "Role", "Reason"],
        [(c.name, c.role.value, c.reason) for c in schema.shown_columns],
    )


def _about_files(origin: Origin) -> dict[str, Any]:
    files = [file.model_dump(exclude={"sheets"}) for file in origin.files]
    chosen = (
        origin.purchases.used.model_dump(mode="json", include={"cutoff", "window"})
        if origin.purchases
        else {}
    )
    subscriptions = None
    if found := origin.subscriptions:
        dates = {"start": found.used.start_column, "end": found.used.end_column}
        subscriptions = origin.counts | dates | {"monthly_rate": found.monthly_rate}
    is_log = origin.tenure is None and not (found and found.used.start_column)
    return {
        "files": files,
        "log": (is_log and origin.counts | chosen) or None,
        "subscriptions": subscriptions,
    }


@click.command()
@click.argument("run")
@file_options
@out_option
@model_option
@spend_days_option
@accept_changes_option
@json_option
def score(
    run: str, files: list[InputFile], reading: ReadOptions, out: Path, as_json: bool, **options: Any
) -> None:
    """Write each customer's probability of the outcome, their value and their status."""
    check_output_paths([out], files)
    with show_progress() as progress:
        progress.update(stage="Scoring")
        workspace = Workspace()
        model = open_model(workspace, run, options["model"])
        if options["spend_days"]:
            model = replace(
                model,
                assumptions_override=model.assumptions.replace(spend_days=options["spend_days"]),
            )
        customers = model.later_customers(scoring.read_for_scoring(workspace, run, files, reading))
        changed = check_drift(customers, options["accept_changes"])
        scores = scoring.score_table(customers)
        progress.raise_if_stopped()
    out.write_bytes(to_csv(scores))
    if as_json:
        drifts = [
            {"column": one.column.name, "index": one.psi, "change": one.description}
            for one in changed
        ]
        time = window_json(model.window, customers.dataset.as_of)
        return print_json(
            {"run": run, "rows": len(scores), "out": str(out), **time, "drift": drifts}
        )
    covered = (
        f" Each probability is for {model.window.ahead_text.removeprefix('in ')}."
        if model.window
        else ""
    )
    as_of = f" as of {format_date(day)}" if (day := customers.dataset.as_of) else ""
    return click.echo(f"Scored {format_count(len(scores), 'customer')}{as_of} into {out}.{covered}")


def check_drift(customers: ScoredCustomers, accept_changes: bool) -> list[ColumnDrift]:
    """Refuse columns that are no longer comparable, and name those that have changed."""
    if not accept_changes:
        check_drift_accepted(customers)
    changed = [drift for drift in customers.drifts if drift.state != "steady"]
    for drift in changed:
        click.echo(f"Warning: {drift.sentence}", err=True)
    return changed
