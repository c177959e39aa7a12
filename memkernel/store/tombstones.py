"""Keyed hashes of what was forgotten, and the ring of keys that made them."""

import hmac
from collections.abc import Iterable
from typing import NamedTuple

from memkernel.model.clock import to_micros
from memkernel.store.store import Transaction

EVERY_SCOPE = b""


class Key(NamedTuple):
    id: int
    secret: bytes

    def digest(self, kind: str, value: str | bytes) -> bytes:
        data = value.encode() if isinstance(value, str) else value
        return hmac.digest(self.secret, kind.encode() + b"\0" + data, "sha256")[:16]


class Tombstone(NamedTuple):
    kind: str  # "text", "phrase" or "source"
    digest: bytes
    scope: bytes
    key_id: int
    plan: str
    # A phrase's number of tokens, and one byte of its first token's hash, say where to look.
    length: int | None = None
    lead: int | None = None


_COLUMNS = ", ".join(Tombstone._fields)
_OF_KIND = "FROM tombstones WHERE space_id = ? AND kind = ?"


def key_ring(tx: Transaction) -> list[Key]:
    """The first key makes new tombstones; all of them are checked."""
    rows = tx.rows("SELECT id, secret FROM keys WHERE space_id = ? ORDER BY id", [tx.space])
    return list(map(Key._make, rows))


def add(tx: Transaction, tombstones: Iterable[Tombstone]) -> None:
    at = to_micros(tx.now)
    tx.execute_each(
        f"INSERT INTO tombstones (space_id, at, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) "
        "ON CONFLICT DO NOTHING",
        ((tx.space, at, *tombstone) for tombstone in tombstones),
    )


def exist(tx: Transaction, kind: str) -> bool:
    return bool(tx.rows(f"SELECT 1 {_OF_KIND} LIMIT 1", [tx.space, kind]))


def phrases(tx: Transaction) -> list[Tombstone]:
    return list(
        map(Tombstone._make, tx.rows(f"SELECT {_COLUMNS} {_OF_KIND}", [tx.space, "phrase"]))
    )


def find(tx: Transaction, kind: str, digests: Iterable[bytes]) -> list[Tombstone]:
    sql = f"SELECT {_COLUMNS} {_OF_KIND} AND digest IN ({{}})"
    return list(map(Tombstone._make, tx.rows_among(sql, [tx.space, kind], digests)))


def count(tx: Transaction) -> int:
    return int(tx.one("SELECT count(*) FROM tombstones WHERE space_id = ?", [tx.space])[0])


def lift(tx: Transaction, tombstones: Iterable[Tombstone]) -> int:
    sql = f"DELETE {_OF_KIND} AND digest = ? AND scope = ? AND plan = ?"
    return sum(tx.execute(sql, [tx.space, t.kind, t.digest, t.scope, t.plan]) for t in tombstones)


def lift_plan(tx: Transaction, code: str) -> int:
    return tx.execute("DELETE FROM tombstones WHERE space_id = ? AND plan = ?", [tx.space, code])
