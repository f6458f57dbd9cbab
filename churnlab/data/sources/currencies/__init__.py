"""Amounts in several currencies, which must never be added up as they are. Start with `choice.py`.

- `marks.py`: the signs and codes of currencies, in a column of their own or beside amounts.
- `choice.py`: which currencies count, at which rates, and the question that settles it.
- `tables.py`: applies that to a table of customers or subscriptions. `logs/money.py` does for logs.
"""
