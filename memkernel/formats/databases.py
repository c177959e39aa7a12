"""Reading another program's SQLite database without changing it or its folder."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from memkernel.model.errors import BadInput

Row = dict[str, Any]


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def rows(self, sql: str, values: Sequence[Any] = ()) -> Iterator[Row]:
        cursor = self._connection.execute(sql, values)
        names = [column[0] for column in cursor.description]
        return (dict(zip(names, row, strict=True)) for row in cursor)

    def table(self, name: str, order: str = "rowid") -> Iterator[tuple[int, Row]]:
        """Every row, with its rowid to serve as its line."""
        for row in self.rows(f"SELECT rowid AS _line, * FROM {name} ORDER BY {order}"):
            yield row.pop("_line"), row

    def tables(self) -> dict[str, set[str]]:
        # Views and virtual tables would run the file's own code.
        listed = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0"
        columns = "SELECT name FROM pragma_table_info(?)"
        return {
            table["name"]: {column["name"] for column in self.rows(columns, [table["name"]])}
            for table in list(self.rows(listed))
        }


@contextmanager
def _connected(path: Path) -> Iterator[Database]:
    # Even a read-only connection leaves -wal and -shm files beside a database that had none.
    in_use = any(Path(f"{path}-{log}").exists() for log in ("wal", "journal"))
    address = f"{path.as_uri()}?mode=ro{'' if in_use else '&immutable=1'}"
    written = path.stat().st_mtime_ns
    with closing(sqlite3.connect(address, uri=True, isolation_level=None)) as connection:
        connection.text_factory = lambda data: data.decode(errors="replace")
        connection.execute("PRAGMA trusted_schema = OFF")
        connection.execute("BEGIN")
        yield Database(connection)
    if not in_use and path.stat().st_mtime_ns != written:
        raise BadInput(f"{path} was written to while it was read. Import it again.")


@contextmanager
def opened(path: Path) -> Iterator[Database]:
    """One snapshot of the database, including what is still in its write-ahead log."""
    try:
        with _connected(path) as database:
            yield database
    except sqlite3.Error as error:
        raise _unreadable(path, error) from None


def tables_in(path: Path) -> dict[str, set[str]]:
    """Empty if the file is no database."""
    try:
        with _connected(path) as database:
            return database.tables()
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_NOTADB:
            return {}
        raise _unreadable(path, error) from None


def _unreadable(path: Path, error: sqlite3.Error) -> BadInput:
    return BadInput(
        f"Cannot read the database {path}: {error}. Check the format, close the program that "
        "uses it, or get a fresh copy."
    )
