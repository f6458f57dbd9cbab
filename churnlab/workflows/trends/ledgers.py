"""Open a dataset's ledger, and read the monthly amount of each spell in it."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from churnlab.data.dataset import Dataset
from churnlab.data.files.cells import to_numbers
from churnlab.data.files.input_file import InputFile
from churnlab.data.intake import Upload, read_upload
from churnlab.data.ledger import Ledger
from churnlab.data.origin import ReadOptions
from churnlab.data.sources.later_options import options_for_newer_export
from churnlab.errors import InputError, WorkspaceError
from churnlab.models.valuation.projection import ValueProjector
from churnlab.record import Array
from churnlab.value.amounts import customer_amounts
from churnlab.value.assumptions import Assumptions
from churnlab.workspace.records.datasets import LaterFile, StoredDataset
from churnlab.workspace.store import Workspace

_MONTHS_PER_YEAR = 12


def open_ledger(workspace: Workspace, stored: StoredDataset, dataset: Dataset) -> Ledger | None:
    """Return the ledger of a dataset with dates, or None if it has none and none can be made.

    A dataset from before workspace format 15 gets its ledger from its stored uploads, once.
    """
    if not dataset.source.is_dated:
        return None
    if ledger := workspace.ledger(stored.id):
        return ledger
    ledger = None
    if stored.origin and (stored.origin.subscriptions or stored.origin.purchases):
        used = stored.origin.used
        options = used.replace(rows=used.rows or "purchases")
        ledger = _read_again(workspace.uploads(stored.id), options, dataset)
    if ledger:
        # In a folder that is read-only, the ledger is still good for this visit.
        with suppress(WorkspaceError):
            workspace.add_ledger(stored.id, ledger)
    return ledger


def open_later_ledger(workspace: Workspace, file: LaterFile, dataset: Dataset) -> Ledger | None:
    """Return the ledger of a later file, whose customers are `dataset`, if its uploads are kept."""
    origin = workspace.dataset(file.dataset).origin
    if not (dataset.source.is_dated and file.uploads and origin):
        return None
    if ledger := workspace.later_files.ledger(file):
        return ledger
    options = options_for_newer_export(file.reading, origin).replace(as_of=file.as_of)
    ledger = _read_again(workspace.later_files.uploads(file), options, dataset)
    if ledger:
        with suppress(WorkspaceError):
            workspace.later_files.add_ledger(file, ledger)
    return ledger


def _read_again(
    files: Sequence[InputFile], options: ReadOptions, dataset: Dataset
) -> Ledger | None:
    """Read stored uploads for their ledger, if that gives the same customers as it did then."""
    try:
        return ledger_for(dataset, read_upload(files, options))
    except InputError:
        return None


def ledger_for(dataset: Dataset, upload: Upload) -> Ledger | None:
    """Return an upload's ledger, if it has the customers of `dataset` in the same order."""
    if upload.schema is None:
        return None
    again = Dataset(upload.table, upload.schema)
    if again.customer_count != dataset.customer_count:
        return None
    if again.ids is not None and dataset.ids is not None:
        ids = dataset.ids.take(dataset.latest_rows).fillna("").to_numpy()
        if not np.array_equal(again.ids.take(again.latest_rows).fillna("").to_numpy(), ids):
            return None
    return upload.ledger


def has_monthly_amounts(assumptions: Assumptions) -> bool:
    """Return whether the analyst has said what customers pay for a month or for a year."""
    return assumptions.source is not None and assumptions.source.period != "lifetime"


def revenue_projector(dataset: Dataset, assumptions: Assumptions) -> ValueProjector:
    """Return what reads a dataset's monthly amounts as revenue, before any margin."""
    return ValueProjector(dataset, assumptions.replace(margin=None))


def spell_amounts(ledger: Ledger, dataset: Dataset, assumptions: Assumptions) -> Array:
    """Return the monthly revenue of each of a ledger's spells, or NaN where it is not known."""
    projector = revenue_projector(dataset, assumptions)
    source = projector.amount_source
    today = dataset.latest_rows[ledger.spells.customer]
    columns = np.empty((len(today), len(source.columns)))
    for position, (name, checked) in enumerate(projector.checked_amounts(dataset).items()):
        if name not in ledger.cells:
            columns[:, position] = checked.kept[today]
            continue
        numbers = to_numbers(ledger.cells[name], dataset.table.decimal).to_numpy()
        not_meant = [
            *np.unique(checked.written[np.isnan(checked.kept)]),
            *dataset.schema.column(name).missing_numbers,
        ]
        columns[:, position] = np.where(np.isin(numbers, not_meant), np.nan, numbers)
    amounts = customer_amounts(source, columns)
    return amounts / _MONTHS_PER_YEAR if source.period == "yearly" else amounts
