"""The SQL of a code index. It is a file of its own, and holds nothing that cannot be read again."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

_SCHEMA = (
    "CREATE TABLE about (version TEXT)",
    "CREATE TABLE files (path TEXT PRIMARY KEY, id INTEGER, stamp, digest, problem, modified)",
    "CREATE TABLE symbols (id INTEGER PRIMARY KEY, file INTEGER, name, last, kind, line, cell)",
    "CREATE TABLE imports (file INTEGER, module, name, alias)",
    "CREATE TABLE uses (file INTEGER, owner, type, module, name, last)",
    "CREATE TABLE gone (last, path, name, kind, at, PRIMARY KEY (last, path, name))",
    "CREATE VIRTUAL TABLE words USING fts5 (own, around, tokenize = 'porter unicode61')",
    "CREATE UNIQUE INDEX files_by_id ON files (id)",
    "CREATE INDEX symbols_by_file ON symbols (file, name)",
    "CREATE INDEX symbols_by_last ON symbols (last)",
    "CREATE INDEX imports_by_file ON imports (file)",
    "CREATE INDEX uses_by_file ON uses (file, owner)",
    "CREATE INDEX uses_by_last ON uses (last)",
)
_SYMBOLS = "SELECT path, s.name, kind, line, cell FROM symbols s JOIN files f ON f.id = s.file"
_USES = "SELECT path, owner, type, module, name FROM uses u JOIN files f ON f.id = u.file"
_IMPORTS = "SELECT path, module, name, alias FROM imports i JOIN files f ON f.id = i.file"
_GONE_KEPT = 50_000

Row = Sequence[Any]


class Symbol(NamedTuple):
    """A definition, or with no name a whole file."""

    path: str
    name: str
    kind: str
    line: int = 1
    cell: int | None = None

    @property
    def id(self) -> str:
        return f"{self.path}::{self.name}" if self.name else self.path

    @property
    def place(self) -> str:
        if self.cell:
            return f"{self.path}, cell {self.cell}, line {self.line}"
        return f"{self.path}:{self.line}" if self.name else self.path


class File(NamedTuple):
    path: str
    id: int
    stamp: str
    digest: bytes
    problem: str
    modified: float


class CodeIndex:
    """Open, it is one transaction, so an update is whole or absent and readers see one state."""

    def __init__(self, location: str, wait: float) -> None:
        self._db = sqlite3.connect(location, timeout=wait, isolation_level=None)

    def copy_from(self, file: Path) -> None:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as saved:
            # A backup would wait for a writer without end, and this read does not.
            saved.executescript("BEGIN; SELECT 1 FROM about")
            saved.backup(self._db)

    def begin(self, version: str) -> bool:
        """False if it is of another version, and must be deleted."""
        self._db.execute("PRAGMA cache_size = -64000")
        self._db.execute("BEGIN IMMEDIATE")
        if not self._rows("SELECT 1 FROM sqlite_schema"):
            for statement in _SCHEMA:
                self._db.execute(statement)
            self._db.execute("INSERT INTO about VALUES (?)", [version])
        return self._rows("SELECT version FROM about") == [(version,)]

    def settle(self) -> None:
        """Keep what was written, and go on reading."""
        self._db.execute("COMMIT")
        self._db.execute("BEGIN")

    def close(self) -> None:
        self._db.close()

    def _rows(self, sql: str, *values: object) -> list[Row]:
        return self._db.execute(sql, values).fetchall()

    def files(self) -> dict[str, File]:
        return {row[0]: File(*row) for row in self._rows("SELECT * FROM files ORDER BY path")}

    def put_file(self, file: File) -> None:
        self._db.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", file)

    def add(
        self, file: int, symbols: Iterable[Row], imports: Iterable[Row], uses: Iterable[Row]
    ) -> None:
        """A symbol's row ends with its own words and those around it."""
        for *symbol, own, around in symbols:
            sql = "INSERT INTO symbols VALUES (NULL, ?, ?, ?, ?, ?, ?)"
            id_ = self._db.execute(sql, [file, *symbol]).lastrowid
            sql = "INSERT INTO words (rowid, own, around) VALUES (?, ?, ?)"
            self._db.execute(sql, [id_, own, around])
        self._db.executemany(f"INSERT INTO imports VALUES ({file:d}, ?, ?, ?)", imports)
        self._db.executemany(f"INSERT INTO uses VALUES ({file:d}, ?, ?, ?, ?, ?)", uses)

    def remove(self, file: File, at: float) -> None:
        """Its symbols count as gone, until `tidy` finds them again."""
        self._db.execute(
            "INSERT OR REPLACE INTO gone SELECT last, ?, name, kind, ? FROM symbols WHERE file = ?",
            [file.path, at, file.id],
        )
        sql = "DELETE FROM words WHERE rowid IN (SELECT id FROM symbols WHERE file = ?)"
        self._db.execute(sql, [file.id])
        for table in ("symbols", "imports", "uses"):
            self._db.execute(f"DELETE FROM {table} WHERE file = ?", [file.id])
        self._db.execute("DELETE FROM files WHERE id = ?", [file.id])

    def tidy(self) -> None:
        self._db.execute(
            "DELETE FROM gone WHERE EXISTS (SELECT 1 FROM files f JOIN symbols s ON s.file = f.id "
            "WHERE f.path = gone.path AND s.name = gone.name) "
            "OR rowid IN (SELECT rowid FROM gone ORDER BY at DESC LIMIT -1 OFFSET ?)",
            [_GONE_KEPT],
        )

    def gone(self, last: str) -> list[tuple[Symbol, float]]:
        rows = self._rows("SELECT path, name, kind, at FROM gone WHERE last = ?", last)
        return [(Symbol(*row[:3]), row[3]) for row in rows]

    def count(self) -> int:
        return int(self._rows("SELECT count(*) FROM symbols")[0][0])

    def symbols_in(self, path: str) -> list[Symbol]:
        return [Symbol(*r) for r in self._rows(f"{_SYMBOLS} WHERE path = ? ORDER BY s.id", path)]

    def symbols_called(self, last: str) -> list[Symbol]:
        rows = self._rows(f"{_SYMBOLS} WHERE last = ? ORDER BY path, s.name", last)
        return [Symbol(*row) for row in rows]

    def matching(
        self, words: Sequence[str], joint: str, kinds: Sequence[str], limit: int
    ) -> list[Symbol]:
        query = f" {joint} ".join(f'("{word}" OR "{word}"*)' for word in words)
        rows = self._rows(
            f"{_SYMBOLS} JOIN words ON words.rowid = s.id WHERE words MATCH ? "
            f"AND kind IN ({', '.join('?' * len(kinds))}) "
            "ORDER BY bm25(words, 8, 1), path, s.name LIMIT ?",
            *(query, *kinds, limit),
        )
        return [Symbol(*row) for row in rows]

    def imports(self, path: str | None = None) -> list[Row]:
        return self._rows(f"{_IMPORTS} WHERE path = ?", path) if path else self._rows(_IMPORTS)

    def imports_of(self, name: str) -> list[Row]:
        return self._rows(f"{_IMPORTS} WHERE name = ?", name)

    def imports_like(self, part: str) -> list[Row]:
        """Those that may lead to a module with this in its name, as `from . import x` may."""
        sql = "WHERE instr(module, ?1) OR name = ?1 OR rtrim(module, './') IN ('', 'js:')"
        return self._rows(f"{_IMPORTS} {sql}", part)

    def uses_by(self, path: str, owner: str) -> list[Row]:
        return self._rows(f"{_USES} WHERE path = ? AND owner = ?", path, owner)

    def uses_of(self, last: str) -> list[Row]:
        return self._rows(f"{_USES} WHERE last = ?", last)
