"""Related tables: logins, tickets, invoices or order lines beside the table of customers.

One table of an upload is the *main* one. It is read as if it had come alone, and gives the
customers, their snapshots and the outcome. The others add columns to it. Start at `history`.

- `tables` groups an upload's files into tables, and `keys` looks their keys up.
- `links` finds which column refers to which, `main_table` chooses the main table, and `layout`
  says what each other table is for. `later` takes that over for a later upload.
- `joining` adds the tables that describe a customer to the main one. `details` does so for a log.
- `events` streams a table of dated rows to disk, each row with its customer. `attributes` chooses
  the columns to take along, `late_cells` finds those that were filled in afterwards, and `coverage`
  finds what a table leaves out.
- `moments` says as of which day each row is described. `features` lists and names what can be
  worked out for it, and `aggregation` does that in DuckDB.
- `records` holds what is stored about all this, and `notes` words it.
"""
