"""The sentences about a forecast that the Trends page, the report and the commands share."""

from churnlab.data.outcome import OutcomeWords
from churnlab.key_figure import KeyFigure
from churnlab.text import format_count, format_money
from churnlab.trends.forecast import Estimate, Forecast

PAST_FORECASTS = (
    "Each past forecast was made only from what was known on its day. The latest is this model's "
    "test. For the earlier ones, a quick model of the same columns stands in for it."
)


def forecast_headline(forecast: Forecast, words: OutcomeWords, currency: str) -> str:
    """Say how many are expected to leave in the window, and what they pay."""
    leavers = format_count(round(forecast.leavers.value), "customer")
    sentence = f"Expect {leavers} to {words.verb} {forecast.window.ahead_text}"
    if forecast.revenue is None:
        return sentence
    return f"{sentence}, who pay {format_money(forecast.revenue.value, currency)} a month"


def forecast_detail(forecast: Forecast) -> str:
    """Say whom the forecast covers, and what its intervals allow for."""
    covered = f"Of the {forecast.customers:,} who are active now, and not of any who join later."
    if forecast.past.empty:
        return (
            f"{covered} The 95% intervals allow for chance and the model's own error. The file "
            "has no earlier periods to show their swings, so ordinary ones are assumed."
        )
    return (
        f"{covered} The 95% intervals allow for chance, the model's own error and how far past "
        "forecasts were off."
    )


def forecast_figures(forecast: Forecast, words: OutcomeWords, currency: str) -> list[KeyFigure]:
    """Return the expected leavers and the revenue that they take, each with its interval."""
    length = forecast.window.length_text
    leavers = forecast.leavers
    figures = [
        KeyFigure(
            f"Expected {words.people} in {length}",
            f"{leavers.value:,.0f}",
            f"95% interval: {leavers.low:,.0f} to {leavers.high:,.0f}.",
        )
    ]
    if forecast.revenue:
        # A shop's customers may come back, so their spend is not lost for good.
        label = (
            "Monthly revenue lost by then" if forecast.revenue_missed else "What they spend a month"
        )
        figures.append(_money_figure(label, forecast.revenue, currency))
    if forecast.revenue_missed:
        label = f"Revenue missed within the {length}".replace("the 1 ", "the ")
        figures.append(_money_figure(label, forecast.revenue_missed, currency))
    return figures


def _money_figure(label: str, estimate: Estimate, currency: str) -> KeyFigure:
    value, low, high = (format_money(amount, currency) for amount in estimate)
    return KeyFigure(label, value, f"95% interval: {low} to {high}.")


def forecast_definitions(forecast: Forecast) -> list[str]:
    """State how the forecast and the past ones are made."""
    lines = ["The expected figures add up each active customer's own risk, as on the Value page."]
    if forecast.revenue_missed:
        lines.append(
            "Revenue missed is what the leavers would have paid from the day of leaving until the "
            "window ends. The monthly revenue lost stays lost in every month after."
        )
    if not forecast.past.empty:
        lines.append(PAST_FORECASTS)
    return lines
