"""Searching a store: every value in its tables, then every byte that no table accounts for."""

import json
import mmap
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, BinaryIO

from memkernel.verification.needles import Needles

# These hold hashes and our own words. Every other column of every table is searched.
_OUR_COLUMNS = {
    "revisions": "type status kind stated_by identity statement_hash key_hash",
    "changes": "action",
    "batches": "code action",
    "chunks": "terms",
    "vectors": "vector",
    "models": "name probe",
    "keys": "secret",
    "tombstones": "kind digest scope plan",
    "plans": "code action",
    "plan_notes": "code kind",
    "receipts": "code hash",
    "recall_log": "via settings hits",
    "proposals": "action",
    "proposed": "kind digest due",
    "rulings": "digest",
    "reuses": "session",
    "written": "kind stamp",
    "counters": "name",
    "spaces": "name",
    "_sqlite_migrations": "migration_set name applied_at",
}
_OUR_LABELS = re.compile(r"(?:person|import|indexer|global)$|agent:|project:|host:")
_OUR_DETAILS = ("state", "owner", "due", "closed_at", "commit", "tree")
_OUR_EDGES = ("supersedes", "derived_from", "links_to", "mentions", "part_of")
_OUR_WORD = re.compile(r"[a-z_]{0,12}|[0-9a-f]+|[tapc]\d+|.*\[forgotten\].*|[\d:.T+-]+", re.DOTALL)
_ROWS_AT_ONCE = 100
_APART = "\x01"
_ORPHANS = (
    "SELECT count(*) FROM (SELECT record_id, revision FROM chunks "
    "EXCEPT SELECT record_id, revision FROM revisions ORDER BY 1, 2)",
    "SELECT count(*) FROM vectors WHERE chunk_id NOT IN (SELECT id FROM chunks)",
)
_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    elif isinstance(value, str):
        yield value


def _words_of_others(table: str, column: str, value: str) -> str:
    """A value without the labels and codes that the store itself puts there."""
    try:
        if column in ("actor", "scope"):
            return value[match.end() :] if (match := _OUR_LABELS.match(value)) else value
        if (table, column) == ("edges", "type"):
            return "" if value in _OUR_EDGES else value
        if column == "details":
            details = {n: v for n, v in json.loads(value).items() if n not in _OUR_DETAILS}
            return "\0".join(_leaves(details))
        if (table, column) == ("recall_log", "labels"):
            labels = _leaves(json.loads(value))
            return "\0".join(_words_of_others(table, "scope", label) for label in labels)
        if column == "body" and table in ("plans", "receipts", "proposals"):
            return "\0".join(v for v in _leaves(json.loads(value)) if not _OUR_WORD.fullmatch(v))
    except (ValueError, AttributeError):
        pass
    return value


def _text(data: bytes) -> str:
    return data.decode(errors="replace")


def _quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


class _Search:
    def __init__(self, connection: sqlite3.Connection, needles: Needles) -> None:
        self._db, self._needles = connection, needles
        self.records: set[str] = set()
        self.columns: set[str] = set()
        # The needles in surviving text: whole, or with a letter of a word such as "business".
        self._surviving: set[str] = set()

    def table(self, table: str) -> None:
        described = self._db.execute("SELECT name, type FROM pragma_table_info(?)", [table])
        ours = _OUR_COLUMNS.get(table, "").split()
        types = {n: t for n, t in described if n not in ours and t not in ("INTEGER", "REAL")}
        if not (names := list(types)):
            return
        if set(types.values()) == {"TEXT"}:
            # Quicker than the other form, but it would stop at a zero byte.
            joined = (
                f"printf('{_APART.join(['%s'] * len(names))}', {', '.join(map(_quoted, names))})"
            )
        else:
            joined = f" || '{_APART}' || ".join(f"coalesce({_quoted(name)}, '')" for name in names)
        owner = "substr(type, 1, 1) || record_id" if table == "revisions" else "NULL"
        distinct = "" if table == "revisions" else "DISTINCT"
        sql = f"SELECT {distinct} {owner}, CAST({joined} AS BLOB) FROM {_quoted(table)}"
        cursor = self._db.execute(sql)
        while rows := cursor.fetchmany(_ROWS_AT_ONCE):
            # One accent makes all that stands with it slow to read.
            for plain in (True, False):
                part = [row for row in rows if row[1].isascii() == plain]
                if self._needles.touch(_text(b"\0".join([row[1] for row in part]))):
                    for id_, values in part:
                        if self._needles.touch(text := _text(values)):
                            self._row(table, names, id_, text)

    def _row(self, table: str, names: list[str], id_: str | None, values: str) -> None:
        for column, value in zip(names, values.split(_APART, len(names) - 1), strict=True):
            self._note(value)
            if self._needles.found_in(_words_of_others(table, column, value)):
                (self.records if id_ else self.columns).add(id_ or f"{table}.{column}")

    def unexplained(self, data: bytes) -> bool:
        """In raw bytes a value runs into the next, so a match need not stand as a word."""
        found = [o for o in self._needles.occurrences(_text(data)) if o.telling]
        if found:
            self._note(self._own_words())
        return any(
            o.needle not in self._surviving and self._surviving.isdisjoint(o.longer) for o in found
        )

    def _note(self, text: str) -> None:
        for own in self._needles.occurrences(text):
            self._surviving.update(own.longer or [own.needle])

    def _own_words(self) -> str:
        """The schema and the codes in its tables, which explain bytes as other values do."""
        words = [sql for (sql,) in self._db.execute("SELECT coalesce(sql, '') FROM sqlite_master")]
        for table, columns in _OUR_COLUMNS.items():
            for column in columns.split():
                sql = f"SELECT DISTINCT {column} FROM {table} WHERE typeof({column}) = 'text'"
                words += (word for (word,) in self._db.execute(sql))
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


def search_store(path: Path, needles: Needles) -> dict[str, Any]:
    address = f"{path.as_uri()}?mode=ro"
    # The file is closed last, since that drops the connection's locks.
    with (
        path.open("rb") as file,
        closing(sqlite3.connect(address, uri=True, timeout=30)) as connection,
    ):
        connection.execute("BEGIN")
        search = _Search(connection, needles)
        tables = connection.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table'"
        ).fetchall()
        for (table,) in tables:
            search.table(table)
        orphans = sum(connection.execute(sql).fetchone()[0] for sql in _ORPHANS)
        unused = b"\0".join(filter(None, (part.strip(b"\0") for part in _unused_bytes(file))))
        logs = (path.with_name(path.name + suffix) for suffix in ("-wal", "-journal"))
        raw = {"the database file": unused} | {
            f"its {log.name.rpartition('-')[2]} file": log.read_bytes()
            for log in logs
            if log.exists()
        }
        stray = [name for name, data in raw.items() if search.unexplained(data)]
    return {
        "tables": len(tables),
        "records": sorted(search.records, key=lambda id_: int(id_[1:])),
        "columns": sorted(search.columns),
        "orphans": orphans,
        "bytes": stray,
    }
