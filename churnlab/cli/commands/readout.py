"""The `readout` command, which measures a stored campaign, or an A/B test from elsewhere."""

from dataclasses import dataclass
from typing import Any

import click

from churnlab.campaigns.readouts.answers import ReadoutAnswers
from churnlab.campaigns.readouts.effect import ArmOutcomes
from churnlab.cli.input_options import file_options
from churnlab.cli.options import AmountType
from churnlab.cli.terminal import json_option, print_json, print_table
from churnlab.data.files.input_file import InputFile
from churnlab.data.origin import ReadOptions
from churnlab.data.outcome import OutcomeWords
from churnlab.errors import InputError
from churnlab.report.wording import readout_words
from churnlab.workflows.campaigns.ab_tests import AbTestPrices, read_out_ab_test
from churnlab.workflows.campaigns.readouts import (
    read_out_campaign,
    read_outcome_table,
    release_campaign,
)
from churnlab.workspace.records.campaigns import Readout
from churnlab.workspace.store import Workspace


@dataclass(frozen=True)
class _ReadoutResult:
    """A readout, with what is needed to print it.

    Attributes
    ----------
    readout
        The measured effect.
    words
        How to speak of its outcome.
    subject_json
        The first keys of the JSON object, which say what was read out.
    currency, earnings_name
        The currency symbol, and what the money earned is called.
    """

    readout: Readout
    words: OutcomeWords
    subject_json: dict[str, Any]
    currency: str = ""
    earnings_name: str = "profit"


@click.command()
@file_options()
@click.option(
    "--campaign",
    "campaign_id",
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
@click.option("--compare", metavar="COLUMN", help="With a campaign: an amount to compare too.")
@click.option(
    "--final",
    is_flag=True,
    help="Release its customers for later lists, even if the effect is not clear.",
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
    read_options: ReadOptions,
    campaign_id: str | None,
    final: bool,
    value: float | None,
    contact_cost: float,
    offer_cost: float,
    as_json: bool,
    **column_options: Any,
) -> None:
    """Compare those who were contacted with their control group."""
    workspace = Workspace()
    prices = AbTestPrices(value or 0, contact_cost, offer_cost)
    # The remaining options are named after the fields that ReadoutAnswers adds to ReadOptions.
    answers = ReadoutAnswers(**dict(read_options), **column_options)
    if campaign_id is None and answers.compare:
        raise InputError("Without a campaign, give the column of amounts as --target.")
    if campaign_id is None:
        result = _measure_ab_test(workspace, files, answers, prices)
    elif any(prices) or answers.arm or answers.treated or answers.control or answers.kind:
        raise InputError(
            "A campaign has its own arms, outcome and amounts. Leave those options out."
        )
    else:
        result = _measure_campaign(workspace, campaign_id, files, answers, final)
    if as_json:
        print_json(_readout_json(result))
    else:
        _print_readout(result)


def _measure_ab_test(
    workspace: Workspace, files: list[InputFile], answers: ReadoutAnswers, prices: AbTestPrices
) -> _ReadoutResult:
    """Read out an A/B test from a file that has a column for the arm."""
    table = read_outcome_table(workspace, files, answers)
    test = read_out_ab_test(table, files[0].name, answers, prices)
    subject_json = {
        "target": test.outcome.column,
        "treated_arm": test.treated,
        "control_arm": test.control,
    }
    return _ReadoutResult(test.readout, test.words, subject_json)


def _measure_campaign(
    workspace: Workspace,
    campaign_id: str,
    files: list[InputFile],
    answers: ReadoutAnswers,
    is_final: bool,
) -> _ReadoutResult:
    """Read out a stored campaign. A final readout releases its customers for later lists."""
    campaign = workspace.campaigns.get(campaign_id)
    new_readout = read_out_campaign(workspace, campaign, files, answers)
    if is_final:
        release_campaign(workspace, campaign)
    proposal = campaign.proposal
    return _ReadoutResult(
        new_readout,
        proposal.roles.required_outcome().words,
        subject_json={"campaign": campaign.id},
        currency=proposal.assumptions.currency,
        earnings_name=proposal.assumptions.earnings_name,
    )


def _print_readout(result: _ReadoutResult) -> None:
    effect = result.readout.effect
    click.echo(f"{readout_words.headline(effect, result.currency, result.earnings_name)}.")
    click.echo(readout_words.detail(result.readout, result.words))
    figures = readout_words.key_figures(effect, result.words, result.currency, result.earnings_name)
    print_table(["Figure", "Value", ""], figures)
    for sentence in readout_words.describe_offers(result.readout, result.words):
        click.echo(sentence)


def _readout_json(result: _ReadoutResult) -> dict[str, Any]:
    effect = result.readout.effect
    return {
        **result.subject_json,
        "verdict": effect.verdict,
        "finished": not effect.unfinished,
        "effect": effect.difference.model_dump(),
        "customers_moved": effect.incremental_customers.model_dump(),
        "profit": effect.profit.model_dump() if effect.profit else None,
        "treated": _arm_json(effect.contacts),
        "control": _arm_json(effect.controls),
        "amount": effect.amount.model_dump() if effect.amount else None,
        "offers": {
            name: each.difference.model_dump() for name, each in result.readout.offers.items()
        },
        "absent": result.readout.absent,
        "notes": result.readout.notes,
    }


def _arm_json(arm: ArmOutcomes) -> dict[str, Any]:
    return {**arm.model_dump(), "rate": arm.rate.value}
