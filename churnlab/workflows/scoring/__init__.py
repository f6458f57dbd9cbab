"""Use stored models and segments on customers: those of the training file, or of a later one.

Start with `customers.py`, which opens a run as a `ScoringModel` and gives its `ScoredCustomers`.

customers          opens a stored model, and scores the customers of a file
scores             reads a new file for scoring, and lays out its scores
later_files        reads, stores, reopens and deletes later files
later_performance  tests a model against the outcomes in a later file
group_moves        finds who has changed value group between the first file and a later one
valuation          values scored customers, and places them in the value map
left_within        applies the analyst's answer about the period that a churn flag covers
explanations       gives each customer's reasons, and each column's effect
segments           lists stored segments, and assigns a new file to them
"""
