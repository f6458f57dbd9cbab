"""Charts of churn models.

- `performance.py`: one model on the test rows, and the columns that it relies on. Start here.
- `comparison.py`: several models side by side, and Pareto fronts.
- `reasons.py`: what raises and lowers the score, for a whole file and for one customer.
- `tuning.py`: the progress of a search, and the learning curve of one fit.
- `selection.py`: which columns a search for columns kept.
- `findings.py` and `stages.py`: what is particular to a published system, and its diagram.
"""
