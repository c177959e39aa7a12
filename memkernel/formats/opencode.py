"""OpenCode: its database in both versions, `opencode export`, and the older storage folder."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from memkernel.formats import databases
from memkernel.formats.reading import (
    Item,
    Partial,
    Reader,
    Reading,
    Skip,
    Source,
    attempt,
    each,
    first_item,
    home,
    imported,
    joined,
    rest,
    source_identity,
)
from memkernel.formats.sources import DATABASE_SUFFIXES, lined
from memkernel.model import disk, limits

NAME = "opencode"

Json = dict[str, Any]

# The command prints this before the JSON, and a shell can capture both.
_BANNER = re.compile(r"Exporting session:[^{]*")
_NOT_EXTRA = (
    *("id", "sessionID", "parentID", "role", "time", "summary", "text", "content"),
    *("tokens", "cost", "path", "system", "tools", "files", "snapshot"),
)


def recognises(file: Source) -> bool:
    if "session_v2" in file.tables or {"session", "message", "part"} <= file.tables.keys():
        return True
    export = first_item(file.preview)
    is_export = isinstance(export.get("info"), dict) and isinstance(export.get("messages"), list)
    return is_export or bool(_BANNER.match(file.opening))


def claims(folder: Source) -> bool:
    is_storage = all((folder.path / name).is_dir() for name in ("session", "message"))
    # Upgrading copies these sessions to the database, which then decides what is left of them.
    upgraded = folder.path != folder.root and (folder.path.parent / "opencode.db").exists()
    return is_storage and not upgraded and any(folder.path.glob("session/*/ses*.json"))


def read(source: Source, reading: Reading) -> Iterator[Item]:
    if source.path.is_dir():
        return _storage(source, reading)
    return _database(source, reading) if source.tables else _export(source, reading)


def _turn(
    file: Source, reading: Reading, line: int | None, session: Json, message: Json, parts: Any
) -> Iterator[Item]:
    """All layouts are brought to the shape of an export, and read here."""
    role, id_, session_id = message.get("role"), message["id"], session["id"]
    text = joined(
        part.get("text")
        for part in parts
        if part.get("type") == "text" and not (part.get("synthetic") or part.get("ignored"))
    )
    if session.get("parentID") and not reading.subagents:
        yield Skip("sub-agent", identity=source_identity(NAME, session_id, id_))
    elif role not in ("user", "assistant"):
        yield Skip("not a message")
    elif role == "assistant" and message.get("summary") is True:
        yield Skip("compaction summary")
    elif not text:
        yield Skip("no text")
    else:
        folder = session.get("directory")
        yield imported(
            NAME,
            session_id,
            id_,
            type="turn",
            text=text,
            at=reading.time(_created(message), _created(session), default=file.modified),
            scope=reading.project_of(folder) if folder else NAME,
            file=file.path,
            line=line,
            session=session_id,
            speaker=role,
            title=str(session.get("title") or "")[: limits.LABEL_CHARACTERS],
            extra=rest(message, *_NOT_EXTRA),
        )


def _created(item: Json) -> Any:
    return (item.get("time") or {}).get("created") or 0


def _export(file: Source, reading: Reading) -> Iterator[Item]:
    # One session, so another saved under the same name has lost nothing.
    yield Partial()
    export = file.located(after=_BANNER)
    yield from each(
        lined(export["messages"]),
        file.path,
        lambda line, m: _turn(file, reading, line, export["info"], m["info"], m["parts"]),
    )


def finished_since(file: Source, reading: Reading, seconds: float) -> Iterator[Item]:
    """The sessions of a database that have changed since then, less replies still being written."""
    return _database(file, reading, int(seconds * 1000))


def _is_unfinished(message: Json) -> bool:
    ended = message["time"].get("completed") or message.get("finish") or message.get("error")
    return message["role"] == "assistant" and not ended


def _database(file: Source, reading: Reading, since: int | None = None) -> Iterator[Item]:
    # Upgrading copies the old rows and leaves them in place.
    upgraded = "session_v2" in file.tables
    with databases.opened(file.path) as db:
        sessions = {
            row["id"]: row | {"parentID": row.get("parent_id")}
            for _, row in db.table("session_v2" if upgraded else "session")
        }
        parts: dict[str, list[Json]] = defaultdict(list)
        table, order = ("session_message", "seq") if upgraded else ("message", "time_created, id")
        changed = f"SELECT session_id FROM {table} WHERE time_updated >= {since}"
        where = "1 = 1" if since is None else f"session_id IN ({changed})"
        if not upgraded:
            yield from _text_parts(db, file, parts, where)
        sql = f"SELECT rowid AS line, * FROM {table} WHERE {where} ORDER BY session_id, {order}"
        messages = ((row["line"], row) for row in db.rows(sql))

        def turn(line: int | None, row: Json) -> Iterator[Item]:
            message: Json = {"time": {"created": row["time_created"]}, "role": row.get("type")}
            message |= json.loads(row["data"]) | {"id": row["id"]}
            own = parts.pop(row["id"], [])
            if upgraded:
                own = message.get("content") or [{"type": "text", "text": message.get("text")}]
            if since is not None and _is_unfinished(message):
                return iter([Skip("still being written")])
            if row["session_id"] in sessions:
                return _turn(file, reading, line, sessions[row["session_id"]], message, own)
            return iter([Skip("its session was deleted")])

        yield from each(messages, file.path, turn)


def _text_parts(
    db: databases.Database, file: Source, parts: dict[str, list[Json]], where: str
) -> Iterator[Item]:
    """Fill `parts`, and yield the faults. Tools' output, which is most of the file, is left."""

    def keep(line: int | None, row: Json) -> Iterable[Item]:
        if (part := json.loads(row["data"])).get("type") == "text":
            parts[row["message_id"]].append(part)
        return ()

    sql = f"SELECT rowid AS line, message_id, data FROM part WHERE {where} AND instr(data, ?)"
    rows = db.rows(f"{sql} ORDER BY id", ['"text"'])
    return each(((row["line"], row) for row in rows), file.path, keep)


def _storage(folder: Source, reading: Reading) -> Iterator[Item]:
    sessions: dict[str, Json] = {}
    parts: dict[str, list[Json]] = defaultdict(list)
    messages: list[tuple[tuple[str, float, str], Source, Json]] = []

    def keep(file: Source) -> Iterable[Item]:
        kind, item = file.path.parent.parent.name, file.document()
        if kind == "session":
            sessions[item["id"]] = item
        elif kind == "message":
            order = (str(item["sessionID"]), float(_created(item)), str(item["id"]))
            messages.append((order, file, item))
        elif item.get("type") == "text":
            parts[item.get("messageID") or file.path.parent.name].append(item)
        return ()

    for kind in ("session", "message", "part"):
        for file in folder.files(f"{kind}/*/*.json"):
            yield from attempt(partial(keep, file), file.path, None)
    for (session, _, id_), file, message in sorted(messages, key=lambda entry: entry[0]):
        if session in sessions:
            turn = partial(_turn, file, reading, 1, sessions[session], message, parts[id_])
            yield from attempt(turn, file.path, None)
        else:
            yield Skip("its session was deleted")


def _places(project: Path) -> list[Path]:
    data = home("XDG_DATA_HOME", "~/.local/share") / "opencode"
    if chosen := os.environ.get("OPENCODE_DB"):
        files = [data / chosen]
    else:
        # A build of any but the main release channels has a database named after its own.
        files = [data / "opencode.db", *sorted(disk.matching(data, "opencode-*.db"))]
    return [path for path in files if path.exists()] or [data / "storage"]


READER = Reader(
    name=NAME,
    suffixes=(".json", *DATABASE_SUFFIXES),
    recognises=recognises,
    claims=claims,
    read=read,
    places=_places,
)
