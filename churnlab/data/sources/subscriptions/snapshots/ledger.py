"""Make the `Ledger` of subscriptions or of invoices from their spells."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from churnlab.data.ledger import Ledger, RecordedPeriod
from churnlab.data.schema import Column, Role
from churnlab.data.sources.subscriptions.snapshots.observation import Observation
from churnlab.data.sources.subscriptions.snapshots.spells import Spells
from churnlab.data.table import Table


def ledger_of(
    observation: Observation,
    spells: Spells,
    cells: pd.DataFrame,
    starts_known_from: int | None = None,
) -> Ledger:
    """Return the ledger of some `spells`, with a row of `cells` for each. See `RecordedPeriod`."""
    period = RecordedPeriod(
        since=observation.since,
        until=observation.until,
        early_leavers_missing=observation.early_leavers_missing,
        starts_known_from=starts_known_from,
    )
    numbered = replace(spells, row=np.arange(len(spells)))
    return Ledger(period, numbered, cells.reset_index(drop=True))


def cells_of_spells(file: Table, columns: Sequence[Column], spells: Spells) -> pd.DataFrame:
    """Return each spell's cells in the columns for which a customer's row of today would not do.

    Those are the columns that differ between one customer's spells, and the numbers, which that row
    may have added up.
    """
    follows_own = np.diff(spells.customer, prepend=-1) == 0
    if not follows_own.any():
        return pd.DataFrame()
    cells = {}
    for column in columns:
        if column.role in (Role.ID, Role.DATE) or column.fixed or column.name not in file.cells:
            continue
        values = file.cells[column.name].take(spells.row)
        changes = np.diff(pd.factorize(values)[0], prepend=-1) != 0
        if column.role is Role.NUMBER or (changes & follows_own).any():
            cells[column.name] = values.array
    return pd.DataFrame(cells)
