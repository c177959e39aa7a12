"""What a forget reads of the whole store: text, terms, vectors and origins."""

from collections.abc import Collection, Iterator
from itertools import chain

import orjson

from memkernel.store import chunks
from memkernel.store.codec import TEXT_COLUMNS
from memkernel.store.store import Row, Transaction

# SQLite joins so many passages' bytes at a time, without the GIL and within its size limit.
_PASSAGES_JOINED = 2**14


def terms(tx: Transaction) -> tuple[list[int], list[int], list[int], bytes]:
    """Each passage's id, record and size of hashed terms; and those terms, end to end."""
    parts = _joined(
        tx,
        "SELECT json_group_array(id), json_group_array(record_id), "
        "json_group_array(length(terms)), CAST(group_concat(terms, '') AS BLOB) "
        "FROM chunks WHERE +space_id = ? AND id >= ? AND id < ?",
        [tx.space],
    )
    return _numbers(parts, 0), _numbers(parts, 1), _numbers(parts, 2), _bytes(parts)


def vectors(tx: Transaction, model: int) -> tuple[list[int], bytes]:
    """The ids of the passages that have one, and their vectors end to end."""
    parts = _joined(
        tx,
        "SELECT json_group_array(chunk_id), CAST(group_concat(vector, '') AS BLOB) "
        "FROM vectors WHERE +space_id = ? AND +model_id = ? AND chunk_id >= ? AND chunk_id < ?",
        [tx.space, model],
    )
    return _numbers(parts, 0), _bytes(parts)


def _joined(tx: Transaction, sql: str, values: list[int]) -> list[Row]:
    starts = range(0, chunks.last_id(tx) + 1, _PASSAGES_JOINED)
    return [tx.one(sql, [*values, start, start + _PASSAGES_JOINED]) for start in starts]


def _numbers(parts: list[Row], column: int) -> list[int]:
    return list(chain.from_iterable(orjson.loads(part[column]) for part in parts))


def _bytes(parts: list[Row]) -> bytes:
    return b"".join(part[-1] or b"" for part in parts)


def sharing_source_ids(tx: Transaction, type_: str, source_ids: Collection[str]) -> list[Row]:
    """The number, scope and source id of each record of a type that has one of these."""
    rows = tx.rows(
        "SELECT record_id, scope, source_id FROM revisions "
        "WHERE space_id = ? AND type = ? AND known_until IS NULL AND source_id IS NOT NULL",
        [tx.space, type_],
    )
    return [row for row in rows if row[2] in source_ids]


def source_files(tx: Transaction) -> list[str]:
    sql = "SELECT DISTINCT file FROM revisions WHERE +space_id = ? AND file IS NOT NULL"
    return [file for (file,) in tx.rows(sql, [tx.space])]


def written_text(tx: Transaction, size: int) -> Iterator[list[Row]]:
    """For every revision: its record's number, and all of its text columns as one string."""
    # A chain of || copies the string once for each column.
    joined = f"printf('{' %s' * len(TEXT_COLUMNS)}', {', '.join(TEXT_COLUMNS)})"
    return tx.batches(
        f"SELECT record_id, {joined} FROM revisions WHERE +space_id = ?", [tx.space], size
    )
