"""Make the `Ledger` of a log of purchases."""

from dataclasses import replace

import numpy as np
import pandas as pd

from churnlab.data.ledger import Ledger, RecordedPeriod
from churnlab.data.sources.logs.database import Database
from churnlab.data.sources.logs.lines import LogSummary
from churnlab.data.sources.subscriptions.snapshots.days import day_number
from churnlab.data.sources.subscriptions.snapshots.spells import Spells

# The customers are numbered in the order that `customers_at` gives them.
_PURCHASES_QUERY = """
    SELECT
        number AS customer,
        (day - DATE '1970-01-01')::INT AS day,
        bought,
        (coalesce(spent, 0) - coalesce(refunded, 0))::DOUBLE AS spent
    FROM days JOIN (
        SELECT customer, (row_number() OVER (ORDER BY min(first_line)) - 1)::INT AS number
        FROM days GROUP BY customer HAVING bool_or(bought)
    ) USING (customer)
    ORDER BY 1, 2"""


def purchase_ledger(db: Database, log: LogSummary, window: int) -> Ledger:
    """Return the ledger of a log that `load_lines` has read.

    A purchase keeps its customer active for a `window` of days. So nobody is seen to lapse in the
    log's first window, and those who buy in it may have been active before.
    """
    purchases = db.sql(_PURCHASES_QUERY).to_arrow_table().to_pandas()
    bought = purchases[purchases["bought"]]
    days = bought["day"].to_numpy()
    as_of = day_number(log.as_of)
    each_purchase = Spells(bought["customer"].to_numpy(), days, days + window, np.arange(len(days)))
    spells = each_purchase.known_on(as_of).memberships

    first_lapse = day_number(log.first_day) + window
    period = RecordedPeriod(since=first_lapse - 1, until=as_of, starts_known_from=first_lapse)
    return Ledger(period, replace(spells, row=np.arange(len(spells))), pd.DataFrame(), purchases)
