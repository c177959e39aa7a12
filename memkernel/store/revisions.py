"""Reading and writing records, revision by revision."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache
from hashlib import blake2b
from operator import attrgetter
from typing import Any, Literal, TypeVar

from memkernel.model.clock import from_micros, to_micros
from memkernel.model.errors import NotFound
from memkernel.model.filters import Filter, Labels
from memkernel.model.records import Located, Record, elsewhere
from memkernel.store.store import Row, Transaction, placeholders
from memkernel.text.folding import statement

R = TypeVar("R", bound=Record)
# A record's latest revision, and the fields to change in it.
Edit = tuple[Record, Mapping[str, Any]]

TEXT_COLUMNS = (
    *("text", "title", "key", "why", "quote", "tags", "extra", "details"),
    *("scope", "speaker", "session", "source", "source_id", "file"),
)
_READ = (
    *("record_id", "revision", "type", "status", "kind", "valid_from", "valid_until", "expires"),
    *("known_from", "known_until", "backdated", "redacted", "actor", "stated_by", "line"),
    *("identity", *TEXT_COLUMNS, "author"),
)
_TIMES = ("valid_from", "valid_until", "expires", "known_from", "known_until")
_JSON = ("tags", "extra", "details")
_FIELD_OF = {"record_id": "number", "valid_from": "at"}
_values_of = attrgetter(*(_FIELD_OF.get(column, column) for column in _READ))
_to_json = json.JSONEncoder(ensure_ascii=False).encode
_INSERTED_AT_ONCE = 500
# It sorts after every hash, so that one look at the index tells whether anything is withdrawn.
_WITHDRAWN = b"\xff" * 10
_SELECT = f"SELECT {', '.join(_READ)} FROM revisions WHERE"
_LATEST = f"{_SELECT} space_id = ? AND known_until IS NULL"
# The plus keeps the planner on the primary key, away from indexes that start with the space.
_BY_NUMBER = f"{_SELECT} +space_id = ? AND record_id IN ({{}})"


def statement_hash(text: str) -> bytes:
    return blake2b(statement(text).encode(), digest_size=16).digest()


def source_identity(source: str, namespace: str, source_id: str) -> bytes:
    """Identifies a record across imports. One conversation's records sort together."""
    conversation = blake2b(f"{source}\0{namespace}".encode(), digest_size=10).digest()
    return conversation + blake2b(source_id.encode(), digest_size=10).digest()


def optional_moment(micros: int | None) -> datetime | None:
    return None if micros is None else from_micros(micros)


def decode_tags(tags: str | None) -> tuple[str, ...]:
    return tuple(json.loads(tags)) if tags else ()


def _encode(records: Sequence[Record]) -> dict[str, Sequence[Any]]:
    """The records by column. A column that is empty throughout is left out."""
    columns: dict[str, Sequence[Any]] = {
        **dict(zip(_READ, zip(*map(_values_of, records), strict=True), strict=True)),
        "statement_hash": [statement_hash(r.text) if r.type == "atom" else None for r in records],
        "key_hash": [statement_hash(r.key) if r.key else None for r in records],
    }
    for names, encode in ((_TIMES, to_micros), (_JSON, _to_json)):
        for name in names:
            if not any(columns[name]):
                del columns[name]
                continue
            # Neighbours mostly share the very same object.
            distinct = {id(value): value for value in columns[name] if value}
            encoded = {key: encode(value) for key, value in distinct.items()}
            columns[name] = list(map(encoded.get, map(id, columns[name])))
    # sqlite3 takes much longer to bind a bool or a NULL than a number or a text.
    for name in ("backdated", "redacted"):
        columns[name] = list(map(int, columns[name]))
    return {name: values for name, values in columns.items() if _has_any(values)}


def _has_any(values: Sequence[Any]) -> bool:
    return values[0] is not None or values.count(None) < len(values)


def _decode(row: Row, tx: Transaction, make: Callable[..., R]) -> R:
    number, revision, type_, status, kind, at, valid_until, expires = row[:8]
    known_from, known_until, backdated, redacted, actor, stated_by, line, identity = row[8:16]
    text, title, key, why, quote, tags, extra, details = row[16:24]
    scope, speaker, session, source, source_id, file, author = row[24:]
    # fmt: off
    return make(
        id=f"{type_[0]}{number}", revision=revision, type=type_, status=status, kind=kind,
        at=from_micros(at), valid_until=optional_moment(valid_until),
        expires=optional_moment(expires),
        known_from=from_micros(known_from), known_until=optional_moment(known_until),
        backdated=bool(backdated), redacted=bool(redacted), actor=actor, stated_by=stated_by,
        line=line, identity=identity, text=text, title=title, key=key, why=why, quote=quote,
        tags=decode_tags(tags), extra=json.loads(extra) if extra else {}, scope=scope,
        details=json.loads(details) if details else {},
        speaker=speaker, session=session, source=source, source_id=source_id, file=file,
        author=author, zone=tx.zone, space=tx.space_name,
    )
    # fmt: on


def _records(tx: Transaction, rows: Iterable[Row]) -> list[Record]:
    return [_decode(row, tx, Record) for row in rows]


def _insert_rows(tx: Transaction, records: Sequence[Record]) -> None:
    if tx.user:
        # The server refuses any other.
        for record in records:
            record.author = tx.user
    columns = _encode(records)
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


def append_revision(tx: Transaction, record: Record, action: str, **changes: Any) -> Record:
    return append_revisions(tx, [(record, changes)], action)[0]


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
    return {row[0]: _decode(row, tx, make) for row in rows}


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
        history.setdefault(row[0], []).append(_decode(row, tx, Record))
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


def select(tx: Transaction, wanted: Filter) -> Iterator[Record]:
    """The latest revisions that pass a filter, in no particular order."""
    tx = tx.at(wanted.known_at)
    sql = f"SELECT record_id, {', '.join(Labels._fields)} FROM revisions WHERE space_id = ?"
    sql, values = f"{sql} AND known_until IS NULL", list[Any]([tx.space])
    if wanted.types:
        sql += f" AND type IN ({placeholders(len(wanted.types))})"
        values += wanted.types

    @cache
    def passes(*stored: Any) -> bool:
        return not wanted.label_objection(Labels._make([*stored[:-1], decode_tags(stored[-1])]))

    # Labels are read first, because decoding a whole record takes much longer.
    numbers = [row[0] for rows in tx.batches(sql, values) for row in rows if passes(*row[1:])]
    return (r for r in latest(tx, numbers).values() if not wanted.objection(r, tx.now))


def labels_in_use(tx: Transaction, column: Literal["scope", "source"]) -> set[str]:
    sql = f"SELECT DISTINCT {column} FROM revisions WHERE +space_id = ? AND known_until IS NULL"
    return {label for (label,) in tx.rows(sql, [tx.space]) if label}


def ever_labelled(tx: Transaction, labels: Mapping[str, str]) -> list[int]:
    """The records that have a revision with these values in these columns."""
    assert labels.keys() <= set(_READ)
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
