"""A campaign's readout in words, for the Campaign page, the command line and the report.

Where a function takes `earnings_name`, that is what the money earned is called: "profit", or "net
revenue" if no margin is known.
"""

from collections.abc import Callable

from churnlab.campaigns.readouts.effect import AmountEffect, IntervalEstimate, TreatmentEffect
from churnlab.data.outcome import OutcomeWords
from churnlab.key_figure import KeyFigure
from churnlab.report.wording.campaign_words import (
    acceptance_label,
    customers_moved_label,
    describe_income,
)
from churnlab.report.wording.warning_words import WarningText
from churnlab.text import format_count, format_money, format_points, lower_first, quote_names
from churnlab.workspace.records.campaigns import Proposal, Readout

INTENTION_TO_TREAT = "Everyone counts in the group that they were put in, whether reached or not."


def headline(effect: TreatmentEffect, currency: str, earnings_name: str = "profit") -> str:
    """Whether the campaign worked. An amount is only named if its interval excludes zero."""
    if effect.unfinished:
        return f"{effect.verdict_label}: outcomes are still coming in"
    if not effect.is_conclusive:
        return f"{effect.verdict_label}: the difference could be chance"
    result = f"{effect.verdict_label}: {_describe_impact(effect, currency, earnings_name)}"
    for arm, noun in ((effect.contacts, "contact"), (effect.controls, "control")):
        if arm.unknown:
            verb = "has" if arm.unknown == 1 else "have"
            return f"{result}; {format_count(arm.unknown, noun)} {verb} no outcome"
    return result


def _describe_impact(effect: TreatmentEffect, currency: str, earnings_name: str) -> str:
    """The customers that a conclusive campaign kept, won or lost, and what that earned."""
    if effect.amount:
        total = effect.amount.total.value
        return (
            f"the campaign {'raised' if total > 0 else 'lowered'} "
            f"{quote_names([effect.amount.label])} by about {format_money(abs(total), currency)}"
        )
    customers = format_count(round(abs(effect.incremental_customers.value)), "customer")
    if effect.incremental_customers.value < 0:
        return f"the campaign lost about {customers}"

    worked = f"the campaign {_kept_or_won(effect)} about {customers}"
    if effect.profit is None:
        return worked
    if not effect.profit.excludes_zero:
        return f"{worked}, though whether it paid is not clear"
    amount = format_money(abs(effect.profit.value), currency)
    if effect.profit.value > 0:
        return f"{worked}, for a projected {earnings_name} of {amount}"
    return f"{worked}, but at a projected loss of {amount}"


def detail(readout: Readout, words: OutcomeWords) -> str:
    """A paragraph on the intention-to-treat difference, and on who was counted in each group."""
    sentences = [describe_result(readout, words), INTENTION_TO_TREAT]
    warning = unknown_outcomes_warning(readout.effect)
    if warning:
        sentences.append(warning.paragraph)
    return " ".join(sentences)


def describe_result(readout: Readout, words: OutcomeWords) -> str:
    """The difference between the arms with its interval, and how the outcomes were read."""
    difference = readout.effect.difference
    sentences = [
        f"The {words.rate} differs by {format_points(difference.value)} points "
        f"from the control group's (95% interval {format_points(difference.low)} "
        f"to {format_points(difference.high)})."
    ]
    if amount := readout.effect.amount:
        sentences.insert(0, _describe_amount(amount))
    if readout.absent:
        outcome = _outcome_of_absent(readout, words)
        sentences.append(f"Not in the file: {readout.absent:,}, taken as {outcome}.")
    return " ".join([*sentences, *readout.notes])


def _describe_amount(amount: AmountEffect) -> str:
    value, low, high = (format_money(each, "") for _, each in amount.difference)
    return (
        f"{quote_names([amount.label])} per customer differs by {value} from the control group's "
        f"(95% interval {low} to {high})."
    )


def describe_offers(readout: Readout, words: OutcomeWords) -> list[str]:
    """A sentence for each offer of a campaign that had several."""
    return [
        f"{quote_names([name])}, with {format_count(effect.contacts.size, 'contact')}: the "
        f"{words.rate} differs by {format_points(effect.difference.value)} points "
        f"({format_points(effect.difference.low)} to {format_points(effect.difference.high)})."
        for name, effect in readout.offers.items()
    ]


def unknown_outcomes_warning(effect: TreatmentEffect) -> WarningText | None:
    """Say how many customers have no known outcome, if any, and how much that could change."""
    counts = [
        f"{arm.unknown:,} of {format_count(arm.size, noun)}"
        for arm, noun in ((effect.contacts, "contact"), (effect.controls, "control"))
        if arm.unknown
    ]
    if not counts:
        return None
    least, most = effect.difference_bounds
    return WarningText(
        f"No outcome is known for {' and '.join(counts)}",
        "They are set aside. With their outcomes, the difference could be anything "
        f"from {format_points(least)} to {format_points(most)} points.",
    )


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
    change = _figure_with_interval(f"Change in the {words.rate}", effect.difference, format_points)
    change = change._replace(value=f"{change.value} points")
    return [change, *impact_figures(effect, currency, earnings_name)]


def impact_figures(effect: TreatmentEffect, currency: str, earnings_name: str) -> list[KeyFigure]:
    """The customers kept or won, or an amount's change, and any profit, with 95% intervals."""
    customers = _figure_with_interval(
        customers_moved_label(effect.loss), effect.incremental_customers, _format_customers
    )
    if effect.amount:
        customers = _figure_with_interval(
            f"Change in {quote_names([effect.amount.label])}, over all contacts",
            effect.amount.total,
            lambda amount: format_money(amount, currency),
        )
    if effect.profit is None:
        return [customers]
    profit = _figure_with_interval(
        f"Projected {earnings_name}", effect.profit, lambda amount: format_money(amount, currency)
    )
    if effect.unfinished or not effect.profit.excludes_zero:
        # A few valuable customers can tip the estimate far to either side, and it would be quoted
        # without its interval.
        profit = profit._replace(value="Not yet clear" if effect.unfinished else "Not clear")
    return [customers, profit]


def compare_with_plan(proposal: Proposal, effect: TreatmentEffect) -> str:
    """Say what the plan expected and, if it worked, the acceptance rate that the result implies.

    It ends with what the money rests on.
    """
    forecast = proposal.forecast
    assumptions = proposal.assumptions
    moved = f"{format_count(round(forecast.moved), 'customer')} {_kept_or_won(effect)}"
    basis = f"at {proposal.terms.acceptance:.0%} {acceptance_label(proposal)}"
    if proposal.measured:
        basis = f"by the effects in {quote_names([proposal.measured.name])}"
        if proposal.measured.is_amount:
            moved = f"a gain of {format_money(forecast.moved, assumptions.currency)}"
    profit = format_money(forecast.profit, assumptions.currency)
    cost = format_money(forecast.cost, assumptions.currency)
    expected = (
        f"The plan expected {moved} and {profit} of {assumptions.earnings_name}, "
        f"for at most {cost}, {basis}."
    )
    acceptance = proposal.measured_acceptance(effect)
    if acceptance is not None:
        # The measured acceptance is capped at 100%.
        or_more = " or more" if acceptance == 1 else ""
        expected += f" The result points to {acceptance:.0%}{or_more} {acceptance_label(proposal)}."
    return f"{expected} {_describe_projection(proposal)}"


def _describe_projection(proposal: Proposal) -> str:
    """Say that only the customers are counted, while the money rests on the plan's assumptions."""
    is_guessed = proposal.settings.has_guessed_costs
    costs = "costs that are starting guesses" if is_guessed else "the costs"
    income = lower_first(describe_income(proposal))
    return f"The money is projected, not booked: {income}, less {costs}."


def margin_caveats(proposal: Proposal) -> list[str]:
    """The sentence, if one is needed, that keeps net revenue from reading as profit."""
    if proposal.assumptions.margin is None:
        return ["No margin is given, so the profit is smaller."]
    return []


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
