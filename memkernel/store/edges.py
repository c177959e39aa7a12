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
    add_many(tx, [edge])


def add_many(tx: Transaction, links: Iterable[Edge]) -> None:
    """Add edges, each in place of any of its type between the same two records."""
    if not (unique := {link[:3]: link for link in links}.values()):
        return
    remove_many(tx, unique)
    shared = (tx.space, to_micros(tx.now), tx.batch())
    tx.execute_each(
        "INSERT INTO edges (from_id, to_id, type, weight, space_id, known_from, added_in) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        ((*link, *shared) for link in unique),
    )


def remove(tx: Transaction, edge: Edge) -> None:
    """End an edge. It stays in the past."""
    remove_many(tx, [edge])


def remove_many(tx: Transaction, links: Iterable[Edge]) -> None:
    if not (links := list(links)):
        return
    shared = (to_micros(tx.now), tx.batch())
    tx.execute_each(
        "UPDATE edges SET known_until = ?, ended_in = ? "
        "WHERE from_id = ? AND to_id = ? AND type = ? AND known_until IS NULL",
        ((*shared, *link[:3]) for link in links),
    )


def of_batch(tx: Transaction, batch: int) -> tuple[list[Edge], list[Edge]]:
    """The edges that a batch added and that still hold, and the older ones that it ended."""
    sql = "SELECT from_id, to_id, type, weight FROM edges WHERE space_id = ? AND"
    added = tx.rows(f"{sql} added_in = ? AND known_until IS NULL", [tx.space, batch])
    ended = tx.rows(f"{sql} ended_in = ? AND coalesce(added_in, 0) <> ended_in", [tx.space, batch])
    return list(map(Edge._make, added)), list(map(Edge._make, ended))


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
