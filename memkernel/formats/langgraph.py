"""LangGraph's SqliteStore: JSON values under a namespace and a key."""

import json
from collections.abc import Iterator
from typing import Any

from memkernel.formats import databases
from memkernel.formats.reading import Item, Reader, Reading, Source, each, imported, rest
from memkernel.formats.sources import DATABASE_SUFFIXES
from memkernel.model.errors import BadInput

NAME = "langgraph"

# Values have no schema. These are the names that people tend to use.
_TEXT_FIELDS = ("content", "text", "memory")


def _has_store(file: Source) -> bool:
    return {"prefix", "key", "value"} <= file.tables.get("store", set())


def recognises(file: Source) -> bool:
    return _has_store(file) or "checkpoint_ns" in file.tables.get("checkpoints", set())


def _unwrapped(value: Any) -> tuple[str, dict[str, Any]] | None:
    """The text inside a value, and the fields around it."""
    if isinstance(value, str):
        return (value, {}) if value.strip() else None
    for name in _TEXT_FIELDS if isinstance(value, dict) else ():
        if found := _unwrapped(value.get(name)):
            return found[0], rest(value, name) | rest({name: found[1]})
    return None


def read(file: Source, reading: Reading) -> Iterator[Item]:
    if not _has_store(file):
        raise BadInput(f"{file.path} has no store table. Give the file of a SqliteStore.")

    def atom(line: int | None, row: dict[str, Any]) -> Iterator[Item]:
        value = json.loads(row["value"])
        text, around = _unwrapped(value) or (json.dumps(value, ensure_ascii=False), {})
        yield imported(
            NAME,
            f"/{row['prefix']}",
            row["key"],
            type="atom",
            text=text,
            at=reading.time(row.get("updated_at"), row.get("created_at"), default=file.modified),
            expires=reading.optional_time(row.get("expires_at")),
            scope=f"{NAME}:{row['prefix']}",
            file=file.path,
            line=line,
            extra=around | rest({"ttl_minutes": row.get("ttl_minutes")}),
        )

    with databases.opened(file.path) as db:
        yield from each(db.table("store"), file.path, atom)


READER = Reader(name=NAME, suffixes=DATABASE_SUFFIXES, recognises=recognises, read=read)
