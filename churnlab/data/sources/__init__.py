"""The kinds of file that a dataset can come from, each in a folder of its own.

Each kind is a subclass of `DataSource`. It recognises its uploads, builds their table of customers,
and answers questions about the dataset, so code outside `data` never asks which kind it has: it
calls `Dataset.source`. Start reading at `base.py`, and then at `table/source.py`.

- `base.py`: `DataSource`, with what every kind must answer.
- `exchange.py`: the records that a `DataSource` is given and gives back.
- `registry.py`: the list of kinds, and the functions that pick one.
- `built.py`: a table that churnlab works out, and helpers for its cells and columns.
- `table/`: a table of customers with a flag. It is used as it is.
- `purchases/`: a shop's log of purchases.
- `instacart/`: Instacart's orders.
- `subscriptions/`: start and end dates, a log of invoices, or a table with a tenure.
- `logs/`: what the readers of logs share.
- `currencies/`: amounts in several currencies, in any kind of file.
- `later_options.py`: how a later file takes over the choices that were made for the first.
- `questions.py`: the questions that take a typed answer.

To add a kind, write its `DataSource` in a new folder and list it in `registry.py`. The name that it
is listed under is stored in schemas, so it must never change.
"""
