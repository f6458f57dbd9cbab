"""The table of snapshots, which subscriptions, invoices and tables with a tenure all become.

A snapshot is a customer as they were on a past day, with whether they left in the window after it.
Any classifier can learn from such rows. Start with `layout.py`, which describes the table.

- `days.py`: days and months as whole numbers.
- `spells.py`: the spans of time in which customers had a subscription.
- `observation.py`: the part of a history in which leaving can be seen.
- `calendar.py`: the days of the snapshots, the window, and which snapshot is the test.
- `history.py`: the taking of the snapshots.
- `ledger.py`: the whole history, which is kept for trends.
- `hindsight.py`: the columns that would tell a past snapshot its future.
- `renewals.py`: whether leaving peaks when contracts renew.
- `source.py`: the base classes of the three sources.
"""
