"""The readout and report commands."""

from pathlib import Path
from typing import Any

import click

from churnlab.campaigns.readouts.answers import ReadoutAnswers, read_outcome_table
from churnlab.cli.options import (
    OUTPUT_PATH,
    AmountType,
    check_output_paths,
    file_options,
    left_within_option,
    model_option,
    tenure_options,
)
from churnlab.cli.terminal import json_option, print_json, print_table, show_progress, window_json
from churnlab.data.files.formats.base import InputFile
from churnlab.data.origin import ReadOptions
from churnlab.errors import InputError
from churnlab.report.wording import readout_words
from churnlab.text import quote_names
from churnlab.workflows.campaigns.ab_tests import AbTestPrices, read_out_ab_test
from churnlab.workflows.campaigns.readouts import read_out_campaign, release_campaign
from churnlab.workflows.scoring.customers import open_model
from churnlab.workflows.scoring.later_files import open_customers
from churnlab.workflows.scoring.left_within import model_for_left_within
from churnlab.workspace.records.datasets import Readout
from churnlab.workspace.store import Workspace


@click.command()
@file_options
@click.option(
    "--campaign",
    metavar="ID",
    help="A stored campaign. Without one, the file must say who was contacted.",
)
@click.option("--id", "id_column", metavar="COLUMN", help="The customer's ID.")
@click.option(
    "--target", metavar="COLUMN", help='The outcome, or "" if it only counts who is in the file.'
)
@click.option("--positive", metavar="VALUE", help="The value in it that is the outcome.")
@click.option(
    "--missing",
    type=click.Choice(["yes", "no", "unknown"]),
    help="Whether absent customers had the outcome.",
)
@click.option(
    "--empty",
    type=click.Choice(["no", "unknown"]),
    help="What an empty outcome means, if all others are yes.",
)
@click.option(
    "--final",
    is_flag=True,
    help="Release its customers for later lists, even if it is too early to tell.",
)
@click.option("--arm", metavar="COLUMN", help="Without a campaign: says who was contacted.")
@click.option("--treated", metavar="VALUE", help="Without a campaign: the arm that was contacted.")
@click.option("--control", metavar="VALUE", help="Without a campaign: the arm that was left alone.")
@click.option(
    "--kind",
    type=click.Choice(["loss", "gain"]),
    help="Without a campaign: churn is a loss, a sale a gain.",
)
@click.option(
    "--value", type=AmountType(), help="Without a campaign: what a customer kept or won is worth."
)
@click.option("--contact-cost", type=AmountType(), default=0, help="With --value.")
@click.option("--offer-cost", type=AmountType(), default=0, help="With --value.")
@json_option
def readout(
    files: list[InputFile],
    reading: ReadOptions,
    campaign: str | None,
    final: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Compare those who were contacted with their control group."""
    workspace, prices = (
        Workspace(),
        AbTestPrices(*(options.pop(name) for name in AbTestPrices._fields)),
    )
    answers = ReadoutAnswers(**dict(reading), **options)
    if campaign is None:
        test = read_out_ab_test(
            read_outcome_table(workspace, files, answers), files[0].name, answers, prices
        )
        found = test.readout
        words = test.words
        currency = ""
        earnings = "profit"
        about = {
            "target": test.outcome.column,
            "treated_arm": test.treated,
            "control_arm": test.control,
        }
    else:
        if any(prices) or answers.arm or answers.treated or answers.control or answers.kind:
            raise InputError(
                "A campaign has its own arms, outcome and amounts. Leave those options out."
            )
        stored = workspace.campaigns.get(campaign)
        found, words = (
            read_out_campaign(workspace, stored, files, answers),
            stored.proposal.roles.required_outcome().words,
        )
        if final:
            release_campaign(workspace, stored)
        about = {"campaign": stored.id}
        currency = stored.proposal.assumptions.currency
        earnings = stored.proposal.assumptions.earnings_name
    if as_json:
        return print_json(about | _figures(found))
    click.echo(
        f"{readout_words.headline(found.effect, currency, earnings)}.\n{readout_words.detail(found, words)}"
    )
    return print_table(
        ["Figure", "Value", ""], readout_words.key_figures(found.effect, words, currency, earnings)
    )


def _figures(found: Readout) -> dict[str, Any]:
    effect = found.effect
    arms = {"treated": effect.contacts, "control": effect.controls}
    return {
        "verdict": effect.verdict,
        "effect": effect.difference.model_dump(),
        "customers_moved": effect.incremental_customers.model_dump(),
        "profit": effect.profit and effect.profit.model_dump(),
        **{name: arm.model_dump() | {"rate": arm.rate.value} for name, arm in arms.items()},
        "absent": found.absent,
        "notes": found.notes,
    }


@click.command()
@click.argument("run")
@click.option("--out", required=True, type=OUTPUT_PATH, help="An .html file or a .pptx deck.")
@click.option(
    "--campaign", metavar="ID", help="By default the newest, or else the plan on the Campaign page."
)
@left_within_option
@tenure_options
@model_option
@json_option
def report(
    run: str, out: Path, campaign: str | None, model: str | None, as_json: bool, **options: Any
) -> None:
    """Write a summary for a director, with the charts behind it."""
    # Charts and slides would slow the start of every other command.
    from churnlab.report.builder import build_report, campaigns_for_model
    from churnlab.report.deck import to_pptx
    from churnlab.report.html import to_html

    formats = {".html": to_html, ".pptx": to_pptx}
    if out.suffix.lower() not in formats:
        raise InputError(f"{quote_names([out.name])} must end in .html or .pptx.")
    check_output_paths([out], [])
    with show_progress() as progress:
        progress.update(stage="Writing the report")
        tenure = ReadOptions(tenure=options["tenure"], tenure_unit=options["tenure_unit"])
        opened = model_for_left_within(
            open_model(Workspace(), run, model), options["left_within"], tenure, progress
        )
        fitting = [one for one in campaigns_for_model(opened) if campaign in (None, one.id)]
        if campaign and not fitting:
            raise InputError(
                f"This run's dataset has no campaign {quote_names([campaign])}. churnlab runs lists them."
            )
        built = build_report(
            open_customers(opened, fitting[0].proposal.table_hash if fitting else None),
            next(iter(fitting), None),
        )
        progress.raise_if_stopped()
    out.write_bytes(formats[out.suffix.lower()](built))
    if as_json:
        written = {"run": run, "campaign": fitting[0].id if fitting else None, "out": str(out)}
        return print_json(written | window_json(opened.window, opened.dataset.as_of))
    return click.echo(f"Wrote {out}: {built.headline}.")
