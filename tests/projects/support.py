"""What the tests of projects share."""

import hashlib
import os
import sqlite3
from contextlib import closing

import pandas as pd

from benchmarks.moving_business import FIRST_EXPORT

QUICK = "--model logistic --trials 1"


def save_export(folder, business, month, change=lambda frame: frame, name="subscriptions"):
    """Save a month's export under a name with its month, and with its day as the time of saving."""
    day = business.day(month)
    path = folder / f"{name}_{day:%Y-%m}.csv"
    change(business.export(month)).to_csv(path, index=False)
    os.utime(path, (FIRST_EXPORT.timestamp(), day.timestamp()))
    return path


def save_sqlite(path, tables, *statements):
    """Add frames to an SQLite file after running some statements. Times become dates."""
    with closing(sqlite3.connect(path)) as connection, connection:
        for statement in statements:
            connection.execute(statement)
        for name, frame in tables.items():
            days = {
                column: frame[column].dt.strftime("%Y-%m-%d")
                for column in frame.select_dtypes("datetime")
            }
            frame.assign(**days).to_sql(name, connection, index=False, if_exists="append")
    return path


def contents_of(*folders, without=()):
    """Return a hash of each file under some folders, except locks and what is named."""
    return {
        str(path): hashlib.sha256(path.read_bytes()).hexdigest()
        for folder in folders
        for path in folder.rglob("*")
        if path.is_file() and path.suffix != ".lock" and not set(without) & set(path.parts)
    }


def read_output(result, stem):
    """Read the one output of a refresh's JSON whose name starts like this."""
    (path,) = [path for path in result["outputs"] if os.path.split(path)[1].startswith(stem)]
    return pd.read_csv(path)
