"""Count the customers who have left according to the other tables, which may disagree."""

import numpy as np
import pandas as pd

from churnlab.data.files import limits
from churnlab.data.inference.outcome_column import suggest_target
from churnlab.data.inference.outcome_values import define_outcome, question_about_outcome, to_labels
from churnlab.data.related.keys import NOT_FOUND
from churnlab.data.related.main_table import names_leavers
from churnlab.data.related.routes import Route
from churnlab.data.sources.logs.names import name_matches


def count_leavers(to_customer: Route) -> int | None:
    """Count the customers whom a table lists or flags as leavers, or return None if it does not."""
    table = to_customer.layout.tables[to_customer.table]
    if table.max_rows > limits.MAX_ROWS:
        return None
    flag = None
    if not names_leavers(table):
        flag = suggest_target(table.sample_table)
        if flag is None or not name_matches(flag, "churn|attrit"):
            return None
        if question_about_outcome(flag, table.sample_table.cells[flag]):
            return None
    customers = to_customer.all_values()
    if flag:
        cells = pd.Series(table.whole([flag])[flag], dtype="str")
        customers = customers[to_labels(cells, define_outcome(table.sample_table, flag)) == 1]
    return len(np.unique(customers[customers != NOT_FOUND]))
