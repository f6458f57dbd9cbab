"""Charts of the data itself, before any model.

- `overview.py`: one column's values and outcome rates, empty cells, and charts of purchase logs.
- `timeline.py`: which dates are learned from, tested on and forecast.
- `changes.py`: how a later file differs from the first.
"""
