"""The Segments page: stored choices, failed searches, and runs in earlier formats."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from churnlab.jobs.worker import run_job
from churnlab.progress import Progress
from churnlab.search.algorithms.cuckoo import Cuckoo
from churnlab.workflows.training.runs import run_segmentation
from churnlab.workspace.records.requests import SegmentRequest
from tests.support import (
    ROOT,
    store_dataset,
)
from tests.ui.pages import headline, open_page, visit, widget, without_errors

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
    with ThreadPoolExecutor() as pool:
        pool.submit(run_job, workspace, workspace.jobs.start_next(), Progress()).result()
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
