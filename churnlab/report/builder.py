"""Put a report together from a model and what is stored beside it."""

from collections.abc import Callable, Mapping, Sequence

import pandas as pd

from churnlab.key_figure import KeyFigure
from churnlab.models.valuation.projection import ChurnRateNeededError
from churnlab.report import topics
from churnlab.report.content import Report, Section
from churnlab.report.topics import ReportTopic
from churnlab.value.outcome_window import UnknownWindowError
from churnlab.workflows.campaigns.audience import build_audience
from churnlab.workflows.campaigns.contact_list import plan_or_find_campaign
from churnlab.workflows.scoring.customers import ScoredCustomers, ScoringModel
from churnlab.workflows.scoring.explanations import driver_effects
from churnlab.workflows.scoring.later_files import check_drift_accepted
from churnlab.workflows.scoring.segments import ChosenSegments
from churnlab.workspace.records.base import utc_now
from churnlab.workspace.records.campaigns import Campaign

_MAX_KEY_FIGURES = 4

_EffectsFunction = Callable[[ScoringModel], Mapping[str, pd.DataFrame]]


def build_report(
    customers: ScoredCustomers,
    campaign: Campaign | None,
    effects: _EffectsFunction = driver_effects,
) -> Report:
    """Build the report on a model's customers: the money at risk, why, the plan and its result.

    If the model is no better than guessing, the money, the reasons and the plan are left out. If no
    amounts can be worked out, the money and any new plan are. A campaign's readout comes first.

    Parameters
    ----------
    customers
        The customers, with the model that scored them.
    campaign
        A campaign that was made from these customers. Without one, the report has the plan as it
        stands on the Campaign page.
    effects
        Stands in for `driver_effects`, which is slow. A page passes a cached version of it.

    Returns
    -------
    Report
        The content, for `to_html` or `to_pptx`.

    Raises
    ------
    InputError
        If a plan would rest on a later file whose columns are no longer comparable with the first
        file's, and the analyst has not accepted that.
    """
    model = customers.model
    report_topics = []
    if campaign:
        campaign = _with_currency(campaign, model.assumptions.currency)
        if campaign.latest_readout:
            report_topics.append(topics.readout_topic(campaign, campaign.latest_readout))
    if model.report.assessment.beats_chance:
        report_topics += _topics_of_useful_model(customers, campaign, effects)
    else:
        report_topics += [topics.nothing_found_topic(), topics.current_segments_topic(model)]
    report_topics.append(topics.model_quality_topic(model))
    return _combine_topics(model.stored_dataset.name, report_topics)


def build_segments_report(segments: ChosenSegments, dataset_name: str) -> Report:
    """Build a report on segments alone, with a section for each. It needs no model.

    Parameters
    ----------
    segments
        A run's segments, at the number that the analyst chose.
    dataset_name
        The name of the dataset that they were found in, which is the report's title.

    Returns
    -------
    Report
        The content, for `to_html` or `to_pptx`.
    """
    return _combine_topics(dataset_name, [topics.detailed_segments_topic(segments, dataset_name)])


def _with_currency(campaign: Campaign, currency: str) -> Campaign:
    """Give a currency to a campaign that was made without one. Nothing is converted."""
    assumptions = campaign.proposal.assumptions
    if assumptions.currency:
        return campaign
    proposal = campaign.proposal.replace(assumptions=assumptions.replace(currency=currency))
    return campaign.replace(proposal=proposal)


def _topics_of_useful_model(
    customers: ScoredCustomers, campaign: Campaign | None, effects: _EffectsFunction
) -> list[ReportTopic]:
    """The money at risk, the reasons, the segments and the plan, as far as amounts are known."""
    model = customers.model
    dataset_name = model.stored_dataset.name
    explanations = [
        topics.reasons_topic(model, effects(model)),
        topics.current_segments_topic(model),
    ]
    # A campaign is reported with the assumptions that it was made under.
    assumptions = campaign.proposal.assumptions if campaign else model.assumptions
    # `source` is the column or the constant that says what a customer is worth.
    if assumptions.source is None:
        return [*explanations, topics.no_amounts_topic("No value for a customer has been given")]
    if campaign is None:
        check_drift_accepted(customers)

    # `left_within` is the time in which the file's leavers left. If a campaign's assumptions lack
    # it, the model's current ones may have it.
    left_within = assumptions.left_within or model.assumptions.left_within
    try:
        audience = build_audience(customers, assumptions.replace(left_within=left_within))
    except (UnknownWindowError, ChurnRateNeededError):
        reason = "It has not been said when the file's leavers left"
        without_amounts = [*explanations, topics.no_amounts_topic(reason)]
        if campaign:
            # A campaign's figures are stored with it, so they need no new valuation.
            without_amounts.append(topics.plan_topic(campaign.proposal, campaign, dataset_name))
        return without_amounts

    if campaign:
        proposal = campaign.proposal
    else:
        plan, _ = plan_or_find_campaign(audience, model.stored_dataset.campaign_settings)
        proposal = plan.proposal
    return [
        topics.value_topic(audience.customers, audience.valuation),
        *explanations,
        topics.plan_topic(proposal, campaign, dataset_name),
    ]


def _combine_topics(title: str, report_topics: Sequence[ReportTopic]) -> Report:
    """Join topics in their order. The earlier ones supply the headline and the key figures."""
    figures: list[KeyFigure] = []
    findings: dict[str, str] = {}
    sections: list[Section] = []
    assumptions: dict[str, Sequence[str]] = {}
    for topic in report_topics:
        figures.extend(topic.figures)
        findings.update(topic.findings)
        sections.extend(topic.sections)
        assumptions.update(topic.assumptions)
    return Report(
        title=title,
        day=utc_now().astimezone().date(),
        headline=next(topic.headline for topic in report_topics if topic.headline),
        figures=figures[:_MAX_KEY_FIGURES],
        findings=findings,
        sections=sections,
        assumptions=assumptions,
    )
