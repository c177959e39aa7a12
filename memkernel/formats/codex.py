"""Codex CLI rollouts: one JSON Lines file for each session, compressed once it is old."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memkernel.formats.reading import (
    Deleted,
    Item,
    Partial,
    Reader,
    Reading,
    Skip,
    Source,
    Unnamed,
    each,
    home,
    joined,
    rest,
)
from memkernel.model.limits import optional_text
from memkernel.model.scopes import normalised_origin

NAME = "codex"

# Codex's own tags are in capitals or have several words. What a person pastes, like <div>, has not.
_INJECTED = re.compile(
    r"\s*(?:# AGENTS\.md|<(?:[a-z]+(?:[_ ][a-z]+)+|[A-Z_]{6,}|skill|/?image(?: name=[^>]*)?)>)"
)
_REQUEST = "## My request for Codex:"
_FOLDER = re.compile(r"<cwd>([^<\n]+)</cwd>")


def recognises(file: Source) -> bool:
    return any(
        (row.get("type") in ("session_meta", "response_item") and "payload" in row)
        or row.get("record_type") == "state"
        for row in file.first_rows
    )


def read(file: Source, reading: Reading) -> Iterator[Item]:
    yield Partial()
    yield from each(file.log_rows(), file.path, _Rollout(file, reading).take)


class _Rollout:
    def __init__(self, file: Source, reading: Reading) -> None:
        self._file, self._reading, self._at = file, reading, file.modified
        self._record = Unnamed()
        self._session: str | None = None
        self._scope: str | None = None
        self._is_subagent = False
        self._extra: dict[str, Any] = {}
        # The identities of the turns from each of the user's messages up to the next.
        self._exchanges: list[list[bytes]] = []

    def take(self, line: int | None, row: dict[str, Any]) -> Iterator[Item]:
        self._at = self._reading.time(row.get("timestamp"), default=self._at)
        # Before September 2025 there was no envelope, and the header had no type.
        kind, item = row.get("type"), row.get("payload", row)
        if kind == "session_meta" or (kind is None and "id" in row):
            self._begin(item)
        elif kind == "turn_context":
            self._enter(item.get("cwd"))
            self._extra |= rest({"model": item.get("model")})
        elif kind == "event_msg" and item.get("type") == "thread_rolled_back":
            yield from self._roll_back(item["num_turns"])
        if kind not in ("response_item", "message") or item.get("type") != "message":
            yield Skip("not a message")
        elif self._is_subagent and not self._reading.subagents:
            yield Skip("sub-agent")
        else:
            yield self._turn(line, item)

    def _roll_back(self, count: int) -> Iterator[Item]:
        """The user went back to edit an earlier message. The rollout keeps what that discarded."""
        for _ in range(min(count, len(self._exchanges))):
            yield from (Deleted(identity, was_read=True) for identity in self._exchanges.pop())

    def _begin(self, meta: dict[str, Any]) -> None:
        # A fork repeats its parent's header after its own.
        if self._session is not None:
            return
        self._session = str(meta.get("id") or self._file.location)
        origin, git = meta.get("source"), meta.get("git") or {}
        self._is_subagent = bool(meta.get("parent_thread_id")) or (
            isinstance(origin, dict) and "subagent" in origin
        )
        self._extra |= rest({"branch": git.get("branch")})
        if remote := normalised_origin(str(git.get("repository_url") or "")):
            self._scope = f"project:{remote}"
        self._enter(meta.get("cwd"))

    def _enter(self, folder: object) -> None:
        if self._scope is None and isinstance(folder, str) and folder.strip():
            self._scope = self._reading.project_of(folder)

    def _turn(self, line: int | None, message: dict[str, Any]) -> Item:
        role, content = message["role"], message["content"]
        parts = [content] if isinstance(content, str) else [part.get("text") for part in content]
        texts = [part for part in parts if isinstance(part, str)]
        typed = list(filter(None, map(self._typed, texts))) if role == "user" else texts
        if role not in ("user", "assistant") or (texts and not typed):
            return Skip("added by Codex")
        if role == "user" or not self._exchanges:
            self._exchanges.append([])
        if not (text := joined(typed)):
            return Skip("no text")
        session = self._session or str(self._file.location)
        turn = self._record(
            NAME,
            session,
            type="turn",
            text=text,
            at=self._at,
            scope=self._scope or NAME,
            file=self._file.path,
            line=line,
            session=session,
            speaker=role,
            extra=self._extra | rest(message, "type", "role", "content", "id"),
        )
        turn.source_id = optional_text(message.get("id"), "An id")
        self._exchanges[-1].append(turn.identity or b"")
        return turn

    def _typed(self, text: str) -> str:
        """What the person wrote of a part that has their role."""
        if _REQUEST in text:
            return text.partition(_REQUEST)[2]
        if not _INJECTED.match(text):
            return text
        if folder := _FOLDER.search(text):
            self._enter(folder[1])
        return ""


def _places(project: Path) -> list[Path]:
    return [home("CODEX_HOME", "~/.codex") / name for name in ("sessions", "archived_sessions")]


READER = Reader(
    name=NAME, suffixes=(".jsonl", ".jsonl.zst"), recognises=recognises, read=read, places=_places
)
