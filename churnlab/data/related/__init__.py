"""Related tables: logins, tickets, invoices or order lines beside the table of customers.

One table of an upload is the *main* one. It is read as if it had come alone, and gives the
customers, their snapshots and the outcome. The others add columns to it. Start at `history`.

- `tables` groups an upload's files into tables, and `keys` looks their keys up.
- `links` finds which column refers to which, `main_table` chooses the main table, and `layout`
  says what each other table is for. `later` takes that over for a later upload.
- `joining` adds the tables that describe a customer to the main one. `details` does so for a log.
- `events` streams a table of dated rows to disk, each row with the customer that `routes` leads
  to, and with its `attributes`. `event_tables` holds all such tables of an upload.
- `late_cells` finds the cells that were filled in afterwards, `coverage` and `checks` what a table
  leaves out, and `cuts` the day up to which a flagged table's events count.
- `features` lists and names what can be worked out, and `aggregation` does that in DuckDB.
- `records` holds what is stored about all this, which `summary` fills in. `notes` words it, and
  `leavers` counts where the tables disagree.
"""
