"""Reading and writing records, revision by revision."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from hashlib import blake2b
from itertools import chain
from typing import Any, Literal

from memkernel.model.clock import to_micros
from memkernel.model.errors import NotFound
from memkernel.model.filters import Filter
from memkernel.model.records import Located, Record, elsewhere
from memkernel.store.codec import COLUMNS, R, decode, encode, statement_hash
from memkernel.store.sieve import Sieve
from memkernel.store.store import Row, Transaction

# A record's latest revision, and the fields to change in it.
Edit = tuple[Record, Mapping[str, Any]]

_INSERTED_AT_ONCE = 500
# It sorts after every hash, so that one look at the index tells whether anything is withdrawn.
_WITHDRAWN = b"\xff" * 10
_SELECT = f"SELECT {', '.join(COLUMNS)} FROM revisions WHERE"
_LATEST = f"{_SELECT} space_id = ? AND known_until IS NULL"
# The plus keeps the planner on the primary key, away from indexes that start with the space.
_BY_NUMBER = f"{_SELECT} +space_id = ? AND record_id IN ({{}})"


def source_identity(source: str, namespace: str, source_id: str) -> bytes:
    """Identifies a record across imports. One conversation's records sort together."""
    conversation = blake2b(f"{source}\0{namespace}".encode(), digest_size=10).digest()
    return conversation + blake2b(source_id.encode(), digest_size=10).digest()


def _records(tx: Transaction, rows: Iterable[Row]) -> list[Record]:
    return [decode(row, tx, Record) for row in rows]


def _insert_rows(tx: Transaction, records: Sequence[Record]) -> None:
    if tx.user:
        # The server refuses any other.
        for record in records:
            record.author = tx.user
    columns = encode(records)
    tx.insert("revisions", list(columns), zip(*columns.values(), strict=True))


def insert(tx: Transaction, records: Sequence[Record]) -> None:
    """Store new records, and give each its id."""
    for record, number in zip(records, tx.new_ids("record", len(records)), strict=True):
        record.id = f"{record.type[0]}{number}"
        record.zone, record.space = tx.zone, tx.space_name
    write(tx, records, "create")


def write(tx: Transaction, records: Sequence[Record], action: str) -> None:
    """Store revisions that have their ids, and log them."""
    for start in range(0, len(records), _INSERTED_AT_ONCE):
        _insert_rows(tx, records[start : start + _INSERTED_AT_ONCE])
    tx.log(action, [r.number for r in records], [r.revision for r in records])


def append_revisions(tx: Transaction, edits: Sequence[Edit], action: str) -> list[Record]:
    """Write the next revision of each record. An import may give its `known_from` too."""
    revised = []
    for record, changes in edits:
        values = {"known_from": tx.now, "backdated": False, "actor": tx.actor, **changes}
        values["author"] = None
        # A clock that was set back must not make two revisions overlap.
        values["known_from"] = max(values["known_from"], record.known_from)
        revised.append(replace(record, **values, revision=record.revision + 1))
    tx.execute_each(
        "UPDATE revisions SET known_until = ? WHERE record_id = ? AND revision = ?",
        ((to_micros(r.known_from), r.number, r.revision - 1) for r in revised),
    )
    write(tx, revised, action)
    return revised


def withdrawn_identity(record: Record) -> bytes | None:
    """The identity under which a record waits, after an undo, to be imported again."""
    if record.identity is None or is_withdrawn(record):
        return record.identity
    return _WITHDRAWN + record.type[0].encode() + record.identity


def is_withdrawn(record: Record) -> bool:
    return record.identity is not None and record.identity.startswith(_WITHDRAWN)


def own_identity(record: Record) -> bytes | None:
    """The identity that a record has in its source, withdrawn or not."""
    identity = record.identity
    return identity[len(_WITHDRAWN) + 1 :] if identity and is_withdrawn(record) else identity


def withdrawn(tx: Transaction, records: Sequence[Record]) -> dict[bytes | None, Record]:
    """What an undo withdrew of these incoming records, by their withdrawn identity."""
    identified = [record for record in records if record.identity]
    if not (identified and tx.rows(f"{_LATEST} AND identity > ? LIMIT 1", [tx.space, _WITHDRAWN])):
        return {}
    return by_identity(tx, filter(None, map(withdrawn_identity, identified)))


def overwrite(tx: Transaction, revision: Record) -> None:
    """Replace a revision in place, keeping no history. Only erasure may do this."""
    key = [revision.number, revision.revision]
    tx.execute("DELETE FROM revisions WHERE record_id = ? AND revision = ?", key)
    _insert_rows(tx, [revision])


def latest(tx: Transaction, numbers: Iterable[int]) -> dict[int, Record]:
    return latest_as(tx, numbers, Record)


def latest_as(tx: Transaction, numbers: Iterable[int], make: type[R]) -> dict[int, R]:
    rows = tx.rows_among(f"{_BY_NUMBER} AND known_until IS NULL", [tx.space], numbers)
    return {row[0]: decode(row, tx, make) for row in rows}


def require(
    tx: Transaction, ids: Sequence[str], visible: Callable[[Record], bool] = lambda record: True
) -> list[Record]:
    """The latest revision of each id."""
    for id_ in ids:
        if isinstance(id_, Located) and id_.space != tx.space_name:
            raise elsewhere(id_, id_.space)
    found = latest(tx, [int(id_[1:]) for id_ in ids])
    by_id = {r.id: r for r in found.values() if visible(r)}
    if missing := [id_ for id_ in ids if id_ not in by_id]:
        more = f" (nor {len(missing) - 1:,} more)" if len(missing) > 1 else ""
        if tx.moment:
            raise NotFound(
                f"There is no record {missing[0]}{more} at that time: it came later, was "
                "forgotten, or never existed. Check the id and the time."
            )
        raise NotFound(
            f"There is no record {missing[0]}{more}: it was forgotten, which cannot be undone, "
            "or it never existed. Check the id."
        )
    return [by_id[id_] for id_ in ids]


def all_revisions(tx: Transaction, numbers: Iterable[int]) -> dict[int, list[Record]]:
    """Each record's revisions, oldest first."""
    history: dict[int, list[Record]] = {}
    rows = tx.rows_among(f"{_BY_NUMBER} ORDER BY record_id, revision", [tx.space], sorted(numbers))
    for row in rows:
        history.setdefault(row[0], []).append(decode(row, tx, Record))
    return history


def ids_starting(tx: Transaction, prefix: str, limit: int) -> list[str]:
    rows = tx.rows(
        "SELECT substr(type, 1, 1) || record_id AS id FROM revisions "
        "WHERE +space_id = ? AND known_until IS NULL "
        "AND substr(substr(type, 1, 1) || record_id, 1, ?) = ? ORDER BY record_id DESC LIMIT ?",
        [tx.space, len(prefix), prefix, limit],
    )
    return [id_ for (id_,) in rows]


def locators(tx: Transaction) -> list[Row]:
    """Every record's id, source id, scope and session."""
    return tx.rows(
        "SELECT substr(type, 1, 1) || record_id, source_id, scope, session FROM revisions "
        "WHERE +space_id = ? AND known_until IS NULL",
        [tx.space],
    )


def by_identity(tx: Transaction, identities: Iterable[bytes]) -> dict[bytes | None, Record]:
    rows = tx.rows_among(f"{_LATEST} AND identity IN ({{}})", [tx.space], identities)
    return {record.identity: record for record in _records(tx, rows)}


def atoms_saying(tx: Transaction, scope: str, text: str) -> list[Record]:
    return _hashed(tx, "atom", scope, "statement_hash", text)


def atoms_keyed(tx: Transaction, scope: str, key: str) -> list[Record]:
    return _hashed(tx, "atom", scope, "key_hash", key)


def atoms_keyed_by_any(tx: Transaction, scope: str, keys: Iterable[str]) -> list[Record]:
    sql = f"{_LATEST} AND +type = 'atom' AND scope = ? AND key_hash IN ({{}})"
    rows = tx.rows_among(sql, [tx.space, scope], {statement_hash(key) for key in keys})
    return _records(tx, sorted(rows))


def pages_at(tx: Transaction, scope: str, path: str) -> list[Record]:
    return _hashed(tx, "page", scope, "key_hash", path)


def _hashed(tx: Transaction, type_: str, scope: str, column: str, text: str) -> list[Record]:
    rows = tx.rows(
        f"{_LATEST} AND {column} = ? AND +type = ? AND scope = ?",
        [tx.space, statement_hash(text), type_, scope],
    )
    return _records(tx, sorted(rows))


def select(
    tx: Transaction,
    wanted: Filter,
    skipping: Container[tuple[int, int]] = (),
    saying: Callable[[str], object] | None = None,
) -> Iterator[Record]:
    """The latest revisions that pass a filter, in no order. Skipped by number and revision.

    `saying` tests the text.
    """
    tx, sieve = tx.at(wanted.known_at), Sieve(wanted)
    rows = tx.batches(
        f"SELECT record_id, revision, {'text' if saying else 0}{sieve.columns} FROM revisions "
        f"WHERE {'' if wanted.types else '+'}space_id = ? AND known_until IS NULL{sieve.tests}",
        [tx.space, *sieve.values],
    )
    # Labels are read first, because decoding a whole record takes much longer.
    chosen = (row for row in chain.from_iterable(rows) if row[:2] not in skipping)
    numbers = [
        row[0] for row in chosen if sieve.passes(*row[3:]) and (not saying or saying(row[2]))
    ]
    return (r for r in latest(tx, numbers).values() if not wanted.objection(r, tx.now))


def turns_of_sessions(tx: Transaction, turns: Iterable[Record]) -> list[Record]:
    """Every current turn of the sessions that these are in."""
    known = {turn.number: turn for turn in turns}
    sessions = {(turn.scope, turn.session or "") for turn in known.values()}
    rows = tx.rows_among(
        "SELECT record_id, scope, coalesce(session, '') FROM revisions WHERE space_id = ? "
        "AND type = 'turn' AND status = 'current' AND known_until IS NULL AND scope IN ({})",
        [tx.space],
        {scope for scope, _ in sessions},
    )
    others = [row[0] for row in rows if row[1:] in sessions and row[0] not in known]
    return [*known.values(), *latest(tx, others).values()]


def labels_in_use(tx: Transaction, column: Literal["scope", "source"]) -> set[str]:
    sql = f"SELECT DISTINCT {column} FROM revisions WHERE +space_id = ? AND known_until IS NULL"
    return {label for (label,) in tx.rows(sql, [tx.space]) if label}


def ever_labelled(tx: Transaction, labels: Mapping[str, str]) -> list[int]:
    """The records that have a revision with these values in these columns."""
    assert labels.keys() <= set(COLUMNS)
    tests = " AND ".join(f"{column} = ?" for column in labels)
    sql = f"SELECT DISTINCT record_id FROM revisions WHERE +space_id = ? AND {tests}"
    return [number for (number,) in tx.rows(sql, [tx.space, *labels.values()])]


def census(tx: Transaction) -> Counter[tuple[str, str, str]]:
    """How many records there are of each type, status and scope."""
    rows = tx.rows(
        "SELECT type, status, scope, count(*) FROM revisions "
        "WHERE space_id = ? AND known_until IS NULL GROUP BY type, status, scope",
        [tx.space],
    )
    return Counter({(type_, status, scope): count for type_, status, scope, count in rows})


def erase(tx: Transaction, numbers: Sequence[int]) -> None:
    """Delete records with everything that belongs to them."""
    keys = [(number,) for number in numbers]
    for sql in (
        "DELETE FROM vectors WHERE chunk_id IN (SELECT id FROM chunks WHERE record_id = ?)",
        "DELETE FROM chunks WHERE record_id = ?",
        "DELETE FROM edges WHERE from_id = ?",
        "DELETE FROM edges WHERE to_id = ?",
        "DELETE FROM standing WHERE record_id = ?",
        "DELETE FROM revisions WHERE record_id = ?",
    ):
        tx.execute_each(sql, keys)
    tx.log("forget", numbers)
