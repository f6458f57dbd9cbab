"""A campaign's plan in words, for the Campaign page, the command line and the report.

A forecast's `profitable_count` is the number of customers for whom a contact should pay. A
campaign with a control group is open until its customers are released for later lists.
"""

from churnlab.campaigns.eligibility import ExclusionCounts
from churnlab.campaigns.settings import CampaignSettings
from churnlab.key_figure import KeyFigure
from churnlab.text import (
    format_count,
    format_date,
    format_money,
    format_percent,
    format_points,
    join_with_and,
    quote_names,
)
from churnlab.workspace.records.campaigns import Campaign, MeasuredBasis, Proposal

# No campaign is likely to change a rate by more than 50 points.
_LARGEST_LIKELY_EFFECT = 0.5


def headline(proposal: Proposal) -> str:
    """How many customers to contact and what that should earn, or why to contact nobody."""
    forecast = proposal.forecast
    currency = proposal.assumptions.currency
    if forecast.contacts:
        customers = format_count(forecast.contacts, "customer")
        cost = format_money(forecast.cost, currency)
        profit = format_money(forecast.profit, currency)
        earnings_name = proposal.assumptions.earnings_name
        return f"Contact {customers} for at most {cost}, and expect {profit} of {earnings_name}"
    if proposal.withdrawals:
        return "Contact nobody: everyone has come off the list"
    if not forecast.eligible:
        return "Contact nobody: no customer is eligible"
    if forecast.profitable_count:
        cost_of_one = format_money(proposal.terms.max_cost(1), currency)
        return f"Contact nobody: the budget is less than one contact, {cost_of_one}"
    if open_contacts_left_off(proposal):
        return "Contact nobody more: beyond the open campaign, no contact would pay for itself"
    if ExclusionCounts.from_stored(proposal.left_off).resting:
        return "Contact nobody more: beyond those who are resting, no contact would pay for itself"
    return "Contact nobody: on these terms, no contact would pay for itself"


def open_contacts_left_off(proposal: Proposal) -> int:
    """How many customers the plan leaves off because an open campaign has them on its list."""
    return ExclusionCounts.from_stored(proposal.left_off).open_contacts


def detail(proposal: Proposal) -> str:
    """A paragraph on how many contacts would pay, who is left off and why, and the caveats."""
    forecast = proposal.forecast
    eligible = format_count(forecast.eligible, "eligible customer")
    paying = f"{forecast.profitable_count:,} of {eligible}"
    is_limited = _drawn_contacts(proposal) + forecast.controls < forecast.profitable_count
    if proposal.withdrawals is None:
        paying = f"A contact should pay for {paying}"
        limit = ", and the budget does not reach them all"
        left_off = "Left off"
    else:
        paying = f"When the list was made, a contact was expected to pay for {paying}"
        limit = ", and the budget did not reach them all"
        left_off = "Left off then"
    sentences = [f"{paying}{limit}." if is_limited else f"{paying}."]
    if forecast.controls:
        sentences.append(f"Held back as a control group: {forecast.controls:,}.")
    if proposal.left_off:
        sentences.append(f"{left_off}: {_list_counts(proposal.left_off)}.")
    if proposal.overlap:
        sentences.append(f"Also on an earlier list: {format_count(proposal.overlap, 'contact')}.")
    if proposal.measured and proposal.measured.put_off:
        put_off = format_count(proposal.measured.put_off, "customer")
        sentences.append(f"Left alone, as the offer may put them off: {put_off}.")
    return " ".join([*sentences, *caveats(proposal)])


def describe_basis(proposal: Proposal) -> str:
    """Say in a sentence where the effect that the plan expects comes from."""
    measured = proposal.measured
    if measured is None:
        return (
            f"That assumes {proposal.terms.acceptance:.0%} {acceptance_label(proposal)}, "
            f"and breaks even at {format_percent(proposal.forecast.break_even or 0)}."
        )
    test = f"{quote_names([measured.name])}, a test of {format_count(measured.tested, 'customer')}"
    if measured.found:
        return f"Each customer's effect is learned from {test}."
    return f"Everyone has the average effect in {test}, which shows no difference between them."


def _describe_reach(measured: MeasuredBasis, settings: CampaignSettings) -> list[str]:
    """The sentence, if any, on the customers who are unlike anyone in the plan's test."""
    if not measured.unlike_tested:
        return []
    customers = format_count(measured.unlike_tested, "customer")
    if settings.beyond_tested:
        return [f"Beware: it may choose among {customers} unlike anyone in the test, on a guess."]
    return [f"Left off, as they are unlike anyone in the test: {customers}."]


def describe_withdrawals(proposal: Proposal) -> list[str]:
    """The sentences, if any, on the contacts who have come off a stored list since it was made."""
    withdrawals = proposal.withdrawals
    if withdrawals is None or not withdrawals.count:
        return []
    drawn = format_count(withdrawals.drawn, "contact")
    reasons = _list_counts(withdrawals.by_reason)
    sentences = [
        f"The list was made with {drawn}, and now has {withdrawals.remaining:,}.",
        f"Taken off since: {reasons}.",
    ]
    if proposal.forecast.controls:
        sentences.append("A readout still counts them, so that its comparison stays fair.")
    return sentences


def _list_counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in counts.items())


def _drawn_contacts(proposal: Proposal) -> int:
    """The number of contacts in the plan, counting any who have come off its list since."""
    return proposal.withdrawals.drawn if proposal.withdrawals else proposal.forecast.contacts


def caveats(proposal: Proposal) -> list[str]:
    """The sentences, if any, that must go with the expected profit wherever it is quoted."""
    sentences = describe_withdrawals(proposal)
    if proposal.measured:
        sentences += _describe_reach(proposal.measured, proposal.settings)
    if not proposal.forecast.contacts:
        return sentences
    amount_source = proposal.assumptions.source
    # With `band_amounts`, the file has only bands of insurance premiums, and no real amounts.
    if amount_source and amount_source.band_amounts:
        sentences.append("Today's premiums stand in for what a sale is worth.")
    if proposal.roles.required_outcome().pause and proposal.window is None:
        sentences.append("A pause is valued as if the customer had left.")

    if proposal.measured:
        if not proposal.measured.is_clear:
            sentences.append("Beware: the test could not tell the offer's effect from zero.")
        return sentences
    if proposal.backtest is None or not proposal.backtest.has_enough_contacts:
        sentences.append("Too few test customers would be chosen to test this plan.")
        return sentences
    # Here `margin` is half the width of the profit's 95% interval.
    earned = proposal.backtest.earnings_of("plan")
    if earned.profit + earned.margin < 0:
        sentences.append("Beware: on test customers, this rule lost money.")
    elif earned.profit < earned.margin:
        sentences.append("On test customers, what this rule earned cannot be told from zero.")
    return sentences


def describe_release(campaign: Campaign, rest_days: int) -> str:
    """Say when a released campaign's customers may be on later lists."""
    if not campaign.is_resting(rest_days):
        return "Its contacts and controls are released, and may be on later lists."
    day = end_of_rest_text(campaign, rest_days)
    return f"Its controls are released, and its contacts rest until {day}."


def end_of_rest_text(campaign: Campaign, rest_days: int) -> str:
    """The day on which a campaign's contacts may be chosen again."""
    return format_date(campaign.end_of_rest(rest_days).astimezone().date())


def acceptance_label(proposal: Proposal) -> str:
    """What the assumed acceptance rate is called. For a sale, it is a share of extra buyers."""
    return "acceptance" if proposal.terms.loss else "extra buyers"


def customers_moved_label(is_loss: bool) -> str:
    """What the customers whose outcome a campaign changes are called: kept, or won for a sale."""
    return "Customers kept" if is_loss else "Customers won"


def key_figures(proposal: Proposal) -> list[KeyFigure]:
    """The plan's expected profit, customers kept or won, break-even point and control group."""
    forecast = proposal.forecast
    is_amount = proposal.measured and proposal.measured.is_amount
    return [
        expected_profit_figure(proposal),
        KeyFigure(
            "Amount gained" if is_amount else customers_moved_label(proposal.terms.loss),
            f"{forecast.moved:,.0f}",
            "Expected, and only through the campaign.",
        ),
        _effect_figure(proposal),
        KeyFigure(
            "Control group",
            f"{forecast.controls:,}",
            "Chosen like the contacts, and left alone to measure the effect.",
        ),
    ]


def _effect_figure(proposal: Proposal) -> KeyFigure:
    """The contacts' mean effect if that is measured, and otherwise the break-even acceptance."""
    forecast = proposal.forecast
    if proposal.measured:
        effect = f"{format_points(forecast.effect)} points"
        if proposal.measured.is_amount:
            effect = format_money(forecast.effect, proposal.assumptions.currency)
        return KeyFigure("Effect on a contact", effect, describe_basis(proposal))
    return KeyFigure(
        f"Break-even {acceptance_label(proposal)}",
        "None" if forecast.break_even is None else format_percent(forecast.break_even),
        f"Below this, the plan loses money. It assumes {proposal.terms.acceptance:.0%}.",
    )


def describe_income(proposal: Proposal) -> str:
    """What a campaign is taken to earn before its costs, as the start of a sentence."""
    if proposal.kept_months:
        return f"The value kept over {proposal.assumptions.horizon_months} months"
    if proposal.spend_days:
        return f"The spend kept over {proposal.spend_days} days"
    return "The value kept or won"


def expected_profit_figure(proposal: Proposal) -> KeyFigure:
    """The plan's expected profit, with a line that says what it counts."""
    assumptions = proposal.assumptions
    return KeyFigure(
        f"Expected {assumptions.earnings_name}",
        format_money(proposal.forecast.profit, assumptions.currency),
        f"{describe_income(proposal)}, less offers and contacts.",
    )


def describe_power(proposal: Proposal) -> str:
    """Compare the expected effect with the minimum detectable effect, which is at 80% power."""
    forecast = proposal.forecast
    if forecast.detectable is None and forecast.controls:
        return "To measure its effect, have its readout compare the same amount."
    if forecast.detectable is None:
        return "There is no control group, so the effect cannot be measured."
    if forecast.detectable > _LARGEST_LIKELY_EFFECT:
        return "The groups are too small to detect any likely effect."
    rate = proposal.roles.required_outcome().words.rate
    if proposal.window:
        rate += f" over {proposal.window.length_text}"
    contacts = format_count(forecast.contacts, "contact")
    groups = f"{contacts} against {format_count(forecast.controls, 'control')}"
    if forecast.contacts < _drawn_contacts(proposal):
        groups = "the two groups, compared as they were drawn,"
    detectable = format_points(forecast.detectable).lstrip("+")
    expected = format_points(forecast.effect).lstrip("+")
    comparison = (
        f"{groups} can detect a change of {detectable} points in the {rate}, "
        f"and the plan expects {expected}."
    )
    if forecast.effect >= forecast.detectable:
        return f"The test is large enough: {comparison}"
    return (
        f"The readout may well find no clear effect: {comparison} "
        "More customers or more controls would help."
    )


def describe_assumptions(proposal: Proposal) -> list[str]:
    """A short paragraph for each thing that the plan's figures rest on."""
    assumptions = proposal.assumptions
    effect = f"{_describe_acceptance(proposal)} This is an assumption, which a readout can check."
    if proposal.measured:
        effect = (
            f"{describe_basis(proposal)} The offer is taken to work now as it did then, and those "
            "whom it moves not to fall back afterwards. A readout can check the first."
        )
    paragraphs = [effect, _describe_costs(proposal), *_describe_offers(proposal)]
    if assumptions.margin is None:
        paragraphs.append(
            "No margin is given, so amounts are revenue less the campaign's costs. "
            "The profit is smaller."
        )
    if assumptions.true_rate:
        true_rate = format_percent(assumptions.true_rate)
        paragraphs.append(f"Probabilities are shifted to the true rate of {true_rate}.")
    if proposal.settings.filters:
        labels = {column.name: column.label for column in proposal.roles.columns}
        conditions = [
            condition.describe(labels.get(condition.column, condition.column))
            for condition in proposal.settings.filters
        ]
        paragraphs.append(f"Eligible only where: {'; '.join(conditions)}.")
    if proposal.roles.id_column is None:
        paragraphs.append(
            "The file has no customer ID. "
            "Customers go by their row, and controls stay off this file's lists only."
        )
    return paragraphs


def _describe_acceptance(proposal: Proposal) -> str:
    """Say what the offer is assumed to change."""
    per_hundred = f"{proposal.terms.acceptance * 100:g}"
    if proposal.kept_months:
        months = format_count(proposal.kept_months, "month")
        return (
            f"{per_hundred}% of those who would leave within {months} accept. "
            "They then stay that long, and go on at their own risk. The offer drives nobody away."
        )
    if proposal.terms.loss:
        return (
            f"{per_hundred}% of those who would leave accept and stay, "
            "and the offer drives nobody away."
        )
    return (
        f"The offer brings {per_hundred} extra buyers for each 100 who would buy anyway. "
        "Only they count."
    )


def _describe_offers(proposal: Proposal) -> list[str]:
    """The paragraph, if the plan has several offers, on how many contacts get each."""
    currency = proposal.assumptions.currency
    counts = [
        f"{each.contacts:,} get {quote_names([each.name])} at {format_money(each.cost, currency)}"
        for each in proposal.forecast.offers
    ]
    if len(counts) < 2:
        return []
    rule = "Each gets their best offer" if proposal.measured else "The offers are dealt by lot"
    return [f"{rule}: {join_with_and(counts)}. The offer's cost above is their average."]


def _describe_costs(proposal: Proposal) -> str:
    """Give the two costs, and say which of them the analyst has not set."""
    terms = proposal.terms
    contact_cost = format_money(terms.contact_cost, proposal.assumptions.currency)
    offer_cost = format_money(terms.offer_cost, proposal.assumptions.currency)
    verb = "stay" if terms.loss else "buy"
    text = (
        f"A contact costs {contact_cost}, and the offer {offer_cost}. "
        f"Those who would {verb} anyway take the offer too, "
        "and the budget sets it aside for everyone."
    )
    guessed = []
    if proposal.settings.contact_cost is None:
        guessed.append("the contact")
    if proposal.settings.offer_cost is None:
        guessed.append("the offer")
    if guessed:
        text += f" For {' and '.join(guessed)}, that is a starting guess."
    return text
