"""Downloads open in the analyst's spreadsheet, and hold the figures of their page."""

import io

import pandas as pd
import pytest
import streamlit as st

from churnlab.data.files.dialect import upload_dialect
from churnlab.text import format_money
from churnlab.workflows.campaigns.contact_list import make_campaign
from tests.libreoffice import CSV_AS_SHOWN, convert
from tests.support import csv_bytes, plan_for, purchase_log, trained_model, upload_of, with_markup
from tests.ui.pages import headline, plain_text, visit, widget, without_errors


@pytest.fixture
def downloads(monkeypatch):
    """For the label of each download button that is drawn, the function that makes its file."""
    makers = {}

    def note_button(label, data, **options):
        makers[label] = data

    monkeypatch.setattr(st, "download_button", note_button)
    return makers


def open_the_list():
    app = visit("campaign")
    app.session_state["campaign-view"] = "Lists and readouts"
    return without_errors(app.run())


@pytest.mark.parametrize(
    ("separator", "decimal"), [(";", ","), (";", "."), ("\t", ","), (",", ".")]
)
def test_the_dialect_is_that_of_a_table_or_a_log(customers, separator, decimal):
    for frame in (customers.head(200), purchase_log(60)):
        upload = upload_of(csv_bytes(frame, sep=separator, decimal=decimal))
        assert upload_dialect(upload.origin, upload.table.decimal) == (separator, decimal)


def test_semicolons_without_any_fraction_mean_a_decimal_comma(customers):
    upload = upload_of(csv_bytes(customers[["Customer ID", "Lines", "Churn"]], sep=";"))
    assert upload_dialect(upload.origin, upload.table.decimal) == (";", ",")


@pytest.mark.slow
def test_a_german_upload_gets_german_downloads(workspace, customers, downloads):
    model = trained_model(workspace, csv_bytes(customers, sep=";", decimal=","))
    make_campaign(plan_for(model.training_customers, budget=1000))

    def read(label):
        return pd.read_csv(io.BytesIO(downloads[label]()), sep=";", decimal=",")

    open_the_list()
    assert read("Download the list")["Probability"].between(0, 1).all()
    visit("value")
    everyone = read("Download all customers").set_index("Customer ID")
    bills = customers.set_index("Customer ID")["Monthly bill"]
    assert everyone["Monthly bill"].sub(bills).abs().max() < 0.005
    assert read("Table").select_dtypes("float").size


@pytest.mark.slow
def test_libreoffice_shows_the_pages_figures_in_the_workbook(
    workspace, customers, downloads, tmp_path
):
    frame = with_markup(customers)
    trained_model(workspace, frame)
    app = visit("campaign")
    widget(app.number_input, "Budget").set_value(3000).run()
    plan_headline = headline(app)
    expected_profit = plain_text(widget(app.metric, "Expected"))
    without_errors(widget(app.button, "Make the list").click().run())

    open_the_list()
    workbook = tmp_path / "list.xlsx"
    workbook.write_bytes(downloads["As Excel"]())
    shown = pd.read_csv(convert(workbook, CSV_AS_SHOWN), dtype="str")

    assert plan_headline.startswith(f"Contact {len(shown):,} customers")
    profit = shown["Expected net revenue"].str.replace(",", "").astype(float).sum()
    assert format_money(profit, "") == expected_profit
    probabilities = pd.read_csv(io.BytesIO(downloads["Download the list"]()))["Probability"]
    percentages = shown["Probability"].str.fullmatch(r"\d+\.\d%")
    assert percentages.all()
    shown_probabilities = shown["Probability"].str.rstrip("%").astype(float) / 100
    assert shown_probabilities.tolist() == pytest.approx(probabilities.tolist(), abs=0.00051)
    # Each ID looks like a formula, and would be shown as its result if it were one.
    assert set(shown["Customer ID"]) < set(frame["Customer ID"])
