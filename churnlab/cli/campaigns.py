"""The campaign command."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click
import pandas as pd

from churnlab.cli.analysis import check_drift
from churnlab.cli.options import (
    Amount,
    accept_changes_option,
    check_output,
    left_within_option,
    model_option,
    optional_files,
    output_path,
    spend_days_option,
)
from churnlab.cli.terminal import json_option, print_json, time_keys, watched
from churnlab.data.export import to_csv, to_excel
from churnlab.data.files.grid import File
from churnlab.data.origin import Reading
from churnlab.data.status import Status
from churnlab.errors import InputError
from churnlab.progress import Progress
from churnlab.report import campaign_words, value_words
from churnlab.retention.eligibility import Filter
from churnlab.retention.plan import Brief
from churnlab.text import counted, listed
from churnlab.value.assumptions import Assumptions, ValueSource
from churnlab.workflows import campaigns
from churnlab.workflows.customers import Model, open_model
from churnlab.workflows.do_not_contact import add_do_not_contact
from churnlab.workflows.later import read_later
from churnlab.workflows.left_within import answered
from churnlab.workflows.planning import Audience, audience_of
from churnlab.workspace.records import Campaign, Proposal
from churnlab.workspace.store import Workspace

_EXISTING = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("run")
@optional_files
@click.option("--out", type=output_path, help="The contacts, as .csv or .xlsx.")
@click.option("--spend", "budget", type=Amount(), help="The budget. Without one, everyone who pays is chosen.")
@click.option("--contact-cost", type=Amount(), help="By default, a guess from a typical customer's value.")
@click.option("--offer-cost", type=Amount(), help="By default, a guess from a typical customer's value.")
@click.option("--acceptance", type=Amount(1), default=Brief().acceptance, help="The share who accept, such as 0.3.")
@click.option("--kept-months", type=click.IntRange(1, 120), help="How long an accepted offer holds. By default 3.")
@click.option("--control-share", type=Amount(0.5), default=Brief().control_share, help="Held back, such as 0.2.")
@click.option("--value", metavar="AMOUNT|COLUMN", help="What a customer is worth. By default, as on the Value page.")
@click.option("--period", type=click.Choice(["monthly", "yearly", "lifetime"]), help="That --value covers.")
@click.option("--margin", type=Amount(1, above_zero=True), help="The share of revenue that is profit.")
@click.option("--true-rate", type=Amount(0.99, above_zero=True), help="The real rate, if the file is oversampled.")
@click.option(
    "--where", metavar="RULE", multiple=True, help="Such as Contract=Monthly or 'Tenure>=12'. Repeat for more."
)
@click.option("--do-not-contact", type=_EXISTING, multiple=True, help="Customers to keep off this list and later ones.")
@click.option(
    "--not-opt-out", "not_opt_outs", metavar="COLUMN", multiple=True, help="A column that only looks like one."
)
@click.option("--column", "columns", metavar="COLUMN", multiple=True, help="Add one of the file's. Repeat for more.")
@click.option("--controls-out", type=output_path, help="Also write the control group.")
@click.option("--lapsed-out", type=output_path, help="Also write a log's lapsed customers.")
@click.option("--dry-run", is_flag=True, help="Give the figures, and make no list. --do-not-contact is still kept.")
@left_within_option
@spend_days_option
@accept_changes_option
@model_option
@json_option
def campaign(run: str, files: list[File], reading: Reading, as_json: bool, **options: Any) -> None:
    """Choose whom to contact among the run's customers, or those in FILES, and hold a control group back."""
    blocked = [File(path.name, path) for path in options["do_not_contact"]]
    out, controls_out, lapsed_out = outs = [options[name] for name in ("out", "controls_out", "lapsed_out")]
    if out is None and not options["dry_run"]:
        raise click.UsageError("Give --out, the file to write the list to, or --dry-run.")
    check_output(outs, [*files, *blocked])
    with watched() as progress:
        progress.update(stage="Choosing customers")
        audience = _audience(open_model(Workspace(), run, options["model"]), files, reading, options, progress)
        dataset, workspace = audience.customers.dataset, audience.customers.model.workspace
        if lapsed_out and dataset.source.inactive != Status.LAPSED.label:
            raise InputError("Only a purchase log has lapsed customers. Leave --lapsed-out out.")
        columns, ignored = (
            [dataset.schema.column(n).name for n in options[key]] for key in ("columns", "not_opt_outs")
        )
        asked = {name: options[name] for name in Brief.model_fields if name in options}
        brief = Brief(**asked | {"filters": _filters(options["where"]), "not_opt_outs": ignored})
        for file in blocked:
            listing = add_do_not_contact(audience.customers, [file], Reading(sheet=reading.sheet))
            click.echo(f"{listing.summary}.", err=True)
        planned, made = campaigns.plan_or_campaign(audience, brief)
        if options["dry_run"]:
            return _tell(planned.proposal, audience, None, None, None, as_json)
        if made is None and planned.proposal.forecast.contacts:
            made = campaigns.make_campaign(planned, partial(_follow, progress))
    table = (
        partial(campaigns.campaign_list, workspace, made, dataset) if made else partial(campaigns.empty_list, planned)
    )
    _write(out, contacts := table(columns, False))
    if controls_out:
        _write(controls_out, table(columns, True))
    if lapsed_out:
        _write(lapsed_out, campaigns.lapsed_list(planned, columns))
    return _tell(made.proposal if made else planned.proposal, audience, made, contacts, out, as_json)


def _audience(
    model: Model, files: list[File], reading: Reading, options: dict[str, Any], progress: Progress
) -> Audience:
    model = answered(model, options["left_within"], reading, progress)
    model = replace(model, given=_assumptions(model, options))
    customers = read_later(model, files, reading) if files else model.own
    check_drift(customers, options["accept_changes"])
    return audience_of(customers, model.assumptions)


def _follow(progress: Progress, done: float) -> None:
    progress.raise_if_stopped()
    progress.update(stage="Finding each contact's reasons", fraction=done)


def _write(out: Path, table: pd.DataFrame) -> None:
    out.write_bytes((to_excel if out.suffix.lower() == ".xlsx" else to_csv)(table))


def _assumptions(model: Model, options: dict[str, Any]) -> Assumptions:
    names = ("margin", "true_rate", "kept_months", "spend_days")
    given = model.assumptions.replace(**{name: options[name] for name in names if options[name]})
    value, period = options["value"], options["period"]
    if value is None:
        if given.source is None:
            raise InputError(
                "Say what a customer is worth: give --value an amount, or a column together with --period."
            )
        return given.replace(source=given.source.replace(period=period or given.source.period))
    if model.dataset.schema.find(value) is None and re.fullmatch(r"[-+\d.e]+", value):
        amount = Amount(above_zero=True).convert(value, None, None)
        return given.replace(source=ValueSource(constant=amount, period=period or "lifetime"))
    column = model.dataset.schema.column(value).name
    if period is None:
        raise InputError(f"Say what {listed([column])} covers: add --period monthly, yearly or lifetime.")
    return given.replace(source=ValueSource(columns=(column,), period=period))


def _filters(rules: Iterable[str]) -> list[Filter]:
    """Several values for one column are alternatives."""
    found: dict[str, Filter] = {}
    for rule in rules:
        if not (parts := re.fullmatch(r"(.+?)\s*(?:([<>])=\s*(-?\d+(?:\.\d+)?)|(?<![<>!])=\s*(.+))", rule)):
            raise InputError(f"{listed([rule])} is no rule. Write COLUMN=VALUE, COLUMN>=NUMBER or COLUMN<=NUMBER.")
        column, side, limit, value = parts.groups()
        one = found.get(column, Filter(column=column))
        changes = {"low" if side == ">" else "high": float(limit)} if side else {"values": (*one.values, value)}
        found[column] = one.replace(**changes)
    return list(found.values())


def _tell(
    proposal: Proposal,
    audience: Audience,
    made: Campaign | None,
    written: pd.DataFrame | None,
    out: Path | None,
    as_json: bool,
) -> None:
    forecast = proposal.forecast
    contacts, profit = forecast.contacts, forecast.profit
    if written is not None and len(written) < contacts:
        # Some have since been put on a do-not-contact list.
        contacts, profit = len(written), float(written["Expected profit"].sum())
    if not as_json:
        lines = [f"{value_words.answer(audience.valuation, audience.customers.model.outcome)}."]
        lines += [f"{campaign_words.answer(proposal)}.", campaign_words.detail(proposal)]
        lines += [campaign_words.power(proposal)] * bool(contacts) + campaign_words.assumptions(proposal)
        lines += [f"Campaign {made.id}: wrote {counted(contacts, 'contact')} to {out}."] if made else []
        return click.echo("\n".join(lines))
    figures = {
        "campaign": made.id if made else None,
        "contacts": contacts,
        "controls": forecast.controls,
        "cost": proposal.terms.reserved(contacts),
        "expected_profit": profit,
        "eligible": forecast.eligible,
        "left_off": proposal.left_off,
        "terms": proposal.terms.model_dump(exclude={"loss"}) | {"kept_months": proposal.kept_months},
        **time_keys(proposal.window, proposal.as_of),
        "break_even_acceptance": forecast.break_even,
        "detectable_effect": forecast.detectable,
        "backtest": proposal.backtest and [one.model_dump() for one in proposal.backtest.earned],
    }
    return print_json(figures | {"out": str(out) if out else None})
