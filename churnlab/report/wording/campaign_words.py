"""A plan in the words of the Campaign page, the command line and the report."""

from churnlab.text import format_count, format_money, format_percent, format_points
from churnlab.workflows.campaigns.audience import ON_OPEN_LIST
from churnlab.workspace.records.datasets import Proposal

# A label, a value, and a line of help.
KeyFigure = tuple[str, str, str]


def headline(proposal: Proposal) -> str:
    forecast, currency = proposal.forecast, proposal.assumptions.currency
    if forecast.contacts:
        cost, profit = (
            format_money(amount, currency) for amount in (forecast.cost, forecast.profit)
        )
        earnings = f"{profit} of {proposal.assumptions.earnings_name}"
        return f"Contact {format_count(forecast.contacts, 'customer')} for at most {cost}, and expect {earnings}"
    if not forecast.eligible:
        return "Contact nobody: no customer is eligible"
    if forecast.paying:
        return f"Contact nobody: the budget is less than one contact, {format_money(proposal.terms.max_cost(1), currency)}"
    if ON_OPEN_LIST in proposal.left_off:
        return "Contact nobody more: beyond the open campaign, no contact would pay for itself"
    return "Contact nobody: on these terms, no contact would pay for itself"


def detail(proposal: Proposal) -> str:
    forecast = proposal.forecast
    text = f"A contact should pay for {forecast.paying:,} of {format_count(forecast.eligible, 'eligible customer')}"
    text += (
        ", and the budget does not reach them all."
        if forecast.contacts + forecast.controls < forecast.paying
        else "."
    )
    if proposal.left_off:
        text += f" Left off: {', '.join(f'{count:,} {reason}' for reason, count in proposal.left_off.items())}."
    if proposal.overlap:
        text += f" Also on an earlier list: {format_count(proposal.overlap, 'contact')}."
    return text + caveats(proposal)


def caveats(proposal: Proposal) -> str:
    """What nobody should hear the profit without."""
    if not proposal.forecast.contacts:
        return ""
    source, text = proposal.assumptions.source, ""
    text += " Today's premiums stand in for what a sale is worth." * bool(
        source and source.band_amounts
    )
    if proposal.roles.required_outcome().pause and proposal.window is None:
        text += " A pause is valued as if the customer had left."
    if proposal.backtest is None or not proposal.backtest.has_enough_contacts:
        return f"{text} Too few test customers would be chosen to test this plan."
    tested = proposal.backtest.earned[0]
    if tested.profit + tested.margin < 0:
        return f"{text} Beware: on test customers, this rule lost money."
    if tested.profit < tested.margin:
        return f"{text} On test customers, what this rule earned cannot be told from zero."
    return text


def acceptance_label(proposal: Proposal) -> str:
    """What the assumed share is called."""
    return "acceptance" if proposal.terms.loss else "extra buyers"


def key_figures(proposal: Proposal) -> list[KeyFigure]:
    forecast, loss = proposal.forecast, proposal.terms.loss
    even = "None" if forecast.break_even is None else format_percent(forecast.break_even)
    profit = format_money(forecast.profit, proposal.assumptions.currency)
    return [
        (
            f"Expected {proposal.assumptions.earnings_name}",
            profit,
            f"{_value_won(proposal)}, less offers and contacts.",
        ),
        (
            f"Customers {'kept' if loss else 'won'}",
            f"{forecast.moved:,.0f}",
            "Expected, and only through the campaign.",
        ),
        (
            f"Break-even {acceptance_label(proposal)}",
            even,
            f"Below this, the plan loses money. It assumes {proposal.terms.acceptance:.0%}.",
        ),
        (
            "Control group",
            f"{forecast.controls:,}",
            "Chosen like the contacts, and left alone to measure the effect.",
        ),
    ]


def _value_won(proposal: Proposal) -> str:
    if proposal.kept_months:
        return f"The value kept over {proposal.assumptions.horizon_months} months"
    if proposal.spend_days:
        return f"The spend kept over {proposal.spend_days} days"
    return "The value kept or won"


def describe_power(proposal: Proposal) -> str:
    forecast, rate = proposal.forecast, proposal.roles.required_outcome().words.rate
    if proposal.window:
        rate += f" over {proposal.window.length_text}"
    if forecast.detectable is None:
        return "There is no control group, so the effect cannot be measured."
    if forecast.detectable > 0.5:
        return "The groups are too small to detect any likely effect."
    detectable, expected = (
        format_points(size).lstrip("+") for size in (forecast.detectable, forecast.effect)
    )
    text = (
        f"{format_count(forecast.contacts, 'contact')} against {format_count(forecast.controls, 'control')} can detect a change "
        f"of {detectable} points in the {rate}, and the plan expects {expected}."
    )
    if forecast.effect >= forecast.detectable:
        return f"The test is large enough: {text}"
    return f"The readout may well be “too early to tell”: {text} More customers or more controls would help."


def describe_assumptions(proposal: Proposal) -> list[str]:
    terms, brief, given = proposal.terms, proposal.settings, proposal.assumptions
    contact, offer = (
        format_money(cost, given.currency) for cost in (terms.contact_cost, terms.offer_cost)
    )
    share = terms.acceptance
    guessed = [
        name
        for name, cost in (("contact", brief.contact_cost), ("offer", brief.offer_cost))
        if cost is None
    ]
    if proposal.kept_months:
        months = format_count(proposal.kept_months, "month")
        effect = (
            f"{share * 100:g}% of those who would leave within {months} accept. They then stay that long, and go on at "
            "their own risk. The offer drives nobody away."
        )
    elif terms.loss:
        effect = f"{share * 100:g}% of those who would leave accept and stay, and the offer drives nobody away."
    else:
        effect = f"The offer brings {share * 100:g} extra buyers for each 100 who would buy anyway. Only they count."
    lines = [
        f"{effect} This is an assumption, which a readout can check.",
        f"A contact costs {contact}, and the offer {offer}. Those who would {'stay' if terms.loss else 'buy'} anyway "
        "take the offer too, and the budget sets it aside for everyone.",
    ]
    if guessed:
        lines[-1] += f" For the {' and the '.join(guessed)}, that is a starting guess."
    if given.margin is None:
        lines.append(
            "No margin is given, so amounts are revenue less the campaign's costs. The profit is smaller."
        )
    if given.true_rate:
        lines.append(
            f"Probabilities are shifted to the true rate of {format_percent(given.true_rate)}."
        )
    if brief.filters:
        labels = {column.name: column.label for column in proposal.roles.columns}
        rules = (one.describe(labels.get(one.column, one.column)) for one in brief.filters)
        lines.append(f"Eligible only where: {'; '.join(rules)}.")
    if proposal.roles.id_column is None:
        lines.append(
            "The file has no customer ID. Customers go by their row, and controls stay off this file's lists only."
        )
    return lines
