"""Reading a backup, and putting its rows in place of a store's."""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from memkernel.model.errors import BadInput
from memkernel.store import chunks, copying, ledger
from memkernel.store.codec import TEXT_COLUMNS
from memkernel.store.scratch import ScratchDriver
from memkernel.store.sqlite import APPLICATION_ID, FORMAT_VERSION, SqliteDriver, reading
from memkernel.store.store import Row, Space, Store, Transaction, placeholders

RESTORED = "roll back"
FileError = sqlite3.Error

# A restore merges these with care, or leaves them. Every other table is taken from the backup.
_NOT_REPLACED = (
    *("revisions", "chunks", "vectors", "models", "changes", "served", "keys", "tombstones"),
    *("plans", "written", "receipts", "plan_notes", "recall_log", "proposals", "promotions"),
)
# A backup has none of these, since nothing could expire or erase them there.
_AGENTS_WORDS = ("recall_log", "proposals", "proposed", "reflected")
_LOGGED = "change, record_id, action, actor, at, revision, batch"


class Outline(NamedTuple):
    """Hashes of a record, good for comparing within one process."""

    birth: int
    latest: int
    # One for the words of each revision, and one for all else.
    words: frozenset[int]
    whole: int


@contextmanager
def _reading(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with reading(path) as connection:
            yield connection
    except sqlite3.Error:
        raise BadInput(
            f"{path} is damaged, unreadable, or not a memkernel backup. Nothing was changed. "
            "Choose another backup; an export is brought in with import."
        ) from None


def write(store: Store, empty_file: Path) -> None:
    """A file's backup has all its spaces. A server's has one, as a file's personal space."""
    if isinstance(store.driver, SqliteDriver):
        store.driver.copy_to(empty_file)
        _leave_out_agents_words(empty_file)
        return
    copy = Store(SqliteDriver(empty_file, create=True), store.clock)
    with closing(copy), store.read() as tx, copy.write("") as target:
        copying.copy_space(tx, target, without=_AGENTS_WORDS)
    # The last connection to close folds the log in, and a backup is to have none.
    with closing(sqlite3.connect(empty_file)) as connection:
        connection.execute("PRAGMA journal_mode=DELETE")


def _leave_out_agents_words(draft: Path) -> None:
    with closing(sqlite3.connect(draft, isolation_level=None)) as connection:
        # The draft's pages were filled once and never split, so zeroing them leaves no copy.
        connection.executescript("PRAGMA journal_mode=OFF; PRAGMA secure_delete=ON")
        for table in _AGENTS_WORDS:
            connection.execute(f"DELETE FROM {table}")


def numbers(path: Path) -> list[int]:
    with _reading(path) as connection:
        return [n for (n,) in connection.execute("SELECT DISTINCT record_id FROM revisions")]


def texts(path: Path) -> Iterator[str]:
    """The id and the words of every revision, many at a time."""
    with _reading(path) as connection:
        cursor = connection.execute("SELECT substr(type, 1, 1) || record_id, * FROM revisions")
        while rows := cursor.fetchmany(ledger.READ_AT_ONCE):
            yield "\n".join([v for v in filter(None, chain.from_iterable(rows)) if type(v) is str])


class _StagedDriver(ScratchDriver):
    def __init__(self, backup: Path, space: Space) -> None:
        self._backup, self._space = backup, space
        super().__init__()

    def _prepare(self, create: bool) -> None:
        with reading(self._backup) as file:
            file.backup(self._anchor)
        self._migrate()
        spaces = dict(self._anchor.execute("SELECT name, id FROM spaces"))
        if len(spaces) > 1 and self._space.name not in spaces:
            raise BadInput(
                f"{self._backup} has no space {self._space.name}. It has: {', '.join(spaces)}."
            )
        own = spaces.get(self._space.name, self.personal)
        for table in copying.TABLES:
            self._anchor.execute(f"DELETE FROM {table} WHERE space_id <> ?", [own])
        self._keep_only(own)


@contextmanager
def staged(path: Path, of: Store) -> Iterator[Store]:
    """A backup as a store in memory, so that what must stay forgotten never touches a disk."""
    with _reading(path) as connection:
        owner, version = connection.execute(
            "SELECT * FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if owner == APPLICATION_ID and version > FORMAT_VERSION:
            raise BadInput(f"{path} is from a newer memkernel. Upgrade jupyter-memkernel.")
        (health,) = connection.execute("PRAGMA quick_check(1)").fetchone()
        if owner != APPLICATION_ID or health != "ok":
            raise sqlite3.DatabaseError
    driver = _StagedDriver(path, of.space)
    try:
        with closing(Store(driver, of.clock)) as store:
            yield store
    finally:
        driver.discard()


def outlines(tx: Transaction, only: Collection[int] | None = None) -> dict[int, Outline]:
    sql = (
        "SELECT record_id, type, known_from, known_until, actor, status, kind, valid_from, "
        f"valid_until, expires, identity, {', '.join(TEXT_COLUMNS)} FROM revisions "
        "WHERE +space_id = ? {} ORDER BY record_id, revision"
    )
    batches = (
        tx.batches(sql.format(""), [tx.space], ledger.READ_AT_ONCE)
        if only is None
        else [tx.rows_among(sql.format("AND record_id IN ({})"), [tx.space], sorted(only))]
    )
    found: dict[int, Outline] = {}
    for row in chain.from_iterable(batches):
        birth, _, words, whole = found.get(row[0]) or (hash(row[1:3]), 0, frozenset(), 0)
        words |= {hash(row[11:])}
        found[row[0]] = Outline(birth, hash(row[5:]), words, hash((whole, row)))
    return found


def _log(tx: Transaction, after: int = 0) -> Iterator[Row]:
    sql = f"SELECT {_LOGGED} FROM changes WHERE space_id = ? AND change > ? ORDER BY change"
    return chain.from_iterable(tx.batches(sql, [tx.space, after]))


def shared_changes(tx: Transaction, backup: Transaction) -> int:
    """The number of the last change that the store and the backup have in common."""
    shared = 0
    for own, other in zip(list(_log(tx)), list(_log(backup)), strict=False):
        if own[:5] != other[:5]:
            break
        shared = own[0]
    return shared


def logged(tx: Transaction, *actions: str, after: int = 0) -> set[int]:
    """The records that one of these things was done to."""
    sql = "SELECT record_id FROM changes WHERE space_id = ? AND change > ? AND action IN ({})"
    return {number for (number,) in tx.rows_among(sql, [tx.space, after], actions)}


def last_edit(tx: Transaction) -> int:
    """The last change, apart from embedding, which goes on by itself."""
    sql = "SELECT change FROM changes WHERE space_id = ? AND action <> 'embed' ORDER BY change DESC"
    return int(next(iter(tx.rows(f"{sql} LIMIT 1", [tx.space])), [0])[0])


def replace_records(tx: Transaction, backup: Transaction, changed: Collection[int]) -> None:
    """Give these records the backup's revisions, chunks and vectors, or none if it has none."""
    keys = [(number,) for number in sorted(changed)]
    of_record = "chunk_id IN (SELECT id FROM chunks WHERE record_id = ?)"
    tx.execute_each(f"DELETE FROM vectors WHERE {of_record}", keys)
    tx.execute_each("DELETE FROM chunks WHERE record_id = ?", keys)
    tx.execute_each("DELETE FROM revisions WHERE record_id = ?", keys)
    own = {(model.name, model.probe): model.id for model in chunks.models(tx)}
    models = {
        model.id: own.get((model.name, model.probe)) or chunks.add_model(tx, *model[1:])
        for model in chunks.models(backup)
    }
    # Chunks get new ids, because every indexer takes those below its mark to be done.
    shift = tx.new_ids("chunk", chunks.last_id(backup)).start - 1
    for start in range(0, len(keys), ledger.READ_AT_ONCE):
        part = [number for (number,) in keys[start : start + ledger.READ_AT_ONCE]]
        tx.insert("revisions", *_rows_of(tx, backup, "revisions", part))
        columns, pieces = _rows_of(tx, backup, "chunks", part)
        tx.insert("chunks", columns, [(id_ + shift, *rest) for id_, *rest in pieces])
        sql = "SELECT chunk_id, model_id, vector FROM vectors WHERE chunk_id IN ({})"
        vectors = [
            (chunk + shift, models[model], tx.last_change, vector)
            for chunk, model, vector in backup.rows_among(sql, [], [row[0] for row in pieces])
        ]
        tx.insert("vectors", ("chunk_id", "model_id", "change", "vector"), vectors)


def _rows_of(
    tx: Transaction, backup: Transaction, table: str, records: list[int]
) -> tuple[list[str], list[Row]]:
    columns = copying.columns(tx, table)
    sql = f"SELECT {', '.join(columns)} FROM {table} WHERE record_id IN ({{}})"
    return columns, backup.rows_among(sql, [], records)


def replace_rest(tx: Transaction, backup: Transaction) -> None:
    """Take the backup's edges, votes and other tables. What was served or applied stays so."""
    for table in (table for table in copying.TABLES if table not in _NOT_REPLACED):
        tx.execute(f"DELETE FROM {table} WHERE space_id = ?", [tx.space])
        copying.copy_table(backup, tx, table)
    copying.raise_counters(backup, tx)
    sql = "SELECT record_id, agent, at FROM served WHERE space_id = ?"
    served = set(tx.rows(sql, [tx.space]))
    missing = [row for row in backup.rows(sql, [backup.space]) if row not in served]
    tx.insert("served", ("record_id", "agent", "at"), missing)
    ledger.drop_waiting_plans(tx)


def merge_log(tx: Transaction, backup: Transaction, shared: int) -> None:
    """Keep the store's log and add the backup's own. Only the backup's batches can be undone."""
    shift = tx.last_change - shared
    unlink = "UPDATE changes SET revision = NULL, batch = NULL WHERE space_id = ? AND change > ?"
    tx.execute(unlink, [tx.space, shared])
    own = [row for row in _log(backup) if row[0] <= backup.state.last_change]
    # An earlier restore may have unlinked changes whose revisions now come back.
    tx.execute_each(
        "UPDATE changes SET revision = ?, batch = ? WHERE space_id = ? AND change = ?",
        [
            (*theirs[5:], tx.space, theirs[0])
            for ours, theirs in zip(_log(tx), own[:shared], strict=False)
            if ours != theirs
        ],
    )
    tx.execute_each(
        f"INSERT INTO changes (space_id, {_LOGGED}) VALUES ({placeholders(8)})",
        ((tx.space, change + shift, *rest) for change, *rest in own if change > shared),
    )
    tx.last_change = backup.state.last_change + shift
    for end in ("first_change", "last_change"):
        sql = f"UPDATE batches SET {end} = {end} + ? WHERE space_id = ? AND {end} > ?"
        tx.execute(sql, [shift, tx.space, shared])
