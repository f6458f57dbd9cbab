"""From logs of purchases or orders to a table of customers, on DuckDB."""
