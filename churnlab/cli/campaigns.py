"""The campaign command."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click
import pandas as pd

from churnlab.cli.options import (
    Amount,
    accept_changes_option,
    check_output,
    model_option,
    optional_files,
    output_path,
)
from churnlab.cli.terminal import json_option, print_json, watched
from churnlab.data.export import to_csv, to_excel
from churnlab.data.files.grid import File
from churnlab.data.origin import Reading
from churnlab.errors import InputError
from churnlab.report import campaign_words
from churnlab.retention.eligibility import Filter
from churnlab.retention.plan import Brief
from churnlab.text import listed
from churnlab.value.assumptions import Assumptions, ValueSource
from churnlab.workflows import campaigns, holds
from churnlab.workflows.customers import Model, open_model
from churnlab.workflows.later import read_later
from churnlab.workflows.planning import audience_of
from churnlab.workspace.records import Campaign
from churnlab.workspace.store import Workspace

_EXISTING = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("run")
@optional_files
@click.option("--out", required=True, type=output_path, help="The contacts, as .csv or .xlsx.")
@click.option("--spend", "budget", type=Amount(), help="The budget. Without one, everyone who pays is chosen.")
@click.option("--contact-cost", type=Amount(), help="By default, a guess from a typical customer's value.")
@click.option("--offer-cost", type=Amount(), help="By default, a guess from a typical customer's value.")
@click.option("--acceptance", type=Amount(1), default=Brief().acceptance, help="The share who accept, such as 0.3.")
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
@accept_changes_option
@model_option
@json_option
def campaign(run: str, files: list[File], reading: Reading, as_json: bool, **options: Any) -> None:
    """Choose whom to contact among the run's customers, or those in FILES, and hold a control group back."""
    blocked = [File(path.name, path) for path in options["do_not_contact"]]
    outs = [options[name] for name in ("out", "controls_out", "lapsed_out")]
    check_output(outs, [*files, *blocked])
    with watched() as progress:
        progress.update(stage="Choosing customers")
        workspace, columns = Workspace(), options["columns"]
        model = open_model(workspace, run, options["model"])
        customers = read_later(model, files, reading) if files else model.own
        if not options["accept_changes"]:
            customers.refuse_broken()
        schema = customers.dataset.schema
        columns, ignored = ([schema.column(name).name for name in options[key]] for key in ("columns", "not_opt_outs"))
        asked = {name: options[name] for name in Brief.model_fields if name in options}
        brief = Brief(**asked | {"filters": _filters(options["where"]), "not_opt_outs": ignored})
        audience = audience_of(customers, _assumptions(model, options))
        for file in blocked:
            holds.add_do_not_contact(customers, [file], Reading())
        planned, made = campaigns.plan_or_campaign(audience, brief)

        def on_progress(done: float) -> None:
            progress.raise_if_stopped()
            progress.update(stage="Finding each contact's reasons", fraction=done)

        made = made or campaigns.make_campaign(planned, on_progress)
    contacts, controls = (
        campaigns.campaign_list(workspace, made, customers.dataset, columns, held) for held in (False, True)
    )
    for out, table in zip(outs[:2], (contacts, controls), strict=True):
        _write(out, table)
    if outs[2]:
        _write(outs[2], campaigns.lapsed_list(planned, columns))
    return print_json(_figures(made, contacts, outs[0])) if as_json else _print(made, contacts, outs[0])


def _write(out: Path | None, table: pd.DataFrame) -> None:
    if out:
        out.write_bytes((to_excel if out.suffix.lower() == ".xlsx" else to_csv)(table))


def _assumptions(model: Model, options: dict[str, Any]) -> Assumptions:
    given = model.assumptions.replace(**{name: options[name] for name in ("margin", "true_rate") if options[name]})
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


def _figures(made: Campaign, contacts: pd.DataFrame, out: Path) -> dict[str, Any]:
    proposal, forecast = made.proposal, made.proposal.forecast
    whole = len(contacts) == forecast.contacts
    return {
        "campaign": made.id,
        "contacts": len(contacts),
        "controls": forecast.controls,
        "cost": proposal.terms.reserved(len(contacts)),
        "expected_profit": forecast.profit if whole else float(contacts["Expected profit"].sum()),
        "eligible": forecast.eligible,
        "left_off": proposal.left_off,
        "terms": proposal.terms.model_dump(exclude={"loss"}),
        "break_even_acceptance": forecast.break_even,
        "detectable_effect": forecast.detectable,
        "backtest": proposal.backtest and [one.model_dump() for one in proposal.backtest.earned],
        "out": str(out),
    }


def _print(made: Campaign, contacts: pd.DataFrame, out: Path) -> None:
    proposal = made.proposal
    lines = [f"Campaign {made.id}. {campaign_words.answer(proposal)}.", campaign_words.detail(proposal)]
    lines += [campaign_words.power(proposal)] * bool(proposal.forecast.contacts)
    click.echo(
        "\n".join([*lines, *campaign_words.assumptions(proposal), f"Wrote {len(contacts):,} contacts to {out}."])
    )
