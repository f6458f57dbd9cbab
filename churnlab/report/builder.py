"""Put a report together from a model and what is stored beside it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from churnlab.charts.chart import window_suffix
from churnlab.charts.models.performance import describe_top_decile
from churnlab.charts.value import probability_label, value_at_risk_label
from churnlab.data.dataset import Dataset
from churnlab.report import sections
from churnlab.report.content import Report, Section
from churnlab.report.wording import campaign_words, readout_words, segment_words, value_words
from churnlab.report.wording.campaign_words import KeyFigure
from churnlab.text import (
    format_count,
    format_money,
    format_percent,
    lower_first,
    quote_names,
    upper_first,
)
from churnlab.value.outcome_window import UnknownWindowError
from churnlab.workflows.campaigns.audience import ON_OPEN_LIST, Audience, build_audience
from churnlab.workflows.campaigns.contact_list import plan_or_find_campaign
from churnlab.workflows.scoring.customers import ScoredCustomers, ScoringModel
from churnlab.workflows.scoring.explanations import driver_effects
from churnlab.workflows.scoring.later_files import check_drift_accepted
from churnlab.workflows.scoring.projection import ChurnRateNeededError
from churnlab.workflows.scoring.segments import ChosenSegments, chosen_segments, current_segment_run
from churnlab.workspace.records.datasets import Campaign, Proposal, Readout, utc_now

_Effects = Callable[[ScoringModel], Mapping[str, pd.DataFrame]]


@dataclass
class _Part:
    headline: str = ""
    figures: list[KeyFigure] = field(default_factory=list)
    findings: dict[str, str] = field(default_factory=dict)
    sections: list[Section] = field(default_factory=list)
    assumptions: dict[str, Sequence[str]] = field(default_factory=dict)


def campaigns_for_model(model: ScoringModel) -> list[Campaign]:
    """Those for its outcome, the newest first."""
    stored = model.workspace.campaigns.all(model.dataset_id)
    return [
        campaign
        for campaign in reversed(stored)
        if campaign.proposal.roles.outcome == model.outcome
    ]


def build_report(
    customers: ScoredCustomers, campaign: Campaign | None, effects: _Effects = driver_effects
) -> Report:
    """A campaign must be of these customers. Without one, it has the plan as it stands. `effects` may use a cache."""
    model = customers.model
    if campaign and not (given := campaign.proposal.assumptions).currency:
        # A sign that was typed later changes no amount.
        named = given.replace(currency=model.assumptions.currency)
        campaign = campaign.replace(proposal=campaign.proposal.replace(assumptions=named))
    result = (
        [_result(campaign, campaign.latest_readout)] if campaign and campaign.latest_readout else []
    )
    return _report(
        model.stored_dataset.name,
        [*result, *_findings(customers, campaign, effects), _trust(model)],
    )


def build_segments_report(found: ChosenSegments, name: str) -> Report:
    """The segments alone, with a section for each. `name` is the dataset's."""
    run, solution, source = found.run, found.solution, f"{name} · {found.run.name}"
    figures = [
        ("Segments", str(run.k), run.request.method_label),
        ("Customers", f"{run.sweep.customer_count:,}", f"In {name}."),
        (
            "Silhouette",
            f"{solution.silhouette:.2f}",
            "0.25 or less is weak, and over 0.5 is clear.",
        ),
    ]
    # Many segments leave room for one line each.
    facts = [
        f". {segment_words.describe_size_and_rate(found, i)}." * (run.k <= 6) for i in range(run.k)
    ]
    findings = {
        f"Segment {solution.letter(i)}": own + facts[i] for i, own in enumerate(solution.names)
    }
    each = [sections.one_segment(found, index, source) for index in range(run.k)]
    rates = sections.segment_rates(found, source)
    return _report(name, [_Part(segment_words.headline(found), figures, findings, [rates, *each])])


def _report(title: str, parts: list[_Part]) -> Report:
    found = [section for part in parts for section in part.sections]
    return Report(
        title=title,
        day=utc_now().astimezone().date(),
        headline=next(part.headline for part in parts if part.headline),
        figures=[figure for part in parts for figure in part.figures][:4],
        findings={topic: text for part in parts for topic, text in part.findings.items()},
        sections=found,
        assumptions={topic: lines for part in parts for topic, lines in part.assumptions.items()},
    )


def _findings(
    customers: ScoredCustomers, campaign: Campaign | None, effects: _Effects
) -> list[_Part]:
    model = customers.model
    if not model.report.assessment.beats_chance:
        advice = {
            "What to do": "Do not act on these scores. Add more customers, or more telling columns."
        }
        nothing = _Part(
            "Nothing was found: the model cannot be told apart from guessing", findings=advice
        )
        return [nothing, _segments(model)]
    why, assumptions = (
        _why(model, effects(model)),
        campaign.proposal.assumptions if campaign else model.assumptions,
    )
    if assumptions.source is None:
        unpriced = _Part(
            findings={"Money": "No value for a customer has been given, so there are no amounts."}
        )
        return [why, _segments(model), unpriced]
    if campaign is None:
        check_drift_accepted(customers)
    try:
        audience = build_audience(
            customers,
            assumptions.replace(
                left_within=assumptions.left_within or model.assumptions.left_within
            ),
        )
    except (UnknownWindowError, ChurnRateNeededError):
        waiting = _Part(
            findings={
                "Money": "It has not been said when the file's leavers left, so there are no amounts."
            }
        )
        stored = (
            [_campaign(campaign.proposal, campaign, model.stored_dataset.name)] if campaign else []
        )
        return [why, _segments(model), waiting, *stored]
    proposal = (
        campaign.proposal
        if campaign
        else plan_or_find_campaign(audience, model.stored_dataset.campaign_settings)[0].proposal
    )
    return [
        _value(audience),
        why,
        _segments(model),
        _campaign(proposal, campaign, model.stored_dataset.name),
    ]


def _value(audience: Audience) -> _Part:
    model, valuation = audience.customers.model, audience.valuation
    outcome, given, value_map = model.outcome, valuation.assumptions, valuation.value_map
    source = f"{audience.customers.name} · {model.name}, each scored unseen · {len(value_map.active):,} customers"
    stakes = sections.stakes(valuation, outcome, source)
    grid = (
        [sections.quadrants(valuation, outcome, source)]
        if value_map.value_cutoff is not None
        else []
    )
    top = max(value_map.totals, key=lambda totals: totals.value_at_risk)
    stake = format_money(value_map.value_at_risk, given.currency)
    where = format_money(top.value_at_risk, given.currency)
    who = f"{top.customers:,} customers ({top.group.position.lower()})"
    amount = (
        upper_first(valuation.value_at_risk_name) if valuation.is_monthly else valuation.value_label
    )
    basis = f"{amount} times the {lower_first(probability_label(valuation, outcome))}."
    if given.source and given.source.band_amounts:
        basis += " Premiums stand in for value."
    figures = [(value_at_risk_label(valuation, outcome), stake, basis)]
    if valuation.basis != "gain":
        expected = upper_first(value_words.outcome_phrase(valuation, outcome))
        figures.insert(
            0,
            (
                f"Expected {outcome.words.people}",
                f"{value_map.expected_outcomes:,.0f}",
                f"{expected}.",
            ),
        )
    at_stake = f"{stake}{' a month' if valuation.is_monthly else ''} {outcome.words.stake}"
    return _Part(
        value_words.headline(valuation, outcome),
        figures,
        {"Where": f"Of {at_stake} in {audience.customers.name}, {where} lies with {who}."},
        [stakes, *grid],
        {
            "A customer's value": value_words.describe_assumptions(
                model.stored_dataset, valuation, outcome
            )
        },
    )


def _why(model: ScoringModel, effects: Mapping[str, pd.DataFrame]) -> _Part:
    rows = next(iter(effects.values()))["customers"].sum()
    why = sections.why(
        model,
        effects,
        f"{model.stored_dataset.name} · {model.name} · a sample of {rows:,} customers{window_suffix(model.window)}",
    )
    added = why.chart.table["Points added"]
    # Far behind the first, a sign may be chance.
    signs = why.chart.table.iloc[: max(1, (added.head(3) >= added.max() / 4).sum()), 0]
    named = f"{'signs are' if len(signs) > 1 else 'sign is'} {quote_names(signs, width=70)}"
    return _Part(
        findings={"Why": f"The strongest {named}. Signs are associations, not causes."},
        sections=[why],
    )


def _segments(model: ScoringModel) -> _Part:
    if (run := current_segment_run(model.workspace.runs(model.dataset_id))) is None:
        return _Part()
    source = f"{model.stored_dataset.name} · {run.name} · all {run.sweep.customer_count:,} customers of that file{window_suffix(model.window)}"
    dataset = Dataset(model.dataset.table, run.request.roles)
    found = chosen_segments(
        run, model.stored_dataset, dataset, model.workspace.sweep_tables(run.id)
    )
    return _Part(sections=[sections.segment_rates(found, source)])


def _campaign(proposal: Proposal, campaign: Campaign | None, first_file: str) -> _Part:
    forecast, terms, currency = proposal.forecast, proposal.terms, proposal.assumptions.currency
    source = f"{proposal.file_name} · {proposal.model_name} · {campaign.name if campaign else 'a plan, not yet a list'}"
    part = _Part(
        sections=[sections.profit_curve(proposal, source)] if forecast.eligible else [],
        assumptions={"The campaign": campaign_words.describe_assumptions(proposal)},
    )
    text, response = (
        f"{campaign_words.headline(proposal)}.",
        campaign_words.acceptance_label(proposal),
    )
    if forecast.contacts:
        part.figures = [
            (
                "Customers to contact",
                f"{forecast.contacts:,}",
                f"For at most {format_money(forecast.cost, currency)}.",
            ),
            campaign_words.key_figures(proposal)[0],
        ]
        text += f" That assumes {terms.acceptance:.0%} {response}, and breaks even at {format_percent(forecast.break_even or 0)}."
        text += campaign_words.caveats(proposal)
        tested = f"{first_file} · {proposal.model_name}"
        text += " The costs are starting guesses." * (
            None in (proposal.settings.contact_cost, proposal.settings.offer_cost)
        )
        if proposal.assumptions.margin is None:
            text += " No margin is given, so the profit is smaller."
        if proposal.backtest and proposal.backtest.has_enough_contacts:
            part.sections.append(sections.backtest(proposal, proposal.backtest, tested))
    if held := proposal.left_off.get(ON_OPEN_LIST):
        text += f" It leaves out {format_count(held, 'contact')} of an open campaign."
    part.findings = {"The plan": text}
    return part


def _result(campaign: Campaign, readout: Readout) -> _Part:
    proposal, currency = campaign.proposal, campaign.proposal.assumptions.currency
    earnings = proposal.assumptions.earnings_name
    _, *measured = readout_words.key_figures(
        readout.effect, proposal.roles.required_outcome().words, currency, earnings
    )
    contacted = ("Customers on the list", f"{proposal.forecast.contacts:,}", campaign.name)
    return _Part(
        readout_words.headline(readout.effect, currency, earnings),
        [contacted, *measured, campaign_words.key_figures(proposal)[0]],
        {"The result": readout_words.compare_with_plan(proposal, readout.effect)},
        [sections.result(proposal, readout, f"{campaign.name} · outcomes from {readout.file}")],
    )


def _trust(model: ScoringModel) -> _Part:
    tested, words, judged = model.test_scores, model.outcome.words, model.report.assessment
    accuracy = sections.accuracy(
        model,
        tested,
        f"{model.stored_dataset.name} · {model.name} · {len(tested.labels):,} test rows{window_suffix(model.window)}",
    )
    rate = model.assumptions.true_rate or model.dataset.outcome_rate
    basis = "The true rate." if model.assumptions.true_rate else f"In {model.stored_dataset.name}."
    figures = [
        (
            upper_first(words.rate) + (f" in {model.window.length_text}" if model.window else ""),
            format_percent(rate),
            basis,
        ),
        ("AUC", f"{judged.test['roc_auc']:.3f}", "Guessing gets 0.5, and a perfect ranking 1."),
    ]
    found = describe_top_decile(tested, model.outcome)
    sure = f"Among {len(tested.labels):,} customers whom the model never saw, {lower_first(found)}."
    return _Part(found, figures, {"How sure": sure} if judged.beats_chance else {}, [accuracy])
