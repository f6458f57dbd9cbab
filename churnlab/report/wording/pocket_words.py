"""The sentences about pockets that the Trends page, the report and the commands share."""

from churnlab.data.outcome import OutcomeWords
from churnlab.text import format_count, format_money, format_percent
from churnlab.trends.pockets import PocketList, ValuedPocket
from churnlab.window import Window


def pockets_headline(found: PocketList, words: OutcomeWords) -> str:
    """Name the strongest pocket with its rate, or say that there is none."""
    if not found.pockets:
        return f"No pocket of {words.people} stands out"
    pocket = found.pockets[0].pocket
    return f"“{pocket.name}” has {pocket.lift:.1f} times the usual {words.rate}"


def pockets_detail(found: PocketList, words: OutcomeWords, window: Window | None) -> str:
    """Say what pockets are, and what they are compared with."""
    period = f" in {window.length_text}" if window else ""
    overall = f"Overall, {format_percent(found.rate)} {words.verb}{period}."
    if not found.pockets:
        return f"{overall} No rule of up to three conditions marks a group clearly above that."
    return (
        f"{overall} Each pocket was found on training rows, and is measured on "
        f"{found.test_rows:,} others. A customer may be in several."
    )


def describe_size_and_money(pocket: ValuedPocket, currency: str) -> str:
    """Give a pocket's active customers, what they pay, and how much of that is at risk."""
    text = format_count(len(pocket.rows), "active customer")
    if pocket.monthly_revenue is not None:
        text += f", who pay {format_money(pocket.monthly_revenue, currency)} a month"
    if pocket.at_risk is not None:
        text += f", of which {format_money(pocket.at_risk, currency)} is at risk"
    return text


def describe_rate(pocket: ValuedPocket) -> str:
    """Give a pocket's rate with its interval, and its lift."""
    measured = pocket.pocket
    interval = f"{format_percent(measured.low)} to {format_percent(measured.high)}"
    return f"{format_percent(measured.rate)} ({interval}), {measured.lift:.1f} times the usual"
