"""A log of invoices at regular intervals. A customer has left once their next invoice is overdue.

`PurchaseSource` loads such a log like one of purchases, and hands it over if its gaps are regular.
Start with `build.py`.

- `intervals.py`: each invoice's billing interval, and when the next one is due.
- `features.py`: what a snapshot knows from the invoices before it.
- `build.py`: the table of snapshots.
- `source.py`: `InvoiceSource`.
"""
