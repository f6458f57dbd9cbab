"""Tables of customers for download: IDs first, then figures, then the file's own columns."""

import numpy as np
import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.data.schema import OutcomeWords, Role
from churnlab.data.status import Status
from churnlab.text import unique_name, upper_first
from churnlab.value.valuation import Valuation
from churnlab.window import Window

# Heads the row numbers of a file without IDs.
ROW = "Row"


def id_columns(dataset: Dataset, fallback: str = ROW) -> pd.DataFrame:
    """The ID columns as typed or, without any, the row's number from 1 under the name `fallback`."""
    ids = [
        c.name
        for c in dataset.schema.columns
        if c.role is Role.ID or c.name == dataset.schema.id_column
    ]
    return (
        dataset.table.cells[ids]
        if ids
        else pd.DataFrame({fallback: np.arange(1, dataset.row_count + 1)})
    )


def customer_list(
    dataset: Dataset, valuation: Valuation, words: OutcomeWords, rows: pd.Index
) -> pd.DataFrame:
    """These customers with their figures and the file's own columns, the largest stake first."""
    chosen = valuation.value_map.customers.loc[rows].sort_values(
        ["stake", "value"], ascending=False
    )
    statuses = {status.value: upper_first(status.label) for status in Status}
    statuses[Status.ACTIVE] = upper_first(words.remaining)
    statuses[Status.LEFT] = statuses[Status.BOUGHT] = upper_first(words.already)
    unscored = chosen["already"] & (valuation.basis == "hazard")
    figures = pd.DataFrame(
        {
            "Group": valuation.value_map.group_names.loc[chosen.index].mask(unscored),
            "Status": chosen["status"].map(statuses).astype("str"),
            "Probability": chosen["probability"].round(4).mask(unscored),
            valuation.value_label: chosen["value"].round(2),
            upper_first(f"{valuation.value_at_risk_name} {words.stake}"): chosen["stake"].round(2),
        }
    )
    return with_file_columns(dataset, with_window(figures, valuation.window))


def with_window(figures: pd.DataFrame, window: Window | None) -> pd.DataFrame:
    """The figures, with the period that their probability covers beside it."""
    if window is None:
        return figures
    named = figures.copy(deep=False)
    named.insert(named.columns.get_loc("Probability") + 1, "Window in days", window.whole_days)
    return named


def with_file_columns(dataset: Dataset, figures: pd.DataFrame) -> pd.DataFrame:
    """Put IDs before figures that are indexed by file row, and the other columns, as typed, behind them."""
    ids = id_columns(dataset).loc[figures.index]
    hidden = [column.name for column in dataset.schema.columns if column.internal]
    rest = dataset.table.cells.drop(columns=[*ids.columns, *hidden], errors="ignore").loc[
        figures.index
    ]
    return side_by_side(ids, figures, rest)


def side_by_side(ids: pd.DataFrame, figures: pd.DataFrame, rest: pd.DataFrame) -> pd.DataFrame:
    """A column of the file's that has the name of one of the figures gets a number."""
    taken = [*figures.columns, *ids.columns]
    ids = ids.rename(columns=lambda name: unique_name(name, figures.columns))
    return pd.concat(
        [ids, figures, rest.rename(columns=lambda name: unique_name(name, taken))], axis=1
    )
