"""What the readers of logs share. A log has a line for each purchase, invoice or ordered item.

A log may be larger than memory, so it is streamed into DuckDB and summed up there. Start with
`lines.py`.

- `detection.py`: whether an upload is a log of purchases. `parts.py`: the files that make it up.
- `columns.py`: what each column holds, by the words in `names.py` and the values in `sample.py`. It
  calls `customers.py`, `orders.py`, `status_columns.py` and `refunds.py`.
- `lines.py`: from its lines to a row for each customer and day. `raw_lines.py` loads the lines, and
  `dates.py`, `guests.py`, `statuses.py` (with `status_words.py`), `mistyped.py` and `money.py`
  mend them.
- `database.py`: the DuckDB connection, and the streaming of files into it.
- `features.py`: features that are written in SQL.
- `schema.py`: the schema of the table that is built from them.
"""
