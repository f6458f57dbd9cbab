"""A file's cells, exactly as typed."""

from dataclasses import dataclass

import pandas as pd

from churnlab.data.cells import DecimalMark


@dataclass(frozen=True)
class Table:
    """Every cell is text, and an empty cell is "". `notes` say what was skipped, joined or repaired."""

    cells: pd.DataFrame
    decimal: DecimalMark = "."
    notes: tuple[str, ...] = ()
