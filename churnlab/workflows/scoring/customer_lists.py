"""The tables of customers that the Value and New data pages hand out.

Each says of every customer whether they may be contacted, by what is stored when it is made.
"""

import numpy as np
import pandas as pd

from churnlab.campaigns.customer_tables import value_figures, with_file_columns, with_window
from churnlab.campaigns.marks import GroupPart, group_parts, with_marks
from churnlab.explain.group_moves import group_moves, moved_customers
from churnlab.text import upper_first
from churnlab.value.base_rate import shift_to_true_rate
from churnlab.value.valuation import Valuation
from churnlab.workflows.scoring.customers import ScoredCustomers
from churnlab.workflows.scoring.valuation import value_scored_customers


def value_list(
    customers: ScoredCustomers, valuation: Valuation, rows: pd.Index | None = None
) -> pd.DataFrame:
    """The customers in these file rows, or all, with their group and value, most at risk first."""
    if rows is None:
        rows = valuation.value_map.customers.index
    return _as_table(customers, value_figures(valuation, customers.model.outcome.words, rows))


def group_list(
    customers: ScoredCustomers, valuation: Valuation, rank: int, part: GroupPart
) -> pd.DataFrame:
    """The `value_list` of one part of the group of this rank."""
    rows = group_parts(valuation.value_map, rank, customers.contact_marks())[part]
    return value_list(customers, valuation, rows)


def ranked_scores(customers: ScoredCustomers) -> pd.DataFrame:
    """Each customer once, with their probability at the true rate, the highest first."""
    model = customers.model
    rows = customers.dataset.latest_rows
    probability = shift_to_true_rate(
        customers.probability[rows], model.dataset.outcome_rate, model.assumptions.true_rate
    )
    probability = np.where(customers.is_unscored[rows], np.nan, probability)
    figures = with_window(pd.DataFrame({"Probability": probability}, rows), model.window)
    figures = figures.sort_values("Probability", ascending=False, kind="stable")
    return _as_table(customers, figures.round(4))


def moves_since_first_file(customers: ScoredCustomers) -> pd.DataFrame:
    """The `group_moves` from the training file to this later file."""
    model = customers.model
    before = value_scored_customers(model.training_customers, model.assumptions)
    after = value_scored_customers(customers, model.assumptions)
    return group_moves(
        before.value_map,
        after.value_map,
        customers.training_rows,
        was_inactive=model.training_customers.was_inactive,
        inactive_group=upper_first(model.outcome.words.already),
    )


def moved_customer_list(customers: ScoredCustomers, moves: pd.DataFrame) -> pd.DataFrame:
    """Those of the `moves` who changed group, the largest rise in probability first."""
    return _as_table(customers, moved_customers(moves))


def _as_table(customers: ScoredCustomers, figures: pd.DataFrame) -> pd.DataFrame:
    words = customers.model.outcome.words
    marked = with_marks(figures, customers.statuses, customers.contact_marks(), words)
    return with_file_columns(customers.dataset, marked, readable=True)
