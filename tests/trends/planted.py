"""A simulated table of customers with one planted pocket."""

import numpy as np
import pandas as pd

PLANTED_COLUMNS = {"Contract", "Internet", "Tenure"}


def in_pocket(table):
    return (
        (table["Contract"] == "Monthly") & (table["Internet"] == "Fibre") & (table["Tenure"] < 12)
    )


def table_with_pocket(seed, rows=6000, is_shuffled=False):
    """Half of the pocket leaves, and a tenth of the rest, of whom the young leave a little more."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "Customer ID": [f"C{number}" for number in range(rows)],
            "Contract": rng.choice(["Monthly", "One year", "Two years"], rows, p=[0.5, 0.3, 0.2]),
            "Internet": rng.choice(["Fibre", "DSL", "Cable"], rows, p=[0.45, 0.35, 0.2]),
            "Tenure": rng.integers(0, 60, rows),
            "Age": rng.integers(18, 80, rows),
            "Region": rng.choice(list("ABCDEFGH"), rows),
            "Monthly charges": rng.uniform(20, 110, rows).round(2),
            **{f"Score {number}": rng.normal(size=rows).round(2) for number in range(8)},
        }
    )
    risk = np.where(in_pocket(table), 0.5, 0.08 + 0.04 * (table["Age"] < 45))
    has_left = rng.random(rows) < risk
    if is_shuffled:
        has_left = rng.permutation(has_left)
    return table.assign(Churn=np.where(has_left, "Yes", "No"))
