"""The Segments page's words: its answer, and a card and a name for each segment."""

from functools import partial

import numpy as np
import streamlit as st

from churnlab.charts.style import SEGMENTS
from churnlab.data.schema import Outcome
from churnlab.segments.solutions import CLEAR_SILHOUETTE, Solution
from churnlab.text import percent
from churnlab.ui import parts, stored
from churnlab.workflows.segments import customer_segments
from churnlab.workspace.records import SegmentRun, StoredDataset


def answer(run: SegmentRun, dataset: StoredDataset) -> None:
    solution, outcome = run.sweep.solution(run.k), run.request.roles.outcome
    text = f"Your customers fall into {run.k} segments"
    if outcome is not None:
        rates = [profile.outcome_rate or 0.0 for profile in solution.profiles]
        top = Solution.letter(int(np.argmax(rates)))
        who = f"segment {top} has the highest" if max(rates) > min(rates) else "all have the same"
        text += f"; {who} {outcome.words.rate}, {percent(max(rates))}"
    suggested = run.sweep.suggested_k
    advice = f"{suggested} is the suggested number." if suggested == run.k else f"The suggested number is {suggested}."
    advice *= len(run.sweep.ks) > 1
    parts.headline(text, f"{_structure(solution)} {advice} {_blindness(run, dataset)} {run.sweep.caveats(run.k)}")


def _blindness(run: SegmentRun, dataset: StoredDataset) -> str:
    outcome = dataset.roles.outcome
    if outcome is None:
        return ""
    if outcome.column in [column.name for column in run.request.used_columns]:
        return "They were found before the outcome was chosen, and use it: search again."
    if run.request.roles.period:
        return "Sizes are today's; rates are those of customers who were in a segment before."
    return "The outcome was not used to find them."


def _structure(solution: Solution) -> str:
    silhouette = solution.silhouette
    if solution.weak:
        return (
            f"The structure is weak (silhouette {silhouette:.2f}): read these as handy slices, not as natural groups."
        )
    if silhouette < CLEAR_SILHOUETTE:
        return f"The structure is modest (silhouette {silhouette:.2f}): the segments shade into each other."
    return f"The segments are clearly apart (silhouette {silhouette:.2f})."


def cards(solution: Solution, outcome: Outcome | None) -> None:
    total, per_row = (
        sum(solution.sizes),
        4 if solution.k == 4 else min(solution.k, 3),
    )
    columns = [column for _ in range(0, solution.k, per_row) for column in st.columns(per_row)]
    for column, colour, title, profile in zip(columns, SEGMENTS, solution.titles, solution.profiles, strict=False):
        facts = f"**{profile.size:,}** customers ({profile.size / total:.0%})"
        if outcome is not None and profile.outcome_rate is not None:
            facts += f" · {outcome.words.rate} **{percent(profile.outcome_rate)}**"
        traits = [profile.traits[index] for index in profile.top[:3]]
        # The marks around the subject keep right-to-left text from reordering the numbers after it.
        lines = [
            f"\u2068{parts.md(t.subject)}\u2069 **{t.in_units(t.inside)}** :gray[(all:&nbsp;{t.in_units(t.overall)})]"
            for t in traits
        ]
        with column.container(border=True, height="stretch", gap="xsmall"):
            st.markdown(f'##### :color[●]{{foreground="{colour}"}} {parts.md(title)}', anchors=False)
            st.markdown(facts)
            st.markdown("  \n".join(f":small[{line}]" for line in lines))


def rename(run: SegmentRun) -> None:
    with st.popover("Rename segments", icon=":material/label:", key="rename-segments"):
        for index, profile in enumerate(run.sweep.solution(run.k).profiles):
            save = partial(stored.workspace().rename_segment, run.id, run.k, index)
            setting = parts.saved(f"segment-name-{run.id}-{run.k}-{index}", profile.given_name or "", save)
            st.text_input(
                f"Segment {Solution.letter(index)}", max_chars=60, placeholder=profile.name, width=420, **setting
            )


def download(run: SegmentRun, dataset_name: str) -> None:
    dataset = stored.dataset(run.request.dataset, run.request.roles)
    table = partial(customer_segments, stored.workspace(), run, dataset)
    parts.download("Download each customer's segment", table, f"{dataset_name} segments")
