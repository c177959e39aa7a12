"""Queries about when things changed, across all revisions."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from memkernel.model.clock import from_micros
from memkernel.model.filters import Filter, Labels
from memkernel.store.sieve import Sieve
from memkernel.store.store import Row, Transaction


class Logged(NamedTuple):
    action: str
    batch: str | None


def revised_between(tx: Transaction, start: int, end: int) -> list[int]:
    """The records that got a revision after `start`, up to and including `end`."""
    rows = tx.rows(
        "SELECT DISTINCT record_id FROM revisions "
        "WHERE +space_id = ? AND known_from > ? AND known_from <= ? ORDER BY record_id",
        [tx.space, start, end],
    )
    return [number for (number,) in rows]


def erasures_between(tx: Transaction, start: int, end: int) -> list[Row]:
    """The number, action, actor and time of each record that a forget erased or cut."""
    return tx.rows(
        "SELECT record_id, action, actor, at FROM changes WHERE space_id = ? AND at > ? "
        "AND at <= ? AND action IN ('forget', 'redact') ORDER BY change",
        [tx.space, start, end],
    )


def first_revisions(
    tx: Transaction, wanted: Filter, start: int, end: int, period: int
) -> list[Row]:
    """How many records came between two times, by period, actor, source and backdating."""
    # Periods are counted from before the first of all, since SQL rounds a negative quotient up.
    shift, sieve = 2**62 // period, Sieve(replace(wanted, since=None, until=None))
    labels = f"actor, source, backdated{sieve.columns}"
    rows = tx.rows(
        f"SELECT count(*), (known_from + ?) / ? AS period, {labels} FROM revisions "
        f"WHERE +space_id = ? AND revision = 1 AND known_from BETWEEN ? AND ?{sieve.tests} "
        f"GROUP BY period, {labels}",
        [shift * period, period, tx.space, start, end, *sieve.values],
    )
    return [(row[0], row[1] - shift, *row[2:5]) for row in rows if sieve.passes(*row[5:])]


def of_revised_records(tx: Transaction) -> Iterator[list[Row]]:
    """By record, oldest first: the revision, known time, actor, backdating and labels."""
    return tx.batches(
        f"SELECT revision, known_from, actor, backdated, {', '.join(Labels._fields)} "
        "FROM revisions WHERE +space_id = ? AND (revision > 1 OR known_until IS NOT NULL) "
        "ORDER BY record_id, revision",
        [tx.space],
    )


def logged(tx: Transaction, numbers: Iterable[int]) -> dict[tuple[int, int], Logged]:
    """What wrote each revision of these records."""
    rows = tx.rows_among(
        "SELECT c.record_id, c.revision, c.action, b.code FROM changes c "
        "LEFT JOIN batches b ON b.id = c.batch "
        "WHERE c.space_id = ? AND c.revision IS NOT NULL AND c.record_id IN ({})",
        [tx.space],
        numbers,
    )
    return {(number, revision): Logged(*rest) for number, revision, *rest in rows}


def confirmers(tx: Transaction) -> list[Row]:
    """Pairs of a record and an actor who stated it again."""
    sql = "SELECT DISTINCT record_id, actor FROM changes WHERE space_id = ? AND action = 'confirm'"
    return tx.rows(sql, [tx.space])


def repeats_and_servings(tx: Transaction, numbers: Collection[int]) -> tuple[list[Row], list[Row]]:
    """Who stated these records again and when, and which agent was given them and when."""
    among = "space_id = ? AND record_id IN ({})"
    repeats = f"SELECT record_id, actor, at FROM changes WHERE action = 'confirm' AND {among}"
    given = f"SELECT record_id, agent, at FROM served WHERE {among}"
    return tx.rows_among(repeats, [tx.space], numbers), tx.rows_among(given, [tx.space], numbers)


def count_backdated(tx: Transaction) -> int:
    sql = "SELECT count(*) FROM revisions WHERE +space_id = ? AND known_until IS NULL"
    return int(tx.one(f"{sql} AND backdated = 1", [tx.space])[0])


def past_changed_since(tx: Transaction, change: int) -> bool:
    """Whether later writes reach into this transaction's past, as a backdated import does."""
    sql = "SELECT 1 FROM changes WHERE space_id = ? AND change > ? AND record_id IS NOT NULL"
    return bool(tx.rows(f"{sql} LIMIT 1", [tx.space, change]))


def last_erasure(tx: Transaction) -> datetime | None:
    sql = "SELECT at FROM changes WHERE space_id = ? AND change = ?"
    return next((from_micros(at) for (at,) in tx.rows(sql, [tx.space, tx.state.erased])), None)
