"""Charts of the papers' experiments, for the Research page.

An exhibit is one table or chart of an experiment. Each of its lines has a label and a cell, which
is one measurement of a model or a segment method. `research/experiment.py` defines these. A split
is unsound if it leaks training customers into the test rows.

- `scores.py`: published beside measured, what each stage adds, and unsound splits. Start here.
- `line_charts.py`: cluster indices by k, error by the number of customers, and ROC curves.
"""
