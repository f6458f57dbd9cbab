"""Count Instacart's order lines in NumPy as they stream past.

Storing tens of millions of lines in DuckDB and grouping them there takes twice as long.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from churnlab.data.files import limits
from churnlab.data.files.file_table import FileTable
from churnlab.data.files.input_file import errors_prefixed_with
from churnlab.data.sources.instacart.tables import find_columns, parse_batch
from churnlab.data.sources.logs.database import stream_batches
from churnlab.record import Array


@dataclass(frozen=True)
class LineCounts:
    """The totals of the order lines. Each line is one item.

    Attributes
    ----------
    items
        For each order, the number of its items.
    reordered
        For each order, the number of its items that the customer had bought before.
    earlier_by_shelf
        The items in all of a customer's orders but the latest, by shelf and customer. A shelf is a
        pair of an aisle and a department.
    latest_by_shelf
        The same for the latest order.
    without_order
        The number of lines that belong to no known order.
    """

    items: Array
    reordered: Array
    earlier_by_shelf: Array
    latest_by_shelf: Array
    without_order: int

    @property
    def total(self) -> int:
        """The number of lines that belong to a known order."""
        return int(self.items.sum())


def count_lines(
    line_tables: Sequence[FileTable],
    orders: pa.Table,
    shelf_of_product: pd.Series,
    shelf_count: int,
) -> LineCounts:
    """Count the lines by order, and by shelf and customer.

    Parameters
    ----------
    line_tables
        The tables of order lines.
    orders
        A row for each order, with its `order_id`, its customer's `customer_number` (from 0), and
        whether it `is_latest` of that customer's.
    shelf_of_product
        The number of each product's shelf, indexed by the product's ID.
    shelf_count
        The number of shelves.

    Returns
    -------
    LineCounts
        The totals, with the orders in the same order as in `orders`.
    """
    order_index = pd.Index(orders["order_id"].to_numpy())
    customer_numbers = orders["customer_number"].to_numpy()
    customer_count = int(customer_numbers.max()) + 1
    with errors_prefixed_with("Instacart"):
        limits.check_table(customer_count, shelf_count)

    # The counts by (earlier or latest, shelf, customer) are kept in one flat array, in which a
    # line's place is its order's offset plus its product's. Every array has a spare last entry: a
    # failed look-up gives the position -1, so lines of unknown orders or products are sent there.
    cells_per_half = shelf_count * customer_count
    spare_cell = 2 * cells_per_half
    half_offsets = np.where(orders["is_latest"].to_numpy(), cells_per_half, 0)
    order_offsets = np.append(half_offsets + customer_numbers, spare_cell)
    product_offsets = np.append(shelf_of_product.to_numpy(np.int64) * customer_count, spare_cell)
    items = np.zeros(len(order_index) + 1, np.int32)
    reordered = np.zeros(len(order_index) + 1, np.int32)
    by_shelf = np.zeros(spare_cell + 1, np.int32)

    for table in line_tables:
        columns = find_columns(table, "order_id", "product_id", "reordered")
        for batch in stream_batches(table, columns, parse_batch):
            if not len(batch):
                continue
            order_ids = batch["order_id"].fill_null(-1).to_numpy()
            product_ids = batch["product_id"].fill_null(-1).to_numpy()

            # An order's lines mostly follow one another, so each run of them is looked up once.
            run_starts = np.flatnonzero(np.diff(order_ids, prepend=order_ids[0] - 1))
            run_lengths = np.diff(run_starts, append=len(order_ids))
            run_orders = order_index.get_indexer(order_ids[run_starts])

            # `reduceat` sums each run, and `add.at` adds that sum to the run's order.
            has_product = product_ids >= 0
            np.add.at(items, run_orders, np.add.reduceat(has_product, run_starts, dtype=np.int32))
            if "reordered" in columns:
                flags = batch["reordered"].fill_null(0).to_numpy()
                np.add.at(reordered, run_orders, np.add.reduceat(flags, run_starts, dtype=np.int32))

            products = shelf_of_product.index.get_indexer(product_ids)
            cells = np.repeat(order_offsets[run_orders], run_lengths) + product_offsets[products]
            np.add.at(by_shelf, np.minimum(cells, spare_cell), np.int32(1))

    earlier_by_shelf, latest_by_shelf = by_shelf[:-1].reshape(2, shelf_count, customer_count)
    return LineCounts(
        items=items[:-1],
        reordered=reordered[:-1],
        earlier_by_shelf=earlier_by_shelf,
        latest_by_shelf=latest_by_shelf,
        without_order=int(items[-1]),
    )
