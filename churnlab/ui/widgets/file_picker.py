"""The choice of whose scores a page shows: the first file's customers, or a later file's."""

import streamlit as st

from churnlab.ui import cache
from churnlab.ui.widgets.address import choice_box
from churnlab.ui.widgets.controls import autosave
from churnlab.ui.widgets.figure_warnings import confirm_scores
from churnlab.ui.widgets.layout import Container
from churnlab.ui.widgets.text import escape_markdown
from churnlab.workflows.scoring.customers import ScoredCustomers, ScoringModel

SHOW_ANYWAY = "Show the figures anyway, as an illustration"


def select_file(dataset_id: str, table_hash: str) -> None:
    """Make a file the one that every page shows for this dataset, in this session."""
    st.session_state[_choice_key(dataset_id)] = table_hash


def pick_file(model: ScoringModel, toolbar: Container, with_first: bool) -> str | None:
    """Add the file picker to the toolbar, if there are several files to choose from.

    Parameters
    ----------
    model : ScoringModel
        The model whose dataset's later files are offered.
    toolbar : Container
        Where the picker goes.
    with_first : bool
        Whether the file that the model learned from is offered too.

    Returns
    -------
    str or None
        The table hash of the newest file, until the analyst picks another. The first file's hash
        is the dataset's ID. None if there is no file to offer.
    """
    dataset_id = model.dataset_id
    files = model.workspace.later_files.in_order(dataset_id)
    labels = {file.id: file.name for file in reversed(files)}
    if with_first:
        labels[dataset_id] = "The first file"
    if len(labels) <= 1:
        return next(iter(labels), None)
    icon = ":material/calendar_month:"
    return choice_box(toolbar, "file", _choice_key(dataset_id), labels, icon=icon, width=200)


def pick_file_beside_headline(model: ScoringModel) -> tuple[ScoredCustomers, Container]:
    """Show the file picker beside the headline, for a page whose toolbar is full.

    Returns the picked file's customers, and the empty place in which the headline belongs.
    """
    row = st.container(horizontal=True, vertical_alignment="center")
    headline_place = row.container()
    table_hash = pick_file(model, row, with_first=True) or model.dataset_id
    return cache.customers(model, table_hash), headline_place


def confirm_file(customers: ScoredCustomers) -> bool:
    """Return whether the Value page may show a file's figures, and if not, say why."""
    return confirm_drift(customers) and confirm_scores(customers, SHOW_ANYWAY)


def confirm_drift(customers: ScoredCustomers) -> bool:
    """Return whether a file's scores may be used, asking the analyst if there is a doubt.

    A column may no longer mean what it did in the first file, for example if its unit has changed.
    The scores are then held back until the analyst ticks a box to say that the change is real.
    """
    problems = [drift.sentence for drift in customers.drifts if drift.state == "broken"]
    if not problems:
        return True
    advice = "Unless that is real, the scores are wrong: export the file like the first."
    st.warning(escape_markdown(" ".join([*problems, advice])))
    repository = cache.workspace().later_files
    file = repository.get(customers.table_hash, customers.model.dataset_id)

    def save(accepted: bool) -> None:
        repository.update(file, accepted=accepted)

    return st.checkbox(
        "These changes are real: use the scores", **autosave("accepted", file.accepted, save)
    )


def _choice_key(dataset_id: str) -> str:
    return f"file-{dataset_id}"
