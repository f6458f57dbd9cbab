"""SQLite and DuckDB files, queries and URLs."""

import sqlite3
from contextlib import closing

import duckdb
import pandas as pd
import pytest

from benchmarks.moving_business import simulate_moving_business
from churnlab.data.databases.address import ServerAddress, is_url
from churnlab.data.databases.connection import with_database
from churnlab.data.databases.queries import checked_query
from churnlab.data.places import database_at
from churnlab.errors import DatabaseError, InputError
from tests.cli.commands import json_output, refusal, text_output
from tests.projects.support import contents_of, save_sqlite
from tests.support import store_dataset, table_of, upload_of

BUSINESS = simulate_moving_business(1500)


def test_an_uploaded_database_is_read_with_its_foreign_keys(workspace, tmp_path):
    logins = BUSINESS.logins(0)
    # The values of both columns are customers' IDs, and the wrong one has the fitting name.
    logins = logins.rename(columns={"account": "made_by"})
    logins["customer_id"] = logins["made_by"].sample(frac=1, random_state=0).to_numpy()
    path = save_sqlite(
        tmp_path / "club.db",
        {"subscriptions": BUSINESS.export(0), "logins": logins},
        "CREATE TABLE logins (made_by REFERENCES subscriptions (customer_id), login_date, minutes,"
        " customer_id)",
        "CREATE TABLE nothing_yet (a, b)",
    )
    stored = store_dataset(workspace, path, "club.db")
    assert stored.name == "Club"
    assert [(link.column, link.share) for link in stored.related.links] == [("made_by", 1)]


def test_a_column_of_mixed_types_keeps_each_value(tmp_path):
    values = ["007", 7, 2.5, None, 2**62 + 1, b"\x01\xff", b"x" * 100]
    with closing(sqlite3.connect(tmp_path / "mixed")) as connection, connection:
        connection.execute("CREATE TABLE t (id, value)")
        connection.executemany("INSERT INTO t VALUES (?, ?)", enumerate(values))
    cells = table_of(tmp_path / "mixed").cells
    assert cells["value"].tolist() == ["007", "7", "2.5", "", str(2**62 + 1), "01ff", ""]


def test_a_database_in_use_is_read_with_its_latest_changes(tmp_path, customers):
    path = save_sqlite(
        tmp_path / "live #1.db", {"customers": customers}, "PRAGMA journal_mode = WAL"
    )
    with closing(sqlite3.connect(path)) as writer:
        writer.execute("DELETE FROM customers WHERE rowid > 900")
        writer.commit()
        assert json_output(f"inspect '{path}'")["rows"] == 900


def test_duckdb_types_that_parquet_lacks_are_read(tmp_path):
    export = simulate_moving_business(1500).export(0)
    columns = "* REPLACE (coalesce(cancel_date::DATE, 'infinity') AS cancel_date)"
    with duckdb.connect(tmp_path / "club.duckdb") as db:
        odd = "to_days(3) AS trial, [to_days(1)] AS pauses, union_value(a := 1) AS tag"
        db.from_df(export).project(f"{columns}, {odd}").create("subscriptions")
    export.to_csv(tmp_path / "club.csv", index=False)
    from_file, from_database = (
        text_output(f"inspect {tmp_path}/club.{ending}").splitlines()[:2]
        for ending in ("csv", "duckdb")
    )
    assert from_database == from_file


@pytest.mark.parametrize("kind", ["sqlite", "duckdb"])
def test_a_file_cannot_be_changed_and_a_query_reaches_no_other(kind, tmp_path, customers):
    folder = tmp_path / "files"
    folder.mkdir()
    path = folder / "shop"
    customers.to_csv(folder / "private.csv")
    if kind == "sqlite":
        save_sqlite(path, {"customers": customers})
    else:
        with duckdb.connect(path) as db:
            db.from_df(customers).create("customers")
    before = contents_of(folder)
    query = "SELECT * FROM customers LIMIT 700"
    assert json_output(f"inspect {kind}:///{path} --query '{query}'")["rows"] == 700
    with pytest.raises(DatabaseError, match="only reads"):
        with_database(database_at(path), lambda db: list(db.batches("DELETE FROM customers")))
    other_file = f"SELECT * FROM read_csv('{folder}/private.csv')"
    assert "could not be read" in refusal(f'inspect {path} --query "{other_file}"')
    assert "no rows" in refusal(f"inspect {path} --query 'SELECT * FROM customers WHERE 1 = 0'")
    assert "It has “customers”" in refusal(f"inspect {path} --tables orders")
    endless = (
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*), 1 FROM n"
    )
    assert "took over" in refusal(f"inspect {path} --time-limit 1 --query '{endless}'")
    assert contents_of(folder) == before


def test_a_damaged_or_crowded_database_is_explained(tmp_path, customers):
    whole = save_sqlite(tmp_path / "whole", {"customers": customers}).read_bytes()
    with pytest.raises(InputError, match=r"“shop\.db” could not be read: .*malformed"):
        upload_of({"shop.db": whole[: len(whole) // 2]})
    tables = {f"table_{number}": pd.DataFrame({"a": [1], "b": [2]}) for number in range(21)}
    crowded = save_sqlite(tmp_path / "crowded", {**tables, "customers": customers})
    with pytest.raises(InputError, match="has 22 tables"):
        upload_of(crowded)
    assert len(table_of(crowded, tables="Customers").cells) == len(customers)


@pytest.mark.parametrize(
    "query",
    [
        "select 'drop; it', \"update\", t.delete, last_update from t -- insert; here",
        " (SELECT replace(a, 'x', 'y'), truncate(b, 0) FROM t) /* delete */",
        "WITH a AS (SELECT 'it''s') SELECT * FROM a",
    ],
)
def test_a_query_that_only_reads_is_let_through(query):
    assert checked_query(query) == query
    assert checked_query(f"{query}\n; ;") == f"{query}\n"


@pytest.mark.parametrize(
    "query",
    [
        "update t set a = 1",
        "SELECT 1; SELECT 2",
        "/* select */ PRAGMA writable_schema = 1",
        "SELECT * FROM t INTO OUTFILE 'x'",
        "SELECT * FROM t /*! INTO OUTFILE 'x' */",
        "SELECT 1 DROP TABLE t",
        "ATTACH 'other.db' AS other",
    ],
)
def test_any_other_query_is_refused(query):
    with pytest.raises(InputError, match="only reads"):
        checked_query(query)


def test_an_address_is_shown_without_its_secrets():
    address = ServerAddress.parse("mssql+pyodbc://ann:hunter2@db.example:1433/crm?PWD=x1&driver=d")
    assert str(address) == "mssql+pyodbc://ann@db.example:1433/crm?driver=d"
    assert "hunter2" not in repr(address)
    assert address.without_secrets("no: hunter2, x1") == "no: ***, ***"
    assert address.password_variable == "CHURNLAB_PASSWORD_DB_EXAMPLE"
    assert not any(map(is_url, ["C:/exports/a.csv", r"C:\a.csv", "a:b.csv", "data/x://y"]))
