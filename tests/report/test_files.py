"""What leaves churnlab as a file. The HTML is opened in tests/browser."""

from io import BytesIO

import openpyxl
import pandas as pd
import pytest
from pptx import Presentation

from churnlab.data.export import to_csv, to_excel
from churnlab.report.deck import to_pptx
from churnlab.report.html import to_html
from churnlab.report.summary import build_report
from churnlab.workflows.campaigns import campaign_list, make_campaign
from tests.support import HOSTILE, hostile, opened, planned, shuffled


def cells_of(content):
    return [cell for row in openpyxl.load_workbook(BytesIO(content)).active.iter_rows() for cell in row]


def charts_of(deck):
    return {shape.name: shape.chart for slide in deck.slides for shape in slide.shapes if shape.has_chart}


def text_of(deck):
    return "\n".join(shape.text_frame.text for slide in deck.slides for shape in slide.shapes if shape.has_text_frame)


def test_text_stays_text_and_numbers_stay_numbers(workspace, customers):
    model = opened(workspace, hostile(customers).assign(Churn=["No", *customers["Churn"][1:]]))
    workspace.update_dataset(model.run.request.dataset, name=" ".join(HOSTILE) + "\x07")
    campaign = make_campaign(planned(model.own, contact_cost=0, offer_cost=0, control_share=0))
    table = campaign_list(workspace, campaign, model.dataset, [*HOSTILE, "Balance"])

    text = pd.read_csv(BytesIO(to_csv(table)), keep_default_na=False)
    assert not any(str(cell).startswith("=") for cell in [*text.columns, *text.to_numpy().ravel()])
    assert (text["Balance"].max(), "'=1+1: =1+1" in set(text["Reason 1"])) == (-1000.5, True)

    cells = cells_of(to_excel(table))
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert {cell.value for cell in cells} >= {*HOSTILE, "{=1+1}", "<r>&</r>", -1000.5}

    report = build_report(model.own, campaign)
    deck = Presentation(BytesIO(to_pptx(report)))
    charts = charts_of(deck)
    assert " ".join(HOSTILE) in text_of(deck)
    assert {"=1+1: =1+1", "**x**: $5 and $6"} <= set(charts["Why"].plots[0].categories)
    for chart in charts.values():
        assert {cell.data_type for cell in cells_of(chart.part.chart_workbook.xlsx_part.blob)} == {"s", "n"}
    assert b"<script>alert" not in to_html(report)


def test_the_deck_holds_the_pages_figures_in_charts_that_can_be_edited(workspace, model):
    plan = planned(model.own)
    deck = Presentation(BytesIO(to_pptx(build_report(model.own, None))))
    charts, totals = charts_of(deck), plan.audience.valuation.map.totals
    bars = charts["Where the money is"]
    drawn = dict(zip(bars.plots[0].categories, bars.series[0].values, strict=True))
    assert drawn == pytest.approx({one.group.name: one.stake for one in totals}, abs=0.01)
    sheet = pd.read_excel(BytesIO(bars.part.chart_workbook.xlsx_part.blob), index_col=0, engine="openpyxl")
    assert sheet.iloc[:, 0].to_dict() == pytest.approx(drawn)
    assert {s.name: len(s.values) for s in charts["Value and risk"].series} == {
        t.group.name: t.customers for t in totals
    }
    assert charts["The plan"].series[1].values == pytest.approx([plan.proposal.forecast.profit], abs=0.01)
    assert "SIM-" not in text_of(deck)


def test_a_report_claims_no_more_than_there_is(workspace, customers):
    unpriced = build_report(opened(workspace, customers.rename(columns={"Monthly bill": "Balance"})).own, None)
    guessing = build_report(opened(workspace, shuffled(customers)).own, None)
    assert ([s.topic for s in unpriced.sections], unpriced.assumptions) == (["Why", "How good the model is"], {})
    assert (guessing.headline[:17], list(guessing.findings)) == ("Nothing was found", ["What to do"])
    for report in (unpriced, guessing):
        assert report.headline in text_of(Presentation(BytesIO(to_pptx(report))))
        assert report.headline.encode() in to_html(report)
