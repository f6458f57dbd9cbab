"""The IDs under which tables, splits, runs and campaigns are stored.

The hashes are part of the stored format: an old workspace's table must get its old ID again.
"""

import hashlib
import json
import secrets

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churnlab.data.schema import Schema
from churnlab.data.table import Table


def hash_table(table: Table) -> str:
    """Return the ID of a table that was just read, which is a hash of its names and cells.

    It is the same whichever encoding or separator the file had.
    """
    digest = hashlib.sha256(table.decimal.encode())
    for name, cells in table.cells.items():
        if table.is_built and isinstance(cells.dtype, pd.CategoricalDtype):
            # Codes and categories are much quicker to hash than the text of every cell.
            digest.update(cells.cat.codes.to_numpy().tobytes())
            cells = cells.cat.categories
        digest.update(f"{name}\0".encode())
        digest.update(_joined_text(cells))
        digest.update(b"\0\0")
    return digest.hexdigest()[:16]


def _joined_text(cells: pd.Series | pd.Index) -> pa.Buffer:
    """Return the cells' text as one run of bytes, with a zero byte between two cells."""
    text = pa.chunked_array(pa.array(cells)).cast(pa.large_string()).combine_chunks()
    as_one_list = pa.LargeListArray.from_arrays([0, len(text)], text)
    return pc.binary_join(as_one_list, pa.scalar("\0", text.type))[0].as_buffer()


def split_key(schema: Schema) -> str:
    """Return the ID of the split into folds and test rows that goes with a dataset's roles.

    Runs share a split, and can be compared, if they have the same outcome, customer ID and period.
    """
    outcome = schema.required_outcome()
    basis = [outcome.column, outcome.positive, schema.id_column, *schema.period, *outcome.also]
    return hashlib.sha256(json.dumps(basis).encode()).hexdigest()[:12]


def new_id() -> str:
    """Return a random ID that is short enough to type, for a run or a campaign."""
    return secrets.token_hex(4)
