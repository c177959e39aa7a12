"""Reading a SQLite file beside which nothing can be written.

With a write-ahead log, SQLite keeps even a reader's locks in a file of their own. Where a writer
has left that file, it serves. Where there is no log either, the store's file is whole and is read
without locks, so whatever is read counts only if the file is still unchanged.
"""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from memkernel.model import disk
from memkernel.model.errors import StoreBusy, StoreError
from memkernel.store.driver import Row
from memkernel.store.sqlite_connection import Connection, side_files

LOCKED = "ro&readonly_shm=1"
UNLOCKED = "ro&immutable=1"


def barrier(path: Path) -> str | None:
    """The permission that keeps this user from writing the store, and the next step."""
    if not disk.allows(path.parent, os.W_OK):
        return "its folder is read-only. Make that writable, or copy the store's files to another"
    if not disk.allows(path, os.W_OK):
        return f"you may not write to {path.name}. Check its owner and permissions"
    return None


def mode(path: Path) -> str:
    log, locks, journal = side_files(path)
    if journal.exists() or (log.exists() and locks.exists()):
        return LOCKED
    with suppress(FileNotFoundError):
        if log.stat().st_size:
            raise StoreError(
                f"Cannot read {path}: its latest writes are in {log.name}, which needs "
                f"{locks.name} or room to make it. Copy both files to a folder that you can write."
            )
    return UNLOCKED


def _stamp(path: Path) -> tuple[int, ...]:
    with suppress(OSError):
        state = path.stat()
        return state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns
    return ()


class Unlocked(Connection):
    """Gives no row unless the file is as it was when the connection was made."""

    def __init__(self, raw: sqlite3.Connection, path: Path) -> None:
        super().__init__(raw)
        self._path, self._stamp = path, _stamp(path)

    def is_current(self) -> bool:
        return mode(self._path) == UNLOCKED and _stamp(self._path) == self._stamp

    def _refuse_changed(self) -> None:
        if _stamp(self._path) != self._stamp:
            raise StoreBusy(f"{self._path} was written to while it was read. Try again.") from None

    def rows(self, sql: str, values: Sequence[Any]) -> list[Row]:
        try:
            return super().rows(sql, values)
        finally:
            self._refuse_changed()

    def copy_into(self, target: sqlite3.Connection) -> None:
        super().copy_into(target)
        self._refuse_changed()

    def batches(self, sql: str, values: Sequence[Any], size: int) -> Iterator[list[Row]]:
        with closing(self.raw.cursor()) as cursor:
            try:
                cursor.execute(sql, values)
                while batch := cursor.fetchmany(size):
                    self._refuse_changed()
                    yield batch
            except sqlite3.Error:
                self._refuse_changed()
                raise
        self._refuse_changed()
