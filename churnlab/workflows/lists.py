"""Tables of customers for download: IDs first, then figures, then the file's own columns."""

import numpy as np
import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.data.schema import Role, Words
from churnlab.text import unused
from churnlab.value.quadrants import Valuation

# Heads the row numbers of a file without IDs.
ROW = "Row"


def identities(dataset: Dataset, fallback: str = ROW) -> pd.DataFrame:
    """The ID columns as typed or, without any, the row's number from 1 under the name `fallback`."""
    ids = [c.name for c in dataset.schema.columns if c.role is Role.ID or c.name == dataset.schema.id_column]
    return dataset.table.cells[ids] if ids else pd.DataFrame({fallback: np.arange(1, dataset.rows + 1)})


def customer_list(dataset: Dataset, valuation: Valuation, words: Words, rows: pd.Index) -> pd.DataFrame:
    """These customers with their figures and the file's own columns, the largest stake first."""
    measure = valuation.assumptions.measure
    chosen = valuation.map.customers.loc[rows].sort_values(["stake", "value"], ascending=False)
    figures = pd.DataFrame(
        {
            "Group": valuation.map.group_names.loc[chosen.index],
            "Status": np.where(chosen["already"], words.already.capitalize(), words.remaining.capitalize()),
            "Probability": chosen["probability"].round(4),
            f"Lifetime {measure}": chosen["value"].round(2),
            f"{measure.capitalize()} {words.stake}": chosen["stake"].round(2),
        }
    )
    return with_file_columns(dataset, figures)


def with_file_columns(dataset: Dataset, figures: pd.DataFrame) -> pd.DataFrame:
    """Put IDs before figures that are indexed by file row, and the other columns, as typed, behind them."""
    ids = identities(dataset).loc[figures.index]
    rest = dataset.table.cells.loc[figures.index].drop(columns=ids.columns, errors="ignore")
    return side_by_side(ids, figures, rest)


def side_by_side(ids: pd.DataFrame, figures: pd.DataFrame, rest: pd.DataFrame) -> pd.DataFrame:
    """A column of the file's that has the name of one of the figures gets a number."""
    taken = [*figures.columns, *ids.columns]
    ids = ids.rename(columns=lambda name: unused(name, figures.columns))
    return pd.concat([ids, figures, rest.rename(columns=lambda name: unused(name, taken))], axis=1)
