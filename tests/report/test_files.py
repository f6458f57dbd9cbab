"""What leaves churnlab as a file. The HTML is opened in tests/browser."""

from io import BytesIO

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pptx import Presentation

from churnlab.data.dataset import Dataset
from churnlab.data.files.export import to_csv, to_excel
from churnlab.progress import Progress
from churnlab.report.builder import build_report, build_segments_report
from churnlab.report.deck import to_pptx
from churnlab.report.html import to_html
from churnlab.report.wording import campaign_words
from churnlab.workflows.campaigns.contact_list import campaign_list, make_campaign
from churnlab.workflows.scoring.segments import chosen_segments
from churnlab.workflows.training.runs import run_segmentation
from churnlab.workspace.records.datasets import SegmentRequest
from tests.support import (
    MARKUP,
    plan_for,
    store_dataset,
    trained_model,
    with_markup,
    with_shuffled_column,
)
from tests.workflows.campaigns.readout_support import readout, started


def cells_of(content):
    return [
        cell for row in openpyxl.load_workbook(BytesIO(content)).active.iter_rows() for cell in row
    ]


def charts_of(deck):
    return {
        shape.name: shape.chart
        for slide in deck.slides
        for shape in slide.shapes
        if shape.has_chart
    }


def text_of(deck):
    return "\n".join(
        shape.text_frame.text
        for slide in deck.slides
        for shape in slide.shapes
        if shape.has_text_frame
    )


def test_text_stays_text_and_numbers_stay_numbers(workspace, customers):
    model = trained_model(
        workspace, with_markup(customers).assign(Churn=["No", *customers["Churn"][1:]])
    )
    workspace.update_dataset(model.run.request.dataset, name=" ".join(MARKUP) + "\x07")
    campaign = make_campaign(plan_for(model.training_customers, contact_cost=0, offer_cost=0, control_share=0))
    table = campaign_list(workspace, campaign, model.dataset, [*MARKUP, "Balance"])

    text = pd.read_csv(BytesIO(to_csv(table)), keep_default_na=False)
    assert not any(str(cell).startswith("=") for cell in [*text.columns, *text.to_numpy().ravel()])
    assert (text["Balance"].max(), "'=1+1: =1+1" in set(text["Reason 1"])) == (-1000.5, True)

    cells = cells_of(to_excel(table))
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert {cell.value for cell in cells} >= {*MARKUP, "{=1+1}", "<r>&</r>", -1000.5}

    report = build_report(model.training_customers, campaign)
    deck = Presentation(BytesIO(to_pptx(report)))
    charts = charts_of(deck)
    assert " ".join(MARKUP) in text_of(deck)
    assert {"=1+1: =1+1", "**x**: $5 and $6"} <= set(charts["Why"].plots[0].categories)
    for chart in charts.values():
        assert {cell.data_type for cell in cells_of(chart.part.chart_workbook.xlsx_part.blob)} == {
            "s",
            "n",
        }
    assert b"<script>alert" not in to_html(report)


def test_the_deck_holds_the_pages_figures_in_charts_that_can_be_edited(workspace, model):
    plan = plan_for(model.training_customers)
    deck = Presentation(BytesIO(to_pptx(build_report(model.training_customers, None))))
    charts, totals = charts_of(deck), plan.audience.valuation.value_map.totals
    bars = charts["Where the money is"]
    drawn = dict(zip(bars.plots[0].categories, bars.series[0].values, strict=True))
    assert drawn == pytest.approx({one.group.name: one.value_at_risk for one in totals}, abs=0.01)
    sheet = pd.read_excel(
        BytesIO(bars.part.chart_workbook.xlsx_part.blob), index_col=0, engine="openpyxl"
    )
    assert sheet.iloc[:, 0].to_dict() == pytest.approx(drawn)
    assert {s.name: len(s.values) for s in charts["Value and risk"].series} == {
        t.group.name: t.customers for t in totals
    }
    assert charts["The plan"].series[1].values == pytest.approx(
        [plan.proposal.forecast.profit], abs=0.01
    )
    assert "SIM-" not in text_of(deck)


def test_a_report_claims_no_more_than_there_is(workspace, customers):
    unpriced = build_report(
        trained_model(workspace, customers.rename(columns={"Monthly bill": "Balance"})).training_customers, None
    )
    guessing = build_report(trained_model(workspace, with_shuffled_column(customers)).training_customers, None)
    assert ([s.topic for s in unpriced.sections], unpriced.assumptions) == (
        ["Why", "How good the model is"],
        {},
    )
    assert (guessing.headline[:17], list(guessing.findings)) == (
        "Nothing was found",
        ["What to do"],
    )
    for report in (unpriced, guessing):
        assert report.headline in text_of(Presentation(BytesIO(to_pptx(report))))
        assert report.headline.encode() in to_html(report)


def test_a_report_leads_with_the_result_and_quotes_no_profit_that_could_be_a_loss(
    workspace, model, customers
):
    campaign, contacts, controls = started(workspace, model)
    workspace.update_dataset(model.dataset_id, assumptions=model.assumptions.replace(currency="€"))

    def report_after(leavers):
        readout(workspace, campaign, customers.assign(Churn=customers["Customer ID"].isin(leavers)))
        report = build_report(model.training_customers, workspace.campaigns.get(campaign.id))
        return report, {label: value for label, value, _ in report.figures}["Measured net revenue"]

    report, profit = report_after(contacts[::10] + controls[::10])
    assert (report.headline[:9], profit, report.sections[0].topic) == (
        "Too early",
        "Not yet clear",
        "Did it work?",
    )
    report, profit = report_after(contacts[:5] + controls[:25])
    assert (report.headline[:9], profit[0]) == ("It worked", "€")
    assert (
        f"matches {0.3 * 20 / campaign.proposal.forecast.moved:.0%}"
        in report.findings["The result"]
    )


def test_a_plan_for_a_handful_is_not_backtested(model):
    proposal = plan_for(model.training_customers, budget=10, contact_cost=1, offer_cost=0).proposal
    assert "Too few test customers" in campaign_words.detail(proposal)
    assert "Too few" not in campaign_words.detail(
        plan_for(model.training_customers, contact_cost=1, offer_cost=0).proposal
    )


def test_segments_have_slides_of_their_own_at_the_true_rate(workspace, customers):
    def found(frame, k):
        stored = store_dataset(workspace, frame)
        run = run_segmentation(
            workspace,
            SegmentRequest(dataset=stored.id, roles=stored.roles, smallest_k=k, largest_k=k),
            Progress(),
        )
        stored = stored.replace(assumptions=stored.assumptions.replace(true_rate=0.02))
        segments = chosen_segments(
            run,
            stored,
            Dataset(workspace.table(stored.id), stored.roles),
            workspace.sweep_tables(run.id),
        )
        return build_segments_report(segments, stored.name), run.sweep.solution(k)

    report, solution = found(customers, 3)
    deck = Presentation(BytesIO(to_pptx(report)))
    charts, second = charts_of(deck), solution.profiles[1]
    assert list(charts) == ["Segments", "Segment A", "Segment B", "Segment C"]
    rates = charts["Segments"].series[0].values[::-1]
    assert np.average(rates, weights=solution.sizes) == pytest.approx(0.02, rel=0.15)
    assert charts["Segment B"].series[0].values[-1] == round(second.traits[second.top[0]].effect, 2)
    assert "has the highest churn rate" in text_of(deck)
    # Only those with a known outcome count towards the test.
    noise = with_shuffled_column(customers)
    noise.loc[250:, "Churn"] = ""
    assert found(noise, 6)[0].headline.endswith("cannot be told apart")


def test_the_plan_as_it_stands_is_still_the_list_that_was_made_from_it(model):
    before = build_report(model.training_customers, None).findings["The plan"]
    make_campaign(plan_for(model.training_customers))
    assert build_report(model.training_customers, None).findings["The plan"] == before
    assert campaign_words.headline(plan_for(model.training_customers, acceptance=0.2).proposal).startswith(
        "Contact nobody more"
    )
