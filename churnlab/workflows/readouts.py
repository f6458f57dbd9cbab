"""Read out a stored campaign from a later file."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from churnlab.data.cells import to_numbers
from churnlab.data.files.grid import File
from churnlab.data.intake import read_upload
from churnlab.data.matching import NEW_CUSTOMER, later_labels, look_up_ids, loose_ids
from churnlab.data.origin import NO_COLUMN, Purchases
from churnlab.data.outcome import UNLABELLED
from churnlab.data.schema import Words, name_key
from churnlab.data.table import Table
from churnlab.errors import InputError, Question
from churnlab.record import Array
from churnlab.retention.effect import compare, with_profit
from churnlab.text import counted, day_name, listed
from churnlab.workflows.answers import Answers, ask_labels, check_arms, few_valued, find, named, read_outcomes
from churnlab.workflows.campaigns import source_of
from churnlab.workflows.holds import ROW
from churnlab.workflows.scoring import log_reading
from churnlab.workspace.records import Campaign, Readout, now
from churnlab.workspace.store import Workspace

_BY_ORDER = "The customers have no IDs, so rows were matched by their order."


class _Seen(NamedTuple):
    """The IDs in a later file, with their outcomes unless being in the file is all that it says."""

    ids: pd.Series
    labels: Array | None
    notes: tuple[str, ...] = ()
    unfinished: bool = False


def read_out(workspace: Workspace, campaign: Campaign, files: Sequence[File], answers: Answers) -> Readout:
    """Customers count in the arm that they were given, contacted or not. A clear verdict releases the controls."""
    proposal, members = campaign.proposal, workspace.campaigns.table(campaign)
    if not proposal.forecast.controls:
        raise InputError(f"{listed([campaign.name])} has no control group, so its effect cannot be measured.")
    origin = workspace.dataset(campaign.dataset).origin
    if origin and origin.purchases and proposal.as_of and answers.rows != "customers":
        seen = _from_log(workspace, origin.purchases, proposal.as_of, files, answers)
    else:
        seen = _from_table(workspace, campaign, members["key"], files, answers)
    labels, absent = _outcomes(campaign, members["key"], seen, answers)
    control = members["control"].to_numpy()
    check_arms(labels, control)
    effect = compare(labels, control, proposal.terms.loss).replace(unfinished=seen.unfinished)
    effect = with_profit(effect, labels, control, members["value"].to_numpy(), proposal.terms)
    about = {"absent": absent, "missing": answers.missing if absent else None, "notes": seen.notes}
    readout = Readout(file=files[0].name, created=now(), effect=effect, **about)
    workspace.campaigns.update(campaign, readout=readout)
    if effect.verdict != "too early to tell":
        release(workspace, campaign)
    return readout


def release(workspace: Workspace, campaign: Campaign) -> None:
    """Let its control group onto later lists."""
    workspace.campaigns.update(campaign, released=True)


def _outcomes(campaign: Campaign, keys: pd.Series, seen: _Seen, answers: Answers) -> tuple[Array, int]:
    """Each member's label, and how many were not in the file. Of a customer's several rows, any outcome counts."""
    marks = pd.Series(0 if seen.labels is None else seen.labels, index=seen.ids.index)
    ids = seen.ids.reset_index(drop=True)
    position = look_up_ids(keys, ids)
    absent, words = position == NEW_CUSTOMER, campaign.proposal.roles.required_outcome().words
    if absent.all() and seen.labels is not None:
        raise InputError(f"None of the campaign's customers, such as {listed(keys.head(2))}, is in this file.")
    if answers.missing is None and (absent.any() or seen.labels is None):
        choices = {"yes": f"Yes: {words.positive.lower()}", "no": f"No: {words.negative.lower()}"}
        choices |= {} if seen.labels is None else {"unknown": "Not known: set them aside"}
        count = f"{absent.sum():,} of the campaign's {len(keys):,} customers"
        raise Question(f"{count} are not in this file. Did they {words.verb}?", "missing", choices)
    if seen.labels is None and answers.missing == "unknown":
        raise InputError("This file has no outcomes, so say whether those who are not in it had the outcome.")
    missing = {"yes": 1, "no": 0}.get(str(answers.missing), UNLABELLED)
    present = (
        1 - missing if seen.labels is None else marks.groupby(ids.to_numpy()).transform("max").to_numpy()[position]
    )
    return np.where(absent, missing, present), int(absent.sum())


def _from_table(
    workspace: Workspace, campaign: Campaign, keys: pd.Series, files: Sequence[File], answers: Answers
) -> _Seen:
    table = read_outcomes(workspace, files, answers)
    roles, earlier = campaign.proposal.roles, workspace.table(campaign.dataset).cells
    outcome = roles.required_outcome()
    notes: tuple[str, ...] = ()
    if id_column := _id_column(table, roles.id_column, keys, answers):
        ids = table.cells[id_column].astype("str")
    elif len(table.cells) == len(source_of(workspace, campaign).table.cells):
        ids, notes = pd.Series(np.arange(1, len(table.cells) + 1)).astype("str"), (_BY_ORDER,)
    else:
        raise InputError(f"The customers have no IDs. Keep the list's column “{ROW}”, or all the first file's rows.")
    column = answers.target if answers.target is not None else find(table, outcome.column)
    if column is None:
        column = _ask_column(few_valued(table, [id_column]), outcome.words)
    if column == NO_COLUMN:
        return _Seen(pd.concat([ids, pd.Series([id_column], dtype="str")], ignore_index=True), None, notes)
    cells = table.cells[named(table, column)]
    meaning = f"means that a customer {outcome.words.positive.lower()}"
    same = answers.positive is None and name_key(column) == name_key(outcome.column)
    labels = later_labels(cells, outcome, earlier[outcome.column]) if same else None
    return _Seen(ids, ask_labels(cells, answers, meaning) if labels is None else labels, notes)


def _ask_column(choices: dict[str, str], words: Words) -> str:
    if not choices:
        return NO_COLUMN
    nothing = {NO_COLUMN: "None: it only counts who is in the file"}
    raise Question(f"Which column says who {words.positive.lower()}?", "target", choices | nothing)


def _id_column(table: Table, name: str | None, keys: pd.Series, answers: Answers) -> str | None:
    if answers.id_column:
        return named(table, answers.id_column)
    if (found := find(table, name or ROW)) or name is None:
        return found
    if table.cells.shape[1] == 1:
        return str(table.cells.columns[0])
    fitting = [own for own, cells in table.cells.items() if loose_ids(keys).isin(loose_ids(cells)).any()]
    if not fitting:
        raise InputError(f"The file has no column {listed([name])}, and no other holds IDs such as {listed(keys[:1])}.")
    if len(fitting) > 1:
        raise Question("Which column holds the customer's ID?", "id_column", {own: own for own in fitting})
    return str(fitting[0])


def _from_log(workspace: Workspace, earlier: Purchases, start: date, files: Sequence[File], answers: Answers) -> _Seen:
    """The outcome is that a customer has bought nothing since the list was drawn."""
    with workspace.scratch.place() as scratch:
        upload = read_upload(files, log_reading(earlier, answers.reading), scratch=scratch, learn=False)
    cells, log = upload.table.cells, upload.origin.purchases
    if log is None or log.last_day <= start:
        raise InputError(f"Give a purchase log that goes on after {day_name(start)}, the day that the list is of.")
    days, window = (log.last_day - start).days, earlier.used.window or 0
    silent = to_numbers(cells["Days since last purchase"], ".") > days
    notes = [f"A customer counts as left who bought nothing in the {counted(days, 'day')} after {day_name(start)}."]
    notes += [f"The outcome takes {window} days to show."] * (days < window)
    return _Seen(cells.iloc[:, 0].astype("str"), silent.to_numpy(int), tuple(notes), unfinished=days < window)
