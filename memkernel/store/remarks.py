"""The small tables that a lossless export carries row by row. None holds memory text."""

from collections.abc import Iterator, Mapping
from typing import Any

from memkernel.store.store import Transaction, placeholders

RECORD = "record_id"
# Each table's columns. Bytes are hashes under the store's first key.
TABLES: dict[str, dict[str, type]] = {
    "origins": {RECORD: int, "origin": bytes},
    "origin_roots": {"root": bytes, "origin": bytes},
    "kept": {RECORD: int, "digest": bytes},
    "source_deletions": {"digest": bytes},
    "verdicts": {RECORD: int, "rule": str, "revision": int, "verdict": str},
    "rulings": {"digest": bytes, "at": int, "accepted": int},
    "reuses": {RECORD: int, "session": bytes},
}


def rows(tx: Transaction, table: str) -> Iterator[dict[str, Any]]:
    columns = ", ".join(TABLES[table])
    sql = f"SELECT {columns} FROM {table} WHERE space_id = ? ORDER BY {columns}"
    for batch in tx.batches(sql, [tx.space]):
        yield from (dict(zip(TABLES[table], row, strict=True)) for row in batch)


def put(tx: Transaction, table: str, row: Mapping[str, Any]) -> None:
    columns = TABLES[table]
    tx.execute(
        f"INSERT INTO {table} (space_id, {', '.join(columns)}) "
        f"VALUES (?, {placeholders(len(columns))}) ON CONFLICT DO NOTHING",
        [tx.space, *(row[name] for name in columns)],
    )


def drop(tx: Transaction, numbers: list[int]) -> None:
    for table in (table for table, columns in TABLES.items() if RECORD in columns):
        tx.rows_among(f"DELETE FROM {table} WHERE {RECORD} IN ({{}})", [], numbers)
