"""What a table, a list or a purchase log from after a campaign says of its customers."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from churnlab.data.cells import to_numbers, value_keys
from churnlab.data.dataset import Dataset
from churnlab.data.files.grid import File
from churnlab.data.intake import read_upload
from churnlab.data.later_outcomes import later_labels
from churnlab.data.logs.built import RECENCY
from churnlab.data.logs.instacart import ORDERS, PAUSE_DAYS
from churnlab.data.matching import loose_ids
from churnlab.data.origin import NO_COLUMN, Purchases
from churnlab.data.outcome import UNLABELLED
from churnlab.data.periods import period_ranks
from churnlab.data.roles import suggest_columns
from churnlab.data.schema import Outcome, Schema, Words, find_name, name_key, required_name
from churnlab.data.table import Table
from churnlab.errors import InputError, Question
from churnlab.record import Array
from churnlab.retention.eligibility import opt_outs
from churnlab.text import counted, day_name, listed
from churnlab.workflows.answers import Answers, ask_labels, few_valued, read_outcomes
from churnlab.workflows.campaigns import source_of
from churnlab.workflows.lists import ROW
from churnlab.workflows.scoring import log_reading
from churnlab.workspace.records import Campaign
from churnlab.workspace.store import Workspace, table_id

_BY_ORDER = "The customers have no IDs, so rows were matched by their order."


class Seen(NamedTuple):
    """The IDs in a later file, with their outcomes unless being in the file is all that it says.

    In a `sparse` file, only those who did something have a row.
    """

    ids: pd.Series
    labels: Array | None
    notes: tuple[str, ...] = ()
    unfinished: bool = False
    sparse: bool = False
    refused: dict[str, list[str]] = {}  # noqa: RUF012 (never changed)


def read_seen(
    workspace: Workspace, campaign: Campaign, keys: pd.Series, files: Sequence[File], answers: Answers
) -> Seen:
    """`keys` are the IDs of the campaign's customers, by which the file's ID column can be known."""
    origin, as_of = workspace.dataset(campaign.dataset).origin, campaign.proposal.as_of
    if origin and origin.purchases and as_of and answers.rows != "customers":
        return _from_log(workspace, origin.purchases, as_of, files, answers)
    return seen_in(workspace, campaign, keys, read_outcomes(workspace, files, answers), answers)


def seen_in(workspace: Workspace, campaign: Campaign, keys: pd.Series, table: Table, answers: Answers) -> Seen:
    roles = campaign.proposal.roles
    source, outcome = source_of(workspace, campaign), roles.required_outcome()
    if table_id(table) in (campaign.dataset, campaign.proposal.table):
        raise InputError("This file is from before the campaign, so it cannot show its effect. Give a later one.")
    if roles.built_from == "instacart" and find_name(table.cells, "order_number"):
        return _from_orders(table, source, keys, answers)
    id_column = _id_column(table, roles.id_column, keys, answers)
    ids, notes = (
        (table.cells[id_column].astype("str"), ()) if id_column else (_by_order(table, source, outcome), (_BY_ORDER,))
    )
    column = answers.target if answers.target is not None else find_name(table.cells, outcome.column)
    if column is None:
        column = _ask_column(few_valued(table, [id_column]), outcome.words)
    refusals = opt_outs(Dataset(table, Schema(columns=suggest_columns(table))))
    refused = {name: ids[rows].tolist() for name, rows in refusals.items() if name != column}
    if column == NO_COLUMN:
        return Seen(
            pd.concat([ids, pd.Series([id_column], dtype="str")], ignore_index=True), None, notes, refused=refused
        )
    cells, labels = table.cells[required_name(table.cells, column)], None
    if answers.positive is None and name_key(column) == name_key(outcome.column):
        labels = later_labels(cells, outcome, workspace.table(campaign.dataset).cells[outcome.column])
    if labels is None:
        labels = ask_labels(cells, answers, f"means that a customer {outcome.words.positive.lower()}")
    elif not (labels == 0).any() and (labels == UNLABELLED).any():
        labels = _with_blanks(labels, column, answers)
    rows = _since(table, source, labels)
    return Seen(ids[rows], labels[rows], notes, refused=refused)


def _with_blanks(labels: Array, column: str, answers: Answers) -> Array:
    if answers.empty is None:
        question = f"{listed([column])} is empty wherever it does not hold the outcome. What does an empty cell mean?"
        raise Question(question, "empty", {"no": "No outcome", "unknown": "Not known yet"})
    if answers.empty == "unknown":
        raise InputError("Then the file says of nobody that they did not have the outcome. Give one that does.")
    return np.maximum(labels, 0)


def _by_order(table: Table, source: Dataset, outcome: Outcome) -> pd.Series:
    """Row numbers, if the file has the rows of the one that the list came from."""
    shared = {
        name: own for name in source.table.cells if name != outcome.column and (own := find_name(table.cells, name))
    }
    if len(table.cells) == source.rows:
        alike = [value_keys(table.cells[own]) == value_keys(source.table.cells[name]) for name, own in shared.items()]
        if not alike or np.mean(np.mean(alike, axis=0) > 0.9) > 0.5:
            return pd.Series(np.arange(1, source.rows + 1)).astype("str")
    raise InputError(
        f"The customers have no IDs. Keep the list's column “{ROW}”, or all the first file's rows in order."
    )


def _since(table: Table, source: Dataset, labels: Array) -> Array:
    """With a row for each period: the outcomes since the list, and the newest period for who is still there."""
    names = tuple(filter(None, (find_name(table.cells, name) for name in source.schema.period)))
    if source.periods is None or source.schema.built_from or len(names) < len(source.schema.period):
        return np.ones(len(labels), dtype=bool)
    past = source.table.cells.loc[source.periods < source.periods.max(), list(source.schema.period)]
    old = pd.MultiIndex.from_frame(table.cells[list(names)]).isin(pd.MultiIndex.from_frame(past))
    ranks = period_ranks(table, names)
    return np.asarray(~old & ((labels == 1) | (ranks == ranks.max())))


def _ask_column(choices: dict[str, str], words: Words) -> str:
    if not choices:
        return NO_COLUMN
    nothing = {NO_COLUMN: "None: it only counts who is in the file"}
    raise Question(f"Which column says who {words.positive.lower()}?", "target", nothing | choices)


def _id_column(table: Table, name: str | None, keys: pd.Series, answers: Answers) -> str | None:
    if answers.id_column:
        return required_name(table.cells, answers.id_column)
    if (found := find_name(table.cells, name or ROW)) or name is None:
        return found
    if table.cells.shape[1] == 1:
        return str(table.cells.columns[0])
    fitting = [own for own, cells in table.cells.items() if loose_ids(keys).isin(loose_ids(cells)).any()]
    if not fitting:
        raise InputError(f"The file has no column {listed([name])}, and no other holds IDs such as {listed(keys[:1])}.")
    if len(fitting) > 1:
        raise Question("Which column holds the customer's ID?", "id_column", {own: own for own in fitting})
    return str(fitting[0])


def _from_log(workspace: Workspace, earlier: Purchases, start: date, files: Sequence[File], answers: Answers) -> Seen:
    """The outcome is that a customer has bought nothing since the list was drawn."""
    with workspace.scratch.place() as scratch:
        upload = read_upload(files, log_reading(earlier, answers.reading), scratch=scratch, learn=False)
    cells, log = upload.table.cells, upload.origin.purchases
    if log is None or log.last_day <= start:
        raise InputError(f"Give a purchase log that goes on after {day_name(start)}, the day that the list is of.")
    days, window = (log.last_day - start).days, earlier.used.window or 0
    if (log.first_day - start).days > max(4, window / 10):
        raise InputError(
            f"This log starts on {day_name(log.first_day)}. It must have every day after {day_name(start)}."
        )
    silent = to_numbers(cells[RECENCY], ".") > days
    notes = [f"A customer counts as left who bought nothing in the {counted(days, 'day')} after {day_name(start)}."]
    notes += [f"The outcome takes {window} days to show."] * (days < window)
    return Seen(cells.iloc[:, 0].astype("str"), silent.to_numpy(int), tuple(notes), days < window, sparse=True)


def _from_orders(table: Table, source: Dataset, keys: pd.Series, answers: Answers) -> Seen:
    """Instacart's outcome is the gap before each customer's first order since the list."""
    gap = find_name(table.cells, "days_since_prior_order") or required_name(table.cells, "days_since_prior")
    ids = loose_ids(table.cells[required_name(table.cells, "user_id")].astype("str"))
    number, days = (
        to_numbers(table.cells[n], table.decimal) for n in (required_name(table.cells, "order_number"), gap)
    )
    listed_with = source.table.cells.iloc[source.latest_rows]
    had = to_numbers(listed_with[ORDERS], ".").set_axis(loose_ids(listed_with.iloc[:, 0].astype("str")))
    since, members = number - ids.map(had.groupby(level=0).max()), loose_ids(keys)
    next_gap = members.map(days[since == 1].groupby(ids).max())
    if not (since > 0).any() or (next_gap.isna() & members.isin(ids[since > 0])).any():
        raise InputError("Give a file that has every order since the list was made, each with its days since the last.")
    if next_gap.isna().any() and answers.missing in ("no", "unknown"):
        raise InputError(f"It is too early to tell. Read out again from a file that covers {PAUSE_DAYS} days or more.")
    if next_gap.isna().any() and answers.missing is None:
        question = f"{next_gap.isna().sum():,} of the campaign's customers have not ordered since. Have they paused?"
        long_enough = f"Yes: the file ends {PAUSE_DAYS} days or more after the list"
        raise Question(question, "missing", {"yes": long_enough, "unknown": "Not known yet: it ends sooner"})
    note = f"A customer counts as paused whose next order took {PAUSE_DAYS} days or more, or has not come."
    return Seen(keys, (~(next_gap < PAUSE_DAYS)).to_numpy(int), (note,))
