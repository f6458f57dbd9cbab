"""What is at stake, and what that figure assumes, in the words of the Value page and the report."""

from churnlab.data.schema import Outcome
from churnlab.data.status import Status
from churnlab.text import format_count, format_money, format_percent, lower_first, upper_first
from churnlab.value.assumptions import EVER, AmountSource
from churnlab.value.expected_spend import SpendModel
from churnlab.value.valuation import Valuation
from churnlab.workspace.records.datasets import StoredDataset


def headline(valuation: Valuation, outcome: Outcome) -> str:
    """For a loss, this is what can be checked when the window ends."""
    given = valuation.assumptions
    words = outcome.words
    stake = format_money(valuation.value_map.value_at_risk, given.currency)
    remaining = len(valuation.value_map.active)
    if valuation.basis == "gain":
        return f"{stake} of {given.measure_name} is {words.stake} among the {remaining:,} customers who {words.remaining}"
    expected = f"{valuation.value_map.expected_outcomes:,.0f} of {remaining:,} customers are expected to {outcome_phrase(valuation, outcome)}"
    if not valuation.is_monthly:
        return f"{expected}; they are worth {stake}"
    if given.margin:
        return f"{expected}; they bring {stake} of profit a month"
    return f"{expected}; they {'spend' if valuation.basis in ('spend', 'pause') else 'pay'} {stake} a month"


def outcome_phrase(valuation: Valuation, outcome: Outcome) -> str:
    """The outcome with its window, such as "leave in the next 90 days"."""
    verb = "buy nothing" if valuation.basis == "spend" else outcome.words.verb
    return f"{verb} {valuation.window.ahead_text if valuation.window else 'in a period like the file’s'}"


def detail(valuation: Valuation, outcome: Outcome) -> str:
    given = valuation.assumptions
    remaining = valuation.value_map.active
    total = format_money(remaining["value"].sum(), given.currency)
    everyone = f"All {len(remaining):,}"
    if valuation.basis == "spend":
        sentences = [
            f"{everyone} should bring {total} of {given.measure_name} in {valuation.spend_days} days."
        ]
    elif valuation.basis == "given":
        sentences = [f"{everyone} are worth {total}."]
    else:
        sentences = [
            f"{everyone} are worth {total} of {given.measure_name} over {given.horizon_months} months."
        ]
    if valuation.basis == "hazard" and valuation.window and valuation.window.months < 11:
        sentences.append(
            f"Within a year, {remaining['year_risk'].sum():,.0f} are expected to leave."
        )
    sentences += _others(valuation, outcome)
    if given.true_rate:
        sentences.append(
            f"Amounts use the true {outcome.words.rate} of {format_percent(given.true_rate)}."
        )
    if given.source and given.source.band_amounts:
        sentences.append("The file has no amounts, so today's premiums stand in for value.")
    return " ".join(sentences)


def describe_assumptions(
    dataset: StoredDataset, valuation: Valuation, outcome: Outcome
) -> list[str]:
    """The first line says what a customer's value is."""
    given = valuation.assumptions
    words = outcome.words
    lines = [_value(dataset, valuation), *_after_the_window(valuation)]
    amount = f"what a customer {'pays' if given.margin is None else 'brings'} a month"
    lines.append(
        f"{upper_first(valuation.value_at_risk_name)} {words.stake} is {amount if valuation.is_monthly else 'their value'} times "
        f"the {words.chance}, for those who {words.remaining}. It is not what a campaign would bring in."
    )
    if given.source and given.source.price:
        lines.append(
            "For a customer of under 30 days, only the days so far count towards a month's orders."
        )
    if given.true_rate and given.left_within == EVER:
        lines.append(
            "The file ranks customers, and the monthly rate that you gave sets the level of their risk."
        )
    elif given.true_rate:
        lines.append(
            f"The file holds another share of {words.people} than your business does. Probabilities and money here are "
            "shifted to the true rate; counts of customers are the file's own."
        )
    if valuation.without_amount:
        lines.append(
            f"An empty or negative amount counts as zero ({format_count(valuation.without_amount, 'customer')})."
        )
    if valuation.repeated_rows:
        lines.append(
            f"A customer with several rows counts once, by the latest "
            f"({format_count(valuation.repeated_rows, 'row')} set aside)."
        )
    return lines


def describe_spend_backtest(model: SpendModel, currency: str) -> str:
    tested = model.backtest
    if tested is None or tested.spent <= 0:
        return "The forecast has no backtest. Upload the log again, or a longer one, to get one."
    text = (
        f"Backtest: without the log's last {tested.days} days, the model forecast {format_money(tested.forecast, currency)} "
        f"for them from {format_count(tested.customers, 'customer')}, who spent {format_money(tested.spent, currency)}."
    )
    if abs(model.correction - 1) < 0.005:
        return text
    changed = "raised" if model.correction > 1 else "lowered"
    return f"{text} Today's forecast is {changed} by {abs(model.correction - 1):.0%} for that."


def _others(valuation: Valuation, outcome: Outcome) -> list[str]:
    """A sentence for each kind of customer who is not active."""
    customers = valuation.value_map.customers
    sentences = []
    for status, members in customers[customers["already"]].groupby("status"):
        if status == Status.LAPSED:
            worth = format_money(members["value"].sum(), valuation.assumptions.currency)
            sentences.append(f"{len(members):,} others have lapsed, and are still worth {worth}.")
        elif status == Status.NOT_STARTED:
            sentences.append(f"{len(members):,} have not started.")
        else:
            sentences.append(
                f"{len(members):,} others have {outcome.words.already}, and are counted apart."
            )
    return sentences


def _value(dataset: StoredDataset, valuation: Valuation) -> str:
    given = valuation.assumptions
    source = given.source or AmountSource()
    margin = f", at a margin of {format_percent(given.margin)}" if given.margin else ""
    if valuation.basis == "spend":
        return (
            f"A customer's value is their expected spend in the next {valuation.spend_days} days{margin}, from how "
            "often, how lately and how much they have bought (Pareto/NBD and Gamma-Gamma). It knows no seasons."
        )
    amount = "the amount that you gave"
    if source.band_amounts:
        amount = "the sum of the midpoints of a customer's premium bands (a stand-in, as the file has no amounts)"
    elif source.columns:
        amount = f"“{dataset.roles.column(source.columns[0]).label}”"
    if source.price:
        amount += f" at {source.price:,.2f} each"
    label = lower_first(valuation.value_label)
    if source.period == "lifetime":
        return f"A customer's {label} is {amount}{margin}."
    staying = (
        ", times the chance that they are still there"
        if valuation.basis in ("own rate", "hazard")
        else ""
    )
    return (
        f"A customer's {label} (CLV) is {amount}, a {source.period} amount{margin}, for each of {given.horizon_months} "
        f"months{staying}, discounted by {format_percent(given.monthly_discount)} a month."
    )


def _after_the_window(valuation: Valuation) -> list[str]:
    source = valuation.assumptions.source or AmountSource()
    length = valuation.window.length_text if valuation.window else ""
    if valuation.basis == "own rate":
        return [
            f"Each customer's risk over {length} is taken to go on. That is cautious, as high risks often pass."
        ]
    if valuation.basis == "hazard":
        return [
            f"After the first {length}, each customer's risk follows a hazard model, which has learned how risk "
            "changes with tenure and at renewals."
        ]
    if valuation.basis == "pause":
        return ["Everyone in these files came back, so a pause costs one month of orders."]
    if valuation.spend_model:
        return [describe_spend_backtest(valuation.spend_model, valuation.assumptions.currency)]
    if valuation.basis == "gain" and source.period != "lifetime":
        return [
            "The file does not say who leaves, so everyone is assumed to stay until the horizon."
        ]
    return []
