"""The file formats: text, workbooks and Parquet. Each offers its rows as a `grid.Grid`.

Start with `grid`. A new format needs a subclass of Grid, and a branch in
``file_table.open_file_tables``. `dataframe` brings a pandas DataFrame in by way of Parquet.
"""
