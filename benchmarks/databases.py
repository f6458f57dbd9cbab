"""Time reading simulated events from a PostgreSQL server on this computer, against pandas.

python -m benchmarks.databases [ROWS]

It needs PostgreSQL's server, and for the peer `pip install psycopg2-binary`.
"""

import os
import sys
import tempfile
from pathlib import Path

import pandas as pd
import sqlalchemy

from benchmarks.markdown import print_header, print_row
from benchmarks.measure import in_own_process
from benchmarks.moving_business import FIRST_EXPORT, simulate_moving_business
from churnlab import api
from churnlab.data.origin import ReadOptions
from churnlab.data.places import fetch_files, parse_place
from tests.databases.servers import PASSWORD, Postgres, postgres_server

_DEFAULT_ROWS = 10_000_000
_CUSTOMERS = 200_000
# All subscriptions get events at the same pace, at random times of their lives.
_EVENTS = """
    CREATE TABLE events AS SELECT
        row_number() OVER () AS event_id,
        customer_id,
        date_trunc('second', start_date + random() * (last_day - start_date) * interval '1 day')
            AS happened_at,
        (ARRAY['login', 'search', 'export', 'ticket'])[1 + (random() * 3)::int] AS kind,
        round((random() * 60)::numeric, 2) AS minutes
    FROM (SELECT *, coalesce(cancel_date, DATE '2023-06-30') AS last_day FROM subscriptions) AS s,
        generate_series(1, ceil((last_day - start_date) * {per_day})::int)"""


def _server() -> Postgres:
    return Postgres(int(os.environ["BENCHMARK_PORT"]))


def fetch_with_churnlab(folder: Path) -> None:
    """Save the events as churnlab does before it reads them."""
    fetch_files([parse_place(_server().url)], ReadOptions(tables=("events",)), folder)


def fetch_into_a_frame(folder: Path) -> None:
    """Do the same, and then load them, to end where pandas does."""
    options = ReadOptions(tables=("events",))
    (file,) = fetch_files([parse_place(_server().url)], options, folder)
    pd.read_parquet(file.path)


def train_with_churnlab(folder: Path) -> None:
    """Go from the server's two tables to a tested model."""
    os.environ["CHURNLAB_HOME"] = str(folder / "workspace")
    api.train(_server().url, model="logistic", trials=1)


def read_with_pandas(folder: Path) -> None:
    """Read the events as pandas' guide does, through SQLAlchemy."""
    url = sqlalchemy.make_url(_server().url).set(
        drivername="postgresql+psycopg2", password=PASSWORD
    )
    pd.read_sql("SELECT * FROM events", sqlalchemy.create_engine(url))


def read_with_pandas_and_adbc(folder: Path) -> None:
    """Read the events with pandas through the driver that churnlab uses."""
    with _server().connect() as connection:
        pd.read_sql("SELECT * FROM events", connection)


def main(rows: int) -> None:
    """Print the time and the peak memory of each way, each measured in a process of its own."""
    ways = {
        "`pandas.read_sql`, through SQLAlchemy and psycopg2": read_with_pandas,
        "`pandas.read_sql`, through ADBC": read_with_pandas_and_adbc,
        "churnlab, into its own file": fetch_with_churnlab,
        "The same, and then into a DataFrame": fetch_into_a_frame,
        "churnlab, from both tables to a tested logistic regression": train_with_churnlab,
    }
    with postgres_server() as server, tempfile.TemporaryDirectory() as folder:
        os.environ.update(BENCHMARK_PORT=str(server.port), CHURNLAB_PASSWORD=PASSWORD)
        subscriptions = simulate_moving_business(_CUSTOMERS).export(0)
        server.load("subscriptions", subscriptions)
        lives = subscriptions["cancel_date"].fillna(FIRST_EXPORT) - subscriptions["start_date"]
        per_day = rows / lives.dt.days.sum()
        server.run(_EVENTS.format(per_day=per_day), "VACUUM ANALYZE")
        ((rows,),) = server.run("SELECT count(*) FROM events")
        costs = {name: in_own_process(work, Path(folder)) for name, work in ways.items()}
    peer_seconds = next(iter(costs.values())).seconds
    print_header(f"{rows:,} events", "Seconds", "Times as fast as the first", "Peak memory")
    for name, cost in costs.items():
        ratio = peer_seconds / cost.seconds
        print_row(name, f"{cost.seconds:.1f}", f"{ratio:.1f}", f"{cost.peak_bytes / 1e9:.2f} GB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else _DEFAULT_ROWS)
