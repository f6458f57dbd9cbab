"""A shop's log of purchases. Nobody is seen to leave, so churn means buying nothing for a window.

Features come from the time before a cut-off, and the outcome from the window after it. Start with
`build.py`.

- `source.py`: `PurchaseSource`, which accepts uploads and answers questions about the dataset.
- `build.py`: the table of customers, with its schema and notes.
- `features.py`: the features, such as recency, frequency and monetary value (RFM).
- `cutoffs.py`: the choice of the window and the cut-offs, and the customers at each cut-off.
"""
