"""The top of the New data page: the uploader, and a later file's headline and key figures."""

import streamlit as st

from churnlab.data.files.input_file import InputFile
from churnlab.data.matching import NO_MATCH
from churnlab.data.origin import ReadOptions
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import format_count, format_percent, quote_names
from churnlab.ui import cache
from churnlab.ui.widgets.controls import action_button, autosave, rename_or_delete
from churnlab.ui.widgets.file_picker import select_file
from churnlab.ui.widgets.jobs.submit import submit_jobs
from churnlab.ui.widgets.layout import Container, page_path
from churnlab.ui.widgets.text import headline, key_figures
from churnlab.ui.widgets.uploads import upload_and_store
from churnlab.value.base_rate import shift_to_true_rate
from churnlab.workflows.datasets.exports import newest_export
from churnlab.workflows.projects.retraining import add_newest_export, requests_as_before
from churnlab.workflows.scoring import later_files
from churnlab.workflows.scoring.customers import ScoredCustomers, ScoringModel
from churnlab.workflows.scoring.later_performance import missing_from_later_file
from churnlab.workspace.records.datasets import LaterFile, StoredDataset

ABSENT_HAVE_LEFT = "Those who are no longer in the file have left"
_TRAINING_KEY = "has-started-on-newest"


def uploader(label: str, model: ScoringModel) -> None:
    """Show an uploader that stores a later file with the model's dataset, and selects it."""

    def store(files: list[InputFile], options: ReadOptions) -> None:
        customers = later_files.read_later_customers(model, files, options)
        if not customers.is_later:
            raise InputError(
                "This is the file that the model learned from. Its scores are on the Value page."
            )
        customers.check_outcomes()
        later_files.store_later_upload(customers, files, options)
        select_file(model.dataset_id, customers.table_hash)

    upload_and_store(label, f"later-{model.dataset_id}", ReadOptions(), store)


def ask_for_file(model: ScoringModel) -> None:
    """Say what kind of file the page takes, and show the uploader for the first one."""
    hint = model.dataset.source.later_file_hint
    headline(
        "Score next month's file",
        f"{hint}. You get each customer's score, and see what has changed.",
    )
    uploader("It is stored with this dataset, and campaigns can be drawn from it.", model)


def train_on_newest_button(
    stored: StoredDataset, file: LaterFile, refusal_place: Container
) -> None:
    """Show the button that trains on a later file with all choices so far, if it is the newest."""
    workspace = cache.workspace()
    is_current = workspace.projects.of(stored.id).current == stored.id
    if not is_current or newest_export(workspace, stored).later_file != file:
        return

    def train() -> None:
        earlier = workspace.dataset(stored.id)
        with st.spinner("Reading", show_time=True):
            newest = add_newest_export(workspace, earlier)
        submit_jobs(*requests_as_before(workspace, newest, earlier))
        st.session_state[_TRAINING_KEY] = True

    action_button(
        "Train on the newest",
        train,
        key=f"train-on-{file.id}",
        refusal_place=refusal_place,
        icon=":material/model_training:",
        help="Your roles, assumptions, campaigns and opt-outs are kept, and so is the last model.",
    )


def follow_training() -> None:
    """Go on to Results if Train on the newest has just been pressed, which removes its button."""
    if st.session_state.pop(_TRAINING_KEY, False):
        st.switch_page(page_path("results"))


def rename_or_delete_file(file: LaterFile) -> None:
    """Show the popover that renames or deletes a later file."""
    workspace = cache.workspace()
    rename_or_delete(
        "file",
        file.id,
        file.name,
        rename=lambda name: workspace.later_files.update(file, name=name),
        delete=lambda: later_files.delete_later_file(workspace, file),
        warning="It goes for good, with what it says about who has left or opted out",
        taken_names=[other.name for other in workspace.later_files.undamaged(file.dataset)],
    )


def headline_if_not_comparable(customers: ScoredCustomers, is_drift_accepted: bool) -> bool:
    """If a column may have changed its meaning, such as its unit, say so. Return whether it has."""
    if is_drift_accepted or all(drift.state != "broken" for drift in customers.drifts):
        return False
    count = format_count(customers.dataset.customer_count, "customer")
    headline(
        "This file cannot be compared with the first as it is", f"{customers.name} has {count}."
    )
    return True


def show_headline(customers: ScoredCustomers) -> None:
    """Say how many customers were scored, and which columns differ from the first file's."""
    changed = [drift for drift in customers.drifts if drift.state != "steady"]
    dataset = customers.dataset
    count = format_count(dataset.customer_count, "customer")
    if dataset.source.is_dated:
        count = format_count(len(dataset.active_rows), "active customer")
    if changed:
        labels = quote_names((drift.column.label for drift in changed), max_names=3)
        verb = "has" if len(changed) == 1 else "have"
        headline(
            f"Scored {count}; {labels} {verb} changed",
            f"{changed[0].sentence} Scores are less sure for customers unlike the first ones. If "
            "it lasts, train again.",
        )
    else:
        headline(
            f"Scored {count}; the file looks like the first",
            f"None of the {len(customers.drifts)} columns in use has clearly changed.",
        )


def show_key_figures(customers: ScoredCustomers) -> None:
    """Show the mean probability in both files and, if both have IDs, who is new and who is gone."""
    model = customers.model
    words = model.outcome.words
    mean_label = f"Average {words.chance}"
    if model.window:
        mean_label += f" {model.window.ahead_text}"
    mean_help = f"Of those who {words.remaining}."
    first = model.training_customers
    first_mean = _mean_probability(first, first.was_inactive)
    figures = [
        (mean_label, _mean_probability(customers, customers.is_inactive), mean_help),
        ("In the first file", first_mean, mean_help),
    ]
    if both_files_have_ids(customers):
        new_count = (customers.training_rows[customers.dataset.latest_rows] == NO_MATCH).sum()
        figures.append(("New customers", f"{new_count:,}", "Their ID is not in the first file."))
        absent_count = missing_from_later_file(customers).sum()
        absent_help = f"Of those who {words.remaining} in the first file."
        figures.append(("No longer in the file", f"{absent_count:,}", absent_help))
    key_figures(*figures)


def ask_about_absent(customers: ScoredCustomers, file: LaterFile) -> None:
    """Let the analyst say that those who are missing from the file have left, if any are."""
    model = customers.model
    if not (model.predicts_loss and model.dataset.source.outcome_is_final):
        return
    if not (file.absent_have_left or customers.fact_loader.lacks_earlier_customers()):
        return

    def save(have_left: bool) -> None:
        cache.workspace().later_files.update(file, absent_have_left=have_left)

    st.checkbox(
        ABSENT_HAVE_LEFT,
        help="Tick this if the file holds all of today's customers. Those who are missing then "
        "count as having left on every page, and come off every list.",
        **autosave(f"absent-{file.id}", file.absent_have_left, save),
    )


def both_files_have_ids(customers: ScoredCustomers) -> bool:
    """Return whether a later file's customers can be matched with those of the first file."""
    return customers.dataset.ids is not None and customers.model.dataset.ids is not None


def comparison_caption(customers: ScoredCustomers) -> str:
    """Return the caption of a chart that compares the two files."""
    first_name = customers.model.stored_dataset.name
    count = len(customers.dataset.latest_rows)
    return f"{customers.name} against {first_name} · {count:,} customers"


def _mean_probability(customers: ScoredCustomers, is_inactive: Array) -> str:
    """Format the mean probability of the active customers, at the true rate if one is set."""
    model = customers.model
    latest_rows = customers.dataset.latest_rows
    active_rows = latest_rows[~is_inactive[latest_rows]]
    if len(active_rows) == 0:
        return "None"
    probability = shift_to_true_rate(
        customers.probability[active_rows], model.dataset.outcome_rate, model.assumptions.true_rate
    )
    return format_percent(probability.mean())
