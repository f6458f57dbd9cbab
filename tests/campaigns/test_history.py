"""What other files and readouts report, as it applies to the rows of a customer file."""

import numpy as np
import pandas as pd

from churnlab.campaigns.history import (
    ReportedIds,
    known_statuses,
    match_reported_ids,
    opted_out_rows,
)
from churnlab.data.status import Status
from tests.campaigns.tables import customer_file


def ids(*values):
    return pd.Series(values, dtype="str")


def test_a_customer_is_inactive_if_any_of_their_rows_or_any_other_file_says_so():
    dataset = customer_file({"ID": ["a", "a", "b", "c", "d", "", ""]}, "ID")
    statuses = np.full(7, Status.ACTIVE)
    statuses[[0, 5]] = Status.LEFT
    statuses[4] = Status.NOT_STARTED
    history = [match_reported_ids(dataset, ReportedIds(ids("b", "z"), opted_out={}))]
    # Rows without an ID are different customers, so the last one stays active.
    known = known_statuses(dataset, statuses, history, "loss")
    assert np.flatnonzero(known == Status.LEFT).tolist() == [0, 1, 2, 5]
    assert known[4] == Status.NOT_STARTED


def test_opt_outs_add_up_over_files_under_the_first_spelling_of_their_column():
    dataset = customer_file({"ID": ["a", "b", "c"], "Opt out": ["Yes", "No", "No"]}, "ID")
    reported = ReportedIds(ids(), opted_out={"opt_out": ids("b"), "Unsubscribed": ids("c")})
    opt_outs = opted_out_rows(dataset, [match_reported_ids(dataset, reported)])
    assert {column: rows.tolist() for column, rows in opt_outs.items()} == {
        "Opt out": [True, True, False],
        "Unsubscribed": [False, False, True],
    }
