"""The report's sections, each of which is one page or slide.

A section has one of the dashboard's charts, the same numbers in a form that PowerPoint can draw,
and a few notes. Each function's `caption` is the small line that names the dataset, model and rows.
"""

from collections.abc import Mapping

import pandas as pd

from churnlab.campaigns.backtest import PER_CUSTOMERS, Backtest
from churnlab.charts import campaign as campaign_charts
from churnlab.charts import value as value_charts
from churnlab.charts.chart import window_suffix
from churnlab.charts.models import performance, reasons
from churnlab.charts.segments.details import TRAIT_EFFECT_LABEL, plot_traits
from churnlab.charts.segments.overview import plot_segment_outcomes, segment_measure_label
from churnlab.charts.style import BLUE, GROUP_COLOURS, INK, SEGMENT_COLOURS, outcome_colour
from churnlab.charts.traces import sample_for_scatter
from churnlab.data.outcome import Outcome
from churnlab.evaluation.assessment import ScoredRows
from churnlab.evaluation.later_performance import LaterPerformance
from churnlab.report import rfm_sections
from churnlab.report.content import Section, SlideChart, SlideSeries
from churnlab.report.slide_parts import PERCENT_FORMAT, money_format, slide_bars
from churnlab.report.wording import campaign_words, readout_words, segment_words
from churnlab.report.wording.warning_words import describe_auc
from churnlab.text import (
    format_count,
    format_money,
    format_percent,
    join_with_and,
    lower_first,
    upper_first,
)
from churnlab.value.valuation import Valuation
from churnlab.workflows.scoring.customers import ScoringModel
from churnlab.workflows.scoring.segments import ChosenSegments
from churnlab.workspace.records.campaigns import Proposal, Readout

# Number formats in Excel's notation, where a backslash makes the next character literal.
_SIGNED_FORMAT = "+0.0;\\−0.0"
_LIFT_FORMAT = "0.0\\×"

# With more segments than this, the notes beside their bars name one trait for each, and not two.
_MAX_SEGMENTS_WITH_TWO_TRAITS = 4


def value_at_risk_section(valuation: Valuation, outcome: Outcome, caption: str) -> Section:
    """The section "Where the money is": each group's value at risk, and what to do about it."""
    chart = value_charts.plot_value_at_risk(valuation, outcome, caption)
    slide_chart = slide_bars(
        chart,
        label_heading="Group",
        value_heading=value_charts.value_at_risk_label(valuation, outcome),
        colours=value_charts.group_colours(valuation.value_map),
        number_format=money_format(valuation.assumptions.currency),
    )
    notes = [
        f"{totals.group.title}: {format_count(totals.customers, 'customer')}. {totals.group.action}"
        for totals in valuation.value_map.totals
    ]
    return Section("Where the money is", chart, slide_chart, notes, caption)


def quadrants_section(valuation: Valuation, outcome: Outcome, caption: str) -> Section:
    """The section "Value and risk": a scatter plot of customers in their four quadrants.

    On the slide, risk is on a plain scale, as PowerPoint has no axis for log-odds.
    """
    value_map = valuation.value_map
    currency = valuation.assumptions.currency
    points = sample_for_scatter(value_map.active)
    ceiling = value_charts.value_ceiling(points, value_map)
    risks = points["probability"].round(4)
    values = points["value_if_staying"].clip(upper=ceiling or None).round(2)
    series = []
    notes = [
        f"High value starts at {format_money(value_map.value_cutoff or 0, currency)}, "
        f"and a high {outcome.words.chance} at {format_percent(value_map.risk_cutoffs[0])}."
    ]
    for totals in value_map.totals:
        group = totals.group
        is_member = points["group"] == group.rank
        series.append(
            SlideSeries(
                group.name, risks[is_member], values[is_member], [GROUP_COLOURS[group.rank]]
            )
        )
        customers = format_count(totals.customers, "customer")
        value = f"{format_money(totals.value, currency)} of {lower_first(valuation.value_label)}"
        notes.append(f"{group.title}: {customers}, with {value}.")
    if valuation.value_axis_label != valuation.value_label:
        notes.append("Unlike the chart's values, these totals allow for each customer's risk.")
    slide_chart = SlideChart(
        "points",
        series,
        x_title=value_charts.probability_label(valuation, outcome),
        y_title=valuation.value_axis_label,
        y_format=money_format(currency),
        x_format="0%",
    )
    chart = value_charts.plot_quadrants(valuation, outcome, caption)
    slide_caption = f"{caption}, {len(points):,} drawn · extremes at the edge"
    return Section("Value and risk", chart, slide_chart, notes, slide_caption)


def reasons_section(
    model: ScoringModel, effects: Mapping[str, pd.DataFrame], caption: str
) -> Section:
    """The section "Why": the values that add most to the score, from the columns' `effects`."""
    outcome = model.outcome
    chart = reasons.plot_strongest_effects(effects, model.dataset.schema, outcome, caption)
    slide_chart = slide_bars(
        chart,
        label_heading=reasons.SIGN_HEADING,
        value_heading=reasons.EFFECT_HEADING,
        colours=[outcome_colour(outcome)],
        number_format=_SIGNED_FORMAT,
        axis_title=reasons.effect_axis_title(outcome),
    )
    notes = [
        f"Each bar is what the model adds to a typical customer's {outcome.words.chance}, "
        "on average.",
        "These are associations, not causes: changing one need not change what a customer does.",
    ]
    return Section("Why", chart, slide_chart, notes, caption)


def segments_section(segments: ChosenSegments, caption: str) -> Section:
    """The section "Segments": each segment's outcome rate or size, with its top traits."""
    solution = segments.solution
    if solution.rfm:
        # The shares cover the whole log, and not only the outcome's window.
        caption = caption.removesuffix(window_suffix(segments.window))
        return rfm_sections.shares_section(solution, caption)
    outcome = segments.outcome
    chart = plot_segment_outcomes(solution, outcome, caption)
    slide_chart = slide_bars(
        chart,
        label_heading="Segment",
        value_heading=segment_measure_label(outcome),
        colours=SEGMENT_COLOURS[: solution.k],
        number_format=PERCENT_FORMAT,
    )
    trait_count = 2 if solution.k <= _MAX_SEGMENTS_WITH_TWO_TRAITS else 1
    notes = [
        f"{solution.letter(segment)}: {format_count(profile.size, 'customer')}. "
        + segment_words.describe_traits(profile, trait_count)
        for segment, profile in enumerate(solution.profiles)
    ]
    if outcome and not segments.rates_differ:
        notes.append("The differences between these rates may be chance.")
    if solution.is_weak:
        notes.append("The structure is weak: these are handy slices, not natural groups.")
    return Section("Segments", chart, slide_chart, notes, caption)


def segment_traits_section(segments: ChosenSegments, segment: int, caption: str) -> Section:
    """A section such as "Segment A": how one segment differs from the average customer."""
    chart = plot_traits(segments.solution, segment, caption)
    slide_chart = slide_bars(
        chart,
        label_heading="Trait",
        value_heading=TRAIT_EFFECT_LABEL,
        colours=[SEGMENT_COLOURS[segment]],
        number_format=_SIGNED_FORMAT,
    )
    notes = [
        f"{segment_words.describe_size_and_rate(segments, segment)}.",
        "A bar's length is the difference from the average customer, in standard deviations.",
    ]
    topic = f"Segment {segments.solution.letter(segment)}"
    return Section(topic, chart, slide_chart, notes, caption)


def profit_curve_section(proposal: Proposal, groups: Mapping[str, int], caption: str) -> Section:
    """The section "The plan": the expected profit for each number of contacts.

    `groups` has the number of contacts in each group of value and risk, by the group's name.
    """
    forecast = proposal.forecast
    chart = campaign_charts.plot_profit_curve(forecast, proposal.assumptions, caption)
    profit_label = campaign_charts.expected_profit_label(proposal.assumptions)
    # PowerPoint fits its axis to the data, so it only gets the part that the Plotly chart shows.
    lowest_shown, _ = campaign_charts.profit_axis_range(forecast)
    shown = chart.table[chart.table[profit_label] >= lowest_shown]
    curve = SlideSeries(profit_label, shown["Contacts"], shown[profit_label], [BLUE])
    plan_point = SlideSeries(
        "This plan", pd.Series([forecast.contacts]), pd.Series([round(forecast.profit, 2)]), [INK]
    )
    slide_chart = SlideChart(
        "line",
        [curve, plan_point],
        x_title=campaign_charts.CONTACTS_AXIS_TITLE,
        y_title=profit_label,
        y_format=money_format(proposal.assumptions.currency),
    )
    notes = [f"{campaign_words.headline(proposal)}.", campaign_words.detail(proposal)]
    if forecast.contacts:
        counts = join_with_and([f"{count:,} in {name}" for name, count in groups.items()])
        notes.append(f"Contacts are chosen one by one, whatever their group: {counts}.")
        notes.append(campaign_words.describe_power(proposal))
    return Section("The plan", chart, slide_chart, notes, caption)


def backtest_section(proposal: Proposal, backtest: Backtest, caption: str) -> Section:
    """The section "The plan against simpler rules": what each would have earned in the test."""
    assumptions = proposal.assumptions
    words = proposal.roles.required_outcome().words
    chart = campaign_charts.plot_backtest(backtest, words, assumptions, caption)
    earnings = upper_first(assumptions.earnings_name)
    slide_chart = slide_bars(
        chart,
        label_heading="Rule",
        value_heading=earnings,
        colours=campaign_charts.backtest_colours(backtest),
        number_format=money_format(assumptions.currency),
        axis_title=f"{earnings} for each {PER_CUSTOMERS:,} customers",
    )
    plan = backtest.earnings_of("plan")
    # `margin` is the margin of error here, and not a profit margin.
    plan_margin = format_money(plan.margin, assumptions.currency)
    everyone_margin = format_money(backtest.earnings_of("everyone").margin, assumptions.currency)
    notes = [
        f"Three rules each choose {plan.contacts / PER_CUSTOMERS:.1%} "
        f"of {backtest.rows:,} test customers, controls included.",
        f"The plan's figure is uncertain by {plan_margin}, "
        f"and that for everyone by {everyone_margin} (95% intervals).",
        "Their outcomes are real. How many accept the offer is assumed.",
    ]
    return Section("The plan against simpler rules", chart, slide_chart, notes, caption)


def readout_section(proposal: Proposal, readout: Readout, caption: str) -> Section:
    """The section "Did it work?": the contacts' outcome rate against the control group's."""
    effect = readout.effect
    assumptions = proposal.assumptions
    words = proposal.roles.required_outcome().words
    chart = campaign_charts.plot_readout(effect, words, ("Contacted", "Control group"), caption)
    slide_chart = slide_bars(
        chart,
        label_heading="Arm",
        value_heading=chart.table.columns[1],
        colours=campaign_charts.ARM_COLOURS,
        number_format="#,##0.00" if effect.amount else PERCENT_FORMAT,
    )
    figures = readout_words.impact_figures(effect, assumptions.currency, assumptions.earnings_name)
    warning = readout_words.unknown_outcomes_warning(effect)
    notes = [warning.evidence] if warning else []
    notes.append(readout_words.describe_result(readout, words))
    notes += readout_words.describe_offers(readout, words)
    notes += [f"{figure.label}: {figure.value} ({figure.help})." for figure in figures]
    notes += [readout_words.compare_with_plan(proposal, effect), readout_words.INTENTION_TO_TREAT]
    notes += readout_words.margin_caveats(proposal)
    return Section("Did it work?", chart, slide_chart, notes, caption)


def lift_section(model: ScoringModel, caption: str) -> Section:
    """The section "How good the model is": its lift and its AUC on the test rows."""
    assessment = model.report.assessment
    auc = describe_auc(assessment.test["roc_auc"], assessment.intervals["roc_auc"])
    return _lift_section("How good the model is", model.test_scores, auc, model.outcome, caption)


def later_lift_section(model: ScoringModel, later: LaterPerformance, caption: str) -> Section:
    """The section "How the model held up later": its lift and its AUC on a later file."""
    auc = describe_auc(later.auc, later.interval)
    return _lift_section("How the model held up later", later.scores, auc, model.outcome, caption)


def _lift_section(
    topic: str, rows: ScoredRows, auc: str, outcome: Outcome, caption: str
) -> Section:
    chart = performance.plot_lift(rows, outcome, BLUE, caption)
    series = SlideSeries("Lift", chart.table["Tenth"], chart.table["Lift"], [BLUE])
    x_title, y_title = performance.lift_axis_titles(outcome)
    slide_chart = SlideChart("columns", [series], x_title, y_title, y_format=_LIFT_FORMAT)
    notes = [
        f"Measured on {len(rows.labels):,} outcomes that the model never saw, "
        f"with {rows.labels.sum():,} {outcome.words.people} among them.",
        f"The AUC is {auc}. Guessing gets 0.5, and a perfect ranking 1.",
    ]
    return Section(topic, chart, slide_chart, notes, caption)
