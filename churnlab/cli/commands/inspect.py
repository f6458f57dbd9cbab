"""The `inspect` command, which shows how files are understood."""

from typing import Any

import click

from churnlab.cli.input_options import dataset_options, project_option
from churnlab.cli.related_output import print_related_tables, related_json
from churnlab.cli.terminal import join_for_shell, json_option, print_json, print_table, window_json
from churnlab.data.cleaning.notes import describe_cleaning
from churnlab.data.dataset import Dataset
from churnlab.data.inference.leaks import suspected_columns
from churnlab.data.inference.outcome_candidates import OutcomeCandidate, outcome_candidates
from churnlab.data.inference.row_notes import describe_rows
from churnlab.data.origin import Origin
from churnlab.data.sources.exchange import OutcomeCount
from churnlab.text import format_count
from churnlab.window import Window
from churnlab.workflows.datasets.spec import DatasetSpec


@click.command()
@dataset_options
@project_option
@json_option
def inspect(spec: DatasetSpec, project: str | None, as_json: bool) -> None:
    """Show how files are understood. Nothing is stored.

    With --project, they are read with that project's choices.
    """
    upload, dataset = spec.read()
    count = None
    if dataset.schema.outcome:
        count = dataset.source.outcome_count(dataset, upload.origin)
    if as_json:
        print_json(_dataset_json(dataset, upload.origin, count, spec.window(dataset.schema)))
    else:
        _print_dataset(dataset, upload.origin, count)


def _row_count(dataset: Dataset, count: OutcomeCount | None) -> int:
    """The rows that the outcome was counted among or, without an outcome, the current ones."""
    return count.customers if count else len(dataset.current_rows)


def _notes(dataset: Dataset) -> list[str]:
    """Sentences on how the files were read, on their rows, and on why there is no outcome."""
    schema = dataset.schema
    notes = [*dataset.table.notes, *describe_cleaning(dataset), *describe_rows(dataset)]
    if schema.outcome is None and schema.no_outcome:
        notes.append(schema.no_outcome)
    if schema.outcome and schema.outcome.kind_is_assumed:
        notes.append(
            f"{schema.outcome.kind_question} Say so with --kind loss or --kind gain. Until then, "
            "no amounts are given."
        )
    return notes


def _candidates(dataset: Dataset) -> tuple[OutcomeCandidate, ...]:
    """The likeliest outcomes of an uploaded table that has none."""
    if dataset.schema.outcome or dataset.source.is_built:
        return ()
    return outcome_candidates(dataset.table)


def _print_dataset(dataset: Dataset, origin: Origin, count: OutcomeCount | None) -> None:
    outcome = dataset.schema.outcome
    outcome_text = "no outcome"
    if count and outcome:
        kind = outcome.stated_kind or "loss or a gain"
        outcome_text = f"{count.column} is {count.value}, a {kind}, in {count.positives:,}"
    lines = [f"{format_count(_row_count(dataset, count), 'row')}; {outcome_text}."]
    if outcome and dataset.source.is_built:
        lines.append(f"{dataset.source.headline(dataset).title}.")
    lines += [f"{file.name}: {file.description}." for file in origin.files]
    lines += _notes(dataset)
    if candidates := _candidates(dataset):
        lines.append("Choose the outcome with:")
        for column, positive, _ in candidates:
            lines.append(f"  {join_for_shell(['--target', column, '--positive', positive])}")
    if origin.related and origin.related.question:
        lines.append(f"{origin.related.question.text} Answer with:")
        for answer, label in origin.related.question.choices.items():
            lines.append(f"  {join_for_shell(['--events-until', answer])}  ({label})")
    click.echo("\n".join(lines))
    if origin.related:
        print_related_tables(origin.related)
    columns = dataset.schema.shown_columns
    rows = [(column.name, column.role.value, column.reason) for column in columns]
    print_table(["Column", "Role", "Reason"], rows)


def _dataset_json(
    dataset: Dataset, origin: Origin, count: OutcomeCount | None, window: Window | None
) -> dict[str, Any]:
    schema = dataset.schema
    return {
        "rows": _row_count(dataset, count),
        "target": count.column if count else None,
        "positive": count.value if count else None,
        "positives": count.positives if count else None,
        "kind": schema.outcome.kind if schema.outcome else None,
        "kind_is_assumed": schema.outcome.kind_is_assumed if schema.outcome else None,
        "candidates": [
            {"target": column, "positive": positive, "positives": rows}
            for column, positive, rows in _candidates(dataset)
        ],
        "customers": dataset.customer_count,
        "rate": dataset.outcome_rate if schema.outcome else None,
        **window_json(window, dataset.as_of),
        "leaks": [column.name for column in schema.columns if column.leak],
        "suspected": [column.name for column in suspected_columns(schema)],
        "columns": [
            column.model_dump(include={"name", "role", "reason"}) for column in schema.shown_columns
        ],
        "notes": _notes(dataset),
        "files": [file.model_dump(exclude={"sheets"}) for file in origin.files],
        "log": _log_json(origin),
        "subscriptions": _subscriptions_json(origin),
        **related_json(origin.related),
    }


def _log_json(origin: Origin) -> dict[str, Any] | None:
    """What was counted in a log of purchases, orders or invoices. Any other file gives None."""
    # Invoices also fill in `subscriptions`, but only a table of subscriptions has a start column.
    subscriptions = origin.subscriptions
    has_start_dates = subscriptions is not None and bool(subscriptions.used.start_column)
    if has_start_dates or origin.tenure is not None:
        return None
    log: dict[str, Any] = dict(origin.counts)
    if origin.purchases:
        log |= origin.purchases.used.model_dump(mode="json", include={"cutoff", "window"})
    # A plain table of customers has no counts.
    return log or None


def _subscriptions_json(origin: Origin) -> dict[str, Any] | None:
    if origin.subscriptions is None:
        return None
    return {
        **origin.counts,
        "start": origin.subscriptions.used.start_column,
        "end": origin.subscriptions.used.end_column,
        "monthly_rate": origin.subscriptions.monthly_rate,
    }
