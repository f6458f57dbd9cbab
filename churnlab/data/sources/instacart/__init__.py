"""The tables of Instacart's public data set: orders, order lines and the catalogue.

They have no dates, only the days between a customer's orders, and nobody leaves. The outcome is a
pause of 30 days or more before the next order. Start with `build.py`.

- `source.py`: `InstacartSource`, which accepts uploads and answers questions about the dataset.
- `tables.py`: which uploaded table is which, and the loading of the orders.
- `build.py`: the table of customers or, without the orders, of baskets.
- `features.py`: the features for models, from each customer's order history.
- `line_counts.py`: the counting of the order lines.
- `aisles.py`: the features for segments, which are the shares of aisles and departments.
"""
