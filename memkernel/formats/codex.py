"""Codex CLI rollouts: JSON Lines files for each session, compressed once they are old."""

import re
from collections.abc import Iterator
from itertools import takewhile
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
from memkernel.formats.sources import is_plain
from memkernel.model import disk
from memkernel.model.limits import optional_text
from memkernel.model.records import MID_TURN
from memkernel.model.scopes import normalised_origin

NAME = "codex"

# Codex's own tags are in capitals or have several words. What a person pastes, like <div>, has not.
_INJECTED = re.compile(
    r"\s*(?:# AGENTS\.md|<(?:[a-z]+(?:[_ ][a-z]+)+|[a-z]+(?:_[a-z]+)+ [^>]*|[A-Z_]{6,}|skill)>)"
)
# These are labelled as the person's own.
_WRAPPER = re.compile(
    r"\s*<(?:/?(?:image|audio)(?: name=[^>]*)?|send_user_message_question_reply)>"
)
# An editor or the desktop app puts its context first.
_CONTEXT = re.compile(r".*?## My request for Codex:|\s*[#<].*?\n## My request:", re.DOTALL)
_ABOUT = "internal_chat_message_metadata_passthrough"
# The thread's id. In a file that was begun by going back, a second id, which sorts by time.
_FILE_NAME = re.compile(r"rollout-.*-([0-9a-f-]{36})(_[0-9a-f-]{36})?\.jsonl(?:\.zst)?")
_FOLDER = re.compile(r"<cwd>([^<\n]+)</cwd>")


def recognises(file: Source) -> bool:
    return any(
        (row.get("type") in ("session_meta", "response_item") and "payload" in row)
        or row.get("record_type") == "state"
        for row in file.first_rows
    )


def read(file: Source, reading: Reading) -> Iterator[Item]:
    yield Partial()
    rollout = _Rollout(file, reading)
    for path in _earlier_files(file.path):
        items = each(Source(path, path).log_rows(), path, rollout.take)
        yield from (item for item in items if isinstance(item, Deleted))
    yield from each(file.log_rows(), file.path, rollout.take)


def _earlier_files(path: Path) -> list[Path]:
    """Going back in a thread begins a new file, perhaps in another day's folder."""
    own = _FILE_NAME.fullmatch(path.name)
    if not (own and own[2]):
        return []
    depth = len([*takewhile(lambda folder: folder.name.isdecimal(), path.parents[:3])])
    found = disk.matching(path.parents[depth], f"{'*/' * depth}rollout-*-{own[1]}*")
    files = {name[2] or "": other for other in found if (name := _FILE_NAME.fullmatch(other.name))}
    return [files[mark] for mark in sorted(files) if mark < own[2] and is_plain(files[mark])]


class _Rollout:
    def __init__(self, file: Source, reading: Reading) -> None:
        self._file, self._reading, self._at = file, reading, file.modified
        self._record = Unnamed()
        self._session: str | None = None
        self._scope: str | None = None
        self._is_subagent = False
        # A request, with whatever is sent until its last reply, has one id.
        self._request: object = None
        self._extra: dict[str, Any] = {}
        # The identities of the turns from each of the user's messages up to the next.
        self._exchanges: list[list[bytes]] = []
        # Each turn's place in the thread, which is counted across its files.
        self._ordinals: list[tuple[int, bytes]] = []

    def take(self, line: int | None, row: dict[str, Any]) -> Iterator[Item]:
        self._at = self._reading.time(row.get("timestamp"), default=self._at)
        # Before September 2025 there was no envelope, and the header had no type.
        kind, item = row.get("type"), row.get("payload", row)
        if kind == "session_meta" or (kind is None and "id" in row):
            if "ordinal" in row and item.get("id") == self._session:
                yield from self._revert(row["ordinal"])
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
            yield self._turn(line, item, row.get("ordinal"))

    def _roll_back(self, count: int) -> Iterator[Item]:
        """The user went back to edit an earlier message. The rollout keeps what that discarded."""
        for _ in range(min(count, len(self._exchanges))):
            yield from (Deleted(identity, was_read=True) for identity in self._exchanges.pop())

    def _revert(self, ordinal: int) -> Iterator[Item]:
        """The thread goes on in a new file, from this place."""
        while self._ordinals and self._ordinals[-1][0] >= ordinal:
            yield Deleted(self._ordinals.pop()[1], was_read=True)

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

    def _turn(self, line: int | None, message: dict[str, Any], ordinal: object) -> Item:
        role, content = message["role"], message["content"]
        parts = [content] if isinstance(content, str) else [part.get("text") for part in content]
        about = message.get(_ABOUT) or {}
        labels = dict(enumerate(about.get("content_item_kinds") or ()))
        texts = {number: part for number, part in enumerate(parts) if isinstance(part, str)}
        typed = list(texts.values())
        if role == "user":
            typed = [own for n, text in texts.items() if (own := self._typed(text, labels.get(n)))]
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
        if role == "user" and (request := about.get("turn_id")):
            turn.extra = {**turn.extra, MID_TURN: True} if request == self._request else turn.extra
            self._request = request
        turn.source_id = optional_text(message.get("id"), "An id")
        self._exchanges[-1].append(turn.identity or b"")
        if isinstance(ordinal, int):
            self._ordinals.append((ordinal, turn.identity or b""))
        return turn

    def _typed(self, text: str, label: str | None) -> str:
        """What the person wrote of a part that has their role. Not every part has a label."""
        labelled = label not in (None, "unknown")
        if not labelled or str(label).startswith("user."):
            if context := _CONTEXT.match(text):
                return text[context.end() :]
            if not (_WRAPPER.match(text) or (not labelled and _INJECTED.match(text))):
                return text
        if folder := _FOLDER.search(text):
            self._enter(folder[1])
        return ""


def _places(project: Path) -> list[Path]:
    return [home("CODEX_HOME", "~/.codex") / name for name in ("sessions", "archived_sessions")]


READER = Reader(
    name=NAME, suffixes=(".jsonl", ".jsonl.zst"), recognises=recognises, read=read, places=_places
)
