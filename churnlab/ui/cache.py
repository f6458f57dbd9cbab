"""The workspace as pages see it: opened once, with its large tables cached."""

import pandas as pd
import streamlit as st

from churnlab.data.breakdown import missing_shares, most_predictive_column
from churnlab.data.dataset import Dataset
from churnlab.data.row_notes import (
    describe_built_test,
    describe_copies,
    describe_periods,
    describe_rows,
)
from churnlab.data.schema import Schema
from churnlab.data.table import Table
from churnlab.evaluation.assessment import ScoredRows
from churnlab.evaluation.splits import Split
from churnlab.jobs.supervisor import Supervisor
from churnlab.research.papers import PAPERS
from churnlab.research.verdicts import summarise_reruns
from churnlab.segments.solutions import SweepTables
from churnlab.workflows.campaigns import contact_list
from churnlab.workflows.campaigns.audience import warm_caches
from churnlab.workflows.scoring import explanations, later_files
from churnlab.workflows.scoring.customers import ScoredCustomers, ScoringModel, open_model
from churnlab.workflows.scoring.segments import ChosenSegments, chosen_segments
from churnlab.workflows.training import research, runs
from churnlab.workspace.leaderboard import LeaderboardEntry
from churnlab.workspace.records.datasets import (
    Campaign,
    Replication,
    SegmentRun,
    StoredDataset,
    TrainRequest,
    TrainRun,
)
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
    return _open()[1].queue_error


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
    return most_predictive_column(
        opened.features[[column.name for column in schema.model_features]], opened.labels
    )


@st.cache_data(show_spinner=False, max_entries=20, hash_funcs={Schema: Schema.model_dump_json})
def row_notes(dataset_id: str, schema: Schema) -> list[str]:
    return describe_rows(dataset(dataset_id, schema))


@st.cache_data(show_spinner=False, max_entries=20, hash_funcs={Schema: Schema.model_dump_json})
def missing(dataset_id: str, schema: Schema) -> pd.Series:
    opened = dataset(dataset_id, schema)
    return missing_shares(
        opened.features[[column.name for column in schema.features]], opened.current_rows
    )


@st.cache_resource(show_spinner=False, max_entries=4)
def split(dataset_id: str, key: str) -> Split:
    return workspace().split(dataset_id, key)


@st.cache_data(show_spinner=False, max_entries=20, hash_funcs={TrainRun: lambda run: run.id})
def test_note(run: TrainRun) -> str | None:
    """What makes this test stricter than a random fifth of the rows, where that matters."""
    opened, customer = dataset_of(run), split(run.request.dataset, run.split).customer
    if opened.source.is_built:
        return describe_built_test(opened)
    return describe_periods(opened) or (
        describe_copies(opened, customer) if customer.max() < 0.95 * len(customer) else None
    )


@st.cache_resource(show_spinner=False, max_entries=4)
def sweep_tables(run_id: str) -> SweepTables:
    return workspace().sweep_tables(run_id)


def segments(run: SegmentRun, current: StoredDataset) -> ChosenSegments:
    return chosen_segments(
        run, current, dataset(run.request.dataset, run.request.roles), sweep_tables(run.id)
    )


@st.cache_data(
    show_spinner=False, max_entries=20, hash_funcs={TrainRequest: TrainRequest.model_dump_json}
)
def expected_seconds(request: TrainRequest) -> float:
    return runs.expected_seconds(workspace(), request)


def model(entry: LeaderboardEntry) -> ScoringModel:
    return _model(
        entry.run.id, entry.report.key, workspace().dataset(entry.run.request.dataset).roles
    )


@st.cache_resource(show_spinner=False, max_entries=4, hash_funcs={Schema: Schema.model_dump_json})
def _model(run_id: str, key: str, current_roles: Schema) -> ScoringModel:
    return open_model(workspace(), run_id, key, dataset)


def _model_key(opened: ScoringModel) -> tuple[str, ...]:
    return opened.run.id, opened.report.key, opened.outcome.kind


def customers(opened: ScoringModel, table: str) -> ScoredCustomers:
    """Those of the file with this hash: the dataset, or a later one."""
    if table == opened.dataset_id:
        return opened.training_customers
    return _later(
        opened,
        table,
        workspace().later_files.get(table, opened.dataset_id).name,
        str(opened.assumptions.source),
    )


@st.cache_resource(show_spinner="Scoring", max_entries=2, hash_funcs={ScoringModel: _model_key})
def _later(opened: ScoringModel, table: str, name: str, value_source: str) -> ScoredCustomers:
    found = later_files.open_customers(opened, table)
    warm_caches(found)
    return found


@st.cache_data(
    show_spinner="Finding what moves the score",
    max_entries=8,
    hash_funcs={ScoringModel: lambda opened: (_model_key(opened), opened.assumptions.true_rate)},
)
def driver_effects(opened: ScoringModel) -> dict[str, pd.DataFrame]:
    return explanations.driver_effects(opened)


@st.cache_resource(
    show_spinner=False, max_entries=2, hash_funcs={Campaign: lambda campaign: campaign.id}
)
def campaign_dataset(campaign: Campaign) -> Dataset:
    return contact_list.open_campaign_dataset(
        workspace(), campaign, dataset(campaign.dataset, campaign.proposal.roles)
    )


@st.cache_resource(show_spinner=False)
def shipped(paper: str) -> list[Replication]:
    return research.shipped_replications(paper)


@st.cache_data(show_spinner=False)
def advice_on(system: str) -> str | None:
    """From the shipped experiments, so that Train and Research cannot disagree."""
    papers = [paper.name for paper in PAPERS.values() if paper.system == system]
    return summarise_reruns([one.experiment for paper in papers for one in shipped(paper)])


def dataset_of(run: TrainRun) -> Dataset:
    return dataset(run.request.dataset, run.request.roles)


@st.cache_resource(
    show_spinner=False, max_entries=40, hash_funcs={LeaderboardEntry: lambda entry: entry.id}
)
def test_rows(entry: LeaderboardEntry) -> ScoredRows:
    return ScoringModel(workspace(), entry.run, entry.report, dataset_of(entry.run)).test_scores
