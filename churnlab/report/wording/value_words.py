"""The value at risk and what it assumes, in words, for the Value page and the report.

Most sentences depend on the valuation's `basis`, which `value/valuation.py` explains.
"""

from churnlab.data.outcome import Outcome
from churnlab.data.status import Status
from churnlab.text import format_count, format_money, format_percent, lower_first, upper_first
from churnlab.value.assumptions import EVER, AmountSource
from churnlab.value.expected_spend import SpendModel
from churnlab.value.valuation import Valuation
from churnlab.workspace.records.datasets import StoredDataset

# From this length on, a window is so near a year that a yearly figure would only repeat it.
_NEARLY_A_YEAR_MONTHS = 11
# A smaller correction of the spend forecast would read as 0%.
_MIN_CORRECTION_NAMED = 0.005


def headline(valuation: Valuation, outcome: Outcome) -> str:
    """How many customers are expected to leave and what they bring, or what can be won.

    For a loss, it gives the leavers within the window and, unless a lifetime amount was given, what
    they bring a month. Unlike a lifetime value, both can be checked when the window ends.
    """
    assumptions = valuation.assumptions
    value_map = valuation.value_map
    amount = format_money(value_map.value_at_risk, assumptions.currency)
    active_count = len(value_map.active)
    if valuation.basis == "gain":
        return (
            f"{amount} of {assumptions.measure_name} is {outcome.words.at_risk} "
            f"among the {active_count:,} customers who {outcome.words.remaining}"
        )
    expected = (
        f"{value_map.expected_outcomes:,.0f} of {active_count:,} customers "
        f"are expected to {outcome_phrase(valuation, outcome)}"
    )
    if not valuation.is_monthly:
        return f"{expected}; they are worth {amount}"
    if assumptions.margin:
        return f"{expected}; they bring {amount} of profit a month"
    verb = "spend" if valuation.basis in ("spend", "pause") else "pay"
    return f"{expected}; they {verb} {amount} a month"


def outcome_phrase(valuation: Valuation, outcome: Outcome) -> str:
    """The outcome with its window, such as "leave in the next 90 days"."""
    verb = "buy nothing" if valuation.basis == "spend" else outcome.words.verb
    period = valuation.window.ahead_text if valuation.window else "in a period like the file’s"
    return f"{verb} {period}"


def detail(valuation: Valuation, outcome: Outcome) -> str:
    """A paragraph on what all active customers are worth, and on those who are not active."""
    assumptions = valuation.assumptions
    window = valuation.window
    sentences = [_describe_total_value(valuation)]
    if valuation.basis == "hazard" and window and window.months < _NEARLY_A_YEAR_MONTHS:
        leavers_in_a_year = valuation.value_map.active["year_risk"].sum()
        sentences.append(f"Within a year, {leavers_in_a_year:,.0f} are expected to leave.")
    sentences += _describe_inactive(valuation, outcome)
    if assumptions.true_rate:
        true_rate = format_percent(assumptions.true_rate)
        sentences.append(f"Amounts use the true {outcome.words.rate} of {true_rate}.")
    if assumptions.source and assumptions.source.band_amounts:
        sentences.append("The file has no amounts, so today's premiums stand in for value.")
    return " ".join(sentences)


def _describe_total_value(valuation: Valuation) -> str:
    assumptions = valuation.assumptions
    active = valuation.value_map.active
    everyone = f"All {len(active):,}"
    total = format_money(active["value"].sum(), assumptions.currency)
    if valuation.basis == "given":
        return f"{everyone} are worth {total}."
    total += f" of {assumptions.measure_name}"
    if valuation.basis == "spend":
        return f"{everyone} should bring {total} in {valuation.spend_days} days."
    return f"{everyone} are worth {total} over {assumptions.horizon_months} months."


def _describe_inactive(valuation: Valuation, outcome: Outcome) -> list[str]:
    """A sentence for each status that the customers who are not active have."""
    customers = valuation.value_map.customers
    # The column "already" is true for the inactive, such as those who have already left.
    inactive = customers[customers["already"]]
    sentences = []
    for status, members in inactive.groupby("status"):
        count = f"{len(members):,}"
        if status == Status.LAPSED:
            worth = format_money(members["value"].sum(), valuation.assumptions.currency)
            sentences.append(f"{count} others have lapsed, and are still worth {worth}.")
        elif status == Status.NOT_STARTED:
            sentences.append(f"{count} have not started.")
        else:
            sentences.append(f"{count} others have {outcome.words.already}, and are counted apart.")
    return sentences


def describe_assumptions(
    dataset: StoredDataset, valuation: Valuation, outcome: Outcome
) -> list[str]:
    """A paragraph for each thing that the amounts rest on, first `describe_customer_value`."""
    assumptions = valuation.assumptions
    paragraphs = [describe_customer_value(dataset, valuation)]
    projection = _describe_projection(valuation)
    if projection:
        paragraphs.append(projection)
    paragraphs.append(_describe_value_at_risk(valuation, outcome))
    if assumptions.source and assumptions.source.price:
        paragraphs.append(
            "For a customer of under 30 days, only the days so far count towards a month's orders."
        )
    if assumptions.true_rate and assumptions.left_within == EVER:
        paragraphs.append(
            "The file ranks customers, "
            "and the monthly rate that you gave sets the level of their risk."
        )
    elif assumptions.true_rate:
        paragraphs.append(
            f"The file holds another share of {outcome.words.people} than your business does. "
            "Probabilities and money here are shifted to the true rate; "
            "counts of customers are the file's own."
        )
    if valuation.without_amount:
        customers = format_count(valuation.without_amount, "customer")
        paragraphs.append(f"An empty or negative amount counts as zero ({customers}).")
    if valuation.repeated_rows:
        rows = format_count(valuation.repeated_rows, "row")
        paragraphs.append(
            f"A customer with several rows counts once, by the latest ({rows} set aside)."
        )
    return paragraphs


def describe_customer_value(dataset: StoredDataset, valuation: Valuation) -> str:
    """Say how a customer's value is worked out, and from which column or amount."""
    assumptions = valuation.assumptions
    at_margin = ""
    if assumptions.margin:
        at_margin = f", at a margin of {format_percent(assumptions.margin)}"
    if valuation.basis == "spend":
        return (
            "A customer's value is their expected spend "
            f"in the next {valuation.spend_days} days{at_margin}, "
            "from how often, how lately and how much they have bought "
            "(Pareto/NBD and Gamma-Gamma). It knows no seasons."
        )
    source = assumptions.source or AmountSource()
    amount = _describe_amount_source(source, dataset)
    label = lower_first(valuation.value_label)
    if source.period == "lifetime":
        return f"A customer's {label} is {amount}{at_margin}."
    times_survival = ""
    if valuation.has_survival_curves:
        times_survival = ", times the chance that they are still there"
    return (
        f"A customer's {label} (CLV) is {amount}, a {source.period} amount{at_margin}, "
        f"for each of {assumptions.horizon_months} months{times_survival}, "
        f"discounted by {format_percent(assumptions.monthly_discount)} a month."
    )


def _describe_amount_source(source: AmountSource, dataset: StoredDataset) -> str:
    """Name where each customer's amount comes from, for the middle of a sentence."""
    if source.band_amounts:
        amount = (
            "the sum of the midpoints of a customer's premium bands "
            "(a stand-in, as the file has no amounts)"
        )
    elif source.columns:
        amount = f"“{dataset.roles.column(source.columns[0]).label}”"
    else:
        amount = "the amount that you gave"
    if source.price:
        amount += f" at {source.price:,.2f} each"
    return amount


def _describe_projection(valuation: Valuation) -> str | None:
    """Say how value is projected beyond the window. It is None for a given lifetime amount."""
    window_length = valuation.window.length_text if valuation.window else ""
    if valuation.basis == "own rate":
        return (
            f"Each customer's risk over {window_length} is taken to go on. "
            "That is cautious, as high risks often pass."
        )
    if valuation.basis == "hazard":
        return (
            f"After the first {window_length}, each customer's risk follows a hazard model, "
            "which has learned how risk changes with tenure and at renewals."
        )
    if valuation.basis == "pause":
        return "Everyone in these files came back, so a pause costs one month of orders."
    if valuation.spend_model:
        return describe_spend_backtest(valuation.spend_model, valuation.assumptions.currency)
    source = valuation.assumptions.source or AmountSource()
    if valuation.basis == "gain" and source.period != "lifetime":
        return "The file does not say who leaves, so everyone is assumed to stay until the horizon."
    return None


def _describe_value_at_risk(valuation: Valuation, outcome: Outcome) -> str:
    """Say how the value at risk is worked out, and what it is not."""
    words = outcome.words
    if not valuation.is_monthly:
        amount = "their value"
    elif valuation.assumptions.margin is None:
        amount = "what a customer pays a month"
    else:
        amount = "what a customer brings a month"
    return (
        f"{upper_first(valuation.value_at_risk_name)} {words.at_risk} is {amount} "
        f"times the {words.chance}, for those who {words.remaining}. "
        "It is not what a campaign would bring in."
    )


def describe_spend_backtest(model: SpendModel, currency: str) -> str:
    """Say how a shop's spend forecast did on the purchase log's last days, and its correction."""
    backtest = model.backtest
    if backtest is None or backtest.spent <= 0:
        return "The forecast has no backtest. Upload the log again, or a longer one, to get one."
    text = (
        f"Backtest: without the log's last {backtest.days} days, "
        f"the model forecast {format_money(backtest.forecast, currency)} for them "
        f"from {format_count(backtest.customers, 'customer')}, "
        f"who spent {format_money(backtest.spent, currency)}."
    )
    correction_size = abs(model.correction - 1)
    if correction_size < _MIN_CORRECTION_NAMED:
        return text
    direction = "raised" if model.correction > 1 else "lowered"
    return f"{text} Today's forecast is {direction} by {correction_size:.0%} for that."
