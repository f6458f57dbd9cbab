"""The workspace as pages see it: opened once for the server, with whatever is slow to load cached.

A table and a run's files never change under their ID, so what is cached under one cannot go stale.
What the analyst can change, such as the columns' roles, is part of the cache key. Streamlit makes
that key from a function's arguments, so some functions here take arguments that they never read.

`st.cache_resource` hands every session the same object, with the results that it has memoised.
`st.cache_data` hands out copies, and is used for small results.
"""

from typing import NamedTuple

import pandas as pd
import streamlit as st

from churnlab.data import breakdown
from churnlab.data.dataset import Dataset
from churnlab.data.inference.row_notes import (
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
from churnlab.workflows.campaigns.audience import warm_caches
from churnlab.workflows.campaigns.campaign_files import open_campaign_dataset
from churnlab.workflows.scoring import explanations, later_files
from churnlab.workflows.scoring.customers import ScoredCustomers, ScoringModel, open_model
from churnlab.workflows.scoring.segments import ChosenSegments, chosen_segments
from churnlab.workflows.training import research, runs
from churnlab.workspace.leaderboard import LeaderboardEntry
from churnlab.workspace.records.campaigns import Campaign
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.requests import TrainRequest
from churnlab.workspace.records.runs import Replication, SegmentRun, TrainRun
from churnlab.workspace.store import Workspace

# Results has a note on duplicate rows if the ratio of distinct customers to rows is below this.
_DISTINCT_SHARE_WITHOUT_NOTE = 0.95


# The workspace and its jobs


class _Server(NamedTuple):
    """What all sessions of one server share: the workspace, and the thread that runs its jobs."""

    workspace: Workspace
    supervisor: Supervisor


@st.cache_resource(show_spinner=False, on_release=lambda server: server.supervisor.close())
def _server() -> _Server:
    """Open the workspace and start its supervisor.

    Jobs belong to the server and not to a session, so they outlive reloads and closed tabs.
    """
    opened = Workspace()
    supervisor = Supervisor(opened)
    supervisor.start()
    return _Server(opened, supervisor)


def workspace() -> Workspace:
    """Return the server's workspace. The first call opens it and starts running queued jobs."""
    return _server().workspace


def supervisor() -> Supervisor:
    """Return what runs the workspace's jobs in the background."""
    return _server().supervisor


# Datasets


@st.cache_resource(show_spinner=False, max_entries=3)
def _table(dataset_id: str) -> Table:
    """Load a dataset's table. It has its own cache, so a change of roles does not reload it."""
    return workspace().table(dataset_id)


@st.cache_resource(show_spinner=False, max_entries=4, hash_funcs={Schema: Schema.model_dump_json})
def dataset(dataset_id: str, schema: Schema) -> Dataset:
    """Return a stored table with its columns in the roles that `schema` gives them."""
    return Dataset(_table(dataset_id), schema)


def run_dataset(run: TrainRun | SegmentRun) -> Dataset:
    """Return a run's dataset, with the roles that the columns had when the run was made."""
    return dataset(run.request.dataset, run.request.roles)


@st.cache_data(show_spinner=False, max_entries=20, hash_funcs={Schema: Schema.model_dump_json})
def most_predictive_column(dataset_id: str, schema: Schema) -> str:
    """Return the name of the model input that says most about the outcome on its own."""
    opened = dataset(dataset_id, schema)
    names = [column.name for column in schema.model_features]
    return breakdown.most_predictive_column(opened.features[names], opened.labels)


@st.cache_data(show_spinner=False, max_entries=20, hash_funcs={Schema: Schema.model_dump_json})
def row_notes(dataset_id: str, schema: Schema) -> list[str]:
    """Return the sentences about a dataset's rows that the Data page shows."""
    return describe_rows(dataset(dataset_id, schema))


@st.cache_data(show_spinner=False, max_entries=20, hash_funcs={Schema: Schema.model_dump_json})
def missing_shares(dataset_id: str, schema: Schema) -> pd.Series:
    """Return the share of empty cells in each feature that has any, by column name."""
    opened = dataset(dataset_id, schema)
    names = [column.name for column in schema.features]
    return breakdown.missing_shares(opened.features[names], opened.current_rows)


# Training runs


@st.cache_resource(show_spinner=False, max_entries=4)
def split(dataset_id: str, split_key: str) -> Split:
    """Load a stored division of a dataset into development and test rows."""
    return workspace().split(dataset_id, split_key)


@st.cache_data(show_spinner=False, max_entries=20, hash_funcs={TrainRun: lambda run: run.id})
def test_note(run: TrainRun) -> str | None:
    """Say how a run's test set differs from a plain random 20% of the rows, if that matters."""
    opened = run_dataset(run)
    customer_of_row = split(run.request.dataset, run.split).customer
    if opened.source.is_built:
        return describe_built_test(opened)
    if note := describe_periods(opened):
        return note
    # Customers are numbered consecutively, so the highest number stands in for their count.
    if customer_of_row.max() < _DISTINCT_SHARE_WITHOUT_NOTE * len(customer_of_row):
        return describe_copies(opened, customer_of_row)
    return None


@st.cache_resource(
    show_spinner=False, max_entries=40, hash_funcs={LeaderboardEntry: lambda entry: entry.id}
)
def test_scores(entry: LeaderboardEntry) -> ScoredRows:
    """Return the outcomes of the test rows, and the probabilities that one model gave them."""
    return ScoringModel(workspace(), entry.run, entry.report, run_dataset(entry.run)).test_scores


@st.cache_data(
    show_spinner=False, max_entries=20, hash_funcs={TrainRequest: TrainRequest.model_dump_json}
)
def expected_seconds(request: TrainRequest) -> float:
    """Estimate how long a training request would take on this computer."""
    return runs.expected_seconds(workspace(), request)


# Models and the customers that they score


def model(entry: LeaderboardEntry) -> ScoringModel:
    """Open a model of the leaderboard for scoring."""
    current_roles = workspace().dataset(entry.run.request.dataset).roles
    return _model(entry.run.id, entry.report.key, current_roles)


@st.cache_resource(show_spinner=False, max_entries=4, hash_funcs={Schema: Schema.model_dump_json})
def _model(run_id: str, model_key: str, current_roles: Schema) -> ScoringModel:
    """Open a model. `current_roles` is only a cache key, so that a change on Data reopens it."""
    return open_model(workspace(), run_id, model_key, dataset)


def _model_cache_key(scoring_model: ScoringModel) -> tuple[str, ...]:
    return scoring_model.run.id, scoring_model.report.key, str(scoring_model.outcome.stated_kind)


def customers(scoring_model: ScoringModel, table_hash: str) -> ScoredCustomers:
    """Return the scored customers of one file: the model's own dataset, or a later file."""
    if table_hash == scoring_model.dataset_id:
        return scoring_model.training_customers
    file_name = workspace().later_files.get(table_hash, scoring_model.dataset_id).name
    amount_source = str(scoring_model.assumptions.source)
    return _later_customers(scoring_model, table_hash, file_name, amount_source)


@st.cache_resource(
    show_spinner="Scoring", max_entries=2, hash_funcs={ScoringModel: _model_cache_key}
)
def _later_customers(
    scoring_model: ScoringModel, table_hash: str, file_name: str, amount_source: str
) -> ScoredCustomers:
    """Score a later file. `file_name` and `amount_source` are only cache keys."""
    scored = later_files.open_customers(scoring_model, table_hash)
    warm_caches(scored)
    return scored


def _effects_cache_key(scoring_model: ScoringModel) -> tuple[object, ...]:
    return _model_cache_key(scoring_model), scoring_model.assumptions.true_rate


@st.cache_data(
    show_spinner="Finding what moves the score",
    max_entries=8,
    hash_funcs={ScoringModel: _effects_cache_key},
)
def driver_effects(scoring_model: ScoringModel) -> dict[str, pd.DataFrame]:
    """Return, by column name, a table of the mean contribution of its values to the score."""
    return explanations.driver_effects(scoring_model)


@st.cache_resource(
    show_spinner=False, max_entries=2, hash_funcs={Campaign: lambda campaign: campaign.id}
)
def campaign_dataset(campaign: Campaign) -> Dataset:
    """Open the file from which a campaign's list was drawn."""
    training_dataset = dataset(campaign.dataset, campaign.proposal.roles)
    return open_campaign_dataset(workspace(), campaign, training_dataset)


# Segments


@st.cache_resource(show_spinner=False, max_entries=4)
def sweep_tables(run_id: str) -> SweepTables:
    """Load each customer's segment and silhouette, for every number of segments a run tried."""
    return workspace().sweep_tables(run_id)


def segments(run: SegmentRun, stored: StoredDataset) -> ChosenSegments:
    """Return a run's segments, at the number of segments that the analyst has chosen."""
    return chosen_segments(run, stored, run_dataset(run), sweep_tables(run.id))


# The papers' experiments


@st.cache_resource(show_spinner=False)
def shipped_replications(paper_name: str) -> list[Replication]:
    """Load the reruns of a paper's experiment that come with churnlab."""
    return research.shipped_replications(paper_name)


@st.cache_data(show_spinner=False)
def rerun_summary(system_name: str) -> str | None:
    """Say how a published system fared in the reruns that come with churnlab.

    The Research page reads the same experiments, so that it and Train cannot disagree.
    """
    experiments = [
        replication.experiment
        for paper in PAPERS.values()
        if paper.system == system_name
        for replication in shipped_replications(paper.name)
    ]
    return summarise_reruns(experiments)
