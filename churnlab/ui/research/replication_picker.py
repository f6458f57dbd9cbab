"""The choice of a paper and a file, and the offer to run the paper's experiment on your data."""

from dataclasses import dataclass

import streamlit as st

from churnlab.models.catalogue import MODELS
from churnlab.research.experiment import Experiment
from churnlab.research.paper import Paper
from churnlab.research.papers import PAPERS
from churnlab.text import join_with_and, unique_labels
from churnlab.ui import cache
from churnlab.ui.widgets.address import choice_box
from churnlab.ui.widgets.controls import action_button
from churnlab.ui.widgets.dataset_picker import pick_dataset
from churnlab.ui.widgets.jobs.submit import submit_jobs
from churnlab.ui.widgets.layout import Container, link_to_page
from churnlab.workflows.training.research import research_request
from churnlab.workspace.records.runs import Replication

_PAPER_KEY = "research-paper"
_LINKED_RUN_KEY = "research-run"
_IS_FULL_KEY = "research-is-full"
_POPOVER_WIDTH = 380
# The label for each size of experiment, by whether it is the full one.
_SIZE_LABELS = {
    False: "Quick: a few minutes",
    True: "Full: more rows and seeds, up to an hour or so",
}


@dataclass(frozen=True)
class ReplicationView:
    """A rerun of a paper's experiment, with the names that the page gives it.

    Attributes
    ----------
    replication : Replication
        The stored rerun.
    file_name : str
        The name of the analyst's dataset or, for a shipped rerun, of the paper's.
    is_own : bool
        Whether the analyst ran it. If not, it comes with churnlab.
    """

    replication: Replication
    file_name: str
    is_own: bool

    @property
    def experiment(self) -> Experiment:
        """The experiment's steps, and the results of those that are done."""
        return self.replication.experiment

    @property
    def paper(self) -> Paper:
        """The paper whose experiment was rerun."""
        return PAPERS[self.experiment.paper]

    @property
    def name(self) -> str:
        """What a sentence calls the rerun, such as "your quick run"."""
        owner = "your" if self.is_own else "our"
        return f"{owner} {self.replication.request.size} run"

    @property
    def caption(self) -> str:
        """The caption of a chart of this rerun."""
        return f"{self.file_name} · {self.name}"


def pick_replications(
    toolbar: Container, own_views: list[ReplicationView]
) -> list[ReplicationView]:
    """Add the pickers of a paper and a file to the toolbar, and return the reruns for that choice.

    They are the one that comes with churnlab, one of the analyst's `own_views`, or both.
    """
    _follow_link(own_views)
    paper_labels = {name: MODELS[paper.system].full_label for name, paper in PAPERS.items()}
    paper_name = choice_box(
        toolbar, "paper", _PAPER_KEY, paper_labels, icon=":material/article:", width=390
    )
    views_by_file = _views_by_file(paper_name, own_views)
    file_labels = unique_labels(
        {key: _file_label(views[0]) for key, views in views_by_file.items()}
    )
    choice_key = _file_picker_key(paper_name)
    file_key = choice_box(
        toolbar,
        "source",
        choice_key,
        file_labels,
        label="File",
        icon=":material/database:",
        width=200,
    )
    with toolbar.popover("Run it on your data", icon=":material/play_arrow:"):
        _offer_own_run(PAPERS[paper_name])
    return views_by_file[file_key]


def load_own_views() -> list[ReplicationView]:
    """Return the analyst's reruns of all papers, oldest first."""
    workspace = cache.workspace()
    dataset_names = {stored.id: stored.name for stored in workspace.datasets()}
    return [
        ReplicationView(replication, dataset_names[replication.dataset], is_own=True)
        for replication in workspace.replications.undamaged()
        if replication.dataset in dataset_names
    ]


def move_to(view: ReplicationView) -> None:
    """Set the pickers to one of the analyst's reruns."""
    paper_name = view.paper.name
    st.session_state[_LINKED_RUN_KEY] = view.replication.id
    st.session_state[_PAPER_KEY] = paper_name
    st.session_state[_file_picker_key(paper_name)] = _file_key(paper_name, view.replication.dataset)


def _file_picker_key(paper_name: str) -> str:
    return f"research-file-{paper_name}"


def _file_key(paper_name: str, dataset_id: str) -> str:
    """Return a dataset's option in the file picker, which is a shipped run's for its table."""
    for replication in cache.shipped_replications(paper_name):
        if replication.dataset == dataset_id:
            return str(replication.experiment.file)
    return dataset_id


def _file_label(view: ReplicationView) -> str:
    return f"Yours: {view.file_name}" if view.is_own else view.file_name


def _follow_link(own_views: list[ReplicationView]) -> None:
    """If the page's address names one of the analyst's reruns, set the pickers to it."""
    linked_id = st.query_params.pop("run", None)
    for view in own_views:
        if view.replication.id == linked_id:
            move_to(view)


def _views_by_file(
    paper_name: str, own_views: list[ReplicationView]
) -> dict[str, list[ReplicationView]]:
    """Group a paper's reruns by the file picker's options. The first of each gives the headline.

    The analyst's run on a shipped table stands after the shipped run. Any other table of hers is
    an option of its own, followed by the shipped run on the public dataset with its columns.
    """
    shipped_views = {}
    for replication in cache.shipped_replications(paper_name):
        file_name = str(replication.experiment.file)
        shipped_views[file_name] = ReplicationView(replication, file_name, is_own=False)
    views_by_file = {file_name: [view] for file_name, view in shipped_views.items()}

    # Only one of the analyst's reruns is shown for each table: the one that a link led to, or else
    # the newest. The stable sort moves the linked one to the end, and the dict keeps the last.
    linked_id = st.session_state.get(_LINKED_RUN_KEY)
    linked_last = sorted(own_views, key=lambda view: view.replication.id == linked_id)
    own_view_by_file = {
        _file_key(paper_name, view.replication.dataset): view
        for view in linked_last
        if view.paper.name == paper_name
    }
    for file_key, view in own_view_by_file.items():
        views_by_file.setdefault(file_key, []).append(view)
        if file_key not in shipped_views and view.experiment.file in shipped_views:
            views_by_file[file_key].append(shipped_views[view.experiment.file])
    return views_by_file


def _offer_own_run(paper: Paper) -> None:
    """Show the choice of a dataset and a size, and the button that queues the experiment."""
    file_names = join_with_and([file.name for file in paper.files])
    st.caption(
        f"Published figures stand beside {file_names}. Any other customer table works too, "
        "without them.",
        width=_POPOVER_WIDTH,
    )
    stored = pick_dataset(st.container())
    if stored is None:
        link_to_page("data", "First upload a file on Data")
        return
    st.radio(
        "Size",
        _SIZE_LABELS,
        format_func=_SIZE_LABELS.__getitem__,
        key=_IS_FULL_KEY,
        label_visibility="collapsed",
    )

    def start() -> None:
        submit_jobs(research_request(stored, paper.name, st.session_state[_IS_FULL_KEY]))
        # The page moves to this run as soon as it is stored.
        st.session_state.pop(_LINKED_RUN_KEY, None)
        st.session_state[_file_picker_key(paper.name)] = _file_key(paper.name, stored.id)

    action_button("Start", start, key="start-experiment", type="primary")
    st.caption(
        "Other jobs wait for it. If you stop it, Start goes on from there.", width=_POPOVER_WIDTH
    )
