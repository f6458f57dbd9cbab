"""The Train page's form, which starts a training job for any model of the catalogue.

The widgets are only drawn here. `_read_request` takes their values from the session by their keys,
so that Train also sees a value that was typed just before the click. Most widgets pass
`persist_state="session"`, so that they keep their values while another page is open.
"""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from churnlab.data.dataset import check_has_features
from churnlab.models.catalogue import EVERYDAY_MODELS, MODELS
from churnlab.models.classifiers.balancing import BALANCING_LABELS
from churnlab.models.entry import EPOCH, ModelEntry
from churnlab.models.features.selection import SelectionRecipe
from churnlab.models.published.systems import SYSTEMS
from churnlab.models.training.cluster.connection import configured_cluster_address
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.segments.catalogue import Preset
from churnlab.text import format_rough_duration, unique_labels
from churnlab.ui import cache
from churnlab.ui.widgets.controls import action_button, select_by_label
from churnlab.ui.widgets.jobs.submit import prepare_for_model, submit_jobs
from churnlab.ui.widgets.layout import Container
from churnlab.ui.widgets.text import escape_markdown
from churnlab.workflows.scoring.segments import open_segment_run
from churnlab.workflows.training.requests import segment_recipe, train_requests
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.requests import MAX_SEED, TrainRequest
from churnlab.workspace.records.runs import SegmentRun

_SECONDS_IN_A_DAY = 86_400
# In pixels. The longest system's name just fits, with its published one.
_MODEL_PICKER_WIDTH = 365
_OPTIMIZER_PICKER_WIDTH = 230


def show(stored: StoredDataset) -> None:
    """Show the form, and queue the job when Train is pressed."""
    with st.container(border=True, gap="xsmall"):
        # The places are made from top to bottom, but filled in the order in which the widgets
        # depend on each other.
        top_row = st.container(horizontal=True, vertical_alignment="bottom")
        notes_place = st.container()
        switches_row = st.container(horizontal=True)
        expert_place = st.expander("Expert settings", type="compact")

        entry = _pick_entry(top_row, expert_place)
        prepare_for_model(entry.name)
        with switches_row:
            _switches(stored, entry)
        entry_at_preset = entry.for_preset(_chosen_preset(entry, st.session_state.to_dict()))
        with expert_place:
            _expert_settings(entry_at_preset)
        with top_row:
            _search_settings(entry_at_preset)
            _pick_segment_run(stored)
            action_button(
                "Train",
                partial(_start_training, stored.id),
                key=f"train-{stored.id}",
                refusal_place=notes_place,
                type="primary",
                icon=":material/play_arrow:",
                width=130,
            )
        with notes_place:
            _show_notes(entry)
            # The two differ only if the paper's settings are chosen, which are slower.
            if entry_at_preset is not entry:
                _show_expected_time(stored)


def _start_training(dataset_id: str) -> None:
    # A copy, as a change of page would empty the form while this is at work.
    form = st.session_state.to_dict()
    workspace = cache.workspace()
    stored = workspace.dataset(dataset_id)
    check_has_features(stored.roles)
    request = _read_request(stored, form)
    if segment_run_id := form.get(_segments_key(stored)):
        segment_run = open_segment_run(workspace, segment_run_id)
        request = request.replace(segments=segment_recipe(segment_run, stored.roles))
    submit_jobs(request)


def _read_request(stored: StoredDataset, form: Mapping[str, Any]) -> TrainRequest:
    """Return the request that the form describes, without segments.

    A widget that does not apply to the model may still hold a value, which is ignored.
    """
    entry = MODELS[form["model"]]
    preset = _chosen_preset(entry, form)
    entry_at_preset = entry.for_preset(preset)
    learner = entry_at_preset.learner
    settings: dict[str, Any] = {
        "preset": preset,
        "optimizer": form.get(_optimizer_key(entry_at_preset), entry_at_preset.optimizer),
        "budget": form.get(_budget_key(entry_at_preset), _default_budget(entry_at_preset)),
        "trials": form["trials"],
        "seed": form["seed"],
        "balance": form["balance"],
    }
    if entry.selection is None and form.get("select-columns"):
        settings["selection"] = SelectionRecipe()
    if _can_read_orders(stored, entry):
        settings["read_orders"] = form.get("read-orders", True)
    if learner.step_name == EPOCH:
        settings["epochs"] = form.get("epochs")
    if "time_steps" in learner.fixed_settings:
        settings["time_steps"] = form.get("time-steps")
    (request,) = train_requests(stored, entry.name, with_baselines=False, **settings)
    return request


def _chosen_preset(entry: ModelEntry, form: Mapping[str, Any]) -> Preset:
    if entry.paper_preset is not None and form.get("published"):
        return "paper"
    return "quick"


def _can_read_orders(stored: StoredDataset, entry: ModelEntry) -> bool:
    return entry.learner.reads_orders and bool(stored.roles.order_column_names)


def _default_budget(entry: ModelEntry) -> int | None:
    return None if math.isinf(entry.budget) else int(entry.budget)


def _optimizer_key(entry: ModelEntry) -> str:
    return f"optimizer-{entry.optimizer}"


def _budget_key(entry: ModelEntry) -> str:
    return f"budget-{entry.budget}"


def _segments_key(stored: StoredDataset) -> str:
    return f"segments-as-column-{stored.id}"


def _pick_entry(picker_place: Container, expert_place: Container) -> ModelEntry:
    """Show the choice of model, and the expert's switch that makes it list every model."""
    lists_baselines = expert_place.toggle(
        "List the papers' baselines under Model", key="list-baselines", persist_state="session"
    )
    if lists_baselines:
        names = list(MODELS)
    else:
        auto, *other_everyday_models = EVERYDAY_MODELS
        names = [auto.name, *SYSTEMS, *(entry.name for entry in other_everyday_models)]
    picked_name = picker_place.selectbox(
        "Model",
        names,
        format_func=lambda name: MODELS[name].full_label,
        key="model",
        width=_MODEL_PICKER_WIDTH,
        persist_state="session",
    )
    return MODELS[picked_name]


def _switches(stored: StoredDataset, entry: ModelEntry) -> None:
    """Show those switches that apply to the model."""
    # A model with a feature selection of its own cannot be given another.
    if entry.selection is None:
        st.toggle(
            "Keep only the columns that earn their place",
            help=(
                "Archimedes feature selection, in up to half of the budget. Simpler, and often a "
                "bit less accurate."
            ),
            key="select-columns",
            persist_state="session",
        )
    if entry.paper_preset is not None:
        st.toggle(
            "Published settings",
            help=(
                "These are the paper's settings where it gives them, and ours where it does not. "
                "They are slower, and seldom more accurate."
            ),
            key="published",
            persist_state="session",
        )
    if _can_read_orders(stored, entry):
        steps = "months" if stored.roles.order_columns[0].from_events else "orders"
        st.toggle(
            f"Read each customer's {steps}",
            value=True,
            help=(
                f"Recurrent layers then read a customer's last {steps} in turn, as well as the "
                "summary figures."
            ),
            key="read-orders",
            persist_state="session",
        )


def _expert_settings(entry: ModelEntry) -> None:
    """Show the settings that few analysts need, beside the ranges that the search tries."""
    learner = entry.learner
    left, right = st.columns(2)
    if learner.space:
        ranges = [(dimension.label, dimension.describe()) for dimension in learner.space]
        table = pd.DataFrame(ranges, columns=["Tuned setting", "Range"])
        right.table(table, hide_index=True, border="horizontal")
    first, second = left.columns(2)
    first.number_input(
        "Candidates to try",
        min_value=1,
        max_value=100_000,
        value=None,
        placeholder="As many as help",
        help="The budget still applies.",
        key="trials",
    )
    second.number_input(
        "Seed",
        min_value=0,
        max_value=MAX_SEED,
        value=0,
        help="The same seed and candidates give the same model.",
        key="seed",
    )
    first.selectbox(
        "Balance the outcomes",
        [None, *BALANCING_LABELS],
        format_func=lambda name: BALANCING_LABELS[name] if name else "No",
        help=(
            "In training rows only. Probabilities are then put back to the file's rate. It seldom "
            "raises AUC."
        ),
        key="balance",
    )
    if learner.step_name == EPOCH:
        second.number_input(
            "Most epochs",
            min_value=1,
            max_value=10_000,
            value=None,
            placeholder=str(learner.fixed_settings.get("steps", "Its own")),
            key="epochs",
        )
    if "time_steps" in learner.fixed_settings:
        first.number_input(
            "Time steps",
            min_value=0,
            max_value=1000,
            value=None,
            placeholder=str(learner.fixed_settings["time_steps"]),
            help="The columns are read in so many steps. With 0, each step has one column.",
            key="time-steps",
        )


def _search_settings(entry: ModelEntry) -> None:
    """Show the choice of optimizer and the time budget.

    Each widget's key includes the model's default value. So the widget resets for a model with
    another default, and a change is remembered for all models with the same one.
    """
    summaries = [f"**{optimizer.label}.** {optimizer.summary}" for optimizer in OPTIMIZERS.values()]
    select_by_label(
        "Tuning",
        {name: optimizer.full_label for name, optimizer in OPTIMIZERS.items()},
        entry.optimizer,
        key=_optimizer_key(entry),
        help="\n\n".join(summaries),
        disabled=not entry.learner.space,
        persist_state="session",
        width=_OPTIMIZER_PICKER_WIDTH,
    )
    st.number_input(
        "Time budget in seconds",
        min_value=10,
        max_value=_SECONDS_IN_A_DAY,
        value=_default_budget(entry),
        step=10,
        help="For the whole run. A search that stops gaining ends sooner.",
        placeholder="No limit",
        key=_budget_key(entry),
        persist_state="session",
    )


def _pick_segment_run(stored: StoredDataset) -> None:
    """Show the choice of a segmentation to give to the model as one more column."""
    runs = {run.id: run for run in cache.workspace().runs(stored.id) if isinstance(run, SegmentRun)}
    run_labels = {run.id: f"{run.name} ({run.k})" for run in runs.values()}
    select_by_label(
        "Segments as a column",
        unique_labels({"": "Not used"} | run_labels),
        selected="",
        disabled=not runs,
        help="The segments are found again from training rows alone, so the test stays fair.",
        key=_segments_key(stored),
    )


def _show_notes(entry: ModelEntry) -> None:
    """Say what the model is, and whether training rows will leave this computer."""
    st.caption(entry.summary)
    if address := configured_cluster_address():
        note = f"Searches run on the cluster at {address}, which is sent the training rows."
        st.caption(escape_markdown(note))


def _show_expected_time(stored: StoredDataset) -> None:
    request = _read_request(stored, st.session_state.to_dict())
    duration = format_rough_duration(cache.expected_seconds(request))
    st.info(f"With the published settings this takes {duration} here.", icon=":material/schedule:")
