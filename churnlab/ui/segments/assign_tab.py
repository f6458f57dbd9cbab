"""The tab "Assign a new file": putting the customers of another file into the segments."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import streamlit as st
from streamlit.typing import UploadedFile

from churnlab.charts.segments.details import plot_new_file_shares
from churnlab.data.origin import ReadOptions
from churnlab.data.table import Table
from churnlab.text import format_count
from churnlab.ui import cache
from churnlab.ui.segments.moves_tab import show_moves
from churnlab.ui.widgets.charts import show_chart
from churnlab.ui.widgets.downloads import table_button
from churnlab.ui.widgets.uploads import answers_key_for, run_with_questions, temporary_files
from churnlab.workflows.scoring.rfm_moves import moves_to_later_file
from churnlab.workflows.scoring.scores import read_for_scoring
from churnlab.workflows.scoring.segment_lists import new_customer_list
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.runs import SegmentRun


def show(run: SegmentRun, stored: StoredDataset) -> None:
    """Show an uploader and, once its files are read, their segments as a download and a chart."""
    uploaded = st.file_uploader(
        "A file with the same columns, such as next month's. It is not stored, and the segments do "
        "not change.",
        accept_multiple_files=True,
        key=f"assign-{stored.id}",
    )
    if not uploaded:
        return
    files_key = answers_key_for(uploaded)

    def read(options: ReadOptions) -> Table:
        return _read_table(run.id, files_key, options.model_dump_json(), uploaded)

    table = run_with_questions(files_key, ReadOptions(), read)
    if table is None:
        return
    if run.request.is_rfm:
        _show_rfm_assignment(run, table, file_name=uploaded[0].name)
    else:
        _show_assignment(run, table, file_name=uploaded[0].name)


def _show_rfm_assignment(run: SegmentRun, table: Table, file_name: str) -> None:
    """Offer the later log's groups for download, and show who has moved since the first log."""
    follow = partial(moves_to_later_file, cache.workspace(), run, cache.run_dataset(run), table)
    # The table keeps the result, so that picking another move does not match the files again.
    moves = table.memo("rfm moves", follow, depends_on=(run.id, run.sweep.solution(run.k).names))
    customers = format_count(len(moves.groups), "customer")
    table_button(
        f"Download the segments of {customers}", moves.customer_list, "new segments", type="primary"
    )
    show_moves(moves, f"{file_name} · {run.name}", key=f"later-moves-{run.id}")


def _show_assignment(run: SegmentRun, table: Table, file_name: str) -> None:
    assigned = new_customer_list(cache.workspace(), run, cache.run_dataset(run), table)
    solution = run.sweep.solution(run.k)
    sizes = np.array([(assigned["Segment"] == title).sum() for title in solution.titles])
    customers = format_count(sizes.sum(), "customer")
    table_button(
        f"Download the segments of {customers}", lambda: assigned, "new segments", type="primary"
    )
    if unassigned_count := len(assigned) - sizes.sum():
        rows = format_count(unassigned_count, "row")
        st.caption(f"Without a segment, as every column that is used is empty: {rows}.")
    if sizes.any():
        caption = f"{file_name} · {customers} · {run.name}"
        show_chart(plot_new_file_shares(solution, sizes, caption))


@st.cache_resource(show_spinner="Reading", max_entries=1, ttl=600)
def _read_table(
    run_id: str, files_key: str, options_json: str, _uploaded: Sequence[UploadedFile]
) -> Table:
    """Read the upload once, and not again after every click on the page.

    The underscore keeps Streamlit from hashing the files, so `files_key` is their cache key.
    """
    options = ReadOptions.model_validate_json(options_json)
    with temporary_files(_uploaded) as files:
        return read_for_scoring(cache.workspace(), run_id, files, options)
