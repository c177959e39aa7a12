"""A record as a row of `revisions`, and back."""

import json
from collections.abc import Callable, Sequence
from datetime import datetime
from hashlib import blake2b
from operator import attrgetter
from typing import Any, TypeVar

from memkernel.model.clock import from_micros, to_micros
from memkernel.model.records import Record
from memkernel.store.store import Row, Transaction
from memkernel.text.folding import statement

R = TypeVar("R", bound=Record)

TEXT_COLUMNS = (
    *("text", "title", "key", "why", "quote", "tags", "extra", "details"),
    *("scope", "speaker", "session", "source", "source_id", "file"),
)
COLUMNS = (
    *("record_id", "revision", "type", "status", "kind", "valid_from", "valid_until", "expires"),
    *("known_from", "known_until", "backdated", "redacted", "actor", "stated_by", "line"),
    *("identity", *TEXT_COLUMNS, "author"),
)
_TIMES = ("valid_from", "valid_until", "expires", "known_from", "known_until")
_JSON = ("tags", "extra", "details")
_FIELD_OF = {"record_id": "number", "valid_from": "at"}
_values_of = attrgetter(*(_FIELD_OF.get(column, column) for column in COLUMNS))
_to_json = json.JSONEncoder(ensure_ascii=False).encode


def statement_hash(text: str) -> bytes:
    return blake2b(statement(text).encode(), digest_size=16).digest()


def optional_moment(micros: int | None) -> datetime | None:
    return None if micros is None else from_micros(micros)


def decode_tags(tags: str | None) -> tuple[str, ...]:
    return tuple(json.loads(tags)) if tags else ()


def encode(records: Sequence[Record]) -> dict[str, Sequence[Any]]:
    """The records by column. A column that is empty throughout is left out."""
    columns: dict[str, Sequence[Any]] = {
        **dict(zip(COLUMNS, zip(*map(_values_of, records), strict=True), strict=True)),
        "statement_hash": [statement_hash(r.text) if r.type == "atom" else None for r in records],
        "key_hash": [statement_hash(r.key) if r.key else None for r in records],
    }
    for names, to_stored in ((_TIMES, to_micros), (_JSON, _to_json)):
        for name in names:
            if not any(columns[name]):
                del columns[name]
                continue
            # Neighbours mostly share the very same object.
            distinct = {id(value): value for value in columns[name] if value}
            encoded = {key: to_stored(value) for key, value in distinct.items()}
            columns[name] = list(map(encoded.get, map(id, columns[name])))
    # sqlite3 takes much longer to bind a bool or a NULL than a number or a text.
    for name in ("backdated", "redacted"):
        columns[name] = list(map(int, columns[name]))
    return {name: values for name, values in columns.items() if _has_any(values)}


def _has_any(values: Sequence[Any]) -> bool:
    return values[0] is not None or values.count(None) < len(values)


def decode(row: Row, tx: Transaction, make: Callable[..., R]) -> R:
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
