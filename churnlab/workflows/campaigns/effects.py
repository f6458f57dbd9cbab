"""Give a file's customers the effects that were learned from a test."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from churnlab.campaigns.customer_tables import id_columns
from churnlab.campaigns.offers import Offer
from churnlab.campaigns.suppression import customer_keys
from churnlab.data.dataset import Dataset
from churnlab.data.files.input_file import InputFile
from churnlab.data.matching import NO_MATCH, conform_to_dataset, look_up_ids
from churnlab.data.origin import ReadOptions
from churnlab.data.schema import find_name
from churnlab.data.sources.registry import data_source
from churnlab.data.status import Status
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.evaluation.splits import NO_FOLD
from churnlab.explain.drift import find_drift, raise_if_broken
from churnlab.record import Array
from churnlab.text import quote_names, unique_name
from churnlab.workflows.scoring.customers import ScoredCustomers
from churnlab.workflows.scoring.scores import open_later_files
from churnlab.workspace.identifiers import hash_table
from churnlab.workspace.records.uplift import UpliftRun
from churnlab.workspace.store import Workspace
from churnlab.workspace.uplift_files import read_tested, read_uplift_model


class CustomerEffects(NamedTuple):
    """The `effects` of some customers by file row and offer, and who `is_unlike_tested`."""

    effects: pd.DataFrame
    is_unlike_tested: pd.Series


def find_uplift_run(workspace: Workspace, run_id: str | None) -> UpliftRun | None:
    """Return the uplift run with this ID, or None if there is none, as with a model's ID."""
    if run_id in [folder.name for folder in workspace.uplift_runs.folders()]:
        return workspace.uplift_runs.get(str(run_id))
    return None


def refuse_uplift_run(workspace: Workspace, run_id: str) -> None:
    """Raise InputError if an uplift run is given where a model's run is needed."""
    if find_uplift_run(workspace, run_id):
        raise InputError(
            "That is an uplift run, and a plan also needs a model, for each customer's risk and "
            "value. Give the run of a trained model, with this one as its uplift."
        )


def tested_offers(workspace: Workspace, run: UpliftRun) -> list[Offer]:
    """Return the offers of the campaigns that a run was learned from, at their latest costs."""
    offers = {
        offer.name: offer
        for campaign in workspace.project_campaigns(run.dataset)
        if campaign.id in run.campaigns
        for offer in campaign.proposal.settings.offers
    }
    return [offers[name] for name in run.offer_names if name in offers]


def why_unfit(run: UpliftRun, customers: ScoredCustomers) -> str | None:
    """Say why a run's effects cannot be used in a plan for these customers, or return None."""
    cells = customers.raw_table.cells
    if absent := [name for name in run.column_names if find_name(cells, name) is None]:
        return f"The customers lack {quote_names(absent)}, which {quote_names([run.name])} needs."
    if not run.measure.is_amount and run.measure.is_loss != customers.model.predicts_loss:
        return (
            f"{quote_names([run.name])} measured a {'loss' if run.measure.is_loss else 'gain'}, "
            "and the model's outcome is the opposite."
        )
    return None


def effects_for_plan(run: UpliftRun, customers: ScoredCustomers) -> CustomerEffects:
    """Return the effects of a file's active customers. Raises InputError for an unfit run."""
    if reason := why_unfit(run, customers):
        raise InputError(f"{reason} Choose another test, or plan with an assumed effect.")

    def work_out() -> CustomerEffects:
        workspace = customers.workspace
        dataset = _as_tested(workspace, run, customers.raw_table, customers.table_hash)
        rows = customers.dataset.latest_rows
        is_active = customers.file_statuses[rows] == Status.ACTIVE
        return _effects(workspace, run, dataset, customers.table_hash, rows, is_active)

    return customers.memo("effects", work_out, depends_on=run.id)


def score_effects(
    workspace: Workspace,
    run: UpliftRun,
    files: Sequence[InputFile],
    read_options: ReadOptions,
    accept_changes: bool,
) -> tuple[Dataset, pd.DataFrame]:
    """Read some files, and lay out their customers' effects as the `score` command gives them.

    Returns
    -------
    dataset : Dataset
        The files' customers.
    scores : DataFrame
        After the IDs, the `best_arm` to give each, which is the control group's if no offer helps.
        Then the best offer's `effect`, that of each offer if there are several, and whether the
        customer is `like_tested`.
    """
    needed = run.column_names
    with open_later_files(workspace, run.dataset, run.roles, files, read_options, needed) as later:
        table = data_source(run.roles).read_later_table(later, False)
    table_hash = hash_table(table)
    dataset = _as_tested(workspace, run, table, table_hash)
    if not accept_changes and table_hash != run.dataset:
        first = Dataset(workspace.table(run.dataset), run.roles)
        drifts = find_drift(dataset, first, [run.roles.column(name) for name in needed])
        raise_if_broken(drifts, ", or accept the changes if they are real")

    rows = dataset.latest_rows if dataset.source.is_built else np.arange(dataset.row_count)
    effects, is_unlike = _effects(
        workspace, run, dataset, table_hash, rows, np.ones(len(rows), bool)
    )
    best = effects.max(axis=1)
    scores = pd.DataFrame(
        {"best_arm": effects.idxmax(axis=1).where(best > 0, run.arms[0].name), "effect": best}
    )
    if len(run.offer_names) > 1:
        scores = scores.join(effects.add_prefix("effect_"))
    scores["like_tested"] = np.where(is_unlike, "no", "yes")
    ids = id_columns(dataset, "row").rename(columns=lambda name: unique_name(name, list(scores)))
    return dataset, ids.iloc[rows].join(scores)


def _as_tested(workspace: Workspace, run: UpliftRun, table: Table, table_hash: str) -> Dataset:
    """Read a table with the names and the roles that the test's customers had."""
    if table_hash == run.dataset:
        return Dataset(table, run.roles)
    first = Dataset(workspace.table(run.dataset), run.roles)
    return conform_to_dataset(table, first, [run.roles.column(name) for name in run.column_names])


def _effects(
    workspace: Workspace,
    run: UpliftRun,
    dataset: Dataset,
    table_hash: str,
    rows: Array,
    is_compared: Array,
) -> CustomerEffects:
    """Score some rows, of which those that are compared may be found unlike the tested."""
    # The Campaign page imports this module, and needs LightGBM only from here on.
    from churnlab.uplift.reach import is_unlike_tested

    repository = workspace.uplift_runs
    fold = np.full(len(rows), NO_FOLD)
    # Without IDs, a key is a row's number, which means nothing in another file.
    if (run.roles.id_column and dataset.ids is not None) or table_hash == run.dataset:
        tested = repository.table(run)
        keys = customer_keys(dataset, dataset.schema.id_column).iloc[rows]
        positions = look_up_ids(keys.reset_index(drop=True), tested["key"].dropna())
        fold = np.where(positions == NO_MATCH, NO_FOLD, tested["fold"].to_numpy()[positions])

    matrix = run.encoder.transform(dataset.features[run.column_names].iloc[rows])
    effects = read_uplift_model(repository, run).effects(matrix, fold)
    is_unlike = np.zeros(len(rows), dtype=bool)
    sample = read_tested(repository, run)
    is_unlike[is_compared] = is_unlike_tested(run.encoder, sample, matrix[is_compared])
    return CustomerEffects(pd.DataFrame(effects, rows, run.offer_names), pd.Series(is_unlike, rows))
