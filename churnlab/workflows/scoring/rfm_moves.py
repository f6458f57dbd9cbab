"""Who moved between RFM groups: from the cut-off to the as-of day, or on to a later file."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from churnlab.campaigns.customer_tables import (
    file_cells,
    id_columns,
    join_columns,
    with_labels,
)
from churnlab.data.dataset import Dataset
from churnlab.data.matching import NO_MATCH, match_customers
from churnlab.data.table import Table
from churnlab.record import Array
from churnlab.segments.rfm.groups import GROUP_COUNT
from churnlab.segments.rfm.moves import (
    NOT_IN_THE_FILE,
    NOT_YET_A_CUSTOMER,
    GroupMoves,
    earlier_labels,
)
from churnlab.segments.solutions import GROUP_AT_CUTOFF, SegmentSolution, SweepTables
from churnlab.workflows.scoring.segment_lists import new_customer_list, own_customer_list
from churnlab.workflows.scoring.segments import place_customers
from churnlab.workspace.records.runs import SegmentRun
from churnlab.workspace.store import Workspace

_BEFORE_HEADING = "Segment before"
_AFTER_HEADING = "Segment"


@dataclass(frozen=True)
class CustomerMoves:
    """Each customer's RFM group on two days.

    Attributes
    ----------
    counts : GroupMoves
        The two days, and the number of customers for each pair of groups.
    groups : DataFrame
        The numbers of the groups `before` and `after`, by row of `dataset`.
    dataset : Dataset
        The customers on the later day.
    solution : SegmentSolution
        The groups' names and cut points.
    customer_list : callable
        Returns the download of all those customers, by row of `dataset`.
    """

    counts: GroupMoves
    groups: pd.DataFrame
    dataset: Dataset
    solution: SegmentSolution
    customer_list: Callable[[], pd.DataFrame]

    def rows(self, before: int | None = None, after: int | None = None) -> pd.Index:
        """Return the rows of those who went from one group to another, the top spenders first.

        None stands for any other group. Without amounts, the most frequent buyers come first.
        """
        earlier = self.groups["before"]
        later = self.groups["after"]
        is_chosen = earlier < GROUP_COUNT if before is None else earlier == before
        if after is not None:
            is_chosen &= later == after
        if before is None or after is None:
            is_chosen &= earlier != later
        rows = self.groups.index[is_chosen]
        importance = self.dataset.column_numbers(self._scored_columns[-1])[rows]
        return rows[np.argsort(-importance, kind="stable")]

    def preview(self, rows: pd.Index) -> pd.DataFrame:
        """List some customers briefly: their ID, both groups, and the figures that are scored."""
        dataset = self.dataset
        figures = pd.DataFrame(
            {
                _BEFORE_HEADING: self._titles(rows, "before"),
                _AFTER_HEADING: self._titles(rows, "after"),
            },
            index=rows,
        )
        ids = with_labels(dataset, id_columns(dataset).loc[rows])
        cells = with_labels(dataset, file_cells(dataset, rows, self._scored_columns))
        return join_columns(ids, figures, cells)

    def full_list(self, rows: pd.Index) -> pd.DataFrame:
        """List some customers for download, with their earlier group before today's."""
        customers = self.customer_list().loc[rows]
        position = customers.columns.get_loc(_AFTER_HEADING)
        customers.insert(position, _BEFORE_HEADING, self._titles(rows, "before"))
        return customers

    @property
    def _scored_columns(self) -> list[str]:
        assert self.solution.rfm
        return self.solution.rfm.segmenter.columns

    def _titles(self, rows: pd.Index, moment: str) -> Array:
        titles = np.array(earlier_labels(self.solution.titles), dtype=object)
        return np.asarray(titles[self.groups.loc[rows, moment]])


def moves_since_cutoff(
    workspace: Workspace, run: SegmentRun, dataset: Dataset, tables: SweepTables
) -> CustomerMoves | None:
    """Return the moves from the latest cut-off to the as-of day, or None if the run has none.

    `dataset` has the run's roles, and `tables` are the run's stored ones.
    """
    solution = run.sweep.solution(run.k)
    if solution.rfm is None or solution.rfm.moves is None:
        return None
    before = tables.members[GROUP_AT_CUTOFF].dropna().astype(np.int8)
    groups = pd.DataFrame({"before": before, "after": tables.segments(run.k)[before.index]})
    customer_list = partial(own_customer_list, workspace, run, dataset)
    return CustomerMoves(solution.rfm.moves, groups, dataset, solution, customer_list)


def moves_to_later_file(
    workspace: Workspace, run: SegmentRun, old: Dataset, table: Table
) -> CustomerMoves:
    """Return the moves from an RFM run's own file to a later one.

    The parameters and errors are those of `assign_segments`.
    """
    solution = run.sweep.solution(run.k)
    new, memberships = place_customers(workspace, run, solution, old, table)
    after = memberships.to_numpy().argmax(axis=1)
    old_groups = workspace.sweep_tables(run.id).segments(run.k)
    old_rows = match_customers(new, old)[memberships.index]
    before = np.where(old_rows == NO_MATCH, NOT_YET_A_CUSTOMER, old_groups[old_rows])
    absent_rows = old.current_rows[~np.isin(old.current_rows, old_rows)]
    assert old.as_of and new.as_of
    counts = GroupMoves.count(
        since=old.as_of,
        until=new.as_of,
        before=np.append(before, old_groups[absent_rows]),
        after=np.append(after, np.full(len(absent_rows), NOT_IN_THE_FILE)),
    )
    groups = pd.DataFrame({"before": before, "after": after}, index=memberships.index)
    customer_list = partial(new_customer_list, workspace, run, old, table)
    return CustomerMoves(counts, groups, new, solution, customer_list)
