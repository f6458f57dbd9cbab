"""The deck as a file: what it says about itself, and whether its text has room."""

import zipfile
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from io import BytesIO

import pytest

from churnlab.report.builder import build_report, build_segments_report
from churnlab.report.deck import to_pptx
from churnlab.report.wording.warning_words import WarningText
from tests.report.reading import deck_of, slide_texts
from tests.report.test_files import segments_at_true_rate


def test_a_deck_is_wide_and_of_today(model):
    report = build_report(model.training_customers, None)
    deck = deck_of(report)
    assert deck.slide_width / deck.slide_height == pytest.approx(16 / 9)
    for stamp in (deck.core_properties.created, deck.core_properties.modified):
        assert datetime.now(UTC) - stamp.replace(tzinfo=UTC) < timedelta(days=1)
    with zipfile.ZipFile(BytesIO(to_pptx(report))) as package:
        content = b"".join(package.read(name) for name in package.namelist() if ".xml" in name)
    for leftover in (b"screen4x3", b"(4:3)", b"2013-01-27", b"1/27/13", b"thumbnail"):
        assert content.count(leftover) == 0


def test_a_long_summary_runs_on_to_another_slide_and_its_warnings_stay_first(model):
    findings = {f"Finding {number}": f"Sentence {number}. " * 30 for number in range(9)}
    warning = WarningText("Mind the gap", "It is wide.")
    report = build_report(model.training_customers, None)
    report = replace(report, findings=findings, warnings=[warning], sections=[], assumptions={})
    first, second = slide_texts(report)
    assert warning.paragraph in first
    assert all(finding in first + second for finding in findings.values())
    deck = deck_of(report)
    for slide in deck.slides:
        assert max(shape.top + shape.height for shape in slide.shapes) <= deck.slide_height


def test_each_of_nine_segments_has_a_trait_in_the_notes(workspace, customers):
    segments = segments_at_true_rate(workspace, customers, k=9)
    overview = slide_texts(build_segments_report(segments, "customers.csv"))[1]
    for profile in segments.solution.profiles:
        assert profile.traits[profile.top[0]].comparison_text in overview
