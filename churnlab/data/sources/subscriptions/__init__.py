"""Customers who pay until they leave. Three kinds of file show when they did.

All three become a table of snapshots: customers as they were at points in the past, with whether
they left in the window after. `snapshots/` holds what the three share, so start there.

- This folder: a table with a start and an end date for each subscription. `date_columns.py` finds
  those columns, `dates.py` reads them, `as_of.py` finds the day of the export, `shared_ids.py`
  empties IDs such as 0, `build.py` builds the table, and `source.py` has `SubscriptionSource`.
  `plan_changes.py` makes such a table from a history with a row for each change of plan.
- `invoices/`: a log of payments at regular intervals, which imply the subscriptions.
- `tenure/`: a table without dates, with each customer's tenure and whether they have ever left.
"""
