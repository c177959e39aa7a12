"""Searching a store's file: every value in its tables, then every byte that no table explains."""

import mmap
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from memkernel.verification.needles import Needles
from memkernel.verification.values import (
    APART,
    ORPHANS,
    OUR_COLUMNS,
    ROWS_AT_ONCE,
    Search,
    quoted,
    text_of,
)

_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}


@contextmanager
def connected(path: Path) -> Iterator[sqlite3.Connection]:
    """Where no locks can be made, a database that has no log is read without them."""
    before = path.stat().st_mtime_ns
    logged = any(path.with_name(path.name + end).exists() for end in ("-wal", "-journal"))
    unlocked = not (logged or (os.access(path.parent, os.W_OK) and os.access(path, os.W_OK)))
    address = f"{path.as_uri()}?mode=ro{'&immutable=1' * unlocked}"
    with closing(sqlite3.connect(address, uri=True, timeout=30)) as connection:
        yield connection
    if unlocked and path.stat().st_mtime_ns != before:
        raise sqlite3.OperationalError("It was written to while it was read.")


def _search_table(db: sqlite3.Connection, search: Search, table: str) -> None:
    described = dict(db.execute("SELECT name, type FROM pragma_table_info(?)", [table]))
    ours = OUR_COLUMNS.get(table, "").split()
    types = {n: t for n, t in described.items() if n not in ours and t not in ("INTEGER", "REAL")}
    if not (names := list(types)):
        return
    if set(types.values()) == {"TEXT"}:
        # Quicker than the other form, but it would stop at a zero byte.
        joined = f"printf('{APART.join(['%s'] * len(names))}', {', '.join(map(quoted, names))})"
    else:
        joined = f" || '{APART}' || ".join(f"coalesce({quoted(name)}, '')" for name in names)
    space = "space_id" if "space_id" in described else "NULL"
    owner = "substr(type, 1, 1) || record_id" if table == "revisions" else "NULL"
    distinct = "" if table == "revisions" else "DISTINCT"
    cursor = db.execute(
        f"SELECT {distinct} {space}, {owner}, CAST({joined} AS BLOB) FROM {quoted(table)}"
    )
    while rows := cursor.fetchmany(ROWS_AT_ONCE):
        search.rows(table, names, rows)


def _unexplained(db: sqlite3.Connection, search: Search, needles: Needles, data: bytes) -> bool:
    """In raw bytes a value runs into the next, so a match need not stand as a word."""
    found = [o for o in needles.occurrences(text_of(data)) if o.telling]
    if found:
        search.note(_own_words(db))
    surviving = search.surviving
    return any(o.needle not in surviving and surviving.isdisjoint(o.longer) for o in found)


def _own_words(db: sqlite3.Connection) -> str:
    """The schema and the codes in its tables, which explain bytes as other values do."""
    schema = dict(db.execute("SELECT name, coalesce(sql, '') FROM sqlite_master"))
    words = list(schema.values())
    for table in OUR_COLUMNS.keys() & schema.keys():
        for column in OUR_COLUMNS[table].split():
            sql = f"SELECT DISTINCT {column} FROM {table} WHERE typeof({column}) = 'text'"
            words += (word for (word,) in db.execute(sql))
    return "\0".join(words)


def _unused_bytes(file: BinaryIO) -> Iterator[bytes]:
    """Free pages, the gaps within pages, and whatever lies past the last page."""
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:

        def number(at: int, size: int = 2) -> int:
            return int.from_bytes(data[at : at + size])

        size, pages = number(16) if number(16) > 1 else 65_536, number(28, 4)
        free, trunk = set(), number(32, 4)
        while 0 < trunk <= pages and trunk not in free:
            start = (trunk - 1) * size
            leaves = range(start + 8, start + min(8 + 4 * number(start + 4, 4), size), 4)
            free |= {trunk, *(number(at, 4) for at in leaves)}
            trunk = number(start, 4)
        for page in range(1, min(pages, len(data) // size) + 1):
            start = (page - 1) * size
            header = start + 100 * (page == 1)
            if page in free:
                yield data[start : start + size]
            elif length := _HEADER_BYTES.get(data[header]):
                gap = header + length + 2 * number(header + 3)
                yield data[gap : start + (number(header + 5) or 65_536)]
                block, last = number(header + 1), 0
                while block > last:
                    yield data[start + block : start + block + number(start + block + 2)]
                    block, last = number(start + block), block
        yield data[pages * size :]


def search_store(path: Path, space: int, needles: Needles) -> dict[str, Any]:
    # The file is closed last, since that drops the connection's locks.
    with path.open("rb") as file, connected(path) as connection:
        connection.execute("BEGIN")
        search = Search(needles, space, dict(connection.execute("SELECT id, name FROM spaces")))
        tables = connection.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table'"
        ).fetchall()
        for (table,) in tables:
            _search_table(connection, search, table)
        orphans = sum(connection.execute(sql).fetchone()[0] for sql in ORPHANS)
        unused = b"\0".join(filter(None, (part.strip(b"\0") for part in _unused_bytes(file))))
        logs = (path.with_name(path.name + suffix) for suffix in ("-wal", "-journal"))
        raw = {"the database file": unused} | {
            f"its {log.name.rpartition('-')[2]} file": log.read_bytes()
            for log in logs
            if log.exists()
        }
        stray = [
            name for name, data in raw.items() if _unexplained(connection, search, needles, data)
        ]
    return search.found() | {"tables": len(tables), "orphans": orphans, "bytes": stray}
