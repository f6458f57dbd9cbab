"""The report's sections: each is a page's chart, the same as a slide can hold it, and a few lines beside it."""

from collections.abc import Mapping, Sequence

import pandas as pd

from churnlab.charts import campaign, performance, reasons, segment_details, segments, value
from churnlab.charts.frame import MOST_POINTS, Chart
from churnlab.charts.style import BLUE, GROUPS, INK, PALE, SEGMENTS, outcome_colour
from churnlab.data.schema import Outcome
from churnlab.evaluation.assessment import Scored
from churnlab.report import campaign_words, readout_words, segment_words
from churnlab.report.content import Plot, Section, Series
from churnlab.retention.backtest import PER, Backtest
from churnlab.text import counted, money
from churnlab.value.valuation import Valuation
from churnlab.workflows.customers import Model
from churnlab.workflows.segments import Segments
from churnlab.workspace.records import Proposal, Readout

_SHARE = "0.0%"


def _money(currency: str) -> str:
    sign = "".join(f"\\{character}" for character in currency + " " * (len(currency) > 1))
    return f"{sign}#,##0;\\−{sign}#,##0"


def _bars(chart: Chart, column: str, colours: Sequence[str], value_format: str, title: str | None = None) -> Plot:
    series = Series(column, chart.table[[chart.table.columns[0], column]], colours)
    return Plot("bars", [series], "", title or column, value_format)


def quadrants(valuation: Valuation, outcome: Outcome, source: str) -> Section:
    everyone, given = valuation.map.remaining, valuation.assumptions
    shown = everyone.sample(min(MOST_POINTS, len(everyone)), random_state=0)
    ceiling = max(shown["potential"].quantile(0.99), 1.25 * (valuation.map.value_cutoff or 0))
    points = pd.concat([shown["probability"].round(4), shown["potential"].clip(upper=ceiling or None).round(2)], axis=1)
    groups = (totals.group for totals in valuation.map.totals)
    series = [Series(group.name, points[shown["group"] == group.rank], [GROUPS[group.rank]]) for group in groups]
    titles = value.chance_label(valuation, outcome), valuation.potential_label
    notes = [
        f"{t.group.title}: {counted(t.customers, 'customer')}, worth {money(t.value, given.currency)}."
        for t in valuation.map.totals
    ]
    plot = Plot("points", series, *titles, _money(given.currency), "0%")
    return Section(
        "Value and risk",
        value.quadrants(valuation, outcome, source),
        plot,
        notes,
        f"{source}, {len(shown):,} drawn · extremes at the edge",
    )


def stakes(valuation: Valuation, outcome: Outcome, source: str) -> Section:
    chart = value.stakes(valuation, outcome, source)
    totals, currency = valuation.map.totals, valuation.assumptions.currency
    plot = _bars(chart, chart.table.columns[4], [GROUPS[t.group.rank] for t in totals], _money(currency))
    notes = [f"{t.group.title}: {counted(t.customers, 'customer')}. {t.group.action}" for t in totals]
    return Section("Where the money is", chart, plot, notes, source)


def why(model: Model, effects: Mapping[str, pd.DataFrame], source: str) -> Section:
    chart, words = reasons.strongest(effects, model.dataset.schema, model.outcome, source), model.outcome.words
    plot = _bars(
        chart, "Points added", [outcome_colour(model.outcome)], "+0.0;\\−0.0", f"Points added to the {words.chance}"
    )
    notes = [
        f"Each bar is what the model adds to a typical customer's {words.chance}, on average.",
        "These are associations, not causes: changing one need not change what a customer does.",
    ]
    return Section("Why", chart, plot, notes, source)


def segment_rates(found: Segments, source: str) -> Section:
    run, solution = found.run, found.solution
    chart = segments.segment_outcomes(solution, run.request.roles.outcome, source)
    notes = [
        f"{solution.letter(index)}: {counted(profile.size, 'customer')}. {segment_words.traits(profile, 8 // run.k)}"
        for index, profile in enumerate(solution.profiles)
    ]
    if run.request.roles.outcome and not found.rates_differ:
        notes.append("The differences between these rates may be chance.")
    notes += ["The structure is weak: these are handy slices, not natural groups."] * solution.weak
    return Section("Segments", chart, _bars(chart, chart.table.columns[-1], SEGMENTS[: run.k], _SHARE), notes, source)


def one_segment(found: Segments, index: int, source: str) -> Section:
    chart = segment_details.traits(found.solution, index, source)
    notes = [f"{segment_words.facts(found, index)}."]
    notes.append("A bar's length is the difference from the average customer, in standard deviations.")
    plot = _bars(chart, chart.table.columns[-1], [SEGMENTS[index]], "+0.0;\\−0.0")
    return Section(f"Segment {found.solution.letter(index)}", chart, plot, notes, source)


def profit_curve(proposal: Proposal, source: str) -> Section:
    forecast, currency = proposal.forecast, proposal.assumptions.currency
    chart = campaign.profit_curve(forecast, proposal.assumptions, source)
    label = chart.table.columns[1]
    shown = chart.table[chart.table[label] >= chart.figure.layout.yaxis.range[0]]
    point = pd.DataFrame([(forecast.contacts, round(forecast.profit, 2))])
    series = [Series(label, shown, [BLUE]), Series("This plan", point, [INK])]
    plot = Plot("line", series, chart.figure.layout.xaxis.title.text, label, _money(currency))
    notes = [f"{campaign_words.answer(proposal)}.", campaign_words.detail(proposal)]
    return Section("The plan", chart, plot, notes + [campaign_words.power(proposal)] * bool(forecast.contacts), source)


def backtest(proposal: Proposal, tested: Backtest, source: str) -> Section:
    currency = proposal.assumptions.currency
    chart = campaign.backtest(tested, proposal.roles.required_outcome().words, proposal.assumptions, source)
    plan, *_, everyone = tested.earned
    notes = [
        f"Three rules each choose {plan.contacts / PER:.1%} of {tested.rows:,} test customers, controls included.",
        f"The plan's figure is uncertain by {money(plan.margin, currency)}, and that for everyone by "
        f"{money(everyone.margin, currency)} (95% intervals).",
        "Their outcomes are real. How many accept the offer is assumed.",
    ]
    earnings = chart.table.columns[1]
    plot = _bars(chart, earnings, [BLUE, PALE, PALE, PALE], _money(currency), f"{earnings} for each {PER:,} customers")
    return Section("The plan against simpler rules", chart, plot, notes, source)


def result(proposal: Proposal, readout: Readout, source: str) -> Section:
    words, currency = proposal.roles.required_outcome().words, proposal.assumptions.currency
    chart = campaign.arms(readout.effect, words, ("Contacted", "Control group"), source)
    figures = readout_words.figures(readout.effect, words, currency, proposal.assumptions.earnings)[1:]
    notes = [f"{label}: {figure} ({interval})." for label, figure, interval in figures]
    notes += [readout_words.against_plan(proposal, readout.effect), readout_words.detail(readout, words)]
    return Section("Did it work?", chart, _bars(chart, chart.table.columns[1], [BLUE, PALE], _SHARE), notes, source)


def accuracy(model: Model, tested: Scored, source: str) -> Section:
    chart, judged = performance.lift(tested, model.outcome, BLUE, source), model.report.assessment
    low, high = judged.intervals["roc_auc"]
    notes = [
        f"Measured on {len(tested.labels):,} customers whom the model never saw, {tested.labels.sum():,} of them "
        f"{model.outcome.words.people}.",
        f"The AUC is {judged.test['roc_auc']:.3f} (95% interval {low:.3f} to {high:.3f}). Guessing gets 0.5, and a "
        "perfect ranking 1.",
    ]
    layout, series = chart.figure.layout, Series("Lift", chart.table[["Tenth", "Lift"]], [BLUE])
    plot = Plot("columns", [series], layout.xaxis.title.text, layout.yaxis.title.text, "0.0\\×")
    return Section("How good the model is", chart, plot, notes, source)
