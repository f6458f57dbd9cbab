"""The Segments page: stored choices, failed searches, and runs in earlier formats."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from churnlab.data.schema import Role
from churnlab.jobs.worker import run_job
from churnlab.progress import Progress
from churnlab.search.algorithms.cuckoo import Cuckoo
from churnlab.workflows.training.runs import run_segmentation
from churnlab.workspace.records.jobs import Lane
from churnlab.workspace.records.requests import SegmentRequest
from tests.support import (
    ROOT,
    purchase_log,
    store_dataset,
)
from tests.ui.pages import headline, open_page, plain_text, visit, widget, without_errors

pytestmark = pytest.mark.slow


def test_segments_keep_the_chosen_k_and_can_be_renamed_and_deleted(workspace, customers):
    stored = store_dataset(workspace, customers)
    run_segmentation(
        workspace, SegmentRequest(dataset=stored.id, roles=stored.roles, largest_k=12), Progress()
    )
    app = without_errors(visit("segments").segmented_control[0].set_value(12).run())
    app = without_errors(app.text_input[0].set_value("Twelve").run())
    (run,) = workspace.runs()
    assert run.k == 12
    assert run.name == "Twelve"
    app = widget(app.checkbox[0].check().run().button, "Delete").click().run()
    assert headline(without_errors(app)) == "No segments yet"


def test_an_error_in_a_search_on_a_background_thread_reaches_the_page(
    workspace, customers, monkeypatch
):
    stored = store_dataset(workspace, customers)
    request = SegmentRequest(dataset=stored.id, roles=stored.roles, largest_k=3)
    run_segmentation(workspace, request, Progress())
    monkeypatch.setattr(Cuckoo, "move", lambda *_: 1 / 0)
    workspace.jobs.submit(request.replace(method="csvw"))
    job = workspace.jobs.start_next(Lane.SEGMENTS)
    with ThreadPoolExecutor() as pool:
        pool.submit(run_job, workspace, job, Progress()).result()
    app = open_page("segments")
    assert "Cuckoo weighting" in app.error[0].value
    assert "division by zero" in app.error[0].value


@pytest.mark.parametrize("version", [1, 2])
def test_segments_from_an_earlier_format_show_and_can_be_renamed_and_compared(tmp_path, version):
    shutil.unpack_archive(ROOT / f"tests/workspace/examples/format-{version}.zip", tmp_path)
    app = without_errors(widget(visit("segments").text_input, "Segment A").input("Newcomers").run())
    assert any("Newcomers" in text.value for text in app.markdown)
    app.session_state["segments-view"] = "Compare methods"
    assert widget(without_errors(app.run()).button, "Run ").label == "Run 8 more methods"


def find_segments(workspace, stored, **settings):
    request = SegmentRequest(dataset=stored.id, roles=stored.roles, largest_k=3, **settings)
    return run_segmentation(workspace, request, Progress())


def text_of(app):
    return " ".join(plain_text(element) for element in (*app.header, *app.markdown, *app.info))


def test_the_rates_are_those_of_the_outcome_as_it_was_corrected(workspace, customers):
    customers["Renewed"] = np.random.default_rng(0).choice(["Yes", "No"], 1200, p=[0.8, 0.2])
    stored = store_dataset(workspace, customers)
    run = find_segments(workspace, stored, columns=("Contract",), smallest_k=3)
    outcome = stored.roles.outcome.replace(column="Renewed", positive="Yes", kind="gain")
    workspace.update_dataset(stored.id, roles=stored.roles.replace(outcome=outcome))

    text = text_of(visit("segments"))
    assert "churn rate" not in text
    for rate in (customers["Renewed"] == "Yes").groupby(customers["Contract"]).mean():
        assert f"{outcome.words.rate}\N{NO-BREAK SPACE}**{rate:.1%}**" in text

    workspace.update_dataset(stored.id, roles=run.request.roles.replace(outcome=None))
    assert " rate" not in text_of(visit("segments"))


def test_names_follow_their_customers_into_a_new_search(workspace, customers):
    stored = store_dataset(workspace, customers)
    first = find_segments(workspace, stored, columns=("Contract",))
    workspace.update_run(first.id, k=3)
    workspace.rename_segment(first.id, 3, 1, "Loyal")
    find_segments(workspace, stored, columns=("Contract",), seed=1)
    assert "B · Loyal" in text_of(visit("segments"))

    # Other customers do not get the name, and the page says where it is.
    find_segments(workspace, stored, columns=("Region",))
    app = visit("segments")
    assert "Loyal" not in text_of(app)
    assert "still in “Segments on 1 column 2”" in text_of(app)

    widget(app.selectbox, "Segmentation").set_value(first.id).run()
    assert widget(visit("segments", **app.query_params).selectbox, "Segmentation").value == first.id


def test_analyse_again_keeps_the_segments_unless_their_columns_have_changed(workspace, customers):
    stored = store_dataset(workspace, customers)
    find_segments(workspace, stored, columns=("Contract", "Region"))
    with workspace.jobs.lock(Lane.MODELS), workspace.jobs.lock(Lane.SEGMENTS):
        widget(visit("data").button, "Analyse").click().run()
        assert [job.request.kind for job in workspace.jobs.active()] == ["train"]

        columns = [
            column.replace(role=Role.EXCLUDED) if column.name == "Region" else column
            for column in stored.roles.columns
        ]
        workspace.update_dataset(stored.id, roles=stored.roles.replace(columns=columns))
        widget(visit("data").button, "Analyse").click().run()
        assert workspace.jobs.active()[1].request.columns == ("Contract",)
        workspace.delete_dataset(stored.id)


def test_a_search_uses_the_seed_that_arrives_with_the_click(workspace, customers):
    stored = store_dataset(workspace, customers)
    with workspace.jobs.lock(Lane.SEGMENTS):
        app = visit("segments")
        widget(app.number_input, "Seed").set_value(7)
        without_errors(widget(app.button, "Find segments").click().run())
        assert workspace.jobs.active()[0].request.seed == 7
        workspace.delete_dataset(stored.id)


def test_a_shop_gets_rfm_groups_without_a_choice_of_k_and_lists_its_movers(workspace):
    stored = store_dataset(workspace, purchase_log())
    app = visit("segments")
    assert widget(app.selectbox, "Method").value == "rfm"
    assert not app.slider
    request = SegmentRequest(dataset=stored.id, roles=stored.roles, method="rfm")
    run = run_segmentation(workspace, request, Progress())
    workspace.rename_segment(run.id, run.k, 0, "**x**")
    app = visit("segments")
    assert "of the spend" in headline(app)
    assert not app.segmented_control
    assert any("A · **x**" in plain_text(text) for text in app.markdown)

    app.session_state["segments-view"] = "Who moved"
    app = without_errors(app.run())
    widget(app.selectbox, "Moved from").set_value("0")
    app.session_state["segments-view"] = "Who moved"
    movers = without_errors(app.run()).dataframe[0].value
    counts = run.sweep.solution(run.k).rfm.moves.counts
    assert len(movers) == sum(counts[0][1:])
    assert set(movers["Segment before"]) == {"A · **x**"}
    assert movers["Total spend"].is_monotonic_decreasing


def test_rfm_is_not_offered_for_a_table_of_customers(workspace, customers):
    store_dataset(workspace, customers)
    assert "RFM groups" not in widget(visit("segments").selectbox, "Method").options
