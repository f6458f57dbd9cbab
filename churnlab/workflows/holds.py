"""Who must stay off a list: those on a do-not-contact list, and open control groups."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churnlab.data.dataset import Dataset
from churnlab.data.files.grid import File
from churnlab.data.intake import read_listing
from churnlab.data.matching import loose_ids
from churnlab.data.origin import Reading
from churnlab.data.schema import Role, name_key
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import listed, unused
from churnlab.workflows.customers import Customers
from churnlab.workspace.records import Campaign, DoNotContact, now
from churnlab.workspace.store import Workspace, new_id

# Stands for the ID column of a file that has none. Its customers are known by their row, in that file alone.
BY_ROW = ""
ROW = "Row"


def keys(dataset: Dataset, column: str | None) -> pd.Series:
    if not column:
        return pd.Series(np.arange(1, dataset.rows + 1)).astype("str")
    return dataset.table.cells[column].astype("str")


def on_lists(workspace: Workspace, dataset_id: str, table: str, dataset: Dataset) -> Array:
    """The rows on a do-not-contact list. One that was given for another dataset counts where the columns agree."""

    def listed_rows(listing: DoNotContact) -> Array | bool:
        entries = workspace.do_not_contact.table(listing).groupby("column")["key"]
        each = [_held(dataset, str(column), held, listing.table == table) for column, held in entries]
        columns = list(filter(None, entries.groups))
        if listing.dataset == dataset_id and columns and all(rows is None for rows in each):
            raise _lacking(columns, listing.name)
        return np.any([rows for rows in each if rows is not None], axis=0)

    found = np.zeros(dataset.rows, dtype=bool)
    for listing in workspace.do_not_contact.all():
        found |= dataset.memo(("listed", listing.id), partial(listed_rows, listing))
    return found


def in_open_campaigns(customers: Customers, controls: bool, but: Campaign | None) -> Array:
    """The rows of their controls, or else of their contacts."""
    workspace, found = customers.model.workspace, np.zeros(customers.dataset.rows, dtype=bool)

    def member_rows(campaign: Campaign) -> Array | bool:
        members, column = workspace.campaigns.table(campaign), campaign.proposal.roles.id_column or BY_ROW
        same_file = campaign.proposal.table == customers.table
        rows = _held(customers.dataset, column, members["key"][members["control"] == controls], same_file)
        if rows is None and controls and column and campaign.dataset == customers.model.run.request.dataset:
            raise _lacking([column], campaign.name)
        return False if rows is None else rows

    for campaign in workspace.campaigns.all():
        if not campaign.released and campaign != but and (campaign.proposal.forecast.controls or not controls):
            found |= customers.dataset.memo(("members", campaign.id, controls), partial(member_rows, campaign))
    return found


def _loose_keys(dataset: Dataset, column: str | None) -> pd.Series:
    return dataset.table.memo(("loose", column or BY_ROW), lambda: loose_ids(keys(dataset, column)))


def _among(own: pd.Series, held: pd.Series) -> Array:
    """pandas would turn every held key into a Python object first."""
    return np.asarray(pc.is_in(pa.array(own), pa.array(held)))


def _held(dataset: Dataset, column: str, held: pd.Series, same_file: bool) -> Array | None:
    """None if the file has nothing to know them by. An ID column of another name counts if it has most of them."""
    held, named = loose_ids(held), dataset.schema.find(column) if column else None
    if named or (same_file and not column):
        return _among(_loose_keys(dataset, named.name if named else None), held)
    if column and dataset.schema.id_column:
        own = _loose_keys(dataset, dataset.schema.id_column)
        return _among(own, held) if len(held) and _among(held, own).mean() > 0.5 else None
    return None


def _lacking(columns: list[str], holder: str) -> InputError:
    what = listed(columns)
    return InputError(
        f"This file lacks {what}, so the customers of {listed([holder])} cannot be kept off the list. Export it again."
    )


def add_do_not_contact(customers: Customers, files: Sequence[File], reading: Reading) -> DoNotContact:
    """The list may name customers by their ID, or by an e-mail address or phone number that the customer file has."""
    workspace, dataset = customers.model.workspace, customers.dataset
    with workspace.scratch.place() as scratch:
        cells = read_listing(files, reading, scratch).cells
    given = {name: loose_ids(pd.Series([name, *filter(None, values)], dtype="str")) for name, values in cells.items()}
    found = {column: held for column in _identifying(dataset) if (held := _entries(dataset, column, given)) is not None}
    if not found:
        example = listed(keys(dataset, dataset.schema.id_column).head(1))
        raise InputError(
            f"{listed([files[0].name])} names none of these customers. "
            f"It needs a column {listed([dataset.schema.id_column or ROW])} with entries such as {example}."
        )
    entries = pd.concat(pd.DataFrame({"column": column, "key": held.unique()}) for column, held in found.items())
    entries = entries.reset_index(drop=True)
    matched = np.any([_among(_loose_keys(dataset, column), held) for column, held in found.items()], axis=0)
    dataset_id = customers.model.run.request.dataset
    with workspace.lock():
        kept = (shelf := workspace.do_not_contact).all(dataset_id)
        for other in kept:
            if other.table == customers.table and shelf.table(other).equals(entries):
                return other
        name = unused(files[0].name, [other.name for other in kept])
        about = {"table": customers.table, "matched": int(matched[dataset.latest_rows].sum()), "rows": len(cells)}
        listing = DoNotContact(id=new_id(), dataset=dataset_id, name=name, created=now(), **about)
        return shelf.add(listing, entries)


def _identifying(dataset: Dataset) -> list[str]:
    """Columns that tell customers apart, unlike a reason or a date that many share."""
    cells = dataset.table.cells
    others = [
        c.name
        for c in dataset.schema.with_role(Role.ID, Role.EXCLUDED)
        if c.role is Role.ID or _is_address(cells[c.name])
    ]
    return list(dict.fromkeys([dataset.schema.id_column or BY_ROW, *others]))


def _is_address(cells: pd.Series) -> bool:
    filled = cells[cells != ""].head(200).astype("str")
    return bool(filled.str.fullmatch(r"\S+@\S+|\+?[\d ()/-]{8,}").mean() > 0.8)


def _entries(dataset: Dataset, column: str, given: dict[str, pd.Series]) -> pd.Series | None:
    """The list's columns that name any customer."""
    own = _loose_keys(dataset, column)
    hits = {name: count for name, held in given.items() if (count := held[_among(held, own)].nunique())}
    named = [name for name in hits if name_key(name) == name_key(column or ROW)]
    # Small numbers in any column would pass for IDs: then only the one of the same name counts, or the best.
    is_main, small = column == (dataset.schema.id_column or BY_ROW), own.str.fullmatch(r"\d{1,6}").all()
    best = sorted(hits, key=hits.__getitem__)[-1:] if is_main and (column or len(given) == 1) else []
    fitting = (named or best) if small else list(hits)
    return pd.concat(given[name] for name in fitting) if fitting else None
