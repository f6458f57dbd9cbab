"""Simulated files in the shape of Instacart's.

At full size, they have about 3.4 million orders and 34 million lines.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

FULL_CUSTOMERS = 206_209
FULL_PRODUCTS = 49_688
_AISLES = 134
_DEPARTMENTS = 21

# A table, as its columns by name.
Columns = dict[str, Any]


def write(
    folder: Path, customers: int = FULL_CUSTOMERS, products: int = FULL_PRODUCTS
) -> list[Path]:
    """Write Instacart's six files into a folder, and return their paths. The seed is fixed."""
    rng = np.random.default_rng(0)
    order_counts = np.minimum(3 + rng.geometric(1 / 13.6, customers), 100)
    user = np.repeat(np.arange(customers), order_counts)
    order_number = _numbered_within(order_counts)
    usual_gap = rng.uniform(4, 30, customers)
    gap = np.minimum(rng.exponential(usual_gap[user]), 30).round()
    last_order_set = np.where(rng.random(len(user)) < 0.64, "train", "test")
    eval_set = np.where(order_number < order_counts[user], "prior", last_order_set)
    order_id = rng.permutation(len(user)) + 1
    aisle_id = rng.choice(_AISLES, products, p=rng.dirichlet(np.full(_AISLES, 2.0))) + 1
    orders = {
        "order_id": order_id,
        "user_id": user + 1,
        "eval_set": eval_set,
        "order_number": order_number,
        "order_dow": rng.integers(0, 7, len(user)),
        "order_hour_of_day": rng.integers(6, 24, len(user)),
        "days_since_prior_order": pa.array(gap, mask=order_number == 1),
    }

    tables = {"orders": orders, **_catalogue(aisle_id)}
    # As in the real files, the lines of the "test" orders are withheld.
    for name in ("prior", "train"):
        tables[f"order_products__{name}"] = _order_lines(orders, name, products, rng)
    paths = []
    for name, columns in tables.items():
        path = folder / f"{name}.csv"
        csv.write_csv(pa.table(columns), path, csv.WriteOptions(quoting_style="none"))
        paths.append(path)
    return paths


def _catalogue(aisle_id: NDArray[Any]) -> dict[str, Columns]:
    """Return the tables of products, aisles and departments, given each product's aisle."""
    return {
        "products": {
            "product_id": np.arange(len(aisle_id)) + 1,
            "product_name": [f"Simulated product {number}" for number in range(len(aisle_id))],
            "aisle_id": aisle_id,
            "department_id": aisle_id % _DEPARTMENTS + 1,
        },
        "aisles": {
            "aisle_id": np.arange(_AISLES) + 1,
            "aisle": [f"aisle {number + 1}" for number in range(_AISLES)],
        },
        "departments": {
            "department_id": np.arange(_DEPARTMENTS) + 1,
            "department": [f"department {number + 1}" for number in range(_DEPARTMENTS)],
        },
    }


def _order_lines(
    orders: Columns, eval_set: str, products: int, rng: np.random.Generator
) -> Columns:
    """Return a line for each product in one set's orders, sorted by order as in the real files."""
    order_rows = np.flatnonzero(orders["eval_set"] == eval_set)
    order_rows = order_rows[np.argsort(orders["order_id"][order_rows])]
    item_counts = rng.geometric(1 / 10.1, len(order_rows))
    order_of_line = np.repeat(order_rows, item_counts)
    # A customer buys the same few products again and again. The two primes scatter each customer's
    # favourites over the catalogue.
    user = orders["user_id"][order_of_line] - 1
    favourite_rank = rng.geometric(1 / 22, len(order_of_line))
    is_first_order = orders["order_number"][order_of_line] == 1
    is_reordered = ~is_first_order & (rng.random(len(order_of_line)) < 0.63)
    return {
        "order_id": orders["order_id"][order_of_line],
        "product_id": (user * 7919 + favourite_rank * 613) % products + 1,
        "add_to_cart_order": _numbered_within(item_counts),
        "reordered": is_reordered.astype(np.int8),
    }


def _numbered_within(group_sizes: NDArray[Any]) -> NDArray[Any]:
    """Number the members of consecutive groups from 1: sizes 2 and 3 give 1, 2, 1, 2, 3."""
    group_starts = np.repeat(group_sizes.cumsum() - group_sizes, group_sizes)
    return np.asarray(np.arange(len(group_starts)) - group_starts + 1)
