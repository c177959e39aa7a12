"""What one import leaves for the next, and the look-ups that only an import needs."""

from collections.abc import Iterable, Sequence

from memkernel.store.store import Row, Transaction

# An identity has two halves of this length: its namespace's hash, then its own.
_HALF = 10
# How many identities a namespace needs for looking it up first to save time.
_WORTH_A_LOOK = 20
_STARTING = (
    "SELECT record_id FROM revisions WHERE space_id = ? AND known_until IS NULL "
    "AND identity BETWEEN ? AND ?"
)
_BY_IDENTITY = (
    "SELECT identity, {} FROM revisions "
    "WHERE space_id = ? AND known_until IS NULL AND identity IN ({})"
)


def origins_of(tx: Transaction, numbers: Iterable[int]) -> dict[int, bytes]:
    sql = "SELECT record_id, origin FROM origins WHERE +space_id = ? AND record_id IN ({})"
    return dict(tx.rows_among(sql, [tx.space], numbers))


def set_origins(tx: Transaction, pairs: Iterable[tuple[int, bytes]]) -> None:
    tx.execute_each(
        "INSERT INTO origins VALUES (?, ?, ?) "
        "ON CONFLICT (record_id) DO UPDATE SET origin = excluded.origin",
        ((number, tx.space, origin) for number, origin in pairs),
    )


def drop_origins(tx: Transaction, numbers: Iterable[int]) -> None:
    tx.execute_each("DELETE FROM origins WHERE record_id = ?", ((number,) for number in numbers))


def held_by(tx: Transaction, origin: bytes) -> list[Row]:
    """The number, identity and scope of each record of an origin that is not retired."""
    return tx.rows(
        "SELECT record_id, identity, scope FROM origins CROSS JOIN revisions USING (record_id) "
        "WHERE origins.space_id = ? AND origin = ? AND known_until IS NULL AND status <> 'retired'",
        [tx.space, origin],
    )


def origins_under(tx: Transaction, root: bytes) -> set[bytes]:
    sql = "SELECT origin FROM origin_roots WHERE space_id = ? AND root = ?"
    return {origin for (origin,) in tx.rows(sql, [tx.space, root])}


def add_origins_under(tx: Transaction, root: bytes, origins: Iterable[bytes]) -> None:
    sql = "INSERT INTO origin_roots VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
    tx.execute_each(sql, ((tx.space, root, origin) for origin in origins))


def any_deletions(tx: Transaction) -> bool:
    return bool(tx.rows("SELECT 1 FROM source_deletions WHERE space_id = ? LIMIT 1", [tx.space]))


def deletions_among(tx: Transaction, digests: Iterable[bytes]) -> set[bytes]:
    sql = "SELECT digest FROM source_deletions WHERE space_id = ? AND digest IN ({})"
    return {digest for (digest,) in tx.rows_among(sql, [tx.space], digests)}


def add_deletions(tx: Transaction, digests: Iterable[bytes]) -> None:
    sql = "INSERT INTO source_deletions VALUES (?, ?) ON CONFLICT DO NOTHING"
    tx.execute_each(sql, ((tx.space, digest) for digest in digests))


def namespace_of(identity: bytes) -> bytes:
    return identity[:_HALF]


def _bounds(identity: bytes) -> list[bytes]:
    return [identity, identity.ljust(2 * _HALF, b"\xff")]


def numbers_starting(tx: Transaction, identity: bytes) -> list[int]:
    """The record with this identity, or all those of this namespace."""
    return [number for (number,) in tx.rows(_STARTING, [tx.space, *_bounds(identity)])]


def in_known_namespaces(tx: Transaction, identities: Sequence[bytes]) -> Sequence[bytes]:
    """Those that may be stored already. One look rules out a whole new conversation."""
    namespaces = set(map(namespace_of, identities))
    if len(namespaces) * _WORTH_A_LOOK > len(identities):
        return identities
    known = {n for n in namespaces if tx.rows(f"{_STARTING} LIMIT 1", [tx.space, *_bounds(n)])}
    return [identity for identity in identities if namespace_of(identity) in known]


def numbers_of(tx: Transaction, identities: Iterable[bytes]) -> dict[bytes, int]:
    return dict(tx.rows_among(_BY_IDENTITY.format("record_id", "{}"), [tx.space], identities))


def texts_of(tx: Transaction, identities: Iterable[bytes]) -> dict[bytes | None, str]:
    return dict(tx.rows_among(_BY_IDENTITY.format("text", "{}"), [tx.space], identities))


def relabelled(tx: Transaction) -> set[int]:
    """The records from whose labels a forget took a phrase."""
    sql = "SELECT record_id FROM changes WHERE space_id = ? AND action = 'relabel'"
    return {number for (number,) in tx.rows(sql, [tx.space])}


def raise_votes(tx: Transaction, number: int, ups: int, downs: int) -> None:
    """Give a record at least these votes, so that importing them twice counts them once."""
    had = tx.rows("SELECT ups, downs FROM standing WHERE record_id = ?", [number]) or [(0, 0)]
    if (votes := (max(ups, had[0][0]), max(downs, had[0][1]))) != had[0]:
        tx.execute(
            "INSERT INTO standing (record_id, space_id, ups, downs) VALUES (?, ?, ?, ?) "
            "ON CONFLICT (record_id) DO UPDATE SET ups = excluded.ups, downs = excluded.downs",
            [number, tx.space, *votes],
        )
        tx.log("vote", [number])
