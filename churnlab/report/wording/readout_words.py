"""A campaign's readout in words, for the Campaign page, the command line and the report.

Where a function takes `earnings_name`, that is what the money earned is called: "profit", or "net
revenue" if no margin is known.
"""

from collections.abc import Callable

from churnlab.campaigns.readouts.effect import IntervalEstimate, TreatmentEffect
from churnlab.data.outcome import OutcomeWords
from churnlab.key_figure import KeyFigure
from churnlab.report.wording.campaign_words import acceptance_label, customers_moved_label
from churnlab.text import format_count, format_money, format_points
from churnlab.workspace.records.campaigns import Proposal, Readout


def headline(effect: TreatmentEffect, currency: str, earnings_name: str = "profit") -> str:
    """Whether the campaign worked. An amount is only named if its interval excludes zero."""
    if effect.unfinished:
        return "Too early to tell: outcomes are still coming in"
    if not effect.is_conclusive:
        return "Too early to tell: the difference could be chance"
    customers = format_count(round(abs(effect.incremental_customers.value)), "customer")
    if effect.incremental_customers.value < 0:
        return f"It backfired: the campaign lost about {customers}"

    worked = f"It worked: the campaign {_kept_or_won(effect)} about {customers}"
    if effect.profit is None:
        return worked
    if not effect.profit.excludes_zero:
        return f"{worked}, though whether it paid is not yet clear"
    amount = format_money(abs(effect.profit.value), currency)
    if effect.profit.value > 0:
        return f"{worked}, for a {earnings_name} of {amount}"
    return f"{worked}, but at a loss of {amount}"


def detail(readout: Readout, words: OutcomeWords) -> str:
    """A paragraph on the intention-to-treat difference, and on who was counted in each group."""
    effect = readout.effect
    difference = effect.difference
    sentences = [
        f"The {words.rate} differs by {format_points(difference.value)} points "
        f"from the control group's (95% interval {format_points(difference.low)} "
        f"to {format_points(difference.high)}).",
        "Everyone counts in the group that they were put in, whether reached or not.",
    ]
    if readout.absent:
        outcome = _outcome_of_absent(readout, words)
        sentences.append(f"Not in the file: {readout.absent:,}, taken as {outcome}.")
    if effect.contacts.unknown or effect.controls.unknown:
        contacts = format_count(effect.contacts.unknown, "contact")
        controls = format_count(effect.controls.unknown, "control")
        sentences.append(
            f"No outcome is known for {contacts} and {controls}. "
            "They are set aside, which misleads if they differ."
        )
    return " ".join([*sentences, *readout.notes])


def _outcome_of_absent(readout: Readout, words: OutcomeWords) -> str:
    """The outcome that the analyst gave to the customers who are not in the readout's file."""
    if readout.missing == "yes":
        return f"“{words.positive}”"
    if readout.missing == "no":
        return f"“{words.negative}”"
    return "not known"


def key_figures(
    effect: TreatmentEffect, words: OutcomeWords, currency: str, earnings_name: str = "profit"
) -> list[KeyFigure]:
    """The change in the outcome's rate, then the `impact_figures`, each with its 95% interval."""
    label = f"Change in the {words.rate}, in points"
    change = _figure_with_interval(label, effect.difference, format_points)
    return [change, *impact_figures(effect, currency, earnings_name)]


def impact_figures(effect: TreatmentEffect, currency: str, earnings_name: str) -> list[KeyFigure]:
    """The customers kept or won and, if it was measured, the profit, each with its 95% interval."""
    customers = _figure_with_interval(
        customers_moved_label(effect.loss), effect.incremental_customers, _format_customers
    )
    if effect.profit is None:
        return [customers]
    profit = _figure_with_interval(
        f"Measured {earnings_name}", effect.profit, lambda amount: format_money(amount, currency)
    )
    if effect.unfinished or not effect.profit.excludes_zero:
        # A few valuable customers can tip the estimate far to either side, and it would be quoted
        # without its interval.
        profit = profit._replace(value="Not yet clear")
    return [customers, profit]


def compare_with_plan(proposal: Proposal, effect: TreatmentEffect) -> str:
    """Say what the plan expected and, if it worked, the acceptance rate that the result implies."""
    forecast = proposal.forecast
    assumptions = proposal.assumptions
    customers = format_count(round(forecast.moved), "customer")
    profit = format_money(forecast.profit, assumptions.currency)
    cost = format_money(forecast.cost, assumptions.currency)
    expected = (
        f"The plan expected {customers} {_kept_or_won(effect)} "
        f"and {profit} of {assumptions.earnings_name}, for at most {cost}, "
        f"at {proposal.terms.acceptance:.0%} {acceptance_label(proposal)}."
    )
    acceptance = proposal.measured_acceptance(effect)
    if acceptance is None:
        return expected
    # The measured acceptance is capped at 100%.
    or_more = " or more" if acceptance == 1 else ""
    return f"{expected} The result matches {acceptance:.0%}{or_more}."


def _kept_or_won(effect: TreatmentEffect) -> str:
    return "kept" if effect.loss else "won"


def _format_customers(count: float) -> str:
    """An estimated number of customers as a whole number, with a true minus sign if negative."""
    return f"{round(count):,}".replace("-", "−")


def _figure_with_interval(
    label: str, estimate: IntervalEstimate, format_value: Callable[[float], str]
) -> KeyFigure:
    interval = f"95% interval: {format_value(estimate.low)} to {format_value(estimate.high)}"
    return KeyFigure(label, format_value(estimate.value), interval)
