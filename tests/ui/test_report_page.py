"""The deck, as LibreOffice shows it, against the figures on the pages."""

import subprocess

import pytest

from tests.cli.commands import text_output
from tests.libreoffice import convert
from tests.ui.pages import headline, plain_text, visit, widget, without_errors
from tests.workflows.campaigns.readout_support import read_out_from, start_campaign

pytestmark = pytest.mark.slow


def slides_as_shown(deck):
    """The text that LibreOffice draws on each slide, the labels in its chart included."""
    command = ["pdftotext", "-raw", "-enc", "UTF-8", convert(deck, "pdf"), "-"]
    text = subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout
    return [" ".join(slide.split()) for slide in text.split("\f")[:-1]]


def slide_on(topic, slides):
    (slide,) = [slide for slide in slides[1:] if topic in slide]
    return slide


def card(app, label):
    """A key figure's label and value, in the order in which a slide's card has them."""
    metric = widget(app.metric, label)
    return f"{metric.label} {metric.value}".replace("\\", "")


def test_libreoffice_shows_the_figures_of_the_pages(workspace, model, customers, tmp_path):
    workspace.update_dataset(model.dataset_id, assumptions=model.assumptions.replace(currency="€"))
    first, contacts, controls = start_campaign(workspace, model)
    leavers = contacts[:5] + controls[:25]
    read_out_from(workspace, first, customers.assign(Churn=customers["Customer ID"].isin(leavers)))

    app = visit("campaign")
    app.session_state["campaign-view"] = "Lists and readouts"
    readout_page = without_errors(app.run())
    campaign_page = visit("campaign")
    without_errors(widget(campaign_page.button, "Make the list").click().run())

    deck = tmp_path / "report.pptx"
    text_output(f"report {model.run.id} --out {deck}")
    slides = slides_as_shown(deck)
    summary = slides[0]

    report_page = visit("report")
    assert len(report_page.metric) == 4
    for metric in report_page.metric:
        assert card(report_page, metric.label) in summary

    value_page = visit("value")
    assert headline(value_page) in summary
    bar_labels = slide_on("Where the money is", slides).split()
    assert len(value_page.metric) == 4
    for metric in value_page.metric:
        assert plain_text(metric) in bar_labels

    assert headline(campaign_page) in summary
    assert headline(campaign_page) in slide_on("Customers contacted", slides)
    assert card(campaign_page, "Expected net revenue") in summary

    readout_slide = slide_on("Did it work?", slides)
    assert headline(readout_page) in summary
    assert len(readout_page.metric) == 3
    for metric in readout_page.metric:
        assert plain_text(metric) in readout_slide
    # 5 of 200 contacts have left, and 25 of 200 controls.
    assert {"2.5%", "12.5%"} <= set(readout_slide.split())

    results_page = visit("results")
    quality_slide = slide_on("How good the model is", slides)
    assert headline(results_page) in quality_slide
    assert f"The AUC is {plain_text(widget(results_page.metric, 'AUC'))}" in quality_slide
    assert plain_text(widget(results_page.metric, "Lift")) in quality_slide.split()
