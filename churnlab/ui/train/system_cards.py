"""The Train page's cards, one for each published system, with the buttons that run it."""

import streamlit as st

from churnlab.charts.models.stages import describe_stages, draw_stages
from churnlab.models.catalogue import MODELS
from churnlab.models.entry import ModelEntry
from churnlab.models.published.systems import SYSTEMS
from churnlab.text import format_count, format_duration
from churnlab.ui import cache
from churnlab.ui.train.model_form import start_training
from churnlab.ui.widgets.text import escape_markdown
from churnlab.workspace.records.datasets import StoredDataset


def show(stored: StoredDataset) -> None:
    """Show the cards in one row."""
    columns = st.columns(len(SYSTEMS), gap="xsmall")
    for column, system in zip(columns, SYSTEMS.values(), strict=True):
        key = f"system-{system.name}"
        with column.container(border=True, height="stretch", gap="xsmall", key=key):
            _describe_system(system)
            _run_buttons(stored, system)


def _describe_system(system: ModelEntry) -> None:
    st.markdown(f"**{system.label}**  \n:small[:gray[{system.summary}]]")
    if summary := cache.rerun_summary(system.name):
        st.markdown(f":small[{escape_markdown(summary)}]")
    st.space("stretch")
    st.image(draw_stages(system.stages), width="stretch", alt=describe_stages(system.stages))


def _run_buttons(stored: StoredDataset, system: ModelEntry) -> None:
    """Show a button for the system alone, and one for the system and its paper's baselines."""
    baselines = [MODELS[name] for name in system.baselines]
    baseline_labels = ", ".join(baseline.label for baseline in baselines)
    total_seconds = system.budget + sum(baseline.budget for baseline in baselines)
    with st.container(horizontal=True, gap="xsmall", horizontal_alignment="distribute"):
        if st.button(
            "Run", key=f"run-{system.name}", help=f"Up to {format_duration(system.budget)}"
        ):
            start_training(stored, system.name)
        if st.button(
            f"With {format_count(len(baselines), 'baseline')}",
            key=f"all-{system.name}",
            help=f"{baseline_labels}. Up to {format_duration(total_seconds)} in all.",
        ):
            start_training(stored, system.name, with_baselines=True)
