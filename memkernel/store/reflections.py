"""Reflection's proposals, the rulings on them, the turns it has read, and counted reuse."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from memkernel.model.clock import from_micros, to_micros
from memkernel.store.store import Transaction, placeholders


class Saved(NamedTuple):
    record_id: int
    revision: int
    span_start: int
    span_end: int
    kind: str
    corrects: bool
    digest: bytes
    due: str | None
    wording: str | None
    id: int = 0


class Ruling(NamedTuple):
    accepted: bool
    record_id: int | None = None


_COLUMNS = ", ".join(Saved._fields)
_STANDS = (
    "EXISTS (SELECT 1 FROM revisions r WHERE r.record_id = p.record_id "
    "AND r.revision = p.revision AND known_until IS NULL AND status = 'current')"
)


def add(tx: Transaction, rows: Sequence[Saved]) -> None:
    shared = (tx.space, to_micros(tx.now))
    numbers = tx.new_ids("proposed", len(rows))
    tx.execute_each(
        f"INSERT INTO proposed (space_id, at, {_COLUMNS}) "
        f"VALUES ({placeholders(len(Saved._fields) + 2)}) ON CONFLICT DO NOTHING",
        ((*shared, *row._replace(id=n)) for row, n in zip(rows, numbers, strict=True)),
    )


def standing(tx: Transaction) -> list[Saved]:
    """Those whose turn is still as it was read, oldest first."""
    sql = f"SELECT {_COLUMNS} FROM proposed p WHERE space_id = ? AND {_STANDS} ORDER BY id"
    return list(map(Saved._make, tx.rows(sql, [tx.space])))


def drop_outdated(tx: Transaction) -> None:
    tx.execute(f"DELETE FROM proposed AS p WHERE space_id = ? AND NOT {_STANDS}", [tx.space])


def wordings(tx: Transaction) -> list[tuple[int, str]]:
    sql = "SELECT id, wording FROM proposed WHERE space_id = ? AND wording IS NOT NULL"
    return [(number, wording) for number, wording in tx.rows(sql, [tx.space])]


def drop(tx: Transaction, numbers: Iterable[int]) -> None:
    tx.execute_each("DELETE FROM proposed WHERE id = ?", ((number,) for number in numbers))


def drop_of_turns(tx: Transaction, numbers: Sequence[int]) -> None:
    for table in ("proposed", "reflected"):
        tx.rows_among(f"DELETE FROM {table} WHERE record_id IN ({{}})", [], numbers)


def rulings(tx: Transaction) -> dict[bytes, Ruling]:
    sql = "SELECT digest, accepted, record_id FROM rulings WHERE space_id = ?"
    return {digest: Ruling(bool(yes), number) for digest, yes, number in tx.rows(sql, [tx.space])}


def rule(tx: Transaction, digest: bytes, ruling: Ruling | None) -> None:
    tx.execute("DELETE FROM rulings WHERE space_id = ? AND digest = ?", [tx.space, digest])
    if ruling:
        values = [tx.space, digest, to_micros(tx.now), *ruling]
        tx.execute("INSERT INTO rulings VALUES (?, ?, ?, ?, ?)", values)
    tx.log("decide", [None])


def read_by(tx: Transaction, reader: int) -> set[tuple[int, int]]:
    """The number and revision of each turn that this reader has been through."""
    sql = "SELECT record_id, revision FROM reflected WHERE space_id = ? AND reader = ?"
    return set(tx.rows(sql, [tx.space, reader]))


def note_read(tx: Transaction, reader: int, turns: Iterable[tuple[int, int]]) -> None:
    tx.execute_each(
        "INSERT INTO reflected VALUES (?, ?, ?, ?) "
        "ON CONFLICT (record_id, reader) DO UPDATE SET revision = excluded.revision",
        ((number, reader, tx.space, revision) for number, revision in turns),
    )


def note_use(tx: Transaction, number: int, session: bytes) -> bool:
    """Whether this is the record's first use in the session."""
    sql = "INSERT INTO reuses VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
    return bool(tx.execute(sql, [number, session, tx.space]))


def servings(tx: Transaction, since: datetime) -> list[tuple[datetime, int]]:
    """When any agent was given which record, earliest first."""
    sql = "SELECT at, record_id FROM served WHERE space_id = ? AND at >= ? ORDER BY at"
    return [(from_micros(at), n) for at, n in tx.rows(sql, [tx.space, to_micros(since)])]


def pitfalls(tx: Transaction, signatures: Iterable[str]) -> list[int]:
    sql = (
        "SELECT record_id FROM revisions WHERE +space_id = ? AND known_until IS NULL "
        "AND kind = 'pitfall' AND source_id IN ({})"
    )
    return [number for (number,) in tx.rows_among(sql, [tx.space], signatures)]
