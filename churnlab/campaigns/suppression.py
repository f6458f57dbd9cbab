"""Who must stay off a list: those on a do-not-contact list, and both arms of an open campaign."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churnlab.data.dataset import Dataset
from churnlab.data.files.cells import loose_ids
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import quote_names
from churnlab.workflows.scoring.customers import ScoredCustomers
from churnlab.workspace.records.datasets import Campaign, DoNotContactList
from churnlab.workspace.store import Workspace

# Stands for the ID column of a file that has none. Its customers are known by their row, in that file alone.
BY_ROW = ""


def customer_keys(dataset: Dataset, column: str | None) -> pd.Series:
    if not column:
        return pd.Series(np.arange(1, dataset.row_count + 1)).astype("str")
    return dataset.table.cells[column].astype("str")


def on_lists(workspace: Workspace, dataset_id: str, table: str, dataset: Dataset) -> Array:
    """The rows on a do-not-contact list. One that was given for another dataset counts where the columns agree."""

    def listed_rows(listing: DoNotContactList) -> Array | bool:
        entries = workspace.do_not_contact.table(listing).groupby("column")["key"]
        each = [
            _held(dataset, str(column), held, listing.table_hash == table)
            for column, held in entries
        ]
        columns = list(filter(None, entries.groups))
        if listing.dataset == dataset_id and columns and all(rows is None for rows in each):
            raise _lacking(columns, listing.name)
        return np.any([rows for rows in each if rows is not None], axis=0)

    found = np.zeros(dataset.row_count, dtype=bool)
    for listing in workspace.do_not_contact.all():
        found |= dataset.memo(("listed", listing.id), partial(listed_rows, listing))
    return found


def in_campaigns(
    customers: ScoredCustomers, campaigns: Iterable[Campaign], controls: bool
) -> Array:
    """The rows of their controls, or else of their contacts."""
    workspace, found = customers.model.workspace, np.zeros(customers.dataset.row_count, dtype=bool)

    def member_rows(campaign: Campaign) -> Array | bool:
        members, column = (
            workspace.campaigns.table(campaign),
            campaign.proposal.roles.id_column or BY_ROW,
        )
        same_file = campaign.proposal.table_hash == customers.table_hash
        rows = _held(
            customers.dataset, column, members["key"][members["control"] == controls], same_file
        )
        if rows is None and controls and column and campaign.dataset == customers.model.dataset_id:
            raise _lacking([column], campaign.name)
        return False if rows is None else rows

    for campaign in campaigns:
        found |= customers.dataset.memo(
            ("members", campaign.id, controls), partial(member_rows, campaign)
        )
    return found


def loose_keys(dataset: Dataset, column: str | None) -> pd.Series:
    return dataset.table.memo(
        ("loose", column or BY_ROW), lambda: loose_ids(customer_keys(dataset, column))
    )


def among(own: pd.Series, held: pd.Series) -> Array:
    """pandas would turn every held key into a Python object first."""
    return np.asarray(pc.is_in(pa.array(own), pa.array(held)))


def _held(dataset: Dataset, column: str, held: pd.Series, same_file: bool) -> Array | None:
    """None if the file has nothing to know them by. An ID column of another name counts if it has most of them."""
    held, named = loose_ids(held), dataset.schema.find_column(column) if column else None
    if named or (same_file and not column):
        return among(loose_keys(dataset, named.name if named else None), held)
    if column and dataset.schema.id_column:
        own = loose_keys(dataset, dataset.schema.id_column)
        return among(own, held) if len(held) and among(held, own).mean() > 0.5 else None
    return None


def _lacking(columns: list[str], holder: str) -> InputError:
    what = quote_names(columns)
    return InputError(
        f"This file lacks {what}, so the customers of {quote_names([holder])} cannot be kept off the list. Export it again."
    )
