"""Numbers and names are written as an analyst would write them."""

import pytest
from rich.cells import cell_len

from churnlab.text import (
    column_label,
    format_axis_money,
    format_duration,
    format_money,
    format_percent,
    format_rough_duration,
    quote_names,
    readable_name,
    shorten,
    unique_name,
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (format_money(1_786_000, "$"), "$1.79M"),
        (format_money(999_900, "$"), "$1.00M"),
        (format_money(-310_400, "$"), "−$310K"),
        (format_money(8400.4, "CHF"), "CHF 8,400"),
        (format_money(12.5, ""), "12.50"),
        (format_axis_money(50_000, "€"), "€50K"),
        (format_percent(0.0196), "1.96%"),
        (format_percent(0.2654), "26.5%"),
        (format_duration(60), "1 min"),
        (format_duration(605), "10 min 5 s"),
        (format_duration(30), "30 s"),
        (format_rough_duration(1300), "about 20 minutes"),
        (format_rough_duration(200_000), "about 2 days"),
        (readable_name("MonthlyCharges"), "Monthly charges"),
        (readable_name("customerID"), "Customer ID"),
        (readable_name("days_since_order"), "Days since order"),
        (readable_name("Laufzeit bei Abschluss"), "Laufzeit bei Abschluss"),
        (readable_name("Total Charges"), "Total charges"),
        (readable_name("customer_id"), "Customer ID"),
        (column_label("net_mrr"), "Net MRR"),
        (column_label("arrears"), "Arrears"),
        (quote_names("abc"), "“a”, “b” and “c”"),
        (quote_names("abcd", max_names=2), "“a”, “b” and 2 more"),
        (unique_name("Auto", ["Auto", "Auto 2"]), "Auto 3"),
    ],
)
def test_wording(text, expected):
    assert text == expected


def test_long_names_keep_the_end_that_tells_them_apart():
    assert shorten("Enterprise unlimited fibre bundle 17", 18) == "Enterprise … 17"
    assert shorten("Enterprise unlimited subscription", 24) == "Enterprise unlimited …"
    for stem in (
        "Enterprise unlimited fibre bundle with television",
        "法人向けプレミアム無制限データ通信プラン特別割引" * 2,
    ):
        labels = {shorten(f"{stem} {number}", 20) for number in range(40)}
        assert len(labels) == 40
        assert max(map(cell_len, labels)) <= 20
