"""Tables of customers for download: the IDs first, then our figures, then the file's columns."""

import numpy as np
import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.data.outcome import OutcomeWords
from churnlab.data.schema import Role
from churnlab.data.status import Status
from churnlab.text import unique_name, upper_first
from churnlab.value.valuation import Valuation
from churnlab.window import Window

# The heading of the row numbers in a table of customers who have no IDs.
ROW_COLUMN = "Row"


def id_columns(dataset: Dataset, fallback: str = ROW_COLUMN) -> pd.DataFrame:
    """The ID columns as typed or, without any, the row numbers from 1 under the name `fallback`."""
    schema = dataset.schema
    names = [
        column.name
        for column in schema.columns
        if column.role is Role.ID or column.name == schema.id_column
    ]
    if not names:
        return pd.DataFrame({fallback: np.arange(1, dataset.row_count + 1)})
    return dataset.table.cells[names]


def customer_list(
    dataset: Dataset, valuation: Valuation, words: OutcomeWords, rows: pd.Index
) -> pd.DataFrame:
    """List customers with their group, status and value, the largest value at risk first.

    Parameters
    ----------
    dataset
        The file that the customers are in.
    valuation
        The valuation of that file.
    words
        What the outcome, and those who have had it, are called.
    rows
        The file rows of the customers to list.

    Returns
    -------
    DataFrame
        Indexed by file row. The file's own columns follow the figures.
    """
    value_map = valuation.value_map
    customers = value_map.customers.loc[rows].sort_values(
        ["value_at_risk", "value"], ascending=False
    )
    # A model that learned from snapshots has probabilities for active customers only.
    is_unscored = customers["already"] & (valuation.basis == "hazard")
    at_risk_heading = upper_first(f"{valuation.value_at_risk_name} {words.at_risk}")
    figures = pd.DataFrame(
        {
            "Group": value_map.group_names.loc[customers.index].mask(is_unscored),
            "Status": customers["status"].map(_status_names(words)).astype("str"),
            "Probability": customers["probability"].round(4).mask(is_unscored),
            valuation.value_label: customers["value"].round(2),
            at_risk_heading: customers["value_at_risk"].round(2),
        }
    )
    return with_file_columns(dataset, with_window(figures, valuation.window))


def with_window(figures: pd.DataFrame, window: Window | None) -> pd.DataFrame:
    """The figures with the period that their "Probability" covers beside it, if that is known."""
    if window is None:
        return figures
    extended = figures.copy(deep=False)
    position = extended.columns.get_loc("Probability") + 1
    extended.insert(position, "Window in days", window.whole_days)
    return extended


def with_file_columns(dataset: Dataset, figures: pd.DataFrame) -> pd.DataFrame:
    """Put the IDs before figures that are indexed by file row, and the other columns after them."""
    ids = id_columns(dataset).loc[figures.index]
    internal = [column.name for column in dataset.schema.columns if column.internal]
    other_columns = dataset.table.cells.drop(columns=[*ids.columns, *internal], errors="ignore")
    return join_columns(ids, figures, other_columns.loc[figures.index])


def join_columns(
    ids: pd.DataFrame, figures: pd.DataFrame, other_columns: pd.DataFrame
) -> pd.DataFrame:
    """Put the three side by side. A file's column whose name is taken gets a number added."""
    taken_names = [*figures.columns, *ids.columns]
    ids = ids.rename(columns=lambda name: unique_name(name, figures.columns))
    other_columns = other_columns.rename(columns=lambda name: unique_name(name, taken_names))
    return pd.concat([ids, figures, other_columns], axis=1)


def _status_names(words: OutcomeWords) -> dict[int, str]:
    """What a table calls each `Status`, in the outcome's own words where it has some."""
    names = {status.value: upper_first(status.label) for status in Status}
    names[Status.ACTIVE] = upper_first(words.remaining)
    names[Status.LEFT] = upper_first(words.already)
    names[Status.BOUGHT] = upper_first(words.already)
    return names
