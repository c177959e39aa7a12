"""One connection to a SQLite file, and the files that it keeps beside that."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from memkernel.store.driver import Row

_VALUES_PER_QUERY = 500


def side_files(path: Path) -> list[Path]:
    """The files that SQLite keeps beside a database while it is in use."""
    return [path.with_name(path.name + suffix) for suffix in ("-wal", "-shm", "-journal")]


class Connection:
    """Closes as soon as nothing uses it. A bare connection waits for the garbage collector."""

    def __init__(self, raw: sqlite3.Connection) -> None:
        self.raw = raw

    def __del__(self) -> None:
        self.raw.close()

    def execute(self, sql: str, values: Sequence[Any]) -> int:
        return self.raw.execute(sql, values).rowcount

    def execute_each(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        self.raw.executemany(sql, rows)

    def rows(self, sql: str, values: Sequence[Any]) -> list[Row]:
        return self.raw.execute(sql, values).fetchall()

    def rows_among(self, sql: str, values: Sequence[Any], among: Sequence[Any]) -> list[Row]:
        found = []
        for start in range(0, len(among), _VALUES_PER_QUERY):
            part = among[start : start + _VALUES_PER_QUERY]
            found += self.rows(sql.format(",".join("?" * len(part))), [*values, *part])
        return found

    def batches(self, sql: str, values: Sequence[Any], size: int) -> Iterator[list[Row]]:
        # A half-read cursor would keep its snapshot, and with it any forgotten pages.
        with closing(self.raw.execute(sql, values)) as cursor:
            while batch := cursor.fetchmany(size):
                yield batch

    def columns(self, table: str) -> list[str]:
        described = self.raw.execute(f"SELECT * FROM {table} LIMIT 0").description
        return [column[0] for column in described]

    def copy_into(self, target: sqlite3.Connection) -> None:
        self.raw.backup(target)

    def commit(self, *, wrote: bool) -> None:
        self.raw.commit()

    def rollback(self) -> None:
        self.raw.rollback()
