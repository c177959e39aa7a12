"""What an audit reads besides records, and the verdicts on its findings, which hold no text."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from memkernel.model.clock import from_micros, to_micros
from memkernel.model.records import Record
from memkernel.store.store import Transaction

# A verdict: the record is fine as it is, or the rule's remedy should be applied to it.
KEEP, FIX = "keep", "fix"
# These actions say something about a record without changing it.
_REMARKS = ("vote", "confirm")


class Moment(NamedTuple):
    change: int
    at: datetime


def verdicts(tx: Transaction) -> dict[tuple[str, int, int], str]:
    """Each verdict, by rule, record number and the revision that was judged."""
    rows = tx.rows(
        "SELECT rule, record_id, revision, verdict FROM verdicts WHERE space_id = ?", [tx.space]
    )
    return {(rule, number, revision): verdict for rule, number, revision, verdict in rows}


def decide(tx: Transaction, rule: str, decided: Iterable[tuple[Record, str]]) -> None:
    tx.execute_each(
        "INSERT INTO verdicts VALUES (?, ?, ?, ?, ?) ON CONFLICT (space_id, rule, record_id) "
        "DO UPDATE SET revision = excluded.revision, verdict = excluded.verdict",
        ((tx.space, rule, r.number, r.revision, verdict) for r, verdict in decided),
    )


def reopen(tx: Transaction, judged: Iterable[tuple[str, int]]) -> None:
    """Drop the verdicts of these rules on these record numbers."""
    tx.execute_each(
        "DELETE FROM verdicts WHERE space_id = ? AND rule = ? AND record_id = ?",
        ((tx.space, rule, number) for rule, number in judged),
    )


def served(tx: Transaction) -> tuple[set[int], datetime | None]:
    """The records that an agent was ever given, and when the first one was."""
    rows = tx.rows(
        "SELECT record_id, min(at) FROM served WHERE space_id = ? GROUP BY record_id", [tx.space]
    )
    return {n for n, _ in rows}, from_micros(min(at for _, at in rows)) if rows else None


def last_changes(tx: Transaction, *actions: str) -> dict[int, Moment]:
    """When each record was last written, or last met one of these actions. Forgotten ones too.

    An import backdates a record's own times, so only the log tells when it came here.
    """
    listed = actions or _REMARKS
    rows = tx.rows_among(
        "SELECT record_id, max(change), max(at) FROM changes WHERE space_id = ? "
        f"AND record_id IS NOT NULL AND action {'' if actions else 'NOT '}IN ({{}}) "
        "GROUP BY record_id",
        [tx.space],
        listed,
    )
    return {number: Moment(change, from_micros(at)) for number, change, at in rows}


def last_change_by(tx: Transaction, at: datetime) -> int:
    """The last change made before this time."""
    sql = "SELECT coalesce(max(change), 0) FROM changes WHERE space_id = ? AND at < ?"
    return int(tx.one(sql, [tx.space, to_micros(at)])[0])


def whole_vectors(tx: Transaction, model: int, numbers: Iterable[int]) -> dict[int, bytes]:
    """The vector of each of these records that fits one chunk and has been embedded."""
    rows = tx.rows_among(
        "SELECT r.record_id, c.span_start, v.vector FROM revisions r "
        "CROSS JOIN chunks c ON c.record_id = r.record_id AND c.revision = r.revision "
        "CROSS JOIN vectors v ON v.chunk_id = c.id AND v.model_id = ? "
        "WHERE r.known_until IS NULL AND r.record_id IN ({})",
        [model],
        numbers,
    )
    long = {number for number, start, _ in rows if start}
    return {number: vector for number, _, vector in rows if number not in long}


def derivations(tx: Transaction) -> list[tuple[int, int]]:
    """Each record that was derived from another, with that other."""
    return tx.rows(
        "SELECT from_id, to_id FROM edges "
        "WHERE space_id = ? AND type = 'derived_from' AND known_until IS NULL",
        [tx.space],
    )
