"""The `report` command."""

import pytest

from benchmarks.businesses import simulate_business
from churnlab.data.origin import ReadOptions
from churnlab.workflows.scoring.later_files import read_later_customers, store_later_file
from tests.cli.commands import json_output, text_output
from tests.support import on_disk, trained_model

pytestmark = pytest.mark.slow


def test_a_report_on_a_later_file_gives_that_files_day(workspace):
    export = simulate_business(1500).export
    model = trained_model(workspace, export, as_of="2024-09-30")
    command = f"report {model.run.id} --out report.html"
    assert json_output(command)["as_of"] == "2024-09-30"

    with on_disk({"later.csv": export}) as files:
        store_later_file(read_later_customers(model, files, ReadOptions(as_of="2025-03-31")))
    assert json_output(command)["as_of"] == "2025-03-31"


def test_a_report_takes_the_answer_about_the_outcomes_kind(workspace, customers):
    frame = customers.drop(columns="Churn").assign(y=(customers["Churn"] == "Yes").astype(int))
    model = trained_model(workspace, frame, left_within=None)
    headline = text_output(f"report {model.run.id} --out report.html --kind loss --left-within 3")
    assert "are expected to leave in the next 3 months" in headline
