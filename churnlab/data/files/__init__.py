"""From the bytes of uploaded files to a table of text cells, and from those to typed columns.

Start with `opening`. An upload, as `input_file` describes it, passes through these in order:

- `archives` unpacks zip and gzip files, within the `limits`.
- `formats` reads text, workbooks and Parquet as rows of text cells.
- `file_table` makes a table of those rows. `layout` finds its column names, `tidy` drops totals
  and footers, and `decimal_mark` settles what 1,234 means.
- `combine` stacks or joins several tables.
- `typed_columns` reads the cells as each column's role says, with `cells`, `dates` and
  `durations`.

`export` goes the other way: it writes results as CSV and Excel files.
"""
