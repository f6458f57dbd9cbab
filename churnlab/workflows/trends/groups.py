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
from churnlab.trends.episodes import Episodes, episodes_by_group, whole_memberships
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
        A category for each of the `episodes` or, without those, for each customer.
    episodes
        For a dataset with a ledger, the spans in which customers stayed in one group.
    is_as_last_seen
        Whether the groups describe customers as they were last seen, and so may follow from how
        long they stayed.
    """

    label: str
    groups: pd.Series
    episodes: Episodes | None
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
    episodes = whole_memberships(ledger) if ledger else None
    return Grouping(SEGMENT_COLUMN, _with_name_for_empty(groups), episodes, is_as_last_seen=True)


def by_column(column: Column, dataset: Dataset, ledger: Ledger | None) -> Grouping:
    """Group the customers by a column, as it was at each time if the ledger knows that."""
    label = with_unit(column.label, column.unit)
    if ledger is not None and column.name in ledger.cells:
        spell_table = Table(ledger.cells[[column.name]], dataset.table.decimal)
        groups = _few_groups(typed_column(spell_table, column, dataset.schema.as_of))
        episodes, spells = episodes_by_group(ledger, groups.cat.codes.to_numpy())
        return Grouping(label, groups.take(spells), episodes)
    values = typed_column(dataset.table, column, dataset.schema.as_of)
    groups = _few_groups(values.take(_rows_of_today(dataset, ledger)))
    is_as_last_seen = bool(ledger is None or column.from_events or dataset.source.amount_column)
    return Grouping(label, groups, whole_memberships(ledger) if ledger else None, is_as_last_seen)


def _rows_of_today(dataset: Dataset, ledger: Ledger | None) -> Array:
    rows = dataset.latest_rows
    return rows if ledger is None else np.asarray(rows[ledger.memberships.customer])


def _few_groups(values: pd.Series) -> pd.Series:
    """Make ranges of numbers, or categories with the largest first. The smallest are merged."""
    are_ranges = pd.api.types.is_float_dtype(values)
    groups = group_values(values)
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
