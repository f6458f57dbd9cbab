"""Who has changed quadrant, or group, between the training file and a later file."""

import pandas as pd

from churnlab.data.matching import NO_MATCH
from churnlab.record import Array
from churnlab.value.quadrants import ValueMap

# The earlier group of a customer who was not in the training file.
_NEW_GROUP = "New"
_HEADINGS = {
    "before": "Group before",
    "after": "Group now",
    "probability_before": "Probability before",
    "probability": "Probability now",
}


def group_moves(
    before: ValueMap,
    after: ValueMap,
    training_rows: Array,
    was_inactive: Array,
    inactive_group: str,
) -> pd.DataFrame:
    """Compare each customer's group and probability in a later file and in the training file.

    Parameters
    ----------
    before, after
        The value maps of the training file and of the later file.
    training_rows
        For each row of the later file, that customer's row in the training file, or `NO_MATCH`.
    was_inactive
        For each row of the training file, whether the customer was inactive at that time.
    inactive_group
        The name of the group of inactive customers, such as "Already left".

    Returns
    -------
    DataFrame
        By row of the later file: the group `before` and `after`, the `probability_before`, and the
        `probability` now. New and inactive customers have groups of their own.
    """
    groups_now = after.group_names.mask(after.customers["already"], inactive_group)
    earlier_rows = training_rows[groups_now.index]

    groups_before = before.group_names.mask(was_inactive[before.customers.index], inactive_group)
    groups_before = groups_before.reindex(earlier_rows).set_axis(groups_now.index)
    probability_before = before.customers["probability"].reindex(earlier_rows)
    return pd.DataFrame(
        {
            "before": groups_before.mask(earlier_rows == NO_MATCH, _NEW_GROUP),
            "after": groups_now,
            "probability_before": probability_before.to_numpy(),
            "probability": after.customers["probability"],
        }
    )


def moved_customers(moves: pd.DataFrame) -> pd.DataFrame:
    """Those of the `group_moves` who changed group, under headings, the largest rise first."""
    moved = moves[(moves["before"] != moves["after"]) & (moves["before"] != _NEW_GROUP)]
    fall_in_probability = moved["probability_before"] - moved["probability"]
    moved = moved.loc[fall_in_probability.sort_values(kind="stable").index]
    return moved.round(4).rename(columns=_HEADINGS)
