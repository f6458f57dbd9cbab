"""What is at stake, and what that figure assumes, in the words of the Value page and the report."""

from churnlab.data.schema import Outcome
from churnlab.text import counted, lower_first, money, percent
from churnlab.value.assumptions import ValueSource
from churnlab.value.quadrants import Valuation
from churnlab.workspace.records import StoredDataset


def answer(valuation: Valuation, outcome: Outcome) -> str:
    given, words = valuation.assumptions, outcome.words
    stake, remaining = money(valuation.map.stake, given.currency), len(valuation.map.remaining)
    return f"{stake} of {given.measure} is {words.stake} among the {remaining:,} customers who {words.remaining}"


def detail(dataset: StoredDataset, valuation: Valuation, outcome: Outcome) -> str:
    given, words, already = valuation.assumptions, outcome.words, valuation.map.customers["already"].sum()
    text = f"They are worth {money(valuation.map.remaining['value'].sum(), given.currency)} in all."
    if dataset.roles.built_from == "purchases":
        text += f" {already:,} others have been silent for {dataset.roles.outcome_days:.0f} days, and count as left."
    elif already:
        text += f" {already:,} others have {words.already}, and are counted apart."
    if given.true_rate:
        text += f" Amounts use the true {words.rate} of {given.true_rate:.2%}."
    if given.source and given.source.band_amounts:
        text += " The file has no amounts, so today's premiums stand in for value."
    return text


def assumptions(dataset: StoredDataset, valuation: Valuation, outcome: Outcome) -> list[str]:
    given, words = valuation.assumptions, outcome.words
    lines = [_lifetime(dataset, valuation)]
    if given.source and given.source.period != "lifetime":
        lines.append(_retention(dataset, valuation))
    lines.append(
        f"{given.measure.capitalize()} {words.stake} is lifetime {given.measure} times the {words.chance}, for "
        f"those who {words.remaining}. It is not what a campaign would bring in."
    )
    if outcome.pause:
        lines.append("A pause is valued as if the customer had left, though in these files everyone came back.")
    if given.source and given.source.price:
        lines.append("For a customer of under 30 days, only the days so far count towards a month's orders.")
    if given.true_rate:
        lines.append(
            f"The file's {words.rate} is {percent(valuation.file_rate)}. Probabilities and money here are "
            f"shifted to the true rate, {percent(given.true_rate)}; counts are the file's own."
        )
    if valuation.without_amount:
        lines.append(f"An empty or negative amount counts as zero ({counted(valuation.without_amount, 'customer')}).")
    if valuation.repeated_rows:
        lines.append(
            f"A customer with several rows counts once, by the latest "
            f"({counted(valuation.repeated_rows, 'row')} set aside)."
        )
    return lines


def _lifetime(dataset: StoredDataset, valuation: Valuation) -> str:
    given, source = valuation.assumptions, valuation.assumptions.source or ValueSource()
    if source.band_amounts:
        amount = "the sum of the midpoints of a customer's premium bands, a stand-in as the file has no amounts"
    else:
        amount = (
            lower_first(dataset.roles.column(source.columns[0]).label) if source.columns else "the amount that you gave"
        )
    amount += f" at {source.price:,.2f} each" if source.price else ""
    terms = [f"a margin of {percent(given.margin)}"] if given.margin else []
    if source.period != "lifetime":
        terms.append(
            f"{source.period} amounts for {given.horizon_months} months, "
            f"discounted by {percent(given.monthly_discount)} a month"
        )
    return f"Lifetime {given.measure} is {valuation.multiple:.2f} times {amount}" + (
        f": {', on '.join(terms)}." if terms else "."
    )


def _retention(dataset: StoredDataset, valuation: Valuation) -> str:
    given, retention = valuation.assumptions, valuation.retention
    if retention.basis == "assumed":
        return "The file does not say who leaves, so everyone is assumed to stay until the horizon."
    if retention.basis == "tenure":
        tenure = dataset.roles.column(str(given.tenure_column)).label
        reason = f"one minus leavers per customer-month, counted from “{tenure}”"
    else:
        months = "1 month" if given.window_months == 1 else f"{given.window_months:g} months"
        reason = f"from a churn rate of {percent(given.true_rate or valuation.file_rate)} over {months}"
    return f"Each month {retention.monthly:.2%} of customers stay: {reason}."
