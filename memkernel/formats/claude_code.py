"""Claude Code transcripts: one JSON Lines file for each session."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from memkernel.formats.reading import Reader, Reading, Source, imported, json_lines
from memkernel.memory.intake import Skip
from memkernel.model import limits
from memkernel.model.errors import BadInput
from memkernel.model.records import Record

NAME = "claude-code"

_FLAGS = {
    "isMeta": "added by Claude Code",
    "isCompactSummary": "compaction summary",
    "isApiErrorMessage": "API error",
}
_INJECTED = re.compile(
    r"\s*(?:<(?:command-|local-command-|bash-|system-reminder|task-notification|ide_"
    r"|user-prompt-submit-hook)|\[Request interrupted)"
)
# In order of preference.
_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle", "summary": "summary"}


def recognises(file: Source) -> bool:
    return any(
        isinstance(row, dict)
        and (_is_message(row) or (row.get("type") == "summary" and "leafUuid" in row))
        for row in file.first_rows
    )


def _is_message(row: dict[str, Any]) -> bool:
    return row.get("type") in ("user", "assistant") and isinstance(row.get("message"), dict)


def read(file: Source, reading: Reading) -> Iterator[Record | Skip]:
    path = file.path
    transcript = _Transcript(path, reading)
    for line, row in json_lines(path):
        try:
            skip = row if isinstance(row, Skip) else transcript.take(line, row)
        except BadInput as error:
            skip = Skip(str(error).split(". ")[0].rstrip("."), str(path), line, problem=True)
        if skip:
            yield skip
    yield from transcript.finish()


def _said(row: dict[str, Any], *, subagents: bool) -> str | Skip:
    """The text that a person or the assistant could see in this row."""
    if not _is_message(row):
        return Skip("not a message")
    if row.get("isSidechain") and not subagents:
        return Skip("sub-agent")
    if reason := next((reason for flag, reason in _FLAGS.items() if row.get(flag)), None):
        return Skip(reason)
    content = row["message"].get("content")
    blocks = content if isinstance(content, list) else [content]
    blocks = [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks]
    blocks = [block for block in blocks if isinstance(block, dict)]
    texts = [
        b["text"] for b in blocks if b.get("type") == "text" and isinstance(b.get("text"), str)
    ]
    if row["type"] == "user":
        if any(block.get("type") == "tool_result" for block in blocks):
            return Skip("tool result")
        origin = row.get("origin")
        if isinstance(origin, dict):
            typed = texts if origin.get("kind") == "human" else []
        else:
            typed = [text for text in texts if not _INJECTED.match(text)]
        if texts and not typed:
            return Skip("added by Claude Code")
        texts = typed
    return "\n\n".join(filter(None, map(str.strip, texts))) or Skip("no text")


class _Transcript:
    def __init__(self, path: Path, reading: Reading) -> None:
        self._path, self._reading = path, reading
        self._turns: list[Record] = []
        self._seen: set[str] = set()
        self._replies: dict[str, Record] = {}
        self._titles: dict[str, str] = {}
        self._session = path.stem
        self._scope: str | None = None
        self._at = datetime.fromtimestamp(path.stat().st_mtime, UTC)

    def take(self, line: int, row: dict[str, Any]) -> Skip | None:
        kind = str(row.get("type"))
        if kind in _TITLES and isinstance(title := row.get(_TITLES[kind]), str):
            self._titles[kind] = title[: limits.LABEL_CHARACTERS]
        # A session belongs to the project where it began, wherever it changes folder to.
        if self._scope is None and isinstance(folder := row.get("cwd"), str) and folder:
            self._scope = self._reading.project_of(folder)
        text = _said(row, subagents=self._reading.subagents)
        if isinstance(text, Skip):
            return text
        uuid = str(row.get("uuid") or f"line-{line}")
        if uuid in self._seen:
            return Skip("repeated row")
        self._seen.add(uuid)
        reply_id = str(row["message"].get("id") or "") if kind == "assistant" else ""
        if reply := self._replies.get(reply_id):
            reply.text = limits.checked_text(f"{reply.text}\n\n{text}", "A turn")
            return Skip("joined to its reply")
        self._turns.append(self._turn(line, row, uuid, text))
        if reply_id:
            self._replies[reply_id] = self._turns[-1]
        return None

    def _turn(self, line: int, row: dict[str, Any], uuid: str, text: str) -> Record:
        # A row with no usable time takes that of the row before.
        with suppress(BadInput):
            self._at = self._reading.clock.instant(row.get("timestamp"), "timestamp")
        session = self._session = str(row.get("sessionId") or self._session)
        if row.get("isSidechain"):
            session += f"/{row.get('agentId') or self._path.stem}"
        extra = {"branch": row.get("gitBranch"), "model": row["message"].get("model")}
        return imported(
            NAME,
            session,
            uuid,
            type="turn",
            text=text,
            at=self._at,
            file=self._path,
            scope=NAME,
            session=session,
            speaker=row["type"],
            line=line,
            extra={
                name: value for name, value in extra.items() if isinstance(value, str) and value
            },
        )

    def finish(self) -> list[Record]:
        title = next((self._titles[kind] for kind in _TITLES if kind in self._titles), None)
        title = limits.optional_text(title, "A title")
        for turn in self._turns:
            turn.title, turn.scope = title, self._scope or NAME
        return self._turns


READER = Reader(name=NAME, suffixes=(".jsonl",), recognises=recognises, read=read)
