"""The tab "Who moved": the moves between RFM groups, and the lists of those who made them."""

from functools import partial

import streamlit as st

from churnlab.charts.segments.rfm import plot_rfm_moves
from churnlab.report.wording import rfm_words
from churnlab.segments.rfm.groups import GROUP_COUNT
from churnlab.segments.rfm.moves import earlier_labels
from churnlab.text import format_count
from churnlab.ui import cache
from churnlab.ui.widgets.charts import show_chart
from churnlab.ui.widgets.controls import select_by_label
from churnlab.ui.widgets.downloads import table_button
from churnlab.ui.widgets.text import escape_markdown
from churnlab.workflows.scoring.rfm_moves import CustomerMoves, moves_since_cutoff
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.runs import SegmentRun

_PREVIEW_ROWS = 100
_ANY_GROUP = "any"
_PICKER_WIDTH = 260


def show(run: SegmentRun, stored: StoredDataset) -> None:
    """Show the moves from the dataset's latest cut-off to its as-of day."""
    tables = cache.sweep_tables(run.id)
    moves = moves_since_cutoff(cache.workspace(), run, cache.run_dataset(run), tables)
    if moves is None:
        st.info(
            "This log has no earlier day to compare with. Drop a later log on “Assign a new file” "
            "to see who has moved since."
        )
        return
    show_moves(moves, f"{stored.name} · {run.request.method_label}", key=f"moves-{run.id}")


def show_moves(moves: CustomerMoves, caption: str, key: str) -> None:
    """Chart the moves, and list the customers of any of them. `key` starts the widgets' keys."""
    solution = moves.solution
    st.markdown(escape_markdown(rfm_words.moves_detail(moves.counts)))
    title = rfm_words.moves_headline(solution, moves.counts)
    show_chart(plot_rfm_moves(solution, moves.counts, title, caption))

    st.subheader("Who are they?", anchor=False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        labels = earlier_labels(solution.titles)
        counts = moves.counts.matrix
        earlier = {group: label for group, label in enumerate(labels) if counts[group].any()}
        later = {group: labels[group] for group in range(GROUP_COUNT) if counts[:, group].any()}
        before = _pick_group("Moved from", earlier, f"{key}-from")
        after = _pick_group("Moved to", later, f"{key}-to")
        rows = moves.rows(before, after)
        table_button(
            f"Download {format_count(len(rows), 'customer')}",
            partial(moves.full_list, rows),
            "moved customers",
            key=f"{key}-download",
            disabled=rows.empty,
        )
    if rows.empty:
        st.caption("Nobody made this move.")
        return
    preview = moves.preview(rows[:_PREVIEW_ROWS])
    formats = {
        heading: st.column_config.NumberColumn(format="%,.0f")
        for heading in preview.select_dtypes("number")
    }
    st.dataframe(preview, hide_index=True, column_config=formats)
    if len(rows) > _PREVIEW_ROWS:
        st.caption(f"These are the {_PREVIEW_ROWS} who have bought most. The download has all.")


def _pick_group(label: str, groups: dict[int, str], key: str) -> int | None:
    """Show a choice of groups, and return the picked one's number, or None for any."""
    options = {_ANY_GROUP: "Any group"} | {str(group): groups[group] for group in groups}
    picked = select_by_label(label, options, _ANY_GROUP, key=key, width=_PICKER_WIDTH)
    return None if picked == _ANY_GROUP else int(picked)
