"""mem0: what `get_all` returns, and the history database."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC
from itertools import pairwise
from typing import Any
from urllib.parse import parse_qsl

from memkernel.formats import databases
from memkernel.formats.reading import (
    Deleted,
    Item,
    Partial,
    Reader,
    Reading,
    Relation,
    Source,
    each,
    first_item,
    home,
    imported,
    namespace_identity,
    objects_in,
    rest,
)
from memkernel.formats.sources import DATABASE_SUFFIXES, lined
from memkernel.memory.keys import SUPERSEDES
from memkernel.model.clock import Clock
from memkernel.model.records import Record

NAME = "mem0"

Json = dict[str, Any]

_DEFAULT_TOP_K = 20
# The hash is of the text, and would outlast a redaction.
_NOT_EXTRA = ("id", "memory", "hash", "updated_at", "expiration_date", "categories", "run_id")


def recognises(file: Source) -> bool:
    listed = objects_in(first_item(file.preview).get("results", file.preview))
    is_memory = any({"id", "memory", "created_at"} <= row.keys() for row in listed)
    return is_memory or {"memory_id", "new_memory"} <= file.tables.get("history", set())


def read(file: Source, reading: Reading) -> Iterator[Item]:
    return _history(file, reading) if file.tables else _listing(file, reading)


def _scope(row: Json) -> str:
    owner = row.get("user_id") or row.get("agent_id") or row.get("run_id")
    return f"{NAME}:{owner}" if owner else NAME


def _listing(file: Source, reading: Reading) -> Iterator[Item]:
    document = file.located()
    page = document if isinstance(document, dict) else {"results": document}
    results = page.get("results", [page])
    if page.get("next") or page.get("previous"):
        yield Partial("This mem0 export is incomplete: it is one page. Import the others too.")
    elif len(results) == _DEFAULT_TOP_K and "count" not in page:
        yield Partial(
            "This mem0 export may be incomplete: get_all stops at 20 unless top_k is raised."
        )

    def atom(line: int | None, row: Json) -> Iterator[Item]:
        last_day = row.get("expiration_date")
        yield imported(
            NAME,
            str(row["id"]),
            str(row["id"]),
            type="atom",
            text=row["memory"],
            at=reading.time(row.get("updated_at"), row.get("created_at"), default=file.modified),
            expires=Clock(UTC).instant(last_day, "An expiry", day_end=True) if last_day else None,
            scope=_scope(row),
            session=row.get("run_id"),
            speaker=row.get("actor_id"),
            tags=row.get("categories"),
            line=line,
            file=file.path,
            extra=rest(row, *_NOT_EXTRA),
        )

    yield from each(lined(results), file.path, atom)


def _history(file: Source, reading: Reading) -> Iterator[Item]:
    # It names its deletions, and keeps only the last ten messages.
    yield Partial()
    events: dict[str, list[tuple[int, Json]]] = defaultdict(list)
    with databases.opened(file.path) as db:
        # created_at repeats the memory's own, so only the rowid gives the order.
        for line, row in db.table("history"):
            events[row["memory_id"]].append((line, row))
        messages = list(db.table("messages")) if "messages" in file.tables else []
    histories = ((own[-1][0], own) for own in events.values())
    yield from each(histories, file.path, lambda line, own: _versions(file, reading, own))
    yield from each(messages, file.path, lambda line, row: [_turn(file, reading, line, row)])


def _versions(file: Source, reading: Reading, events: list[tuple[int, Json]]) -> Iterator[Item]:
    last = events[-1][1]
    id_ = last["memory_id"]
    if last["event"] == "DELETE" or last.get("is_deleted"):
        yield Deleted(namespace_identity(NAME, id_))
        return
    # An update that changes only metadata is logged too.
    worded = [
        (line, row) for line, row in events if row["new_memory"] not in (None, row["old_memory"])
    ]
    worded = worded or events[-1:]
    versions = [
        imported(
            NAME,
            id_,
            id_,
            # The latest version is the same record as in a get_all.
            part="" if row is worded[-1][1] else str(row["id"]),
            type="atom",
            text=row["new_memory"],
            at=reading.time(row.get("updated_at"), row.get("created_at"), default=file.modified),
            scope=NAME,
            speaker=row.get("actor_id"),
            file=file.path,
            line=line,
            extra=rest({"role": row.get("role")}),
        )
        for line, row in worded
    ]
    for old, new in pairwise(versions):
        old.status, old.valid_until = "superseded", max(old.at, new.at)
        yield Relation(new.identity or b"", old.identity or b"", SUPERSEDES)
    yield from versions


def _turn(file: Source, reading: Reading, line: int | None, row: Json) -> Record:
    session = row["session_scope"] or NAME
    return imported(
        NAME,
        session,
        row["id"],
        type="turn",
        text=row["content"],
        at=reading.time(row.get("created_at"), default=file.modified),
        scope=_scope(dict(parse_qsl(session))),
        session=session,
        speaker=row.get("name") or row.get("role"),
        file=file.path,
        line=line,
    )


READER = Reader(
    name=NAME,
    suffixes=(".json", *DATABASE_SUFFIXES),
    recognises=recognises,
    read=read,
    places=lambda project: [home("MEM0_DIR", "~/.mem0") / "history.db"],
)
