"""Files as analysts bring them, through the Data page."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.dashboard import wait_for_analysis
from tests.data.forms import Form, rows_of, workbook
from tests.public_files import PUBLIC_CASES, RETAIL_CUTOFF, RETAIL_WINDOW
from tests.support import RETAIL, WATSON, eventually, real_file, train_run

# Only a leak takes a model this far on these files: honest ones score from 0.70 to 0.80.
LEAKED_AUC = 0.95
# One file for each kind of answer. Others reach the browser in a longer test, and `inspect` is
# tested on them all.
SHOWN = (
    "Telco workbook",
    "TIC labels",
    "BigML pair",
    "KDD",
    "Instacart",
    "Instacart broken",
    "CDNOW sample",
)


def upload_dataset(tab, workspace, files):
    before = len(workspace.datasets())
    tab.upload(files)
    eventually(lambda: len(workspace.datasets()) > before)
    expect(tab.page).to_have_url(re.compile(workspace.datasets()[0].id))
    tab.settle()


def set_the_retail_cutoff(tab):
    tab.sees("A log of 541,909 lines")
    for part, digits in zip(("year", "month", "day"), RETAIL_CUTOFF.split("-"), strict=True):
        tab.page.get_by_role("spinbutton", name=re.compile(f"^{part}")).press_sequentially(digits)
    tab.page.get_by_role("spinbutton", name="Days without a purchase").fill(str(RETAIL_WINDOW))
    tab.press("Work out again")
    tab.sees("613 of 1,923 active customers")


def test_public_files_give_their_known_answers(dashboard):
    tab, _, workspace = dashboard
    tab.resize(1280, 720)
    for name in SHOWN:
        print(name)
        case = PUBLIC_CASES[name]
        upload_dataset(tab, workspace, list(map(real_file, case.files)))
        tab.sees(
            f"{case.positives:,} of {case.rows:,} " if case.target else f"These {case.rows:,} rows"
        )
        tab.figure("distribution")
        tab.settle()
        page = tab.page.get_by_test_id("stMain").inner_text().replace("\u2060", "")
        assert [words for words in case.says if words not in page] == []
        shown = tab.page.locator(".st-key-leaks, .st-key-doubt").locator("strong").all_inner_texts()
        assert [label.lower() for label in shown[1:]] == [leak.lower() for leak in case.leaks]
        assert tab.errors() == tab.clipped() == []
        if name == "Instacart":
            assert len(tab.figure("top-aisles")["traces"][0]["y"]) == 30


def analyse(tab, workspace, headline="Your customers fall into", chart="segment-map"):
    tab.press("Analyse")
    tab.sees(headline)
    wait_for_analysis(workspace)
    assert tab.figure(chart)["traces"]
    assert tab.errors() == tab.clipped() == []
    tab.go("Results")
    tab.figure("leaderboard")
    tab.settle()
    return float(tab.page.get_by_test_id("stMetricValue").first.inner_text().replace("\u2060", ""))


def customers_in_quadrants(tab):
    notes = tab.figure("quadrants")["notes"]
    assert (len(notes), tab.errors(), tab.clipped()) == (4, [], [])
    return sum(int(re.search(r"([\d,]+) customer", note)[1].replace(",", "")) for note in notes)


def test_online_retail_from_upload_to_quadrants(dashboard):
    tab, server, workspace = dashboard
    upload_dataset(tab, workspace, real_file(RETAIL))
    set_the_retail_cutoff(tab)
    assert 0.68 < analyse(tab, workspace, "“Champions” are", "rfm-shares") < LEAKED_AUC
    tab.go("Value")
    log = pd.read_csv(real_file(RETAIL))
    recent = log[(log["Quantity"] > 0) & (log["InvoiceDate"] >= "2011-09-11")]
    assert customers_in_quadrants(tab) == recent["CustomerID"].nunique()
    assert tab.foreign_requests(server) == []


@pytest.mark.parametrize(("name", "customers"), [("Instacart", 64), ("Instacart orders", 3106)])
def test_instacart_from_upload_to_quadrants(name, customers, dashboard):
    tab, _, workspace = dashboard
    upload_dataset(tab, workspace, list(map(real_file, PUBLIC_CASES[name].files)))
    auc = analyse(tab, workspace)
    tab.go("Value")
    if customers == 64:
        segment_run, _ = wait_for_analysis(workspace)
        assert "aisle" in " ".join(segment_run.sweep.solution(3).titles)
        # Which of its two headlines the page shows depends on the AUC of 13 test rows.
        tab.sees(re.compile("Nothing was found|The model is not proven"))
        tab.page.get_by_text("Show the figures anyway").click()
    else:
        assert 0.68 < auc < LEAKED_AUC
    tab.page.get_by_role("spinbutton", name="Price of one").fill("4")
    tab.press("Use this value")
    assert customers_in_quadrants(tab) == customers


def test_watsons_score_is_modest_and_the_page_says_why(dashboard):
    tab, _, workspace = dashboard
    upload_dataset(tab, workspace, real_file(WATSON))
    run = train_run(workspace, workspace.datasets()[0], "auto", trials=2)
    assert 0.6 < run.models[0].assessment.test["roc_auc"] < LEAKED_AUC
    tab.go("Results")
    tab.sees("test customers whom")
    tab.sees("The 1,308 buyers are only 218 people")


def test_a_question_a_changed_setting_and_a_file_added_later(dashboard, customers, tmp_path):
    cities = customers.drop(columns="Churn").assign(Region=["Łódź", "Kraków"] * 600)
    contents = {
        "years.xlsx": workbook(
            {"2023": rows_of(customers.head(200)), "2024": rows_of(customers.tail(300))}
        ),
        "polish.csv": Form(";", "cp1250").save(cities),
        "labels.txt": customers["Churn"].to_csv(index=False, header=False).encode(),
    }
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    tab, _, workspace = dashboard
    tab.upload(tmp_path / "years.xlsx")
    tab.sees("One question about your file")
    assert workspace.datasets() == []
    tab.press("2024")
    tab.sees("of 300 customers")
    tab.sees("sheet “2024”")

    upload_dataset(tab, workspace, tmp_path / "polish.csv")
    tab.sees("separated by semicolons")
    tab.page.get_by_text("Read it another way").click()
    tab.choose("Encoding", "Central European")
    tab.press("Read again")
    eventually(lambda: workspace.datasets()[0].origin.reading.encoding == "cp1250")
    tab.sees("Central European (Windows-1250), separated")
    tab.settle()
    tab.page.locator(".st-key-what-was-read input[type=file]").set_input_files(
        tmp_path / "labels.txt"
    )
    tab.sees(f"{(customers['Churn'] == 'Yes').sum()} of 1,200 customers")
    assert workspace.table(workspace.datasets()[0].id).cells["Region"][0] == "Łódź"
    assert (len(workspace.datasets()), list((workspace.folder / "scratch").iterdir())) == (2, [])
