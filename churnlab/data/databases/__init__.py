"""Read the tables of a database, and save each as a Parquet file that is then read like any other.

Start with `export`, which saves the tables. `address` parses a URL and finds its password, and
`queries` refuses a query that would write. `base` has what every `Database` offers, and there are
three kinds: `postgres`, `duckdb_file`, and `sqlalchemy_database` for SQLite and all other servers.
"""
