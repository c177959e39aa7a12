"""Claude Code transcripts: one JSON Lines file for each session."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import filterfalse
from pathlib import Path
from typing import Any

from memkernel.formats.claude_prompts import typed
from memkernel.formats.reading import (
    Item,
    Partial,
    Reader,
    Reading,
    Skip,
    Source,
    each,
    home,
    imported,
    joined,
    rest,
)
from memkernel.formats.sources import json_value, lines_of, numbered_lines, open_bytes
from memkernel.model import limits
from memkernel.model.records import MID_TURN, Record

NAME = "claude-code"

# A turn is held back for this many more, in case further rows of its reply follow.
_TURNS_OPEN = 100
_FLAGS = {
    "isMeta": "added by Claude Code",
    "isCompactSummary": "compaction summary",
    "isApiErrorMessage": "API error",
}
_MESSAGE = re.compile(b'"message":')
# Most rows are one of these.
_NOT_A_MESSAGE = Skip("not a message")
_TOOL_RESULT, _NO_TEXT = Skip("tool result"), Skip("no text")
# In order of preference.
_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle", "summary": "summary"}
# What a record holds elsewhere, and the program's own bookkeeping.
_NOT_EXTRA = {
    *("type", "uuid", "sessionId", "timestamp", "message", "cwd", "gitBranch", "origin", *_FLAGS),
    *("parentUuid", "isSidechain", "agentId", "userType", "requestId", "promptId", "version"),
    *("toolUseResult", "todos", "thinkingMetadata", "attachment", "rendered", "renderedRole"),
}


def claude_home() -> Path:
    return home("CLAUDE_CONFIG_DIR", "~/.claude")


def recognises(file: Source) -> bool:
    return any(
        _is_message(row) or (row.get("type") == "summary" and "leafUuid" in row)
        for row in file.sampled_rows()
    )


def _is_message(row: dict[str, Any]) -> bool:
    return row.get("type") in ("user", "assistant") and isinstance(row.get("message"), dict)


def starting_folder(file: Source) -> str | None:
    """A session belongs to the project where it began, wherever it changes folder to."""
    rows = (json_value(line) for _, line in numbered_lines(file.path) if b'"cwd"' in line)
    folders = (row.get("cwd") for row in rows if isinstance(row, dict))
    return next((f for f in folders if isinstance(f, str) and f.strip()), None)


def _title(file: Source) -> str | None:
    """The last title may be on the last line, so it takes a quick pass of its own."""
    titles = {}
    with open_bytes(file.path) as opened:
        # A message's row is long, and shows early what it is.
        others = filterfalse(_MESSAGE.search, lines_of(opened))
        rows = [json_value(line) for line in others if b'Title"' in line or b'"summary"' in line]
    for row in rows:
        if isinstance(row, dict):
            kind = str(row.get("type"))
            if kind in _TITLES and isinstance(title := row.get(_TITLES[kind]), str):
                titles[kind] = title[: limits.LABEL_CHARACTERS]
    return next((titles[kind] for kind in _TITLES if kind in titles), None)


def read(file: Source, reading: Reading, *, titled: bool = True) -> Iterator[Item]:
    # Claude Code clears out old transcripts, which is no decision about what they said.
    yield Partial()
    transcript = _Transcript(file, reading, _title(file) if titled else None)
    yield from each(file.log_rows(), file.path, transcript.take)
    yield from (turn for _, turn in transcript.open)


def as_message(row: dict[str, Any]) -> dict[str, Any]:
    """What a person sends while the agent works is logged only as an attachment."""
    queued = row.get("attachment")
    if not (isinstance(queued, dict) and queued.get("type") == "queued_command"):
        return row
    added = queued.get("isMeta") or queued.get("commandMode", "prompt") != "prompt"
    marks = {"type": "user", "origin": queued.get("origin"), "isMeta": added, MID_TURN: True}
    return row | marks | {"message": {"content": queued.get("prompt")}}


def said(row: dict[str, Any], *, subagents: bool) -> str | Skip:
    """The text that a person or the assistant could see in this row."""
    if not _is_message(row):
        return _NOT_A_MESSAGE
    if row.get("isSidechain") and not subagents:
        return Skip("sub-agent")
    if any(map(row.get, _FLAGS)):
        return next(Skip(reason) for flag, reason in _FLAGS.items() if row.get(flag))
    if row["message"].get("model") == "<synthetic>":
        return Skip("added by Claude Code")
    content, texts = row["message"].get("content"), []
    for block in content if isinstance(content, list) else [content]:
        kind = block.get("type") if isinstance(block, dict) else None
        if kind == "tool_result":
            return _TOOL_RESULT
        if isinstance(text := block.get("text") if kind == "text" else block, str):
            texts.append(text)
    if not texts:
        return _NO_TEXT
    if row["type"] == "user":
        texts = [own for text in texts if (own := typed(text, row.get("origin")))]
        if not texts:
            return Skip("added by Claude Code")
    return joined(texts) or _NO_TEXT


class _Transcript:
    def __init__(self, file: Source, reading: Reading, title: str | None) -> None:
        self._file, self._reading = str(file.path), reading
        self._stem = self._session = file.path.stem
        self._title, self._at = title, file.modified
        folder = starting_folder(file)
        self._scope = reading.project_of(folder) if folder else NAME
        self._seen: set[int] = set()
        self._replies: dict[str, Record] = {}
        self.open: deque[tuple[str, Record]] = deque()

    def take(self, line: int | None, row: dict[str, Any]) -> list[Item]:
        row = as_message(row)
        text = said(row, subagents=self._reading.subagents)
        if isinstance(text, Skip):
            return [text]
        uuid = str(row.get("uuid") or f"line-{line}")
        if hash(uuid) in self._seen:
            return [Skip("repeated row")]
        self._seen.add(hash(uuid))
        reply_id = str(row["message"].get("id") or "") if row["type"] == "assistant" else ""
        if reply := self._replies.get(reply_id):
            reply.text = limits.checked_text(f"{reply.text}\n\n{text}", "A turn")
            return [Skip("joined to its reply")]
        turn = self._turn(line, row, uuid, text)
        self.open.append((reply_id, turn))
        if reply_id:
            self._replies[reply_id] = turn
        if len(self.open) <= _TURNS_OPEN:
            return []
        reply_id, turn = self.open.popleft()
        self._replies.pop(reply_id, None)
        return [turn]

    def _turn(self, line: int | None, row: dict[str, Any], uuid: str, text: str) -> Record:
        # A row with no usable time takes that of the row before.
        self._at = self._reading.time(row.get("timestamp"), default=self._at)
        session = self._session = str(row.get("sessionId") or self._session)
        if row.get("isSidechain"):
            session += f"/{row.get('agentId') or self._stem}"
        extra = {"branch": row.get("gitBranch"), "model": row["message"].get("model")}
        if not _NOT_EXTRA.issuperset(row):
            extra |= {name: row[name] for name in sorted(row.keys() - _NOT_EXTRA)}
        return imported(
            NAME,
            session,
            uuid,
            type="turn",
            text=text,
            at=self._at,
            file=self._file,
            scope=self._scope,
            title=self._title,
            session=session,
            speaker=row["type"],
            line=line,
            extra=rest(extra),
        )


READER = Reader(
    name=NAME,
    suffixes=(".jsonl",),
    recognises=recognises,
    read=read,
    places=lambda project: [claude_home() / "projects"],
)
