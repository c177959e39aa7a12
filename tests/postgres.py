"""A real PostgreSQL server on loopback, whose users log in with passwords."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from itertools import count
from pathlib import Path
from typing import NamedTuple

import psycopg
import pytest

import memkernel
from memkernel.store.postgres import operating

_users = count(1)


def program(name):
    """Debian keeps the server's programs off the path."""
    installed = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    folder = Path(shutil.which("initdb")).resolve().parent if shutil.which("initdb") else None
    found = folder / name if folder else next(reversed(installed), None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed.")
    return found


class User(NamedTuple):
    name: str
    password: str
    url: str

    def logged_in(self):
        """The URL without the password, which is put where libpq looks for it."""
        file = Path.home() / ".pgpass"
        with file.open("a") as passwords:
            passwords.write(f"127.0.0.1:*:*:{self.name}:{self.password}\n")
        file.chmod(0o600)
        return self.url.replace(f":{self.password}", "")

    def sql(self, statement, values=None):
        return run_sql(self.url, statement, values)


def run_sql(url, statement, values=None):
    with psycopg.connect(url, autocommit=True, options="-c search_path=memkernel") as connection:
        cursor = connection.execute(statement, values)
        return cursor.fetchall() if cursor.description else cursor.rowcount


class Server:
    """Its store belongs to `operator`, who is no superuser."""

    def __init__(self, durable=False):
        self.folder = Path(tempfile.mkdtemp(prefix="memkernel-postgres-"))
        self._durable = durable
        self.data = self.folder / "data"
        # The server refuses to run as root.
        self._as = {"user": "nobody", "cwd": self.folder} if os.geteuid() == 0 else {}
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._settings = [
            *(f"port={self.port}", "listen_addresses='127.0.0.1'", "unix_socket_directories=''"),
            *([] if durable else ["fsync=off"]),
        ]

    def __enter__(self):
        password = secrets.token_hex(8)
        (self.folder / "password").write_text(password)
        if self._as:
            shutil.chown(self.folder, "nobody")
        self._run(
            *("initdb", self.data, "-U", "root", "--pwfile", self.folder / "password"),
            *("-A", "scram-sha-256", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync"),
            *([] if self._durable else ["--wal-segsize=1"]),
        )
        with (self.data / "postgresql.conf").open("a") as file:
            file.writelines(f"{setting}\n" for setting in self._settings)
        self.start()
        self._root_password = password
        self.operator = self.role("operator")
        self.root = self._user("root", password)
        self.create_database("team")
        operating.init(self.operator.url)
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)

    def _run(self, name, *arguments):
        subprocess.run([program(name), *arguments], check=True, capture_output=True, **self._as)

    def start(self):
        self._run("pg_ctl", "start", "-w", "-D", self.data, "-l", self.folder / "log")

    def stop(self):
        """As a crash does."""
        self._run("pg_ctl", "stop", "-w", "-D", self.data, "-m", "immediate")

    def _user(self, name, password, database="team"):
        return User(
            name, password, f"postgresql://{name}:{password}@127.0.0.1:{self.port}/{database}"
        )

    def _as_root(self, statement):
        return self._user("root", self._root_password, "postgres").sql(statement)

    def create_database(self, name, options=""):
        self._as_root(f"CREATE DATABASE {name} OWNER operator {options}")

    def role(self, name="user"):
        """One that can log in, and is not enrolled."""
        name += "" if name == "operator" else str(next(_users))
        password = f"pw{secrets.token_hex(8)}"
        self._as_root(f"CREATE ROLE {name} LOGIN PASSWORD '{password}'")
        return self._user(name, password)

    def user(self, name="user"):
        user = self.role(name)
        operating.add_user(self.operator.url, user.name)
        return user

    def files_holding(self, text):
        found = subprocess.run(
            ["grep", "-rlaF", text, self.folder], capture_output=True, text=True, check=False
        )
        return [str(Path(file).relative_to(self.folder)) for file in found.stdout.splitlines()]


class Team:
    """Four users, each with an open store. Dee is in no shared space."""

    def __init__(self, server, **options):
        self.server, self._options = server, {"embedder": None, "background": False} | options
        self.users = {name: server.user(name) for name in ("ana", "ben", "cy", "dee")}
        self._opened = []
        self.ana, self.ben, self.cy, self.dee = map(self.open, self.users)
        self.name = f"lab{next(_users)}"
        self.lab = self.ana.create_space(self.name)
        self.lab.add_member(self.user("ben"), "editor")
        self.lab.add_member(self.user("cy"))

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for memory in self._opened:
            memory.close()

    def user(self, who):
        return self.users[who].name

    def open(self, who, **options):
        self._opened.append(memkernel.open(self.users[who].url, **self._options | options))
        return self._opened[-1]

    def share(self, *records):
        return self.ana.promote(*records, to=self.name, why="for everyone").apply()


def tables(url):
    sql = "SELECT tablename FROM pg_tables WHERE schemaname = 'memkernel'"
    return [name for (name,) in run_sql(url, sql)]


def rows_as_bytes(url):
    """Every value that this user can read, in any table but the list of users."""
    values = []
    with psycopg.connect(url) as connection:
        for table in set(tables(url)) - {"users"}:
            for row in connection.execute(f"SELECT * FROM memkernel.{table}"):
                values += (v if isinstance(v, bytes) else str(v).encode() for v in row)
    return b"\0".join(values)


def query_own_space(url, sql):
    with psycopg.connect(url, options="-c search_path=memkernel_space,memkernel") as connection:
        connection.execute(
            "SELECT set_config('memkernel.space', personal::text, true) FROM users "
            "WHERE name = session_user"
        )
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else []
