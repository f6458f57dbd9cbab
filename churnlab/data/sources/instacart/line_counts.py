"""Count Instacart's order lines as they stream past. Storing and grouping tens of millions takes twice as long."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from churnlab.data.files import limits
from churnlab.data.files.file_table import FileTable
from churnlab.data.files.formats.base import errors_prefixed_with
from churnlab.data.sources.instacart.tables import own_names, parse
from churnlab.data.sources.logs.database import stream
from churnlab.record import Array


@dataclass(frozen=True)
class Tally:
    """`items` and `reordered` are by order. `counts` is by earlier or latest order, by shelf and by person."""

    items: Array
    reordered: Array
    counts: Array
    strays: int

    @property
    def lines(self) -> int:
        return int(self.items.sum())


def count_lines(
    sources: Sequence[FileTable], orders: pa.Table, shelf_of: pd.Series, shelves: int
) -> Tally:
    """`orders` has `order_id`, `person` and `latest`. Each array gets one more place, for what is not found."""
    ids, person, latest = (orders[name].to_numpy() for name in ("order_id", "person", "latest"))
    people, index = int(person.max()) + 1, pd.Index(ids)
    with errors_prefixed_with("Instacart"):
        limits.check_table(people, shelves)
    size = 2 * shelves * people
    order_place = np.append(latest * (shelves * people) + person, size)
    shelf_place = np.append(shelf_of.to_numpy(np.int64) * people, size)
    items, reordered, counts = (
        np.zeros(length + 1, np.int32) for length in (len(ids), len(ids), size)
    )
    for source in sources:
        for batch in stream(
            source, own_names(source, "order_id", "product_id", "reordered"), parse
        ):
            order, product = (
                batch[name].fill_null(-1).to_numpy() for name in ("order_id", "product_id")
            )
            if not len(order):
                continue
            # An order's lines mostly follow one another, so each run of them is looked up once.
            starts = np.flatnonzero(np.diff(order, prepend=order[0] - 1))
            found, lengths = index.get_indexer(order[starts]), np.diff(starts, append=len(order))
            np.add.at(items, found, np.add.reduceat(product >= 0, starts, dtype=np.int32))
            if "reordered" in batch.schema.names:
                np.add.at(
                    reordered,
                    found,
                    np.add.reduceat(
                        batch["reordered"].fill_null(0).to_numpy(), starts, dtype=np.int32
                    ),
                )
            places = (
                np.repeat(order_place[found], lengths)
                + shelf_place[shelf_of.index.get_indexer(product)]
            )
            np.add.at(counts, np.minimum(places, size), np.int32(1))
    return Tally(
        items[:-1], reordered[:-1], counts[:-1].reshape(2, shelves, people), int(items[-1])
    )
