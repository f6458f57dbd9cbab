"""Measuring text, and breaking it into lines."""

import random

import pytest

from churnlab.charts.fitting.text_size import Font
from churnlab.charts.fitting.wrapping import wrap_text
from churnlab.charts.labels import escape_lines, plain_lines
from tests.support import MARKUP

FONT = Font(10)


def test_widths_are_those_of_helvetica():
    # In Adobe's font metrics, the letters of "Churn" add up to 2,723 and 2,944 thousandths.
    assert Font(1000).width("Churn") == pytest.approx(2723, rel=0.01)
    assert Font(1000, is_bold=True).width("Churn") == pytest.approx(2944, rel=0.01)
    assert FONT.width("kündbar") == FONT.width("kundbar")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", []),
        ("a\nb", ["a b"]),
        ("Paid Month-to-month by card", ["Paid Month-to-month", "by card"]),
        ("paid_by_electronic_cheque", ["paid_by_electronic_", "cheque"]),
        ("Mindestvertragslaufzeitende", ["Mindestvertragslaufz-", "eitende"]),
        ("法人向けプレミアム無制限", ["法人向けプレミアム", "無制限"]),
        (
            "Enterprise unlimited fibre bundle with television 17",
            ["Enterprise unlimited", "fibre bundle … 17"],
        ),
    ],
)
def test_lines_end_between_words(text, expected):
    assert wrap_text(text, 100, 2, FONT) == expected


@pytest.mark.parametrize("stem", ["Enterprise unlimited fibre " * 500, "法人向けプレミアム" * 9])
def test_long_names_keep_the_end_that_tells_them_apart(stem):
    labels = {tuple(wrap_text(f"{stem} {number}", 120, 2, FONT)) for number in range(12)}
    assert len(labels) == 12


def test_any_text_fits_its_room_and_stays_text():
    rng = random.Random(0)
    pieces = [*MARKUP, "<br>", "&amp;", "\0", "\r\n", " ", " ", "W" * 40, "é", "解約", "🙂", "a_b"]
    for _ in range(300):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 6)))
        width = rng.randint(40, 300)
        max_lines = rng.randint(1, 3)
        lines = wrap_text(text, width, max_lines, FONT)
        label = escape_lines(lines)
        assert FONT.widest(lines) <= width
        assert label.count("<") == label.count("<br>") < max_lines
        assert plain_lines(label) == (lines or [""])
