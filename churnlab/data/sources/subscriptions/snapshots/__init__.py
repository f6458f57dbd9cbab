"""From customers with a beginning and an end to a table of snapshots, which any model can learn from.

A snapshot is a customer as they were on a past day, with whether they left in the window after it. Start with
`subscriptions.py`. `invoices.py` and `tenure.py` build the same table from other files, and `layout.py` describes it.
"""
