"""Who has had the outcome, or has opted out, according to any of a dataset's files and readouts.

An opt-out in any file always stands. So does an outcome, as a rule: a leaver who shows as active
may have been won back, but the export may just be old. The exception is a file with dates, which
overrules the outcomes in files whose as-of day is no later than its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

import numpy as np
import pandas as pd

from churnlab.campaigns.opt_outs import find_opt_outs
from churnlab.campaigns.suppression import BY_ROW, customer_keys
from churnlab.data.dataset import Dataset
from churnlab.data.files.cells import comparable_ids
from churnlab.data.matching import NO_MATCH, IdForms, look_up_ids
from churnlab.data.outcome import OutcomeKind
from churnlab.data.schema import name_key
from churnlab.data.status import Status
from churnlab.errors import InputError
from churnlab.record import Array

_WITH_OUTCOME = (Status.LEFT, Status.BOUGHT)


@dataclass(frozen=True)
class ReportedIds:
    """What one file or readout reports about customers, by their IDs.

    Attributes
    ----------
    had_outcome
        The IDs of those who have left or bought.
    opted_out
        For each opt-out column, the IDs of those who have opted out.
    as_of
        The day of the file, if it is known.
    present
        The IDs of all the customers in a file. A readout does not keep these.
    """

    had_outcome: pd.Series
    opted_out: dict[str, pd.Series]
    as_of: date | None = None
    present: pd.Series = field(default_factory=lambda: pd.Series(dtype="str"))


@dataclass(frozen=True)
class ReportedRows:
    """`ReportedIds` as they apply to another file.

    Attributes
    ----------
    had_outcome
        For each row of that file, whether the customer has left or bought.
    opted_out
        For each opt-out column, whether each row's customer has opted out.
    """

    had_outcome: Array
    opted_out: dict[str, Array]


def ids_reported_by_file(dataset: Dataset, first: Dataset) -> ReportedIds:
    """Collect what a file reports about its customers.

    Parameters
    ----------
    dataset
        Either `first` itself, or a later file that has been conformed to it.
    first
        The dataset's first file.
    """
    had_outcome = _rows_with_outcome(dataset, first)
    opted_out = {
        column: _ids_of_rows(dataset, rows) for column, rows in find_opt_outs(dataset).items()
    }
    return ReportedIds(
        had_outcome=_ids_of_rows(dataset, had_outcome),
        opted_out=opted_out,
        as_of=dataset.as_of,
        present=_ids_of_rows(dataset, np.ones(dataset.row_count, dtype=bool)),
    )


def stated_statuses(dataset: Dataset, first: Dataset) -> Array:
    """Each row's `Status` as the file itself states it. It is `first`, or conformed to it."""
    if dataset is first:
        return first.statuses
    try:
        return first.source.later_statuses(dataset, first)
    except InputError:
        # The file may have been stored for a model of another outcome.
        return np.full(dataset.row_count, Status.ACTIVE)


def active_keys(dataset: Dataset, first: Dataset) -> pd.Series:
    """The keys of a file's customers whom a later file could report to have had the outcome.

    The arguments are those of `ids_reported_by_file`. For a purchase log, there are none.
    """
    if not dataset.source.outcome_is_final:
        return pd.Series(dtype="str")
    rows = dataset.latest_rows
    had_outcome = _spread_to_customers(dataset, _rows_with_outcome(dataset, first))
    keys = customer_keys(dataset, BY_ROW) if dataset.ids is None else dataset.ids
    return keys.iloc[rows[~had_outcome[rows]]].dropna()


def absent_ids(file: ReportedIds, earlier_files: Sequence[ReportedIds]) -> ReportedIds:
    """Report as leavers those whom earlier files leave active, and a full export then lacks."""
    known = pd.concat([earlier.present for earlier in earlier_files], ignore_index=True)
    # Those who are known to have left need not be in the export.
    accounted_for = [file.present, *(earlier.had_outcome for earlier in earlier_files)]
    is_absent = look_up_ids(known, pd.concat(accounted_for, ignore_index=True)) == NO_MATCH
    return ReportedIds(known[is_absent], opted_out={}, as_of=file.as_of)


def match_reported_ids(dataset: Dataset, *reports: ReportedIds) -> ReportedRows:
    """Find, among the rows of `dataset`, the customers that other files or readouts report."""
    had_outcome = [each.had_outcome for each in reports if not _is_outdated(each, dataset)]
    opted_out: dict[str, list[pd.Series]] = {}
    for reported in reports:
        for column, ids in reported.opted_out.items():
            opted_out.setdefault(column, []).append(ids)
    return ReportedRows(
        _rows_in_any(dataset, had_outcome),
        {column: _rows_in_any(dataset, id_sets) for column, id_sets in opted_out.items()},
    )


def known_statuses(
    dataset: Dataset, file_statuses: Array, history: Sequence[ReportedRows], kind: OutcomeKind
) -> Array:
    """Each row's `Status`, counting the customer's other rows, other files and readouts.

    Parameters
    ----------
    dataset
        A customer file.
    file_statuses
        Each row's `Status` in that file.
    history
        What the other files and the readouts report. It does not count for a purchase log, where
        only the log itself says who is silent today.
    kind
        Whether the outcome is a loss or a gain.
    """
    if not dataset.source.outcome_is_final:
        return file_statuses
    had_outcome = _spread_to_customers(dataset, np.isin(file_statuses, _WITH_OUTCOME))
    for reported in history:
        had_outcome = had_outcome | reported.had_outcome
    return np.where(had_outcome, Status.LEFT if kind == "loss" else Status.BOUGHT, file_statuses)


def opted_out_rows(dataset: Dataset, history: Sequence[ReportedRows]) -> dict[str, Array]:
    """For each opt-out column of this file or of its `history`, whether each row has opted out.

    A column that is spelled in several ways counts as one, under the first spelling.
    """
    in_file = dataset.memo("opt-outs", lambda: find_opt_outs(dataset))
    opt_outs = {column: _spread_to_customers(dataset, rows) for column, rows in in_file.items()}
    for reported in history:
        for column, rows in reported.opted_out.items():
            same_columns = (known for known in opt_outs if name_key(known) == name_key(column))
            spelling = next(same_columns, column)
            opt_outs[spelling] = rows | opt_outs.get(spelling, False)
    return opt_outs


def _rows_with_outcome(dataset: Dataset, first: Dataset) -> Array:
    return np.isin(stated_statuses(dataset, first), _WITH_OUTCOME)


def _is_outdated(reported: ReportedIds, dataset: Dataset) -> bool:
    """Whether `dataset` has dates which show that it is at least as new as the report."""
    own_day = dataset.as_of
    if not dataset.source.is_dated or reported.as_of is None or own_day is None:
        return False
    return reported.as_of <= own_day


def _ids_of_rows(dataset: Dataset, is_marked: Array) -> pd.Series:
    """The ID of each customer who has a marked row."""
    if dataset.ids is None:
        return pd.Series(dtype="str")
    latest = dataset.latest_rows
    marked_rows = latest[_spread_to_customers(dataset, is_marked)[latest]]
    return dataset.ids.iloc[marked_rows].dropna().astype("str")


def _rows_in_any(dataset: Dataset, id_sets: Sequence[pd.Series]) -> Array:
    """Do as `_rows_with_ids` does for several sets of IDs, if possible in one look-up."""
    if len(id_sets) > 1:
        merged = pd.concat(id_sets).drop_duplicates()
        # If one file has "007" and another "7", each is matched by its own way of writing IDs.
        if IdForms(merged).stay_distinct:
            id_sets = [merged]
    is_found = np.zeros(dataset.row_count, dtype=bool)
    for ids in id_sets:
        is_found |= _rows_with_ids(dataset, ids)
    return is_found


def _rows_with_ids(dataset: Dataset, ids: pd.Series) -> Array:
    """For each row, whether its ID or, in a file without IDs, its number is one of these."""
    if ids.empty:
        return np.zeros(dataset.row_count, dtype=bool)

    def prepare_keys() -> IdForms:
        return IdForms(customer_keys(dataset, BY_ROW) if dataset.ids is None else dataset.ids)

    keys = dataset.memo("ID forms", prepare_keys)
    return np.asarray(keys.look_up_in(ids.reset_index(drop=True)) != NO_MATCH)


def _spread_to_customers(dataset: Dataset, is_marked: Array) -> Array:
    """Mark all rows of a customer who has one marked row.

    Where a customer has a row for each period, only a mark on the latest one spreads.
    """
    ids = dataset.ids
    if ids is None or dataset.customer_count == dataset.row_count:
        return is_marked
    customer = dataset.memo("comparable IDs", lambda: pd.factorize(comparable_ids(ids))[0])
    current_rows = dataset.current_rows
    marked_rows = current_rows[is_marked[current_rows]]
    # A row without an ID has the customer number -1, and so the spare place at the end.
    customer_is_marked = np.zeros(dataset.row_count + 1, dtype=bool)
    customer_is_marked[customer[marked_rows]] = True
    has_id = customer >= 0
    return np.asarray(is_marked | (customer_is_marked[customer] & has_id))
