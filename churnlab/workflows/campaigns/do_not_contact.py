"""Take in a do-not-contact list."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from churnlab.campaigns.customer_tables import ROW
from churnlab.campaigns.suppression import BY_ROW, among, customer_keys, loose_keys
from churnlab.data.dataset import Dataset
from churnlab.data.files.cells import loose_ids
from churnlab.data.files.formats.base import InputFile
from churnlab.data.intake import read_customer_list
from churnlab.data.origin import ReadOptions
from churnlab.data.schema import Role, name_key
from churnlab.errors import InputError
from churnlab.text import quote_names, unique_name
from churnlab.workflows.scoring.customers import ScoredCustomers
from churnlab.workspace.records.datasets import DoNotContactList, utc_now
from churnlab.workspace.store import new_id


def add_do_not_contact(
    customers: ScoredCustomers, files: Sequence[InputFile], reading: ReadOptions
) -> DoNotContactList:
    """The list may name customers by their ID, or by an e-mail address or phone number that the customer file has."""
    workspace, dataset = customers.model.workspace, customers.dataset
    with workspace.scratch.temporary_folder() as scratch:
        cells = read_customer_list(files, reading, scratch).cells
    given = {
        name: loose_ids(pd.Series([name, *filter(None, values)], dtype="str"))
        for name, values in cells.items()
    }
    found = {
        column: held
        for column in _identifying(dataset)
        if (held := _entries(dataset, column, given)) is not None
    }
    if not found:
        example = quote_names(customer_keys(dataset, dataset.schema.id_column).head(1))
        raise InputError(
            f"{quote_names([files[0].name])} names none of these customers. "
            f"It needs a column {quote_names([dataset.schema.id_column or ROW])} with entries such as {example}."
        )
    entries = pd.concat(
        pd.DataFrame({"column": column, "key": held.unique()}) for column, held in found.items()
    )
    entries = entries.reset_index(drop=True)
    matched = np.any(
        [among(loose_keys(dataset, column), held) for column, held in found.items()], axis=0
    )
    dataset_id = customers.model.dataset_id
    with workspace.lock():
        kept = (shelf := workspace.do_not_contact).all(dataset_id)
        for other in kept:
            if other.table_hash == customers.table_hash and shelf.table(other).equals(entries):
                return other
        name = unique_name(files[0].name, [other.name for other in kept])
        about = {
            "table": customers.table_hash,
            "matched": int(matched[dataset.latest_rows].sum()),
            "rows": len(cells),
        }
        listing = DoNotContactList(
            id=new_id(), dataset=dataset_id, name=name, created=utc_now(), **about
        )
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
    own = loose_keys(dataset, column)
    hits = {
        name: count for name, held in given.items() if (count := held[among(held, own)].nunique())
    }
    named = [name for name in hits if name_key(name) == name_key(column or ROW)]
    # Small numbers in any column would pass for IDs: then only the one of the same name counts, or the best.
    is_main, small = (
        column == (dataset.schema.id_column or BY_ROW),
        own.str.fullmatch(r"\d{1,6}").all(),
    )
    best = (
        sorted(hits, key=hits.__getitem__)[-1:] if is_main and (column or len(given) == 1) else []
    )
    fitting = (named or best) if small else list(hits)
    return pd.concat(given[name] for name in fitting) if fitting else None
