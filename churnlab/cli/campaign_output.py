"""What the `campaign` command prints: a plan in sentences, or as JSON."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import pandas as pd

from churnlab.campaigns.list_tables import EXPECTED_PROFIT_COLUMN
from churnlab.cli.terminal import print_json, print_warning, window_json
from churnlab.cli.warning_output import print_figure_warnings
from churnlab.report.wording import campaign_words, reason_words, value_words
from churnlab.text import format_count
from churnlab.workflows.campaigns.contact_list import CampaignPlan
from churnlab.workspace.records.campaigns import Campaign, Proposal


@dataclass(frozen=True)
class WrittenList:
    """A contact list that the command has written.

    Attributes
    ----------
    campaign
        The stored campaign as it stands now. It is None if the plan contacts nobody.
    contacts, path
        The list, and the file that it was written to.
    """

    campaign: Campaign | None
    contacts: pd.DataFrame
    path: Path | None


def print_plan(plan: CampaignPlan, as_json: bool, written: WrittenList | None = None) -> None:
    """Print a plan or, once it is `written`, the stored campaign. A dry run writes nothing."""
    campaign = written.campaign if written else None
    path = written.path if written else None
    proposal = campaign.proposal if campaign else plan.proposal

    contact_count = proposal.forecast.contacts
    profit = proposal.forecast.profit
    if written and len(written.contacts) < contact_count:
        # After a readout, the forecast stays the plan that was tested, while the list may shrink.
        contact_count = len(written.contacts)
        profit = float(written.contacts[EXPECTED_PROFIT_COLUMN].sum())

    warnings = print_figure_warnings(plan.audience.customers)
    if campaign:
        for sentence in reason_words.describe_unused_actions(campaign):
            print_warning(sentence)
    if as_json:
        print_json(
            {
                "campaign": campaign.id if campaign else None,
                **_figures(proposal, contact_count, profit),
                "out": str(path) if path else None,
                "warnings": warnings,
            }
        )
        return

    audience = plan.audience
    lines = [
        f"{value_words.headline(audience.valuation, audience.customers.model.outcome)}.",
        f"{campaign_words.headline(proposal)}.",
        campaign_words.detail(proposal),
    ]
    if contact_count:
        lines.append(campaign_words.describe_power(proposal))
    lines.extend(campaign_words.describe_assumptions(proposal))
    if campaign:
        lines.extend(reason_words.describe_list_reasons(campaign))
        contacts = format_count(contact_count, "contact")
        lines.append(f"Campaign {campaign.id}: wrote {contacts} to {path}.")
    click.echo("\n".join(lines))


def _figures(proposal: Proposal, contact_count: int, profit: float) -> dict[str, Any]:
    """The plan's figures under their JSON keys."""
    forecast = proposal.forecast
    terms = proposal.terms.model_dump(exclude={"loss"})
    terms["kept_months"] = proposal.kept_months
    if proposal.measured:
        terms["acceptance"] = None
    backtest = None
    if proposal.backtest:
        backtest = [earnings.model_dump() for earnings in proposal.backtest.earned]
    return {
        "contacts": contact_count,
        "controls": forecast.controls,
        "cost": proposal.terms.max_cost(contact_count),
        "expected_profit": profit,
        "eligible": forecast.eligible,
        "left_off": proposal.left_off,
        "terms": terms,
        **window_json(proposal.window, proposal.as_of),
        "break_even_acceptance": forecast.break_even,
        "detectable_effect": forecast.detectable,
        "backtest": backtest,
        "uplift": proposal.measured.model_dump() if proposal.measured else None,
        "offers": [offer.model_dump() for offer in forecast.offers],
    }
