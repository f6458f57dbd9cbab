"""The Segments page's tab for putting the customers of another file into the segments."""

from collections.abc import Sequence

import numpy as np
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from churnlab.charts.segments.details import plot_new_file_shares
from churnlab.data.origin import ReadOptions
from churnlab.data.table import Table
from churnlab.segments.solutions import SegmentSolution
from churnlab.text import format_count
from churnlab.ui import cache, parts
from churnlab.ui.widgets import uploads
from churnlab.workflows.scoring.scores import read_for_scoring
from churnlab.workflows.scoring.segments import assign_segments
from churnlab.workspace.records.datasets import SegmentRun, StoredDataset


def show(run: SegmentRun, dataset: StoredDataset) -> None:
    label = "A file with the same columns, such as next month's. It is not stored, and the segments do not change."
    uploaded = st.file_uploader(label, accept_multiple_files=True, key=f"assign-{dataset.id}")
    if not uploaded:
        return
    key = uploads.answers_key_for(uploaded)
    table = uploads.run_with_questions(
        key, ReadOptions(), lambda reading: _read(run.id, key, reading.model_dump_json(), uploaded)
    )
    if table is None:
        return
    old = cache.dataset(run.request.dataset, run.request.roles)
    assigned, solution = (
        assign_segments(cache.workspace(), run, old, table),
        run.sweep.solution(run.k),
    )
    counts = np.array(
        [(assigned["segment"] == SegmentSolution.letter(index)).sum() for index in range(run.k)]
    )
    customers = format_count(counts.sum(), "customer")
    parts.table_button(
        f"Download the segments of {customers}", lambda: assigned, "new segments", type="primary"
    )
    if blank := len(assigned) - counts.sum():
        st.caption(
            f"Without a segment, as every column that is used is empty: {format_count(blank, 'row')}."
        )
    if counts.any():
        parts.show_chart(
            plot_new_file_shares(solution, counts, f"{uploaded[0].name} · {customers} · {run.name}")
        )


@st.cache_resource(show_spinner="Reading", max_entries=1, ttl=600)
def _read(run_id: str, files_key: str, reading: str, _uploaded: Sequence[UploadedFile]) -> Table:
    with uploads.temporary_files(_uploaded) as files:
        return read_for_scoring(
            cache.workspace(), run_id, files, ReadOptions.model_validate_json(reading)
        )
