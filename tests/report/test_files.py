"""Reports, decks and lists, as files. The HTML report is opened in tests/browser."""

from io import BytesIO

import numpy as np
import openpyxl
import pandas as pd
import pytest

from churnlab.data.dataset import Dataset
from churnlab.data.files.export import to_csv, to_excel
from churnlab.progress import Progress
from churnlab.report.builder import build_report, build_segments_report
from churnlab.report.html import to_html
from churnlab.report.wording import campaign_words
from churnlab.workflows.campaigns.contact_list import campaign_list, make_campaign
from churnlab.workflows.scoring.segments import chosen_segments
from churnlab.workflows.training.runs import run_segmentation
from churnlab.workspace.records.requests import SegmentRequest
from tests.report.reading import deck_of
from tests.support import (
    MARKUP,
    plan_for,
    store_dataset,
    trained_model,
    with_markup,
    with_shuffled_column,
)
from tests.workflows.campaigns.readout_support import read_out_from, start_campaign

# openpyxl's codes for a string and for a number. A formula would be "f".
TEXT_AND_NUMBERS = {"s", "n"}


def workbook_cells(content):
    sheet = openpyxl.load_workbook(BytesIO(content)).active
    return [cell for row in sheet.iter_rows() for cell in row]


def shapes_of(deck):
    return [shape for slide in deck.slides for shape in slide.shapes]


def charts_of(deck):
    """The deck's charts, by their sections' topics."""
    return {shape.name: shape.chart for shape in shapes_of(deck) if shape.has_chart}


def text_of(deck):
    return "\n".join(shape.text_frame.text for shape in shapes_of(deck) if shape.has_text_frame)


def workbook_of(chart):
    return chart.part.chart_workbook.xlsx_part.blob


@pytest.mark.slow
def test_text_stays_text_and_numbers_stay_numbers(workspace, customers):
    # The first customer, whose ID is markup, must be one who can be on the list.
    frame = with_markup(customers).assign(Churn=["No", *customers["Churn"][1:]])
    model = trained_model(workspace, frame)
    workspace.update_dataset(model.run.request.dataset, name=" ".join(MARKUP) + "\x07")
    plan = plan_for(model.training_customers, contact_cost=0, offer_cost=0, control_share=0)
    campaign = make_campaign(plan)
    contact_list = campaign_list(workspace, campaign, model.dataset, [*MARKUP, "Balance"])

    csv = pd.read_csv(BytesIO(to_csv(contact_list)), keep_default_na=False)
    assert not any(str(cell).startswith("=") for cell in [*csv.columns, *csv.to_numpy().ravel()])
    assert csv["Balance"].max() == -1000.5
    assert csv["Reason 1"].str.startswith("'=1+1: =1+1 (").any()

    cells = workbook_cells(to_excel(contact_list))
    assert {cell.data_type for cell in cells} == TEXT_AND_NUMBERS
    assert {cell.value for cell in cells} >= {*MARKUP, "{=1+1}", "<r>&</r>", -1000.5}

    report = build_report(model.training_customers, campaign)
    deck = deck_of(report)
    charts = charts_of(deck)
    assert " ".join(MARKUP) in text_of(deck)
    assert {"=1+1: =1+1", "**x**: $5 and $6"} <= set(charts["Why"].plots[0].categories)
    for chart in charts.values():
        assert {cell.data_type for cell in workbook_cells(workbook_of(chart))} == TEXT_AND_NUMBERS
    assert b"<script>alert" not in to_html(report)


@pytest.mark.slow
def test_the_deck_holds_the_pages_figures_in_charts_that_can_be_edited(model):
    plan = plan_for(model.training_customers)
    all_totals = plan.audience.valuation.value_map.totals
    deck = deck_of(build_report(model.training_customers, None))
    charts = charts_of(deck)

    bars = charts["Where the money is"]
    drawn = dict(zip(bars.plots[0].categories, bars.series[0].values, strict=True))
    value_at_risk = {totals.group.name: totals.value_at_risk for totals in all_totals}
    assert drawn == pytest.approx(value_at_risk, abs=0.01)
    sheet = pd.read_excel(BytesIO(workbook_of(bars)), index_col=0, engine="openpyxl")
    assert sheet.iloc[:, 0].to_dict() == pytest.approx(drawn)

    point_counts = {series.name: len(series.values) for series in charts["Value and risk"].series}
    assert point_counts == {totals.group.name: totals.customers for totals in all_totals}

    _, plan_point = charts["The plan"].series
    assert plan_point.values == pytest.approx([plan.proposal.forecast.profit], abs=0.01)
    # The simulated customers' IDs start like this, and a report names no customer.
    assert "SIM-" not in text_of(deck)


@pytest.mark.slow
def test_a_report_claims_no_more_than_there_is(workspace, customers):
    def report_on(frame):
        return build_report(trained_model(workspace, frame).training_customers, None)

    without_amounts = report_on(customers.rename(columns={"Monthly bill": "Balance"}))
    assert [section.topic for section in without_amounts.sections] == [
        "Why",
        "How good the model is",
        "Pockets",
        "Forecast",
    ]
    assert without_amounts.assumptions == {}

    guessing = report_on(with_shuffled_column(customers))
    assert guessing.headline.startswith("Nothing was found")
    assert list(guessing.findings) == ["The evidence", "What to do"]

    for report in (without_amounts, guessing):
        assert report.headline in text_of(deck_of(report))
        assert report.headline.encode() in to_html(report)


@pytest.mark.slow
def test_a_report_leads_with_the_result_and_quotes_no_profit_that_could_be_a_loss(
    workspace, model, customers
):
    campaign, contacts, controls = start_campaign(workspace, model)
    workspace.update_dataset(model.dataset_id, assumptions=model.assumptions.replace(currency="€"))

    def report_after(leavers):
        read_out_from(
            workspace, campaign, customers.assign(Churn=customers["Customer ID"].isin(leavers))
        )
        return build_report(model.training_customers, workspace.campaigns.get(campaign.id))

    def measured_profit(report):
        return {figure.label: figure.value for figure in report.figures}["Projected net revenue"]

    no_difference = report_after(contacts[::10] + controls[::10])
    assert no_difference.headline.startswith("No clear effect")
    assert measured_profit(no_difference) == "Not clear"
    assert no_difference.sections[0].topic == "Did it work?"

    twenty_kept = report_after(contacts[:5] + controls[:25])
    assert twenty_kept.headline.startswith("It worked")
    assert measured_profit(twenty_kept).startswith("€")
    # The plan expected its customers kept at the default acceptance of 30%.
    acceptance = 0.3 * 20 / campaign.proposal.forecast.moved
    assert f"points to {acceptance:.0%} acceptance" in twenty_kept.findings["The plan"]


def test_a_plan_for_a_handful_is_not_backtested(model):
    handful = plan_for(model.training_customers, budget=10, contact_cost=1, offer_cost=0)
    unlimited = plan_for(model.training_customers, contact_cost=1, offer_cost=0)
    assert "Too few test customers" in campaign_words.detail(handful.proposal)
    assert "Too few" not in campaign_words.detail(unlimited.proposal)


def segments_at_true_rate(workspace, frame, k):
    """Find k segments in customers whose true churn rate is said to be 2%."""
    stored = store_dataset(workspace, frame)
    request = SegmentRequest(dataset=stored.id, roles=stored.roles, smallest_k=k, largest_k=k)
    run = run_segmentation(workspace, request, Progress())
    stored = stored.replace(assumptions=stored.assumptions.replace(true_rate=0.02))
    dataset = Dataset(workspace.table(stored.id), stored.roles)
    return chosen_segments(run, stored, dataset, workspace.sweep_tables(run.id))


def test_segments_have_slides_of_their_own_at_the_true_rate(workspace, customers):
    segments = segments_at_true_rate(workspace, customers, k=3)
    solution = segments.run.sweep.solution(3)
    deck = deck_of(build_segments_report(segments, "customers.csv"))
    charts = charts_of(deck)
    assert list(charts) == ["Segments", "Segment A", "Segment B", "Segment C"]
    assert "has the highest churn rate" in text_of(deck)

    # A slide holds its bars from the bottom up.
    rates = charts["Segments"].series[0].values[::-1]
    assert np.average(rates, weights=solution.sizes) == pytest.approx(0.02, rel=0.15)
    profile_b = solution.profiles[1]
    top_trait = profile_b.traits[profile_b.top[0]]
    assert charts["Segment B"].series[0].values[-1] == round(top_trait.effect, 2)


def test_only_known_outcomes_can_tell_segments_apart(workspace, customers):
    noise = with_shuffled_column(customers)
    noise.loc[250:, "Churn"] = ""
    report = build_segments_report(segments_at_true_rate(workspace, noise, k=6), "customers.csv")
    assert report.headline.endswith("cannot be told apart")


@pytest.mark.slow
def test_the_plan_as_it_stands_is_still_the_list_that_was_made_from_it(model):
    before = build_report(model.training_customers, None).findings["The plan"]
    make_campaign(plan_for(model.training_customers))
    assert build_report(model.training_customers, None).findings["The plan"] == before
    another_plan = plan_for(model.training_customers, acceptance=0.2)
    assert campaign_words.headline(another_plan.proposal).startswith("Contact nobody more")
