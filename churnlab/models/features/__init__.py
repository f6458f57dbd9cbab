"""From a table's columns to the numeric matrix that a classifier reads.

- `pipeline`: all of one fold's encoders, fitted and stored together. Start here.
- `target_encoder`, `order_encoder` and `value_encoder`: the columns that only some models get.
- `selection`: the search for the columns that are worth keeping.
"""
