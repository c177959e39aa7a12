"""The register of exports, backups and reports: the copies that a forget must answer for."""

import json
import os
from bisect import bisect_right
from collections.abc import Iterable
from datetime import datetime
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes

from memkernel.model import disk
from memkernel.model.clock import from_micros, to_micros
from memkernel.store.store import Transaction


class Written(NamedTuple):
    id: int
    kind: str
    path: Path
    at: datetime
    # Runs of record numbers, each as its first and last. None if they were not noted.
    runs: list[list[int]] | None
    stamp: str | None
    # It is known to hold something that was forgotten.
    outdated: bool
    # The member who wrote it, if another did. Their paths are never opened.
    other: str | None

    def lists(self, number: int) -> bool:
        runs = self.runs or []
        place = bisect_right(runs, number, key=lambda run: run[0])
        return place > 0 and number <= runs[place - 1][1]


def files_of(path: Path) -> list[Path]:
    """The file itself, or a folder's files apart from git's own."""
    if not path.is_dir():
        return [path]
    found: list[Path] = []
    for folder, folders, names in os.walk(path, onerror=disk.reraise):
        folders[:] = [name for name in folders if name != ".git"]
        found += (Path(folder, name) for name in names)
    return sorted(file for file in found if file.is_file() and not file.is_symlink())


def stamp(path: Path) -> str | None:
    """Changes whenever the file or folder does. None if it cannot be seen."""
    try:
        states = [(s.st_size, s.st_mtime_ns) for s in map(Path.stat, files_of(path))]
    except OSError:
        return None
    return blake2b(repr(states).encode(), digest_size=8).hexdigest()


def note(
    tx: Transaction,
    kind: str,
    path: str | os.PathLike[str],
    numbers: Iterable[int] | None = None,
    *,
    listed_as: Path | None = None,
) -> int:
    """Register a file that has just been written, in place of any earlier one at its path.

    `numbers` are those of the records in it. Without them, a forget searches the file.
    """
    path = Path(path).expanduser().resolve()
    runs = None if numbers is None else json.dumps(_runs(numbers), separators=(",", ":"))
    listed = listed_as or path
    drop(tx, [entry.id for entry in register(tx) if (entry.kind, entry.path) == (kind, listed)])
    return enter(tx, kind, listed, runs, stamp(path))


def enter(
    tx: Transaction, kind: str, path: Path, runs: str | None = None, stamped: str | None = None
) -> int:
    (id_,) = tx.new_ids("written")
    tx.execute(
        "INSERT INTO written (id, space_id, kind, path, at, records, stamp) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        [id_, tx.space, kind, _stored(path), to_micros(tx.now), runs, stamped],
    )
    return id_


def register(tx: Transaction) -> list[Written]:
    """This user's entries."""
    return [entry for entry in every(tx) if entry.other is None]


def every(tx: Transaction) -> list[Written]:
    rows = tx.rows(
        "SELECT id, kind, path, at, records, stamp, outdated, author FROM written "
        "WHERE space_id = ? ORDER BY id",
        [tx.space],
    )
    return [
        Written(
            *(id_, kind, _path(path), from_micros(at), runs and json.loads(runs), seen, bool(old)),
            other=None if tx.is_own(author) else author,
        )
        for id_, kind, path, at, runs, seen, old, author in rows
    ]


def rename(tx: Transaction, id_: int, path: Path) -> None:
    tx.execute("UPDATE written SET path = ? WHERE id = ?", [_stored(path), id_])


def mark_outdated(tx: Transaction, ids: Iterable[int]) -> None:
    tx.execute_each("UPDATE written SET outdated = 1 WHERE id = ?", [(id_,) for id_ in ids])


def doubt_all(tx: Transaction) -> None:
    """Have every file searched from now on, because ids no longer tell what it holds."""
    tx.execute("UPDATE written SET records = NULL WHERE space_id = ?", [tx.space])


def drop(tx: Transaction, ids: Iterable[int]) -> None:
    tx.execute_each("DELETE FROM written WHERE id = ?", [(id_,) for id_ in ids])


def _stored(path: Path) -> str:
    # A file's name need not be valid UTF-8, and a column must be.
    return quote(os.fsencode(path), safe="/\\: ")


def _path(stored: str) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(stored)))


def _runs(numbers: Iterable[int]) -> list[list[int]]:
    runs: list[list[int]] = []
    for number in sorted(set(numbers)):
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return runs
