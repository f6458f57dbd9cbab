"""The topics that a report can cover, each with what it adds to the summary and the pages after it.

`builder.py` chooses among them, and puts them in order.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from churnlab.charts import value as value_charts
from churnlab.charts.chart import window_suffix
from churnlab.charts.models.performance import describe_top_decile
from churnlab.charts.models.reasons import EFFECT_HEADING, SIGN_HEADING
from churnlab.data.outcome import Outcome
from churnlab.key_figure import KeyFigure
from churnlab.report import sections
from churnlab.report.content import Section
from churnlab.report.wording import campaign_words, readout_words, segment_words, value_words
from churnlab.text import (
    format_count,
    format_money,
    format_percent,
    lower_first,
    quote_names,
    upper_first,
)
from churnlab.value.valuation import Valuation
from churnlab.workflows.scoring.customers import ScoredCustomers, ScoringModel
from churnlab.workflows.scoring.segments import (
    ChosenSegments,
    open_current_segments,
)
from churnlab.workspace.records.campaigns import Campaign, Proposal, Readout

# A sign is a column with a value that goes with the outcome, such as "Contract: Monthly".
_MAX_SIGNS_NAMED = 3
# With more segments than this, the summary has room for their names, but not their sizes and rates.
_MAX_SEGMENTS_DESCRIBED = 6


@dataclass(frozen=True)
class ReportTopic:
    """What one topic adds to a report. Any part may be empty.

    Attributes
    ----------
    headline
        The topic's answer. The report takes the first that any topic offers.
    figures
        Key figures, the most important first. The report takes the first few of all topics.
    findings
        Paragraphs for the summary, by their headings.
    sections
        Pages for after the summary.
    assumptions
        Paragraphs for the last page, by their heading.
    """

    headline: str = ""
    figures: Sequence[KeyFigure] = ()
    findings: dict[str, str] = field(default_factory=dict)
    sections: Sequence[Section] = ()
    assumptions: dict[str, Sequence[str]] = field(default_factory=dict)


def readout_topic(campaign: Campaign, readout: Readout) -> ReportTopic:
    """Whether a campaign worked, and how that compares with its plan."""
    proposal = campaign.proposal
    currency = proposal.assumptions.currency
    earnings_name = proposal.assumptions.earnings_name
    caption = f"{campaign.name} · outcomes from {readout.file}"
    return ReportTopic(
        headline=readout_words.headline(readout.effect, currency, earnings_name),
        figures=[
            KeyFigure("Customers on the list", f"{proposal.forecast.contacts:,}", campaign.name),
            *readout_words.impact_figures(readout.effect, currency, earnings_name),
            campaign_words.expected_profit_figure(proposal),
        ],
        findings={"The result": readout_words.compare_with_plan(proposal, readout.effect)},
        sections=[sections.readout_section(proposal, readout, caption)],
    )


def value_topic(customers: ScoredCustomers, valuation: Valuation) -> ReportTopic:
    """How much money is at risk, and with which customers."""
    model = customers.model
    outcome = model.outcome
    value_map = valuation.value_map
    caption = (
        f"{customers.name} · {model.name}, each scored unseen · {len(value_map.active):,} customers"
    )
    value_sections = [sections.value_at_risk_section(valuation, outcome, caption)]
    if value_map.value_cutoff is not None:
        value_sections.append(sections.quadrants_section(valuation, outcome, caption))

    top = value_charts.group_most_at_risk(value_map)
    total = value_charts.describe_amount_at_risk(value_map.value_at_risk, valuation, outcome)
    top_amount = format_money(top.value_at_risk, valuation.assumptions.currency)
    finding = (
        f"Of {total} in {customers.name}, {top_amount} lies with "
        f"{top.customers:,} customers ({top.group.position.lower()})."
    )
    assumptions = value_words.describe_assumptions(model.stored_dataset, valuation, outcome)
    return ReportTopic(
        headline=value_words.headline(valuation, outcome),
        figures=_value_figures(valuation, outcome),
        findings={"Where": finding},
        sections=value_sections,
        assumptions={"A customer's value": assumptions},
    )


def _value_figures(valuation: Valuation, outcome: Outcome) -> list[KeyFigure]:
    """The expected number of leavers, unless the basis is a gain, and the value at risk."""
    value_map = valuation.value_map
    assumptions = valuation.assumptions
    figures = []
    if valuation.basis != "gain":
        figures.append(
            KeyFigure(
                f"Expected {outcome.words.people}",
                f"{value_map.expected_outcomes:,.0f}",
                f"{upper_first(value_words.outcome_phrase(valuation, outcome))}.",
            )
        )
    amount_label = valuation.value_label
    if valuation.is_monthly:
        amount_label = upper_first(valuation.value_at_risk_name)
    probability_label = lower_first(value_charts.probability_label(valuation, outcome))
    explanation = f"{amount_label} times the {probability_label}."
    if assumptions.source and assumptions.source.band_amounts:
        explanation += " Premiums stand in for value."
    figures.append(
        KeyFigure(
            value_charts.value_at_risk_label(valuation, outcome),
            format_money(value_map.value_at_risk, assumptions.currency),
            explanation,
        )
    )
    return figures


def no_amounts_topic(reason: str) -> ReportTopic:
    """The finding that stands in for all amounts. `reason` starts its sentence."""
    return ReportTopic(findings={"Money": f"{reason}, so there are no amounts."})


def nothing_found_topic() -> ReportTopic:
    """The headline and the advice for a model that is no better than guessing."""
    advice = "Do not act on these scores. Add more customers, or more telling columns."
    return ReportTopic(
        headline="Nothing was found: the model cannot be told apart from guessing",
        findings={"What to do": advice},
    )


def reasons_topic(model: ScoringModel, effects: Mapping[str, pd.DataFrame]) -> ReportTopic:
    """The values that go with the highest scores, from the strongest columns' `effects`."""
    # Every column's groups divide the same sample of customers.
    sample_size = next(iter(effects.values()))["customers"].sum()
    caption = (
        f"{model.stored_dataset.name} · {model.name} · "
        f"a sample of {sample_size:,} customers{window_suffix(model.window)}"
    )
    section = sections.reasons_section(model, effects, caption)

    table = section.chart.table
    points = table[EFFECT_HEADING]
    # A sign with less than a quarter of the strongest one's effect may be chance.
    strong_count = (points.head(_MAX_SIGNS_NAMED) >= points.max() / 4).sum()
    signs = table[SIGN_HEADING].head(max(1, strong_count))
    subject = "signs are" if len(signs) > 1 else "sign is"
    finding = (
        f"The strongest {subject} {quote_names(signs, width=70)}. "
        "Signs are associations, not causes."
    )
    return ReportTopic(findings={"Why": finding}, sections=[section])


def current_segments_topic(model: ScoringModel) -> ReportTopic:
    """One section on the current segments of the model's dataset, or nothing if it has none."""
    segments = open_current_segments(model)
    if segments is None:
        return ReportTopic()
    run = segments.run
    caption = (
        f"{model.stored_dataset.name} · {run.name} · "
        f"all {run.sweep.customer_count:,} customers of that file{window_suffix(model.window)}"
    )
    return ReportTopic(sections=[sections.segments_section(segments, caption)])


def detailed_segments_topic(segments: ChosenSegments, dataset_name: str) -> ReportTopic:
    """Segments as the subject of a whole report, with a finding and a section for each."""
    run = segments.run
    solution = segments.solution
    caption = f"{dataset_name} · {run.name}"
    figures = [
        KeyFigure("Segments", str(run.k), run.request.method_label),
        KeyFigure("Customers", f"{run.sweep.customer_count:,}", f"In {dataset_name}."),
        KeyFigure(
            "Silhouette",
            f"{solution.silhouette:.2f}",
            "0.25 or less is weak, and over 0.5 is clear.",
        ),
    ]
    findings = {}
    segment_sections = [sections.segments_section(segments, caption)]
    for segment, name in enumerate(solution.names):
        finding = name
        if run.k <= _MAX_SEGMENTS_DESCRIBED:
            finding += f". {segment_words.describe_size_and_rate(segments, segment)}."
        findings[f"Segment {solution.letter(segment)}"] = finding
        segment_sections.append(sections.segment_traits_section(segments, segment, caption))
    return ReportTopic(segment_words.headline(segments), figures, findings, segment_sections)


def plan_topic(proposal: Proposal, campaign: Campaign | None, dataset_name: str) -> ReportTopic:
    """Whom to contact, and what that should earn.

    `campaign` is the one that was made from the proposal, if any. `dataset_name` names the file
    that the model was tested on, which need not be the file that the contacts come from.
    """
    forecast = proposal.forecast
    plan_name = campaign.name if campaign else "a plan, not yet a list"
    figures = []
    plan_sections = []
    if forecast.eligible:
        caption = f"{proposal.file_name} · {proposal.model_name} · {plan_name}"
        plan_sections.append(sections.profit_curve_section(proposal, caption))
    if forecast.contacts:
        cost = format_money(forecast.cost, proposal.assumptions.currency)
        figures = [
            KeyFigure("Customers to contact", f"{forecast.contacts:,}", f"For at most {cost}."),
            campaign_words.expected_profit_figure(proposal),
        ]
        if proposal.backtest and proposal.backtest.has_enough_contacts:
            caption = f"{dataset_name} · {proposal.model_name}"
            plan_sections.append(sections.backtest_section(proposal, proposal.backtest, caption))
    return ReportTopic(
        figures=figures,
        findings={"The plan": _plan_finding(proposal)},
        sections=plan_sections,
        assumptions={"The campaign": campaign_words.describe_assumptions(proposal)},
    )


def _plan_finding(proposal: Proposal) -> str:
    """The plan in one paragraph, with all that a reader of the summary alone must know."""
    forecast = proposal.forecast
    sentences = [f"{campaign_words.headline(proposal)}."]
    if forecast.contacts:
        sentences.append(
            f"That assumes {proposal.terms.acceptance:.0%} "
            f"{campaign_words.acceptance_label(proposal)}, "
            f"and breaks even at {format_percent(forecast.break_even or 0)}."
        )
        sentences += campaign_words.caveats(proposal)
        if proposal.settings.contact_cost is None or proposal.settings.offer_cost is None:
            sentences.append("The costs are starting guesses.")
        if proposal.assumptions.margin is None:
            sentences.append("No margin is given, so the profit is smaller.")
    open_contacts = campaign_words.open_contacts_left_off(proposal)
    if open_contacts:
        contacts = format_count(open_contacts, "contact")
        sentences.append(f"It leaves out {contacts} of an open campaign.")
    return " ".join(sentences)


def model_quality_topic(model: ScoringModel) -> ReportTopic:
    """How well the model did on the test rows. It always has a headline, figures and a section."""
    assessment = model.report.assessment
    test_size = len(model.test_scores.labels)
    caption = (
        f"{model.stored_dataset.name} · {model.name} · "
        f"{test_size:,} test rows{window_suffix(model.window)}"
    )
    auc_figure = KeyFigure(
        "AUC", f"{assessment.test['roc_auc']:.3f}", "Guessing gets 0.5, and a perfect ranking 1."
    )
    top_decile = describe_top_decile(model.test_scores, model.outcome)
    findings = {}
    if assessment.beats_chance:
        findings["How sure"] = (
            f"Among {test_size:,} customers whom the model never saw, {lower_first(top_decile)}."
        )
    return ReportTopic(
        headline=top_decile,
        figures=[_outcome_rate_figure(model), auc_figure],
        findings=findings,
        sections=[sections.lift_section(model, caption)],
    )


def _outcome_rate_figure(model: ScoringModel) -> KeyFigure:
    """The true rate if the analyst has given one, and otherwise the rate in the file."""
    label = upper_first(model.outcome.words.rate)
    if model.window:
        label += f" in {model.window.length_text}"
    if model.assumptions.true_rate:
        return KeyFigure(label, format_percent(model.assumptions.true_rate), "The true rate.")
    rate = format_percent(model.dataset.outcome_rate)
    return KeyFigure(label, rate, f"In {model.stored_dataset.name}.")
