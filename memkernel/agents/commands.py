"""An agent's shell commands: learning fixes from its transcript, and stopping a known failure."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from memkernel.agents import framing, privacy
from memkernel.agents.settings import Settings
from memkernel.agents.state import State
from memkernel.formats import claude_code
from memkernel.formats.sources import json_value, lines_of
from memkernel.memory.access import Access
from memkernel.memory.writer import Writer
from memkernel.model.records import MID_TURN
from memkernel.reflection.failures import pitfalls
from memkernel.reflection.failures.commands import Fix, Trail
from memkernel.store import chronicle
from memkernel.text.wishes import Wish, wish

_RAN = "commands"
_MARKS_KEPT = 2_000
_TAIL_BYTES = 2**20
_REASON_BYTES = 3_000
# These cannot have repaired anything.
_READING_TOOLS = ("Read", "Grep", "Glob", "WebFetch", "WebSearch", "TodoWrite", "ToolSearch")
# A refused or interrupted call is an error too, but has no status.
_STATUS = re.compile(r"(?:Error: )?Exit code (?!13[07]\b|143\b)\d+\n?")
_STOPPED = (
    "memkernel stopped this command, once, because it has failed before in this project. What "
    "worked then follows, and was not run. If it does not apply, run the same command again."
)

# Each with the time of its failure.
Found = list[tuple[Fix, datetime]]


def _scope(access: Access, settings: Settings) -> str:
    return access.bound[0] if settings.scope else access.place.scope("project")


def objection(access: Access, settings: Settings, state: State, session: str, command: str) -> str:
    """Why the command is stopped, if it is. The state holds only keyed hashes."""
    key = access.ring[0]

    def hidden(mark: str) -> str:
        return key.digest("command", mark).hex()[:12]

    ran = saved if isinstance(saved := state.read(_RAN, session).get("marks"), list) else []
    known = pitfalls.stopping(access, _scope(access, settings), command, lambda m: hidden(m) in ran)
    marks = {pitfall.source_id or "" for pitfall in known} or pitfalls.marks_of(command)
    new = [own for own in map(hidden, marks) if own not in ran]
    if new:
        state.write(_RAN, session, marks=[*ran, *new][-_MARKS_KEPT:])
    # A stop that could not be noted would be repeated for ever.
    if not (known and new[0] in state.read(_RAN, session).get("marks", ())):
        return ""
    return f"{_STOPPED}\n{framing.framed(list(map(framing.passage, known)), _REASON_BYTES)[0]}"


def _rows(transcript: Path) -> Iterator[dict[str, Any]]:
    with transcript.open("rb") as file:
        file.seek(max(transcript.stat().st_size - _TAIL_BYTES, 0))
        rows = (row for row in map(json_value, lines_of(file)) if isinstance(row, dict))
        for row in map(claude_code.as_message, rows):
            if isinstance(row.get("message"), dict):
                yield row


def _blocks(content: object) -> list[dict[str, Any]]:
    if isinstance(content, list):
        return [block for block in content if isinstance(block, dict)]
    return [{"type": "text", "text": content}]


def _text(content: object) -> str:
    return "\n".join(text for own in _blocks(content) if isinstance(text := own.get("text"), str))


def _time(row: dict[str, Any]) -> datetime | None:
    try:
        return datetime.fromisoformat(str(row.get("timestamp"))).astimezone()
    except (ValueError, OverflowError):
        return None


def fixes_in(rows: Iterator[dict[str, Any]]) -> tuple[Found, Found]:
    """Those to keep, and those that a later wish took back. Off the record there are none."""
    trail, calls, failed_at = Trail(), dict[str, object](), dict[str, datetime | None]()
    found, withdrawn = Found(), Found()
    exchange, private = 0, False
    for row in rows:
        content = row["message"].get("content")
        if row.get("type") == "user" and not row.get("isMeta") and _text(content):
            # A person, or a task in the background, may have done anything meanwhile.
            trail.interrupt()
            if isinstance(said := claude_code.said(row, subagents=True), str):
                asked, joins = wish(said), bool(row.get(MID_TURN))
                if asked is Wish.that or (asked and joins):
                    withdrawn += found[exchange:]
                    del found[exchange:]
                private = (private and joins) or bool(asked) or "<private>" in said.lower()
                exchange = exchange if joins else len(found)
        for block in _blocks(content) if not private else ():
            if block.get("type") == "tool_use" and block.get("name") not in _READING_TOOLS:
                given = block.get("input") if block.get("name") == "Bash" else None
                waits = isinstance(given, dict) and not given.get("run_in_background")
                calls[str(block.get("id"))] = given.get("command") if given and waits else None
            elif block.get("type") == "tool_result" and str(block.get("tool_use_id")) in calls:
                command, output = calls.pop(str(block["tool_use_id"])), _text(block.get("content"))
                if not isinstance(command, str):
                    trail.interrupt()
                elif not block.get("is_error"):
                    if (fix := trail.succeed(command)) and (at := failed_at[fix.failed]):
                        found.append((fix, at))
                elif status := _STATUS.match(output):
                    trail.fail(command, output[status.end() :])
                    failed_at[command.strip()] = _time(row)
    return found, withdrawn


def learn(access: Access, settings: Settings, state: State, session: str, transcript: Path) -> None:
    """The end of the transcript is read each time, and what is known already adds nothing."""
    state.drop_unused(_RAN)
    found, withdrawn = fixes_in(_rows(transcript)) if transcript.is_file() else ([], [])
    if not (found or withdrawn):
        return
    if privacy.is_private(access, "claude-code", session):
        found, withdrawn = [], found + withdrawn
    scope = _scope(access, settings)

    def store(writer: Writer) -> None:
        # A forget may have left no tombstone to check older commands against.
        erased = chronicle.last_erasure(writer.tx)
        for fix, at in withdrawn:
            pitfalls.withdraw(writer, pitfalls.of_fix(fix, scope, min(at, writer.tx.now)))
        for fix, at in found:
            if erased is None or at > erased:
                pitfalls.keep(writer, pitfalls.of_fix(fix, scope, min(at, writer.tx.now)), session)

    access.write_text([], store)
