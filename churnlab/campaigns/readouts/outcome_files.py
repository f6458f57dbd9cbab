"""Read customers' IDs and outcomes from a table that was exported after a campaign.

The table may be a full export with an outcome column, or a bare list of those who left or stayed.
Files whose outcomes follow from dates, such as a purchase log, are read by their `DataSource`.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from churnlab.campaigns.customer_tables import ROW_COLUMN
from churnlab.campaigns.opt_outs import find_opt_outs
from churnlab.campaigns.readouts.amounts import compared_amounts
from churnlab.campaigns.readouts.answers import (
    ReadoutAnswers,
    as_choices,
    columns_with_few_values,
    labels_from_column,
)
from churnlab.campaigns.suppression import BY_ROW, customer_keys
from churnlab.data.dataset import Dataset
from churnlab.data.files.cells import loose_ids, value_keys
from churnlab.data.inference.later_outcomes import later_column_labels
from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.data.inference.roles import suggest_columns
from churnlab.data.origin import NO_COLUMN
from churnlab.data.outcome import Outcome
from churnlab.data.periods import period_ranks
from churnlab.data.schema import Schema, find_name, name_key, required_name
from churnlab.data.sources.exchange import ObservedOutcomes
from churnlab.data.table import Table
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.record import Array
from churnlab.text import quote_names

_MATCHED_BY_ORDER_NOTE = "The customers have no IDs, so rows were matched by their order."
# Without IDs, two rows are taken for the same customer if more than this share of cells agree.
_MIN_SHARE_OF_SAME_CELLS = 0.9
# Two files count as being in the same order if more than this share of their rows agree like that.
_MIN_SHARE_OF_SAME_ROWS = 0.5


def outcomes_in_table(
    table: Table,
    answers: ReadoutAnswers,
    *,
    campaign_dataset: Dataset,
    member_keys: pd.Series,
    id_column: str | None,
    outcome: Outcome,
    first_values: Sequence[str],
) -> ObservedOutcomes:
    """Read who is in a later table, who has had the outcome, and who has opted out.

    Parameters
    ----------
    table
        The later table.
    answers
        What the analyst has said about it so far.
    campaign_dataset
        The file that the campaign was drawn from.
    member_keys
        The IDs of the campaign's customers, by which an ID column of another name is recognised.
    id_column
        The name of the ID column when the campaign was made, if there was one.
    outcome, first_values
        The outcome as a table states it, and the values that the dataset's first file has for it.

    Raises
    ------
    AmbiguousInputError
        If the analyst has to say what a column or a value means.
    """
    source = campaign_dataset.source
    observed = source.outcomes_in_table(table, campaign_dataset, member_keys, answers.missing)
    if observed:
        return observed
    if source.keeps_file_rows and source.is_built:
        # Only today's rows were in the uploaded file. The others are snapshots of the past.
        campaign_dataset = campaign_dataset.take(campaign_dataset.latest_rows)

    notes: tuple[str, ...] = ()
    table_id_column = _find_id_column(table, id_column, member_keys, answers)
    if table_id_column:
        ids = table.cells[table_id_column].astype("str")
    else:
        _check_same_order(table, campaign_dataset, outcome)
        ids = customer_keys(campaign_dataset, BY_ROW)
        notes = (_MATCHED_BY_ORDER_NOTE,)

    outcome_column = _find_outcome_column(table, outcome, table_id_column, answers)
    opted_out = opted_out_ids(table, ids, outcome_column)
    if outcome_column == NO_COLUMN:
        # A bare list of IDs may have no heading, so that its first ID was read as one.
        heading = pd.Series([table_id_column], dtype="str")
        all_ids = pd.concat([ids, heading], ignore_index=True)
        amounts = compared_amounts(table, answers.compare)
        amounts = None if amounts is None else np.append(amounts, np.nan)
        return ObservedOutcomes(all_ids, None, notes, opted_out=opted_out, amounts=amounts)

    labels = _read_labels(table, outcome_column, outcome, first_values, answers)
    rows = _rows_that_count(table, campaign_dataset, labels)
    amounts = compared_amounts(table, answers.compare)
    return ObservedOutcomes(
        ids[rows],
        labels[rows],
        notes,
        opted_out=opted_out,
        amounts=None if amounts is None else amounts[rows],
    )


def opted_out_ids(
    table: Table, ids: pd.Series, outcome_column: str | None = None
) -> dict[str, list[str]]:
    """For each opt-out column of the table, the IDs of those who have opted out.

    The `outcome_column` is left out, although its name may be one such as "Unsubscribed".
    """
    opt_outs = find_opt_outs(Dataset(table, Schema(columns=suggest_columns(table))))
    return {
        column: ids[rows].tolist() for column, rows in opt_outs.items() if column != outcome_column
    }


def _find_id_column(
    table: Table, first_name: str | None, member_keys: pd.Series, answers: ReadoutAnswers
) -> str | None:
    """The table's column of IDs or row numbers. None if the customers never had IDs."""
    if answers.id_column:
        return required_name(table.cells, answers.id_column)
    if first_name is None:
        return find_name(table.cells, ROW_COLUMN)
    same_name = find_name(table.cells, first_name)
    if same_name:
        return same_name
    if len(table.cells.columns) == 1:
        return str(table.cells.columns[0])

    keys = loose_ids(member_keys)
    candidates = [name for name, cells in table.cells.items() if keys.isin(loose_ids(cells)).any()]
    if not candidates:
        raise InputError(
            f"The file has no column {quote_names([first_name])}, "
            f"and no other holds IDs such as {quote_names(member_keys[:1])}."
        )
    if len(candidates) > 1:
        raise AmbiguousInputError(
            "Which column holds the customer's ID?", "id_column", as_choices(candidates)
        )
    return str(candidates[0])


def _check_same_order(table: Table, campaign_dataset: Dataset, outcome: Outcome) -> None:
    """Raise InputError unless a table without IDs has the rows of the campaign's file, in order."""
    if len(table.cells) == campaign_dataset.row_count:
        same_cells = []
        for name, first_cells in campaign_dataset.table.cells.items():
            later_name = find_name(table.cells, name)
            if later_name and name != outcome.column:
                same_cells.append(value_keys(table.cells[later_name]) == value_keys(first_cells))
        if not same_cells:
            # A table of outcomes alone has nothing but its length to be checked by.
            return
        is_same_row = np.mean(same_cells, axis=0) > _MIN_SHARE_OF_SAME_CELLS
        if np.mean(is_same_row) > _MIN_SHARE_OF_SAME_ROWS:
            return
    raise InputError(
        f"The customers have no IDs. Keep the list's column “{ROW_COLUMN}”, "
        "or all the first file's rows in order."
    )


def _find_outcome_column(
    table: Table, outcome: Outcome, id_column: str | None, answers: ReadoutAnswers
) -> str:
    """The name of the table's outcome column, or NO_COLUMN for a bare list of customers."""
    if answers.target is not None:
        return answers.target
    same_name = find_name(table.cells, outcome.column)
    if same_name is not None:
        return same_name
    candidates = columns_with_few_values(table, excluding=[id_column])
    if not candidates:
        return NO_COLUMN
    raise AmbiguousInputError(
        f"Which column says who {outcome.words.positive.lower()}?",
        "target",
        {NO_COLUMN: "None: it only counts who is in the file"} | as_choices(candidates),
    )


def _read_labels(
    table: Table,
    column: str,
    outcome: Outcome,
    first_values: Sequence[str],
    answers: ReadoutAnswers,
) -> Array:
    """Each row's label, read like the first file's outcome if possible, and else by asking."""
    cells = table.cells[required_name(table.cells, column)]
    labels = None
    if answers.positive is None and name_key(column) == name_key(outcome.column):
        labels = later_column_labels(cells, outcome, first_values)
    if labels is None:
        meaning = f"means that a customer {outcome.words.positive.lower()}"
        return labels_from_column(cells, answers.positive, meaning)

    if (labels == 0).any() or not (labels == UNLABELLED).any():
        return labels
    # No cell says no, and some are empty.
    if answers.empty is None:
        raise AmbiguousInputError(
            f"{quote_names([column])} is empty wherever it does not hold the outcome. "
            "What does an empty cell mean?",
            "empty",
            {"no": "No outcome", "unknown": "Not known yet"},
        )
    if answers.empty == "unknown":
        raise InputError(
            "Then the file says of nobody that they did not have the outcome. Give one that does."
        )
    # The empty cells, which are UNLABELLED (-1), become 0.
    return np.maximum(labels, 0)


def _rows_that_count(table: Table, campaign_dataset: Dataset, labels: Array) -> Array:
    """For each row of the later table, whether it covers the time since the list was made.

    That is every row, unless customers have a row for each period. Then an outcome counts if it is
    from the list's period on, and only the newest period says who is still there.
    """
    period_columns = list(campaign_dataset.schema.period)
    later_names = [find_name(table.cells, name) for name in period_columns]
    later_columns = [name for name in later_names if name]
    first_ranks = campaign_dataset.period_ranks
    lacks_periods = len(later_columns) < len(period_columns)
    if first_ranks is None or lacks_periods or campaign_dataset.source.is_built:
        return np.ones(len(labels), dtype=bool)

    past_cells = campaign_dataset.table.cells.loc[first_ranks < first_ranks.max(), period_columns]
    row_periods = pd.MultiIndex.from_frame(table.cells[later_columns])
    is_past = row_periods.isin(pd.MultiIndex.from_frame(past_cells))
    ranks = period_ranks(table, tuple(later_columns))
    is_newest = ranks == ranks.max()
    return np.asarray(~is_past & ((labels == 1) | is_newest))
