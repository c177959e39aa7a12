"""The searchable pieces of each revision: their terms, and a vector for each model."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memkernel.model.filters import Labels
from memkernel.model.records import Record
from memkernel.store.codec import decode_tags
from memkernel.store.store import Row, Transaction, placeholders


@dataclass(slots=True)
class Chunk:
    start: int
    end: int
    words: int
    traits: int
    terms: bytes
    vector: bytes | None = None


class Waiting(NamedTuple):
    """A chunk that has no vector yet."""

    chunk: int
    record: int
    revision: int
    start: int
    end: int


class Model(NamedTuple):
    id: int
    name: str
    probe: bytes


_BATCH = 2_000
_COLUMNS = ("id", "record_id", "revision", "span_start", "span_end", "words", "traits", "terms")
_OF_REVISION = "FROM chunks WHERE record_id = ? AND revision = ?"
_WAITING = (
    "FROM chunks c WHERE c.space_id = ? AND c.id > ? "
    "AND NOT EXISTS (SELECT 1 FROM vectors WHERE chunk_id = c.id AND model_id = ?)"
)


def insert(tx: Transaction, pieces: Sequence[tuple[Record, Chunk]], model: int | None) -> None:
    numbered = list(zip(tx.new_ids("chunk", len(pieces)), pieces, strict=True))
    tx.insert(
        "chunks",
        _COLUMNS,
        (
            (id_, r.number, r.revision, c.start, c.end, c.words, c.traits, c.terms)
            for id_, (r, c) in numbered
        ),
    )
    if model is not None:
        add_vectors(tx, model, [(id_, c.vector) for id_, (_, c) in numbered if c.vector])


def carry_over(tx: Transaction, revised: Sequence[Record]) -> None:
    """Give revisions the chunks and vectors of the ones before, whose text they share."""
    wanted = {record.number: record.revision - 1 for record in revised}
    sql = "SELECT id, record_id, revision FROM chunks WHERE record_id IN ({})"
    old = sorted(id_ for id_, n, was in tx.rows_among(sql, [], wanted) if wanted[n] == was)
    if not old:
        return
    pairs = list(zip(tx.new_ids("chunk", len(old)), old, strict=True))
    tx.execute_each(
        "INSERT INTO chunks SELECT ?, space_id, record_id, revision + 1, span_start, span_end, "
        "words, traits, terms FROM chunks WHERE id = ?",
        pairs,
    )
    tx.execute_each(
        "INSERT INTO vectors SELECT space_id, ?, model_id, ?, vector FROM vectors "
        "WHERE chunk_id = ?",
        ((new_id, tx.last_change, old_id) for new_id, old_id in pairs),
    )


def delete(tx: Transaction, revision: Record) -> None:
    key = [revision.number, revision.revision]
    tx.execute(f"DELETE FROM vectors WHERE chunk_id IN (SELECT id {_OF_REVISION})", key)
    tx.execute(f"DELETE {_OF_REVISION}", key)


def add_vectors(tx: Transaction, model: int, vectors: Sequence[tuple[int, bytes]]) -> None:
    """Store vectors under the transaction's last change. A chunk erased meanwhile gets none."""
    tx.execute_each(
        "INSERT INTO vectors SELECT space_id, id, ?, ?, ? FROM chunks WHERE id = ? "
        "ON CONFLICT DO NOTHING",
        ((model, tx.last_change, vector, chunk) for chunk, vector in vectors),
    )


def waiting(tx: Transaction, model: int, after: int, limit: int) -> list[Waiting]:
    rows = tx.rows(
        f"SELECT id, record_id, revision, span_start, span_end {_WAITING} ORDER BY id LIMIT ?",
        [tx.space, after, model, limit],
    )
    return list(map(Waiting._make, rows))


def count(tx: Transaction, model: int | None) -> tuple[int, int]:
    """How many chunks there are, and how many of them have this model's vector."""
    total, embedded = tx.one(
        "SELECT (SELECT count(*) FROM chunks WHERE space_id = ?), "
        "(SELECT count(*) FROM vectors WHERE space_id = ? AND model_id = ?)",
        [tx.space, tx.space, model],
    )
    return total, embedded


def count_waiting(tx: Transaction, model: int, after: int) -> int:
    return int(tx.one(f"SELECT count(*) {_WAITING}", [tx.space, after, model])[0])


def last_id(tx: Transaction) -> int:
    return int(tx.one("SELECT coalesce(max(id), 0) FROM chunks")[0])


def latest_after(tx: Transaction, chunk: int, scopes: Collection[str]) -> Iterator[list[Row]]:
    """Chunks of latest revisions, in the order they were written, with what the index needs."""
    within = f"AND r.scope IN ({placeholders(len(scopes))}) " if scopes else ""
    # CROSS JOIN fixes the order of the loops, so that catching up reads only new rows. Labels
    # repeat, so each group comes as one string, which is decoded only when it is new.
    return tx.batches(
        "SELECT c.id, c.record_id, c.span_start, c.span_end, c.words, c.traits, c.terms, "
        "r.valid_from, r.expires, "
        "coalesce(r.valid_until, CASE r.status WHEN 'superseded' THEN r.valid_from END), "
        "CASE r.type WHEN 'turn' THEN json_array(r.scope, r.source, r.session) "
        "ELSE CAST(r.record_id AS TEXT) END, "
        "json_array(r.type, r.kind, r.status, r.scope, r.speaker, r.source, r.tags) "
        "FROM chunks c CROSS JOIN revisions r "
        "ON r.record_id = c.record_id AND r.revision = c.revision "
        f"WHERE c.space_id = ? AND c.id > ? AND r.known_until IS NULL {within}ORDER BY c.id",
        [tx.space, chunk, *scopes],
        _BATCH,
    )


def decode_labels(stored: str) -> Labels:
    *plain, tags = json.loads(stored)
    return Labels._make([*plain, decode_tags(tags)])


def vectors_since(tx: Transaction, model: int, change: int) -> Iterator[list[Row]]:
    return tx.batches(
        "SELECT chunk_id, vector FROM vectors WHERE space_id = ? AND model_id = ? AND change > ?",
        [tx.space, model, change],
        _BATCH,
    )


def vectors_of(tx: Transaction, model: int, ids: Sequence[int]) -> Iterator[list[Row]]:
    sql = "SELECT chunk_id, vector FROM vectors WHERE +space_id = ? AND model_id = ? "
    sql += "AND chunk_id IN ({})"
    parts = (ids[start : start + _BATCH] for start in range(0, len(ids), _BATCH))
    return filter(None, (tx.rows_among(sql, [tx.space, model], part) for part in parts))


def models(tx: Transaction) -> list[Model]:
    rows = tx.rows("SELECT id, name, probe FROM models WHERE space_id = ? ORDER BY id", [tx.space])
    return list(map(Model._make, rows))


def add_model(tx: Transaction, name: str, probe: bytes) -> int:
    (id_,) = tx.new_ids("model")
    tx.execute("INSERT INTO models VALUES (?, ?, ?, ?)", [id_, tx.space, name, probe])
    return id_
