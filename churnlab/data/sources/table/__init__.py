"""A table of customers with a column that holds the outcome. Its class is in `source.py`.

Nothing is built for it: `data.files` reads the table, and `data.inference` finds the columns' roles
and the outcome.
"""
