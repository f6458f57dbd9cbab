"""The workspace as pages see it: opened once, with its large tables cached."""

import pandas as pd
import streamlit as st

from churnlab.data.breakdown import missing_shares, most_telling
from churnlab.data.dataset import Dataset
from churnlab.data.schema import Schema
from churnlab.data.summary import about_built_test, about_copies, about_periods, about_rows
from churnlab.data.table import Table
from churnlab.evaluation.assessment import Scored
from churnlab.evaluation.splits import Split
from churnlab.jobs.supervisor import Supervisor
from churnlab.research.papers import PAPERS
from churnlab.research.verdicts import advice
from churnlab.segments.solutions import SweepTables
from churnlab.workflows import campaigns, explaining, later, research, runs
from churnlab.workflows.customers import Customers, Model, open_model
from churnlab.workflows.planning import prepare
from churnlab.workflows.segments import Segments, shown
from churnlab.workspace.board import Entry
from churnlab.workspace.records import Campaign, Replication, SegmentRun, StoredDataset, TrainRequest, TrainRun
from churnlab.workspace.store import Workspace


@st.cache_resource(show_spinner=False, on_release=lambda opened: opened[1].close())
def _open() -> tuple[Workspace, Supervisor]:
    """Jobs belong to the server and not to a session, so they outlive reloads and closed tabs."""
    opened = Workspace()
    supervisor = Supervisor(opened)
    supervisor.start()
    return opened, supervisor


def workspace() -> Workspace:
    return _open()[0]


def trouble_with_jobs() -> str | None:
    return _open()[1].trouble


# A table and a run's files never change under their ID, so nothing below can go stale.


@st.cache_resource(show_spinner=False, max_entries=3)
def _table(dataset_id: str) -> Table:
    return workspace().table(dataset_id)


@st.cache_resource(show_spinner=False, max_entries=4, hash_funcs={Schema: Schema.model_dump_json})
def dataset(dataset_id: str, schema: Schema) -> Dataset:
    return Dataset(_table(dataset_id), schema)


@st.cache_data(show_spinner=False, max_entries=20, hash_funcs={Schema: Schema.model_dump_json})
def most_telling_column(dataset_id: str, schema: Schema) -> str:
    opened = dataset(dataset_id, schema)
    return most_telling(opened.features[[column.name for column in schema.for_models]], opened.labels)


@st.cache_data(show_spinner=False, max_entries=20, hash_funcs={Schema: Schema.model_dump_json})
def row_notes(dataset_id: str, schema: Schema) -> list[str]:
    return about_rows(dataset(dataset_id, schema))


@st.cache_data(show_spinner=False, max_entries=20, hash_funcs={Schema: Schema.model_dump_json})
def missing(dataset_id: str, schema: Schema) -> pd.Series:
    opened = dataset(dataset_id, schema)
    return missing_shares(opened.features[[column.name for column in schema.features]], opened.current_rows)


@st.cache_resource(show_spinner=False, max_entries=4)
def split(dataset_id: str, key: str) -> Split:
    return workspace().split(dataset_id, key)


@st.cache_data(show_spinner=False, max_entries=20, hash_funcs={TrainRun: lambda run: run.id})
def test_note(run: TrainRun) -> str | None:
    """What makes this test stricter than a random fifth of the rows, where that matters."""
    opened, customer = dataset_of(run), split(run.request.dataset, run.split).customer
    if opened.source.built:
        return about_built_test(opened)
    return about_periods(opened) or (about_copies(opened, customer) if customer.max() < 0.95 * len(customer) else None)


@st.cache_resource(show_spinner=False, max_entries=4)
def sweep_tables(run_id: str) -> SweepTables:
    return workspace().sweep_tables(run_id)


def segments(run: SegmentRun, current: StoredDataset) -> Segments:
    return shown(run, current, dataset(run.request.dataset, run.request.roles), sweep_tables(run.id))


@st.cache_data(show_spinner=False, max_entries=20, hash_funcs={TrainRequest: TrainRequest.model_dump_json})
def expected_seconds(request: TrainRequest) -> float:
    return runs.expected_seconds(workspace(), request)


def model(entry: Entry) -> Model:
    return _model(entry.run.id, entry.report.key, workspace().dataset(entry.run.request.dataset).roles)


@st.cache_resource(show_spinner=False, max_entries=4, hash_funcs={Schema: Schema.model_dump_json})
def _model(run_id: str, key: str, current_roles: Schema) -> Model:
    return open_model(workspace(), run_id, key, dataset)


def _model_key(opened: Model) -> tuple[str, ...]:
    return opened.run.id, opened.report.key, opened.outcome.kind


def customers(opened: Model, table: str) -> Customers:
    """Those of the file with this hash: the dataset, or a later one."""
    if table == opened.dataset_id:
        return opened.own
    return _later(
        opened, table, workspace().later_files.get(table, opened.dataset_id).name, str(opened.assumptions.source)
    )


@st.cache_resource(show_spinner="Scoring", max_entries=2, hash_funcs={Model: _model_key})
def _later(opened: Model, table: str, name: str, value_source: str) -> Customers:
    found = later.open_file(opened, table)
    prepare(found)
    return found


@st.cache_data(
    show_spinner="Finding what moves the score",
    max_entries=8,
    hash_funcs={Model: lambda opened: (_model_key(opened), opened.assumptions.true_rate)},
)
def driver_effects(opened: Model) -> dict[str, pd.DataFrame]:
    return explaining.driver_effects(opened)


@st.cache_resource(show_spinner=False, max_entries=2, hash_funcs={Campaign: lambda campaign: campaign.id})
def source_of(campaign: Campaign) -> Dataset:
    return campaigns.source_of(workspace(), campaign, dataset(campaign.dataset, campaign.proposal.roles))


@st.cache_resource(show_spinner=False)
def shipped(paper: str) -> list[Replication]:
    return research.shipped(paper)


@st.cache_data(show_spinner=False)
def advice_on(system: str) -> str | None:
    """From the shipped experiments, so that Train and Research cannot disagree."""
    papers = [paper.name for paper in PAPERS.values() if paper.system == system]
    return advice([one.experiment for paper in papers for one in shipped(paper)])


def dataset_of(run: TrainRun) -> Dataset:
    return dataset(run.request.dataset, run.request.roles)


@st.cache_resource(show_spinner=False, max_entries=40, hash_funcs={Entry: lambda entry: entry.id})
def test_rows(entry: Entry) -> Scored:
    return Model(workspace(), entry.run, entry.report, dataset_of(entry.run)).tested
