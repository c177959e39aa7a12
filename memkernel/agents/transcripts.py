"""Capturing the end of a Claude Code transcript, and trying again if that fails.

What waits is only a mark on the transcript. Its text is read from the host's file each time.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from memkernel.agents import privacy
from memkernel.agents.capturing import capture
from memkernel.agents.settings import Settings
from memkernel.agents.state import WAITING, State, digest
from memkernel.formats import claude_code
from memkernel.formats.importing import reading_for
from memkernel.formats.sources import Source, json_value, lines_of
from memkernel.memory.access import Access
from memkernel.memory.intake import Skip
from memkernel.model.errors import BadInput
from memkernel.model.records import Record

_CURSOR = "cursor"
_WINDOW_BYTES = 2**19


@dataclass(frozen=True)
class _Window(Source):
    """Some lines of a log, which is all that its reader is shown."""

    offset: int = 0
    line: int = 1
    length: int = _WINDOW_BYTES
    # Filled as it is read: where each line starts, and the one after the last.
    starts: dict[int, int] = field(default_factory=dict)

    def log_rows(self) -> Iterator[tuple[int, dict[str, Any] | Skip]]:
        number, position = self.line, self.offset
        self.starts[number] = position
        with self.path.open("rb") as file:
            file.seek(position)
            for text in lines_of(file):
                if isinstance(row := json_value(text), dict):
                    yield number, row
                number, position = number + text.endswith(b"\n"), position + len(text)
                self.starts[number if text.endswith(b"\n") else 0] = position
                if position - self.offset >= self.length:
                    break


class Transcripts:
    def __init__(self, access: Access, settings: Settings, state: State, seconds: float) -> None:
        """After `seconds`, no more is begun, and the rest goes on waiting."""
        self._access, self._settings, self._state = access, settings, state
        self._reading = reading_for(access, subagents=settings.subagents)
        self._deadline = time.monotonic() + seconds

    def catch_up(self, own: Path | None) -> None:
        """This session's transcript, then those that earlier hooks could not finish."""
        state = self._state
        if own:
            self._finish(own)
        if waiting := state.digests(WAITING) - {digest(own)}:
            folders = {claude_code.claude_home() / "projects", *(own.parents[1:2] if own else ())}
            files = {digest(p): p for folder in folders for p in folder.glob("*/*.jsonl")}
            state.keep_only(WAITING, {*files, digest(own)})
            state.drop_unused(_CURSOR)
            for name in sorted(waiting & files.keys()):
                try:
                    if time.monotonic() < self._deadline:
                        self._finish(files[name])
                except (BadInput, OSError) as error:
                    # A file that cannot be read must not hold up the others.
                    state.note_failure(claude_code.NAME, error)

    def _finish(self, path: Path) -> None:
        helpers = sorted(path.with_suffix("").glob("subagents/*.jsonl"))
        files = [path, *helpers] if self._settings.subagents else [path]
        if all(self._read_to_end(file) for file in files if file.is_file()):
            self._state.drop(WAITING, path)

    def _read_to_end(self, path: Path) -> bool:
        """The cursor rests on the last exchange, which may grow, or be taken back by the next."""
        state, status = self._state, path.stat()
        saved = partial(state.number, _CURSOR, path)
        offset, line = int(saved("offset", 0)), int(saved("line", 1))
        if offset > status.st_size or saved("file", 0) != status.st_ino % 2**53:
            offset, line = 0, 1
        length = _WINDOW_BYTES
        while True:
            window = _Window(path, path, offset=offset, line=line, length=length)
            items = claude_code.read(window, self._reading, titled=False)
            exchanges = list(privacy.exchanges(i for i in items if isinstance(i, Record)))
            ended = max(window.starts.values()) - offset < length
            # Short of the end, the last exchange may be cut off.
            whole = exchanges if ended else exchanges[:-1]
            if not ended and len(whole) < 2:
                length *= 4
                continue
            capture(self._access, self._settings, [turn for own in whole for turn in own])
            if whole:
                line = whole[-1][0].line or line
                offset, length = window.starts[line], _WINDOW_BYTES
                state.write(_CURSOR, path, offset=offset, line=line, file=status.st_ino % 2**53)
            if ended or time.monotonic() > self._deadline:
                return ended
