"""What a forget reads of the whole store: text, terms, vectors and origins."""

from collections.abc import Collection, Iterator

from memkernel.store.revisions import TEXT_COLUMNS
from memkernel.store.store import Row, Transaction


def terms(tx: Transaction) -> list[Row]:
    """Each passage's id, record and hashed terms."""
    return tx.rows(
        "SELECT id, record_id, terms FROM chunks WHERE space_id = ? ORDER BY id", [tx.space]
    )


def vectors(tx: Transaction, model: int) -> tuple[list[int], bytes]:
    """The ids of the passages that have one, and their vectors end to end."""
    sql = "SELECT chunk_id, vector FROM vectors WHERE +space_id = ? AND +model_id = ?"
    rows = tx.rows(sql, [tx.space, model])
    return [row[0] for row in rows], b"".join([row[1] for row in rows])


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
