"""The Segments page's tab for putting the customers of another file into the segments."""

from collections.abc import Sequence

import numpy as np
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from churnlab.charts.segment_details import new_shares
from churnlab.data.origin import Reading
from churnlab.data.table import Table
from churnlab.segments.solutions import Solution
from churnlab.text import counted
from churnlab.ui import asking, parts, stored
from churnlab.workflows.scoring import read_for_scoring
from churnlab.workflows.segments import assign
from churnlab.workspace.records import SegmentRun, StoredDataset


def show(run: SegmentRun, dataset: StoredDataset) -> None:
    label = "A file with the same columns, such as next month's. It is not stored, and the segments do not change."
    uploaded = st.file_uploader(label, accept_multiple_files=True, key=f"assign-{dataset.id}")
    if not uploaded:
        return
    key = asking.key_of(uploaded)
    table = asking.answered(key, Reading(), lambda reading: _read(run.id, key, reading.model_dump_json(), uploaded))
    if table is None:
        return
    old = stored.dataset(run.request.dataset, run.request.roles)
    assigned, solution = assign(stored.workspace(), run, old, table), run.sweep.solution(run.k)
    counts = np.array([(assigned["segment"] == Solution.letter(index)).sum() for index in range(run.k)])
    customers = counted(counts.sum(), "customer")
    parts.download(f"Download the segments of {customers}", lambda: assigned, "new segments", type="primary")
    if blank := len(assigned) - counts.sum():
        st.caption(f"Without a segment, as every column that is used is empty: {counted(blank, 'row')}.")
    if counts.any():
        parts.show(new_shares(solution, counts, f"{uploaded[0].name} · {customers} · {run.name}"))


@st.cache_resource(show_spinner="Reading", max_entries=1, ttl=600)
def _read(run_id: str, files_key: str, reading: str, _uploaded: Sequence[UploadedFile]) -> Table:
    with asking.on_disk(_uploaded) as files:
        return read_for_scoring(stored.workspace(), run_id, files, Reading.model_validate_json(reading))
