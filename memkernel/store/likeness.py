"""What a search for rewordings reads: every passage's terms and vector, and records' origins."""

from collections.abc import Collection, Iterator

from memkernel.store.store import Row, Transaction


def terms(tx: Transaction) -> list[Row]:
    """Each passage's id, record and hashed terms."""
    return tx.rows(
        "SELECT id, record_id, terms FROM chunks WHERE space_id = ? ORDER BY id", [tx.space]
    )


def vectors(tx: Transaction, model: int) -> Iterator[list[Row]]:
    sql = "SELECT chunk_id, vector FROM vectors WHERE +space_id = ? AND +model_id = ?"
    return tx.batches(sql, [tx.space, model])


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
