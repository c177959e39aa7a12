"""The log of agents' recalls."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from memkernel.model.clock import from_micros, to_micros
from memkernel.store.store import Row, Transaction
from memkernel.text.clues import Clues

ENTRIES_KEPT = 50_000
_DECIMALS = 5
_ID = re.compile(r'"((?:[^"]*/)?[tapc]\d+)"')
_COLUMNS = "at, expires, agent, via, settings, labels, query, hits, id"


class Found(NamedTuple):
    """One hit of a logged recall."""

    id: str
    revision: int
    parts: dict[str, float]
    # Why the agent was not given it, if it was not.
    withheld: str = ""

    @property
    def score(self) -> float:
        return sum(self.parts.values())


class Entry(NamedTuple):
    at: datetime
    expires: datetime
    agent: str
    via: str
    # The options whose values are our own words or numbers, and those that are the agent's words.
    settings: dict[str, Any]
    labels: dict[str, list[str]] | None
    query: str | None
    hits: Iterable[Found]
    number: int = 0


class Words(NamedTuple):
    """The part of an entry that a forget must search."""

    number: int
    labels: dict[str, list[str]]
    query: str


def _packed(hits: Sequence[Found]) -> str:
    signals = list(dict.fromkeys(name for hit in hits for name in hit.parts))
    rows = [
        [id_, revision, withheld, *(round(parts.get(name, 0), _DECIMALS) for name in signals)]
        for id_, revision, parts, withheld in hits
    ]
    return json.dumps([signals, *rows], separators=(",", ":"))


@dataclass(frozen=True)
class Packed:
    """An entry's hits as they are stored. Most of a long log is never unpacked."""

    text: str

    def __iter__(self) -> Iterator[Found]:
        signals, *rows = json.loads(self.text)
        for id_, revision, withheld, *parts in rows:
            yield Found(id_, revision, dict(zip(signals, parts, strict=True)), withheld)


def among(hits: Iterable[Found], ids: Set[str]) -> list[Found]:
    if isinstance(hits, Packed) and ids.isdisjoint(_ID.findall(hits.text)):
        return []
    return [hit for hit in hits if hit.id in ids]


def _entry(row: Row) -> Entry:
    at, expires, agent, via, settings, labels, query, hits, number = row
    times = from_micros(at), from_micros(expires)
    options = json.loads(settings), labels and json.loads(labels)
    return Entry(*times, agent, via, *options, query, Packed(hits), number)


def add(tx: Transaction, entries: Sequence[Entry]) -> None:
    numbers = tx.new_ids("recall", len(entries))
    tx.execute_each(
        f"INSERT INTO recall_log (space_id, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            (
                *(tx.space, to_micros(e.at), to_micros(e.expires), e.agent, e.via),
                json.dumps(e.settings),
                e.labels and json.dumps(e.labels, ensure_ascii=False),
                *(e.query, _packed(list(e.hits)), number),
            )
            for e, number in zip(entries, numbers, strict=True)
        ),
    )
    too_old = numbers[-1] - ENTRIES_KEPT
    tx.execute("DELETE FROM recall_log WHERE id <= ? AND space_id + 0 = ?", [too_old, tx.space])
    drop_expired(tx)


def any_expired(tx: Transaction) -> bool:
    sql = "SELECT 1 FROM recall_log WHERE space_id = ? AND expires <= ? LIMIT 1"
    return bool(tx.rows(sql, [tx.space, to_micros(tx.now)]))


def drop_expired(tx: Transaction) -> None:
    sql = "DELETE FROM recall_log WHERE space_id = ? AND expires <= ?"
    tx.execute(sql, [tx.space, to_micros(tx.now)])


def select(
    tx: Transaction,
    *,
    now: datetime,
    since: datetime | None = None,
    until: datetime | None = None,
    numbers: Iterable[int] | None = None,
) -> list[Entry]:
    """The entries that have not expired by `now`, oldest first."""
    sql = f"SELECT {_COLUMNS} FROM recall_log WHERE space_id + 0 = ? AND expires > ?"
    values = [tx.space, to_micros(now)]
    for test, moment in (("at >= ?", since), ("at < ?", until)):
        if moment:
            sql, values = f"{sql} AND {test}", [*values, to_micros(moment)]
    if numbers is None:
        rows = tx.rows(sql, values)
    else:
        rows = tx.rows_among(f"{sql} AND id IN ({{}})", values, numbers)
    return sorted(map(_entry, rows), key=lambda entry: (entry.at, entry.number))


def words(tx: Transaction) -> list[Words]:
    sql = "SELECT id, labels, query FROM recall_log WHERE space_id + 0 = ? AND labels IS NOT NULL"
    rows = tx.rows(sql, [tx.space])
    parsed = {labels: json.loads(labels) for labels in {row[1] for row in rows}}
    return [Words(number, parsed[labels], query or "") for number, labels, query in rows]


def hits_of_queries(tx: Transaction, ids: Set[str]) -> list[tuple[int, Packed]]:
    """The number and the hits of each entry that still has its query, and found one of these."""
    sql = "SELECT id, hits FROM recall_log WHERE space_id + 0 = ? AND query IS NOT NULL"
    found = Clues(f'"{id_}"' for id_ in ids).found
    batches = tx.batches(sql, [tx.space])
    return [(number, Packed(hits)) for rows in batches for number, hits in rows if found(hits)]


def erase_words(tx: Transaction, numbers: Iterable[int], *, labels: bool) -> None:
    columns = "query = NULL, labels = NULL" if labels else "query = NULL"
    tx.execute_each(f"UPDATE recall_log SET {columns} WHERE id = ?", ((n,) for n in numbers))


def drop(tx: Transaction, numbers: Iterable[int]) -> None:
    tx.execute_each("DELETE FROM recall_log WHERE id = ?", ((n,) for n in numbers))
