"""A report's topics on campaigns: the plan, the list that was made from it, and its readout."""

from collections.abc import Mapping

from churnlab.key_figure import KeyFigure
from churnlab.report import sections
from churnlab.report.content import ReportTopic
from churnlab.report.wording import campaign_words, readout_words, reason_words
from churnlab.text import format_count, format_money, quote_names
from churnlab.workspace.records.campaigns import Campaign, Proposal, Readout


def readout_topic(campaign: Campaign, readout: Readout) -> ReportTopic:
    """Whether a campaign worked, and how that compares with its plan."""
    proposal = campaign.proposal
    effect = readout.effect
    currency = proposal.assumptions.currency
    earnings_name = proposal.assumptions.earnings_name
    words = proposal.roles.required_outcome().words
    controls = format_count(effect.controls.size, "control")
    caption = f"{campaign.name} · drawn with {proposal.model_name} · outcomes from {readout.file}"
    comparison = readout_words.compare_with_plan(proposal, effect)
    topic = ReportTopic(
        headline=readout_words.headline(effect, currency, earnings_name),
        figures=[
            KeyFigure(
                "Contacts", f"{effect.contacts.size:,}", f"{campaign.name}, with {controls}."
            ),
            *readout_words.key_figures(effect, words, currency, earnings_name),
        ],
        findings={
            "The result": readout_words.describe_result(readout, words),
            "The plan": " ".join([comparison, *readout_words.margin_caveats(proposal)]),
        },
        sections=[sections.readout_section(proposal, readout, caption)],
    )
    warning = readout_words.unknown_outcomes_warning(effect)
    return topic.with_warnings([warning] if warning else [])


def earlier_readout_topic(campaign: Campaign, readout: Readout) -> ReportTopic:
    """The readout of an earlier campaign, in a report that is about the next one."""
    topic = readout_topic(campaign, readout)
    result = readout_words.describe_result(
        readout, campaign.proposal.roles.required_outcome().words
    )
    # The headline counts the missing outcomes, and the readout's own page has the whole warning.
    finding = f"{quote_names([campaign.name])}. {topic.headline}. {result}"
    return ReportTopic(findings={"Last result": finding}, sections=topic.sections)


def plan_topic(
    proposal: Proposal, campaign: Campaign | None, dataset_name: str, groups: Mapping[str, int]
) -> ReportTopic:
    """Whom to contact, and what that should earn.

    Parameters
    ----------
    proposal, campaign
        The plan, and the campaign that was made from it, if any.
    dataset_name
        The file that the model was tested on, which need not be the one that has the contacts.
    groups
        The number of contacts in each group of value and risk, by the group's name.
    """
    forecast = proposal.forecast
    plan_name = campaign.name if campaign else "a plan, not yet a list"
    figures = []
    plan_sections = []
    if forecast.eligible:
        caption = f"{proposal.file_name} · {proposal.model_name} · {plan_name}"
        plan_sections.append(sections.profit_curve_section(proposal, groups, caption))
    if forecast.contacts:
        cost = format_money(forecast.cost, proposal.assumptions.currency)
        figures = [
            KeyFigure("Customers to contact", f"{forecast.contacts:,}", f"For at most {cost}."),
            campaign_words.expected_profit_figure(proposal),
        ]
        if proposal.backtest and proposal.backtest.has_enough_contacts:
            caption = f"{dataset_name} · {proposal.model_name}"
            plan_sections.append(sections.backtest_section(proposal, proposal.backtest, caption))
    findings = {"The plan": _plan_finding(proposal)}
    if campaign and campaign.reasons and forecast.contacts:
        findings["The list"] = " ".join(reason_words.describe_list_reasons(campaign))
    return ReportTopic(
        figures=figures,
        findings=findings,
        sections=plan_sections,
        assumptions={"The campaign": campaign_words.describe_assumptions(proposal)},
    )


def tested_plan_topic(proposal: Proposal) -> ReportTopic:
    """What a plan assumed. Once it has been read out, its result takes its forecast's place."""
    return ReportTopic(assumptions={"The campaign": campaign_words.describe_assumptions(proposal)})


def unforecast_list_topic(campaign: Campaign) -> ReportTopic:
    """A stored list, in a report whose scores are too poor for a forecast."""
    contacts = format_count(campaign.proposal.forecast.contacts, "contact")
    finding = f"{quote_names([campaign.name])} has {contacts}. Its forecast is left out."
    return ReportTopic(findings={"The list": finding})


def two_models_topic(campaign: Campaign, model_name: str) -> ReportTopic:
    """Say which figures are from which model, if the list was not drawn with the report's own."""
    list_model = quote_names([campaign.proposal.model_name])
    finding = (
        f"{quote_names([campaign.name])} was drawn with {list_model}. "
        f"The figures that are not about that list are from {quote_names([model_name])}."
    )
    return ReportTopic(findings={"Two models": finding})


def _plan_finding(proposal: Proposal) -> str:
    """The plan in one paragraph, with all that a reader of the summary alone must know."""
    forecast = proposal.forecast
    sentences = [f"{campaign_words.headline(proposal)}."]
    if forecast.contacts:
        sentences.append(campaign_words.describe_basis(proposal))
        sentences += campaign_words.caveats(proposal)
        if proposal.settings.has_guessed_costs:
            sentences.append("The costs are starting guesses.")
        sentences += readout_words.margin_caveats(proposal)
    open_contacts = campaign_words.open_contacts_left_off(proposal)
    if open_contacts:
        contacts = format_count(open_contacts, "contact")
        sentences.append(f"It leaves out {contacts} of an open campaign.")
    return " ".join(sentences)
