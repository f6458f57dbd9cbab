"""The Train page's ways to start a job: a card for each published system, and a form for any model."""

from typing import Any

import pandas as pd
import streamlit as st

from churnlab.charts.models import stages
from churnlab.data.dataset import check_has_features
from churnlab.models.catalogue import EVERYDAY_MODELS, MODELS
from churnlab.models.classifiers.balancing import BALANCING_LABELS
from churnlab.models.entry import EPOCH, ModelEntry
from churnlab.models.features.selection import SelectionRecipe
from churnlab.models.published.systems import SYSTEMS
from churnlab.models.training.cluster.connection import configured_cluster_address
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.text import format_count, format_duration, format_rough_duration, unique_labels
from churnlab.ui import cache, parts
from churnlab.ui.widgets import jobs
from churnlab.workflows.training.runs import segment_recipe, train_requests
from churnlab.workspace.records.datasets import MAX_SEED, SegmentRun, StoredDataset

_KEPT: dict[str, Any] = {"persist_state": "session"}


def systems(current: StoredDataset) -> None:
    for column, entry in zip(st.columns(len(SYSTEMS), gap="xsmall"), SYSTEMS.values(), strict=True):
        with column.container(
            border=True, height="stretch", gap="xsmall", key=f"system-{entry.name}"
        ):
            st.markdown(f"**{entry.label}**  \n:small[:gray[{entry.summary}]]")
            if advice := cache.advice_on(entry.name):
                st.markdown(f":small[{parts.escape_markdown(advice)}]")
            st.space("stretch")
            st.image(
                stages.draw_stages(entry.stages),
                width="stretch",
                alt=stages.describe_stages(entry.stages),
            )
            others = [MODELS[name] for name in entry.baselines]
            seconds = entry.budget + sum(other.budget for other in others)
            with st.container(horizontal=True, gap="xsmall", horizontal_alignment="distribute"):
                if st.button(
                    "Run", f"run-{entry.name}", help=f"Up to {format_duration(entry.budget)}"
                ):
                    _start(current, entry.name)
                about = f"{', '.join(other.label for other in others)}. Up to {format_duration(seconds)} in all."
                if st.button(
                    f"With {format_count(len(others), 'baseline')}", f"all-{entry.name}", about
                ):
                    _start(current, entry.name, with_baselines=True)


def form(current: StoredDataset) -> None:
    with st.container(border=True, gap="xsmall"):
        top, about = st.container(horizontal=True, vertical_alignment="bottom"), st.container()
        switches, expert = (
            st.container(horizontal=True),
            st.expander("Expert settings", type="compact"),
        )
        everything = expert.toggle(
            "List the papers' baselines under Model", key="list-baselines", **_KEPT
        )
        names = (
            list(MODELS)
            if everything
            else [EVERYDAY_MODELS[0].name, *SYSTEMS, *(entry.name for entry in EVERYDAY_MODELS[1:])]
        )
        entry = MODELS[
            top.selectbox(
                "Model", names, format_func=lambda name: MODELS[name].label, key="model", **_KEPT
            )
        ]
        with switches:
            settings = _switches(current, entry)
        preset = entry.for_preset(settings["preset"])
        with expert:
            settings |= _expert(preset)
        with top:
            settings |= _search(preset)
            segments = _segments(current)
            start = st.button(
                "Train",
                f"train-{current.id}",
                type="primary",
                icon=":material/play_arrow:",
                width=130,
            )
        about.caption(entry.summary)
        if address := configured_cluster_address():
            about.caption(
                parts.escape_markdown(
                    f"Searches run on the cluster at {address}, which is sent the training rows."
                )
            )
        if preset is not entry:
            seconds = cache.expected_seconds(
                train_requests(current, entry.name, False, **settings)[0]
            )
            about.info(
                f"With the published settings this takes {format_rough_duration(seconds)} here.",
                icon=":material/schedule:",
            )
    if start:
        _start(
            current,
            entry.name,
            **settings,
            segments=segment_recipe(segments, current.roles) if segments else None,
        )


def _start(
    current: StoredDataset, model: str, with_baselines: bool = False, **settings: Any
) -> None:
    check_has_features(current.roles)
    jobs.submit(*train_requests(current, model, with_baselines, **settings))
    st.rerun()


def _search(entry: ModelEntry) -> dict[str, Any]:
    """Each widget is remembered for all models with the same default."""
    optimizer = st.selectbox(
        "Tuning",
        list(OPTIMIZERS),
        list(OPTIMIZERS).index(entry.optimizer),
        lambda name: OPTIMIZERS[name].label,
        f"optimizer-{entry.optimizer}",
        "\n\n".join(f"**{one.label}.** {one.summary}" for one in OPTIMIZERS.values()),
        disabled=not entry.learner.space,
        **_KEPT,
    )
    budget = st.number_input(
        "Time budget in seconds",
        10,
        86_400,
        None if entry.budget == float("inf") else int(entry.budget),
        10,
        help="For the whole run. A search that stops gaining ends sooner.",
        placeholder="No limit",
        key=f"budget-{entry.budget}",
        **_KEPT,
    )
    return {"optimizer": optimizer, "budget": budget}


def _segments(current: StoredDataset) -> SegmentRun | None:
    found = {
        run.id: run for run in cache.workspace().runs(current.id) if isinstance(run, SegmentRun)
    }
    labels = unique_labels(
        {"": "Not used"} | {run.id: f"{run.name} ({run.k})" for run in found.values()}
    )
    about = "The segments are found again from training rows alone, so the test stays fair."
    name = "Segments as a column"
    return found.get(
        st.selectbox(
            name, list(labels), format_func=labels.__getitem__, disabled=not found, help=about
        )
    )


def _switches(current: StoredDataset, entry: ModelEntry) -> dict[str, Any]:
    choose = entry.selection is None and st.toggle(
        "Keep only the columns that earn their place",
        help="Archimedes feature selection, in up to half of the budget. Simpler, and often a bit less accurate.",
        key="select-columns",
        **_KEPT,
    )
    about = "As the paper gives them. Slower, and seldom more accurate."
    paper = entry.paper_preset is not None and st.toggle(
        "Published settings", help=about, key="published", **_KEPT
    )
    about = "Recurrent layers then read a customer's last orders in turn, as well as the summary figures."
    offered = entry.learner.reads_orders and current.roles.order_column_names
    orders = not offered or st.toggle(
        "Read each customer's orders", True, "read-orders", about, **_KEPT
    )
    selection = SelectionRecipe() if choose else None
    return {"selection": selection, "preset": "paper" if paper else "quick", "read_orders": orders}


def _expert(entry: ModelEntry) -> dict[str, Any]:
    (left, right), learner = st.columns(2), entry.learner
    if learner.space:
        ranges = pd.DataFrame(
            [(a.label, a.describe()) for a in learner.space], columns=["Tuned setting", "Range"]
        )
        right.table(ranges, hide_index=True, border="horizontal")
    first, second = left.columns(2)
    settings: dict[str, Any] = {
        "trials": first.number_input(
            "Candidates to try",
            1,
            100_000,
            None,
            placeholder="As many as help",
            help="The budget still applies.",
        ),
        "seed": second.number_input(
            "Seed", 0, MAX_SEED, 0, help="The same seed and candidates give the same model."
        ),
        "balance": first.selectbox(
            "Balance the outcomes",
            [None, *BALANCING_LABELS],
            format_func=lambda name: BALANCING_LABELS[name] if name else "No",
            help="In training rows only. Probabilities are then put back to the file's rate. It seldom raises AUC.",
        ),
    }
    if learner.step_name == EPOCH:
        own = f"{learner.fixed_settings.get('steps', 'Its own')}"
        settings["epochs"] = second.number_input("Most epochs", 1, 10_000, None, placeholder=own)
    if "time_steps" in learner.fixed_settings:
        about = "The columns are read in so many steps. With 0, each step has one column."
        own = f"{learner.fixed_settings['time_steps']}"
        settings["time_steps"] = first.number_input(
            "Time steps", 0, 1000, None, placeholder=own, help=about
        )
    return settings
