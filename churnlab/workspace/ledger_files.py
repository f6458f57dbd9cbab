"""Write and read the folder that holds a dataset's `Ledger`."""

from pathlib import Path

import numpy as np
import pandas as pd

from churnlab.data.ledger import Ledger, RecordedPeriod
from churnlab.data.sources.subscriptions.snapshots.spells import Spells
from churnlab.workspace.files import read_cells, read_parquet, read_record, write_parquet

_PERIOD = "period.json"
_SPELLS = "spells.parquet"
_CELLS = "cells.parquet"
_PURCHASES = "purchases.parquet"
_SPELL_COLUMNS = ("customer", "start", "end")


def write_ledger(folder: Path, ledger: Ledger) -> None:
    """Write a ledger into a new folder."""
    folder.mkdir()
    spells = {name: getattr(ledger.spells, name).astype(np.int32) for name in _SPELL_COLUMNS}
    write_parquet(folder / _SPELLS, pd.DataFrame(spells))
    if len(ledger.cells.columns):
        write_parquet(folder / _CELLS, ledger.cells)
    if ledger.purchases is not None:
        write_parquet(folder / _PURCHASES, ledger.purchases)
    (folder / _PERIOD).write_text(ledger.period.model_dump_json(), encoding="utf-8")


def read_ledger(folder: Path) -> Ledger:
    """Read what `write_ledger` wrote, or raise `WorkspaceError` if it is damaged."""
    period = read_record(folder / _PERIOD, RecordedPeriod.model_validate_json)
    table = read_parquet(folder / _SPELLS)
    customer, start, end = (table[name].to_numpy(np.int64) for name in _SPELL_COLUMNS)
    cells = read_cells(folder / _CELLS) if (folder / _CELLS).exists() else pd.DataFrame()
    purchases = read_parquet(folder / _PURCHASES) if (folder / _PURCHASES).exists() else None
    return Ledger(period, Spells(customer, start, end, np.arange(len(table))), cells, purchases)
