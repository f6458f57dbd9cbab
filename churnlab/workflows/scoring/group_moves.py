"""Who has changed quadrant, or group, between the training file and a later file."""

import pandas as pd

from churnlab.campaigns.customer_tables import with_file_columns
from churnlab.data.matching import NO_MATCH
from churnlab.text import upper_first
from churnlab.value.quadrants import ValueMap
from churnlab.value.valuation import Valuation
from churnlab.workflows.scoring.customers import ScoredCustomers

# The earlier group of a customer who was not in the training file.
_NEW_GROUP = "New"
_HEADINGS = {
    "before": "Group before",
    "after": "Group now",
    "probability_before": "Probability before",
    "probability": "Probability now",
}


def group_moves(customers: ScoredCustomers, before: Valuation, after: Valuation) -> pd.DataFrame:
    """Compare each customer's group and probability in a later file and in the training file.

    Parameters
    ----------
    customers
        The later file's customers.
    before, after
        The valuations of the training file and of the later file.

    Returns
    -------
    DataFrame
        By row of the later file: the group `before` and `after`, the `probability_before`, and the
        `probability` now. New and inactive customers have groups of their own.
    """
    inactive_group = upper_first(customers.model.outcome.words.already)
    groups_now = _group_names(after.value_map, inactive_group)
    training_rows = customers.training_rows[groups_now.index]

    groups_before = _group_names(before.value_map, inactive_group).reindex(training_rows)
    groups_before = groups_before.set_axis(groups_now.index)
    probability_before = before.value_map.customers["probability"].reindex(training_rows)
    return pd.DataFrame(
        {
            "before": groups_before.mask(training_rows == NO_MATCH, _NEW_GROUP),
            "after": groups_now,
            "probability_before": probability_before.to_numpy(),
            "probability": after.value_map.customers["probability"],
        }
    )


def moved_customer_list(customers: ScoredCustomers, moves: pd.DataFrame) -> pd.DataFrame:
    """List those of the `group_moves` who changed group, the largest rise in probability first."""
    moved = moves[(moves["before"] != moves["after"]) & (moves["before"] != _NEW_GROUP)]
    fall_in_probability = moved["probability_before"] - moved["probability"]
    moved = moved.loc[fall_in_probability.sort_values(kind="stable").index]
    return with_file_columns(customers.dataset, moved.round(4).rename(columns=_HEADINGS))


def _group_names(value_map: ValueMap, inactive_group: str) -> pd.Series:
    return value_map.group_names.mask(value_map.customers["already"], inactive_group)
