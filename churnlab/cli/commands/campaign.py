"""The campaign command."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click
import pandas as pd

from churnlab.campaigns.filters import CustomerFilter
from churnlab.campaigns.plan import CampaignSettings
from churnlab.cli.commands.score import check_drift
from churnlab.cli.options import (
    OUTPUT_PATH,
    AmountType,
    accept_changes_option,
    check_output_paths,
    left_within_option,
    model_option,
    optional_file_options,
    spend_days_option,
)
from churnlab.cli.terminal import json_option, print_json, show_progress, window_json
from churnlab.data.files.export import to_csv, to_excel
from churnlab.data.files.formats.base import InputFile
from churnlab.data.origin import ReadOptions
from churnlab.data.status import Status
from churnlab.errors import InputError
from churnlab.progress import Progress
from churnlab.report.wording import campaign_words, value_words
from churnlab.text import format_count, quote_names
from churnlab.value.assumptions import AmountSource, Assumptions
from churnlab.workflows.campaigns import contact_list
from churnlab.workflows.campaigns.audience import Audience, build_audience
from churnlab.workflows.campaigns.do_not_contact import add_do_not_contact
from churnlab.workflows.scoring.customers import ScoringModel, open_model
from churnlab.workflows.scoring.later_files import read_later_customers
from churnlab.workflows.scoring.left_within import model_for_left_within
from churnlab.workspace.records.datasets import Campaign, Proposal
from churnlab.workspace.store import Workspace

_EXISTING = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("run")
@optional_file_options
@click.option("--out", type=OUTPUT_PATH, help="The contacts, as .csv or .xlsx.")
@click.option(
    "--spend",
    "budget",
    type=AmountType(),
    help="The budget. Without one, everyone who pays is chosen.",
)
@click.option(
    "--contact-cost", type=AmountType(), help="By default, a guess from a typical customer's value."
)
@click.option(
    "--offer-cost", type=AmountType(), help="By default, a guess from a typical customer's value."
)
@click.option(
    "--acceptance",
    type=AmountType(1),
    default=CampaignSettings().acceptance,
    help="The share who accept, such as 0.3.",
)
@click.option(
    "--kept-months",
    type=click.IntRange(1, 120),
    help="How long an accepted offer holds. By default 3.",
)
@click.option(
    "--control-share",
    type=AmountType(0.5),
    default=CampaignSettings().control_share,
    help="Held back, such as 0.2.",
)
@click.option(
    "--value",
    metavar="AMOUNT|COLUMN",
    help="What a customer is worth. By default, as on the Value page.",
)
@click.option(
    "--period", type=click.Choice(["monthly", "yearly", "lifetime"]), help="That --value covers."
)
@click.option(
    "--margin", type=AmountType(1, above_zero=True), help="The share of revenue that is profit."
)
@click.option(
    "--true-rate",
    type=AmountType(0.99, above_zero=True),
    help="The real rate, if the file is oversampled.",
)
@click.option(
    "--where",
    metavar="RULE",
    multiple=True,
    help="Such as Contract=Monthly or 'Tenure>=12'. Repeat for more.",
)
@click.option(
    "--do-not-contact",
    type=_EXISTING,
    multiple=True,
    help="Customers to keep off this list and later ones.",
)
@click.option(
    "--not-opt-out",
    "not_opt_outs",
    metavar="COLUMN",
    multiple=True,
    help="A column that only looks like one.",
)
@click.option(
    "--column",
    "columns",
    metavar="COLUMN",
    multiple=True,
    help="Add one of the file's. Repeat for more.",
)
@click.option("--controls-out", type=OUTPUT_PATH, help="Also write the control group.")
@click.option("--lapsed-out", type=OUTPUT_PATH, help="Also write a log's lapsed customers.")
@click.option(
    "--dry-run",
    is_flag=True,
    help="Give the figures, and make no list. --do-not-contact is still kept.",
)
@left_within_option
@spend_days_option
@accept_changes_option
@model_option
@json_option
def campaign(
    run: str, files: list[InputFile], reading: ReadOptions, as_json: bool, **options: Any
) -> None:
    """Choose whom to contact among the run's customers, or those in FILES, and hold a control group back."""
    blocked = [InputFile(path.name, path) for path in options["do_not_contact"]]
    out, controls_out, lapsed_out = outs = [
        options[name] for name in ("out", "controls_out", "lapsed_out")
    ]
    if out is None and not options["dry_run"]:
        raise click.UsageError("Give --out, the file to write the list to, or --dry-run.")
    check_output_paths(outs, [*files, *blocked])
    with show_progress() as progress:
        progress.update(stage="Choosing customers")
        audience = _audience(
            open_model(Workspace(), run, options["model"]), files, reading, options, progress
        )
        dataset, workspace = audience.customers.dataset, audience.customers.model.workspace
        if lapsed_out and dataset.source.inactive_label != Status.LAPSED.label:
            raise InputError("Only a purchase log has lapsed customers. Leave --lapsed-out out.")
        columns, ignored = (
            [dataset.schema.column(n).name for n in options[key]]
            for key in ("columns", "not_opt_outs")
        )
        asked = {name: options[name] for name in CampaignSettings.model_fields if name in options}
        brief = CampaignSettings(
            **asked | {"filters": parse_filters(options["where"]), "not_opt_outs": ignored}
        )
        for file in blocked:
            listing = add_do_not_contact(
                audience.customers, [file], ReadOptions(sheet=reading.sheet)
            )
            click.echo(f"{listing.summary}.", err=True)
        planned, made = contact_list.plan_or_find_campaign(audience, brief)
        if options["dry_run"]:
            return _tell(planned.proposal, audience, None, None, None, as_json)
        if made is None and planned.proposal.forecast.contacts:
            made = contact_list.make_campaign(planned, partial(_follow, progress))
    table = (
        partial(contact_list.campaign_list, workspace, made, dataset)
        if made
        else partial(contact_list.empty_list, planned)
    )
    _write(out, contacts := table(columns, False))
    if controls_out:
        _write(controls_out, table(columns, True))
    if lapsed_out:
        _write(lapsed_out, contact_list.lapsed_list(planned, columns))
    return _tell(
        made.proposal if made else planned.proposal, audience, made, contacts, out, as_json
    )


def _audience(
    model: ScoringModel,
    files: list[InputFile],
    reading: ReadOptions,
    options: dict[str, Any],
    progress: Progress,
) -> Audience:
    model = model_for_left_within(model, options["left_within"], reading, progress)
    model = replace(model, assumptions_override=_assumptions(model, options))
    customers = read_later_customers(model, files, reading) if files else model.training_customers
    check_drift(customers, options["accept_changes"])
    return build_audience(customers, model.assumptions)


def _follow(progress: Progress, done: float) -> None:
    progress.raise_if_stopped()
    progress.update(stage="Finding each contact's reasons", fraction=done)


def _write(out: Path, table: pd.DataFrame) -> None:
    out.write_bytes((to_excel if out.suffix.lower() == ".xlsx" else to_csv)(table))


def _assumptions(model: ScoringModel, options: dict[str, Any]) -> Assumptions:
    names = ("margin", "true_rate", "kept_months", "spend_days")
    given = model.assumptions.replace(**{name: options[name] for name in names if options[name]})
    value, period = options["value"], options["period"]
    if value is None:
        if given.source is None:
            raise InputError(
                "Say what a customer is worth: give --value an amount, or a column together with --period."
            )
        return given.replace(source=given.source.replace(period=period or given.source.period))
    if model.dataset.schema.find_column(value) is None and re.fullmatch(r"[-+\d.e]+", value):
        amount = AmountType(above_zero=True).convert(value, None, None)
        return given.replace(source=AmountSource(constant=amount, period=period or "lifetime"))
    column = model.dataset.schema.column(value).name
    if period is None:
        raise InputError(
            f"Say what {quote_names([column])} covers: add --period monthly, yearly or lifetime."
        )
    return given.replace(source=AmountSource(columns=(column,), period=period))


def parse_filters(rules: Iterable[str]) -> list[CustomerFilter]:
    """Several values for one column are alternatives."""
    found: dict[str, CustomerFilter] = {}
    for rule in rules:
        if not (
            parts := re.fullmatch(
                r"(.+?)\s*(?:([<>])=\s*(-?\d+(?:\.\d+)?)|(?<![<>!])=\s*(.+))", rule
            )
        ):
            raise InputError(
                f"{quote_names([rule])} is no rule. Write COLUMN=VALUE, COLUMN>=NUMBER or COLUMN<=NUMBER."
            )
        column, side, limit, value = parts.groups()
        one = found.get(column, CustomerFilter(column=column))
        changes = (
            {"low" if side == ">" else "high": float(limit)}
            if side
            else {"values": (*one.values, value)}
        )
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
        lines = [f"{value_words.headline(audience.valuation, audience.customers.model.outcome)}."]
        lines += [f"{campaign_words.headline(proposal)}.", campaign_words.detail(proposal)]
        lines += [campaign_words.describe_power(proposal)] * bool(
            contacts
        ) + campaign_words.describe_assumptions(proposal)
        lines += (
            [f"Campaign {made.id}: wrote {format_count(contacts, 'contact')} to {out}."]
            if made
            else []
        )
        return click.echo("\n".join(lines))
    figures = {
        "campaign": made.id if made else None,
        "contacts": contacts,
        "controls": forecast.controls,
        "cost": proposal.terms.max_cost(contacts),
        "expected_profit": profit,
        "eligible": forecast.eligible,
        "left_off": proposal.left_off,
        "terms": proposal.terms.model_dump(exclude={"loss"})
        | {"kept_months": proposal.kept_months},
        **window_json(proposal.window, proposal.as_of),
        "break_even_acceptance": forecast.break_even,
        "detectable_effect": forecast.detectable,
        "backtest": proposal.backtest and [one.model_dump() for one in proposal.backtest.earned],
    }
    return print_json(figures | {"out": str(out) if out else None})
