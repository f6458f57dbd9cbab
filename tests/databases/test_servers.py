"""Real PostgreSQL and MariaDB servers are read like files, are never changed, and fail clearly."""

import subprocess
import sys
from urllib.parse import quote

import duckdb
import pandas as pd
import pytest

from benchmarks.moving_business import simulate_moving_business
from churnlab import api
from churnlab.data.databases.connection import with_database
from churnlab.data.intake import read_customer_list
from churnlab.data.origin import ReadOptions
from churnlab.data.places import fetch_files, parse_place
from churnlab.errors import DatabaseError
from churnlab.workspace.store import Workspace
from tests.cli.commands import invoke, json_output, refusal, text_output
from tests.databases.servers import (
    PASSWORD,
    failing_link,
    find_program,
    free_port,
    mariadb_server,
)
from tests.projects.support import QUICK, contents_of, save_sqlite
from tests.support import require

pytestmark = pytest.mark.slow
BUSINESS = simulate_moving_business(2500)
LONG_QUERY = "SELECT s.* FROM subscriptions s, generate_series(1, 100)"


def cells_of(url, folder, **settings):
    files = fetch_files([parse_place(url)], ReadOptions(**settings), folder)
    return read_customer_list(files, ReadOptions(), folder).cells.astype("str")


def test_the_same_tables_give_the_same_model_from_every_kind_of_place(postgres, tmp_path):
    tables = {"subscriptions": BUSINESS.export(0), "logins": BUSINESS.logins(0)}
    with duckdb.connect(tmp_path / "shop.duckdb") as db:
        for name, frame in tables.items():
            postgres.load(name, frame)
            frame.to_csv(tmp_path / f"{name}.csv", index=False)
            db.from_df(frame).create(name)
    places = [
        f"{tmp_path}/subscriptions.csv {tmp_path}/logins.csv",
        postgres.url,
        save_sqlite(tmp_path / "shop.sqlite", tables),
        tmp_path / "shop.duckdb",
    ]
    runs = [json_output(f"train {place} {QUICK}") for place in places]
    workspace = Workspace()
    scores = [workspace.predictions(run["run"], "logistic")["probability"] for run in runs]
    assert all(stored.related.features for stored in workspace.datasets())
    assert runs[0]["metrics"]["roc_auc"] > 0.7
    for run, probability in zip(runs[1:], scores[1:], strict=True):
        assert run["metrics"] == runs[0]["metrics"]
        pd.testing.assert_series_equal(probability, scores[0])


def test_types_are_kept(postgres, tmp_path):
    postgres.run(
        "CREATE TYPE tier AS ENUM ('gold', 'iron')",
        'CREATE TABLE "Odd ""one" (code text, id uuid, big bigint, price numeric(20, 2), fee money,'
        " tier tier, ends date, seen timestamptz, paid boolean, photo bytea, tags text[])",
        """INSERT INTO "Odd ""one" VALUES ('007', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11',
        9007199254740993, 1234.567, 1500.5, 'gold', 'infinity', '2024-02-03 10:00', true, 'x',
        '{a}'),
        ('Müller', NULL, NULL, NULL, NULL, NULL, '2024-02-29', NULL, false, NULL, NULL)""",
    )
    assert cells_of(postgres.url, tmp_path).to_dict("list") == {
        "code": ["007", "Müller"],
        "id": ["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", ""],
        "big": ["9007199254740993", ""],
        "price": ["1234.57", ""],
        "fee": ["1500.50", ""],
        "tier": ["gold", ""],
        "ends": ["", "2024-02-29"],
        "seen": ["2024-02-03 10:00:00.000000", ""],
        "paid": ["true", "false"],
    }


def test_foreign_keys_give_links_that_the_values_would_not(postgres):
    subscriptions = BUSINESS.export(0)
    numbers = pd.Series(range(len(subscriptions)), subscriptions["customer_id"])
    logins = BUSINESS.logins(0)
    # Small numbers under a name that says nothing, of only the newer customers.
    logins = logins.assign(account=logins["account"].map(numbers)).rename(
        columns={"account": "who"}
    )
    postgres.run("CREATE SCHEMA billing")
    postgres.load("subscriptions", subscriptions.assign(customer_id=numbers.to_numpy()))
    postgres.load("logins", logins[logins["who"] > 1000])
    postgres.run("ALTER TABLE logins SET SCHEMA billing")
    command = f"inspect {postgres.url} --tables subscriptions,billing.logins"
    without_key = invoke(f"{command} --json")
    assert '"who"' not in without_key.stdout
    postgres.run(
        "ALTER TABLE subscriptions ADD PRIMARY KEY (customer_id)",
        "ALTER TABLE billing.logins ADD FOREIGN KEY (who) REFERENCES subscriptions",
    )
    (link,) = json_output(command)["links"]
    assert (link["column"], link["parent_column"]) == ("who", "customer_id")


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM subscriptions",
        "WITH gone AS (DELETE FROM subscriptions RETURNING *) SELECT * FROM gone",
        "SELECT 1, 2; COMMIT; DROP TABLE subscriptions",
        "SELECT * INTO copied FROM subscriptions",
        "SELECT wipe(), 1",
        "SELECT nextval('counter'), 1",
    ],
)
def test_a_query_that_writes_is_refused(postgres, query):
    postgres.load("subscriptions", BUSINESS.export(0).head(50))
    postgres.run(
        "CREATE SEQUENCE counter",
        "CREATE FUNCTION wipe() RETURNS int AS 'DELETE FROM subscriptions; SELECT 1' LANGUAGE sql",
    )
    assert "The query was refused" in refusal(f'inspect {postgres.url} --query "{query}"')
    state = "SELECT count(*), to_regclass('copied')::text, nextval('counter') FROM subscriptions"
    assert postgres.run(state) == [(50, None, 1)]


def test_all_tables_are_read_as_they_were_at_one_moment(postgres):
    postgres.run("CREATE TABLE counts AS SELECT 1 AS a")

    def count_around_a_change(database):
        counts = []
        for _ in range(2):
            counts.append(sum(len(batch) for batch in database.batches("SELECT * FROM counts")))
            postgres.run("INSERT INTO counts VALUES (2)")
        return counts

    assert with_database(parse_place(postgres.url), count_around_a_change) == [1, 1]


def test_a_failure_is_explained_and_leaves_last_months_outputs(
    postgres, tmp_path, monkeypatch, home
):
    postgres.load("subscriptions", BUSINESS.export(0))
    out = tmp_path / "out"
    out.mkdir()
    text_output(f"train {postgres.url} --project Club {QUICK}")
    text_output(f"project Club --out {out}")
    assert json_output("refresh Club")["changed"]
    # An update moves a row to the table's end, and changes nothing.
    postgres.run("UPDATE subscriptions SET plan = plan WHERE customer_id = 'C3'")
    assert not json_output("refresh Club")["changed"]
    before = contents_of(out, home, without=["project.json"])

    def fails_with(words):
        message = refusal("refresh Club")
        assert words in message
        assert words in Workspace().projects.undamaged()[0].stop.message
        assert contents_of(out, home, without=["project.json"]) == before

    postgres.run("TRUNCATE subscriptions")
    fails_with("“subscriptions” has no rows")
    postgres.load("subscriptions", BUSINESS.export(1))
    postgres.run("ALTER TABLE subscriptions RENAME plan TO tier")
    fails_with("lacks the column “plan”")
    postgres.run("ALTER TABLE subscriptions RENAME tier TO plan")
    postgres.run("ALTER TABLE subscriptions RENAME TO contracts")
    fails_with("has no table “subscriptions”")
    postgres.run("ALTER TABLE contracts RENAME TO subscriptions")
    with monkeypatch.context() as patch:
        patch.setenv("CHURNLAB_PASSWORD", "a guess")
        fails_with("refused the user or the password")
        patch.delenv("CHURNLAB_PASSWORD")
        fails_with("CHURNLAB_PASSWORD_127_0_0_1")

    def use_port(port):
        text_output(f"project Club --source {postgres.url.replace(str(postgres.port), str(port))}")

    use_port(free_port())
    fails_with("cannot be reached")
    # The link is cut in the middle of a long result.
    with failing_link(postgres.port, after_bytes=3_000_000) as port:
        use_port(port)
        text_output(f"project Club --query '{LONG_QUERY}'")
        fails_with("was lost while reading")
    use_port(postgres.port)
    assert json_output("refresh Club")["changed"]
    assert Workspace().projects.undamaged()[0].stop is None


def test_the_time_limit_ends_a_slow_query_and_a_silent_link(postgres):
    slow = f"inspect {postgres.url} --time-limit 1 --query 'SELECT pg_sleep(600), 1'"
    assert "took over 1.0 s" in refusal(slow)
    sleepers = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    assert postgres.run(sleepers) == [(0,)]
    postgres.load("subscriptions", BUSINESS.export(0))
    with failing_link(postgres.port, after_bytes=3_000_000, goes_silent=True) as port:
        url = postgres.url.replace(str(postgres.port), str(port))
        assert "took over 1.0 s" in refusal(f"inspect {url} --time-limit 1 --query '{LONG_QUERY}'")


def test_no_password_is_stored_or_printed(postgres, tmp_path, monkeypatch, home):
    postgres.load("subscriptions", BUSINESS.export(0))
    in_url = postgres.url.replace("analyst", f"analyst:{quote(PASSWORD, safe='')}")
    as_option = f"{postgres.url}?password={quote(PASSWORD)}"
    monkeypatch.delenv("CHURNLAB_PASSWORD")
    lines = [
        (0, f"train {in_url} --project Club {QUICK}"),
        (0, f"project Club --source {as_option} --out {tmp_path} --report-format pptx"),
        (2, f"inspect {in_url} --query 'SELECT nothing'"),
        (2, f"inspect {in_url}?no_such_option=1"),
        (
            2,
            f"inspect {in_url}_missing",
        ),
        (2, f"inspect {in_url.replace('://', ':/')}"),
        (2, f"inspect jdbc:{in_url}"),
        (2, f"inspect {in_url.replace('postgresql', 'nosuch')}"),
        (2, f"inspect '{postgres.url.replace('analyst', f'analyst:{PASSWORD}')}'"),
    ]
    printed = ""
    for exit_code, line in lines:
        result = invoke(line)
        assert result.exit_code == exit_code, (line, result.output)
        printed += result.output

    # A scheduled refresh finds the password among Streamlit's secrets.
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit/secrets.toml").write_text(f'CHURNLAB_PASSWORD_127_0_0_1 = "{PASSWORD}"')
    command = [sys.executable, "-m", "churnlab", "refresh", "Club"]
    refreshed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    (tmp_path / ".streamlit/secrets.toml").unlink()
    printed += refreshed.stdout + refreshed.stderr + text_output("project Club --json")
    assert (tmp_path / "scores.csv").exists() and home.is_relative_to(tmp_path)
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert postgres.url.encode() in stored
    for part in ("s3cr3t", "w0rd"):
        assert part not in printed
        assert part.encode() not in stored


def test_a_run_scores_from_the_query_that_it_learned_from(postgres):
    postgres.load("subscriptions", BUSINESS.export(0))
    query = "SELECT * FROM subscriptions WHERE plan <> 'Team' -- without the teams"
    trained = api.train(postgres.url, model="logistic", trials=1, read={"query": query})
    scores = api.score(trained.run, postgres.url)
    assert len(scores) == (BUSINESS.export(0)["plan"] != "Team").sum()


def test_another_server_is_read_through_sqlalchemy(tmp_path):
    require(find_program("mariadbd"), "MariaDB's server is not installed")
    with mariadb_server() as (url, connect), connect() as connection:
        cursor = connection.cursor()
        for statement in (
            "CREATE DATABASE shop",
            "USE shop",
            "CREATE TABLE `100% club` (id INT PRIMARY KEY, code TEXT, fee DECIMAL(8,2), day DATE)",
            "INSERT INTO `100% club` VALUES (1, '007', 1.25, '2024-02-29'), (2, '5%', NULL, NULL)",
        ):
            cursor.execute(statement)
        assert cells_of(url, tmp_path).to_dict("list") == {
            "id": ["1", "2"],
            "code": ["007", "5%"],
            "fee": ["1.25", ""],
            "day": ["2024-02-29", ""],
        }
        query = "SELECT id, code FROM `100% club` WHERE code LIKE '0%';"
        assert cells_of(url, tmp_path, query=query)["code"].tolist() == ["007"]
        with pytest.raises(DatabaseError, match="only reads"):
            with_database(parse_place(url), lambda db: list(db.batches("DELETE FROM `100% club`")))
