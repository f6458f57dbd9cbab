"""Who, of the customers who were active on one day, has left by another, according to a ledger."""

import numpy as np

from churnlab.data.ledger import Ledger
from churnlab.record import Array


def left_between(ledger: Ledger, customer_count: int, day: int, last_day: int) -> Array | None:
    """Return, for each customer's number, whether they left after `day` and by `last_day`.

    This is only meant for those who were taken for active on `day`. One whose cancellation has
    since been dated back has left too. In a shop, to leave is to buy nothing in those days.

    The result is None if the ledger does not reach from the one day to the other.
    """
    if ledger.period.until < last_day:
        return None

    def any_of(customers: Array) -> Array:
        return np.bincount(customers, minlength=customer_count) > 0

    if ledger.purchases is not None:
        bought = ledger.purchases[ledger.purchases["bought"]]
        if bought["day"].min() > day + 1:
            return None
        is_within = (bought["day"] > day) & (bought["day"] <= last_day)
        return ~any_of(bought["customer"][is_within].to_numpy())
    spells = ledger.memberships
    ends_within = (spells.end > day) & (spells.end <= last_day)
    ran_on = any_of(spells.customer[spells.end > day])
    return np.asarray(any_of(spells.customer[ends_within]) | ~ran_on)
