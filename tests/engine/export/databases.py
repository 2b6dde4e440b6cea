"""Real databases to run exported SQL in. Each server is a throwaway, in its own folder, on a Unix socket."""

import os
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pytest

from engine.export.sql import sql_text
from engine.export.sql_dialects import SqlDialect

IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
PATIENCE = 60


@dataclass
class Database:
    dialect: str
    cursor: object

    def rows(self, query):
        self.cursor.execute(query)
        return list(self.cursor.fetchall())

    def load(self, types, rows):
        """Make the table `cases` anew, from {name: type} and lists of cells."""
        dialect, cursor = SqlDialect.named(self.dialect), self.cursor
        own = {"postgres": {"DOUBLE": "DOUBLE PRECISION"}, "mysql": {"TIMESTAMP": "DATETIME(6)"}}
        columns = (
            f"{dialect.name(name)} {own.get(self.dialect, {}).get(kind, kind)}"
            for name, kind in types.items()
        )
        cursor.execute("DROP TABLE IF EXISTS cases")
        cursor.execute(f"CREATE TABLE cases (place INTEGER, {', '.join(columns)})")
        mark = "?" if self.dialect in ("sqlite", "duckdb") else "%s"
        marks = ", ".join([f"({', '.join([mark] * (len(types) + 1))})"] * len(rows))
        cells = [cell for place, row in enumerate(rows) for cell in (place, *row)]
        cursor.execute(f"INSERT INTO cases VALUES {marks}", cells)

    def answers(self, tree, types, rows):
        """What the expression gives for these rows. The common form must agree, where it is meant to run."""
        self.load(types, rows)
        forms = [self.dialect] + [""] * (self.dialect != "mysql")
        own, *common = (
            self.rows(f"SELECT {''.join(sql_text(tree, dialect=form))} FROM cases ORDER BY place")
            for form in forms
        )
        assert common in ([], [own])
        return [answer for (answer,) in own]


def program(name, *folders):
    """A program's path. Without it the test is skipped, except in CI."""
    path = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, folders)]))
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is not installed")
    return path


@contextmanager
def _server(user, commands, connect, stop):
    """`commands` gives, for a folder, the one that prepares it and the one that serves."""
    if os.name != "posix":
        pytest.skip("the servers listen on Unix sockets")
    with tempfile.TemporaryDirectory(prefix="treewright-") as folder, Path(folder, "log").open("w") as log:
        prepare, serve = commands(folder)
        options = {"cwd": folder, "stdout": log, "stderr": log, "user": user if IS_ROOT else None}
        if IS_ROOT:  # neither server will run as root
            shutil.chown(folder, user)
        assert not subprocess.run(prepare, **options).returncode, Path(log.name).read_text()
        with subprocess.Popen(serve, **options) as server:
            try:
                deadline = time.monotonic() + PATIENCE
                while not (connection := connect(folder)):
                    assert server.poll() is None and time.monotonic() < deadline, Path(log.name).read_text()
                    time.sleep(0.05)
                with closing(connection):
                    yield connection.cursor()
            finally:
                server.send_signal(stop)


def _postgres():
    import psycopg

    programs = Path(program("initdb", *Path("/usr/lib/postgresql").glob("*/bin"))).resolve().parent

    def commands(folder):
        data = ["-D", f"{folder}/data"]
        prepare = [
            programs / "initdb",
            *data,
            "-U",
            "tester",
            "-A",
            "trust",
            "-N",
            "-E",
            "UTF8",
            "--no-locale",
        ]
        return prepare, [
            programs / "postgres",
            *data,
            "-k",
            folder,
            "-h",
            "",
            "-p",
            "5432",
            "-F",
            "-c",
            "jit=off",
        ]

    def connect(folder):
        try:
            return psycopg.connect(host=folder, port=5432, user="tester", dbname="postgres", autocommit=True)
        except psycopg.OperationalError:
            return None

    return _server("postgres", commands, connect, signal.SIGINT)


def _mariadb():
    import pymysql

    serve, prepare = program("mariadbd", "/usr/sbin"), program("mariadb-install-db")

    def commands(folder):
        options = [
            "--no-defaults",
            f"--datadir={folder}/data",
            "--skip-innodb",
            "--default-storage-engine=MyISAM",
        ]
        serving = [f"--socket={folder}/socket", "--skip-networking", "--character-set-server=utf8mb4"]
        return [prepare, *options, "--auth-root-authentication-method=normal"], [serve, *options, *serving]

    def connect(folder):
        if not Path(folder, "socket").exists():
            return None
        connection = pymysql.connect(unix_socket=f"{folder}/socket", user="root", autocommit=True)
        connection.query("CREATE DATABASE tests")
        connection.select_db("tests")
        return connection

    return _server("mysql", commands, connect, signal.SIGTERM)


@contextmanager
def opened(dialect):
    openers = {
        "sqlite": lambda: closing(sqlite3.connect(":memory:")),
        "duckdb": lambda: closing(
            duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
        ),
        "postgres": _postgres,
        "mysql": _mariadb,
    }
    with openers[dialect]() as made:
        yield Database(dialect, made.cursor() if dialect == "sqlite" else made)
