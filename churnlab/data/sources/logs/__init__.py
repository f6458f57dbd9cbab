"""What the readers of logs share. A log has a line for each purchase, invoice or ordered item.

A log may be larger than memory, so it is streamed into DuckDB and summed up there. Start with
`lines.py`.

- `detection.py`: whether an upload is a log of purchases.
- `columns.py`: which columns hold its customer, date, amount and quantity.
- `lines.py`: from its lines to a row for each customer and day. `raw_lines.py` loads and repairs
  the lines for it, and `dates.py` reads their dates.
- `database.py`: the DuckDB connection, and the streaming of files into it.
- `features.py`: features that are written in SQL.
- `schema.py`: the schema of the table that is built from them.
"""
