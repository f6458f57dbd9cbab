"""Put customers into groups by a column or by their segment, to split a trend by."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnlab.campaigns.filters import SEGMENT_COLUMN
from churnlab.data.breakdown import group_values
from churnlab.data.dataset import Dataset
from churnlab.data.files.typed_columns import typed_column
from churnlab.data.ledger import Ledger
from churnlab.data.schema import Column, find_name
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import quote_names, unique_labels, unique_name, with_unit
from churnlab.workspace.records.runs import SegmentRun
from churnlab.workspace.store import Workspace

# More curves than this cannot be told apart in one chart.
_MAX_GROUPS = 6
_OTHERS = "All others"


@dataclass(frozen=True)
class Grouping:
    """Customers in a few named groups.

    Attributes
    ----------
    label
        What they are grouped by, such as "Plan".
    groups
        A category for each of a ledger's memberships or, without a ledger, for each customer.
    is_by_segment
        Whether the groups are the segments, in the order of their letters.
    is_as_last_seen
        Whether the groups describe customers as they were last seen, and so may follow from how
        long they stayed.
    """

    label: str
    groups: pd.Series
    is_by_segment: bool = False
    is_as_last_seen: bool = False


def grouping_labels(dataset: Dataset, tenure: str | None, has_segments: bool) -> dict[str, str]:
    """Return the label of everything that trends can be split by, under the name that asks for it.

    Columns that only count time, such as the `tenure`, are left out.
    """
    labels = {}
    if has_segments and not dataset.schema.find_column(SEGMENT_COLUMN):
        labels[SEGMENT_COLUMN] = SEGMENT_COLUMN
    for column in dataset.schema.features:
        if column.name != tenure and not dataset.source.changes_with_time(column):
            labels[column.name] = column.label
    return unique_labels(labels)


def required_grouping(labels: dict[str, str], name: str) -> str:
    """Return one of the `grouping_labels`' names as it is spelled there, or raise InputError."""
    exact_name = find_name(labels, name)
    if exact_name is None:
        choices = f" Choose one of {quote_names(labels, max_names=25)}." if labels else ""
        raise InputError(f"Trends cannot be split by {quote_names([name])}.{choices}")
    return exact_name


def by_segment(
    workspace: Workspace, run: SegmentRun, dataset: Dataset, ledger: Ledger | None
) -> Grouping:
    """Group the customers by their segment in a run."""
    segment = workspace.sweep_tables(run.id).segments(run.k)[_rows_of_today(dataset, ledger)]
    groups = pd.Series(pd.Categorical.from_codes(segment, run.sweep.solution(run.k).titles))
    return Grouping(SEGMENT_COLUMN, _with_name_for_empty(groups), True, is_as_last_seen=True)


def by_column(column: Column, dataset: Dataset, ledger: Ledger | None) -> Grouping:
    """Group the customers by a column, as it was when they joined if the ledger knows that."""
    if ledger is not None and column.name in ledger.cells:
        spell_table = Table(ledger.cells[[column.name]], dataset.table.decimal)
        all_values = typed_column(spell_table, column, dataset.schema.as_of)
        values = all_values.take(_first_telling_spells(ledger, all_values))
        is_as_last_seen = False
    else:
        all_values = typed_column(dataset.table, column, dataset.schema.as_of)
        values = all_values.take(_rows_of_today(dataset, ledger))
        is_as_last_seen = bool(ledger is None or column.from_events or dataset.source.amount_column)
    groups = _fewer_groups(group_values(values.reset_index(drop=True)), values.dtype == float)
    return Grouping(with_unit(column.label, column.unit), groups, is_as_last_seen=is_as_last_seen)


def _rows_of_today(dataset: Dataset, ledger: Ledger | None) -> Array:
    rows = dataset.latest_rows
    return rows if ledger is None else np.asarray(rows[ledger.memberships.customer])


def _first_telling_spells(ledger: Ledger, values: pd.Series) -> Array:
    """Return each membership's first spell or, if nearly all begin alike, its second if it has one.

    That passes over a trial which everyone starts with.
    """
    membership = ledger.spells.membership_positions
    firsts = np.flatnonzero(np.diff(membership, prepend=-1))
    if values.take(firsts).value_counts(normalize=True, dropna=False).max() < 0.95:
        return firsts
    return np.asarray(firsts + (np.diff(firsts, append=len(membership)) > 1))


def _fewer_groups(groups: pd.Series, are_ranges: bool) -> pd.Series:
    """Drop the empty groups and, of too many, merge the smallest. Categories go largest first."""
    sizes = groups.value_counts(sort=False)
    sizes = sizes[sizes > 0]
    by_size = sizes.sort_values(ascending=False, kind="stable").index
    limit = _MAX_GROUPS + are_ranges
    kept = by_size if len(by_size) <= limit else by_size.drop(_OTHERS, errors="ignore")[: limit - 1]
    names = [name for name in (sizes.index if are_ranges else by_size) if name in kept]
    return _with_name_for_empty(groups.cat.set_categories(names))


def _with_name_for_empty(groups: pd.Series) -> pd.Series:
    if not groups.hasnans:
        return groups
    name = unique_name(_OTHERS, groups.cat.categories)
    return groups.cat.add_categories(name).fillna(name)
