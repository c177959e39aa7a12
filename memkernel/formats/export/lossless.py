"""JSON Lines with every revision and edge. A whole store's has its keys and tombstones too.

Nothing in it tells when it was written, so equal stores give equal files.
"""

import json
from collections.abc import Iterator
from datetime import datetime
from operator import attrgetter
from pathlib import Path
from typing import Any

from memkernel.curation.publishing import Contents
from memkernel.formats.export.selection import Selection
from memkernel.model.records import PUBLIC_FIELDS, Record
from memkernel.store import imports, ledger, remarks, revisions, tombstones
from memkernel.store.store import Transaction

FORMAT = "memkernel-export"
VERSION = 1

_encode = json.JSONEncoder(ensure_ascii=False, default=datetime.isoformat).encode
_values_of = attrgetter(*PUBLIC_FIELDS)
# JSON allows these raw, but many programs take them for the end of a line.
_LINE_BREAKS = {mark: f"\\u{ord(mark):04x}" for mark in "\x85\u2028\u2029"}
_SENSITIVE = "It holds the key to the store's tombstones, so keep it as private as the store."
_PARTIAL = "It is a selection, so it has no tombstones and no keys."


def write(tx: Transaction, selection: Selection, path: Path) -> Contents:
    numbers: set[int] = set()
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(map(json_line, _entries(tx, selection, numbers)))
    return Contents(len(numbers), numbers, [_SENSITIVE if selection.is_everything else _PARTIAL])


def json_line(entry: dict[str, Any]) -> str:
    line = _encode(entry)
    if not line.isascii():
        for mark, escape in _LINE_BREAKS.items():
            line = line.replace(mark, escape)
    return line + "\n"


def _entries(tx: Transaction, selection: Selection, numbers: set[int]) -> Iterator[dict[str, Any]]:
    yield {"entry": FORMAT, "version": VERSION, "last_id": ledger.last_number(tx)}
    if selection.is_everything:
        yield from _forgotten(tx)
    standings, ids, relabelled = ledger.standings(tx), ledger.ids(tx), imports.relabelled(tx)
    for (*earlier, latest), identity in selection.histories(tx):
        numbers.add(latest.number)
        yield from (_revision("revision", revision) for revision in earlier)
        entry = _revision("record", latest) | {"identity": identity.hex()}
        if revisions.is_withdrawn(latest):
            entry["withdrawn"] = True
        if latest.number in relabelled:
            entry["relabelled"] = True
        if standing := standings.get(latest.number):
            entry |= dict(zip(("ups", "downs", "confirmed"), standing, strict=True))
        yield entry
    for edge, start, end in ledger.edges(tx):
        if edge.source in numbers and edge.target in numbers:
            ends = {"entry": "edge", "from": ids[edge.source], "to": ids[edge.target]}
            times = {"known_from": start, "known_until": end}
            yield ends | {"type": edge.type, "weight": edge.weight} | times
    for number, agent, at in ledger.servings(tx):
        if number in numbers:
            yield {"entry": "served", "id": ids[number], "agent": agent, "at": at}
    if selection.is_everything:
        yield from _remarks(tx, numbers)
    yield {"entry": "end"}


def _remarks(tx: Transaction, numbers: set[int]) -> Iterator[dict[str, Any]]:
    for table in remarks.TABLES:
        for row in remarks.rows(tx, table):
            if remarks.RECORD not in row or row[remarks.RECORD] in numbers:
                values = {name: v.hex() if isinstance(v, bytes) else v for name, v in row.items()}
                yield {"entry": "remark", "table": table, **values}


def _revision(entry: str, record: Record) -> dict[str, Any]:
    values = zip(PUBLIC_FIELDS, _values_of(record), strict=True)
    return {"entry": entry, **{name: v for name, v in values if v or v == "" or type(v) is int}}


def _forgotten(tx: Transaction) -> Iterator[dict[str, Any]]:
    ring = tombstones.key_ring(tx)
    places = {key.id: place for place, key in enumerate(ring, 1)}
    yield {"entry": "keys", "secrets": [key.secret.hex() for key in ring]}
    for stone, at in tombstones.every(tx).items():
        hashes = {"kind": stone.kind, "digest": stone.digest.hex(), "scope": stone.scope.hex()}
        where = {"length": stone.length, "lead": stone.lead} if stone.length else {}
        made = {"key": places[stone.key_id], "plan": stone.plan, "at": at}
        yield {"entry": "tombstone", **hashes, **where, **made}
