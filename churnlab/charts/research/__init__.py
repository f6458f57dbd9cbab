"""Charts of the papers' experiments, for the Research page.

- `scores.py`: published beside measured, what each stage adds, and unsound splits. Start here.
- `line_charts.py`: cluster indices by k, error by the number of customers, and ROC curves.
"""
