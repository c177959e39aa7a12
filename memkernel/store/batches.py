"""Which changes belong to which batch. Only ids, revisions and change numbers are kept."""

from typing import NamedTuple

from memkernel.model.clock import to_micros
from memkernel.store import plans
from memkernel.store.store import Transaction


class SavedBatch(NamedTuple):
    id: int
    code: str
    action: str
    actor: str
    at: int
    first_change: int
    last_change: int
    undone_by: int | None


_SELECT = f"SELECT {', '.join(SavedBatch._fields)} FROM batches WHERE space_id = ?"
_OWN = "FROM changes WHERE space_id = ? AND change BETWEEN ? AND ? AND batch = ?"


class OpenBatch:
    """A batch that is being written. It enters the store with its first change."""

    def __init__(self, action: str, code: str | None = None) -> None:
        self._action = action
        self.code = code

    def join(self, tx: Transaction) -> int:
        # The store is asked each time, since the transaction that began it may have rolled back.
        if self.code and (saved := find(tx, self.code)):
            return saved.id
        self.code = self.code or plans.unused_code(tx)
        (id_,) = tx.new_ids("batch")
        change, at = tx.last_change, to_micros(tx.now)
        tx.execute(
            "INSERT INTO batches VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)",
            [id_, tx.space, self.code, self._action, tx.actor, at, change + 1, change],
        )
        return id_

    def leave(self, tx: Transaction, id_: int) -> None:
        tx.execute("UPDATE batches SET last_change = ? WHERE id = ?", [tx.last_change, id_])


def find(tx: Transaction, code: str) -> SavedBatch | None:
    rows = tx.rows(f"{_SELECT} AND code = ?", [tx.space, code])
    return SavedBatch._make(rows[0]) if rows else None


def every(tx: Transaction) -> list[SavedBatch]:
    return list(map(SavedBatch._make, tx.rows(f"{_SELECT} ORDER BY id", [tx.space])))


def _bounds(tx: Transaction, batch: SavedBatch) -> list[int]:
    return [tx.space, batch.first_change, batch.last_change, batch.id]


def count_records(tx: Transaction, batch: SavedBatch) -> int:
    return int(tx.one(f"SELECT count(DISTINCT record_id) {_OWN}", _bounds(tx, batch))[0])


def written(tx: Transaction, batch: SavedBatch) -> dict[int, list[int]]:
    """The revisions that the batch wrote, by record."""
    found: dict[int, list[int]] = {}
    for rows in tx.batches(f"SELECT record_id, revision {_OWN}", _bounds(tx, batch)):
        for number, revision in rows:
            found.setdefault(number, []).append(revision)
    return found


def written_by_action(tx: Transaction, action: str) -> set[tuple[int, int]]:
    """Pairs of record and revision, for one kind of change."""
    sql = "SELECT record_id, revision FROM changes WHERE space_id = ? AND action = ?"
    return {(number, revision) for number, revision in tx.rows(sql, [tx.space, action])}


def mark_undone(tx: Transaction, batch: SavedBatch) -> None:
    """Note that this transaction's batch undid another."""
    # Undoing an undo puts back in force what that one had undone.
    tx.execute("UPDATE batches SET undone_by = NULL WHERE undone_by = ?", [batch.id])
    tx.execute("UPDATE batches SET undone_by = ? WHERE id = ?", [tx.batch(), batch.id])
