"""Which model, and how long may it take?"""

import pandas as pd
import streamlit as st

from churnlab.data.dataset import check_usable
from churnlab.models.catalogue import MODELS
from churnlab.models.selection import SelectionRecipe
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.text import distinct_names
from churnlab.ui import jobs, parts, shell, stored
from churnlab.workflows.runs import segment_recipe
from churnlab.workspace.records import DEFAULT_BUDGET, LARGEST_SEED, SegmentRun, TrainRequest

current, _ = shell.enter_with_dataset()
outcome = shell.required_outcome(current)
found = {run.id: run for run in stored.workspace().runs(current.id) if isinstance(run, SegmentRun)}

tested = "The latest period" if current.roles.period and not current.roles.built_from else "A fifth of the customers"
parts.headline(
    f"Train a model of who will {outcome.words.verb}",
    f"{tested} is set aside for the test. The work runs in the background, also if you close this tab.",
)
with st.container(border=True, gap="xsmall"):
    with st.container(horizontal=True, vertical_alignment="bottom"):
        model = st.selectbox(
            "Model", list(MODELS), format_func=lambda name: MODELS[name].label, key="model", persist_state="session"
        )
        optimizer = st.selectbox(
            "Tuning",
            list(OPTIMIZERS),
            format_func=lambda name: OPTIMIZERS[name].label,
            help="\n\n".join(f"**{entry.label}.** {entry.summary}" for entry in OPTIMIZERS.values()),
            key="optimizer",
            persist_state="session",
        )
        budget = st.number_input(
            "Time budget in seconds",
            10,
            86_400,
            int(DEFAULT_BUDGET),
            10,
            help="For the whole run. A search that stops gaining ends sooner.",
            key="budget",
            persist_state="session",
        )
        labels = distinct_names({"": "Not used"} | {run.id: f"{run.name} ({run.k})" for run in found.values()})
        segments = st.selectbox(
            "Segments as a column",
            list(labels),
            format_func=labels.__getitem__,
            disabled=not found,
            help="The segments are found again from training rows alone, so the test stays fair.",
        )
        start = st.button("Train", f"train-{current.id}", type="primary", icon=":material/play_arrow:", width=130)
    st.caption(MODELS[model].summary)
    choose = st.toggle(
        "Keep only the columns that earn their place",
        help="Archimedes feature selection, in up to half of the budget. Simpler, and often a bit less accurate.",
        key="select-columns",
        persist_state="session",
    )
    with st.expander("Expert settings", type="compact"):
        left, right = st.columns(2)
        trials = left.number_input(
            "Candidates to try", 1, 100_000, None, placeholder="As many as help", help="The budget still applies."
        )
        seed = left.number_input("Seed", 0, LARGEST_SEED, 0, help="The same seed and candidates give the same model.")
        ranges = [(axis.label, axis.describe()) for axis in MODELS[model].tuned.space]
        right.table(pd.DataFrame(ranges, columns=["Tuned setting", "Range"]), hide_index=True, border="horizontal")

if start:
    check_usable(current.roles)
    recipe = segment_recipe(found[segments], current.roles) if segments else None
    settings: dict[str, object] = {
        "model": model,
        "optimizer": optimizer,
        "budget": budget,
        "trials": trials,
        "seed": seed,
    }
    settings["selection"] = SelectionRecipe() if choose else None
    jobs.submit(
        TrainRequest.model_validate({"dataset": current.id, "roles": current.roles, "segments": recipe, **settings})
    )
    st.rerun()

jobs.panel(current)
