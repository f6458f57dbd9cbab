"""Use stored models and segments on customers: those of the training file, or of a later one.

A later file is one that is scored after training, such as next month's export. The training file is
also called the first file.

Start with `customers.py`, which opens a run as a `ScoringModel` and gives its `ScoredCustomers`.

customers          opens a stored model, and scores the customers of a file
customer_facts     loads what other files, readouts, lists and campaigns say about each customer
scores             reads a new file for scoring, and lays out its scores
later_files        reads, stores, reopens and deletes later files
later_performance  tests a model against the outcomes in a later file
figure_warnings    gathers the warnings that stand beside a model's and a file's figures
customer_lists     lays out the tables of customers on the Value and New data pages
valuation          values scored customers, and places them in the quadrants
left_within        applies the analyst's answer about the period that a churn flag covers
explanations       splits scores into contributions, and gives each column's effect
customer_reasons   gives each customer's reasons to act on
rfm_moves          follows customers from one RFM group to another
segment_lists      lays out the Segments page's downloads
segments           lists stored segments, and assigns a new file to them
"""
