"""The store taken whole, for exports and for what brings them back."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from memkernel.model.clock import from_micros, to_micros
from memkernel.model.records import Record
from memkernel.store import revisions
from memkernel.store.codec import optional_moment
from memkernel.store.edges import Edge
from memkernel.store.store import Row, Transaction

READ_AT_ONCE = 1_000


class DatedEdge(NamedTuple):
    edge: Edge
    known_from: datetime
    known_until: datetime | None


class Standing(NamedTuple):
    ups: int = 0
    downs: int = 0
    confirmed: datetime | None = None


def last_number(tx: Transaction) -> int:
    """The highest record number that was ever given out. A store is unused while it is 0."""
    return int(tx.one("SELECT value FROM counters WHERE name = 'record'")[0])


def raise_counter(tx: Transaction, name: str, value: int) -> None:
    tx.execute("UPDATE counters SET value = ? WHERE name = ? AND value < ?", [value, name, value])


def numbers(tx: Transaction) -> list[int]:
    sql = "SELECT record_id FROM revisions WHERE space_id = ? AND known_until IS NULL"
    return sorted(number for rows in tx.batches(sql, [tx.space]) for (number,) in rows)


def ids(tx: Transaction) -> dict[int, str]:
    sql = "SELECT record_id, type FROM revisions WHERE space_id = ? AND known_until IS NULL"
    return {number: f"{type_[0]}{number}" for number, type_ in tx.rows(sql, [tx.space])}


def histories(tx: Transaction, wanted: Iterable[int]) -> Iterator[list[list[Record]]]:
    """Each record's revisions, in order of id, some records at a time."""
    ordered = sorted(wanted)
    for start in range(0, len(ordered), READ_AT_ONCE):
        yield list(revisions.all_revisions(tx, ordered[start : start + READ_AT_ONCE]).values())


def put_revisions(tx: Transaction, written: Sequence[Record]) -> None:
    """Store revisions that bring their own ids and times. Each ends the one before it."""
    tx.execute_each(
        "UPDATE revisions SET known_until = ? "
        "WHERE record_id = ? AND revision = ? AND known_until IS NULL",
        ((to_micros(r.known_from), r.number, r.revision - 1) for r in written if r.revision > 1),
    )
    # The log tells a new record from a changed one, and each kind is logged in one go.
    revisions.write(tx, [r for r in written if r.revision == 1], "create")
    revisions.write(tx, [r for r in written if r.revision > 1], "update")


def edges(tx: Transaction) -> Iterator[DatedEdge]:
    """Every edge, also those that have ended."""
    sql = (
        "SELECT from_id, to_id, type, weight, known_from, known_until FROM edges "
        "WHERE space_id = ? ORDER BY from_id, to_id, type, known_from, known_until IS NULL, weight"
    )
    for rows in tx.batches(sql, [tx.space]):
        for *edge, start, end in rows:
            yield DatedEdge(Edge._make(edge), from_micros(start), optional_moment(end))


def put_edge(tx: Transaction, dated: DatedEdge) -> None:
    edge, start, end = dated
    until = end and to_micros(end)
    tx.execute(
        "INSERT INTO edges "
        "(space_id, from_id, to_id, type, weight, known_from, known_until, added_in) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [tx.space, *edge, to_micros(start), until, tx.batch()],
    )


def drop_waiting_plans(tx: Transaction) -> None:
    tx.execute("DELETE FROM plans WHERE space_id = ? AND applied IS NULL", [tx.space])


def applied_plans(tx: Transaction) -> set[str]:
    sql = "SELECT code FROM plans WHERE space_id = ? AND applied IS NOT NULL"
    return {code for (code,) in tx.rows(sql, [tx.space])}


def standings(tx: Transaction) -> dict[int, Standing]:
    sql = "SELECT record_id, ups, downs, confirmed FROM standing WHERE space_id = ?"
    return {
        n: Standing(ups, downs, optional_moment(at))
        for n, ups, downs, at in tx.rows(sql, [tx.space])
    }


def put_standing(
    tx: Transaction, number: int, ups: int, downs: int, confirmed: datetime | None
) -> None:
    tx.execute(
        "INSERT INTO standing (record_id, space_id, ups, downs, confirmed) VALUES (?, ?, ?, ?, ?)",
        [number, tx.space, ups, downs, confirmed and to_micros(confirmed)],
    )
    tx.log("vote", [number])


def servings(tx: Transaction) -> Iterator[Row]:
    """Which record was given to which agent, and when."""
    sql = "SELECT record_id, agent, at FROM served WHERE space_id = ? ORDER BY record_id, at, agent"
    for rows in tx.batches(sql, [tx.space]):
        yield from ((number, agent, from_micros(at)) for number, agent, at in rows)


def put_serving(tx: Transaction, number: int, agent: str, at: datetime) -> None:
    tx.execute("INSERT INTO served VALUES (?, ?, ?, ?)", [tx.space, number, agent, to_micros(at)])
