"""The `score` command, which applies a stored model to a file of customers."""

from dataclasses import replace
from pathlib import Path

import click

from churnlab.cli.input_options import file_options
from churnlab.cli.options import (
    accept_changes_option,
    model_option,
    out_option,
    spend_days_option,
)
from churnlab.cli.output_files import check_table_paths, write_tables
from churnlab.cli.terminal import json_option, print_json, print_warning, show_progress, window_json
from churnlab.cli.warning_output import print_figure_warnings
from churnlab.data.files.input_file import InputFile
from churnlab.data.origin import ReadOptions
from churnlab.explain.drift import ColumnDrift
from churnlab.text import format_count, format_date
from churnlab.workflows.campaigns.effects import find_uplift_run, score_effects
from churnlab.workflows.scoring.customers import ScoredCustomers, open_model
from churnlab.workflows.scoring.later_files import check_drift_accepted
from churnlab.workflows.scoring.scores import read_for_scoring, score_table
from churnlab.workspace.store import Workspace


@click.command()
@click.argument("run")
@file_options()
@out_option
@click.option("--reasons", "with_reasons", is_flag=True, help="Add each active customer's reasons.")
@model_option
@spend_days_option
@accept_changes_option
@json_option
def score(
    run: str,
    files: list[InputFile],
    read_options: ReadOptions,
    out: Path,
    with_reasons: bool,
    model: str | None,
    spend_days: int | None,
    accept_changes: bool,
    as_json: bool,
) -> None:
    """Write each customer's probability of the outcome, their value and their status.

    For an uplift run, write each customer's best arm, and its effect.
    """
    workspace = Workspace()
    check_table_paths([out], files, workspace, run)
    if uplift_run := find_uplift_run(workspace, run):
        _, effects = score_effects(workspace, uplift_run, files, read_options, accept_changes)
        write_tables({out: effects})
        if as_json:
            print_json({"run": run, "rows": len(effects), "out": str(out)})
        else:
            click.echo(f"Wrote the effects of {format_count(len(effects), 'customer')} to {out}.")
        return
    with show_progress() as progress:
        progress.update(stage="Scoring")
        scoring_model = open_model(workspace, run, model)
        if spend_days:
            assumptions = scoring_model.assumptions.replace(spend_days=spend_days)
            scoring_model = replace(scoring_model, assumptions_override=assumptions)
        table = read_for_scoring(workspace, run, files, read_options)
        customers = scoring_model.later_customers(table, files[0].name)
        drifts = check_drift(customers, accept_changes)
        scores = score_table(customers, with_reasons)
        warnings = print_figure_warnings(customers)
        progress.raise_if_stopped()
    write_tables({out: scores})

    window = scoring_model.window
    as_of = customers.dataset.as_of
    if as_json:
        changes = [
            {"column": drift.column.name, "index": drift.psi, "change": drift.description}
            for drift in drifts
        ]
        written = {"run": run, "rows": len(scores), "out": str(out)}
        print_json(
            {**written, **window_json(window, as_of), "drift": changes, "warnings": warnings}
        )
        return
    as_of_text = f" as of {format_date(as_of)}" if as_of else ""
    message = f"Scored {format_count(len(scores), 'customer')}{as_of_text} into {out}."
    if window:
        message += f" Each probability is for {window.next_period_text}."
    click.echo(message)


def check_drift(customers: ScoredCustomers, accept_changes: bool) -> list[ColumnDrift]:
    """Warn about each column that has changed since training, and return those columns' drifts.

    A column that is no longer comparable raises an InputError, unless changes are accepted.
    """
    if not accept_changes:
        check_drift_accepted(customers)
    changed = [drift for drift in customers.drifts if drift.state != "steady"]
    for drift in changed:
        print_warning(drift.sentence)
    return changed
