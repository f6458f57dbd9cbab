"""Simulated files in the shape of Instacart's. At full size: about 3.4 million orders and 34 million lines."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

FULL_SIZE = 206_209
_AISLES, _DEPARTMENTS = 134, 21


def write(folder: Path, customers: int = FULL_SIZE, products: int = 49_688) -> list[Path]:
    rng = np.random.default_rng(0)
    counts = np.minimum(3 + rng.geometric(1 / 13.6, customers), 100)
    user = np.repeat(np.arange(customers), counts)
    number = np.arange(len(user)) - np.repeat(counts.cumsum() - counts, counts) + 1
    gap = np.minimum(rng.exponential(rng.uniform(4, 30, customers)[user]), 30).round()
    part = np.where(
        number < counts[user], "prior", np.where(rng.random(len(user)) < 0.64, "train", "test")
    )
    order_id = rng.permutation(len(user)) + 1
    aisle = rng.choice(_AISLES, products, p=rng.dirichlet(np.full(_AISLES, 2.0))) + 1
    tables = {
        "orders": {
            "order_id": order_id,
            "user_id": user + 1,
            "eval_set": part,
            "order_number": number,
            "order_dow": rng.integers(0, 7, len(user)),
            "order_hour_of_day": rng.integers(6, 24, len(user)),
            "days_since_prior_order": pa.array(gap, mask=number == 1),
        },
        "products": {
            "product_id": np.arange(products) + 1,
            "product_name": [f"Simulated product {n}" for n in range(products)],
            "aisle_id": aisle,
            "department_id": aisle % _DEPARTMENTS + 1,
        },
        "aisles": {
            "aisle_id": np.arange(_AISLES) + 1,
            "aisle": [f"aisle {n + 1}" for n in range(_AISLES)],
        },
        "departments": {
            "department_id": np.arange(_DEPARTMENTS) + 1,
            "department": [f"department {n + 1}" for n in range(_DEPARTMENTS)],
        },
    }
    for name in ("prior", "train"):
        # As in the real files, lines are sorted by order, and a customer buys the same few products again and again.
        rows = np.flatnonzero(part == name)
        rows = rows[np.argsort(order_id[rows])]
        items = rng.geometric(1 / 10.1, len(rows))
        line = np.repeat(rows, items)
        tables[f"order_products__{name}"] = {
            "order_id": order_id[line],
            "product_id": (user[line] * 7919 + rng.geometric(1 / 22, len(line)) * 613) % products
            + 1,
            "add_to_cart_order": np.arange(len(line))
            - np.repeat(items.cumsum() - items, items)
            + 1,
            "reordered": ((number[line] > 1) & (rng.random(len(line)) < 0.63)).astype(np.int8),
        }
    for name, columns in tables.items():
        csv.write_csv(
            pa.table(columns), folder / f"{name}.csv", csv.WriteOptions(quoting_style="none")
        )
    return [folder / f"{name}.csv" for name in tables]
