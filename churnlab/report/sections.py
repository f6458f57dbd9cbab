"""The report's sections: each is a page's chart, the same as a slide can hold it, and a few lines beside it."""

from collections.abc import Mapping, Sequence

import pandas as pd

from churnlab.campaigns.backtest import PER_CUSTOMERS, Backtest
from churnlab.charts import campaign, value
from churnlab.charts.chart import MAX_SCATTER_POINTS, Chart
from churnlab.charts.models import performance, reasons
from churnlab.charts.segments import details, overview
from churnlab.charts.style import BLUE, GROUP_COLOURS, INK, PALE, SEGMENT_COLOURS, outcome_colour
from churnlab.data.schema import Outcome
from churnlab.evaluation.assessment import ScoredRows
from churnlab.report.content import Section, SlideChart, SlideSeries
from churnlab.report.wording import campaign_words, readout_words, segment_words
from churnlab.text import format_count, format_money
from churnlab.value.valuation import Valuation
from churnlab.workflows.scoring.customers import ScoringModel
from churnlab.workflows.scoring.segments import ChosenSegments
from churnlab.workspace.records.datasets import Proposal, Readout

_SHARE = "0.0%"


def _money(currency: str) -> str:
    sign = "".join(f"\\{character}" for character in currency + " " * (len(currency) > 1))
    return f"{sign}#,##0;\\−{sign}#,##0"


def _bars(
    chart: Chart, column: str, colours: Sequence[str], value_format: str, title: str | None = None
) -> SlideChart:
    series = SlideSeries(column, chart.table[[chart.table.columns[0], column]], colours)
    return SlideChart("bars", [series], "", title or column, value_format)


def quadrants(valuation: Valuation, outcome: Outcome, source: str) -> Section:
    everyone, given = valuation.value_map.active, valuation.assumptions
    shown = everyone.sample(min(MAX_SCATTER_POINTS, len(everyone)), random_state=0)
    ceiling = max(shown["potential"].quantile(0.99), 1.25 * (valuation.value_map.value_cutoff or 0))
    points = pd.concat(
        [shown["probability"].round(4), shown["potential"].clip(upper=ceiling or None).round(2)],
        axis=1,
    )
    groups = (totals.group for totals in valuation.value_map.totals)
    series = [
        SlideSeries(group.name, points[shown["group"] == group.rank], [GROUP_COLOURS[group.rank]])
        for group in groups
    ]
    titles = value.probability_label(valuation, outcome), valuation.potential_label
    notes = [
        f"{t.group.title}: {format_count(t.customers, 'customer')}, worth {format_money(t.value, given.currency)}."
        for t in valuation.value_map.totals
    ]
    plot = SlideChart("points", series, *titles, _money(given.currency), "0%")
    return Section(
        "Value and risk",
        value.plot_quadrants(valuation, outcome, source),
        plot,
        notes,
        f"{source}, {len(shown):,} drawn · extremes at the edge",
    )


def stakes(valuation: Valuation, outcome: Outcome, source: str) -> Section:
    chart = value.plot_value_at_risk(valuation, outcome, source)
    totals, currency = valuation.value_map.totals, valuation.assumptions.currency
    plot = _bars(
        chart,
        chart.table.columns[4],
        [GROUP_COLOURS[t.group.rank] for t in totals],
        _money(currency),
    )
    notes = [
        f"{t.group.title}: {format_count(t.customers, 'customer')}. {t.group.action}"
        for t in totals
    ]
    return Section("Where the money is", chart, plot, notes, source)


def why(model: ScoringModel, effects: Mapping[str, pd.DataFrame], source: str) -> Section:
    chart, words = (
        reasons.plot_strongest_effects(effects, model.dataset.schema, model.outcome, source),
        model.outcome.words,
    )
    plot = _bars(
        chart,
        "Points added",
        [outcome_colour(model.outcome)],
        "+0.0;\\−0.0",
        f"Points added to the {words.chance}",
    )
    notes = [
        f"Each bar is what the model adds to a typical customer's {words.chance}, on average.",
        "These are associations, not causes: changing one need not change what a customer does.",
    ]
    return Section("Why", chart, plot, notes, source)


def segment_rates(found: ChosenSegments, source: str) -> Section:
    run, solution = found.run, found.solution
    chart = overview.plot_segment_outcomes(solution, run.request.roles.outcome, source)
    notes = [
        f"{solution.letter(index)}: {format_count(profile.size, 'customer')}. {segment_words.describe_traits(profile, 8 // run.k)}"
        for index, profile in enumerate(solution.profiles)
    ]
    if run.request.roles.outcome and not found.rates_differ:
        notes.append("The differences between these rates may be chance.")
    notes += [
        "The structure is weak: these are handy slices, not natural groups."
    ] * solution.is_weak
    return Section(
        "Segments",
        chart,
        _bars(chart, chart.table.columns[-1], SEGMENT_COLOURS[: run.k], _SHARE),
        notes,
        source,
    )


def one_segment(found: ChosenSegments, index: int, source: str) -> Section:
    chart = details.plot_traits(found.solution, index, source)
    notes = [f"{segment_words.describe_size_and_rate(found, index)}."]
    notes.append(
        "A bar's length is the difference from the average customer, in standard deviations."
    )
    plot = _bars(chart, chart.table.columns[-1], [SEGMENT_COLOURS[index]], "+0.0;\\−0.0")
    return Section(f"Segment {found.solution.letter(index)}", chart, plot, notes, source)


def profit_curve(proposal: Proposal, source: str) -> Section:
    forecast, currency = proposal.forecast, proposal.assumptions.currency
    chart = campaign.plot_profit_curve(forecast, proposal.assumptions, source)
    label = chart.table.columns[1]
    shown = chart.table[chart.table[label] >= chart.figure.layout.yaxis.range[0]]
    point = pd.DataFrame([(forecast.contacts, round(forecast.profit, 2))])
    series = [SlideSeries(label, shown, [BLUE]), SlideSeries("This plan", point, [INK])]
    plot = SlideChart("line", series, chart.figure.layout.xaxis.title.text, label, _money(currency))
    notes = [f"{campaign_words.headline(proposal)}.", campaign_words.detail(proposal)]
    return Section(
        "The plan",
        chart,
        plot,
        notes + [campaign_words.describe_power(proposal)] * bool(forecast.contacts),
        source,
    )


def backtest(proposal: Proposal, tested: Backtest, source: str) -> Section:
    currency = proposal.assumptions.currency
    chart = campaign.plot_backtest(
        tested, proposal.roles.required_outcome().words, proposal.assumptions, source
    )
    plan, *_, everyone = tested.earned
    notes = [
        f"Three rules each choose {plan.contacts / PER_CUSTOMERS:.1%} of {tested.rows:,} test customers, controls included.",
        f"The plan's figure is uncertain by {format_money(plan.margin, currency)}, and that for everyone by "
        f"{format_money(everyone.margin, currency)} (95% intervals).",
        "Their outcomes are real. How many accept the offer is assumed.",
    ]
    earnings = chart.table.columns[1]
    plot = _bars(
        chart,
        earnings,
        [BLUE, PALE, PALE, PALE],
        _money(currency),
        f"{earnings} for each {PER_CUSTOMERS:,} customers",
    )
    return Section("The plan against simpler rules", chart, plot, notes, source)


def result(proposal: Proposal, readout: Readout, source: str) -> Section:
    words, currency = proposal.roles.required_outcome().words, proposal.assumptions.currency
    chart = campaign.plot_readout(readout.effect, words, ("Contacted", "Control group"), source)
    figures = readout_words.key_figures(
        readout.effect, words, currency, proposal.assumptions.earnings_name
    )[1:]
    notes = [f"{label}: {figure} ({interval})." for label, figure, interval in figures]
    notes += [
        readout_words.compare_with_plan(proposal, readout.effect),
        readout_words.detail(readout, words),
    ]
    return Section(
        "Did it work?",
        chart,
        _bars(chart, chart.table.columns[1], [BLUE, PALE], _SHARE),
        notes,
        source,
    )


def accuracy(model: ScoringModel, tested: ScoredRows, source: str) -> Section:
    chart, judged = (
        performance.plot_lift(tested, model.outcome, BLUE, source),
        model.report.assessment,
    )
    low, high = judged.intervals["roc_auc"]
    notes = [
        f"Measured on {len(tested.labels):,} customers whom the model never saw, {tested.labels.sum():,} of them "
        f"{model.outcome.words.people}.",
        f"The AUC is {judged.test['roc_auc']:.3f} (95% interval {low:.3f} to {high:.3f}). Guessing gets 0.5, and a "
        "perfect ranking 1.",
    ]
    layout, series = (
        chart.figure.layout,
        SlideSeries("Lift", chart.table[["Tenth", "Lift"]], [BLUE]),
    )
    plot = SlideChart(
        "columns", [series], layout.xaxis.title.text, layout.yaxis.title.text, "0.0\\×"
    )
    return Section("How good the model is", chart, plot, notes, source)
