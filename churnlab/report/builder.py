"""Put a report together from a model and what is stored beside it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from churnlab.errors import InputError
from churnlab.evaluation.figure_warnings import (
    FigureWarning,
    blocking_warning,
    warnings_from_valuation,
)
from churnlab.key_figure import KeyFigure
from churnlab.models.valuation.projection import ChurnRateNeededError
from churnlab.report import campaign_topics, topics, trend_topics
from churnlab.report.content import Report, ReportTopic, Section
from churnlab.report.uplift_topics import uplift_topic
from churnlab.report.wording import uplift_words
from churnlab.report.wording.trend_words import describe_gap
from churnlab.report.wording.warning_words import WarningText, describe_warning, describe_warnings
from churnlab.text import lower_first, quote_names
from churnlab.uplift.evaluation import Prices
from churnlab.value.outcome_window import UnknownWindowError
from churnlab.workflows.campaigns.audience import Audience, build_audience
from churnlab.workflows.campaigns.contact_list import (
    campaign_list,
    current_campaign,
    plan_or_find_campaign,
)
from churnlab.workflows.campaigns.effects import find_uplift_run
from churnlab.workflows.scoring.customers import ScoredCustomers, ScoringModel
from churnlab.workflows.scoring.explanations import driver_effects
from churnlab.workflows.scoring.figure_warnings import (
    decisive_later_test,
    figure_warnings,
    warnings_of_other_model,
)
from churnlab.workflows.scoring.later_files import check_drift_accepted, open_customers
from churnlab.workflows.scoring.segments import ChosenSegments
from churnlab.workflows.trends.dataset_trends import DatasetTrends, Gap
from churnlab.workspace.records.base import utc_now
from churnlab.workspace.records.campaigns import Campaign
from churnlab.workspace.records.uplift import UpliftRun
from churnlab.workspace.store import Workspace
from churnlab.workspace.uplift_files import read_held_out

_MAX_KEY_FIGURES = 4

_EffectsFunction = Callable[[ScoringModel], Mapping[str, pd.DataFrame]]


def build_report(
    customers: ScoredCustomers,
    campaign: Campaign | None,
    effects: _EffectsFunction = driver_effects,
) -> Report:
    """Build the report on a model's customers: the money at risk, why, the plan and its result.

    If the scores are of no use, the money, the reasons and the plan are left out. If no amounts can
    be worked out, the money and any new plan are. A campaign's own readout comes first. Without
    one, the latest readout of an earlier campaign follows the plan.

    Parameters
    ----------
    customers
        The customers, with the model that scored them.
    campaign
        A campaign that was made from these customers. Without one, the report has the plan as it
        stands on the Campaign page. With one, what lies ahead is taken from any newer export.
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
    today = customers
    if campaign:
        today = _newest_customers(customers)
        campaign = _as_it_stands(campaign, customers)
        if campaign.latest_readout:
            report_topics.append(campaign_topics.readout_topic(campaign, campaign.latest_readout))

    blocking = blocking_warning(figure_warnings(customers, with_amounts=False))
    quality_topics = _quality_topics(customers, is_usable=blocking is None)
    earlier_topics = _earlier_readout_topics(model, campaign)
    if blocking:
        report_topics += _topics_of_unusable_model(customers, campaign, blocking)
        report_topics += [*quality_topics, *earlier_topics, topics.current_segments_topic(model)]
    else:
        report_topics += _topics_of_useful_model(customers, today, campaign, effects)
        report_topics += [*earlier_topics, *quality_topics]
    report_topics += _uplift_topics(model, campaign)
    report_topics += _trend_topics(today, is_usable=blocking is None)
    if campaign and not _was_drawn_with(campaign, model):
        report_topics.append(campaign_topics.two_models_topic(campaign, model.name))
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


def build_trends_report(
    trends: DatasetTrends, by: str | None = None, newest: DatasetTrends | None = None
) -> Report:
    """Build a report on trends alone. It needs no model.

    Parameters
    ----------
    trends
        A dataset's trends.
    by
        A column to split churn and survival by.
    newest
        The trends of a newer export, whose history is shown instead.

    Raises
    ------
    InputError
        If the dataset has no trend to show.
    """
    report_topics = [
        trend_topics.history_topic(newest or trends, by),
        trend_topics.pockets_topic(trends),
    ]
    if not any(topic.sections for topic in report_topics):
        raise InputError(f"This file gives no charts. {describe_gap(Gap.DATES)}")
    report = _combine_topics(trends.stored.name, report_topics)
    return replace(
        report, findings={each.topic: f"{each.chart.title}." for each in report.sections[1:]}
    )


def build_uplift_report(workspace: Workspace, run: UpliftRun, prices: Prices) -> Report:
    """Build a report on whom an offer moves. It needs no model."""
    topic = uplift_topic(run, read_held_out(workspace.uplift_runs, run), prices)
    findings = {
        "The rule": f"{topic.sections[-1].chart.title}.",
        "The test": " ".join(uplift_words.describe_reading(run)),
    }
    return _combine_topics(run.name, [replace(topic, findings=findings)])


def _uplift_topics(model: ScoringModel, campaign: Campaign | None) -> list[ReportTopic]:
    """Whom the offer moves, by the test that the plan goes by, or else by the project's latest."""
    workspace = model.workspace
    settings = campaign.proposal.settings if campaign else model.stored_dataset.campaign_settings
    run = find_uplift_run(workspace, settings.uplift)
    project = workspace.projects.of(model.dataset_id)
    runs = [run] if run else workspace.uplift_runs.undamaged(project.datasets)[-1:]
    return [
        replace(uplift_topic(run, read_held_out(workspace.uplift_runs, run), Prices()), figures=())
        for run in runs
    ]


def _trend_topics(customers: ScoredCustomers, is_usable: bool) -> list[ReportTopic]:
    """The dataset's history and, if the scores are of use, its pockets and the forecast.

    Pockets rest on the model's columns and rows, so what is doubtful there is doubtful for them.
    """
    model = customers.model
    trends = DatasetTrends(model.workspace, model.stored_dataset, model.dataset)
    found = [trend_topics.history_topic(trends.up_to_newest_export())]
    if is_usable:
        found += [
            topic.with_warnings(_model_warnings(customers))
            for topic in (
                trend_topics.pockets_topic(trends),
                trend_topics.forecast_topic(customers),
            )
        ]
    # The summary's figures are the model's.
    return [replace(topic, figures=()) for topic in found]


def _newest_customers(customers: ScoredCustomers) -> ScoredCustomers:
    """Those of the newest export, if it is known to be later than these, and can be relied on."""
    day = customers.dataset.known_day
    later_files = customers.workspace.later_files.in_order(customers.model.dataset_id)
    if day and later_files and (later_files[-1].as_of or day) > day:
        with suppress(InputError):
            newest = open_customers(customers.model, later_files[-1].id)
            check_drift_accepted(newest)
            return newest
    return customers


def _as_it_stands(campaign: Campaign, customers: ScoredCustomers) -> Campaign:
    """A stored campaign with today's counts. `customers` are those of its file."""
    campaign = current_campaign(customers.workspace, campaign, customers.dataset)
    return _with_currency(campaign, customers.model.assumptions.currency)


def _with_currency(campaign: Campaign, currency: str) -> Campaign:
    """Give a currency to a campaign that was made without one. Nothing is converted."""
    assumptions = campaign.proposal.assumptions
    if assumptions.currency:
        return campaign
    proposal = campaign.proposal.replace(assumptions=assumptions.replace(currency=currency))
    return campaign.replace(proposal=proposal)


def _quality_topics(customers: ScoredCustomers, is_usable: bool) -> list[ReportTopic]:
    """How the model did on a later file, if one has given a clear verdict, and in its own test."""
    model = customers.model
    later_test = decisive_later_test(customers)
    quality_topics = [topics.later_test_topic(model, later_test)] if later_test else []
    quality_topics.append(topics.model_quality_topic(model, is_usable))
    warnings = _model_warnings(customers)
    return [topic.with_warnings(warnings) for topic in quality_topics]


def _earlier_readout_topics(model: ScoringModel, campaign: Campaign | None) -> list[ReportTopic]:
    """The latest readout of another campaign, unless the one that is reported has its own."""
    if campaign and campaign.latest_readout:
        return []
    read_out = [
        other
        for other in model.workspace.project_campaigns(model.dataset_id)
        if other.readouts and other.proposal.roles.outcome == model.outcome
    ]
    if not read_out:
        return []
    latest = max(read_out, key=lambda other: other.readouts[-1].created)
    latest = _with_currency(latest, model.assumptions.currency)
    return [campaign_topics.earlier_readout_topic(latest, latest.readouts[-1])]


def _topics_of_unusable_model(
    customers: ScoredCustomers, campaign: Campaign | None, warning: FigureWarning
) -> list[ReportTopic]:
    """Why the scores are of no use. Below a readout's headline, that is an ordinary warning."""
    verdict = topics.unusable_model_topic(describe_warning(warning, customers.model.outcome.words))
    if campaign is None:
        # If a column looks broken, the fault may lie with the file, and not with the model.
        check_drift_accepted(customers)
        return [verdict]
    if campaign.latest_readout:
        return []
    return [verdict, campaign_topics.unforecast_list_topic(campaign)]


def _topics_of_useful_model(
    customers: ScoredCustomers,
    today: ScoredCustomers,
    campaign: Campaign | None,
    effects: _EffectsFunction,
) -> list[ReportTopic]:
    """The money at risk `today`, the reasons, the segments and the plan, if amounts are known."""
    model = customers.model
    model_warnings = _model_warnings(customers)
    explanations = [
        topics.reasons_topic(model, effects(model)).with_warnings(model_warnings),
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
        audience = build_audience(today, assumptions.replace(left_within=left_within))
    except (UnknownWindowError, ChurnRateNeededError):
        reason = "It has not been said when the file's leavers left"
        if model.outcome.kind_is_assumed:
            reason = "It has not been said whether the outcome is a loss or a gain"
        without_amounts = [*explanations, topics.no_amounts_topic(reason)]
        if campaign:
            # A campaign's figures are stored with it, so they need no new valuation.
            without_amounts.append(_stored_plan_topic(campaign, customers))
        return without_amounts

    valuation = audience.valuation
    amount_warnings = describe_warnings(warnings_from_valuation(valuation), model.outcome.words)
    value = topics.value_topic(today, valuation).with_warnings(model_warnings)
    plan = _stored_plan_topic(campaign, customers) if campaign else _current_plan_topic(audience)
    return [
        value.with_warnings(amount_warnings),
        *explanations,
        plan.with_warnings(amount_warnings),
    ]


def _current_plan_topic(audience: Audience) -> ReportTopic:
    """The plan as the Campaign page has it, which is a stored list if one was made from it."""
    customers = audience.customers
    stored = customers.model.stored_dataset
    plan, campaign = plan_or_find_campaign(audience, stored.campaign_settings)
    if campaign:
        return _stored_plan_topic(_as_it_stands(campaign, customers), customers)
    groups = audience.valuation.value_map.group_names.loc[plan.contact_rows].value_counts()
    topic = campaign_topics.plan_topic(plan.proposal, None, stored.name, groups.to_dict())
    return topic.with_warnings(_model_warnings(customers))


def _stored_plan_topic(campaign: Campaign, customers: ScoredCustomers) -> ReportTopic:
    """A stored list's forecast, with the warnings of the model that it was drawn with."""
    proposal = campaign.proposal
    if campaign.latest_readout:
        return campaign_topics.tested_plan_topic(proposal)

    model = customers.model
    if _was_drawn_with(campaign, model):
        texts = _model_warnings(customers)
    else:
        warnings = warnings_of_other_model(model, proposal.run, proposal.model)
        name = quote_names([proposal.model_name])
        texts = [
            text._replace(headline=f"About {name}: {lower_first(text.headline)}")
            for text in describe_warnings(warnings, model.outcome.words)
        ]
        if blocking_warning(warnings):
            return campaign_topics.unforecast_list_topic(campaign).with_warnings(texts)

    contacts = campaign_list(customers.workspace, campaign, customers.dataset)
    groups = contacts["Group"].value_counts().to_dict()
    topic = campaign_topics.plan_topic(proposal, campaign, model.stored_dataset.name, groups)
    return topic.with_warnings(texts)


def _was_drawn_with(campaign: Campaign, model: ScoringModel) -> bool:
    return campaign.proposal.run == model.run.id and campaign.proposal.model == model.report.key


def _model_warnings(customers: ScoredCustomers) -> list[WarningText]:
    """The warnings about the scores. Those about amounts come from the report's own valuation."""
    warnings = figure_warnings(customers, with_amounts=False)
    return describe_warnings(warnings, customers.model.outcome.words)


def _combine_topics(title: str, report_topics: Sequence[ReportTopic]) -> Report:
    """Join topics in their order. The earlier ones supply the headline and the key figures."""
    figures: list[KeyFigure] = []
    warnings: list[WarningText] = []
    findings: dict[str, str] = {}
    sections: list[Section] = []
    assumptions: dict[str, Sequence[str]] = {}
    for topic in report_topics:
        figures.extend(topic.figures)
        warnings.extend(topic.warnings)
        findings.update(topic.findings)
        sections.extend(topic.sections)
        assumptions.update(topic.assumptions)
    headline = next(topic.headline for topic in report_topics if topic.headline)
    return Report(
        title=title,
        day=utc_now().astimezone().date(),
        headline=headline,
        figures=figures[:_MAX_KEY_FIGURES],
        # Several topics share a warning, and one may be the headline already.
        warnings=[warning for warning in dict.fromkeys(warnings) if warning.headline != headline],
        findings=findings,
        sections=sections,
        assumptions=assumptions,
    )
