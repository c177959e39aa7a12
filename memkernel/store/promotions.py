"""Which records have been copied to which other spaces."""

from collections.abc import Iterable
from typing import NamedTuple

from memkernel.store.store import Transaction


class Link(NamedTuple):
    record_id: int
    # The other space's name, and the identity of the copy there.
    target: str
    identity: bytes


_SELECT = "SELECT record_id, target, identity FROM promotions WHERE space_id = ?"


def add(tx: Transaction, links: Iterable[Link]) -> None:
    tx.execute_each(
        "INSERT INTO promotions VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
        ((tx.space, *link) for link in links),
    )


def exist(tx: Transaction) -> bool:
    return bool(tx.rows(f"{_SELECT} LIMIT 1", [tx.space]))


def every(tx: Transaction) -> list[Link]:
    return sorted(map(Link._make, tx.rows(_SELECT, [tx.space])))


def of(tx: Transaction, numbers: Iterable[int]) -> list[Link]:
    rows = tx.rows_among(f"{_SELECT} AND record_id IN ({{}})", [tx.space], numbers)
    return sorted(map(Link._make, rows))


def drop(tx: Transaction, links: Iterable[Link]) -> None:
    tx.execute_each(
        "DELETE FROM promotions WHERE space_id = ? AND record_id = ? AND target = ?",
        ((tx.space, *link[:2]) for link in links),
    )
