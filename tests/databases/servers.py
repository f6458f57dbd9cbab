"""Real database servers on loopback, for tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pymysql
from adbc_driver_postgresql import dbapi

from tests.support import eventually

# It has characters that a URL must escape.
PASSWORD = "s3cr3t p@ss/w0rd%"


def find_program(name):
    """Return the path of a server's program, which Debian keeps outside the PATH, or None."""
    folders = [*sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True), Path("/usr/sbin")]
    return shutil.which(name) or shutil.which(name, path=os.pathsep.join(map(str, folders)))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def _server_folder():
    """Yield a folder, and the options that run a server in it. None may be run by root."""
    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            shutil.chown(folder, "nobody")
            options["user"] = "nobody"
        yield Path(folder), options


@contextmanager
def _running(command, options, connect):
    def is_up():
        assert process.poll() is None, command
        with suppress(Exception), connect():
            return True

    process = subprocess.Popen(command, **options)
    try:
        eventually(is_up)
        yield
    finally:
        process.terminate()
        process.wait()


@dataclass(frozen=True)
class Postgres:
    port: int

    @property
    def url(self):
        return f"postgresql://analyst@127.0.0.1:{self.port}/postgres"

    def connect(self):
        return dbapi.connect(f"{self.url}?password=s3cr3t%20p%40ss%2Fw0rd%25", autocommit=True)

    def run(self, *statements):
        """Run statements, and return the rows of the last if it is a SELECT."""
        with self.connect() as connection, connection.cursor() as cursor:
            for statement in statements:
                if statement.startswith("SELECT"):
                    return cursor.execute(statement).fetchall()
                cursor.executescript(statement)
        return None

    def load(self, name, frame):
        """Add a frame's rows to a table, which is made if need be. Times become dates."""
        table = pa.Table.from_pandas(frame, preserve_index=False)
        types = {"timestamp": pa.date32(), "large_string": pa.string()}
        fields = [
            (each.name, types.get(str(each.type).split("[")[0], each.type)) for each in table.schema
        ]
        with self.connect() as connection, connection.cursor() as cursor:
            cursor.adbc_ingest(name, table.cast(pa.schema(fields)), mode="create_append")

    def empty(self):
        self.run("DROP SCHEMA IF EXISTS public, billing CASCADE", "CREATE SCHEMA public")


@contextmanager
def postgres_server():
    """Yield a new PostgreSQL server, whose one user may do anything but needs the password."""
    server = Postgres(free_port())
    with _server_folder() as (folder, options):
        (folder / "password").write_text(PASSWORD)
        setup = ["-D", "data", "-U", "analyst", "--pwfile=password", "-A", "scram-sha-256"]
        subprocess.run(
            [find_program("initdb"), *setup, "-E", "UTF8", "--no-sync"], check=True, **options
        )
        command = [find_program("postgres"), "-D", "data", "-F", "-k", "", "-h", "127.0.0.1"]
        with _running([*command, "-p", str(server.port)], options, server.connect):
            yield server


@contextmanager
def mariadb_server():
    """Yield the URL of a new MariaDB server, and what connects to it."""
    port = free_port()

    def connect():
        return pymysql.connect(host="127.0.0.1", port=port, user="analyst", autocommit=True)

    with _server_folder() as (folder, options):
        command = [find_program("mariadbd"), "--no-defaults", f"--datadir={folder}"]
        command += [f"--socket={folder}/socket", "--bind-address=127.0.0.1", f"--port={port}"]
        command += ["--skip-grant-tables", "--innodb-log-file-size=8M"]
        with _running(command, options, connect):
            yield f"mysql://analyst@127.0.0.1:{port}/shop", connect


@contextmanager
def failing_link(port, after_bytes, goes_silent=False):
    """Yield a port that leads to another, until the server has sent so much.

    The link is then cut or, if it `goes_silent`, stays open and passes nothing on.
    """
    has_ended = threading.Event()

    def pump(source, target, limit):
        with suppress(OSError):
            while limit > 0 and (data := source.recv(min(limit, 65536))):
                target.sendall(data)
                limit -= len(data)
            if goes_silent:
                has_ended.wait()
            target.shutdown(socket.SHUT_RDWR)

    def accept():
        with suppress(OSError):
            while True:
                threading.Thread(target=serve, args=listener.accept()[:1], daemon=True).start()

    def serve(client):
        with client, socket.create_connection(("127.0.0.1", port)) as server:
            threading.Thread(target=pump, args=(client, server, 2**40), daemon=True).start()
            pump(server, client, after_bytes)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        try:
            yield listener.getsockname()[1]
        finally:
            has_ended.set()
