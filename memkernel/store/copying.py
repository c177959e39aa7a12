"""Copying a space row by row, between stores of either kind."""

from collections.abc import Collection

from memkernel.store import ledger
from memkernel.store.store import Transaction

# Every table that holds rows of a space, in both kinds of store.
TABLES = (
    *("revisions", "chunks", "models", "vectors", "edges", "changes", "batches", "standing"),
    *("served", "recall_log", "proposals", "proposed", "rulings", "reflected", "reuses"),
    *("keys", "tombstones", "kept", "plans", "receipts", "plan_notes", "written", "verdicts"),
    *("origins", "origin_roots", "source_deletions", "promotions", "settings"),
)
_ROWS_AT_ONCE = 2_000


def columns(target: Transaction, table: str) -> list[str]:
    """Those to carry over. A server signs each row with the name of whoever writes it."""
    left_out = ("space_id", "author") if target.user else ("space_id",)
    return [name for name in target.columns_of(table) if name not in left_out]


def copy_table(source: Transaction, target: Transaction, table: str) -> None:
    names = columns(target, table)
    sql = f"SELECT {', '.join(names)} FROM {table} WHERE +space_id = ?"
    for rows in source.batches(sql, [source.space], _ROWS_AT_ONCE):
        target.insert(table, names, rows)


def raise_counters(source: Transaction, target: Transaction) -> None:
    for name, value in source.rows("SELECT name, value FROM counters"):
        ledger.raise_counter(target, name, value)


def copy_space(source: Transaction, target: Transaction, without: Collection[str] = ()) -> None:
    """Make a space that has logged no change the same as another, with its ids and its past."""
    assert not target.last_change
    for table in TABLES:
        if table not in ("changes", "receipts"):
            target.execute(f"DELETE FROM {table} WHERE space_id = ?", [target.space])
        if table not in without:
            copy_table(source, target, table)
    raise_counters(source, target)
    target.last_change = source.last_change
