"""A readout in the words of the Campaign page, the command line and the report."""

from collections.abc import Callable

from churnlab.campaigns.readouts.effect import IntervalEstimate, TreatmentEffect
from churnlab.data.schema import OutcomeWords
from churnlab.report.wording.campaign_words import KeyFigure, acceptance_label
from churnlab.text import format_count, format_money, format_points
from churnlab.workspace.records.datasets import Proposal, Readout


def headline(effect: TreatmentEffect, currency: str, earnings: str = "profit") -> str:
    """`earnings` is what the amount is called."""
    moved, verb = abs(effect.incremental_customers.value), "kept" if effect.loss else "won"
    if not effect.is_conclusive:
        why = (
            "outcomes are still coming in"
            if effect.unfinished
            else "the difference could be chance"
        )
        return f"Too early to tell: {why}"
    if effect.verdict == "it backfired":
        return f"It backfired: the campaign lost about {format_count(round(moved), 'customer')}"
    text = f"It worked: the campaign {verb} about {format_count(round(moved), 'customer')}"
    if effect.profit is None or not effect.profit.excludes_zero:
        return text + ", though whether it paid is not yet clear" * bool(effect.profit)
    amount = format_money(abs(effect.profit.value), currency)
    return (
        f"{text}, {f'for a {earnings}' if effect.profit.value > 0 else 'but at a loss'} of {amount}"
    )


def detail(readout: Readout, words: OutcomeWords) -> str:
    effect = readout.effect
    change, low, high = map(format_points, dict(effect.difference).values())
    lines = [
        f"The {words.rate} differs by {change} points from the control group's (95% interval {low} to {high}).",
        "Everyone counts in the group that they were put in, whether reached or not.",
    ]
    if readout.absent:
        taken = {"yes": f"taken as “{words.positive}”", "no": f"taken as “{words.negative}”"}
        lines.append(
            f"Not in the file: {readout.absent:,}, {taken.get(str(readout.missing), 'taken as not known')}."
        )
    if effect.contacts.unknown or effect.controls.unknown:
        lines.append(
            f"No outcome is known for {format_count(effect.contacts.unknown, 'contact')} and "
            f"{format_count(effect.controls.unknown, 'control')}. They are set aside, which misleads if they differ."
        )
    return " ".join([*lines, *readout.notes])


def key_figures(
    effect: TreatmentEffect, words: OutcomeWords, currency: str, earnings: str = "profit"
) -> list[KeyFigure]:
    """Each figure's line is its interval."""

    def figure(label: str, estimate: IntervalEstimate, worded: Callable[[float], str]) -> KeyFigure:
        return (
            label,
            worded(estimate.value),
            f"95% interval: {worded(estimate.low)} to {worded(estimate.high)}",
        )

    found = [
        figure(f"Change in the {words.rate}, in points", effect.difference, format_points),
        figure(
            f"Customers {'kept' if effect.loss else 'won'}",
            effect.incremental_customers,
            lambda n: f"{round(n):,}".replace("-", "−"),
        ),
    ]
    if effect.profit is None:
        return found
    label, amount, interval = figure(
        f"Measured {earnings}", effect.profit, lambda n: format_money(n, currency)
    )
    # A few valuable customers can tip the estimate far to either side, and it would be quoted without its interval.
    return [
        *found,
        (
            label,
            amount if effect.profit.excludes_zero and not effect.unfinished else "Not yet clear",
            interval,
        ),
    ]


def compare_with_plan(proposal: Proposal, effect: TreatmentEffect) -> str:
    forecast, currency, verb = (
        proposal.forecast,
        proposal.assumptions.currency,
        "kept" if effect.loss else "won",
    )
    text = (
        f"The plan expected {format_count(round(forecast.moved), 'customer')} {verb} and {format_money(forecast.profit, currency)} "
        f"of {proposal.assumptions.earnings_name}, for at most {format_money(forecast.cost, currency)}, at "
        f"{proposal.terms.acceptance:.0%} {acceptance_label(proposal)}."
    )
    share = proposal.measured_acceptance(effect)
    return (
        text
        if share is None
        else f"{text} The result matches {share:.0%}{' or more' * (share == 1)}."
    )
