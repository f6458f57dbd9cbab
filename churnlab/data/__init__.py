"""From a customer file to a `Dataset`, on which everything else is computed.

Start with `intake`, which reads an upload, and `dataset`. A `table.Table` holds a file's cells as
text, a `schema.Schema` says what each column is for, and a Dataset is the two together.

- `files` turns bytes into text cells, and those into numbers, categories and dates.
- `inference` works out the schema: roles, the outcome, leaks, and copies of a customer.
- `cleaning` finds placeholders, typing errors and other spellings among a column's values.
- `sources` has the rules for each kind of file: tables, subscriptions, purchases and Instacart.
- `related` links several tables, and works out features from their events.
- `known` holds what is known about public files, and the simulated samples.

`encoding` turns a Dataset's columns into a matrix, `matching` lines a later file up with the first,
and `breakdown` summarises one column at a time.
"""
