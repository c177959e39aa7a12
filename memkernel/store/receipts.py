"""Receipts, each sealed with the hash of the one before, and the notes that go with plans."""

import json
from collections.abc import Callable, Iterable
from hashlib import sha256
from typing import Any, NamedTuple

from memkernel.store.store import Transaction

_ACTORS = {
    **dict.fromkeys(("revisions", "changes", "batches"), "actor"),
    **dict.fromkeys(("served", "recall_log", "proposals"), "agent"),
}
_OWN_ACTORS = ("person", "import", "indexer")


class Sealed(NamedTuple):
    number: int
    code: str
    body: str
    hash: str


class Note(NamedTuple):
    # "reason" for the forget, "keep" for a record, or "agent".
    kind: str
    record: int | None
    text: str


def chain(tx: Transaction, code: str | None = None) -> list[Sealed]:
    rows = tx.rows(
        "SELECT number, code, body, hash FROM receipts "
        "WHERE space_id = ? AND code = coalesce(?, code) ORDER BY number",
        [tx.space, code],
    )
    return list(map(Sealed._make, rows))


def count(tx: Transaction) -> int:
    return int(tx.one("SELECT count(*) FROM receipts WHERE space_id = ?", [tx.space])[0])


def seal(tx: Transaction, code: str, outcome: dict[str, Any]) -> None:
    sql = "SELECT number, hash FROM receipts WHERE space_id = ? ORDER BY number DESC LIMIT 1"
    last, previous = next(iter(tx.rows(sql, [tx.space])), (0, ""))
    body = json.dumps({"number": last + 1, "code": code, "previous": previous, "outcome": outcome})
    tx.execute(
        "INSERT INTO receipts VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        [tx.space, last + 1, code, body, sha256(body.encode()).hexdigest()],
    )
    tx.execute("UPDATE plans SET body = '{}' WHERE space_id = ? AND code = ?", [tx.space, code])


def unsealed(tx: Transaction) -> list[str]:
    """The forgets that this user applied, and that stopped before their receipt."""
    rows = tx.rows(
        "SELECT code, author FROM plans WHERE space_id = ? AND action = 'forget' "
        "AND applied IS NOT NULL AND body != '{}' ORDER BY applied",
        [tx.space],
    )
    return [code for code, author in rows if tx.is_own(author)]


def add_notes(tx: Transaction, code: str, notes: Iterable[Note]) -> None:
    tx.execute(
        "DELETE FROM plan_notes WHERE space_id = ? AND code NOT IN "
        "(SELECT code FROM plans WHERE space_id = ?)",
        [tx.space, tx.space],
    )
    tx.execute_each(
        "INSERT INTO plan_notes VALUES (?, ?, ?, ?, ?)", ((tx.space, code, *n) for n in notes)
    )


def notes(tx: Transaction, code: str) -> list[Note]:
    sql = "SELECT kind, record_id, text FROM plan_notes WHERE space_id = ? AND code = ?"
    return list(map(Note._make, tx.rows(sql, [tx.space, code])))


def reword_labels(tx: Transaction, stand_in: Callable[[str], str | None]) -> None:
    """Replace the notes, agents' names and edge types for which there is a stand-in."""
    for table, column in {**_ACTORS, "plan_notes": "text", "edges": "type"}.items():
        where = f"space_id = ? AND {column} NOT IN {_OWN_ACTORS}"
        for (old,) in tx.rows(f"SELECT DISTINCT {column} FROM {table} WHERE {where}", [tx.space]):
            if table == "edges" and old in ("supersedes", "derived_from"):
                continue
            prefix = "agent:" if column == "actor" and old.startswith("agent:") else ""
            if new := stand_in(old.removeprefix(prefix)):
                sql = f"UPDATE {table} SET {column} = ? WHERE space_id = ? AND {column} = ?"
                tx.execute(sql, [prefix + new, tx.space, old])


def keep(tx: Transaction, pairs: Iterable[tuple[int, bytes]]) -> None:
    sql = "INSERT INTO kept VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
    tx.execute_each(sql, ((tx.space, *pair) for pair in pairs))


def kept(tx: Transaction) -> dict[int, set[bytes]]:
    """For each record that a curator kept, the digests of the tombstones that it is free of."""
    found: dict[int, set[bytes]] = {}
    for number, digest in tx.rows(
        "SELECT record_id, digest FROM kept WHERE space_id = ?", [tx.space]
    ):
        found.setdefault(number, set()).add(digest)
    return found
