"""What a table, a list or a purchase log from after a campaign says of its customers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from churnlab.campaigns.customer_tables import ROW
from churnlab.campaigns.filters import find_opt_outs
from churnlab.campaigns.readouts.answers import (
    ReadoutAnswers,
    ask_labels,
    few_valued,
    read_outcome_table,
)
from churnlab.data.dataset import Dataset
from churnlab.data.files.cells import loose_ids, value_keys
from churnlab.data.files.formats.base import InputFile
from churnlab.data.inference.later_outcomes import later_column_labels
from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.data.inference.roles import suggest_columns
from churnlab.data.origin import NO_COLUMN
from churnlab.data.periods import period_ranks
from churnlab.data.schema import Outcome, OutcomeWords, Schema, find_name, name_key, required_name
from churnlab.data.sources import data_source
from churnlab.data.sources.base import ObservedOutcomes
from churnlab.data.table import Table
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.record import Array
from churnlab.text import quote_names
from churnlab.workflows.campaigns.contact_list import open_campaign_dataset
from churnlab.workflows.scoring.scores import open_later_files
from churnlab.workspace.records.datasets import Campaign
from churnlab.workspace.store import Workspace, hash_table

_BY_ORDER = "The customers have no IDs, so rows were matched by their order."


def read_seen(
    workspace: Workspace,
    campaign: Campaign,
    keys: pd.Series,
    files: Sequence[InputFile],
    answers: ReadoutAnswers,
) -> ObservedOutcomes:
    """`keys` are the IDs of the campaign's customers, by which the file's ID column can be known."""
    proposal = campaign.proposal
    with open_later_files(
        workspace, campaign.dataset, proposal.roles, files, answers.read_options
    ) as later:
        if observed := data_source(proposal.roles).read_outcomes_since(later, proposal.as_of):
            if observed.table is None:
                return observed
            return replace(observed, opted_out=refusals_in(observed.table, observed.ids))
    return seen_in(
        workspace, campaign, keys, read_outcome_table(workspace, files, answers), answers
    )


def seen_in(
    workspace: Workspace, campaign: Campaign, keys: pd.Series, table: Table, answers: ReadoutAnswers
) -> ObservedOutcomes:
    roles = campaign.proposal.roles
    first = Dataset(workspace.table(campaign.dataset), roles)
    source = open_campaign_dataset(workspace, campaign, first)
    outcome, earlier_values = first.source.stated_outcome(
        first, workspace.dataset(campaign.dataset).origin
    )
    if hash_table(table) in (campaign.dataset, campaign.proposal.table_hash):
        raise InputError(
            "This file is from before the campaign, so it cannot show its effect. Give a later one."
        )
    if observed := source.source.outcomes_in_table(table, source, keys, answers.missing):
        return observed
    if source.source.keeps_file_rows and source.source.is_built:
        source = source.take(source.latest_rows)
    id_column = _id_column(table, roles.id_column, keys, answers)
    ids, notes = (
        (table.cells[id_column].astype("str"), ())
        if id_column
        else (_by_order(table, source, outcome), (_BY_ORDER,))
    )
    column = (
        answers.target if answers.target is not None else find_name(table.cells, outcome.column)
    )
    if column is None:
        column = _ask_column(few_valued(table, [id_column]), outcome.words)
    refused = refusals_in(table, ids, but=column)
    if column == NO_COLUMN:
        everyone = pd.concat([ids, pd.Series([id_column], dtype="str")], ignore_index=True)
        return ObservedOutcomes(everyone, None, notes, opted_out=refused)
    cells, labels = table.cells[required_name(table.cells, column)], None
    if answers.positive is None and name_key(column) == name_key(outcome.column):
        labels = later_column_labels(cells, outcome, earlier_values)
    if labels is None:
        labels = ask_labels(
            cells, answers, f"means that a customer {outcome.words.positive.lower()}"
        )
    elif not (labels == 0).any() and (labels == UNLABELLED).any():
        labels = _with_blanks(labels, column, answers)
    rows = _since(table, source, labels)
    return ObservedOutcomes(ids[rows], labels[rows], notes, opted_out=refused)


def refusals_in(table: Table, ids: pd.Series, but: str | None = None) -> dict[str, list[str]]:
    """By column, the IDs of those who have opted out."""
    refusals = find_opt_outs(Dataset(table, Schema(columns=suggest_columns(table))))
    return {name: ids[rows].tolist() for name, rows in refusals.items() if name != but}


def _with_blanks(labels: Array, column: str, answers: ReadoutAnswers) -> Array:
    if answers.empty is None:
        question = f"{quote_names([column])} is empty wherever it does not hold the outcome. What does an empty cell mean?"
        raise AmbiguousInputError(
            question, "empty", {"no": "No outcome", "unknown": "Not known yet"}
        )
    if answers.empty == "unknown":
        raise InputError(
            "Then the file says of nobody that they did not have the outcome. Give one that does."
        )
    return np.maximum(labels, 0)


def _by_order(table: Table, source: Dataset, outcome: Outcome) -> pd.Series:
    """Row numbers, if the file has the rows of the one that the list came from."""
    shared = {
        name: own
        for name in source.table.cells
        if name != outcome.column and (own := find_name(table.cells, name))
    }
    if len(table.cells) == source.row_count:
        alike = [
            value_keys(table.cells[own]) == value_keys(source.table.cells[name])
            for name, own in shared.items()
        ]
        if not alike or np.mean(np.mean(alike, axis=0) > 0.9) > 0.5:
            return pd.Series(np.arange(1, source.row_count + 1)).astype("str")
    raise InputError(
        f"The customers have no IDs. Keep the list's column “{ROW}”, or all the first file's rows in order."
    )


def _since(table: Table, source: Dataset, labels: Array) -> Array:
    """With a row for each period: the outcomes since the list, and the newest period for who is still there."""
    names = tuple(filter(None, (find_name(table.cells, name) for name in source.schema.period)))
    if (
        source.period_ranks is None
        or source.source.is_built
        or len(names) < len(source.schema.period)
    ):
        return np.ones(len(labels), dtype=bool)
    past = source.table.cells.loc[
        source.period_ranks < source.period_ranks.max(), list(source.schema.period)
    ]
    old = pd.MultiIndex.from_frame(table.cells[list(names)]).isin(pd.MultiIndex.from_frame(past))
    ranks = period_ranks(table, names)
    return np.asarray(~old & ((labels == 1) | (ranks == ranks.max())))


def _ask_column(choices: dict[str, str], words: OutcomeWords) -> str:
    if not choices:
        return NO_COLUMN
    nothing = {NO_COLUMN: "None: it only counts who is in the file"}
    raise AmbiguousInputError(
        f"Which column says who {words.positive.lower()}?", "target", nothing | choices
    )


def _id_column(
    table: Table, name: str | None, keys: pd.Series, answers: ReadoutAnswers
) -> str | None:
    if answers.id_column:
        return required_name(table.cells, answers.id_column)
    if (found := find_name(table.cells, name or ROW)) or name is None:
        return found
    if table.cells.shape[1] == 1:
        return str(table.cells.columns[0])
    fitting = [
        own for own, cells in table.cells.items() if loose_ids(keys).isin(loose_ids(cells)).any()
    ]
    if not fitting:
        raise InputError(
            f"The file has no column {quote_names([name])}, and no other holds IDs such as {quote_names(keys[:1])}."
        )
    if len(fitting) > 1:
        raise AmbiguousInputError(
            "Which column holds the customer's ID?", "id_column", {own: own for own in fitting}
        )
    return str(fitting[0])
