"""A table without dates, with each customer's tenure and a flag for having left at some time.

It is never recognised by itself: it is read as a plain table, and rebuilt as snapshots once the
analyst says that its flag means "at any time" (`data.intake.as_tenure_snapshots`). Start with
`build.py`.

- `build.py`: the table of snapshots, at monthly points of each customer's past tenure.
- `today.py`: the customers as they are today, in the first file and in later ones.
- `source.py`: `TenureSource`.
"""
