"""The lists of customers with their segments that the Segments page offers for download.

They can serve as call lists, so they say who may be contacted. Their columns have the names that
pages show.
"""

from dataclasses import replace

import pandas as pd

from churnlab.campaigns.customer_tables import with_file_columns
from churnlab.campaigns.marks import CONTACT_COLUMN, contact_column
from churnlab.data.dataset import Dataset
from churnlab.data.matching import conform_to_dataset
from churnlab.data.renamed_id import with_renamed_id
from churnlab.data.schema import name_key
from churnlab.data.table import Table
from churnlab.workflows.scoring.customer_facts import contact_marks_without_model
from churnlab.workflows.scoring.segments import (
    place_customers,
    segment_figures,
    titled_segments,
    with_rfm_scores,
)
from churnlab.workspace.records.runs import SegmentRun
from churnlab.workspace.store import Workspace


def own_customer_list(workspace: Workspace, run: SegmentRun, dataset: Dataset) -> pd.DataFrame:
    """List the run's own customers. `dataset` has the run's roles."""
    current = _with_current_roles(workspace, run, dataset)
    figures = segment_figures(workspace, run, dataset)
    marks = contact_marks_without_model(workspace, run.request.dataset, current, current)
    figures.insert(1, CONTACT_COLUMN, contact_column(marks[figures.index]))
    return with_file_columns(current, figures, readable=True)


def new_customer_list(
    workspace: Workspace, run: SegmentRun, old: Dataset, table: Table
) -> pd.DataFrame:
    """List a new file's customers. The parameters and errors are those of `assign_segments`."""
    solution = run.sweep.solution(run.k)
    placed, memberships = place_customers(workspace, run, solution, old, table)
    segment = memberships.to_numpy().argmax(axis=1)
    figures = titled_segments(solution, segment, memberships).reindex(placed.current_rows)
    figures = with_rfm_scores(figures, solution, placed)

    current = _with_current_roles(workspace, run, old)
    new = conform_to_dataset(table, current, needed=())
    marks = contact_marks_without_model(workspace, run.request.dataset, current, new)
    figures.insert(1, CONTACT_COLUMN, contact_column(marks[figures.index]))
    shown = _without_stand_ins(with_renamed_id(new, current), table)
    return with_file_columns(shown, figures, readable=True)


def _with_current_roles(workspace: Workspace, run: SegmentRun, dataset: Dataset) -> Dataset:
    """Who has left follows from today's outcome, which may be newer than the run."""
    roles = workspace.dataset(run.request.dataset).roles
    return dataset if roles == dataset.schema else Dataset(dataset.table, roles)


def _without_stand_ins(new: Dataset, table: Table) -> Dataset:
    """Drop the columns that `conform_to_dataset` has filled in because the file lacks them."""
    present = {name_key(name) for name in table.cells}
    absent = {column.name for column in new.schema.features if name_key(column.name) not in present}
    return Dataset(replace(new.table, cells=new.table.cells.drop(columns=list(absent))), new.schema)
