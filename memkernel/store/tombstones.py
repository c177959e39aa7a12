"""Keyed hashes of what was forgotten, and the ring of keys that made them."""

import hmac
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from memkernel.model.clock import from_micros, to_micros
from memkernel.store import ledger
from memkernel.store.store import Store, Transaction

EVERY_SCOPE = b""


class Key(NamedTuple):
    id: int
    secret: bytes

    def digest(self, kind: str, value: str | bytes) -> bytes:
        data = value.encode(errors="surrogatepass") if isinstance(value, str) else value
        return hmac.digest(self.secret, kind.encode() + b"\0" + data, "sha256")[:16]


class Tombstone(NamedTuple):
    # "text", "phrase" or "source". A "cut" is a phrase that was forgotten without a block: it
    # stops no write, and serves only to repeat the forget on a backup or in another store.
    kind: str
    digest: bytes
    scope: bytes
    key_id: int
    plan: str
    # A phrase's number of tokens, and one byte of its first token's hash, say where to look.
    length: int | None = None
    lead: int | None = None


_COLUMNS = ", ".join(Tombstone._fields)
_RING = "SELECT id, secret FROM keys WHERE space_id = ? ORDER BY id"
_OF_KIND = "FROM tombstones WHERE space_id = ? AND kind = ?"


def key_ring(tx: Transaction) -> list[Key]:
    """The first key makes new tombstones; all of them are checked."""
    return list(map(Key._make, tx.rows(_RING, [tx.space])))


class Ring(Sequence[Key]):
    """The key ring as it is now: an import or a restore, in any process, can add to it."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def _keys(self) -> list[Key]:
        # Not a transaction of its own, since it is often asked inside one.
        driver = self._store.driver
        try:
            rows = driver.connection().rows(_RING, [self._store.space.id])
        except driver.error as error:
            raise driver.explain(error) from None
        return list(map(Key._make, rows))

    def __iter__(self) -> Iterator[Key]:
        return iter(self._keys())

    def __len__(self) -> int:
        return len(self._keys())

    def __getitem__(self, index: Any) -> Any:
        return self._keys()[index]


def join_ring(tx: Transaction, secrets: Sequence[bytes]) -> list[int]:
    """Add another store's keys, and return their ids here. An unused store adopts the first."""
    if secrets and not ledger.last_number(tx) and not count(tx):
        own = key_ring(tx)[0]
        sql = "UPDATE keys SET secret = ? WHERE space_id = ? AND id = ?"
        tx.execute(sql, [secrets[0], tx.space, own.id])
        ledger.drop_waiting_plans(tx)
    ids = {key.secret: key.id for key in key_ring(tx)}
    for secret in secrets:
        if secret not in ids:
            (ids[secret],) = tx.new_ids("key")
            tx.execute("INSERT INTO keys VALUES (?, ?, ?)", [ids[secret], tx.space, secret])
    return [ids[secret] for secret in secrets]


def every(tx: Transaction, kind: str | None = None) -> dict[Tombstone, datetime]:
    """Each tombstone, or each of one kind, and when it was made."""
    rows = tx.rows(
        f"SELECT at, {_COLUMNS} FROM tombstones WHERE space_id = ? AND kind = coalesce(?, kind) "
        "ORDER BY kind, digest, scope, plan",
        [tx.space, kind],
    )
    return {Tombstone._make(fields): from_micros(at) for at, *fields in rows}


def add(tx: Transaction, tombstones: Iterable[Tombstone]) -> None:
    add_dated(tx, dict.fromkeys(tombstones, tx.now))


def add_dated(tx: Transaction, tombstones: Mapping[Tombstone, datetime]) -> None:
    tx.execute_each(
        f"INSERT INTO tombstones (space_id, at, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) "
        "ON CONFLICT DO NOTHING",
        ((tx.space, to_micros(at), *tombstone) for tombstone, at in tombstones.items()),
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
