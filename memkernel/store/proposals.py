"""What agents have asked a person to approve."""

import json
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from memkernel.model.clock import from_micros, to_micros
from memkernel.store.store import Transaction

LIFETIME = timedelta(days=30)


class Saved(NamedTuple):
    at: datetime
    agent: str
    action: str
    body: dict[str, Any]
    scope: str | None = None
    reason: str | None = None
    number: int = 0


def add(tx: Transaction, proposal: Saved) -> Saved:
    sql = "DELETE FROM proposals WHERE space_id = ? AND at <= ?"
    tx.execute(sql, [tx.space, to_micros(tx.now - LIFETIME)])
    (number,) = tx.new_ids("proposal")
    at, agent, action, body, scope, reason, _ = proposal
    tx.execute(
        "INSERT INTO proposals VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [number, tx.space, to_micros(at), agent, action, json.dumps(body), scope, reason],
    )
    tx.log("propose", [None])
    return proposal._replace(number=number)


def every(tx: Transaction) -> list[Saved]:
    """Oldest first, with those that have expired and are not deleted yet."""
    rows = tx.rows(
        "SELECT at, agent, action, body, scope, reason, id FROM proposals "
        "WHERE space_id = ? ORDER BY id",
        [tx.space],
    )
    return [
        Saved(from_micros(at), agent, action, json.loads(body), *rest)
        for at, agent, action, body, *rest in rows
    ]


def waiting(tx: Transaction) -> list[Saved]:
    return [proposal for proposal in every(tx) if proposal.at > tx.now - LIFETIME]


def drop(tx: Transaction, numbers: Iterable[int]) -> None:
    tx.execute_each("DELETE FROM proposals WHERE id = ?", ((number,) for number in numbers))
