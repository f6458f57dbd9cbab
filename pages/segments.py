"""What kinds of customer do I have?"""

import streamlit as st

from churnlab.charts import segments as charts
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.text import distinct_names
from churnlab.ui import jobs, parts, segment_cards, shell, stored
from churnlab.workspace.records import SegmentRun

current, toolbar = shell.enter_with_dataset()
workspace = stored.workspace()
runs = {run.id: run for run in reversed(workspace.runs(current.id)) if isinstance(run, SegmentRun)}

if not runs:
    jobs.wait_or_explain(current, "segment", "Your segments are")
    parts.headline("No segments yet", "Segments are groups of similar customers. Finding them takes a few seconds.")
    segment_cards.search_form(current)
    st.stop()

# The choice is tied to the newest run, so that a new search shows as soon as it is done.
newest = next(iter(runs))
choice = f"segmentation-{newest}"
if (linked := st.query_params.pop("run", None)) in runs:
    st.session_state[choice] = linked
run = runs.get(st.session_state.get(choice, newest), runs[newest])
with toolbar:
    if len(runs) > 1:
        names = distinct_names({key: other.name for key, other in runs.items()})
        setting = parts.saved("segmentation-box", run.id, lambda picked: st.session_state.update({choice: picked}))
        st.selectbox(
            "Segmentation", names, format_func=names.__getitem__, label_visibility="collapsed", width=170, **setting
        )
    with st.popover("Search again", icon=":material/refresh:"):
        segment_cards.search_form(current)
    parts.manage_run(run)

segment_cards.answer(run, current)
solution, tables, outcome = run.sweep.solution(run.k), stored.sweep_tables(run.id), run.request.roles.outcome
with st.container(horizontal=True, vertical_alignment="center"):
    st.markdown("Number of segments", width="content")
    setting = parts.saved(f"k-{run.id}", run.k, lambda k: workspace.update_run(run.id, k=k))
    ks = [other.k for other in run.sweep.solutions]
    st.segmented_control("Number of segments", ks, required=True, label_visibility="collapsed", **setting)
    st.space("stretch")
    segment_cards.download(run, current.name)
segment_cards.cards(solution, outcome)

rows, shown = sum(profile.size for profile in solution.profiles), len(tables.sample)
method = f"{current.name} · {SEGMENT_METHODS[run.request.method].label}"
source = f"{method} · all {rows:,} customers"
sampled = source if shown == rows else f"{method} · a sample of {shown:,} of {rows:,} customers"

parts.side_by_side(
    charts.segment_outcomes(solution, outcome, source), charts.segment_map(run.sweep, solution, tables, source)
)
parts.show(charts.profile_grid(solution, source))
st.subheader("How many segments, and how distinct?", anchor=False)
parts.side_by_side(charts.elbow(run.sweep, run.k, source), charts.silhouette_by_k(run.sweep, run.k, sampled))
left, right = st.columns(2)
with left:
    parts.show(charts.silhouette_by_segment(solution, tables, sampled))
right.markdown(
    "**The elbow** is where one more segment stops explaining much more.\n\n"
    "**A customer's silhouette** is near 1 deep inside a segment, 0 on a border, and negative where another segment "
    "fits better. A mean of 0.25 or less is weak, and one over 0.5 is clear.\n\n"
    "**The suggested number** has the best mean silhouette without a segment of under 1% of customers. Where several "
    "are about as good, or all are weak, it is the one nearest the elbow."
)
