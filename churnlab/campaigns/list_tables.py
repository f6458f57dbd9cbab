"""The table of members that is stored with a campaign, and the lists that are made from it."""

from collections.abc import Sequence

import pandas as pd

from churnlab.campaigns.customer_tables import (
    file_cells,
    id_columns,
    join_columns,
    with_labels,
    with_window,
)
from churnlab.campaigns.suppression import customer_keys
from churnlab.data.dataset import Dataset
from churnlab.data.sources.purchases.features import DAYS_SINCE_LAST_PURCHASE
from churnlab.value.quadrants import ValueMap
from churnlab.value.valuation import Valuation
from churnlab.window import Window

EXPECTED_PROFIT_COLUMN = "Expected profit"
# The heading of each column of reasons in a `member_table`. A campaign without actions lacks the
# last, and one of an earlier format the last two.
_REASON_HEADINGS = {
    "reason_1": "Reason 1",
    "reason_2": "Reason 2",
    "reason_3": "Reason 3",
    "shared_reasons": "Shared reasons",
    "action": "Action",
}


def member_table(
    chosen: pd.DataFrame,
    dataset: Dataset,
    value_map: ValueMap,
    segments: pd.Series,
    reasons: pd.DataFrame,
) -> pd.DataFrame:
    """Build a campaign's table of members, whose column names are part of the workspace format.

    Parameters
    ----------
    chosen
        The contacts and controls from `select_contacts`, indexed by file row.
    dataset
        The file that they were chosen from.
    value_map, segments
        The quadrant and the segment of that file's customers.
    reasons
        The columns of reasons and actions, for the rows of the contacts.

    Returns
    -------
    DataFrame
        Each member's `control`, `probability`, `value`, `worth` and `profit` as in `chosen`; their
        file `row`; the `key` by which other files know them; their `group`, `segment` and reasons.
        Their `offer` and their `effect` are there if `chosen` has them.
    """
    rows = chosen.index
    names = ["control", "probability", "value", "worth", "profit", "offer", "effect"]
    members = chosen.filter(names).assign(
        row=rows,
        key=customer_keys(dataset, dataset.schema.id_column).loc[rows],
        group=value_map.group_names.loc[rows].astype("str"),
        segment=segments.loc[rows],
    )
    return members.join(reasons)


def member_list(
    members: pd.DataFrame,
    dataset: Dataset,
    file_columns: Sequence[str],
    *,
    value_heading: str,
    profit_heading: str,
    window: Window | None,
    with_reasons: bool,
    readable: bool = False,
) -> pd.DataFrame:
    """Lay out a campaign's contacts, or its controls, for download.

    Parameters
    ----------
    members
        Rows of the `member_table`, indexed by file row.
    dataset
        The file that they were chosen from.
    file_columns
        Columns of that file to add at the end.
    value_heading, profit_heading
        What the customers' value is called, such as "Lifetime revenue", and what a contact earns.
    window
        The period that the probabilities cover, if it is known.
    with_reasons
        Whether to show each customer's reasons and action.
    readable
        Whether the file's columns go by the names that pages show, and not by their own.
    """
    figures = {
        "Probability": members["probability"].round(4),
        value_heading: members["value"].round(2),
        profit_heading: members["profit"].round(2),
        "Group": members["group"],
        "Segment": members["segment"],
    }
    if "offer" in members and with_reasons:
        figures["Offer"] = members["offer"]
    if "effect" in members:
        figures["Expected effect"] = members["effect"].round(4)
    for name, heading in _REASON_HEADINGS.items():
        if with_reasons and name in members:
            figures[heading] = members[name]
    table = with_window(pd.DataFrame(figures), window)
    return _with_chosen_columns(dataset, table, file_columns, readable)


def win_back_list(
    rows: pd.Index,
    dataset: Dataset,
    valuation: Valuation,
    file_columns: Sequence[str],
    readable: bool,
) -> pd.DataFrame:
    """Lay out the lapsed customers in these rows of a purchase log, the most valuable first."""
    values = valuation.value_map.customers["value"].loc[rows]
    values = values.sort_values(ascending=False, kind="stable")
    figures = pd.DataFrame({valuation.value_label: values.round(2)})
    names = [DAYS_SINCE_LAST_PURCHASE, *file_columns]
    return _with_chosen_columns(dataset, figures, names, readable)


def _with_chosen_columns(
    dataset: Dataset, figures: pd.DataFrame, names: Sequence[str], readable: bool
) -> pd.DataFrame:
    """Put the IDs before the figures, and the named columns of the file after them."""
    ids = id_columns(dataset).loc[figures.index]
    spellings = dict.fromkeys(dataset.schema.column(name).name for name in names)
    cells = file_cells(dataset, figures.index, [name for name in spellings if name not in ids])
    cells = cells.astype(dict.fromkeys(cells.select_dtypes("category"), "str"))
    if readable:
        ids = with_labels(dataset, ids)
        cells = with_labels(dataset, cells)
    return join_columns(ids, figures, cells).reset_index(drop=True)
