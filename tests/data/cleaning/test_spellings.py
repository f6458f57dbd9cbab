"""Spellings that are beyond doubt are merged, and likely ones are offered."""

import pytest

from churnlab.data.cleaning.spellings import likely_merges, sure_spellings


def counted(*values):
    """Give the first two values many rows, and the others a few."""
    return {value: 500 if position < 2 else 5 for position, value in enumerate(values)}


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (("Card", "Cash", "&&&&", "?", "#REF!"), {"&&&&": "", "?": "", "#ref!": ""}),
        (("東京", "大阪", "―"), {"―": ""}),
        (("Month-to-month", "Year", "month_to month"), {"month_to month": "Month-to-month"}),
        (("Straße", "Weg", "STRASSE", "Weg\u200b"), {"strasse": "Straße", "weg\u200b": "Weg"}),
        (("Card", "Cash", "Card."), {"card.": "Card"}),
        (("Yes", "-"), {}),
        (("+", "-", "neutral", "unsure"), {}),
        (("CHF", "USD", "€", "$", "★★"), {}),
        (("A+", "A-", "A", "AB", "A-B", "1-2", "12", "<30", ">30"), {}),
        (("Card", "Cash", "None", "NA"), {}),
    ],
)
def test_what_is_beyond_doubt(values, expected):
    assert sure_spellings(counted(*values)) == expected


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (("Male", "Female", "M", "F"), {"M": "Male", "F": "Female"}),
        (("m", "w", "männlich", "weiblich"), {"m": "männlich", "w": "weiblich"}),
        (("Мужской", "Женский", "Ж"), {"Ж": "Женский"}),
        (("Credit card", "Cash on delivery", "CC"), {"CC": "Credit card"}),
        (("Zürich", "Genève", "Zurich", "Genvee"), {"Zurich": "Zürich", "Genvee": "Genève"}),
        (("Yes", "No", "N", "TRUE", "NULL"), {"N": "No", "TRUE": "Yes", "NULL": ""}),
        (("No", "Yes", "No internet service", "None"), {}),
        (("March", "May", "M"), {}),
        (("Married", "Male", "Unmarried", "Female"), {}),
        (("Plan 10", "Zone A", "Plan 11", "Zone B", "A+", "A-"), {}),
    ],
)
def test_what_is_offered(values, expected):
    assert dict(likely_merges(counted(*values))) == expected
