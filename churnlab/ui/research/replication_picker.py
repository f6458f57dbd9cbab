"""Which paper and file the Research page shows, and how to run its experiment on one's own data."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from churnlab.models.catalogue import MODELS
from churnlab.research.experiment import Experiment
from churnlab.research.paper import Paper
from churnlab.research.papers import PAPERS
from churnlab.text import join_with_and, unique_labels
from churnlab.ui import cache, parts, shell
from churnlab.ui.widgets import jobs
from churnlab.workflows.training.research import research_request
from churnlab.workspace.records.datasets import Replication

_PAPER, _FILE, _LINKED = "research-paper", "research-file", "research-run"


@dataclass(frozen=True)
class View:
    """A replication as the page names it."""

    replication: Replication
    file: str
    own: bool

    @property
    def experiment(self) -> Experiment:
        return self.replication.experiment

    @property
    def paper(self) -> Paper:
        return PAPERS[self.experiment.paper]

    @property
    def name(self) -> str:
        return f"{'your' if self.own else 'our'} {self.replication.request.size} run"

    @property
    def source(self) -> str:
        return f"{self.file} · {self.name}"


def choose(toolbar: Any) -> list[View]:
    """The shipped run on a file, the user's own, or both."""
    datasets = {dataset.id: dataset.name for dataset in cache.workspace().datasets()}
    owns = [
        View(one, one.experiment.file or datasets[one.dataset], own=True)
        for one in cache.workspace().replications.undamaged()
        if one.dataset in datasets
    ]
    _follow_link(owns)
    look: dict[str, Any] = {"label_visibility": "collapsed", "persist_state": "session"}
    labels = {name: MODELS[paper.system].label for name, paper in PAPERS.items()}
    paper = toolbar.selectbox(
        "Paper",
        labels,
        format_func=labels.get,
        key=_PAPER,
        icon=":material/article:",
        width=290,
        **look,
    )
    views = {
        str(one.experiment.file): [View(one, str(one.experiment.file), own=False)]
        for one in cache.shipped(paper)
    }
    # Of several runs on one file: the one that a link led to, or else the newest.
    linked = st.session_state.get(_LINKED)
    latest = {
        _key(v): v
        for v in sorted(owns, key=lambda v: v.replication.id == linked)
        if v.paper.name == paper
    }
    for key, view in latest.items():
        views.setdefault(key, []).append(view)
    names = unique_labels({key: shown[0].file for key, shown in views.items()})
    file = toolbar.selectbox(
        "File",
        names,
        format_func=names.get,
        key=f"{_FILE}-{paper}",
        icon=":material/database:",
        width=230,
        **look,
    )
    with toolbar.popover("Run it on your data", icon=":material/play_arrow:"):
        _offer(PAPERS[paper])
    return views[file]


def _key(view: View) -> str:
    return view.experiment.file or view.replication.dataset


def _follow_link(owns: list[View]) -> None:
    linked = st.query_params.pop("run", None)
    for view in (view for view in owns if view.replication.id == linked):
        st.session_state.update(
            {_LINKED: linked, _PAPER: view.paper.name, f"{_FILE}-{view.paper.name}": _key(view)}
        )


def _offer(paper: Paper) -> None:
    files = join_with_and([file.name for file in paper.files])
    st.caption(
        f"The paper uses {files}. Any other customer table works too, without published figures.",
        width=380,
    )
    if (current := shell.pick_dataset(st.container())) is None:
        st.page_link(
            "pages/data.py", label="First upload a file on Data", icon=":material/arrow_forward:"
        )
        return
    sizes = {False: "Quick: a few minutes", True: "Full: more rows and seeds, up to an hour or so"}
    full = st.radio("Size", sizes, format_func=sizes.__getitem__, label_visibility="collapsed")
    start = parts.safe_callback(
        lambda: jobs.submit(research_request(current, paper.name, bool(full)))
    )
    st.button("Start", type="primary", on_click=start)
    st.caption("Other jobs wait for it. If you stop it, Start goes on from there.", width=380)
