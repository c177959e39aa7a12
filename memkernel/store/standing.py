"""What happens to a record without changing it: votes, confirmations, and being served."""

from collections.abc import Iterable
from datetime import datetime

from memkernel.model.clock import from_micros, to_micros
from memkernel.store.store import Row, Transaction


def vote(tx: Transaction, number: int, *, up: bool) -> tuple[int, int]:
    """Count a vote, and return the record's ups and downs."""
    tx.execute(
        "INSERT INTO standing (record_id, space_id, ups, downs) VALUES (?, ?, ?, ?) "
        "ON CONFLICT (record_id) DO UPDATE "
        "SET ups = standing.ups + excluded.ups, downs = standing.downs + excluded.downs",
        [number, tx.space, int(up), int(not up)],
    )
    tx.log("vote", [number])
    ups, downs = tx.one("SELECT ups, downs FROM standing WHERE record_id = ?", [number])
    return ups, downs


def net_votes(tx: Transaction, numbers: Iterable[int] | None = None) -> list[Row]:
    """Pairs of record number and ups less downs, for records that have votes."""
    sql = "SELECT record_id, ups - downs FROM standing WHERE space_id = ? AND ups + downs > 0"
    if numbers is None:
        return tx.rows(sql, [tx.space])
    return tx.rows_among(f"{sql} AND record_id IN ({{}})", [tx.space], numbers)


def confirm(tx: Transaction, number: int, at: datetime) -> None:
    tx.execute(
        "INSERT INTO standing (record_id, space_id, confirmed) VALUES (?, ?, ?) "
        "ON CONFLICT (record_id) DO UPDATE SET confirmed = excluded.confirmed "
        "WHERE standing.confirmed IS NULL OR standing.confirmed < excluded.confirmed",
        [number, tx.space, to_micros(at)],
    )
    tx.log("confirm", [number])


def confirmations(tx: Transaction, numbers: Iterable[int]) -> list[datetime]:
    sql = "SELECT confirmed FROM standing WHERE confirmed IS NOT NULL AND record_id IN ({})"
    return [from_micros(micros) for (micros,) in tx.rows_among(sql, [], numbers)]


def note_served(tx: Transaction, agent: str, numbers: Iterable[int], at: datetime) -> None:
    rows = ((tx.space, number, agent, to_micros(at)) for number in numbers)
    tx.execute_each("INSERT INTO served VALUES (?, ?, ?, ?)", rows)


def servings(tx: Transaction, agent: str, since: datetime) -> list[tuple[int, datetime]]:
    """Each record that an agent was given since then, and when, latest first."""
    sql = "SELECT record_id, at FROM served WHERE space_id = ? AND agent = ? AND at >= ?"
    rows = tx.rows(f"{sql} ORDER BY at DESC", [tx.space, agent, to_micros(since)])
    return [(number, from_micros(at)) for number, at in rows]


def agents_served(tx: Transaction, numbers: Iterable[int]) -> list[str]:
    sql = "SELECT DISTINCT agent FROM served WHERE space_id = ? AND record_id IN ({})"
    return sorted({agent for (agent,) in tx.rows_among(sql, [tx.space], numbers)})
