"""The readout and report commands."""

from pathlib import Path
from typing import Any

import click

from churnlab.cli.options import (
    Amount,
    check_output,
    left_within_option,
    model_option,
    output_path,
    reading_options,
    tenure_options,
)
from churnlab.cli.terminal import json_option, print_json, print_table, time_keys, watched
from churnlab.data.files.grid import File
from churnlab.data.origin import Reading
from churnlab.errors import InputError
from churnlab.report import readout_words
from churnlab.text import listed
from churnlab.workflows.answers import Answers, read_outcomes
from churnlab.workflows.customers import open_model
from churnlab.workflows.later import open_file
from churnlab.workflows.left_within import answered
from churnlab.workflows.randomised import Prices, read_test
from churnlab.workflows.readouts import read_out, release
from churnlab.workspace.records import Readout
from churnlab.workspace.store import Workspace


@click.command()
@reading_options
@click.option("--campaign", metavar="ID", help="A stored campaign. Without one, the file must say who was contacted.")
@click.option("--id", "id_column", metavar="COLUMN", help="The customer's ID.")
@click.option("--target", metavar="COLUMN", help='The outcome, or "" if it only counts who is in the file.')
@click.option("--positive", metavar="VALUE", help="The value in it that is the outcome.")
@click.option(
    "--missing", type=click.Choice(["yes", "no", "unknown"]), help="Whether absent customers had the outcome."
)
@click.option(
    "--empty", type=click.Choice(["no", "unknown"]), help="What an empty outcome means, if all others are yes."
)
@click.option("--final", is_flag=True, help="Release its customers for later lists, even if it is too early to tell.")
@click.option("--arm", metavar="COLUMN", help="Without a campaign: says who was contacted.")
@click.option("--treated", metavar="VALUE", help="Without a campaign: the arm that was contacted.")
@click.option("--control", metavar="VALUE", help="Without a campaign: the arm that was left alone.")
@click.option("--kind", type=click.Choice(["loss", "gain"]), help="Without a campaign: churn is a loss, a sale a gain.")
@click.option("--value", type=Amount(), help="Without a campaign: what a customer kept or won is worth.")
@click.option("--contact-cost", type=Amount(), default=0, help="With --value.")
@click.option("--offer-cost", type=Amount(), default=0, help="With --value.")
@json_option
def readout(
    files: list[File], reading: Reading, campaign: str | None, final: bool, as_json: bool, **options: Any
) -> None:
    """Compare those who were contacted with their control group."""
    workspace, prices = Workspace(), Prices(*(options.pop(name) for name in Prices._fields))
    answers = Answers(**dict(reading), **options)
    if campaign is None:
        test = read_test(read_outcomes(workspace, files, answers), files[0].name, answers, prices)
        found = test.readout
        words = test.words
        currency = ""
        earnings = "profit"
        about = {"target": test.outcome.column, "treated_arm": test.treated, "control_arm": test.control}
    else:
        if any(prices) or answers.arm or answers.treated or answers.control or answers.kind:
            raise InputError("A campaign has its own arms, outcome and amounts. Leave those options out.")
        stored = workspace.campaigns.get(campaign)
        found, words = read_out(workspace, stored, files, answers), stored.proposal.roles.required_outcome().words
        if final:
            release(workspace, stored)
        about = {"campaign": stored.id}
        currency = stored.proposal.assumptions.currency
        earnings = stored.proposal.assumptions.earnings
    if as_json:
        return print_json(about | _figures(found))
    click.echo(f"{readout_words.verdict(found.effect, currency, earnings)}.\n{readout_words.detail(found, words)}")
    return print_table(["Figure", "Value", ""], readout_words.figures(found.effect, words, currency, earnings))


def _figures(found: Readout) -> dict[str, Any]:
    effect = found.effect
    arms = {"treated": effect.contacts, "control": effect.controls}
    return {
        "verdict": effect.verdict,
        "effect": effect.difference.model_dump(),
        "customers_moved": effect.moved.model_dump(),
        "profit": effect.profit and effect.profit.model_dump(),
        **{name: arm.model_dump() | {"rate": arm.rate.value} for name, arm in arms.items()},
        "absent": found.absent,
        "notes": found.notes,
    }


@click.command()
@click.argument("run")
@click.option("--out", required=True, type=output_path, help="An .html file or a .pptx deck.")
@click.option("--campaign", metavar="ID", help="By default the newest, or else the plan on the Campaign page.")
@left_within_option
@tenure_options
@model_option
@json_option
def report(run: str, out: Path, campaign: str | None, model: str | None, as_json: bool, **options: Any) -> None:
    """Write a summary for a director, with the charts behind it."""
    # Charts and slides would slow the start of every other command.
    from churnlab.report.deck import to_pptx
    from churnlab.report.html import to_html
    from churnlab.report.summary import build_report, campaigns_of

    formats = {".html": to_html, ".pptx": to_pptx}
    if out.suffix.lower() not in formats:
        raise InputError(f"{listed([out.name])} must end in .html or .pptx.")
    check_output([out], [])
    with watched() as progress:
        progress.update(stage="Writing the report")
        tenure = Reading(tenure=options["tenure"], tenure_unit=options["tenure_unit"])
        opened = answered(open_model(Workspace(), run, model), options["left_within"], tenure, progress)
        fitting = [one for one in campaigns_of(opened) if campaign in (None, one.id)]
        if campaign and not fitting:
            raise InputError(f"This run's dataset has no campaign {listed([campaign])}. churnlab runs lists them.")
        built = build_report(
            open_file(opened, fitting[0].proposal.table if fitting else None), next(iter(fitting), None)
        )
        progress.raise_if_stopped()
    out.write_bytes(formats[out.suffix.lower()](built))
    if as_json:
        written = {"run": run, "campaign": fitting[0].id if fitting else None, "out": str(out)}
        return print_json(written | time_keys(opened.window, opened.dataset.as_of))
    return click.echo(f"Wrote {out}: {built.headline}.")
