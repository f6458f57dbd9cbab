"""Tables of customers for download: the IDs first, then our figures, then the file's columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.data.files.cells import to_numbers
from churnlab.data.outcome import OutcomeWords
from churnlab.data.schema import Role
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


def value_figures(valuation: Valuation, words: OutcomeWords, rows: pd.Index) -> pd.DataFrame:
    """Lay out some customers' group, probability and value, the largest value at risk first.

    Parameters
    ----------
    valuation
        The valuation of their file.
    words
        What the outcome is called.
    rows
        The file rows of the customers, by which the result is indexed too.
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
            "Probability": customers["probability"].round(4).mask(is_unscored),
            valuation.value_label: customers["value"].round(2),
            at_risk_heading: customers["value_at_risk"].round(2),
        }
    )
    return with_window(figures, valuation.window)


def with_window(figures: pd.DataFrame, window: Window | None) -> pd.DataFrame:
    """The figures with the period that their "Probability" covers beside it, if that is known."""
    if window is None:
        return figures
    extended = figures.copy(deep=False)
    position = extended.columns.get_loc("Probability") + 1
    extended.insert(position, "Window in days", window.whole_days)
    return extended


def with_file_columns(
    dataset: Dataset, figures: pd.DataFrame, readable: bool = False
) -> pd.DataFrame:
    """Put the IDs before figures that are indexed by file row, and the other columns after them.

    The file's columns stay as they were typed. With `readable`, which is for a page's download,
    they are `file_cells` under the names that pages show.
    """
    ids = id_columns(dataset).loc[figures.index]
    internal = [column.name for column in dataset.schema.columns if column.internal]
    names = [name for name in dataset.table.cells if name not in (*ids.columns, *internal)]
    if not readable:
        return join_columns(ids, figures, dataset.table.cells.loc[figures.index, names])
    cells = file_cells(dataset, figures.index, names)
    return join_columns(with_labels(dataset, ids), figures, with_labels(dataset, cells))


def file_cells(dataset: Dataset, rows: pd.Index, names: Sequence[str]) -> pd.DataFrame:
    """Some of a file's cells, with numbers as numbers, and coded values as what they stand for."""
    table = dataset.table
    cells = table.cells.loc[rows, list(names)]
    for name in names:
        column = dataset.schema.column(name)
        if column.role is Role.NUMBER and not column.dates:
            cells[name] = to_numbers(cells[name], table.decimal, column.time_unit).convert_dtypes()
        elif column.value_names:
            cells[name] = column.spell_out(cells[name])
    return cells


def with_labels(dataset: Dataset, cells: pd.DataFrame) -> pd.DataFrame:
    """Columns of a file under the names that pages show, in place of the file's own."""
    return cells.set_axis(dataset.schema.make_readable(cells.head(0)).columns, axis=1)


def join_columns(
    ids: pd.DataFrame, figures: pd.DataFrame, other_columns: pd.DataFrame
) -> pd.DataFrame:
    """Put the three side by side. A file's column whose name is taken gets a number added."""
    ids = _with_free_names(ids, figures.columns)
    other_columns = _with_free_names(other_columns, [*figures.columns, *ids.columns])
    return pd.concat([ids, figures, other_columns], axis=1)


def _with_free_names(table: pd.DataFrame, taken: Sequence[str]) -> pd.DataFrame:
    names: list[str] = []
    for name in table:
        names.append(unique_name(name, [*taken, *names]))
    return table.set_axis(names, axis=1)
