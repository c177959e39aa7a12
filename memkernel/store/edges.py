"""Typed, weighted links between records."""

from collections.abc import Iterable
from typing import NamedTuple

from memkernel.model.clock import to_micros
from memkernel.store.store import Transaction


class Edge(NamedTuple):
    source: int
    target: int
    type: str
    weight: float = 1.0


def add(tx: Transaction, edge: Edge) -> None:
    remove(tx, edge)
    tx.execute(
        "INSERT INTO edges VALUES (?, ?, ?, ?, ?, ?, NULL)", [tx.space, *edge, to_micros(tx.now)]
    )


def remove(tx: Transaction, edge: Edge) -> None:
    """End an edge. It stays in the past."""
    tx.execute(
        "UPDATE edges SET known_until = ? "
        "WHERE from_id = ? AND to_id = ? AND type = ? AND known_until IS NULL",
        [to_micros(tx.now), edge.source, edge.target, edge.type],
    )


def touching(tx: Transaction, numbers: Iterable[int], type_: str) -> set[Edge]:
    numbers = list(numbers)
    return {
        Edge(*row)
        for end in ("from_id", "to_id")
        for row in tx.rows_among(
            "SELECT from_id, to_id, type, weight FROM edges "
            f"WHERE space_id = ? AND type = ? AND known_until IS NULL AND {end} IN ({{}})",
            [tx.space, type_],
            numbers,
        )
    }
