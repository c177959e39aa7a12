"""Letta's Agent File: an agent's memory blocks and messages. Its secrets are never read."""

import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from memkernel.formats.reading import (
    Item,
    Reader,
    Reading,
    Skip,
    Source,
    Unnamed,
    each,
    first_item,
    imported,
    joined,
    rest,
)
from memkernel.formats.sources import json_value, lined
from memkernel.model.limits import optional_text
from memkernel.model.paths import page_path

NAME = "letta"

Json = dict[str, Any]

# What a record holds elsewhere, what is private, and the program's own bookkeeping.
_NOT_EXTRA = (
    *("id", "role", "content", "created_at", "updated_at", "type", "agent_id", "otid", "sender_id"),
    *("tool_calls", "tool_call_id", "tool_returns", "group_id", "batch_item_id", "in_context"),
    *("approve", "approvals", "approval_request_id", "denial_reason"),
)


def recognises(file: Source) -> bool:
    first = first_item(file.preview)
    is_current = "block_ids" in first_item(first.get("agents"))
    return file.path.suffix.lower() == ".af" or is_current or "core_memory" in first


def read(file: Source, reading: Reading) -> Iterator[Item]:
    document = file.located()
    # Some files are a JSON string that holds the JSON, all on one line.
    is_wrapped = isinstance(document, str)
    document = json.loads(document) if is_wrapped else document

    def numbered(rows: list[Any]) -> Iterable[tuple[int | None, Any]]:
        return ((1, row) for row in rows) if is_wrapped else lined(rows)

    blocks = {block["id"]: block for block in document.get("blocks") or ()}
    saved = reading.time(document.get("created_at"), default=file.modified)
    for agent in [document] if "core_memory" in document else document["agents"]:
        own = agent.get("core_memory") or [blocks.get(id_) for id_ in agent.get("block_ids") or ()]
        reader = _Agent(file, reading, agent["name"], saved)
        yield from each(numbered(own), file.path, reader.page)
        messages = sorted(agent.get("messages") or (), key=reader.time_of)
        yield from each(numbered(messages), file.path, reader.turn)


class _Agent:
    def __init__(self, file: Source, reading: Reading, name: str, saved: datetime) -> None:
        self._reading, self._name, self._saved = reading, name, saved
        self._shared: Json = {"scope": f"{NAME}:{name}", "file": file.path}
        self._record = Unnamed()

    def time_of(self, item: Json) -> datetime:
        return self._reading.time(item.get("created_at"), default=self._saved)

    def page(self, line: int | None, block: Json) -> Iterator[Item]:
        label = block["label"]
        yield imported(
            NAME,
            self._name,
            label,
            type="page",
            text=(block["value"] or "").strip() or f"# {label}",
            title=label,
            key=page_path(label),
            kind="topic",
            line=line,
            at=self._reading.time(block.get("updated_at"), default=self.time_of(block)),
            extra=rest(block, "id", "label", "value", "updated_at"),
            **self._shared,
        )

    def turn(self, line: int | None, message: Json) -> Iterator[Item]:
        if isinstance(text := _said(message), Skip):
            yield text
            return
        at = self.time_of(message)
        # Ids are numbered afresh in each file, so the time and the wording identify a message.
        turn = self._record(
            NAME,
            f"{self._name}/{message.get('created_at')}",
            type="turn",
            text=text,
            at=at,
            line=line,
            session=self._name,
            speaker=message["role"],
            extra=rest(message, *_NOT_EXTRA),
            **self._shared,
        )
        turn.source_id = optional_text(message.get("id"), "An id")
        yield turn


def _said(message: Json) -> str | Skip:
    role, content = message["role"], message.get("content") or []
    if role not in ("user", "assistant"):
        return Skip("tool call or system message")
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
    text = joined(part.get("text") for part in parts if part.get("type") == "text")
    calls = [call["function"] for call in message.get("tool_calls") or ()]
    if role == "assistant" and calls:
        # Beside a call, the content is private thought.
        sent = (json.loads(c["arguments"]) for c in calls if c.get("name") == "send_message")
        return joined(arguments.get("message") for arguments in sent) or Skip("private thought")
    packed = json_value(text) if role == "user" else None
    if isinstance(packed, dict) and "type" in packed and packed.keys() & {"time", "message"}:
        is_typed = packed["type"] == "user_message"
        return (is_typed and joined([packed.get("message")])) or Skip("added by Letta")
    return text or Skip("no text")


READER = Reader(name=NAME, suffixes=(".af", ".json"), recognises=recognises, read=read)
